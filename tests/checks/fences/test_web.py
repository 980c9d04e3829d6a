"""Every request here goes to a server of the test's own. Other addresses meet only `admit`, which opens no socket."""

import gzip
import itertools
import ssl
import time
from datetime import UTC, datetime, timedelta
from ipaddress import ip_network

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from sayso.checks.fences import CommandLine, Failed, Fences, Refused
from sayso.checks.fences.addresses import AddressFence
from sayso.checks.fences.origins import split_url
from sayso.checks.fences.web import WebFence

OPEN, OK = CommandLine(allow_local_targets=True), (200, {}, b"fine")
STATUS = {"type": "http_status", "path": "/", "expect": 200}
# So that a loopback server can play a public one, only this other loopback address counts as private.
PRIVATE = ((ip_network("127.0.0.2/32"), "private"),)


def web(*urls, resolver=lambda host: ["127.0.0.1"], seconds=5):
    origins = frozenset(split_url(url)[0] for url in urls)
    return WebFence(urls[0], origins, AddressFence(Fences(), resolver, PRIVATE), seconds)


@pytest.mark.parametrize(
    "address",
    """127.0.0.1 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 224.0.0.1 240.0.0.1 0.0.0.0 198.18.0.1 192.0.2.1
    198.51.100.1 203.0.113.1 192.0.0.9 192.88.99.1 :: ::1 fd12::1 fe80::1%eth0 ff02::1 2001:db8::1 64:ff9b::102:304
    2002:102:304::1 ::ffff:1.2.3.4 2001::1""".split(),  # noqa: SIM905
)
def test_one_answer_that_is_not_public_refuses_until_the_operator_allows_it(address):
    answers = ["1.2.3.4", address]
    with pytest.raises(Refused, match="set `allow_local_targets`"):
        AddressFence(Fences(), lambda host: answers).admit("shop.test")
    assert AddressFence(OPEN, lambda host: answers).admit("shop.test") == answers


def test_public_answers_are_admitted():
    assert AddressFence(Fences(), lambda host: ["1.2.3.4", "2a00::1"]).admit("shop.test") == ["1.2.3.4", "2a00::1"]


@pytest.mark.parametrize(
    "address", ["169.254.169.254", "fd00:ec2::254", "::ffff:a9fe:a9fe", "64:ff9b::a9fe:a9fe", "2002:a9fe:a9fe::"]
)
def test_no_setting_admits_a_metadata_address(address):
    with pytest.raises(Refused, match="metadata"):
        AddressFence(OPEN, lambda host: [address]).admit("shop.test")


def test_loopback_is_shut_until_the_flag_opens_it(serve, run):
    server = serve({"/": OK})
    (shut,) = run(STATUS, target=server.url, allowed_origins=[server.url])
    assert (shut.state, server.requests) == ("not-run", [])
    assert "--allow-local-targets" in shut.reason
    assert run(STATUS, target=server.url + "/", allowed_origins=[server.url], fences=OPEN)[0].state == "pass"


@pytest.mark.parametrize("target", ["{other}", "local", "file:///x", "http://me:secret@{host}"])
def test_a_target_outside_the_origins_refuses_the_whole_run(serve, run, target):
    server, other = serve({}), serve({})
    with pytest.raises(Refused) as refusal:
        run(
            STATUS,
            target=target.format(other=other.url, host=server.url[7:]),
            allowed_origins=[server.url],
            fences=OPEN,
        )
    assert "secret" not in str(refusal.value)
    assert server.requests == other.requests == []


@pytest.mark.parametrize("path", ["/away", "@{host}/"])
def test_neither_a_redirect_nor_a_path_leaves_the_origins(serve, path):
    other = serve({"/": OK})
    server = serve({"/away": (302, {"Location": other.url}, b"")})
    with pytest.raises(Refused):
        web(server.url).get(path.format(host=other.url[7:]), body=True)
    assert other.requests == []
    assert web(server.url, other.url).get("/away", body=True).body == b"fine"


def test_an_answer_that_changes_is_pinned_for_its_hop_and_fenced_on_the_next(serve):
    server = serve({"/": (302, {"Location": "/next"}, b""), "/next": OK})
    answers = iter([["127.0.0.1"], ["127.0.0.2"]])
    with pytest.raises(Refused, match="private"):
        web(f"http://shop.test:{server.server_port}", resolver=lambda host: next(answers)).get("/", body=True)
    assert server.requests == [(f"shop.test:{server.server_port}", "/")]


def test_each_answer_is_tried(serve):
    url = f"http://shop.test:{serve({'/': OK}).server_port}"
    assert web(url, resolver=lambda host: ["127.0.0.3", "127.0.0.1"], seconds=2).get("/", body=True).status == 200


def test_proxies_are_ignored(serve, monkeypatch):
    server, proxy = serve({"/": OK}), serve({})
    for name in ("http_proxy", "HTTP_PROXY", "ALL_PROXY"):
        monkeypatch.setenv(name, proxy.url)
    monkeypatch.setenv("no_proxy", "")
    assert (web(server.url).get("/", body=True).status, proxy.requests) == (200, [])


def test_a_redirect_loop_fails(serve):
    with pytest.raises(Failed, match="still redirects"):
        web(serve({"/": (307, {"Location": "/"}, b"")}).url).get("/", body=True)


def test_an_endless_body_and_a_compressed_bomb_meet_the_cap(serve):
    bomb = (200, {"Content-Encoding": "gzip"}, gzip.compress(bytes(20_000_000), 1))
    fence = web(serve({"/endless": (200, {}, itertools.repeat(b"x" * 65536)), "/bomb": bomb}).url)
    for path in ("/endless", "/bomb"):
        with pytest.raises(Refused, match="2 MiB"):
            fence.get(path, body=True)
        assert fence.get(path, body=False).status == 200


@pytest.mark.parametrize("start", [b"HTTP/1.0 200 OK\r\nSlow: ", b"HTTP/1.0 200 OK\r\n\r\n"])
def test_a_slow_drip_meets_the_deadline(serve, start):
    drip = itertools.chain([start], (time.sleep(0.02) or b"x" for _ in itertools.count()))
    with pytest.raises(Failed, match="no full answer"):
        web(serve({"/": (None, {}, drip)}).url, seconds=0.2).get("/", body=True)


def test_tls_checks_the_name_and_not_the_pinned_address(serve, tmp_path, monkeypatch):
    key, name, now = (
        ec.generate_private_key(ec.SECP256R1()),
        x509.Name.from_rfc4514_string("CN=shop"),
        datetime.now(UTC),
    )
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
        .add_extension(x509.SubjectAlternativeName([x509.DNSName("shop.test")]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem, file = serialization.Encoding.PEM, tmp_path / "shop.pem"
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    file.write_bytes(certificate.public_bytes(pem) + private)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(file)
    port = serve({"/": OK}, tls).server_port
    with pytest.raises(Failed, match="certificate"):
        web(f"https://shop.test:{port}").get("/", body=True)
    monkeypatch.setenv("SSL_CERT_FILE", str(file))
    assert web(f"https://shop.test:{port}").get("/", body=True).body == b"fine"
    with pytest.raises(Failed, match="mismatch"):
        web(f"https://other.test:{port}").get("/", body=True)
