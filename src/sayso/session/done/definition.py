"""The project's definition of done, as it stood when the session began.

- It is pinned in the record. Whatever the file says later, the session is held to the pinned one.
- It is weighed only for a turn that says that the work is done: whole if code changed or a step was just approved,
  and its plans and conditions if the agent wrote any other file.
- It is weighed in the worktree where the turn last changed code.
- What the agent can put right goes to the agent. What only a person can settle goes to the user.

This runs in every hook, so all that a project with no definition can do without is imported late.
"""

import os
import zlib
from collections.abc import Mapping
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from sayso.checks.declared.project import DeclaredProject, Done, load, weakenings
from sayso.claims.judge import Judgement
from sayso.claims.reading.sentences import Stance
from sayso.config import Settings
from sayso.errors import SaysoError
from sayso.evidence import source
from sayso.evidence.paths import is_within, join, relative
from sayso.evidence.timeline import Step, Timeline
from sayso.model.events import Call, CallEnded, Noted
from sayso.model.findings import CheckResult, Notice
from sayso.model.text import printable
from sayso.session.record import Record
from sayso.store.redact import redact, redact_value
from sayso.workspace.git import Repository, displayed

_PINNED = "definition"


class Doneness(Struct, frozen=True):
    checks: tuple[CheckResult, ...] = ()
    notices: tuple[Notice, ...] = ()
    for_agent: tuple[str, ...] = ()  # what is lacking, each with the command to run
    for_user: tuple[str, ...] = ()


class _Pin(Struct, frozen=True):
    project: DeclaredProject
    revisions: dict[str, str] = {}  # of each plan that could be read, by its path
    trouble: str = ""  # why the project's file could not be read


class Definition:
    def __init__(self, record: Record) -> None:
        self._record = record
        self._packed, self._unpacked = "", _Pin(DeclaredProject(record.session.root))

    def pinned(self) -> DeclaredProject:
        """Read and recorded on first use in a session."""
        return self._pin().project

    def may_be_run_by(self, call: Call) -> bool:
        """Whether the call could run a declared check. Quick, and never wrongly false."""
        programs = [os.path.basename(check.argv[0]) for check in self.pinned().checks]
        return bool(programs) and any(program in call.command for program in ("sayso", *programs))

    def saw(self, event: CallEnded, step: Step, before: Mapping[str, str], repository: Repository | None) -> None:
        """`before` has the tree that each checkout had when the call started."""
        project = self.pinned()
        if self.may_be_run_by(event.call) and (repository := repository or Repository.find(Path(project.folder))):
            from sayso.session.done.seen_checks import SeenChecks

            if event.tree and (other := _worktree(repository, event.tree.root)):
                project, repository = _moved(project, repository, other), other
            root = repository.root.as_posix()
            tree = before.get(root) or before.get(redact(displayed(root)), "")
            SeenChecks(self._record, repository, project).saw(event, step.executions, tree)
        if project.done.conditions and "--resolved" in event.call.command:
            from sayso.session.done.approvals import note_attempts

            note_attempts(self._record, event, step.executions)

    def assess(self, message: str, judgement: Judgement, settings: Settings, repository: Repository | None) -> Doneness:
        pin = self._pin()
        if pin.trouble:
            return Doneness(notices=self._news([f"no definition of done applies: {pin.trouble}"], "definition-unread"))
        slips = self._news([f"{slip} It has no effect" for slip in pin.project.slips], "definition-misspelt")
        if not pin.project.checks and pin.project.done == Done():
            return Doneness(notices=slips)

        from sayso.session.done import approvals
        from sayso.session.done.demands import Demands
        from sayso.session.done.seen_checks import SeenChecks, as_written

        timeline, now = self._record.timeline, _read(pin.project.folder)
        project, loosened = as_written(pin.project, now.project), _loosened(pin, now)
        if repository and (other := _where_it_worked(timeline, repository)):
            project = _moved(project, repository, other)
            now, repository = _read(project.folder), other
        if repository:
            SeenChecks(self._record, repository, project).catch_up()
        stance = judgement.reading.stance
        weighed = stance is not Stance.OPEN or timeline.turn.sent_back
        whole = _changed_code(timeline, project.folder) or approvals.just_given(self._record, project)
        if not weighed or not (whole or _wrote_a_file(timeline, project.folder)):
            return Doneness(notices=(*slips, *self._news(loosened, "definition-loosened")))
        if not whole:
            project = replace(project, done=replace(project.done, checks=(), prove=False))
        demands = Demands(self._record, project, now.project, settings)
        demands.weigh(repository, pin.revisions)
        if project.done.prove:
            demands.proof(repository, message, judgement.reading.admissions)
        insists = stance is Stance.DONE and settings.on_flag == "send-back" and not timeline.turn.sent_back
        return Doneness(
            tuple(demands.checks),
            (*slips, *(Notice("definition-loosened", _line(text)) for text in loosened), *demands.notices),
            tuple(map(_line, demands.for_agent)) if insists else (),
            tuple(_line(f"not done: {text}") for text in (*demands.for_user, *demands.for_agent)),
        )

    def _pin(self) -> _Pin:
        notes, root = self._record.timeline.notes, self._record.session.root
        if _PINNED not in notes:
            pin = _read(root) if root else self._unpacked
            # Redacted as values and then packed, since redacting the JSON's text could break it.
            packed = zlib.compress(msgspec.json.encode(redact_value(pin))).hex()
            self._record.add(Noted(_PINNED, {"packed": packed} if pin.project.file or pin.trouble else {}))
        if (packed := notes[_PINNED].get("packed", "")) != self._packed:
            self._unpacked = msgspec.json.decode(zlib.decompress(bytes.fromhex(packed)), type=_Pin)
            self._packed = packed
        return self._unpacked

    def _news(self, sentences: list[str], kind: str) -> tuple[Notice, ...]:
        """Notices, unless the last of their kind said the same."""
        text = redact("\n".join(sentences))
        if text == self._record.timeline.notes.get(kind, {}).get("text", ""):
            return ()
        self._record.add(Noted(kind, {"text": text}))
        return tuple(Notice(kind, _line(sentence)) for sentence in sentences)


