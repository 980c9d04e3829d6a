import contextlib
import os
import sqlite3
import stat
import subprocess
import sys
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayso.errors import SaysoError
from sayso.model.events import Gap, Prompted, Session
from sayso.model.findings import CheckResult, State
from sayso.receipts.envelope import seal
from sayso.receipts.receipt import Receipt
from sayso.store.redact import clean_event
from sayso.store.store import Review, Store, StoreError, store_path, stores_set_aside

SESSION = Session("host", "abc-1", "/project")
posix_user = pytest.mark.skipif(os.name != "posix" or os.geteuid() == 0, reason="needs file modes that bind")


@pytest.fixture
def store():
    with Store.open() as opened:
        yield opened


def sql(statement):
    with contextlib.closing(sqlite3.connect(store_path(), isolation_level=None)) as db:
        return db.execute(statement).fetchall()


def add(store, name, label="", **fields):
    receipt = Receipt(**{"id": name, "kind": "turn", "headline": "verified", "claimable": True} | fields)
    store.add_receipt(receipt, seal(receipt, None), label)


def ids(found):
    return [stored.receipt.id for stored in found]


@pytest.mark.skipif(os.name != "posix", reason="needs file modes")
def test_only_its_owner_can_read_the_store(store):
    store.session_key(SESSION)
    folder = store_path().parent
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    assert {stat.S_IMODE(file.stat().st_mode) for file in folder.iterdir()} == {0o600}


def test_a_reader_makes_nothing():
    with Store.open(writer=False) as store:
        assert list(store.receipts()) == []
        with pytest.raises(StoreError, match="only to read"):
            store.set_value("a", "b")
    assert not store_path().parent.exists()


def test_a_session_keeps_its_first_root(store):
    key = store.session_key(Session("host", "abc-1"))
    assert store.session_key(SESSION) == store.session_key(Session("host", "abc-1", "/elsewhere")) == key
    assert store.find_session("abc") == (key, SESSION)
    assert store.session_key(Session("other", "abc-1")) != key


def test_sessions_are_found_by_prefix_or_by_latest_activity(store):
    assert store.find_session(None) is None
    first, second = (store.session_key(Session("host", name)) for name in ("abc", "abc-2"))
    store.append(second, [Prompted("a", at=2e9)])
    store.append(first, [Prompted("b", at=1e9)])
    assert store.find_session(None)[0] == store.find_session("abc")[0] == first
    assert store.find_session("%") is None
    with pytest.raises(SaysoError, match="more than one"):
        store.find_session("ab")


@given(texts=st.lists(st.text(st.characters()), max_size=5), name=st.text(st.characters(), max_size=5))
def test_events_come_back_as_they_went_in(texts, name):
    events = [clean_event(Prompted(text)) for text in texts]
    with Store.open() as store:
        key = store.session_key(Session("host", name, name))
        before, _ = store.head(key)
        head = store.append(key, events)
        assert head == store.head(key)
        assert list(store.events(key, after=before)) == events


def test_the_same_events_chain_differently_in_another_session(store):
    heads = {store.append(store.session_key(Session("host", name)), [Prompted("a")]) for name in "ab"}
    assert len(heads) == 2


@pytest.mark.parametrize(
    "damage", ["DELETE FROM events", "UPDATE events SET body = x'00'", "UPDATE events SET body = 'text'"]
)
def test_a_damaged_event_is_a_gap_in_its_place(store, damage):
    key = store.session_key(SESSION)
    store.append(key, [Prompted(str(number)) for number in range(1, 451)])
    sql(f"{damage} WHERE number IN (2, 450)")
    events = list(store.events(key))
    assert [number for number, event in enumerate(events, 1) if isinstance(event, Gap)] == [2, 450]
    assert events[448] == Prompted("449")


