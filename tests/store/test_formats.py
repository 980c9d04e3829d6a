"""Each folder of `formats/` is what some version wrote. Add one when a format grows; never write one again."""

import base64
import json
import shutil
from pathlib import Path
from typing import get_args

import msgspec
import pytest

from sayso.config import private_folder
from sayso.issuing.verification import verify
from sayso.model.events import Answered, Event, Gap, Prompted
from sayso.receipts.envelope import open_envelope
from sayso.receipts.receipt import ReceiptKind
from sayso.store import chain
from sayso.store.store import Store, store_path

FOLDERS = sorted((Path(__file__).parent / "formats").iterdir(), key=lambda path: int(path.name))
every_format = pytest.mark.parametrize("folder", FOLDERS, ids=lambda path: path.name)


def opened(folder):
    private_folder()
    shutil.copyfile(folder / "store.db", store_path())
    return Store.open()


def bodies(store):
    return store.rows("SELECT digest, body FROM events WHERE body IS NOT NULL")


def leaves(value, path=()):
    if not isinstance(value, dict | list):
        return {(path, value)}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {leaf for key, item in items for leaf in leaves(item, (*path, key))}


def lost(written, read):
    """A reader passes over a field that it does not know, so a renamed one would go without an error."""
    return leaves(json.loads(written)) - leaves(json.loads(msgspec.json.encode(read)))


@every_format
def test_a_store_of_any_version_opens_and_can_be_added_to(folder):
    with opened(folder) as store:
        key, _ = store.find_session("s-1")
        events = list(store.events(key))
        assert [event.reason for event in events if isinstance(event, Gap)] == [
            "an old event was dropped by `sayso gc`",
            "a hook failed",
        ]
        assert [event.text for event in events if isinstance(event, Answered)] == ["All 7 tests pass."]
        assert [review.ruling for review in store.reviews()] == ["verifier-right"]
        assert {stored.envelope for stored in store.receipts()} == {path.read_bytes() for path in folder.glob("*.json")}
        store.append(key, [Prompted("and it can be added to")])
    assert verify(folder / "turn.json", key=folder / "signer.pub").chain == "whole"


@every_format
def test_events_of_any_version_are_read_whole(folder):
    with opened(folder) as store:
        assert {frozenset(lost(chain.content_of(*row), chain.unpack(*row))) for row in bodies(store)} == {frozenset()}


@every_format
def test_receipts_of_any_version_verify_and_are_read_whole(folder):
    for path in folder.glob("*.json"):
        result = verify(path, key=folder / "signer.pub")
        statement = json.loads(base64.b64decode(json.loads(path.read_bytes())["payload"]))
        assert (result.status, lost(json.dumps(statement["predicate"]), result.receipt)) == ("valid", set())


def test_the_latest_folder_has_every_type_of_event_and_kind_of_receipt():
    with opened(FOLDERS[-1]) as store:
        assert {type(chain.unpack(*row)) for row in bodies(store)} == set(get_args(Event))
    assert {open_envelope(path.read_bytes()).kind for path in FOLDERS[-1].glob("*.json")} == set(get_args(ReceiptKind))


def test_receipts_from_before_work_existed_are_listed_totalled_and_shown_as_issued(sayso):
    opened(FOLDERS[0]).close()
    assert sayso("key", "trust", FOLDERS[0] / "signer.pub").returncode == 0
    issued = open_envelope((FOLDERS[0] / "turn.json").read_bytes())
    (row,) = json.loads(sayso("list", "--json", "--kind", "turn").stdout)
    assert (row["seal"], row["headline"], row["work"]) == ("valid", issued.headline, None)
    totals = json.loads(sayso("stats", "--json").stdout)
    assert (totals["turns"], totals["changed_code"], totals["broken_seals"]) == (1, 0, 0)
    shown = sayso("show", issued.id).stdout
    assert issued.claims[0].text in shown and "\nWork\n" not in shown
