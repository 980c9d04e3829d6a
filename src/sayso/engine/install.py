"""Wires sayso into hosts, and takes it out again."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from sayso.errors import SaysoError
from sayso.hosts import registry


class Wired(Struct, frozen=True):
    host: str
    action: str  # that of a `Change`, or "failed"
    file: str = ""
    backup: str = ""
    diff: str = ""
    advice: tuple[str, ...] = ()
    error: str = ""


def wire(names: Sequence[str], *, remove: bool = False, dry_run: bool = False) -> list[Wired]:
    """With no names, every host that is present. One host's failure does not stop the others."""
    home = Path.home()
    chosen = [_known(name) for name in names] or [name for name in registry.NAMES if registry.setup(name).present(home)]
    if not chosen and not remove:
        raise SaysoError(
            f"no coding agent was found. To wire one anyway, name it: sayso init {' | '.join(registry.NAMES)}"
        )
    return [_wire(name, home, remove, dry_run) for name in dict.fromkeys(chosen)]


def _known(typed: str) -> str:
    name = "-".join(typed.lower().replace("_", " ").split()).removesuffix("-cli")
    for known in registry.NAMES:
        if name in (known, known.partition("-")[0]):
            return known
    raise SaysoError(f"{typed!r} is not a host that sayso knows. Choose from: {', '.join(registry.NAMES)}.")


def _wire(name: str, home: Path, remove: bool, dry_run: bool) -> Wired:
    setup = registry.setup(name)
    wiring = setup.wiring(home)
    try:
        change = wiring.remove(dry_run=dry_run) if remove else wiring.add(dry_run=dry_run)
        advice = [] if remove else setup.advice(home)
    except SaysoError as error:
        return Wired(name, "failed", str(wiring.path), error=str(error))
    return Wired(name, change.action, change.file, change.backup, change.diff, tuple(advice))
