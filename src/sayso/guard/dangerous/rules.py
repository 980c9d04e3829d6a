"""The built-in rules, and the operator's changes to them."""

from collections.abc import Mapping
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from sayso.evidence.shell.programs import Use
from sayso.guard.dangerous import databases, files, git, own, services, system, transfers
from sayso.guard.dangerous.records import Rule, Rules

# The first rule that holds gives the reason.
DEFAULT: Rules = (
    *files.RULES,
    *own.RULES,
    *git.RULES,
    *system.RULES,
    *databases.RULES,
    *transfers.RULES,
    *services.RULES,
)

_Text = Annotated[str, Meta(pattern=r"\S")]


class _Row(Struct, forbid_unknown_fields=True):
    id: _Text
    command: _Text
    needs: tuple[str, ...] | str = ()
    unless: tuple[str, ...] | str = ()
    reason: str = ""
    safer: str = ""


def rules_from(table: Mapping[str, Any]) -> tuple[Rules, list[str]]:
    """The rules that the `[guard]` table asks for, and a warning for each part of it that had to be passed over."""
    warnings = []
    added = []
    for number, entry in enumerate(_listed(table.get("dangerous_rules")), 1):
        try:
            added.append(_rule(msgspec.convert(entry, _Row)))
        except msgspec.ValidationError as error:
            warnings.append(f"guard: row {number} of dangerous_rules is ignored ({error})")
    rules = (*added, *DEFAULT)
    off = {
        name for entry in _listed(table.get("dangerous_off")) for name in str(entry).lower().replace(",", " ").split()
    }
    known = {name for rule in rules for name in _names(rule)}
    classes = ", ".join(dict.fromkeys(rule.id.partition(".")[0] for rule in rules))
    warnings += [
        f"guard: dangerous_off names {name!r}, which is no rule or class (the classes are {classes})"
        for name in sorted(off - known)
    ]
    return tuple(rule for rule in rules if not off & _names(rule)), warnings


def _listed(value: object) -> list[object]:
    return list(value) if isinstance(value, list | tuple) else [] if value is None else [value]


def _names(rule: Rule) -> set[str]:
    return {rule.id.lower(), rule.id.lower().partition(".")[0]}


def _rule(row: _Row) -> Rule:
    program, *words = row.command.split()
    operands = [word.lower() for word in words if not word.startswith("-")]
    needs = [*(word for word in words if word.startswith("-")), *map(str, _listed(row.needs))]
    use = Use(
        " ".join([program.rpartition("/")[2].lower(), *operands]),
        " ".join(needs),
        " ".join(map(str, _listed(row.unless))),
    )
    return Rule(
        row.id, "is on the operator's list" + (f": {row.reason.rstrip('.')}" if row.reason else ""), row.safer, (use,)
    )
