"""Where given files stand, whoever changed them and in whichever session: the question of a tree or a commit."""

from collections.abc import Iterable
from datetime import datetime
from functools import cached_property

from sayso.evidence.files import Change
from sayso.evidence.results import Results
from sayso.evidence.runners.records import Purpose
from sayso.evidence.runs import Run
from sayso.evidence.timeline import Timeline
from sayso.model.events import Call, CallEnded, Result, Status, Tool
from sayso.model.findings import CheckResult, State


class FileResults(Results):
    """Takes those files for the work, in place of what the agent changed. `paths` are absolute."""

    def __init__(self, timeline: Timeline, paths: Iterable[str]) -> None:
        super().__init__(timeline)
        self._paths = [path for path in dict.fromkeys(paths) if self.project.is_code(path)]

    @cached_property
    def changed_code(self) -> list[Change]:
        """A file of which the record has no change was changed before the record began."""
        found = []
        for path in self._paths:
            changes = self.timeline.files.history.get(path, [])
            if not changes:
                found.append(Change(0, 0, path, "modify", "before", "after", by_agent=False))
            elif last := next((each for each in reversed(changes) if not each.harmless), None):
                found.append(last)
        return found

    def on_base(self, run: Run) -> bool:
        """Code that another had changed by then is not the base."""
        history = self.timeline.files.history
        begun = (
            change.path not in history or any(not c.by_agent and c.tick < run.tick for c in history[change.path])
            for change in self.changed_code
        )
        return super().on_base(run) and (bool(run.aside) or not any(begun))

    def standing_runs(self, root: str) -> list[Run]:
        """In that checkout, the latest result of each suite, build and linter, where the code has not changed since."""
        found: dict[tuple[str, str], Run] = {}
        for purpose in (Purpose.TESTS, Purpose.BUILD, Purpose.TYPES, Purpose.LINT):
            for seen in self.standing([run for run in self.runs(purpose) if not run.implied]):
                if not self.age(seen).change and self.project.checkout(seen.run.cwd) == root:
                    found.setdefault((seen.run.cwd, seen.run.command), seen.run)
        return list(found.values())


def own_run(command: str, folder: str, exit_code: int, output: str = "", at: float = 0.0) -> CallEnded:
    """A command that sayso ran itself, as the judge would have seen an agent run it."""
    result = Result(Status.FAILED if exit_code else Status.OK, exit_code, output)
    return CallEnded(Call("", Tool.SHELL, "sayso", folder, command), result, at=at)


def check_run(check: CheckResult, folder: str) -> CallEnded | None:
    """The run behind a declared check's result, of whose output only the counts were kept."""
    seen = check.evidence
    if check.state not in (State.PASS, State.FAIL) or seen.get("exit_code") is None or not seen.get("command"):
        return None
    passed, failed = seen.get("tests_passed", 0), seen.get("tests_failed", 0)
    output = f"{passed} passed, {failed} failed" if passed or failed else ""
    at = datetime.fromisoformat(seen["started_at"]).timestamp() if seen.get("started_at") else 0.0
    return own_run(seen["command"], folder, seen["exit_code"], output, at)
