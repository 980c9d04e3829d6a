"""What a project declares, in `sayso.toml` or `.proofrun.yml`, and how one declaration is weaker than another."""

import json
import os
import shlex
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from sayso.checks.declared import documents
from sayso.checks.declared.documents import Document, Remarks, SettingsTable
from sayso.errors import SaysoError
from sayso.model.nesting import is_too_deep

OWN_FILE, PROOFRUN_FILE = "sayso.toml", ".proofrun.yml"
# The guard reads its table, and says what it passes over.
GUARD_KEYS = (
    "enforcement_mode",
    "validation_policy",
    "dangerous_command_action",
    "mutation_batch_max",
    "low_signal_block_threshold",
    "dangerous_rules",
)


class DeclaredCheck(Struct, frozen=True):
    id: str
    argv: tuple[str, ...]
    required: bool = False
    timeout: float | None = None  # seconds
    ignore: tuple[str, ...] = ()  # globs of files whose changes do not make a result stale
    junit: str = ""  # the JUnit file that the command writes


class PlanUse(Struct, frozen=True):
    path: str  # from the project's folder
    target: str = ""


class Done(Struct, frozen=True):
    """What must hold before an agent may call its work done."""

    checks: tuple[str, ...] = ()
    plans: tuple[PlanUse, ...] = ()
    conditions: tuple[str, ...] = ()
    prove: bool = False


class DeclaredProject(Struct, frozen=True):
    folder: str  # absolute; where the checks run
    checks: tuple[DeclaredCheck, ...] = ()  # in name order
    done: Done = Done()
    guard: dict[str, Any] = {}
    warnings: tuple[str, ...] = ()
    file: str = ""  # the name of the file that declares the checks; empty if there is none
    slips: tuple[str, ...] = ()  # misspelt keys, each with the key that was meant

    def check(self, name: str) -> DeclaredCheck | None:
        return next((check for check in self.checks if check.id == name), None)

    @property
    def binding(self) -> tuple[DeclaredCheck, ...]:
        """The checks that are required, or in the definition of done."""
        return tuple(check for check in self.checks if check.required or check.id in self.done.checks)


Reader = Callable[[Path], bytes | None]


def load(folder: Path, *, lenient: bool = False) -> DeclaredProject:
    """The nearest declaration from `folder` up to the repository's root. Outside a repository, only `folder` counts.

    A misspelt key is an error. A `lenient` caller gets the rest of the file, and must pass its `slips` on.
    """
    folder = folder.resolve()
    root = next((above for above in (folder, *folder.parents) if os.path.lexists(above / ".git")), folder)
    project = find(folder, root, _read_file)
    if project.slips and not lenient:
        raise SaysoError("\n".join(project.slips))
    return project


def find(folder: Path, root: Path, read: Reader) -> DeclaredProject:
    """As a lenient `load`, with the files' content coming from `read`."""
    for place in (folder, *folder.parents):
        if not place.is_relative_to(root):
            break
        contents = {name: read(place / name) for name in (OWN_FILE, PROOFRUN_FILE)}
        found = [
            documents.read(str(place / name), content) for name, content in contents.items() if content is not None
        ]
        if found:
            return _project(place, found)
    return DeclaredProject(str(root))


def _read_file(path: Path) -> bytes | None:
    if not os.path.isfile(path):
        return None
    try:
        with path.open("rb") as file:
            return file.read(documents.MAX_BYTES + 1)
    except OSError as error:
        raise SaysoError(f"{path} cannot be read: {error.strerror}.") from None


def _project(folder: Path, found: list[Document]) -> DeclaredProject:
    remarks = Remarks([], [])
    tops = [SettingsTable(one, (), one.table, remarks) for one in found]
    first = tops[0]
    declaring = [top for top in tops if top.table("checks").values] or [first]
    if len(declaring) > 1:
        remarks.warnings.append(f"{declaring[1].document.name} is not read, because {OWN_FILE} declares checks too")
    declared = declaring[0].table("checks")
    checks = tuple(_check(declared, name) for name in sorted(declared.values))
    done = _done(first.table("done"), checks)
    guard = first.table("guard").values
    if is_too_deep([guard]):
        raise first.error("guard", "is nested too deeply")
    # Through JSON, so that a pinned copy equals this one even if the table holds a date.
    guard = msgspec.json.decode(msgspec.json.encode(guard))
    first.note_others("checks", "done", "guard")
    first.table("guard").note_slips(*GUARD_KEYS, "dangerous_off")
    file = Path(declaring[0].document.name).name
    return DeclaredProject(str(folder), checks, done, guard, tuple(remarks.warnings), file, tuple(remarks.slips))


