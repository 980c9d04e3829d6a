"""One field of a JSON document, in an answer or in a file. An absent field is not `null`, and `true` is not `1`."""

import json
import math
import re
from typing import Any

from msgspec import UNSET, UnsetType

from sayso.checks.families.base import Check, Measurement, shown, text_absent
from sayso.checks.families.http import Status, answered, unexpected_status
from sayso.checks.fences import Failed, Refused
from sayso.checks.fences.paths import MIB
from sayso.checks.fences.world import World
from sayso.model.text import clipped, count

MAX_JSON = 64 * MIB

_INDEX = re.compile(r"\[(-?[0-9]{1,9})\]")


class FieldCheck(Check, frozen=True):
    path: str
    field: str
    equals: Any = UNSET
    contains: str | UnsetType = UNSET

    def expected(self) -> dict[str, Any]:
        if self.equals is not UNSET:
            return {"field": self.field, "equals": self.equals}
        return {"field": self.field, "contains": self.contains} if self.contains else {}

    def _examine(self, raw: bytes, source: str, details: dict[str, Any]) -> Measurement:
        try:
            value = json.loads(raw)
        except RecursionError as error:
            raise Refused(f"{source} is nested too deeply to read") from error
        except ValueError as error:
            raise Failed(f"{source} is not JSON ({error})") from error
        keys, depth = self.field.split("."), 0
        while depth < len(keys):
            found, used = _step(value, keys[depth:])
            if not used and (index := _INDEX.search(keys[depth])):  # `items[0]` for `items.0`
                keys[depth : depth + 1] = filter(
                    None, (keys[depth][: index.start()], index[1], keys[depth][index.end() :])
                )
            elif not used:
                holder = ".".join(keys[:depth]) or source
                return Measurement({}, [f"{self.field} is absent: {holder} {_contents(value)}"], details)
            else:
                value, depth = found, depth + used
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        if self.equals is UNSET:
            mismatches = text_absent(text, str(self.contains), self.field)
        elif same_json(value, self.equals):
            mismatches = []
        else:
            mismatches = [f"{self.field}: expected {shown(self.equals)}, found {shown(value)}"]
        small = len(text) <= 500 and text.count("[") + text.count("{") <= 20
        return Measurement({self.field: value if small else clipped(text, 500)}, mismatches, details)


class HttpJsonField(FieldCheck, frozen=True, tag="http_json_field"):
    """The dotted `field` of the JSON body `equals` a value, or its text `contains` one. An error page fails."""

    status: Status = UNSET

    def observe(self, world: World) -> Measurement:
        response = world.web.get(self.path, body=True)
        if wrong := unexpected_status(response, self.status):
            return Measurement({"status": response.status}, wrong, answered(response))
        return self._examine(response.body, f"the body (status {response.status})", answered(response))


class JsonField(FieldCheck, frozen=True, tag="json_field"):
    """The dotted `field` of a JSON file `equals` a value, or its text `contains` one."""

    def observe(self, world: World) -> Measurement:
        return self._examine(world.paths.file(self.path).read(MAX_JSON), self.path, {})


def same_json(one: object, other: object) -> bool:
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(same_json(one[key], other[key]) for key in one)
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(same_json, one, other))
    if isinstance(one, bool) != isinstance(other, bool):
        return False
    return one == other or (isinstance(one, float) and isinstance(other, int | float) and _is_rounding(one, other))


def _is_rounding(found: float, wanted: float) -> bool:
    """0.1 + 0.2 is 0.3, and so is a sum of a million prices its total. A cent is never rounding, nor is a whole one."""
    if abs(wanted) > 2**53:
        return False
    return abs(found - wanted) < 1e-3 and math.isclose(found, wanted, rel_tol=1e-10, abs_tol=0 if wanted else 1e-9)


def _step(value: object, keys: list[str]) -> tuple[object, int]:
    """What the first keys lead to, and how many were used; none if it is absent. A key may have dots of its own."""
    if isinstance(value, list) and re.fullmatch("-?[0-9]{1,9}", keys[0]) and -len(value) <= int(keys[0]) < len(value):
        return value[int(keys[0])], 1
    for used in range(1, min(len(keys), 8) + 1) if isinstance(value, dict) else ():
        if isinstance(value, dict) and (key := ".".join(keys[:used])) in value:
            return value[key], used
    return None, 0


def _contents(value: object) -> str:
    if isinstance(value, list):
        return f"is a list of {count(len(value), 'item')}, numbered from 0"
    return f"has {shown(list(value))}" if isinstance(value, dict) else "is not an object or a list"
