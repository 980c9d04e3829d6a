"""The JSON Schema of a plan, made from the check types themselves."""

from typing import Any

import msgspec

from sayso.checks.families import CHECK_TYPES
from sayso.checks.plans.load import Outline


def plan_schema() -> dict[str, Any]:
    (_, *checks), parts = msgspec.json.schema_components([Outline, *CHECK_TYPES.values()])
    plan = parts.pop("Outline")
    plan["properties"]["checks"]["items"] = {"oneOf": checks}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **plan, "title": "sayso plan", "$defs": parts}
