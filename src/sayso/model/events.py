"""What happens in a session, in words that belong to no host.

Events are stored as JSON, so a released field keeps its name and meaning, and a new one needs a default.
An event is known by its number: its place in the session, counted from 1.
Paths use forward slashes: absolute in a `Call` where the host allows, and relative to the root in a `Tree`.
"""

from enum import StrEnum
from typing import Literal

from msgspec import Struct

from sayso.model.findings import Excerpt, Published, State


class EventPart(Struct, frozen=True, omit_defaults=True):
    """Base of everything stored inside an event."""


class Session(EventPart, frozen=True):
    host: str
    id: str
    root: str = ""  # the project folder, which the agent's `cd` does not move
    transcript: str = ""


class Tool(StrEnum):
    SHELL = "shell"
    READ = "read"
    WRITE = "write"
    SEARCH = "search"
    NETWORK = "network"
    DELEGATE = "delegate"  # starts a subagent, or waits for one
    ASK = "ask"  # puts a question to the user; the result is the user's answer
    OTHER = "other"


class Edit(EventPart, frozen=True):
    """One change by a writing tool. `write` sets a whole file that may or may not have existed."""

    path: str
    action: Literal["create", "write", "modify", "delete"]
    old: str = ""  # the text replaced, with whatever context `new` shares; for `write`, the old file if known
    new: str = ""


class Call(EventPart, frozen=True):
    id: str  # empty where the host has none; such calls are paired by what they ask for
    tool: Tool
    name: str  # the host's own name for the tool
    cwd: str = ""
    command: str = ""
    paths: tuple[str, ...] = ()  # files read or written
    edits: tuple[Edit, ...] = ()
    arguments: str = ""  # for tools with no command or edits: the pattern, URL, task or JSON arguments
    links: tuple[tuple[str, str], ...] = ()  # live: each folder that the command enters by another name, and its own

    def real(self, folder: str) -> str:
        return dict(self.links).get(folder, folder) if self.links else folder

    @property
    def key(self) -> str:
        """What the start and the end of one call have in common."""
        return self.id or "\n".join((self.name, self.command, self.arguments, *self.paths))


class Status(StrEnum):
    OK = "ok"  # the tool succeeded; for a shell line, it is known to have exited 0
    FAILED = "failed"
    UNKNOWN = "unknown"  # it ended, and the host did not say how
    RUNNING = "running"  # in the background; a `CallUpdated` may follow
    STOPPED = "stopped"  # timed out, killed or interrupted
    REFUSED = "refused"  # never ran: denied, invalid or cancelled


class Result(EventPart, frozen=True):
    status: Status
    exit_code: int | None = None
    output: str = ""  # without the host's wrapping
    partial: bool = False  # the agent may have seen output that is not here
    log: str = ""  # the file that holds the rest of the output, if the host keeps one


class FileFacts(EventPart, frozen=True):
    """All that is kept of a file's content."""

    code: str  # digest without comments and layout
    names: tuple[str, ...] = ()  # functions, classes and constants defined
    tests: tuple[str, ...] = ()
    assertions: tuple[str, ...] = ()  # a short digest of each
    skips: int = 0  # marks that switch tests off or single them out
    silences: int = 0  # marks and settings that switch a linter or type checker off for a file or a project
    waivers: int = 0  # marks that do so for one line


class FileChange(EventPart, frozen=True):
    path: str
    action: Literal["create", "modify", "delete"]
    before: FileFacts | None = None  # None for a file that was absent, or whose content is not known
    after: FileFacts | None = None


class Tree(EventPart, frozen=True):
    """One checkout's working tree at one moment. A submodule is part of the checkout around it."""

    id: str  # the git tree id of the working tree, as git would commit it
    root: str
    changes: tuple[FileChange, ...] = ()  # since the previous tree of the same root; for its first, since HEAD
    more: int = 0  # changes left out of a very long list
    unseen: tuple[str, ...] = ()  # files known only by size and time; one that changed is in `changes`, with no facts


