"""`sayso share`, against servers on loopback, and the example collector."""

import json
import subprocess
import sys
import threading
import uuid
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
import urllib3
from msgspec.structs import replace

from sayso.errors import SaysoError
from sayso.history import share
from sayso.issuing.issue import issue
from sayso.model.findings import CheckResult, State
from sayso.store.store import Store
from tests.report.samples import hostile_turn, plan_run

COLLECTOR = Path(__file__).parents[2] / "examples" / "collector" / "collector.py"


@pytest.fixture
def store():
    with Store.open() as opened:
        yield opened


@pytest.fixture
def inbox():
    """A server that keeps each body. The path is the status to answer with."""

    class Keeper(BaseHTTPRequestHandler):
        def do_POST(self):
            self.server.bodies.append(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(int(self.path[1:]))
            self.send_header("Location", "/200")
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Keeper) as server:
        server.bodies, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.fixture
def collector(tmp_path):
    argv = [sys.executable, COLLECTOR, "--port", "0", "--database", tmp_path / "totals.db"]
    with subprocess.Popen(argv, stdout=subprocess.PIPE, text=True) as process:
        yield process.stdout.readline().split()[-1]
        process.terminate()


def test_nothing_is_sent_without_consent_and_then_the_very_bytes_of_the_dry_run(sayso, store, inbox):
    issue(plan_run("pass", "fail"), store)
    url = f"{inbox.url}/200"
    dry = sayso("share", "--enable", "--endpoint", url, "--dry-run").stdout
    assert sayso("share", "--send", "--endpoint", url).returncode == 2
    assert inbox.bodies == []
    assert sayso("share", "--enable", "--endpoint", url).returncode == 0
    assert inbox.bodies == [dry.encode()]
    assert json.loads(sayso("share", "--disable", "--json").stdout)["enabled"] is False
    with pytest.raises(SaysoError, match="Sharing is off"):
        share.send(store)


def test_consent_holds_for_one_endpoint_and_no_redirect_is_followed(store, inbox):
    with pytest.raises(SaysoError, match="status 307"):
        share.enable(store, f"{inbox.url}/307")
    with pytest.raises(SaysoError, match="only for"):
        share.send(store, f"{inbox.url}/200")
    assert len(inbox.bodies) == 1


@pytest.mark.parametrize("endpoint", [None, "file:///x", "127.0.0.1", "http://", "http://[", "http://u:p@127.0.0.1/"])
def test_a_bad_endpoint_records_no_consent(store, endpoint):
    with pytest.raises(SaysoError, match="endpoint"):
        share.enable(store, endpoint)
    assert share.consented_endpoint(store) == ""


def test_no_text_of_a_receipt_reaches_the_payload(store):
    for receipt in (hostile_turn(), replace(hostile_turn(), kind="plan"), plan_run("pass"), plan_run("not-run")):
        issue(receipt, store)
    sent = json.loads(share.payload(store))
    assert uuid.UUID(sent.pop("install_id")).version == 4
    assert sent.pop("platform") in ("linux", "darwin", "windows")
    assert sent == {
        "schema": 2,
        "version": share.__version__,
        "runs": 3,
        "plans": 2,
        "checks": {"pass": 2, "fail": 1, "not_run": 2},
        "by_type": {
            "command_exit": {"pass": 0, "fail": 0, "not_run": 1},
            "http_status": {"pass": 1, "fail": 0, "not_run": 0},
        },
    }


def test_the_collector_keeps_the_latest_report_of_each_install(store, collector):
    share.enable(store, collector)
    checks = tuple(CheckResult(name, State.PASS, name) for name in share.CHECK_TYPES)
    issue(replace(plan_run(), checks=checks), store)
    share.send(store)
    published = urllib3.request("GET", collector).json()
    assert (published["installs"], published["runs"]) == (1, 1)
    assert tuple(published["by_type"]) == share.CHECK_TYPES


def test_the_collector_applies_the_allow_list_again(collector, tmp_path):
    install = str(uuid.uuid4())
    texts = dict.fromkeys(("version", "platform", "plans", "extra"), "MARKED")
    report = {"schema": 2, "install_id": install, "runs": 10**30, "checks": {"pass": -1, "MARKED": 1}} | texts
    assert urllib3.request("POST", collector, json=report | {"by_type": {"MARKED": {"pass": 1}}}).status == 200
    for body in (b"{", b"[]", b"[" * 9000, json.dumps(report | {"install_id": "MARKED"}).encode()):
        assert urllib3.request("POST", collector, body=body).status == 400
    assert urllib3.request("POST", collector, headers={"Content-Length": "99999"}).status == 413
    published = urllib3.request("GET", collector)
    assert (published.json()["runs"], published.json()["checks"]["pass"]) == (10_000_000, 0)
    assert install.encode() not in published.data
    assert b"MARKED" not in published.data + (tmp_path / "totals.db").read_bytes()
