"""Memos spare work, and hide nothing that `verify` would see."""

import base64
import json
import sqlite3
import zlib
from contextlib import closing

import pytest

from sayso.issuing.checked import checked
from sayso.issuing.issue import issue
from sayso.issuing.verification import verify
from sayso.model.events import Prompted, Session
from sayso.receipts.keys import machine_key_path, new_key, untrust
from sayso.receipts.receipt import Capture, Receipt
from sayso.store.archive import SHELF
from sayso.store.retention import collect
from sayso.store.store import Store, store_path

COUNT = 2 * SHELF - 1  # fills two shelves
EVENT = "WHERE session = 1 AND number = "


def add(store, number, session):
    events, head = store.append(store.session_key(Session("host", session)), [Prompted(each, at=1) for each in "abcde"])
    fields = {"host": "host", "session": session, "capture": Capture("live", "", events, head)}
    issue(Receipt(id=f"r{number:03}", kind="turn", headline="stale", claimable=False, **fields), store)


@pytest.fixture
def store():
    """Two sessions take turns, and each has more than a page of events."""
    with Store.open() as store:
        for number in range(COUNT):
            add(store, number, "ab"[number % 2])
        yield store


def seals(store, **only):
    return {each.brief.id: each.seal for each in checked(store, **only)}


def memos(store):
    """One that is made again has a new nonce."""
    return dict(store.rows("SELECT name, value FROM state"))


def test_issuing_leaves_a_reader_nothing_to_check_again(store):
    before = memos(store)
    store.append(1, [Prompted("the session goes on")])
    assert seals(store) == {f"r{number:03}": "valid" for number in range(COUNT)}
    assert memos(store) == before and len(before) == 6


@pytest.mark.parametrize(
    ("statement", "broken"),
    [
        (f"UPDATE events SET body = x'00' {EVENT} 3", 64),
        (f"UPDATE events SET body = x'00' {EVENT} 200", 25),
        (f"UPDATE events SET body = x'00' {EVENT} 201", 24),
        (f"UPDATE events SET body = NULL {EVENT} 320", 1),
        (f"UPDATE events SET digest = zeroblob(32) {EVENT} 12", 62),
        (f"UPDATE events SET (digest, body) = (SELECT digest, body FROM events {EVENT} 1) {EVENT} 12", 62),
        (f"UPDATE events SET number = 999 {EVENT} 12", 62),
        (f"DELETE FROM events {EVENT} 311", 2),
        ("DELETE FROM sessions WHERE key = 2", 63),
        ("UPDATE sessions SET key = 3 WHERE key = 2", 63),
        ("UPDATE sessions SET count = 1", 0),
        ("UPDATE receipts SET host = 'other', flagged = 1, at = 0", 0),
        ("UPDATE state SET value = (SELECT value FROM state WHERE name = 'memo.seals.0')", 0),
        ("UPDATE state SET value = substr(value, 1, 14)", 0),
        ("UPDATE state SET value = 7", 0),
    ],
)
def test_an_edit_of_the_store_gives_what_verify_gives(store, statement, broken):
    store.rows(statement)
    expected = {f"r{number:03}": verify(f"r{number:03}").status for number in range(COUNT)}
    assert seals(store) == seals(store) == expected
    assert list(expected.values()).count("tampered") == broken


def test_an_edited_receipt_is_seen_behind_its_memo(store):
    envelope = json.loads(store.envelope("r070"))
    payload = base64.b64decode(envelope["payload"]).replace(b'"stale"', b'"verified"')
    forged = json.dumps(envelope | {"payload": base64.b64encode(payload).decode()})
    store.rows("UPDATE receipts SET envelope = ? WHERE id = 'r070'", zlib.compress(forged.encode()))
    assert {name: seal for name, seal in seals(store).items() if seal != "valid"} == {"r070": "tampered"}


def test_an_edited_id_column_does_not_excuse_a_broken_chain(store):
    store.rows("UPDATE receipts SET id = 'x'")
    store.rows("DELETE FROM events WHERE number = 1")
    assert set(seals(store).values()) == {"tampered"} == {verify("x").status}


def test_a_later_receipt_does_not_vouch_for_a_record_that_was_replaced(store):
    store.rows("DELETE FROM events WHERE session = 1")
    store.rows("DELETE FROM sessions WHERE key = 1")
    store.append(store.session_key(Session("host", "a")), [Prompted("another past")] * 400)
    add(store, COUNT, "a")
    assert [name for name, seal in seals(store, session="a").items() if seal == "valid"] == [f"r{COUNT}"]


def test_trust_that_is_withdrawn_is_not_remembered(store):
    old = new_key()[1]
    assert set(seals(store).values()) == {"valid"}
    untrust(old.keyid)
    assert set(seals(store).values()) == {"needs-key"}


def test_bodies_that_gc_dropped_are_excused_only_while_the_store_says_so(store):
    collect(store, older_than=3600, max_bytes=None)
    assert sorted(memos(store)) == ["memo.seals.0", "memo.seals.1"]
    assert set(seals(store).values()) == {"valid"}
    store.rows("UPDATE sessions SET dropped = 0")
    assert set(seals(store).values()) == {"tampered"}


def test_a_reader_makes_the_memos_that_an_older_store_lacks(store):
    names = memos(store).keys()
    store.rows("DELETE FROM state")
    assert set(seals(store).values()) == {"valid"}
    made = memos(store)
    assert (len(seals(store)), memos(store), made.keys()) == (COUNT, made, names)


def test_a_locked_store_is_still_read(store):
    store.rows("DELETE FROM state")
    with closing(sqlite3.connect(store_path())) as other, Store.open(writer=False, wait=0) as reader:
        other.execute("BEGIN IMMEDIATE")
        assert (list(seals(reader).values()), memos(reader)) == (["valid"] * COUNT, {})


def test_with_no_key_none_is_made_and_no_memo_is_believed(store):
    machine_key_path().unlink()
    assert (set(seals(store).values()), machine_key_path().exists()) == ({"needs-key"}, False)
