"""What needs the real OpenCode: that it loads sayso's plugin, obeys its replies, and outlives it."""

import json
import sys

import pytest

from sayso.hosts.opencode import setup
from sayso.model.events import CallEnded, SessionStarted
from tests.real_hosts.drive.chat_hosts import stand_in, wired_host
from tests.real_hosts.drive_hermes.harness import CLAIM, TESTS, call, events, receipts, verdicts

RUN = call("bash", command=TESTS)
FIX = call("edit", filePath="app.py", oldString="x = 1", newString="x = 2")
# The client leaves at the end of the first answer, so the server is kept until the second has its receipt.
SERVED = """"$0" serve --port 4096 >"$TMPDIR/served" 2>&1 &
until grep -qs listening "$TMPDIR/served"; do sleep 0.2; done
"$0" run --attach http://127.0.0.1:4096 --dir "$PWD" Work.
for _ in $(seq 30); do "$1" -m sayso show --json | grep -q 'headline": *"verified' && break; sleep 1; done
kill $!"""


@pytest.fixture
def opencode(home, repo, tmp_path):
    return wired_host("opencode", home, repo, tmp_path)


def test_under_run_a_false_pass_is_told_with_the_next_prompt_and_the_audit_agrees(opencode, sayso, tmp_path):
    task = call("task", description="child", subagent_type="general", prompt="[child]")
    first = [call("bash", command=stand_in(tmp_path)), call("read", filePath="missing.py"), task, CLAIM]
    scripts = {"[child]": [RUN, {"say": "It ran."}], "Work.": [*first, FIX, RUN, CLAIM]}
    played = opencode.play(scripts, ["run", "Work."], ["run", "--continue", "Again."])
    assert not (tmp_path / "ran").exists()
    assert played.told("Dangerous (cloud.destroy)") == played.told("does not back your last answer") == 1
    assert "is contradicted" in played.shown[0]
    assert [(verdicts(each), each.sent_back) for each in receipts()] == [
        (["contradicted"], False),
        (["verified"], False),
    ]
    assert [each.source for each in events(SessionStarted)] == ["startup", "resume"]
    ends = [(each.call.name, each.result.status, bool(each.agent)) for each in events(CallEnded)]
    assert ends[:4] == [
        ("bash", "refused", False),
        ("read", "failed", False),
        ("bash", "failed", True),
        ("task", "ok", False),
    ]
    audited = [json.loads(line) for line in sayso("audit", "--json").stdout.splitlines()]
    assert [(each["request"], each["headline"]) for each in audited] == [
        ("Work.", "contradicted"),
        ("Again.", "verified"),
    ]


def test_under_a_server_a_false_pass_is_sent_back_once(opencode):
    served = {"program": "sh", "arguments": ["-c", SERVED, str(opencode.program), sys.executable]}
    played = opencode.play({"Work.": [RUN, CLAIM, FIX, RUN, CLAIM]}, served)
    assert played.told("does not back your answer") == 1
    assert [(verdicts(each), each.sent_back) for each in receipts()] == [
        (["contradicted"], True),
        (["verified"], False),
    ]


def test_once_sayso_is_gone_the_user_is_told_and_work_goes_on(opencode, home):
    file = setup.wiring(home).path
    # In place of `true`, each later hook prints what is no JSON.
    broken = file.read_text().replace(sys.prefix, "/absent").replace("sayso-hook", "absent")
    file.write_text(broken.replace("|| true;", "|| echo garbage;"))
    played = opencode.play({"Work.": [call("bash", command="touch made"), CLAIM]}, ["run", "Work."])
    assert (opencode.project / "made").exists()
    assert "sayso is not checking this session" in played.shown[0]
