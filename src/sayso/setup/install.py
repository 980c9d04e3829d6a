"""Wires sayso into hosts, and takes it out again."""

import importlib.util
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from sayso import config
from sayso.errors import SaysoError, install_hint
from sayso.hosts import registry
from sayso.hosts.base import Rewiring
from sayso.hosts.wiring import CLIENT


class Wired(Struct, frozen=True):
    host: str
    action: str  # that of a `Rewiring`, or "failed"
    file: str = ""
    backup: str = ""
    diff: str = ""
    advice: tuple[str, ...] = ()
    error: str = ""
    mcp: Rewiring | None = None  # what became of the MCP server's entry


def wire(names: Sequence[str], *, remove: bool = False, dry_run: bool = False, mcp: bool = False) -> list[Wired]:
    """With no names, every host that is present. One host's failure does not stop the others."""
    if mcp and not remove:
        require_mcp()
    home = Path.home()
    chosen = [_known(name) for name in names] or [name for name in registry.NAMES if registry.setup(name).present(home)]
    if not chosen and not remove:
        hosts = ", ".join(registry.NAMES)
        raise SaysoError(f"no coding agent was found. To wire one anyway, run `sayso init HOST` with one of: {hosts}.")
    return [(_remove if remove else _add)(name, home, dry_run, mcp) for name in dict.fromkeys(chosen)]


def require_mcp() -> None:
    if importlib.util.find_spec("mcp") is None:
        raise SaysoError(f"the MCP server needs an extra: {install_hint('mcp')}")


def locate() -> str:
    """The interpreter and the hook client, a line each. Left in the home too, where a plugin's hook looks first."""
    lines = f"{sys.executable}\n{CLIENT}\n"
    with suppress(OSError):  # the plugin then asks each time
        draft = config.private_folder() / f"client-path.{os.getpid()}"
        draft.write_bytes(os.fsencode(lines))
        draft.replace(draft.with_suffix(""))
    return lines


def _known(typed: str) -> str:
    name = "-".join(typed.lower().replace("_", " ").split()).removesuffix("-cli")
    for known in registry.NAMES:
        if name in (known, known.partition("-")[0]):
            return known
    raise SaysoError(f"{typed!r} is not a host that sayso knows. Choose from: {', '.join(registry.NAMES)}.")


def _add(name: str, home: Path, dry_run: bool, mcp: bool) -> Wired:
    setup = registry.setup(name)
    wired = Wired(name, "failed", str(setup.wiring(home).path))
    try:
        wired = _wired(name, setup.wiring(home).add(dry_run=dry_run))
        wired = replace(wired, advice=tuple(setup.advice(home)))
        return replace(wired, mcp=setup.server(home).add(dry_run=dry_run)) if setup.server and mcp else wired
    except SaysoError as error:
        return replace(wired, error=str(error))


def _remove(name: str, home: Path, dry_run: bool, mcp: bool) -> Wired:
    """The server goes first, since it came last and may share the hooks' file. With `mcp`, it alone goes."""
    setup = registry.setup(name)
    wiring = setup.wiring(home)
    wired, gone, errors = Wired(name, "unchanged", str(wiring.path)), None, []
    try:
        gone = setup.server(home).remove(dry_run=dry_run) if setup.server else None
    except SaysoError as error:
        errors.append(str(error))
    try:
        if not mcp:
            wired = _wired(name, wiring.remove(dry_run=dry_run))
            if wiring.installed().plugin:
                wired = replace(wired, advice=("sayso's plugin is still enabled there, and goes on recording.",))
    except SaysoError as error:
        wired = replace(wired, action="failed")
        errors.append(str(error))
    return replace(
        wired, mcp=gone if gone and gone.action != "unchanged" else None, error=" ".join(dict.fromkeys(errors))
    )


def _wired(name: str, change: Rewiring) -> Wired:
    return Wired(name, change.action, change.file, change.backup, change.diff)