def _where_it_worked(timeline: Timeline, repository: Repository) -> Repository | None:
    """Another worktree, if the turn's last change to code was there."""
    for change in timeline.files.changed_since(timeline.turn.first_tick):
        root = timeline.roots.holding(change.path)
        if change.by_agent and root and source.role(relative(change.path, root)).can_affect_a_run:
            if root == repository.root.as_posix():
                return None
            if other := _worktree(repository, root):
                return other
    return None


def _worktree(repository: Repository, root: str) -> Repository | None:
    other = Repository.find(Path(root)) if root != repository.root.as_posix() else None
    return other if other and other.common_dir == repository.common_dir and other.root != repository.root else None


def _moved(project: DeclaredProject, repository: Repository, other: Repository) -> DeclaredProject:
    """The same definition, at its place in another worktree."""
    return replace(project, folder=os.path.normpath(other.root / os.path.relpath(project.folder, repository.root)))


def _changed_code(timeline: Timeline, folder: str) -> bool:
    """In this turn, and in this project. Docs, comments and an edit that was undone are no change."""
    changes = timeline.files.changed_since(timeline.turn.first_tick)
    own = (each for each in changes if each.by_agent and is_within(each.path, folder.replace("\\", "/")))
    return any(
        source.role(relative(each.path, timeline.roots.holding(each.path, timeline.root))).can_affect_a_run
        for each in own
    )


def _wrote_a_file(timeline: Timeline, folder: str) -> bool:
    """In this turn, and in this project, whatever the file is for."""
    root, folder = timeline.tree_root or timeline.root, folder.replace("\\", "/")
    return any(is_within(join(root, path), folder) for path in timeline.turn.files_written)


def _read(folder: str) -> _Pin:
    try:
        project = load(Path(folder), lenient=True)
    except SaysoError as error:
        return _Pin(DeclaredProject(folder), trouble=str(error))
    revisions = {plan.path: _revision(Path(project.folder, plan.path)) for plan in project.done.plans}
    return _Pin(project, {path: revision for path, revision in revisions.items() if revision})


def _revision(path: Path) -> str:
    from sayso.checks.plans.formats import read_document
    from sayso.checks.plans.revision import revision

    try:
        body = read_document(path) if os.path.isfile(path) else None
    except SaysoError:
        return ""
    return revision(body) if isinstance(body, dict) else ""


def _loosened(pin: _Pin, now: _Pin) -> list[str]:
    if now.trouble:
        found = [f"The project's checks can no longer be read: {now.trouble.rstrip('.')}"]
    else:
        found = weakenings(pin.project, redact_value(replace(now.project, guard={})))
        kept = {plan.path for plan in now.project.done.plans}
        edited = (path for path, revision in pin.revisions.items() if now.revisions.get(path) != revision)
        found += [f"The plan {path} was changed" for path in edited if path in kept]
    return [f"{sentence}. This session is held to the definition of done that it began with" for sentence in found]


def _line(text: str) -> str:
    return printable(redact(text)).replace("\n", " ")
