"""The hook line, and its place in a host's JSON settings."""

import json
import os
import re
import shlex
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

from sayso.errors import SaysoError
from sayso.hosts.base import Change, Installed
from sayso.hosts.jsonc import Document, Node, without_comments

CLIENT = Path(__file__).absolute().parent.parent / "hook" / "client.py"
SIZE_LIMIT = 2**20
# The reply to a session's first hook when there is no sayso to answer it. Cursor's has no field for the user.
_GONE = "sayso is not checking this session: it was moved or removed. Install it again, and run: sayso init"
_ALARMS = {"SessionStart": {"systemMessage": _GONE}, "sessionStart": {"additional_context": f"Tell the user: {_GONE}"}}
_EMPTY = "{\n}\n"


def hook_line(host: str, *, powershell: bool = False, otherwise: str = "") -> str:
    """Exits 0 even once sayso is gone, and then prints `otherwise`. The braces hand an appended heredoc to all of it.

    The interpreter is not resolved: its path names the environment.
    """
    python, client = Path(sys.executable).as_posix(), CLIENT.as_posix()
    if powershell:  # untested
        python, client, said = ("'" + text.replace("'", "''") + "'" for text in (python, client, otherwise))
        return f"try {{ & {python} -I -S {client} {host} 2>$null }} catch {{{said * bool(otherwise)}}}; exit 0"
    own = f"{shlex.quote(python)} -I -S {shlex.quote(client)} {host}"
    # After a new version of Python the client lies elsewhere in the same environment; after a move, in another.
    found = f'PATH={shlex.quote(python.rpartition("/")[0])}:"$PATH" sayso-hook {host}'
    return f"{{ {own} || {found} || {f'echo {shlex.quote(otherwise)}' if otherwise else 'true'}; }} 2>/dev/null"


def aloud(line: str) -> list[str]:
    """The command that runs a hook line as a host would, but with its errors left in view."""
    if line.startswith("try {"):  # untested
        return ["powershell", "-NoProfile", "-Command", line.replace(" 2>$null", "")]
    return ["sh", "-c", line.replace(" 2>/dev/null", "")]


def host_folder(home: Path, default: str, variable: str) -> Path:
    """A host's own folder, which an environment variable may have moved."""
    return Path(os.environ.get(variable) or home / default).expanduser().absolute()


