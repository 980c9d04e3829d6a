import json
import os
import time

import pytest

from sayso.config import home, private_folder
from sayso.model.events import Gap, Prompted, Session
from sayso.store import folders
from sayso.store.folders import DAY
from sayso.store.retention import collect
from sayso.store.store import Store


def record(store, name, *ages):
    """A session with one event, of about 10 KB packed, for each age in days."""
    key = store.session_key(Session("host", name))
    store.append(key, [Prompted(os.urandom(9_000).hex(), at=time.time() - age * DAY) for age in ages])
    return key


def kept(store, key):
    return [not isinstance(event, Gap) for event in store.events(key)]


def on_disk():
    return b"".join(path.read_bytes() for path in home().glob("store.db*"))


def test_old_bodies_go_from_the_start_only_and_the_chain_holds():
    with Store.open() as store:
        key = record(store, "s", 50, 40, 1, 60)
        done = collect(store, older_than=30 * DAY, max_bytes=None)
        assert (done.events, done.sessions, kept(store, key)) == (2, 1, [False, False, True, True])
        state = store.check_chain("host", "s", *store.append(key, [Prompted("more")]))
        assert (state.fault, state.dropped) == ("", 2)
        assert collect(store, older_than=30 * DAY, max_bytes=None).events == 0


def test_dropped_text_is_erased_even_while_a_worker_has_the_store_open():
    with Store.open() as worker:
        old, young = record(worker, "old", 40, 40), record(worker, "young", 1)
        for key in (old, young):
            worker.save_checkpoint(key, 1, "v1", os.urandom(500))
        pieces = [body[100:140] for (body,) in worker.rows("SELECT body FROM events WHERE session = ?", old)]
        pieces += [worker.row("SELECT state FROM checkpoints WHERE session = ?", old)[0][100:140]]
        with Store.open() as store:
            done = collect(store, older_than=30 * DAY, max_bytes=None)
        assert done.erased
        assert done.bytes_after < done.bytes_before
        assert [bool(worker.checkpoint(key, "v1")) for key in (old, young)] == [False, True]
        assert not any(piece in on_disk() for piece in pieces)


def test_the_oldest_go_until_the_store_fits():
    with Store.open() as store:
        first, second = record(store, "a", *[0] * 30), record(store, "b", *[0] * 30)
        collect(store, older_than=None, max_bytes=300_000)
        assert 200_000 < store.size() <= 300_000
        assert not any(kept(store, first))
        assert kept(store, second)[-1]


def test_unused_working_folders_go_and_links_are_not_followed(tmp_path):
    (precious := tmp_path / "precious").write_text("mine")
    for name, age in {"old": 40, "today": 0.5}.items():
        folder = private_folder("trees", name)
        (folder / "index").write_text("x")
        (folder / "link").symlink_to(tmp_path)
        for path in (folder / "index", folder / "link", folder):
            os.utime(path, (time.time() - age * DAY,) * 2, follow_symlinks=False)
    (home() / "sessions").symlink_to(tmp_path)
    os.utime(precious, (1, 1))
    with Store.open() as store:
        collect(store, older_than=0, max_bytes=None)
    assert os.listdir(home() / "trees") == ["today"]
    assert precious.read_text() == "mine"


def test_a_dry_run_says_what_the_real_one_does(sayso):
    with Store.open() as store:
        record(store, "s", 50, 20, 1)
    before = on_disk()
    assert json.loads(sayso("gc", "--older-than", "2 Weeks", "--dry-run", "--json").stdout)["events"] == 2
    assert on_disk() == before
    assert "Dropped the text of 1 event in 1 session" in sayso("gc").stdout


@pytest.mark.parametrize("option", ["--older-than=3m", "--max-size=500"])
def test_an_ambiguous_amount_is_refused(sayso, option):
    done = sayso("gc", option)
    assert done.returncode == 2
    assert "write it like" in done.stderr


def snapshots_of(home, **days_unused):
    for name, days in days_unused.items():
        path = home / ".sayso/trees" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(bytes(100_000))
        os.utime(path, (time.time() - days * DAY,) * 2)
    return lambda: sorted(path.name for path in (home / ".sayso/trees").iterdir())


def test_snapshots_are_trimmed_by_age_and_size_once_a_day_and_never_while_in_use(home, monkeypatch):
    monkeypatch.setattr(folders, "MAX_SNAPSHOT_BYTES", 250_000)
    left = snapshots_of(home, ancient=40, old=9, recent=2, today=0)
    folders.trim_snapshots()
    assert left() == ["recent", "today"]
    snapshots_of(home, ancient=40)
    folders.trim_snapshots()
    assert "ancient" in left()


def test_a_size_limit_takes_snapshots_before_events(home):
    left = snapshots_of(home, old=9, recent=2, today=0)
    with Store.open() as store:
        done = collect(store, older_than=None, max_bytes=store.size() + 250_000)
        assert (left(), done.events, done.bytes_after) == (["recent", "today"], 0, store.size() + 200_000)
