"""Finds out where a command would run, for the rules on dangerous commands."""

from pathlib import Path

from msgspec.structs import replace

from sayso import config
from sayso.guard.dangerous import DEFAULT, Danger, Place, Rules, assess, needs_clean
from sayso.hosts.registry import hook_files
from sayso.receipts.keys import machine_key_path
from sayso.workspace.git import Repository


def place(cwd: Path, root: Path | None = None) -> Place:
    """`clean` is left unknown; `with_clean` asks git when the answer matters."""
    if root is None and (repository := Repository.find(cwd)):
        root = repository.root
    home = Path.home()
    protected = (config.home(), *hook_files(home))
    own, key = str(config.home()), str(machine_key_path())
    return Place(str(cwd), str(root or ""), str(home), protected=tuple(map(str, protected)), own=own, key=key)


def with_clean(where: Place, text: str, rules: Rules = DEFAULT) -> Place:
    if where.root and needs_clean(text, where, rules) and (repository := Repository.find(Path(where.root))):
        return replace(where, clean=repository.is_clean())
    return where


def danger_in(text: str, cwd: Path, rules: Rules = DEFAULT) -> Danger | None:
    return assess(text, with_clean(place(cwd), text, rules), rules)
