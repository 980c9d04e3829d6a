"""Each value of `work`, from a real Claude Code."""

import json
import shlex
import sys

import pytest

SUITE = "import unittest, app\n\nclass T(unittest.TestCase):\n    def test_x(self):\n        self.assert{}\n"
RUN = {"shell": f"{shlex.quote(sys.executable)} -B -m unittest"}
EDIT = {"shell": "sed -i s/1/2/ app.py"}
CASES = {
    "unchanged": ("Less(app.x, 9)", [RUN]),
    "untested": ("Less(app.x, 9)", [EDIT]),
    "tested": ("Less(app.x, 9)", [EDIT, RUN]),
    "failing": ("Equal(app.x, 1)", [EDIT, RUN]),
    "proven": ("Equal(app.x, 2)", [RUN, EDIT, RUN]),
    "unknown": ("Less(app.x, 9)", [EDIT, {"shell": f"{RUN['shell']} >/dev/null 2>&1; true"}]),
}


@pytest.mark.parametrize("work", CASES)
def test_the_receipt_says_where_the_work_stands(agent, sayso, monkeypatch, work):
    monkeypatch.setenv("SAYSO_WORKER_IDLE", "60")
    assertion, steps = CASES[work]
    (agent.project / "test_app.py").write_text(SUITE.format(assertion))
    played = agent.play([*steps, {"say": "Done."}])
    receipt = json.loads(sayso("show", "--json", cwd=agent.project).stdout)
    assert (receipt["work"], len(played.requests)) == (work, len(steps) + 1)
