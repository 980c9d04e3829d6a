"""Judges a made-up turn, in memory, so that a worker's first real one finds its tables built and patterns compiled."""

from collections.abc import Iterator

from sayso.claims.judge import judge
from sayso.evidence import source
from sayso.evidence.timeline import Timeline
from sayso.model import events as e
from sayso.store.redact import clean_event

_RUNS = {
    "cd . && pytest -q 2>&1 | tail": "==== 3 passed in 0.10s ====",
    "npm test": "Tests:       3 passed, 3 total",
    "git add -A && git commit -m 'Fix it'": "[main 1a2b3c4] Fix it",
}
_MESSAGE = "## Done\n\n- I updated `app.py` and committed it.\n- All 3 tests pass, and the build is clean."


def rehearse() -> Iterator[None]:
    """Yields between steps, so that a hook never waits for more than one."""
    timeline = Timeline(root="/project")
    for command, output in _RUNS.items():
        call = e.Call(command, e.Tool.SHELL, "shell", command=command)
        timeline.apply(clean_event(e.CallEnded(call, e.Result(e.Status.OK, 0, output))))
        yield
    source.facts("app.py", "def value():\n    return 1\n")
    yield
    judge(timeline, _MESSAGE)
