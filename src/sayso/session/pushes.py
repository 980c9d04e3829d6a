"""A push, weighed on the tree that was pushed. It is never refused."""

import posixpath
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from sayso.errors import SaysoError
from sayso.evidence import source
from sayso.evidence.completions import Completion
from sayso.evidence.paths import is_within, join
from sayso.evidence.reading import Execution
from sayso.evidence.results import Results
from sayso.evidence.runners.records import Purpose
from sayso.evidence.runs import COMPILED, Outcome
from sayso.evidence.shell.git import GitAction, git_action
from sayso.evidence.source import Role
from sayso.evidence.work import standing
from sayso.model.events import Noted
from sayso.model.findings import Notice, Work
from sayso.model.replies import MARK
from sayso.model.text import printable
from sayso.session.record import Record
from sayso.workspace.git import Repository, displayed
from sayso.workspace.snapshots import Difference, Snapshots

LOOKED_FOR = 10  # files that a push left out
_NOTE = "push"


def weigh(record: Record, executions: Sequence[Execution]) -> str:
    """What the agent should hear of the call that has just been recorded. A later push takes an earlier one's place."""
    timeline, told = record.timeline, ""
    for execution in executions:
        git = git_action(execution.command)
        if (
            not git
            or execution.verb != "push"
            or execution.completion in (Completion.FAILED, Completion.SKIPPED)
            or execution.command.remote
        ):
            continue
        pushed = next((act for act in reversed(timeline.acts) if act.verb == "push"), None)
        with suppress(SaysoError, OSError):
            repository = Repository.find(Path(join(execution.folder, git.folder)))
            faults = _faults(record, repository, git) if repository and pushed and pushed.ok is not False else None
            if pushed and faults is not None:
                details = {"turn": str(timeline.turn.number), "event": str(pushed.event), **faults}
                if faults or timeline.notes.get(_NOTE):
                    record.add(Noted(_NOTE, details if faults else {}))
                told = "".join(f"\nThe push went through, but {text}." for text in faults.values())
    return printable(f"{MARK}{told}\nPut that right and push again, or tell the user.") if told else ""


def notices(record: Record) -> Iterator[Notice]:
    """For the turn's receipt."""
    note = record.timeline.notes.get(_NOTE, {})
    if note.get("turn") == str(record.timeline.turn.number):
        for kind in ("pushed-incomplete", "pushed-failing"):
            if kind in note:
                yield Notice(kind, note[kind], (int(note["event"]),))


def _faults(record: Record, repository: Repository, git: GitAction) -> dict[str, str] | None:
    """None where what was pushed is not the commit that is checked out, of which alone the record can speak."""
    root = repository.root.as_posix()
    head, working = repository.resolve("HEAD"), record.trees.get(root)
    if not head or not working or head not in map(repository.resolve, _sources(git)):
        return None
    differences = Snapshots(repository).differences(head, working)
    if differences is None:
        return None
    results, faults = Results(record.timeline), {}
    own = {change.path for change in results.changed_code}
    unpushed = [each for each in differences if join(root, displayed(each.path)) in own]
    if lack := _lack(results, repository, head, unpushed):
        faults["pushed-incomplete"] = f"the pushed commit {head[:7]} lacks {lack}"
    work = standing(results)
    if work.work is Work.FAILING and work.red and is_within(work.red.run.cwd, root) and not unpushed:
        faults["pushed-failing"] = f"the pushed commit {head[:7]} is failing: {work.reason}"
    return faults


def _sources(git: GitAction) -> list[str]:
    given = git.arguments
    named = [spec.lstrip("+").partition(":")[0] for spec in given.operands[1:6]]
    return list(filter(None, named)) if named or given.has("--tags") else ["HEAD"]


def _lack(results: Results, repository: Repository, head: str, unpushed: Sequence[Difference]) -> str:
    """The new files that the last passing run had, in words."""
    root, history = repository.root.as_posix(), results.timeline.files.history
    passes = (run for run in results.runs(Purpose.TESTS) if run.outcome is Outcome.PASSED)
    run = next((each for each in passes if is_within(each.cwd, root)), None)
    if run is None:
        return ""
    new = (each for each in unpushed if not each.before)
    tested = [each for each in new if history[join(root, displayed(each.path))][0].tick < run.tick]
    lacking = [displayed(each.path) for each in tested[:LOOKED_FOR] if _is_needed(repository, head, each)]
    were = "it was" if len(lacking) == 1 else "they were"
    return f"{', '.join(lacking)}: {were} there when {run.name} passed, and never committed" if lacking else ""


def _is_needed(repository: Repository, commit: str, file: Difference) -> bool:
    """A test, a file that is compiled with its package, or one that the pushed code names. Not a scratch script."""
    if source.role(file.path) is Role.TEST or source.language(file.path) in COMPILED:
        return True
    folder, name = posixpath.split(file.path)
    stem = name.partition(".")[0]
    word = posixpath.basename(folder) if stem in ("__init__", "index", "mod") else stem
    users = repository.line("grep", "-l", "-I", "-F", "-w", "-e", word, commit, "--") if word else None
    return any(source.language(line.partition(":")[2]) for line in (users or "").splitlines())
