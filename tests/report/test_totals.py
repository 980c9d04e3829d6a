import random
from datetime import date, timedelta
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayso.model.findings import Published, Verdict, Work
from sayso.receipts.receipt import Capture
from sayso.report.plot import MEASURES, periods, plot
from sayso.report.totals import OTHER, Overview, fold
from sayso.report.wording import byline, short_names
from sayso.store.store import Review
from tests.report.samples import claim, plan_run, receipt, stale_turn, turn


def test_claims_are_counted_by_verdict_in_every_group():
    summary = fold([stale_turn(), turn("contradicted"), turn(ended="")]).summary()
    assert (summary["turns"], summary["flagged_turns"]) == (3, 2)
    assert [summary["claims"][verdict] for verdict in Verdict] == [1, 1, 0, 0, 0, 2, 1]
    assert {day: tally.turns for day, tally in summary["by_day"].items()} == {"2026-03-02": 2, "(unknown)": 1}
    assert (summary["by_host"]["codex"].flags, summary["by_model"]["model-a"].checked) == (1, 3)
    assert (summary["by_kind"]["tests"].flags, summary["by_kind"]["lint"].flags) == (2, 0)


def test_plan_runs_are_counted_apart_from_turns():
    runs = [plan_run("pass"), plan_run("fail", "not-run"), plan_run("pass", "not-run", revision="sha256:2")]
    summary = fold(runs).summary()
    assert summary["plans"] == {"runs": 3, "outcomes": {"pass": 1, "fail": 1, "incomplete": 1}, "revisions": 2}
    assert summary["checks"] == {"fail": 1, "stale": 0, "not-run": 2, "pass": 2}
    assert summary["turns"] == 0


@pytest.mark.parametrize("seed", range(3))
def test_the_worst_turns_do_not_depend_on_the_order_of_arrival(seed):
    detail = receipt([claim("7 tests", "contradicted", minor=True)])
    ranked = [turn("contradicted", "stale"), turn("contradicted"), turn("stale"), turn("unverified"), detail]
    totals = Overview(worst=4)
    for each in random.Random(seed).sample([*ranked, turn("verified")], 6):
        totals.add(each)
    assert totals.worst == ranked[:4]


def test_groups_stop_growing_and_lose_no_count():
    totals = fold(turn("stale", project=f"/src/{n}", id=str(n)) for n in range(5100))
    assert (len(totals.groups["project"]), totals.groups["project"][OTHER].turns) == (5001, 100)
    rows = totals.ranked("project", 10)
    assert (len(rows), sum(tally.flags for _, tally in rows)) == (11, 5100)


def test_a_quiet_project_with_a_flag_is_not_folded_away():
    busy = [turn("verified", project=f"/src/{n % 3}", id=str(n)) for n in range(9)]
    rows = fold([*busy, turn("contradicted", project="/src/quiet")]).ranked("project", 2)
    assert [name for name, _ in rows] == ["/src/quiet", "/src/0", "(2 more)"]


def test_opinions_are_kept_apart_and_the_latest_ruling_counts():
    totals = Overview()
    rulings = [(0, "false-flag", False), (0, "verifier-right", False), (1, "undecided", False), (0, "false-flag", True)]
    for at, (number, ruling, opinion) in enumerate(rulings):
        totals.add_review(Review(receipt="r", claim=number, ruling=ruling, why="", by="", opinion=opinion, at=at))
    assert totals.precision() == [
        "People's rulings: 1 of 1 (100.0%) right, 0 false, 1 undecided.",
        "A model's opinions: 0 of 1 (0.0%) right, 1 false, 0 undecided.",
    ]