@dataclass(frozen=True)
class HookFile:
    """Settings of the form `{"hooks": {EVENT: [{"hooks": [{"type": "command", "command": LINE}]}]}}`."""

    host: str
    path: Path
    events: Mapping[str, Mapping[str, Any]]  # each hook, with the fields that go beside its command
    flat: bool = False  # an event lists `{"command": LINE}` itself
    comments: bool = False  # the host allows them
    powershell: bool = False  # the host runs hooks through it on Windows
    required: Mapping[str, Any] = field(default_factory=dict)  # top-level members without which hooks do not load
    plugin: Callable[[], Path | None] | None = None  # finds sayso's plugin, if the host has it enabled
    size_limit: ClassVar[int] = SIZE_LIMIT

    def line(self, event: str | None = "") -> str:
        """That of a session's first hook tells the user if sayso is gone."""
        otherwise = json.dumps(_ALARMS[event]) if event in _ALARMS else ""
        return hook_line(self.host, powershell=self.powershell and os.name == "nt", otherwise=otherwise)

    @property
    def backup(self) -> Path:
        return self.path.with_name(self.path.name + ".sayso-backup")

    def settings(self) -> dict[str, Any]:
        settings: dict[str, Any] = self._parse(self._text()).root.value
        return settings

    def installed(self) -> Installed:
        found = list(self._ours(self._parse(self._text())))
        # The plugin gives way to a line in the settings, so it counts only where there is none.
        if not found and (folder := self.plugin and self.plugin()):
            line = f"sh {shlex.quote((folder / 'hooks/run.sh').as_posix())} {self.host} 2>/dev/null || true"
            return Installed(True, (line,), plugin=str(folder))
        lines = dict.fromkeys(trail[-1].value["command"] for trail in found)
        wired = {trail[2].key for trail in found}
        missing = tuple(event for event in self.events if event not in wired)
        return Installed(bool(found), tuple(lines), missing, any(map(self._is_stale, found)))

    def add(self, *, dry_run: bool = False) -> Change:
        old = self._text()
        new = self._with(old)
        if new == old:
            return Change("unchanged", str(self.path))
        # The backup is of the file without sayso, so an upgrade keeps the one that there is.
        original = old if not self._is_written() else None
        if not dry_run:
            _check_writable(self.path)
            if original is not None:
                _write(self.backup, original, like=self.path)
            _write(self.path, new, like=self.path)
        backup = "" if original is None else str(self.backup)
        return Change("created" if old is None else "updated", str(self.path), backup, self._diff(old, new))

    def remove(self, *, dry_run: bool = False) -> Change:
        if not self._is_written():
            return Change("unchanged", str(self.path))
        old, original = self._text(), read_config(self.backup, self.size_limit)
        new: str | None = self._without(old)
        restored = self._comes_from(original, new)
        if restored:
            new = original
        if not dry_run:
            _check_writable(self.path)
            if new is None:
                self.path.resolve().unlink()
            else:
                _write(self.path, new, like=self.path)
            if restored:
                self.backup.unlink(missing_ok=True)
        if restored:
            return Change("deleted" if new is None else "restored", str(self.path), diff=self._diff(old, new))
        return Change("updated", str(self.path), "" if original is None else str(self.backup), self._diff(old, new))

    def _is_stale(self, trail: list[Node]) -> bool:
        return bool(trail[-1].value["command"] != self.line(trail[2].key))

    def _is_written(self) -> bool:
        installed = self.installed()
        return installed.wired and not installed.plugin

    def _text(self) -> str | None:
        return read_config(self.path, self.size_limit)

    def _comes_from(self, original: str | None, unwired: str | None) -> bool:
        """Whether nothing but sayso has changed the file since it was `original`."""
        try:
            return self._without(self._with(original)) == unwired
        except SaysoError:
            return False

    def _with(self, text: str | None) -> str:
        document = self._parse(text)
        for key, value in {**self.required, "hooks": {}}.items():
            if document.root.get(key) is None:
                document.append(document.root, value, key)
        while stale := next(filter(self._is_stale, self._ours(document)), None):
            document.replace(_member(stale[-1], "command"), self.line(stale[2].key))
        wired = {trail[2].key for trail in self._ours(document)}
        for event, fields in self.events.items():
            if event in wired:
                continue
            handler = {"command": self.line(event), **fields}
            entry = handler if self.flat else {"hooks": [{"type": "command", **handler}]}
            hooks = _member(document.root, "hooks")
            if entries := hooks.get(event):
                document.append(entries, entry)
            else:
                document.append(hooks, [entry], event)
        return document.text

    def _without(self, text: str | None) -> str:
        document = self._parse(text)
        while trail := next(self._ours(document), None):
            # Take the lists and groups that held nothing else with it.
            while len(trail) > 2 and self._holds_only(document, trail[-2], trail[-1]):
                trail.pop()
            document.delete(trail[-2], trail[-1])
        return document.text

    @staticmethod
    def _holds_only(document: Document, parent: Node, child: Node) -> bool:
        around = document.text[parent.start : child.lead] + document.text[child.end : parent.end]
        return (len(parent.children) == 1 or child.key == "hooks") and without_comments(around) == around

    def _ours(self, document: Document) -> Iterator[list[Node]]:
        """The way from the root to each of sayso's handlers, wherever sayso was installed then."""
        ours = re.compile(rf"sayso[/\\]hook[/\\]client\.py['\"]? {re.escape(self.host)}(?!\S)")
        hooks = document.root.get("hooks")
        if hooks is None:
            return
        for event in hooks.children:
            for entry in event.children:
                inner = entry.get("hooks")
                for rest in [[inner, handler] for handler in inner.children] if inner else [[]]:
                    trail = [document.root, hooks, event, entry, *rest]
                    if (command := trail[-1].get("command")) and ours.search(str(command.value)):
                        yield trail

    def _parse(self, text: str | None) -> Document:
        try:
            document = Document(text if text and text.strip("\ufeff \t\r\n") else _EMPTY)
            self._check_form(document)
        except (ValueError, RecursionError) as error:
            why = "it is nested too deeply" if isinstance(error, RecursionError) else error
            raise SaysoError(
                f"{self.path} cannot be parsed ({why}), so it was left as it is. Correct it, then run this again."
            ) from None
        return document

    def _check_form(self, document: Document) -> None:
        settings = document.root.value
        if not self.comments and without_comments(document.text) != re.sub("^\ufeff", " ", document.text):
            raise ValueError("it has a comment, for which the agent ignores the whole file")
        if not isinstance(settings, dict):
            raise ValueError("it is not a JSON object")
        if not isinstance(hooks := settings.get("hooks", {}), dict):
            raise ValueError('"hooks" is not an object')
        for event in self.events:
            if not isinstance(hooks.get(event, []), list):
                raise ValueError(f'"{event}" is not a list')

    def _diff(self, old: str | None, new: str | None) -> str:
        """Of sayso's own entries, since the user's may hold secrets."""
        before, after = (
            [f"{trail[2].key}: {trail[-1].value['command']}" for trail in self._ours(self._parse(text))]
            for text in (old, new)
        )
        gone = [f"- {entry}" for entry in before if entry not in after]
        return "\n".join(gone + [f"+ {entry}" for entry in after if entry not in before])


def read_json(path: Path) -> Any:
    """One of the files that a host keeps for itself. None if it is absent or damaged, as the host would take it."""
    try:
        return json.loads(read_config(path) or "")
    except (SaysoError, ValueError, RecursionError):
        return None


def _member(node: Node, key: str) -> Node:
    member = node.get(key)
    assert member is not None
    return member


def read_config(path: Path, limit: int = SIZE_LIMIT) -> str | None:
    try:
        if path.stat().st_size > limit:
            raise SaysoError(f"{path} is over {limit >> 20} MB, too large for settings, so it was left as it is.")
        return path.read_bytes().decode()
    except FileNotFoundError:
        return None
    except UnicodeDecodeError:
        raise SaysoError(f"{path} is not UTF-8, so it was left as it is. Save it as UTF-8 and try again.") from None
    except OSError as error:
        raise SaysoError(f"{path} cannot be read: {error.strerror}") from None


def _check_writable(path: Path) -> None:
    """A rename would replace a read-only file without complaint."""
    if path.exists() and not os.access(path, os.W_OK):
        raise SaysoError(f"{path} is read-only, so it was left as it is. Make it writable, then run this again.")


def _write(path: Path, text: str, *, like: Path) -> None:
    """All or nothing, and through a symbolic link rather than over it."""
    target = path.resolve()
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".sayso-") as folder:
            draft = Path(folder, target.name)
            with draft.open("wb") as file:
                file.write(text.encode())
                file.flush()
                os.fsync(file.fileno())
            if like.exists():
                shutil.copymode(like, draft)
            draft.replace(target)
    except OSError as error:
        raise SaysoError(f"{path} cannot be written ({error.strerror}), so it was left as it is.") from None
