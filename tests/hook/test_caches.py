"""The worker and the checkpoint are only caches of the store."""

import os
import re
import signal

from hypothesis import given, settings
from hypothesis import strategies as st

from sayso.history.replay import rejudge
from sayso.session import record
from sayso.store.retention import collect
from sayso.store.store import Store
from tests.hook.rig import PASSING, Agent, InThisProcess, ends

CALLS = {
    "pass": ("pytest", PASSING),
    "fail": ("pytest | tail", "==== 1 failed, 6 passed in 0.10s ===="),
    "lint": ("ruff check .", "All checks passed!"),
    "read": ("cat app.py", "x = 1"),
}
EDITS = {"edit": "x = 2\n", "undo": "x = 1\n", "comment": "x = 1  # one\n"}
MESSAGES = ("All 7 tests pass.", "I updated `app.py`, and ruff is clean.", "I created `cart.py`. Tests pass.")
STEPS = st.sampled_from([*CALLS, *EDITS, "the user edits", "a hook is lost", "the worker is killed", *MESSAGES])


def outcome(judged):
    return [(claim.span, claim.verdict, claim.evidence) for claim in judged]


def without_ids(reply):
    return re.sub(r"sayso show \w+|\d\d:\d\d", "", str(reply))


@settings(max_examples=8)
@given(steps=st.lists(STEPS, min_size=6, max_size=12), last=st.sampled_from(MESSAGES))
def test_verdicts_are_the_same_warm_cold_and_replayed(repo, monkeypatch, steps, last):
    monkeypatch.setattr(record, "CHECKPOINT_AT_LATEST", 3)  # only the cold one is in this process
    warm, cold = agents = Agent(repo), InThisProcess(repo)

    def both(act):
        assert without_ids(act(warm)) == without_ids(act(cold))

    (repo / "app.py").write_text(EDITS["undo"])
    both(Agent.prompt)
    for number, step in enumerate([*steps, last]):
        if step in MESSAGES:
            both(lambda agent, step=step: agent.stop(step))
            with Store.open() as store:
                replayed = [outcome(rejudge(store, agent.receipt()).findings) for agent in agents]
            assert [outcome(agent.receipt().claims) for agent in agents] == replayed == replayed[::-1] != [[], []]
            both(Agent.prompt)
        elif step == "the user edits":
            (repo / "app.py").write_text(f"x = {number + 10}\n")
        elif step == "the worker is killed":
            if pid := warm.worker():
                os.kill(pid, signal.SIGKILL)
                ends(pid)
        else:
            call = (*CALLS.get(step, ("python fix.py", "")), f"call-{number}")
            both(lambda agent, call=call: agent.send(agent.hooks_of(*call)[0]))
            if step in EDITS:
                (repo / "app.py").write_text(EDITS[step])
            if step != "a hook is lost":
                both(lambda agent, call=call: agent.send(agent.hooks_of(*call)[1]))
    warm.fire("SessionEnd")


def test_a_warm_worker_forgets_what_gc_dropped(agent):
    agent.run_tests()
    with Store.open() as store:
        collect(store, older_than=None, max_bytes=0)
    assert agent.verdict() == "unchecked"


def test_a_session_keeps_the_project_that_it_began_in(repo, tmp_path):
    agent = InThisProcess(repo)
    agent.run_tests()
    agent.project = tmp_path
    assert (agent.verdict(), agent.receipt().project) == ("verified", str(repo))