def test_gaps_and_counts_are_there_for_doctor(store):
    store.append(store.session_key(SESSION), [Gap("first"), Prompted("a"), Gap("second")])
    add(store, "a1", host="host", ended="2026-01-01T00:00:00Z")
    assert [(gap.session, gap.reason) for gap in store.recent_gaps()[:1]] == [("abc-1", "second")]
    counts = store.counts()
    assert (counts.sessions, counts.events, counts.gaps, counts.receipts, counts.flagged) == (1, 3, 2, 1, 0)


def test_a_checkpoint_serves_only_its_own_version(store):
    key = store.session_key(SESSION)
    store.save_checkpoint(key, 3, "v1", b"old")
    store.save_checkpoint(key, 5, "v1", b"new")
    assert (store.checkpoint(key, "v1"), store.checkpoint(key, "v2")) == ((5, b"new"), None)
    sql("UPDATE checkpoints SET state = x'00'")
    assert store.checkpoint(key, "v1") is None


def test_a_receipt_is_found_by_id_prefix_session_or_recency(store):
    with pytest.raises(SaysoError, match="no receipts yet"):
        store.receipt(None)
    add(store, "aa11", session="s-1", ended="2030-01-01T00:00:00Z")
    add(store, "aa22", session="s-1")
    add(store, "bb33", session="t-1", ended="2001-01-01T00:00:00Z")
    assert ids(map(store.receipt, [None, "aa11", "AA1", "s-1", "s"])) == ["bb33", "aa11", "aa11", "aa22", "aa22"]
    with pytest.raises(SaysoError, match="aa11, aa22"):
        store.receipt("aa")
    with pytest.raises(SaysoError, match="sayso list"):
        store.receipt("zz\udcff")


def test_receipts_are_filtered_newest_first(store):
    for number in range(120):
        add(store, str(number), host="a", project="/p", ended="2020-01-01T00:00:00Z")
    add(store, "red", kind="plan", project="/q", checks=(CheckResult("c", State.FAIL),))
    assert ids(store.receipts(host="a")) == [str(number) for number in reversed(range(120))]
    assert ids(store.receipts(limit=2)) == ["red", "119"]
    for only in ({"flagged": True}, {"kind": "plan"}, {"project": "/q"}, {"since": 1.7e9}):
        assert ids(store.receipts(**only)) == ["red"]


def test_a_damaged_result_never_uncovers_an_earlier_one(store):
    for name in ("pass", "fail"):
        add(store, name, "unit", kind="check", project="/p")
    assert store.labels("check", "/p") == ["unit"]
    assert store.latest("check", "/p", "unit").receipt.id == "fail"
    sql("UPDATE receipts SET envelope = x'00' WHERE id = 'fail'")
    assert store.latest("check", "/p", "unit") is None
    assert ids(store.receipts()) == ["pass"]


def test_a_repeated_receipt_is_kept_once_and_a_different_one_loses_nothing(store):
    for headline in ("stale", "verified", "stale"):
        add(store, "a1", headline=headline)
    assert [stored.receipt.headline for stored in store.receipts()] == ["stale", "verified"]


def test_reviews_and_values_are_kept(store):
    store.add_review(Review("a1", 0, "false-flag", why="ran with TOKEN=abc123"))
    store.add_review(Review("b2", 1, "undecided"))
    assert [review.why for review in store.reviews("a1")] == ["ran with TOKEN=[REDACTED]"]
    assert len(store.reviews()) == 2
    store.set_value("consent", "yes")
    assert (store.get_value("consent"), store.get_value("other")) == ("yes", None)


def test_another_thread_may_use_the_store(store):
    thread = threading.Thread(target=store.set_value, args=("name", "value"))
    thread.start()
    thread.join()
    assert store.get_value("name") == "value"


WRITER = """
import sys
from sayso.model.events import Prompted, Session
from sayso.store.store import Store
print(flush=True)
sys.stdin.readline()
for number in range(int(sys.argv[2])):
    with Store.open(wait=60) as store:
        store.append(store.session_key(Session("host", "s")), [Prompted(f"{sys.argv[1]} {number}")] * 2)
    print(number, flush=True)
"""