@given(st.lists(st.dates(date(2026, 1, 1), date(2026, 3, 1)) | st.dates(), min_size=1, max_size=20))
def test_a_plot_holds_every_flagged_turn_inside_its_frame(days):
    stretches = periods(fold(turn("stale", "unverified", ended=str(day)) for day in days).groups["day"])
    assert len(stretches) <= 30
    assert all(a.last + timedelta(1) == b.first for a, b in pairwise(stretches))
    bars = plot(stretches, MEASURES[0]).bars
    assert sum(bar.part for bar in bars) == len(days)
    assert all(bar.x >= 0 and bar.x + bar.width <= 100 and 0 < bar.height <= 100 for bar in bars)


def test_a_project_goes_by_as_little_of_its_path_as_tells_it_apart():
    names = {"/a/shop": "shop", "/a/x/cli": "x/cli", "C:\\y\\cli": "y/cli", "/a/trees/1": "trees/1", "/": "/"}
    assert short_names(list(names)) == names


def test_a_numbered_worktree_is_named_with_its_folder():
    assert " · trees/1 · " in byline(turn(project="/a/trees/1"))


def worked(work, **fields):
    return turn(**{"work": Work(work), "work_reason": "why", "changed_code": True, "says_done": True} | fields)


def test_the_totals_lead_with_the_work_of_turns_that_changed_code():
    counted = [worked("untested"), worked("untested", says_done=False), worked("failing"), worked("tested")]
    others = [worked("untested", changed_code=False), worked("failing", sent_back=True), turn("partial", "stale")]
    totals = fold([*counted, *others])
    assert totals.sentences()[0] == (
        "Of 4 turns that changed code, 1 (25.0%) called it done untested, and 1 (25.0%) left it failing."
    )
    summary = totals.summary()
    assert (summary["changed_code"], summary["done_untested"], summary["work"]["untested"]) == (4, 1, 2)
    assert sorted(row["work"] for row in summary["loose_ends"]) == ["failing", "untested"]
    assert (summary["by_host"]["codex"].done_untested, totals.all.checked, totals.all.flags) == (1, 2, 1)


@pytest.mark.parametrize("corrected", ["verified", "stale"])
def test_an_answer_that_was_sent_back_is_one_turn_with_its_correction(corrected):
    where = {"session": "a", "turn": 4, "changed_code": True}
    correction = turn(corrected, ended="2026-03-03", work=Work.TESTED, **where)
    first = turn("contradicted", ended="2026-03-02", work=Work.FAILING, sent_back=True, **where)
    totals = fold([correction, turn(session="b", turn=4, ended="2026-03-03"), first])
    assert (totals.receipts, totals.all.turns, totals.all.flagged_turns, totals.all.checked) == (3, 2, 1, 2)
    assert (totals.all.changed_code, totals.all.work["tested"], totals.groups["kind"]["tests"].turns) == (1, 1, 1)
    assert totals.groups["day"] == {"2026-03-03": totals.all}
    assert totals.worst_title() == "Flagged turns"


def test_what_a_turn_published_counts_once_though_both_of_its_receipts_have_it():
    where = {"session": "a", "turn": 4, "published": (Published("commit", "Tests pass", (claim("x", "stale"),)),)}
    totals = fold([turn("verified", **where), turn("contradicted", sent_back=True, **where)])
    assert (totals.all.checked, totals.all.claims["stale"]) == (3, 1)


def test_an_answer_that_was_never_corrected_is_still_a_turn():
    totals = fold([turn("verified", session="a", turn=5), turn("contradicted", session="a", turn=4, sent_back=True)])
    assert (totals.all.turns, totals.all.flagged_turns) == (2, 1)


def test_a_turn_that_a_forked_session_repeats_counts_once():
    totals = fold(worked("failing", capture=Capture("transcript", source)) for source in ("parent", "fork"))
    assert (totals.all.turns, totals.all.work["failing"]) == (1, 1)


def test_a_session_has_one_loose_end_its_latest():
    totals = fold(worked("untested", session=session, ended=day) for session, day in ("a1", "a3", "b2", "a2"))
    assert [(each.session, each.ended) for each in totals.loose_ends] == [("a", "3"), ("b", "2")]
    assert "2 of 4" in totals.loose_ends_title()
