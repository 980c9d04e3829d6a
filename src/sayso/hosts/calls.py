"""Reads a tool call by a table of the host's names for its tools and their arguments."""

from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import msgspec

from sayso.hosts.fields import first_text
from sayso.hosts.patch import paths_of, read_patch
from sayso.hosts.paths import event_path
from sayso.model.events import Call, Edit, Result, Status, Tool


def _sorted_json(given: Mapping[str, Any]) -> str:
    """Hooks and transcripts may order the members differently, and a call with no id is known by this text."""
    return msgspec.json.encode(given, order="sorted").decode()


@dataclass(frozen=True)
class Vocabulary:
    """Each tuple names the arguments that may hold the thing, in order of preference."""

    tools: Mapping[str, Tool]
    path: tuple[str, ...]
    old: tuple[str, ...]
    new: tuple[str, ...]
    folder: tuple[str, ...] = ()  # where a command runs
    patch: tuple[str, ...] = ()  # a `*** Begin Patch` text
    subject: tuple[str, ...] = ()  # the pattern, address or task; with none named, all arguments are kept
    actions: Mapping[str, Literal["create", "write", "delete"]] = field(default_factory=dict)  # by tool
    replacing_nothing: Literal["create", "write"] = "write"
    spell: Callable[[Mapping[str, Any]], str] = _sorted_json

    def call(self, call_id: str, name: str, given: Mapping[str, Any], cwd: str) -> Call:
        tool = self.tools.get(name, Tool.OTHER)
        if tool is Tool.SHELL:
            place = event_path(first_text(given, *self.folder), cwd) or cwd
            return Call(call_id, tool, name, place, first_text(given, "command"))
        path = "" if tool is Tool.OTHER else event_path(first_text(given, *self.path), cwd)
        if tool is Tool.WRITE and (edits := self._edits(name, path, given, cwd)):
            return Call(call_id, tool, name, cwd, paths=paths_of(edits), edits=edits)
        whole = tool is Tool.OTHER or not self.subject
        arguments = self.spell(given) if whole else first_text(given, *self.subject)
        return Call(call_id, tool, name, cwd, paths=(path,) if path else (), arguments=arguments)

    def _edits(self, name: str, path: str, given: Mapping[str, Any], cwd: str) -> tuple[Edit, ...]:
        if not path:
            return read_patch(first_text(given, *self.patch), cwd)
        old, new = first_text(given, *self.old), first_text(given, *self.new)
        return (Edit(path, self.actions.get(name) or ("modify" if old else self.replacing_nothing), old, new),)


def exited(code: object, output: str = "", killed: Container[int] = ()) -> Result:
    """A command that has ended. `killed` are the codes that the host gives one that it stopped."""
    if type(code) is not int:
        return Result(Status.UNKNOWN, output=output)
    return Result(Status.STOPPED if code in killed else Status.FAILED if code else Status.OK, code, output)
