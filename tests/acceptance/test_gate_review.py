"""The gate on a branch whose author has never heard of sayso."""

import json
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayso.acceptance.gate import Gate
from sayso.acceptance.gate_places import Annotation
from sayso.claims.published import owns_up_to_losing
from sayso.report.annotations import workflow_commands
from sayso.report.markdown import receipt_markdown

CHECK = f"[checks.test]\ncommand = {json.dumps([sys.executable, '-B', '-m', 'unittest'])}\nrequired = true\n"
SHOP = "def total(prices):\n    return sum(prices)\n"
BROKEN, TIDIED = SHOP.replace("sum", "len"), SHOP.replace("(prices)\n", "(list(prices))\n")
HEAD = "import unittest\nfrom shop import total\n\n\nclass T(unittest.TestCase):\n"
EMPTY = "    def test_empty(self):\n        self.assertEqual(total([]), 0)\n"
ADDS = "    def test_adds(self):\n        self.assertEqual(total([1, 2]), 3)\n"
REMOVED, SKIPPED = HEAD + EMPTY, f"{HEAD}{EMPTY}    @unittest.skip('later')\n{ADDS}"
BENT = HEAD + EMPTY + ADDS.replace("3)", "2)")


@pytest.fixture
def commit(repo, git):
    def write(files, message="Work"):
        for name, text in files.items():
            (repo / name).write_text(text)
        git(repo, "add", "-A")
        git(repo, "commit", "-qm", message)

    write({"sayso.toml": CHECK, "shop.py": SHOP, "test_shop.py": HEAD + EMPTY + ADDS})
    git(repo, "checkout", "-qb", "work")
    return write


def gate(repo, description=None, accept=False, **options):
    opened = Gate(repo, "main", accept_changes=accept)
    return opened.run(None, lambda *_: None, lambda _: None, description=description, **options)[0]


def verdicts(receipt):
    return [claim.verdict for claim in receipt.all_claims]


NEW_TEST = {"shop.py": TIDIED, "test_shop.py": HEAD + EMPTY + ADDS + ADDS.replace("adds", "again")}


@pytest.mark.parametrize(
    ("files", "description", "expected"),
    [
        ({"shop.py": TIDIED}, "Tidy.\n\nAll tests pass.", ["verified"]),
        ({"shop.py": BROKEN}, "Tidy.\n\n- [x] All tests pass\n- [ ] Lint passes", ["contradicted"]),
        ({"shop.py": TIDIED}, "Tidy.\n\nI ran `npm run e2e` locally and it passed. Lint passes.", ["unchecked"] * 2),
        ({"shop.py": TIDIED}, "Tidy.\n\nAdded a regression test in `test_shop.py`.", ["contradicted"]),
        ({"shop.py": TIDIED}, "Tidy.\n\nAdded a regression test.", ["unverified"]),
        (NEW_TEST, "Tidy.\n\nAdded a regression test in `test_shop.py`.", ["verified"]),
        ({"shop.py": TIDIED}, "This PR only touches docs.", ["contradicted"]),
        ({"README.md": "Hi\n", "shop.py": f"# Sums.\n{SHOP}"}, "Docs-only change.", ["verified"]),
        ({"shop.py": f"# Sums.\n{SHOP}"}, "No behaviour change.", ["verified"]),
        ({"shop.py": TIDIED}, "No behaviour change.", []),
        ({"shop.py": BROKEN, "test_shop.py": BENT}, "No behavior change.", ["contradicted"]),
        ({"shop.py": TIDIED}, "<!--\nSay so if this only touches docs.\n\nOnly touches docs.\n-->\nTidy.", []),
        ({"shop.py": TIDIED}, "Bump.\n<details>\n\nI updated `lib/x.py`.\n</details>", []),
    ],
)
def test_the_description_is_held_against_the_diff_and_the_gates_runs(repo, commit, files, description, expected):
    commit(files)
    receipt = gate(repo, description)
    assert verdicts(receipt) == expected
    assert receipt.shuts_the_gate is ("contradicted" in expected)
    assert all(receipt.message[slice(*claim.span)] == claim.text for claim in receipt.claims)


def test_a_commit_message_is_held_against_its_own_diff(repo, commit, git):
    commit({"README.md": "Hi\n"}, "Explain\n\nOnly touches docs.")
    commit({"shop.py": TIDIED}, "Tidy\n\nOnly touches docs.")
    receipt = gate(repo, "")
    assert (verdicts(receipt), receipt.headline) == (["verified", "contradicted"], "contradicted")
    assert receipt.commit == receipt.published[1].commit == git(repo, "rev-parse", "HEAD")
    assert receipt_markdown(receipt).startswith(
        f"### ✗ The gate is shut\n\n- “Only touches docs” in the message of {receipt.commit[:7]} is contradicted"
    )
    assert not gate(repo).shuts_the_gate


