import json

import pytest
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from sayso.receipts.keys import SigningKey, trusted_keys

PRIVATE = [Ed25519PrivateKey.from_private_bytes(bytes([number]) * 32) for number in range(3)]
OTHER_KIND = ec.derive_private_key(1, ec.SECP256R1())


def pem(key):
    return key.public_key().public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo).decode()


def ssh(key):
    return key.public_key().public_bytes(Encoding.OpenSSH, PublicFormat.OpenSSH).decode()


@pytest.mark.parametrize(
    "text",
    [
        "".join(map(pem, PRIVATE)),
        "\r\n".join(f"{ssh(key)} ann@laptop" for key in PRIVATE),
        f"# The team\n{pem(PRIVATE[0])}\nann@shop.example {ssh(PRIVATE[1])}\n# {ssh(OTHER_KIND)}\n{pem(PRIVATE[2])}",
    ],
    ids=["pem", "ssh", "mixed"],
)
def test_every_key_of_a_file_is_trusted(sayso, tmp_path, text):
    (tmp_path / "team.pub").write_text(text)
    expected = [SigningKey(key).keyid for key in PRIVATE]
    assert json.loads(sayso("key", "trust", "team.pub", "--json").stdout)["keyids"] == expected
    assert {key.keyid for key in trusted_keys()} == set(expected)


@pytest.mark.parametrize("bad", [pem(OTHER_KIND), ssh(OTHER_KIND), pem(PRIVATE[1])[:50]], ids=["pem", "ssh", "cut off"])
def test_one_key_that_cannot_be_used_refuses_the_file(sayso, tmp_path, bad):
    (tmp_path / "team.pub").write_text(f"{pem(PRIVATE[0])}{bad}\n{pem(PRIVATE[2])}")
    done = sayso("key", "trust", "team.pub")
    assert (done.returncode, "key 2 of team.pub" in done.stderr, trusted_keys()) == (2, True, {})