class Ask(StrEnum):
    """What a rule may ask about the world. Each comment gives the subject, then the answer."""

    EXISTS = "exists"  # a path, or the end of one: the matching path, or ""
    CONTAINS = "contains"  # text, within a file or (with no `within`) the project: a file that holds it, or ""
    LINES = "lines"  # text, within a file: the first lines that hold it
    COMMIT = "commit"  # a hash: the commit's subject line, or ""
    BRANCH = "branch"  # a name: its commit, or ""
    UNCOMMITTED = "uncommitted"  # no subject: the tracked files that differ from HEAD, one per line
    UNTRACKED = "untracked"  # no subject: the files that git neither follows nor ignores, one per line
    UNPUSHED = "unpushed"  # a branch, or "" for HEAD: the number of its commits that no remote branch has


class Question(EventPart, frozen=True):
    ask: Ask
    subject: str = ""
    within: str = ""


class BaseEvent(EventPart, frozen=True, kw_only=True, tag_field="type"):
    at: float = 0.0  # seconds since the epoch; 0 where unknown
    agent: str = ""  # the subagent that acted; empty for the main agent


class SessionStarted(BaseEvent, frozen=True, tag="session-started"):
    source: Literal["startup", "resume", "compact"] = "startup"


class SessionEnded(BaseEvent, frozen=True, tag="session-ended"):
    pass


class Prompted(BaseEvent, frozen=True, tag="prompted"):
    """A turn begins. One that a notification or another agent began is not `human`: no request, and no consent."""

    text: str
    human: bool = True


class CallStarted(BaseEvent, frozen=True, tag="call-started"):
    """Live only."""

    call: Call


class CallEnded(BaseEvent, frozen=True, tag="call-ended"):
    call: Call
    result: Result
    tree: Tree | None = None  # live, after a call that could have changed files: where it worked, if that was seen


class CallUpdated(BaseEvent, frozen=True, tag="call-updated"):
    """Later news of a call that was running, had no known outcome or never reported back. The output is added."""

    call_id: str
    result: Result


class Said(BaseEvent, frozen=True, tag="said"):
    """The agent's latest text, from a host that ends the turn in a separate event."""

    text: str


class Answered(BaseEvent, frozen=True, tag="answered"):
    """The main agent's final message of a turn. With no text, the last `Said` stands in."""

    text: str
    model: str = ""
    tokens: int = 0  # input and output, spent in this turn


class SentBack(BaseEvent, frozen=True, tag="sent-back"):
    """sayso continued the turn."""

    reason: str


class Publishing(BaseEvent, frozen=True, tag="publishing"):
    """sayso's verdicts on a commit message or a pull request, as the code stood at that moment. Never evidence."""

    published: Published
    excerpts: tuple[Excerpt, ...] = ()


class TreeSeen(BaseEvent, frozen=True, tag="tree-seen"):
    """A working tree between calls: when it is first met, or after something other than a call changed it."""

    tree: Tree
    by_call: bool = False  # the call that has just ended changed it, though it worked in another checkout


class Looked(BaseEvent, frozen=True, tag="looked"):
    question: Question
    answer: str


class Proved(BaseEvent, frozen=True, tag="proved"):
    """A proof of a checkout's working tree as it is now. Tests go by their own names, and the lists are cut."""

    receipt: str
    root: str
    tree: str
    base: Literal["start", "earlier", "other"]  # the code that the session began with, an older commit, or neither
    passes_now: State
    fails_without: State
    nothing_broken: State
    reasons: tuple[str, str, str]
    command: str = ""
    folder: str = "."  # from the root
    passed: int = 0
    failing: tuple[str, ...] = ()  # now, and not on the base
    older: tuple[str, ...] = ()  # now, and on the base too
    witnesses: tuple[str, ...] = ()  # they pass now, and fail without the change
    idle: tuple[str, ...] = ()  # new or changed, and they pass without it
    broken: tuple[str, ...] = ()  # they passed on the base, and as they were they fail now


class Gap(BaseEvent, frozen=True, tag="gap"):
    """Something happened that the record lacks."""

    reason: str


class Noted(BaseEvent, frozen=True, tag="noted"):
    """A decision of sayso's own, such as a guard's advisory. Never evidence."""

    name: str
    details: dict[str, str] = {}


Event = (
    SessionStarted
    | SessionEnded
    | Prompted
    | CallStarted
    | CallEnded
    | CallUpdated
    | Said
    | Answered
    | SentBack
    | Publishing
    | TreeSeen
    | Looked
    | Proved
    | Gap
    | Noted
)
