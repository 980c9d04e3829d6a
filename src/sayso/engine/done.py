"""The project's definition of done, as it stood when the session began."""

from msgspec import Struct

from sayso.checks.declared.project import Project
from sayso.claims.judge import Judgement
from sayso.config import Settings
from sayso.engine.record import Record
from sayso.evidence.timeline import Step
from sayso.model.events import CallEnded
from sayso.model.findings import CheckResult, Notice
from sayso.workspace.git import Repository


class Doneness(Struct, frozen=True):
    checks: tuple[CheckResult, ...] = ()
    notices: tuple[Notice, ...] = ()
    for_agent: tuple[str, ...] = ()  # what is lacking, each with the command to run
    for_user: tuple[str, ...] = ()


class Definition:
    def __init__(self, record: Record) -> None:
        self._record = record

    def pinned(self) -> Project:
        """Read and recorded on first use in a session."""
        return Project(self._record.session.root)

    def saw(self, event: CallEnded, step: Step, before: str, repository: Repository) -> None:
        """`before` is the tree that the call started on."""

    def assess(self, judgement: Judgement, settings: Settings, repository: Repository | None) -> Doneness:
        return Doneness()