def start_writers(count, calls):
    """Processes that all begin at the same moment."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, str(n), str(calls)], **pipes) for n in range(count)]
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:
        writer.stdin.close()
    return writers


def recorded():
    with Store.open() as store:
        key, _ = store.find_session("s")
        assert store.check_chain("host", "s", *store.head(key)).fault == ""
        texts = [event.text for event in store.events(key)]
    assert texts[::2] == texts[1::2]
    return texts[::2]


@pytest.mark.parametrize("corrupt", [False, True])
def test_racing_first_writers_lose_and_double_nothing(corrupt):
    if corrupt:
        store_path().parent.mkdir()
        store_path().write_bytes(b"not a database" * 100)
    for writer in start_writers(4, 10):
        with writer:
            assert writer.wait() == 0
    assert sorted(recorded()) == sorted(f"{writer} {number}" for writer in range(4) for number in range(10))
    assert len(stores_set_aside()) == corrupt


def test_a_killed_writer_leaves_every_finished_call():
    with start_writers(1, 100_000)[0] as writer:
        finished = [f"0 {int(writer.stdout.readline())}" for _ in range(10)]
        writer.kill()
    assert recorded()[:10] == finished


def test_a_newer_store_is_refused_unharmed():
    Store.open().close()
    sql("PRAGMA user_version = 99")
    before = store_path().read_bytes()
    with pytest.raises(StoreError, match="Upgrade sayso"):
        Store.open()
    assert (store_path().read_bytes(), stores_set_aside()) == (before, [])


def test_only_a_writer_sets_a_corrupt_store_aside():
    store_path().parent.mkdir()
    store_path().write_bytes(garbage := b"not a database" * 100)
    with pytest.raises(StoreError, match="corrupt"):
        Store.open(writer=False)
    assert stores_set_aside() == []
    with Store.open() as store:
        assert store.counts().events == 0
    assert [path.read_bytes() for path in stores_set_aside()] == [garbage]


def test_corruption_met_later_is_set_aside_and_other_writers_notice():
    with Store.open() as store:
        store.append(store.session_key(SESSION), [Prompted("a")])
    whole = store_path().read_bytes()
    store_path().write_bytes(whole[:4096] + b"\xff" * (len(whole) - 4096))
    with Store.open() as first, Store.open() as second:
        with pytest.raises(StoreError, match="set aside"):
            first.session_key(SESSION)
        with Store.open() as fresh:
            fresh.set_value("name", "value")
        with pytest.raises(StoreError, match="moved or deleted"):
            second.set_value("name", "lost")
    with Store.open() as fresh:
        assert fresh.get_value("name") == "value"
    assert len(stores_set_aside()) == 1


def test_a_locked_store_can_be_read_and_names_the_cause(store):
    with store.writing(), Store.open(wait=0.01) as other:
        assert other.get_value("name") is None
        with pytest.raises(StoreError, match="holds it locked"):
            other.set_value("name", "value")


def test_a_full_disk_costs_the_whole_append_and_nothing_else(store):
    key = store.session_key(SESSION)
    head = store.append(key, [Prompted("a")])
    store.rows("PRAGMA max_page_count = 1")
    with pytest.raises(StoreError, match="disk space"):
        store.append(key, [Prompted("b"), Prompted(os.urandom(50_000).hex())])
    assert (store.head(key), list(store.events(key))) == (head, [Prompted("a")])


@posix_user
def test_a_read_only_home_can_be_read_and_names_the_cure():
    with Store.open() as store:
        store.set_value("name", "value")
    store_path().parent.chmod(0o500)
    with Store.open() as store:
        assert store.get_value("name") == "value"
        with pytest.raises(StoreError, match="writable"):
            store.set_value("name", "other")
    store_path().parent.chmod(0o700)


def test_a_home_that_is_a_file_names_the_cure():
    store_path().parent.touch()
    with pytest.raises(StoreError, match="Set SAYSO_HOME"):
        Store.open()
