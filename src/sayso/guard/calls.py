"""What a call means to change, going by what it asks for.

- The program that really runs decides, never a word in the line.
- A test, build or lint run is no mutation, even if it writes a log.
- Neither is a change to temporary files, or to what a tool makes again.
"""

import hashlib

from msgspec import Struct
from msgspec.structs import replace

from sayso.evidence import source
from sayso.evidence.paths import is_within, join, relative
from sayso.evidence.runners import recognise
from sayso.evidence.runners.records import Purpose
from sayso.evidence.shell import uses
from sayso.evidence.shell.effects import effect
from sayso.evidence.shell.line import Command
from sayso.evidence.shell.parse import parse
from sayso.evidence.shell.programs import any_matches
from sayso.evidence.shell.sql import changes_data
from sayso.guard.dangerous import Place
from sayso.guard.dangerous.targets import Zone, locate
from sayso.model.events import Call, Tool
from sayso.model.text import clipped

MOST_TARGETS = 30


class IntendedChange(Struct, frozen=True):
    """Paths are absolute. They may not exist."""

    mutates: bool = False
    writes: tuple[str, ...] = ()
    deletes: tuple[str, ...] = ()
    unnamed: bool = False  # it changes something that it names no path for
    replaces: tuple[str, ...] = ()  # those of `writes` that it does more than add to


def intended_change(call: Call, root: str) -> IntendedChange:
    folder = call.cwd or root
    if call.tool is Tool.WRITE:
        return _intended_by_edits(call, folder, root)
    commands = parse(call.command).commands if call.tool is Tool.SHELL else ()
    intents = [
        intent
        for command in commands
        if (intent := intended_by_command(command, join(folder, command.cwd), root)).mutates
    ]
    return IntendedChange(
        bool(intents),
        tuple(path for intent in intents for path in intent.writes)[:MOST_TARGETS],
        tuple(path for intent in intents for path in intent.deletes)[:MOST_TARGETS],
        any(intent.unnamed for intent in intents),
        tuple(path for intent in intents for path in intent.replaces),
    )


def _intended_by_edits(call: Call, folder: str, root: str) -> IntendedChange:
    named = dict.fromkeys(join(folder, path) for path in (*call.paths, *(edit.path for edit in call.edits)))
    kept = [path for path in list(named)[:MOST_TARGETS] if is_within(path, root) or not is_scratch(path, root)]
    deleted = {join(folder, edit.path) for edit in call.edits if edit.action == "delete"}
    writes, deletes = (tuple(path for path in kept if (path in deleted) is gone) for gone in (False, True))
    return IntendedChange(bool(kept) or not named, writes, deletes, unnamed=not named, replaces=writes)


def intended_by_command(command: Command, folder: str, root: str) -> IntendedChange:
    does = effect(command)
    if not does.mutates or _only_checks(command):
        return IntendedChange()
    writes, deletes, folders = (
        tuple(path for name in names[:MOST_TARGETS] if not is_scratch(path := join(folder, name), root))
        for names in (does.writes, does.deletes, does.folders)
    )
    named = bool(does.writes or does.deletes or does.folders)
    unnamed = does.writes_unknown or not named or (command.program != "git" and changes_machine(command))
    mutates = bool(writes or deletes or folders or unnamed)
    writes = () if command.program == "touch" else writes  # `touch` loses nothing
    added_to = {join(folder, name) for name in _appended(command)}
    return IntendedChange(mutates, writes, deletes, unnamed, tuple(path for path in writes if path not in added_to))


def _only_checks(command: Command) -> bool:
    found = recognise(command)
    return bool(found and found.purposes and Purpose.INSTALL not in found.purposes and not found.rewrites)


def _appended(command: Command) -> set[str]:
    """The files to whose end it adds, and that it writes in no other way."""
    own = set(effect(replace(command, redirects=())).writes)
    adds = command.program.lower() == "add-content" or (
        command.program == "tee" and {"-a", "--append"} & {*command.argv}
    )
    appended, emptied = (
        {r.target for r in command.redirects if r.stream and r.append is flag} for flag in (True, False)
    )
    return (appended | own if adds else appended - own) - emptied


def changes_machine(command: Command) -> bool:
    """Packages, processes, services, a database or a repository."""
    return bool(command.remote) or changes_data(command) or any_matches(uses.MUTATIONS, command)


def is_scratch(path: str, root: str) -> bool:
    """A name like `reports` or `cache` is not enough in the project, where `src/cache/keys.py` is source."""
    if locate(path, "", Place(root, root)).zone is not Zone.SCRATCH:
        return False
    role = source.role(relative(path, root)) if is_within(path, root) else source.Role.OTHER
    return role is source.Role.OTHER or (role is source.Role.DATA and "." not in path.rpartition("/")[2])


def label_of(call: Call, root: str) -> str:
    """The call in a few words."""
    if call.command:
        return brief(call.command)
    return brief(f"{call.name} {relative(call.paths[0], root) if call.paths else ''} {call.arguments[:200]}")


def brief(text: str, limit: int = 80) -> str:
    return clipped(" ".join(text[: 4 * limit].split()), limit, "...")


def probe_key(call: Call) -> str:
    """What two tries at the same probe have in common. Long lines often differ only at their end."""
    return digest(" ".join((call.command or " ".join((call.name, *call.paths, call.arguments))).lower().split()))


def identity_of(call: Call) -> str:
    """Of the whole call, so that an approval of one is never an approval of another."""
    return digest(repr((call.name, call.cwd, call.command, call.paths, call.edits, call.arguments)))


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
