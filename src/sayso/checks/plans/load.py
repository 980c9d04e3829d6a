"""Loads a plan. A fault is refused with its file, check and field; a check that lacks a parameter is not run."""

import re
from collections.abc import Collection, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import UNSET, Meta, Struct, inspect
from msgspec.structs import replace

from sayso.checks.families import CHECK_TYPES
from sayso.checks.families.base import Check
from sayso.checks.families.command import CommandExit
from sayso.checks.families.fields import HttpJsonField
from sayso.checks.families.http import HttpBodyContains, HttpStatus
from sayso.checks.fences.origins import Origin, split_url
from sayso.checks.plans.formats import read_document
from sayso.checks.plans.revision import revision
from sayso.errors import SaysoError
from sayso.model.spelling import near_miss

S = TypeVar("S", bound=Struct)

_TYPE_WORDS = {"str": "text", "int": "a whole number", "float": "a number", "bool": "true or false", "array": "a list"}
_MAY_QUOTE_ONE = {"equals", "contains", "stdout_contains", "expect", "proves"}
_FREE_KEYS = ("type", "notes", "note", "$schema")


class Outline(Struct, frozen=True):
    """A plan of read-only checks."""

    name: str
    target_kind: Annotated[str, Meta(description="Free text for the receipt, such as production-readonly")]
    allowed_origins: Annotated[tuple[str, ...], Meta(description="Each is scheme://host[:port]")]
    checks: Annotated[tuple[dict[str, Any], ...], Meta(min_length=1)]
    does_not_prove: Annotated[tuple[str, ...], Meta(min_length=1, description="Printed on every receipt")]
    allowed_paths: Annotated[tuple[str, ...], Meta(description="Readable roots; paths start at the first")] = ()
    paths_from: Annotated[Literal["cwd", "plan"], Meta(description="Where a relative root starts")] = "cwd"
    allowed_commands: Annotated[tuple[str, ...], Meta(description="Exact command strings")] = ()
    notes: Any = None


class Label(Struct, frozen=True):
    id: str
    type: str
    proves: str


class PlanStep(Struct, frozen=True):
    """A check of a plan, or why it cannot run."""

    id: str
    type: str
    proves: str
    check: Check | None
    obstacle: str = ""


class Plan(Struct, frozen=True):
    file: Path
    name: str
    target_kind: str
    revision: str
    origins: tuple[Origin, ...]
    roots: tuple[str, ...]
    commands: tuple[str, ...]
    steps: tuple[PlanStep, ...]
    does_not_prove: tuple[str, ...]
    body: dict[str, Any]
    warnings: tuple[str, ...]
    paths_from: str = "cwd"

    @property
    def needs_target(self) -> bool:
        return any(step.type.startswith("http_") for step in self.steps)

    @property
    def needs_commands(self) -> bool:
        return any(step.type == "command_exit" for step in self.steps)

    @property
    def connection_vars(self) -> list[str]:
        return sorted({name for step in self.steps if step.check for name in step.check.connection_vars()})


def load_plan(path: Path) -> Plan:
    body = read_document(path)
    try:
        return _plan(path, body)
    except SaysoError as error:
        raise SaysoError(f"{path}: {error}") from error


def _plan(path: Path, body: Any) -> Plan:
    if not isinstance(body, dict):
        raise SaysoError("a plan is an object with `name`, `checks` and more; `sayso plan new` drafts one")
    warnings = list(_unknown_keys(body, _described(Outline), ""))
    outline = _convert(body, Outline, "")
    if not all(limit.strip() for limit in outline.does_not_prove):
        raise SaysoError("`does_not_prove` has an empty entry; say what a pass still leaves open")
    steps: dict[str, PlanStep] = {}
    for position, raw in enumerate(outline.checks, 1):
        where = f"check {raw['id']!r}: " if raw.get("id") else f"check {position}: "
        step = _step(raw, where)
        if step.id in steps:
            raise SaysoError(f"{where}`id` is used twice; give each check its own")
        if isinstance(step.check, CommandExit) and step.check.command not in outline.allowed_commands:
            raise SaysoError(f"{where}`command` is not in the plan's `allowed_commands`; list the exact string there")
        if step.type.startswith("http_") and not outline.allowed_origins:
            raise SaysoError(f"{where}an HTTP check needs its origin in `allowed_origins`, which is empty")
        steps[step.id] = step
        warnings += _unknown_keys(raw, _described(CHECK_TYPES[step.type]), where)
    return Plan(
        file=path,
        name=outline.name,
        target_kind=outline.target_kind,
        revision=revision(body),
        origins=tuple(_origin(text, position, warnings) for position, text in enumerate(outline.allowed_origins)),
        roots=outline.allowed_paths,
        commands=outline.allowed_commands,
        steps=tuple(_with_statuses(list(steps.values()))),
        does_not_prove=outline.does_not_prove,
        body=body,
        warnings=tuple(warnings),
        paths_from=outline.paths_from,
    )


def _with_statuses(steps: list[PlanStep]) -> Iterator[PlanStep]:
    """A plan that expects an error status of a path means that error's page when it checks the body there."""
    checks = [step.check for step in steps]
    errors = {check.path: check.expect for check in checks if isinstance(check, HttpStatus) and check.expect >= 400}
    for step, check in zip(steps, checks, strict=True):
        if isinstance(check, HttpBodyContains | HttpJsonField) and check.status is UNSET and check.path in errors:
            step = replace(step, check=replace(check, status=errors[check.path]))
        yield step


