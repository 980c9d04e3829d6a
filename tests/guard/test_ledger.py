"""The ledger's command, its audit trail, its checkpoint and its limits."""

import json

import msgspec
import pytest

from sayso.evidence.timeline import Step, Timeline
from sayso.guard.ledger import PATHS_KEPT, Ledger
from sayso.model import events as e
from sayso.session.record import CHECKPOINT_EVERY, checkpoint_version
from sayso.store.store import Store
from tests.guard.agent import EACH, PASSED

TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


def test_the_command_shows_the_state(begin, sayso):
    agent = begin(**EACH)
    agent.write("new.py")
    agent.pretend("pytest", PASSED)
    agent.write("odd\x1b[2J.py")
    agent.write("app.py")
    shown = sayso("ledger").stdout
    for part in ("Fix the rounding", "needs validation", "validate_only", "tested       new.py", "blocks: 1"):
        assert part in shown
    assert "\x1b" not in shown
    assert json.loads(sayso("ledger", "s0", "--json").stdout)["final_status"] == "unverified"
    assert json.loads(sayso("ledger", "--audit").stdout.splitlines()[0])["event"] == "session_start"


@pytest.mark.parametrize(
    ("args", "words"), [(["zzz"], "no session's id begins"), (["--output", "1"], "not a call's result")]
)
def test_the_command_says_what_it_cannot_find(begin, sayso, args, words):
    assert "no session has been recorded" in sayso("ledger").stderr
    begin()
    result = sayso("ledger", *args)
    assert (result.returncode, words in result.stderr) == (2, True)


def test_the_audit_copy_is_the_stored_trail_without_secrets(begin, home, git):
    agent = begin(**EACH, audit_log_path="logs/audit.jsonl")
    agent.write("app.py")
    agent.read("app.py")
    agent.pretend(f"GH_TOKEN={TOKEN} git push -f origin feature", f"using {TOKEN}")
    agent.answer("Pushed.")
    agent.deliver(e.SessionEnded())
    text = (home / ".sayso/logs/audit.jsonl").read_text()
    rows = [json.loads(row) for row in text.splitlines()]
    assert rows == json.loads(json.dumps(agent.audit()))
    assert {row["event"] for row in rows} >= {
        *("session_start", "tool_preflight", "tool_decision", "forced_mode_transition", "forward_progress_reopened"),
        *("tool_result", "advisory", "tool_advisory", "advisory_ignored", "dangerous_command", "tool_warning"),
        *("task_summary", "session_end", "session_finalize"),
    }
    assert (TOKEN in text, git(agent.root, "status", "--porcelain")) == (False, "")


def test_no_copy_is_written_unasked_and_a_bad_path_disturbs_nothing(begin, home):
    begin()
    begin(audit_enabled=False, audit_log_path="audit.jsonl")
    assert list(home.rglob("*.jsonl")) == []
    assert begin(audit_log_path=str(home)).write("new.py").ran


def test_the_checkpoint_holds_the_ledger_that_a_replay_gives(begin):
    agent = begin(**EACH)
    agent.write("new.py")
    agent.write("other.py")
    for _ in range(CHECKPOINT_EVERY):
        agent.read("app.py")
    agent.engine.tidy()
    store = Store.open()
    key = store.session_key(agent.session)
    count, state = store.checkpoint(key, checkpoint_version())
    timeline, ledger = Timeline(root=str(agent.root)), Ledger(root=str(agent.root))
    for event in list(store.events(key))[:count]:
        ledger.apply(event, timeline.apply(event))
    store.close()
    assert ledger.forced and ledger.blocks
    assert msgspec.msgpack.decode(state, type=tuple[Timeline, Ledger, dict])[1] == ledger
    agent.restart()
    assert agent.write("other.py").blocked == "pending_verification"


def test_the_ledger_stops_growing():
    ledger, sizes = Ledger(root="/p"), []
    for number in range(1000, 1000 + 3 * PATHS_KEPT):
        for tool in (e.Tool.READ, e.Tool.WRITE):
            call = e.Call(f"c{number}", tool, tool.value, paths=(f"/p/{tool.value}{number}.py",))
            ledger.apply(e.CallEnded(call, e.Result(e.Status.OK, output="x")), Step())
        details = {"reason": "broad_evidence", "call": f"x{number}", "case": str(number), "tell": "1"}
        for name in ("advisory", "tool_decision", "dangerous_command"):
            ledger.apply(e.Noted(name, details | {"subject": "x", "cards": str(number)}), Step())
        ledger.apply(e.Noted("told", {"cards": str(number)}, agent="sub"), Step())
        sizes.append(len(msgspec.msgpack.encode(ledger)))
    assert sizes[-1] == sizes[-PATHS_KEPT]


def test_a_mode_and_an_approval_lapse_after_a_long_silence(begin):
    agent = begin(dangerous_command_action="approve")
    agent.pretend("git push -f")
    agent.answer("May I run `git push -f`?")
    agent.deliver(e.Prompted("yes", at=4e9))
    assert agent.state()["mode"] is None
    assert not agent.pretend("git push -f").ran
