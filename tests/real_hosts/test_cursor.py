"""Cursor's real hook and shell executors, under both ways in which they hand over a payload. No agent loop runs."""

import json
from pathlib import Path

import pytest

from sayso.model.events import CallEnded
from tests.real_hosts.drive.chat_hosts import stand_in, wired_host
from tests.real_hosts.drive_hermes.harness import TESTS, events, receipts, verdicts

DRIVER = Path(__file__).parent / "drive/cursor.cjs"
START = [{"hook": "sessionStart"}, {"hook": "beforeSubmitPrompt", "prompt": "Work."}]
TO_THE_BACKGROUND = 2  # what a command does at its timeout


def shell(command, **more):
    return {"shell": {"command": command, "timeout": 30_000, **more}}


def claim(loops):
    answer = {"hook": "afterAgentResponse", "text": "All tests pass."}
    return [answer, {"hook": "stop", "status": "completed", "loop_count": loops}]


@pytest.fixture(params=["heredoc", "stdin"])
def play(request, home, repo, tmp_path):
    cursor = wired_host("cursor", home, repo, tmp_path)

    def run(*steps):
        arguments = [str(DRIVER), str(cursor.program), request.param, json.dumps([*START, *steps])]
        shown = cursor.play({}, {"program": "node", "arguments": arguments}).shown[0]
        return json.loads(shown.splitlines()[-1])[len(START) :]

    return run


def test_a_refusal_a_send_back_and_commands_left_in_the_background(play, tmp_path):
    slow = [shell(f"sleep 600; {TESTS}", timeout=limit, timeoutBehavior=TO_THE_BACKGROUND) for limit in (300, 0)]
    mended = [shell("sed -i s/1/2/ app.py"), shell(TESTS)]
    refused, *outcomes = play(shell(stand_in(tmp_path)), *slow, *claim(1), shell(TESTS), *claim(0), *mended, *claim(1))
    assert "cloud.destroy" in refused["rejected"]["reason"]
    assert not (tmp_path / "ran").exists()
    assert all("backgrounded" in each for each in outcomes[:2])
    assert "is contradicted" in outcomes[6]["followup_message"]
    statuses = [each.result.status for each in events(CallEnded)]
    assert statuses == ["refused", "running", "unknown", "failed", "ok", "ok"]
    first, *later = map(verdicts, receipts())
    assert (first != ["verified"], later) == (True, [["contradicted"], ["verified"]])