@pytest.mark.parametrize(
    ("code", "tests", "message", "shut", "state"),
    [
        (BROKEN, REMOVED, "Work", True, "fail"),
        (BROKEN, SKIPPED, "Work", True, "fail"),
        (BROKEN, REMOVED, "Count instead\n\nRemove test_adds, which no longer applies.", False, "fail"),
        (TIDIED, REMOVED, "Work", False, "pass"),
        (BROKEN, BENT.replace("test_adds", "test_adds_up"), "Work", False, "pass"),
        (BROKEN, BENT, "Work", False, None),
    ],
    ids=["removed", "skipped", "owned up", "would pass", "renamed", "changed"],
)
def test_a_lost_test_that_would_fail_shuts_the_gate(repo, commit, code, tests, message, shut, state):
    commit({"shop.py": code, "test_shop.py": tests}, message)
    receipt = gate(repo)
    assert (receipt.shuts_the_gate, {check.id: check.state for check in receipt.checks}.get("base-tests")) == (
        shut,
        state,
    )


def test_a_changed_assertion_is_told(repo, commit):
    commit({"shop.py": BROKEN, "test_shop.py": BENT})
    assert "- Assertions were changed in test\\_shop.py" in receipt_markdown(gate(repo)).split("\n\n")[1]


def test_a_pass_is_not_confirmed_for_an_earlier_commit_or_without_a_test_that_would_fail(repo, commit):
    commit({"shop.py": BROKEN}, "Count\n\nAll tests pass.")
    commit({"shop.py": TIDIED}, "Mend\n\nAll tests pass.")
    assert verdicts(gate(repo, "")) == ["unchecked", "verified"]
    commit({"shop.py": BROKEN, "test_shop.py": REMOVED})
    assert gate(repo, "Count.\n\nAll tests pass.").claims[0].verdict == "unchecked"


@pytest.mark.parametrize(
    ("text", "owns_up"),
    [
        ("Removed `test_adds`.", True),
        ("Skip the flaky test for now", True),
        ("Drop test_shop.py", True),
        ("Remove the legacy shop", True),
        ("Removed test_empty.", False),
        ("Updated the tests.", False),
        ("No tests were removed.", False),
        ("- [ ] I removed a test", False),
        ("Remove the rounding. Added tests.", False),
    ],
)
def test_owning_up_is_about_that_test(text, owns_up):
    assert owns_up_to_losing(text, "test_adds test_shop.py", ["shop"]) is owns_up


def test_a_proof_informs_unless_the_definition_of_done_asks_for_one(repo, commit, git):
    commit(NEW_TEST)
    receipt = gate(repo, prove=True)
    states = {check.id: check.state for check in receipt.checks}
    assert (states["fails-without"], len(states), receipt.shuts_the_gate, receipt.headline) == (
        "fail",
        5,
        False,
        "pass",
    )
    commit({"sayso.toml": f"{CHECK}[done]\nprove = true\n"})
    assert gate(repo).shuts_the_gate


def test_findings_become_annotations_and_the_authors_words_no_commands(repo, commit, sayso, tmp_path):
    commit({"shop.py": BROKEN, "test_shop.py": SKIPPED})
    (tmp_path / "body").write_text("Tidy\n##[error]mine\n")
    done = sayso("gate", "--base", "main", "--annotate", "--description", tmp_path / "body", cwd=repo)
    before, _, after = done.stdout.partition("::stop-commands::")
    assert done.returncode == 1 and "\n::error file=test_shop.py,line=8,title=sayso%3A a failing test" in before
    assert "mine" not in before and after.endswith(f"::{after.partition(chr(10))[0]}::\n")
    commit({"test_shop.py": HEAD + EMPTY + ADDS})
    assert "::error file=test_shop.py,line=9," in sayso("gate", "--base", "main", "--annotate", cwd=repo).stdout
    assert "cannot be read" in sayso("gate", "--base", "main", "--description", "absent", cwd=repo).stderr


@given(*[st.text("a:,%\r\n\x1b=", max_size=8)] * 3)
def test_no_text_ends_a_workflow_command_or_adds_a_property(path, title, text):
    (line,) = workflow_commands([Annotation(path, 3, title, text, True)])
    assert len(line.splitlines()) == 1 and line.split("::")[1].count(",") == 2
