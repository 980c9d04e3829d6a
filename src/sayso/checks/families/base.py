"""What every check type is made of. A check's fields are its parameters in a plan, and its docstring its help."""

import json
from collections.abc import Mapping
from typing import Annotated, Any

from msgspec import UNSET, Meta, Struct, structs

from sayso.checks.fences.world import World
from sayso.model.text import clipped

Count = Annotated[int, Meta(ge=0)]
Seconds = Annotated[float, Meta(gt=0, le=86_400)]
Variable = Annotated[
    str, Meta(pattern="^[A-Za-z_][A-Za-z0-9_]*$", description="The name of a variable that holds a connection string")
]


class Measurement(Struct, frozen=True):
    """What a check saw. It passes when there is no mismatch."""

    observed: Any
    mismatches: list[str]
    details: dict[str, Any] = {}  # further evidence


class Check(Struct, frozen=True, kw_only=True, tag_field="type"):
    id: str
    proves: Annotated[str, Meta(description="What a pass lets you say")]

    def expected(self) -> dict[str, Any]:
        """What the check asserts. One that asserts nothing is not run."""
        raise NotImplementedError

    def observe(self, world: World) -> Measurement:
        """Look, through the fences. May raise `Refused` or `Failed`."""
        raise NotImplementedError

    def connection_vars(self) -> list[str]:
        return []


def stated(expect: Struct) -> dict[str, Any]:
    """The fields of an `expect` table that the plan filled in."""
    return {name: value for name, value in structs.asdict(expect).items() if value is not UNSET}


def compare(expected: Mapping[str, Any], observed: Mapping[str, Any]) -> list[str]:
    """A sentence for each expectation that does not hold. `min_x` and `max_x` are bounds on the observed `x`."""
    mismatches = []
    for key, wanted in expected.items():
        name = key.removeprefix("min_").removeprefix("max_")
        seen = observed[name]
        if key.startswith("min_"):
            holds, bound = seen >= wanted, "at least "
        elif key.startswith("max_"):
            holds, bound = seen <= wanted, "at most "
        else:
            holds, bound = seen == wanted, ""
        if not holds:
            mismatches.append(f"{name}: expected {bound}{shown(wanted)}, found {shown(seen)}")
    return mismatches


def bare_digest(digest: str) -> str:
    return digest.strip().lower().removeprefix("sha256:")


def shown(value: object, limit: int = 200) -> str:
    """A value as a plan would spell it."""
    return clipped(json.dumps(value, ensure_ascii=False, default=str), limit)


def text_absent(text: str, wanted: str, where: str) -> list[str]:
    if wanted in text:
        return []
    near = ", except in another letter case" if wanted.casefold() in text.casefold() else ""
    return [f"{shown(wanted)} is not in {where}{near}"]
