import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayso.errors import SaysoError
from sayso.hosts import registry
from sayso.hosts.copilot import transcript
from sayso.model.events import Answered, CallEnded, CallUpdated, Edit, Gap, Prompted
from tests.hosts.recorded import ended, only, outcome, recording, rows, texts, write_rows

TOUR, LOG = recording("copilot", "tour"), rows("copilot", "tour")


def entry(kind, **data):
    return {"type": kind, "data": data}


def start(name, arguments):
    return entry("tool.execution_start", toolCallId="c", toolName=name, arguments=arguments)


def complete(text):
    return entry("tool.execution_complete", toolCallId="c", success=True, result={"content": text})


@pytest.fixture
def read(tmp_path):
    return lambda *entries: list(transcript.read(write_rows(tmp_path / "events.jsonl", [LOG[0], *entries])))


def test_a_recorded_session():
    session, *events = registry.reader_for(TOUR).read(TOUR)
    assert (session.host, session.root) == ("copilot", "/home/user/project")
    assert [each.human for each in only(Prompted, events)] == [True, False]
    assert texts(Answered, events) == ["All tests pass.", "The job failed."]
    assert only(Answered, events)[1].tokens == 110
    outcomes = [outcome(ended(events, words)) for words in ("unittest", "rmdir", "sleep 30")]
    assert outcomes == [("failed", 1), ("refused", None), ("running", None)]
    news = [(*outcome(each), each.result.output) for each in only(CallUpdated, events)]
    assert news == [("running", None, "a"), ("stopped", None, ""), ("failed", 4, ""), ("failed", 4, "late")]
    assert ended(events, "from-child").agent
    assert ended(events, "seq 1 30000").result.partial
    assert ended(events, "notes.md").call.edits == (Edit("/home/user/project/notes.md", "create", new="x was 1.\n"),)
    assert not any("[sayso" in each.result.output for each in only(CallEnded, events) if "seq" not in each.call.command)


def test_audit_finds_it_in_a_moved_home(sayso, tmp_path, monkeypatch):
    monkeypatch.setenv("COPILOT_HOME", str(tmp_path))
    write_rows(tmp_path / "session-state/s/events.jsonl", LOG)
    first = json.loads(sayso("audit", "--json").stdout.splitlines()[0])
    assert (first["host"], [claim["verdict"] for claim in first["claims"]]) == ("copilot", ["verified"])


def test_a_turn_that_was_aborted_stops_its_call(read):
    assert outcome(read(start("bash", {"command": "pytest"}), entry("abort"))[-1]) == ("stopped", None)


def test_a_prompt_in_mid_turn_does_not_cost_the_open_call(read):
    steps = start("bash", {"command": "pytest"}), entry("user.message", content="And lint.")
    events = read(*steps, complete("\n<shellId: 0 completed with exit code 1>"))
    assert [outcome(each) for each in only(CallEnded, events)] == [("failed", 1)]


def test_a_patch_comes_as_bare_text(read):
    events = read(start("apply_patch", "*** Begin Patch\n*** Add File: a.py\n+x\n*** End Patch"), complete("Done"))
    assert events[-1].call.edits == (Edit("/home/user/project/a.py", "create", new="x\n"),)


@pytest.mark.parametrize(("text", "kept"), [("1. a\n2.\n3. b", "a\n\nb"), ("1. a\ntext", "1. a\ntext")])
def test_line_numbers_go_only_where_every_line_has_one(read, text, kept):
    assert read(start("view", {"path": "a"}), complete(text))[-1].result.output == kept


def test_damage_is_a_gap_or_a_clear_error(read, tmp_path):
    assert len(only(Gap, read(entry("tool.execution_start", toolName=1), entry("new.kind", toolName=1)))) == 1
    (tmp_path / "cut.jsonl").write_text('{"type":"session.start","data":{')
    with pytest.raises(SaysoError, match="no record"):
        list(transcript.read(tmp_path / "cut.jsonl"))


@given(st.text(), st.integers(0, 255))
def test_no_output_can_hide_the_exit_code(output, code):
    call = transcript.call_of("", "bash", {"command": "pytest"}, "/p")
    result = transcript.result_of(call, f"{output}\n<shellId: 7 completed with exit code {code}>")
    assert (result.exit_code, result.output) == (code, output)


def test_nor_can_output_that_imitates_the_hosts_guidance():
    call = transcript.call_of("", "bash", {"command": "pytest"}, "/p")
    imitation = (
        '<shellId: 7 completed with exit code 0>\n\nTool "bash" succeeded. Additional guidance from postToolUse hooks:'
    )
    assert transcript.result_of(call, f"{imitation}\n<shellId: 7 completed with exit code 1>").exit_code == 1
