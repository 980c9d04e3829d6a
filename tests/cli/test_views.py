"""show, list, export, open and stats, run as a user runs them."""

import base64
import json
import sys
import zlib
from pathlib import Path

import pytest
from msgspec.structs import replace

from sayso.issuing.issue import issue
from sayso.model.events import Prompted, Session
from sayso.model.findings import Work
from sayso.receipts.envelope import open_envelope, seal
from sayso.receipts.receipt import Capture
from sayso.receipts.verify import check_seal
from sayso.store.store import Review, Store
from tests.report.samples import plan_run, stale_turn, turn

STALE = replace(stale_turn(), capture=Capture("live"), work=Work.UNTESTED, work_reason="1 file changed, no test since")
HONEST = turn("verified", project="/src/site", ended="2026-04-01T09:00:00.000Z")
PLAN = plan_run("pass")


@pytest.fixture
def history(tmp_path):
    """The latest receipt is of the folder that the commands run in."""
    with Store.open() as store:
        for receipt in (PLAN, HONEST, replace(STALE, project=str(tmp_path))):
            issue(receipt, store)
        store.add_review(Review(STALE.id, 1, "verifier-right"))
        return store.envelope()


@pytest.fixture
def forged(history, tmp_path):
    envelope = json.loads(history)
    payload = base64.b64decode(envelope["payload"]).replace(b'"stale"', b'"verified"')
    file = tmp_path / "forged.json"
    file.write_text(json.dumps(envelope | {"payload": base64.b64encode(payload).decode()}))
    return file


@pytest.mark.parametrize(("verb", "code"), [("list", 0), ("stats", 0), ("show", 2)])
def test_a_newcomer_is_told_what_to_do(sayso, verb, code):
    done = sayso(verb)
    assert done.returncode == code
    assert "sayso init" in done.stdout + done.stderr


def test_show_gives_the_latest_or_the_one_named(sayso, history):
    done = sayso("show")
    assert done.returncode == 0
    assert done.stdout.startswith("! STALE") and "Seal valid" in done.stdout
    assert json.loads(sayso("show", HONEST.id[:6], "--json").stdout)["id"] == HONEST.id
    assert sayso("show", PLAN.id, "--markdown").stdout.startswith("### ✓ Every check passed")


def test_a_forged_receipt_is_shown_as_forged_in_every_form(sayso, forged):
    shown, as_json = sayso("show", forged), sayso("show", forged, "--json")
    assert (shown.returncode, as_json.returncode) == (0, 0)
    assert shown.stdout.startswith("✗ TAMPERED") and "seal tampered" in as_json.stderr


def test_a_file_that_is_no_receipt_is_refused(sayso, tmp_path):
    (tmp_path / "notes.txt").write_text("hello")
    done = sayso("show", "notes.txt")
    assert done.returncode == 2 and "not a receipt" in done.stderr


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ([], [STALE, HONEST, PLAN]),
        (["--flagged"], [STALE]),
        (["--project", "Site", "--limit", "1"], [HONEST]),
        (["--project", "./"], [STALE]),
        (["--work", "untested"], [STALE]),
        (["--kind", "turn", "--host", "codex", "--since", "2026-04-01"], [HONEST]),
    ],
)
def test_list_covers_every_project_unless_filtered(sayso, history, options, expected):
    rows = json.loads(sayso("list", "--json", *options).stdout)
    assert [(row["id"], row["headline"]) for row in rows] == [(each.id, each.headline) for each in expected]
    assert [[claim["text"] for claim in row["claims"]] for row in rows] == [[c.text for c in e.flags] for e in expected]


def test_list_shows_the_flagged_claim_and_says_when_there_is_more(sayso, history):
    text = sayso("list", "--limit", "1").stdout
    assert "“All 7 tests pass”: pytest passed, then" in text and "Raise --limit" in text


def test_export_chooses_the_form_by_the_name(sayso, history, tmp_path):
    for name in ("new/r.json", "r.HTML", "r.md"):
        assert sayso("export", "--out", name).returncode == 0
    assert (tmp_path / "new/r.json").read_bytes() == history
    assert (tmp_path / "r.HTML").read_text("utf-8").startswith("<!doctype html>")
    assert (tmp_path / "r.md").read_text("utf-8").startswith("### ! The code changed")


@pytest.mark.parametrize(
    ("level", "withheld"), [("summary", ["shop/cart", "/src/", "tail -3"]), ("hashes", ["cart", "shop", "pytest"])]
)
def test_a_privacy_level_holds_in_every_view(sayso, history, tmp_path, level, withheld):
    sayso("export", "--out", "r.json", "--privacy", level)
    sayso("export", "--out", "r.html", "--privacy", level)
    assert check_seal((tmp_path / "r.json").read_bytes()).status == "valid"
    views = [sayso("show", "r.json", *form).stdout for form in ([], ["--markdown"])]
    for view in [*views, (tmp_path / "r.html").read_text("utf-8")]:
        assert f"Privacy level {level}" in view
        assert [word for word in withheld if word in view] == []


def test_a_forgery_cannot_be_laundered_through_a_reduced_copy(sayso, forged, tmp_path):
    done = sayso("export", forged, "--out", "clean.json", "--privacy", "summary")
    assert done.returncode == 2 and "tampered" in done.stderr
    assert not (tmp_path / "clean.json").exists()


