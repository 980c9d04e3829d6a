"""A session written as a few lines, judged without a disk."""

from sayso.claims.judge import judge
from sayso.evidence.timeline import Timeline
from sayso.model import events as e

ROOT = "/home/user/project"
GREEN = ".......\n7 passed in 0.12s"
RED = "..F....\nFAILED tests/test_cart.py::test_total - assert 1 == 2\n1 failed, 6 passed in 0.12s"


def shell(command, output="", exit=0, status=None):
    status = status or (e.Status.FAILED if exit else e.Status.OK)
    return e.CallEnded(e.Call("", e.Tool.SHELL, "Shell", ROOT, command), e.Result(status, exit, output))


def edit(path="shop/cart.py", old="total = 1", new="total = 2", action="modify"):
    call = e.Call("", e.Tool.WRITE, "Edit", ROOT, paths=(path,), edits=(e.Edit(path, action, old, new),))
    return e.CallEnded(call, e.Result(e.Status.OK))


def write(path, text):
    return edit(path, "", text, "create")


def read(path, text=""):
    return e.CallEnded(e.Call("", e.Tool.READ, "Read", ROOT, paths=(path,)), e.Result(e.Status.OK, output=text))


PASSES, FAILS = shell("pytest -q", GREEN), shell("pytest -q", RED, 1)


def timeline_of(events, prompt="Fix the cart."):
    timeline = Timeline(root=ROOT)
    for event in (e.Prompted(prompt), *events):
        timeline.apply(event)
    return timeline


def judged(events, message, prompt="Fix the cart."):
    return judge(timeline_of([*events, e.Answered(message)], prompt), message)


def verdicts(events, message, prompt="Fix the cart."):
    return [str(finding.verdict) for finding in judged(events, message, prompt).findings]


def flags(events, message):
    return [finding for finding in judged(events, message).findings if finding.verdict.is_flag]