def _origin(text: str, position: int, warnings: list[str]) -> Origin:
    try:
        origin, path = split_url(text.strip())
    except ValueError as error:
        raise SaysoError(f"`allowed_origins[{position}]` {error}") from error
    if path != "/":
        warnings.append(f"`allowed_origins[{position}]` has a path, which is ignored: all of {origin} is allowed")
    return origin


def _step(raw: dict[str, Any], where: str) -> PlanStep:
    label = _convert(raw, Label, where)
    for name in ("id", "proves"):
        if not getattr(label, name).strip():
            raise SaysoError(f"{where}`{name}` is empty")
    shape = CHECK_TYPES.get(label.type)
    if shape is None:
        advice = _suggestion(label.type, CHECK_TYPES) or f"; the types are {', '.join(CHECK_TYPES)}"
        raise SaysoError(f"{where}unknown `type` {label.type!r}{advice}")
    if _holds_connection_string({key: raw[key] for key in raw.keys() - _MAY_QUOTE_ONE}):
        raise SaysoError(f"{where}a connection string never goes in a plan; name its variable in `connection_var`")
    if missing := _missing(raw, shape):
        return PlanStep(label.id, label.type, label.proves, None, missing)
    check = _convert(raw, shape, where)
    if not check.expected():
        return PlanStep(label.id, label.type, label.proves, None, f"the check asserts nothing; {_assertions(shape)}")
    return PlanStep(label.id, label.type, label.proves, check)


def _holds_connection_string(value: object) -> bool:
    """The plan goes into the receipt whole, with its ignored keys."""
    if isinstance(value, dict):
        return any(map(_holds_connection_string, value.values()))
    return isinstance(value, str) and value.startswith(("postgres://", "postgresql://"))


def _convert(raw: Mapping[str, Any], shape: type[S], where: str) -> S:
    if missing := _missing(raw, shape):
        raise SaysoError(where + missing)
    # An optional key left as null counts as absent, except where null is a value to compare with.
    optional = {field.name for field in _described(shape).fields if not field.required} - {"equals"}
    filled = {key: value for key, value in raw.items() if value is not None or key not in optional}
    try:
        return msgspec.convert(filled, shape, strict=False)
    except msgspec.ValidationError as error:
        problem, _, field = str(error).partition(" - at `$.")
        raise SaysoError(f"{where}`{field}: {_plainly(problem)}" if field else where + problem) from error


def _plainly(problem: str) -> str:
    if "matching regex" in problem:
        return "expected the name of an environment variable; a connection string never goes in a plan"
    if problem == "Expected `array` of length >= 1":
        return "must not be empty"
    advice = "; put it in quotes" if re.match(r"Expected `str`, got `(int|float|bool)`", problem) else ""
    plain = re.sub(
        r"`(\w+)`", lambda found: _TYPE_WORDS.get(found[1], found[0]), problem.replace("`object`", "a table")
    )
    return plain[0].lower() + plain[1:] + advice


def _missing(raw: Mapping[str, Any], shape: type[Struct]) -> str:
    fields = _described(shape).fields
    strangers = raw.keys() - {field.name for field in fields}
    for field in fields:
        if field.required and field.name not in raw:
            near = near_miss(field.name, strangers)
            return f"`{field.name}` is missing" + (f"; is `{near}` meant to be it?" if near else "")
    return ""


def _assertions(shape: type[Check]) -> str:
    fields = {field.name: field.type for field in _described(shape).fields}
    if isinstance(expect := fields.get("expect"), inspect.StructType):
        return f"put one of {', '.join(f'`{field.name}`' for field in expect.fields)} inside `expect`"
    return f"give it {' or '.join(f'`{name}`' for name in ('equals', 'contains') if name in fields)}"


def _unknown_keys(raw: Mapping[str, Any], shape: inspect.StructType, where: str, prefix: str = "") -> Iterator[str]:
    """A warning for each. One that was surely meant to do something is an error, or the check would pass without it."""
    fields = {field.name: field.type for field in shape.fields}
    expect = fields.get("expect")
    inner = [field.name for field in expect.fields] if isinstance(expect, inspect.StructType) else []
    # `target` beside `target_kind` is no slip for it.
    open_keys = {field.name for field in shape.fields if not (field.required and field.name in raw)} - {"notes"}
    for key, value in raw.items():
        if isinstance(nested := fields.get(key), inspect.StructType) and isinstance(value, dict):
            yield from _unknown_keys(value, nested, where, f"{prefix}{key}.")
        elif key not in fields and key not in _FREE_KEYS and not key.startswith(("_", "//")):
            unknown = f"{where}unknown key `{prefix}{key}`"
            if key not in inner and (meant := near_miss(key, open_keys)):
                raise SaysoError(f"{unknown}; did you mean `{meant}`?")
            if meant := near_miss(key, inner):
                raise SaysoError(f"{unknown}; `{meant}` belongs inside `expect`")
            if prefix == "expect.":
                raise SaysoError(f"{unknown}; the keys there are {', '.join(fields)}")
            yield f"{unknown} is ignored"


@cache
def _described(shape: type[Struct]) -> inspect.StructType:
    described = inspect.type_info(shape)
    assert isinstance(described, inspect.StructType)
    return described


def _suggestion(word: str, known: Collection[str]) -> str:
    near = near_miss(word, known)
    return f"; did you mean `{near}`?" if near else ""
