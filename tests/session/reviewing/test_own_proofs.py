"""A proof that the user runs, as `status` and `show A..B` count it."""

import shlex

import pytest

from sayso.history.summary import of_range
from sayso.session.status import status
from sayso.store.store import Store
from tests.session.reviewing.shop import RIGHT, TEST, WRONG


@pytest.fixture
def prove(sayso):
    return lambda shop, *options: sayso("prove", "--budget=0", *options, "--", *shlex.split(TEST), cwd=shop.repo)


def works(shop):
    with Store.open() as store:
        return status(shop.repo).work, of_range(store, shop.repo, "main..HEAD").work


def commits(shop, value, *, tested=True):
    shop.runs("git checkout -qB work")
    shop.returns(value)
    shop.runs(TEST if tested else "true")
    shop.runs("git commit -qam Work")
    shop.says()


@pytest.mark.parametrize(("tested", "before"), [(True, "tested"), (False, "untested")])
def test_it_stands_through_docs_and_ends_with_a_change_to_the_code(shop, prove, tested, before):
    commits(shop, RIGHT, tested=tested)
    assert works(shop) == (before, before)
    (shop.repo / "NOTES.md").write_text("Never committed\n")
    assert prove(shop).returncode == 0
    (shop.repo / "NOTES.md").write_text("Changed since\n")
    assert works(shop) == ("proven", "proven")
    (shop.repo / "tax.py").write_text("RATE = 1\n")
    assert works(shop) == ("untested", "proven")


def test_the_next_turn_counts_it_though_the_agent_then_edits_the_docs(shop, prove):
    commits(shop, RIGHT)
    assert prove(shop).returncode == 0
    shop.prompt("Now write it up.")
    shop.runs("echo Mended > NOTES.md")
    assert shop.says()[1].work == "proven"


def test_a_base_that_holds_the_agents_own_slip_proves_nothing(shop, prove):
    commits(shop, WRONG, tested=False)
    commits(shop, RIGHT)
    assert prove(shop, "--base=HEAD~").returncode == 0
    assert works(shop) == ("tested", "tested")


def test_a_failure_on_the_same_code_is_not_hidden(open_shop, prove, tmp_path):
    shop, switch = open_shop(), tmp_path / "broken"
    commits(shop, f"{RIGHT} + __import__('os').path.exists({str(switch)!r})")
    assert prove(shop).returncode == 0
    switch.touch()
    shop.runs(TEST)
    assert works(shop) == ("failing", "failing")


def test_work_by_hand_needs_no_session(shop, prove):
    (shop.repo / "shop.py").write_text("total = sum\n")
    assert prove(shop).returncode == 0
    assert status(shop.repo).work == "proven"


def test_the_list_and_the_receipt_give_what_a_proof_found_once(shop, prove, sayso):
    commits(shop, WRONG, tested=False)
    prove(shop, "--base=main")
    listed, shown = (" ".join(sayso(verb, cwd=shop.repo).stdout.split()) for verb in ("list", "show"))
    assert "Proof against main no test passes on this code" in listed
    assert "passes-now no test passes on this code" in shown and "Not proven" not in shown
