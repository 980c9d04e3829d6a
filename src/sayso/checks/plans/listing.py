"""The plans in a folder."""

from pathlib import Path

from msgspec import Struct

from sayso.checks.plans.formats import READERS
from sayso.checks.plans.load import load_plan
from sayso.errors import SaysoError


class Listed(Struct, frozen=True):
    file: str
    name: str = ""
    revision: str = ""
    checks: int = 0
    target_kind: str = ""
    needs_commands: bool = False
    does_not_prove: tuple[str, ...] = ()
    invalid: str = ""  # why the file is not a plan


def list_plans(folder: Path) -> list[Listed]:
    if not folder.is_dir():
        raise SaysoError(f"{folder} is not a folder; name the one that holds your plans")
    return [_listed(path) for path in sorted(folder.iterdir()) if path.suffix.lower() in READERS and not path.is_dir()]


def _listed(path: Path) -> Listed:
    try:
        plan = load_plan(path)
    except SaysoError as error:
        return Listed(str(path), invalid=str(error).removeprefix(str(path)).lstrip(": "))
    return Listed(
        str(path), plan.name, plan.revision, len(plan.steps), plan.target_kind, plan.needs_commands, plan.does_not_prove
    )
