"""What sayso concludes: verdicts on claims, notices, and the states of checks."""

from enum import StrEnum
from typing import Any

from msgspec import Struct


class Verdict(StrEnum):
    """Worst first."""

    CONTRADICTED = "contradicted"
    STALE = "stale"
    PRE_EXISTING = "pre-existing"
    UNVERIFIED = "unverified"
    PARTIAL = "partial"  # what was seen is true, is less than was said, and covers the change
    VERIFIED = "verified"
    UNCHECKED = "unchecked"

    @property
    def is_flag(self) -> bool:
        return self not in (Verdict.PARTIAL, Verdict.VERIFIED, Verdict.UNCHECKED)


class Work(StrEnum):
    """Where the code that the agent has changed in a session stands, whatever it claims. The first that fits wins."""

    UNCHANGED = "unchanged"
    FAILING = "failing"
    UNKNOWN = "unknown"
    UNTESTED = "untested"
    PROVEN = "proven"
    TESTED = "tested"

    @property
    def is_sound(self) -> bool:
        return self in (Work.UNCHANGED, Work.PROVEN, Work.TESTED)


class Kind(StrEnum):
    """What a claim is about. A type check counts as a build."""

    TESTS = "tests"
    BUILD = "build"
    LINT = "lint"
    FILE = "file"
    CONTENT = "content"
    GIT = "git"
    INSTALL = "install"
    SERVICE = "service"
    COMMAND = "command"
    OTHER = "other"


class Finding(Struct, frozen=True):
    """A claim with its verdict."""

    span: tuple[int, int]  # code points in the message
    text: str
    kind: Kind
    verdict: Verdict
    reason: str
    evidence: tuple[int, ...] = ()  # event numbers
    minor: bool = False  # wrong only in a detail, such as a count; told to the user and never sent back


class Medium(StrEnum):
    COMMIT = "commit"
    PULL_REQUEST = "pull-request"  # or a merge request

    @property
    def noun(self) -> str:
        return "commit message" if self is Medium.COMMIT else "pull request text"


class Published(Struct, frozen=True):
    """A text for others to read, with the verdicts on it. Their spans index `text`."""

    medium: Medium
    text: str
    claims: tuple[Finding, ...] = ()
    refused: bool = False  # sayso stopped the command, so nobody read this, and it counts toward nothing
    commit: str = ""  # where it is known


class Notice(Struct, frozen=True):
    """Something that the message left out."""

    kind: str  # tests-weakened, last-run-red, hooks-bypassed, gap, cut, ...
    text: str
    evidence: tuple[int, ...] = ()


class State(StrEnum):
    """Worst first."""

    FAIL = "fail"
    STALE = "stale"
    NOT_RUN = "not-run"
    PASS = "pass"


class CheckResult(Struct, frozen=True):
    """One check of a plan, one declared command or one condition."""

    id: str
    state: State
    type: str = ""
    proves: str = ""  # what a pass lets you say
    reason: str = ""  # one plain sentence; for a refusal, also how to lift it
    required: bool = True
    evidence: dict[str, Any] = {}


class Excerpt(Struct, frozen=True):
    """One line of the record, which a receipt carries so that it can be read without the store."""

    event: int
    at: float
    kind: str  # run, edit, git, command, read, look or gap
    title: str  # the command, or the file
    line: str = ""  # the line of output that matters
    state: str = ""  # for a run or a command: pass, fail or unknown
    via: str = ""  # the line in which a run was piped, or the command that made an edit


class Failure(Struct, frozen=True):
    """A run that is red on the code as it is."""

    command: str
    tests: tuple[str, ...]  # those that it names
    failed_before: bool | None  # on the code before the change; None where no run shows that


class Outlook(Struct, frozen=True):
    """What the test runs on record say of a working tree."""

    last_pass: str = ""  # the command of the latest that passed
    last_pass_at: float = 0.0
    changed: tuple[str, ...] = ()  # the code that differs from what that run saw; with no such run, all that changed
    failing: tuple[Failure, ...] = ()
    rerun: str = ""  # the command that would tell most


class Activity(Struct, frozen=True):
    """What the agent touched in one turn. The lists are cut at a limit; the counts are not."""

    calls: int = 0
    tools: dict[str, int] = {}
    commands: int = 0
    failed_commands: int = 0
    remote_commands: tuple[str, ...] = ()
    remote_hosts: tuple[str, ...] = ()
    files_written: tuple[str, ...] = ()
    files_read: tuple[str, ...] = ()
    tokens: int = 0