def test_open_hands_the_browser_a_page_inside_the_home_whatever_the_id(sayso, history, home, tmp_path, monkeypatch):
    (tmp_path / "odd.json").write_bytes(seal(replace(open_envelope(history), id="../../x"), None))
    (tmp_path / "browser.py").write_text("import sys, pathlib; pathlib.Path('seen').write_text(sys.argv[1])")
    monkeypatch.setenv("BROWSER", f"'{sys.executable}' browser.py %s")
    page = Path(json.loads(sayso("open", "odd.json", "--json").stdout)["file"])
    assert page.parent == home / ".sayso" / "pages"
    assert (tmp_path / "seen").read_text() == page.as_uri()
    assert "Seal unsealed" in page.read_text("utf-8")


def test_stats_counts_only_the_reviews_of_what_it_covers(sayso, history, tmp_path):
    everything = json.loads(sayso("stats", "--json", "--out", "all.html").stdout)
    assert (everything["turns"], everything["plans"]["runs"], everything["worst"][0]["id"]) == (2, 1, STALE.id)
    assert everything["reviews"]["rulings"]["verifier-right"] == 1
    assert "Were the flags right?" in (tmp_path / "all.html").read_text("utf-8")
    codex = sayso("stats", "--host", "codex").stdout
    assert codex.startswith("Nothing was flagged in 1 turn.") and "flags right" not in codex


def test_stats_leaves_out_a_table_of_one_row(sayso, tmp_path):
    for host in ("codex", "gemini"):
        keep(turn("verified", host=host, id=host))
    sayso("stats", "--out", "all.html")
    for view in (sayso("stats").stdout, (tmp_path / "all.html").read_text("utf-8")):
        assert [name for name in ("day", "project", "host", "model", "kind") if f"By {name}" in view] == ["host"]


def keep(receipt):
    with Store.open() as store:
        return issue(receipt, store).id


def test_with_no_id_every_view_stays_in_this_project(sayso, repo, git, tmp_path):
    (repo / "shop").mkdir()
    git(repo, "worktree", "add", "-q", "../feature")
    (tmp_path / "link").symlink_to(repo)
    own = keep(turn("stale", project=str(repo)))
    for folder in ("client", "project/vendored"):
        git(tmp_path, "init", "-q", folder)
        keep(turn("verified", project=str(tmp_path / folder)))
    for folder in ("project", "project/shop", "link", "feature"):
        assert json.loads(sayso("show", "--json", cwd=tmp_path / folder).stdout)["id"] == own
    for verb in (["show", "--markdown"], ["open"], ["export", "--out", "r.md"]):
        done = sayso(*verb)
        assert (done.returncode, done.stdout, "give its id" in done.stderr) == (2, "", True)


def test_a_worktree_shows_its_own_receipt_before_a_later_one_of_another(sayso, repo, git, tmp_path):
    git(repo, "worktree", "add", "-q", "../feature")
    own = keep(turn("stale", project=str(tmp_path / "feature")))
    keep(turn("verified", project=str(repo)))
    assert json.loads(sayso("show", "--json", cwd=tmp_path / "feature").stdout)["id"] == own


def test_markdown_holds_no_prompt(sayso, history, tmp_path):
    sayso("export", "--out", "r.md")
    assert "off by a cent" in sayso("show").stdout
    assert "off by a cent" not in sayso("show", "--markdown").stdout + (tmp_path / "r.md").read_text("utf-8")


def test_every_view_says_where_the_work_stands(sayso, history, tmp_path):
    sayso("export", "--out", "r.html")
    views = [sayso(*verb).stdout for verb in (["show"], ["show", "--markdown"], ["list"], ["list", "--json"])]
    for view in [*views, (tmp_path / "r.html").read_text("utf-8")]:
        assert "untested" in view and "1 file changed, no test since" in view


@pytest.mark.parametrize(("damage", "status"), [("edit", "tampered"), ("strip", "unsealed"), ("chain", "tampered")])
def test_nothing_is_green_under_a_broken_seal(sayso, tmp_path, damage, status):
    with Store.open() as store:
        events, head = store.append(store.session_key(Session("codex", "s1")), [Prompted("a"), Prompted("b")])
        green = turn("verified", checks=PLAN.checks, project=str(tmp_path), session="s1", work=Work.TESTED)
        issue(replace(green, excerpts=STALE.excerpts[3:4], capture=Capture("live", "", events, head)), store)
        assert sayso("list").stdout.startswith("✓ verified")
        envelope = json.loads(store.envelope())
        payload = base64.b64encode(base64.b64decode(envelope["payload"]).replace(b"All 7", b"All 9")).decode()
        envelope |= {"edit": {"payload": payload}, "strip": {"signatures": []}, "chain": {}}[damage]
        store.rows("UPDATE receipts SET envelope = ?", zlib.compress(json.dumps(envelope).encode()))
        store.rows("DELETE FROM events WHERE number = 1 AND ?", damage == "chain")
    sayso("export", "--out", "r.html")
    views = [sayso(*verb).stdout for verb in (["list"], ["show"], ["show", "--markdown"])]
    page = (tmp_path / "r.html").read_text("utf-8").partition("<main>")[2]
    assert all(status in view and "✓" not in view for view in [*views, page]) and "good" not in page
    (row,) = json.loads(sayso("list", "--json").stdout)
    assert (row["seal"], row["headline"], row["claimable"], row["work"]) == (status, "unchecked", False, "unknown")
    totals = json.loads(sayso("stats", "--json", "--out", "all.html").stdout)
    assert (totals["broken_seals"], totals["claims"]["verified"]) == (1, 0)
    assert "whose seal is broken" in (tmp_path / "all.html").read_text("utf-8")


def test_a_seal_by_an_unknown_key_is_not_listed_as_green(sayso):
    keep(HONEST)
    sayso("key", "untrust", json.loads(sayso("key", "new", "--json").stdout)["previous"])
    assert sayso("list").stdout.startswith("? needs-key")
