"""No deadlock: whatever has happened, doing what a block asks lets the work go on."""

import shutil
import tempfile
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule, run_state_machine_as_test

from sayso.guard.classifier import DECISIONS
from sayso.guard.decide import MOST_BLOCKS
from sayso.guard.modes import CHANGE, CHOICE, GAPS, GATHER, VALIDATE
from sayso.model import events as e
from tests.guard.agent import FAILED, PASSED, Agent

FILES = st.sampled_from(["app.py", "cart.py", "new.py", "notes.md", "kit/a.ts"])
HARMLESS = st.sampled_from(
    [
        "echo x >> app.py",
        "cp app.py new.py",
        "mv cart.py kit/cart.py",
        "rm -f new.py notes.md",
        "cp -r kit copy",
        "sed -i s/1/2/ *.py",
        "mkdir -p a/b && touch a/b/c",
        "OUT=/none/x; echo 2>/dev/null > notes.md",
    ]
)
PRETENDED = st.sampled_from(["pip install rich", "git commit -am x", "git push -f", "echo x > /srv/none/x.txt"])
CHECKS = st.sampled_from([("pytest", PASSED, 0), ("pytest", FAILED, 1), ("tsc", "", 0), ("pytest >/dev/null &", "", 0)])
WAYS_OUT = [("make test", "make: *** [test] Error 1", 2), ("make test", "", 0)]
OPINIONS = st.fixed_dictionaries({"decision": st.sampled_from(DECISIONS), "evidence_gap": st.sampled_from(list(GAPS))})
MOST_REMEDIES = 3 + MOST_BLOCKS  # one for each rule that can stand in the way, and the classifier's tries


def test_from_any_state_some_allowed_action_reopens_progress(tmp_path):
    modes, validated = set(), set()

    class Session(RuleBasedStateMachine):
        agent = refused = None

        @initialize(
            limit=st.integers(1, 3),
            policy=st.sampled_from(["batch", "after_each_mutation"]),
            danger=st.sampled_from(["warn", "approve"]),
            classifier=st.booleans(),
            check=st.sampled_from([*WAYS_OUT, None]),
        )
        def begin(self, limit, policy, danger, classifier, check):
            self.check = check  # without one, changes are read back
            root = Path(tempfile.mkdtemp(dir=tmp_path))
            (root / "kit").mkdir()
            for name in ("app.py", "cart.py", "kit/a.ts"):
                (root / name).write_text("x = 1\n")
            guard = {"mutation_batch_max": limit, "validation_policy": policy, "dangerous_command_action": danger}
            self.agent = Agent(root, root.name, enforcement_mode="strict", llm_classifier_enabled=classifier, **guard)

        def attempt(self, subject, call):
            outcome = call()
            self.refused = None if outcome.ran else (subject, call)

        @rule(name=FILES)
        def write(self, name):
            self.attempt(name, lambda: self.agent.write(name, "y = 1\n"))

        @rule(command=HARMLESS)
        def change(self, command):
            self.attempt(command, lambda: self.agent.run(command))

        @rule(command=PRETENDED)
        def change_the_machine(self, command):
            self.attempt(command, lambda: self.agent.pretend(command))

        @rule(times=st.integers(1, 3))
        def probe(self, times):
            for _ in range(times):
                self.attempt("", lambda: self.agent.search("absent"))
            assert not self.refused or self.agent.state()["mode"] == CHANGE

        @rule(name=FILES, answer=st.sampled_from(["yes", "no", "later"]))
        def reads_and_questions_always_pass(self, name, answer):
            assert self.agent.read(name).ran
            assert self.agent.pretend(f"wc -l {name}", f"1 {name}").ran
            assert self.agent.ask(f"Change {name}?", answer).ran

        @rule(check=CHECKS)
        def checks_always_pass(self, check):
            assert self.agent.pretend(*check).ran

        @rule(opinion=OPINIONS)
        def the_classifier_changes_its_mind(self, opinion):
            self.agent.model = lambda *_: opinion

        @rule(name=FILES)
        def someone_else_deletes(self, name):
            (self.agent.root / name).unlink(missing_ok=True)

        @rule(source=st.sampled_from(["resume", "compact"]), name=st.sampled_from(["", "sub"]))
        def interrupt(self, source, name):
            self.agent.restart()
            self.agent.start(source)
            self.agent.prompt()
            self.agent.name = name

        @precondition(lambda self: self.refused)
        @rule()
        def doing_what_the_block_asks_lets_the_call_run(self):
            (subject, call), self.refused = self.refused, None
            met = set()
            for _ in range(MOST_REMEDIES):
                outcome = call()
                if outcome.ran:
                    return
                # It is the remedy that ends a rule's block, and not the limit on repeats. A model may insist.
                assert outcome.blocked not in met - {"llm_classifier"}
                met.add(outcome.blocked)
                mode = self.agent.state()["mode"]
                modes.add(mode)
                self.remedy(mode, subject)
                assert self.agent.state()["mode"] is None, outcome.reason
            assert call().ran

        def remedy(self, mode, subject):
            agent = self.agent
            if mode == CHOICE:
                assert agent.ask(f"May I go on with {subject}?", "yes").ran
            elif mode == VALIDATE and self.check:
                assert agent.pretend(*self.check).ran
                validated.add(self.check)
            else:
                files = [path for path in agent.root.rglob("*") if path.is_file()]
                assert all(agent.read(path).ran for path in files)
                assert agent.run("pwd; ls -d *").ran

        def teardown(self):
            if self.agent is None:
                return
            # Wherever the run stopped, each kind of work can still be done.
            for work in (
                lambda: None,
                lambda: self.write("app.py"),
                lambda: self.write("cart.py"),
                lambda: self.probe(3),
                lambda: self.change_the_machine("git push -f"),
            ):
                work()
                if self.refused:
                    self.doing_what_the_block_asks_lets_the_call_run()
            self.agent.deliver(e.SessionEnded())
            self.agent.engine.close()
            shutil.rmtree(self.agent.root)

    run_state_machine_as_test(Session, settings=settings(max_examples=20, stateful_step_count=20))
    assert (modes, validated) == ({GATHER, VALIDATE, CHANGE, CHOICE}, set(WAYS_OUT))
