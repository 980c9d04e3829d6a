"""The hosts, one row each. A host's modules are imported only when they are used."""

from collections.abc import Collection, Iterator, Mapping
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple, cast

from sayso.errors import SaysoError
from sayso.hosts import database, packed
from sayso.hosts.base import Hooks, Setup, Transcripts
from sayso.hosts.jsonl import decode_payload, read_start
from sayso.model.events import CallUpdated, Session
from sayso.model.replies import Delivery, Reply

HEAD = 2**18  # bytes from which a transcript's format is recognised


class Borrowing(NamedTuple):
    """A host that also runs the hook lines of another."""

    lender: str
    field: str  # that its payloads have, and the lender's do not
    transcript: str = ""  # how the name of a transcript ends, if a payload gives one
    own_form: bool = True  # it sends what it would to a line of its own, so sayso can read that


class Host(NamedTuple):
    name: str
    title: str
    project_files: tuple[str, ...] = ()  # in a project: those that can add hooks, or switch them off
    has_hooks: bool = True
    has_transcripts: bool = True
    hides_resumes: bool = False  # it reports the start of a new session only
    borrows: Borrowing | None = None


HOSTS = {
    host.name: host
    for host in (
        Host("claude-code", "Claude Code", (".claude/settings.json", ".claude/settings.local.json")),
        Host("codex", "Codex", (".codex/hooks.json", ".codex/config.toml")),
        Host("gemini", "Gemini CLI", (".gemini/settings.json",)),
        Host(
            "cursor",
            "Cursor (partly tested)",
            (".cursor/hooks.json",),
            has_transcripts=False,
            hides_resumes=True,
            borrows=Borrowing("claude-code", "cursor_version"),
        ),
        Host(
            "copilot",
            "Copilot CLI",
            (".github/hooks",),
            borrows=Borrowing("claude-code", "timestamp", "events.jsonl", own_form=False),
        ),
        Host("opencode", "OpenCode", (".opencode/plugins",)),
        Host("hermes", "Hermes", has_hooks=False),
    )
}
NAMES = tuple(HOSTS)


def _module(name: str, part: str) -> ModuleType:
    return import_module(f"sayso.hosts.{name.replace('-', '_')}.{part}")


def hooks(name: str) -> Hooks | None:
    return cast(Hooks, _module(name, "hooks")) if name in HOSTS and HOSTS[name].has_hooks else None


def hooks_for(name: str, payload: bytes) -> Hooks:
    """Who reads a payload that came through the hook line of `name`."""
    own = hooks(name)
    if own is None:
        raise SaysoError(f"a hook line names the unknown host {name!r}. Run `sayso init` to write it again.")
    for guest in HOSTS.values():
        if guest.borrows and guest.borrows.lender == name and _is_borrowed(payload, guest.borrows):
            is_only_copy = guest.borrows.own_form and not _is_wired(guest.name)
            return cast(Hooks, _module(guest.name, "hooks")) if is_only_copy else _Ignored()
    return own


def _is_borrowed(payload: bytes, borrowing: Borrowing) -> bool:
    if f'"{borrowing.field}"'.encode() not in payload:
        return False
    fields = decode_payload(payload, dict[str, Any])
    return borrowing.field in fields and str(fields.get("transcript_path") or borrowing.transcript).endswith(
        borrowing.transcript
    )


def _is_wired(name: str) -> bool:
    try:
        return setup(name).wiring(Path.home()).installed().wired
    except SaysoError:
        return False  # nor can the host load that file


class _Ignored:
    """For a payload that is recorded through its host's own hook line, or not at all."""

    def read_payload(self, payload: bytes, env: Mapping[str, str]) -> None:
        return None

    def write_reply(self, reply: Reply, delivery: Delivery, payload: bytes) -> str:
        return ""

    def settle(self, session: Session, call_ids: Collection[str]) -> list[CallUpdated]:
        return []


def setup(name: str) -> Setup:
    return cast(Setup, _module(name, "setup").SETUP)


def transcripts() -> Iterator[Transcripts]:
    return (cast(Transcripts, _module(host.name, "transcript")) for host in HOSTS.values() if host.has_transcripts)


def reader_for(path: Path) -> Transcripts | None:
    """Decided by the file's content, never its name: its start or, for a database, its schema."""
    if path.exists() and not path.is_file():  # a pipe could wait for ever, and cannot be read twice
        raise SaysoError(f"{path} is not a regular file. Save the transcript to one, and name that.")
    if packed.is_archive(path):
        raise SaysoError(f"{path} is an archive. Unpack it, and name the folder.")
    head = read_start(path, HEAD)
    if head.startswith(database.MAGIC):
        head = database.schema(path) or head
    return next((reader for reader in transcripts() if reader.recognises(head)), None)


def hook_files(home: Path) -> list[Path]:
    """The files in which sayso is, or would be, wired."""
    return [setup(name).wiring(home).path for name in NAMES]


def project_hook_files(folder: Path) -> list[Path]:
    return [folder / name for host in HOSTS.values() for name in host.project_files]
