"""Where on this machine a live call works, going by what it asks for. Every path here is in the one spelling."""

import os
import sys
from typing import NamedTuple

from msgspec.structs import replace

from sayso.evidence.paths import join
from sayso.evidence.runners import recognise
from sayso.evidence.shell.effects import effect, only_reads
from sayso.evidence.shell.git import git_action
from sayso.evidence.shell.line import Command
from sayso.evidence.shell.parse import parse
from sayso.model.events import Call, Tool
from sayso.workspace.identity import entry, real, with_drive

MAX_NAMED = 40  # paths of one call that are looked up
_GLOB_SIGNS = frozenset("*?[")


class Sites(NamedTuple):
    folders: list[str]  # in which it runs something that could write; the one that says most about the call is last
    written: list[str]  # files that it is known to change, where it runs no check
    named: list[str]  # any other argument that could be a path
    adds_worktree: bool = False


def spelt(path: str, *, follow: bool = True) -> str:
    """A path that is relative, or of another kind of machine, says nothing about this disk and stays as it is."""
    local = with_drive(path) if sys.platform == "win32" else path
    if not (os.path.isabs(local) or local.startswith("~/")):
        return path
    return real(local) if follow else entry(local)


def respelt(call: Call) -> Call:
    cwd = spelt(call.cwd)
    if call.tool is Tool.SHELL:
        return replace(call, cwd=cwd, links=_links(call.command, cwd))
    deleted = {edit.path for edit in call.edits if edit.action == "delete"}  # a link goes, and its target stays
    paths = {path: spelt(path, follow=path not in deleted) for path in (*call.paths, *(e.path for e in call.edits))}
    edits = tuple(replace(edit, path=paths[edit.path]) for edit in call.edits)
    return replace(call, cwd=cwd, paths=tuple(paths[path] for path in call.paths), edits=edits)


def _links(line: str, cwd: str) -> tuple[tuple[str, str], ...]:
    """The line stays as it was written, and the judge cannot ask the disk where its `cd` leads."""
    entered = [*dict.fromkeys(join(cwd, each.cwd) for each in parse(line).commands if each.cwd)]
    return tuple((folder, name) for folder in entered[:MAX_NAMED] if (name := spelt(folder)) != folder)


def could_write(call: Call) -> bool:
    if call.tool is Tool.SHELL:
        line = parse(call.command)
        return bool(line.problem) or not only_reads(line)
    return call.tool in (Tool.WRITE, Tool.OTHER, Tool.DELEGATE)


def runs_a_check(call: Call) -> bool:
    return call.tool is Tool.SHELL and any(map(_may_be_a_check, parse(call.command).commands))


def writes_unnamed(call: Call) -> bool:
    """It changes files that its words do not spell out."""
    effects = map(effect, parse(call.command).commands if call.tool is Tool.SHELL else ())
    return any(each.writes_unknown or not _GLOB_SIGNS.isdisjoint("".join(each.writes)) for each in effects)


def sites(call: Call, cwd: str) -> Sites:
    """`cwd` is where the call starts."""
    if call.tool is not Tool.SHELL:
        return Sites([cwd], _all_spelt([join(cwd, edit.path) for edit in call.edits]), [])
    commands = [each for each in parse(call.command).commands if not effect(each).read_only]
    folders, written, named, adds_worktree = [], [], [], False
    for command in sorted(commands, key=lambda each: (bool(recognise(each)), _may_be_a_check(each))):
        git, done = git_action(command), effect(command)
        folder = join(join(cwd, command.cwd), git.folder if git else "")
        folders.append(folder)
        written += [join(folder, path) for path in (*done.writes, *done.deletes)]
        named += [join(folder, word.rpartition("=")[2]) for word in command.argv[1:] if len(word) < 1024]
        adds_worktree |= bool(git and git.verb == "worktree" and "add" in git.args)
    if any(map(_may_be_a_check, commands)):
        written, named = [], [*named, *written]
    return Sites(_all_spelt(folders) or [cwd], _all_spelt(written), _all_spelt(named), adds_worktree)


def _may_be_a_check(command: Command) -> bool:
    return bool(recognise(command)) or not (effect(command).read_only or effect(command).mutates)


def _all_spelt(paths: list[str]) -> list[str]:
    """The last few, each at its last place."""
    return [spelt(path) for path in reversed([*dict.fromkeys(reversed(paths))][:MAX_NAMED])]
