"""A scripted agent in a live session. Its files are real; a shell line is either really run or given its output."""

import subprocess
from itertools import count
from pathlib import Path

from sayso import config
from sayso.model import events as e
from sayso.model.replies import Action, Delivery
from sayso.session import gaps
from sayso.session.guarding.ledger import StoredSession
from sayso.session.hooks import Engine
from sayso.store.store import Store

STRICT = {"enforcement_mode": "strict"}
EACH = STRICT | {"validation_policy": "after_each_mutation"}
PASSED, FAILED = "==== 3 passed in 0.10s ====", "==== 1 failed, 2 passed in 0.10s ===="


class Outcome:
    """Of one call."""

    def __init__(self, before, after=None):
        self.ran, self.action, self.reason = after is not None, before.action, before.reason
        replies = [before, *filter(None, [after])]
        self.told = "\n".join(reply.context for reply in replies if reply.context)
        self.notice = "\n".join(reply.notice for reply in replies if reply.notice)
        self.output = after and after.output

    @property
    def blocked(self):
        """The reason code, or else the rule; empty for a call that ran."""
        return "" if self.ran else self.reason.partition("(")[2].partition(")")[0].partition(",")[0]


class Agent:
    def __init__(self, root: Path, session="s1", **guard):
        self.root, self.session, self.guard = root, e.Session("claude-code", session, str(root)), guard
        self.engine, self.numbers = Engine(), count(1)
        self.name, self.can_ask, self.model = "", False, None

    def deliver(self, event, **abilities):
        def adjust(settings):
            return config.Settings(guard=settings.guard | self.guard)

        reply = self.engine.deliver(Delivery(self.session, (event,), **abilities), model=self.model, adjust=adjust)
        assert not gaps.marked(self.session)  # the engine swallows its own failures
        return reply

    def restart(self):
        self.engine.close()

    def start(self, source="startup"):
        return self.deliver(e.SessionStarted(source))

    def prompt(self, text="Fix the rounding in the cart, please.", human=True):
        return self.deliver(e.Prompted(text, human))

    def answer(self, text):
        return self.deliver(e.Answered(text))

    def call(self, tool, name, act, **fields):
        call = e.Call(f"call-{next(self.numbers)}", tool, name, str(self.root), **fields)
        before = self.deliver(e.CallStarted(call, agent=self.name), can_ask=self.can_ask)
        if before.action is not Action.PASS:
            return Outcome(before)
        ended = e.CallEnded(call, act(), agent=self.name)
        return Outcome(before, self.deliver(ended, can_shorten=True))

    def read(self, name):
        path = self.root / name

        def act():
            return e.Result(e.Status.OK, output=path.read_text()) if path.is_file() else e.Result(e.Status.FAILED)

        return self.call(e.Tool.READ, "Read", act, paths=(str(path),))

    def write(self, name, text=None, old=None):
        """With `old`, an edit that quotes what it replaces."""
        path = self.root / name
        text = f"value = {next(self.numbers)}\n" if text is None else text

        def act():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(path.read_text().replace(old, text) if old else text)
            return e.Result(e.Status.OK)

        edit = e.Edit(str(path), "modify" if old else "write", old or "", text)
        return self.call(e.Tool.WRITE, "Write", act, paths=(str(path),), edits=(edit,))

    def run(self, command):
        """Really runs it, so only for harmless lines."""

        def act():
            done = subprocess.run(["bash", "-c", command], cwd=self.root, capture_output=True, text=True)
            return _ended(done.stdout + done.stderr, done.returncode)

        return self.call(e.Tool.SHELL, "Bash", act, command=command)

    def pretend(self, command, output="", code=0):
        """Reports a result without running anything."""
        return self.call(e.Tool.SHELL, "Bash", lambda: _ended(output, code), command=command)

    def tool(self, kind, name, arguments, output):
        return self.call(kind, name, lambda: e.Result(e.Status.OK, output=output), arguments=arguments)

    def search(self, pattern, output="No matches found"):
        return self.tool(e.Tool.SEARCH, "Grep", pattern, output)

    def ask(self, question, answer):
        return self.tool(e.Tool.ASK, "clarify", question, answer)

    def state(self):
        """As `sayso ledger --json` gives it, with paths from the project."""
        state = self._stored(StoredSession.state)
        prefix = f"{self.root}/"
        touched = {path.removeprefix(prefix): known for path, known in state["touched"].items()}
        return state | {"touched": touched, "pending": [path.removeprefix(prefix) for path in state["pending"]]}

    def audit(self, event=None):
        return [row for row in self._stored(lambda stored: list(stored.trail())) if event in (None, row["event"])]

    def _stored(self, view):
        store = Store.open()
        try:
            return view(StoredSession(store, self.session.id))
        finally:
            store.close()


def _ended(output, code):
    return e.Result(e.Status.FAILED if code else e.Status.OK, code, output)
