import json
from pathlib import Path

import jsonschema
import msgspec
import pytest

from sayso.model.findings import Finding, Kind, Verdict
from sayso.receipts.receipt import Receipt
from sayso.receipts.schema import schema_text

PUBLISHED = Path(__file__).parents[2] / "docs" / "schemas" / "receipt.json"


def test_the_published_schema_is_current():
    assert PUBLISHED.read_text() == schema_text(), "run: python -m sayso.receipts.schema > docs/schemas/receipt.json"


def test_the_schema_accepts_a_receipt_and_refuses_an_unknown_verdict():
    claim = Finding((0, 4), "Done", Kind.OTHER, Verdict.UNCHECKED, "nothing to test")
    text = msgspec.json.encode(Receipt(id="a1", kind="turn", headline="", claimable=False, claims=(claim,)))
    jsonschema.validate(json.loads(text), json.loads(schema_text()))
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(json.loads(text.replace(b"unchecked", b"fine")), json.loads(schema_text()))
