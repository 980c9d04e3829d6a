"""One field of a JSON document, in an answer or in a file. An absent field is not `null`, and `true` is not `1`."""

import json
from typing import Any

from msgspec import UNSET, UnsetType

from sayso.checks.families.base import Check, Observation, shown, text_absent
from sayso.checks.families.http import answered
from sayso.checks.fences import Failed, Refused
from sayso.checks.fences.paths import MIB
from sayso.checks.fences.world import World
from sayso.model.text import clipped

MAX_JSON = 64 * MIB


class FieldCheck(Check, frozen=True):
    path: str
    field: str
    equals: Any = UNSET
    contains: str | UnsetType = UNSET

    def expected(self) -> dict[str, Any]:
        if self.equals is not UNSET:
            return {"field": self.field, "equals": self.equals}
        return {"field": self.field, "contains": self.contains} if self.contains else {}

    def _examine(self, raw: bytes, source: str, details: dict[str, Any]) -> Observation:
        try:
            value = json.loads(raw)
        except RecursionError as error:
            raise Refused(f"{source} is nested too deeply to read") from error
        except ValueError as error:
            raise Failed(f"{source} is not JSON ({error})") from error
        keys = self.field.split(".")
        for depth, key in enumerate(keys):
            if not isinstance(value, dict) or key not in value:
                holder = ".".join(keys[:depth]) or source
                cause = f"has {shown(list(value))}" if isinstance(value, dict) else "is not an object"
                return Observation({}, [f"{self.field} is absent: {holder} {cause}"], details)
            value = value[key]
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        if self.equals is UNSET:
            mismatches = text_absent(text, str(self.contains), self.field)
        elif same_json(value, self.equals):
            mismatches = []
        else:
            mismatches = [f"{self.field}: expected {shown(self.equals)}, found {shown(value)}"]
        small = len(text) <= 500 and text.count("[") + text.count("{") <= 20
        return Observation({self.field: value if small else clipped(text, 500)}, mismatches, details)


class HttpJsonField(FieldCheck, frozen=True, tag="http_json_field"):
    """The dotted `field` of the JSON body `equals` a value, or its text `contains` one. The status is ignored."""

    def observe(self, world: World) -> Observation:
        response = world.web.get(self.path, body=True)
        return self._examine(response.body, f"the body (status {response.status})", answered(response))


class JsonField(FieldCheck, frozen=True, tag="json_field"):
    """The dotted `field` of a JSON file `equals` a value, or its text `contains` one."""

    def observe(self, world: World) -> Observation:
        return self._examine(world.paths.file(self.path).read(MAX_JSON), self.path, {})


def same_json(one: object, other: object) -> bool:
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(same_json(one[key], other[key]) for key in one)
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(same_json, one, other))
    return isinstance(one, bool) == isinstance(other, bool) and one == other
