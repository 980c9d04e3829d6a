"""The receipt's JSON Schema, from its types. `python -m sayso.receipts.schema` prints it."""

import json

import msgspec

from sayso.receipts.envelope import PREDICATE_TYPE
from sayso.receipts.receipt import Receipt


def schema_text() -> str:
    schema = msgspec.json.schema(Receipt)
    del schema["$defs"]["Inspector"]["properties"]["version"]["default"]  # or every release would change the schema
    header = {"$schema": "https://json-schema.org/draft/2020-12/schema", "$id": PREDICATE_TYPE}
    return json.dumps(header | schema, indent=2) + "\n"


if __name__ == "__main__":
    print(schema_text(), end="")
