"""Done-conditions: plain strings that say what must hold. Standard library only; nothing is written.

A condition is `PATH exists` or `human_gate_resolved on STEP`. Any other text is unverifiable: it neither passes nor
fails.
"""

import errno
import os
import re
import stat
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

GateResolved = Callable[[str], bool]

FILE_EXISTS = "file_exists"
GATE_RESOLVED = "gate_resolved"
FILE_MISSING = "file missing"

_FILE_NAME = re.compile(r".*(?:/.*|\.[A-Za-z0-9]*[A-Za-z][A-Za-z0-9]*)", re.DOTALL)
_PROSE = frozenset(("a", "an", "the", "no", "not", "any", "file", "that", "and", "or", "if", "check", "ensure"))


class JudgedCondition(NamedTuple):
    condition: str
    kind: str = ""  # empty for an unverifiable condition
    target: str = ""
    failure: str = ""


def evaluate(
    root: str | os.PathLike[str], conditions: Iterable[object], gate_resolved: GateResolved | None = None
) -> dict[str, list[Any]]:
    """Sort the conditions into `passed`, `failed` and `unverifiable`. With no `gate_resolved`, every gate fails."""
    return sort_out(judge(root, conditions, gate_resolved))


def is_satisfied(result: dict[str, list[Any]]) -> bool:
    """True when nothing failed. What to make of unverifiable conditions is the caller's choice."""
    return not result["failed"]


def judge(
    root: str | os.PathLike[str], conditions: Iterable[object], gate_resolved: GateResolved | None
) -> list[JudgedCondition]:
    if isinstance(conditions, str | bytes):
        raise TypeError("conditions must be a list of strings, not one string")
    judged = []
    for condition in (str(item).strip() for item in conditions):
        match condition.split():
            case [path, "exists"]:
                judged.append(JudgedCondition(condition, FILE_EXISTS, path, _file_failure(root, path)))
            case ["human_gate_resolved", "on", step]:
                judged.append(JudgedCondition(condition, GATE_RESOLVED, step, _gate_failure(gate_resolved, step)))
            case [_, _, *_, "exists"] if path := _spaced_path(root, condition.removesuffix("exists").strip()):
                judged.append(JudgedCondition(condition, FILE_EXISTS, path, _file_failure(root, path)))
            case _:
                judged.append(JudgedCondition(condition))
    return judged


def _spaced_path(root: str | os.PathLike[str], text: str) -> str:
    """`Q1 report.pdf` is a path, and so is any text in quotes; `the report` and `no old.log` are prose."""
    if text[0] == text[-1] and text[0] in "\"'`" and text[0] not in text[1:-1]:
        return text[1:-1]
    is_name = _FILE_NAME.fullmatch(text[-300:]) and text.split()[0] not in _PROSE
    return text if is_name or not _file_failure(root, text) else ""


def sort_out(judged: Iterable[JudgedCondition]) -> dict[str, list[Any]]:
    result: dict[str, list[Any]] = {"passed": [], "failed": [], "unverifiable": []}
    for condition, kind, target, failure in judged:
        if not kind:
            result["unverifiable"].append(condition)
        elif failure:
            result["failed"].append({"kind": kind, "target": target, "condition": condition, "reason": failure})
        else:
            # Without the text, so that a log scanner cannot take a pass for the approval itself.
            result["passed"].append({"kind": kind, "target": target})
    return result


def hint(root: str | os.PathLike[str], judged: JudgedCondition) -> str:
    """What the writer of a condition that did not pass probably meant; empty where nothing suggests itself."""
    if not judged.kind:
        return _near_miss(judged.condition)
    if judged.failure != FILE_MISSING:
        return ""
    path = os.path.join(root, judged.target)
    if not os.path.isdir(root):
        return f"the root {os.fspath(root)} is not a folder"
    if os.path.isdir(path):
        return "it is a folder; name a file in it"
    if os.path.islink(path):
        return "it is a link that leads to no file"
    if judged.target.startswith(("~", '"', "'")) or "*" in judged.target:
        return "paths are taken literally: no quotes, globs or ~"
    return ""


def _file_failure(root: str | os.PathLike[str], target: str) -> str:
    try:
        base = os.path.realpath(root)
        path = Path(os.path.realpath(os.path.join(base, target)))
        if not path.is_relative_to(base):
            return "path outside the run directory"
        return "" if stat.S_ISREG(path.stat().st_mode) else FILE_MISSING
    except ValueError as error:
        return f"path cannot be read: {error}"
    except OSError as error:
        missing = error.errno in (errno.ENOENT, errno.ENOTDIR)
        return FILE_MISSING if missing else f"path cannot be read: {error.strerror}"


def _gate_failure(gate_resolved: GateResolved | None, step: str) -> str:
    try:
        return "" if gate_resolved is not None and gate_resolved(step) else "gate not resolved"
    except Exception as error:  # the caller's code: its failure is no approval, and must not hide the other results
        return f"gate not resolved: {type(error).__name__}: {error}"


def _near_miss(condition: str) -> str:
    match condition.rstrip(".!").split():
        case [first, *_] if first.lower().startswith("human_gate"):
            return "write exactly `human_gate_resolved on STEP`, with no space in STEP"
        case [path, last] if last.lower() in ("exists", "exist"):
            return f"did you mean `{path} exists`?"
        case [*path, last] if last.lower() == "exists":
            return "if this is a path, put it in quotes" if path else "write `PATH exists`"
        case _:
            return ""