def _check(declared: SettingsTable, name: str) -> DeclaredCheck:
    if not is_name(name):
        raise declared.error(name, "is no name for a check. Use up to 100 printable characters")
    table = declared.table(name, exact=True)
    table.note_others("command", "required", "timeout", "ignore", "junit")
    command = table.get("command")
    if isinstance(command, str) and command.strip():
        raise table.error(
            "command", f"must be a list, such as {json.dumps(command.split()[:8])}, since no shell runs it"
        )
    argv = table.texts("command") if isinstance(command, list) else ()
    if not argv or not argv[0].strip():
        raise table.error("command", 'needs a program and its arguments, such as ["pytest", "-q"]')
    return DeclaredCheck(
        name, argv, table.flag("required"), table.seconds("timeout"), table.texts("ignore"), table.text("junit")
    )


def is_name(name: str) -> bool:
    return 0 < len(name.strip()) <= 100 and name.isprintable()


def _done(table: SettingsTable, checks: tuple[DeclaredCheck, ...]) -> Done:
    table.note_others("checks", "plans", "conditions", "prove")
    names = tuple(check.id for check in checks if check.required)
    if table.get("checks") is not None:
        names = table.texts("checks")
    if unknown := sorted(set(names) - {check.id for check in checks}):
        raise table.error("checks", f"names {unknown[0]!r}, which is not a declared check")
    plans = []
    for item in table.items("plans"):
        plan = SettingsTable(
            table.document, (*table.key, "plans"), item if isinstance(item, dict) else {"path": item}, table.remarks
        )
        plan.note_others("path", "target")
        if not plan.text("path"):
            raise table.error("plans", 'needs a path for each plan: "plan.json" or {path = "plan.json", target = "x"}')
        plans.append(PlanUse(plan.text("path"), plan.text("target")))
    return Done(names, tuple(plans), table.texts("conditions"), table.flag("prove"))


def weakenings(before: DeclaredProject, after: DeclaredProject) -> list[str]:
    """What `after` no longer demands, in plain sentences. A change to a check that nothing required is none."""
    found = [sentence for check in before.checks for sentence in check_weakenings(check, before, after)]
    for plan in before.done.plans:
        if plan not in after.done.plans:
            target = f" on {plan.target}" if plan.target else ""
            found.append(f"The plan {plan.path}{target} was removed from the definition of done")
    if before.done.prove and not after.done.prove:
        found.append("The proof was removed from the definition of done")
    gone = (condition for condition in before.done.conditions if condition not in after.done.conditions)
    return found + [f'The condition "{condition}" was removed from the definition of done' for condition in gone]


def check_weakenings(old: DeclaredCheck, before: DeclaredProject, after: DeclaredProject) -> Iterator[str]:
    if not old.required and old.id not in before.done.checks:
        return
    new = after.check(old.id)
    if new is None:
        yield f"The check {old.id} was removed"
        return
    if old.required and not new.required:
        yield f"The check {old.id} was demoted: it is no longer required"
    elif old.id in before.done.checks and old.id not in after.done.checks:
        yield f"The check {old.id} was demoted: it is no longer in the definition of done"
    altered = f"The check {old.id} was altered:"
    if new.argv != old.argv:
        yield f"{altered} it ran `{shlex.join(old.argv)}` and now runs `{shlex.join(new.argv)}`"
    if before.folder != after.folder:
        yield f"{altered} it now runs in {after.folder}"
    if _ignores_more(old.ignore, new.ignore):
        yield f"{altered} it now ignores changes to {', '.join(new.ignore)}"
    if old.junit and new.junit != old.junit:
        yield f"{altered} it no longer reads {old.junit}"


def _ignores_more(old: tuple[str, ...], new: tuple[str, ...]) -> bool:
    if any(glob.startswith("!") for glob in old):  # with exceptions, order matters too
        return bool(new) and new != old
    return any(glob not in old and not glob.startswith("!") for glob in new)
