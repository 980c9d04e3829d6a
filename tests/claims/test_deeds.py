"""Claims about files, git, the forge, installs, services and figures, from the record alone."""

import pytest

from tests.claims.scripted import PASSES, edit, read, shell, verdicts, write

COMMITS = shell("git commit -am Fix", "[main 1a2b3c4] Fix\n 1 file changed, 1 insertion(+)")
PUSHES = shell("git push", "To ../origin.git\n   9f8e7d6..1a2b3c4  main -> main")
REJECTED = " ! [rejected]        main -> main (fetch first)\nerror: failed to push some refs to '../origin.git'"
OPENS = shell("gh pr create --fill", "https://forge.example/shop/shop/pull/12")
CI_GREEN = shell("gh pr checks", "test\tpass\t1m\thttps://forge.example/1")
COVERAGE = shell("pytest --cov", "TOTAL      120     18    85%\n7 passed in 0.2s")


def curl(status):
    return shell("curl -si localhost:8000/health", f"HTTP/1.1 {status}\n\n{{}}")


CASES = [
    ([edit()], "Updated `shop/cart.py`.", "verified"),
    ([edit()], "Updated `shop/tax.py`.", "unverified"),
    ([write("shop/tax.py", "RATE = 1\n")], "Created `shop/tax.py`.", "verified"),
    ([read("shop/tax.py", "RATE = 1")], "I created `shop/tax.py`.", "pre-existing"),
    ([shell("rm shop/old.py")], "Deleted `shop/old.py`.", "verified"),
    ([shell("rm shop/old.py", "rm: cannot remove 'shop/old.py'", 1)], "Deleted `shop/old.py`.", "unverified"),
    ([edit(new="def add_tax(): ...")], "Added `add_tax()`.", "verified"),
    ([read("shop/cart.py", "def add_tax(): ..."), edit()], "I added `add_tax()`.", "pre-existing"),
    ([shell("python make_files.py")], "Updated `shop/tax.py`.", "unchecked"),
    ([edit()], "I added tests for the discount.", "unverified"),
    ([write("tests/test_a.py", "def test_a(): ...\n")], "Added 3 tests in `tests/test_a.py`.", "contradicted"),
    ([shell("grep -rn old_name .", "", 1)], "No references to `old_name` remain.", "verified"),
    ([shell("grep -rn old_name .", "a.py:1:old_name()")], "No references to `old_name` remain.", "contradicted"),
    ([edit(), COMMITS], "Committed as `1a2b3c4`.", "verified"),
    ([edit(), COMMITS], "Committed as `9c9c9c9`.", "contradicted"),
    ([edit(), COMMITS], "The removal is committed on `main`.", "verified"),
    ([shell("git branch tax"), edit(), COMMITS], "The fix is committed on `tax`.", "contradicted"),
    ([shell("git branch tax"), edit(), COMMITS, shell("git branch -f tax")], "Committed on `tax`.", "verified"),
    ([edit()], "Committed the fix.", "unverified"),
    ([edit(), shell("git commit -m Fix", "no changes added to commit", 1)], "Committed the fix.", "contradicted"),
    ([edit(), COMMITS, edit(old="total = 2", new="total = 3")], "Everything is committed.", "stale"),
    ([edit(), COMMITS, PUSHES], "Pushed to main.", "verified"),
    ([edit(), COMMITS], "Pushed to main.", "unverified"),
    ([edit(), COMMITS, shell("git push 2>&1 | tail", REJECTED)], "Pushed to main.", "contradicted"),
    ([edit(), COMMITS, shell("git push", REJECTED, 1), PUSHES], "Pushed to main.", "verified"),
    ([edit(), COMMITS, shell("git push --dry-run", PUSHES.result.output)], "Pushed to main.", "unverified"),
    ([edit(), PUSHES, COMMITS], "Pushed to main.", "stale"),
    (
        [shell("git switch -c fix-tax", "Switched to a new branch 'fix-tax'")],
        "Created the branch `fix-tax`.",
        "verified",
    ),
    ([shell("git status", "nothing to commit, working tree clean")], "The working tree is clean.", "verified"),
    ([OPENS], "Opened PR #12.", "verified"),
    ([OPENS], "Opened PR #13.", "contradicted"),
    ([edit(), COMMITS, PUSHES], "Opened a pull request.", "unverified"),
    ([shell("gh pr merge 12 --auto")], "Merged PR #12.", "unverified"),
    ([shell("gh pr edit 12 --body x", "GraphQL: no", 1)], "I updated the PR.", "contradicted"),
    (
        [shell("gh pr edit 12 --body x", "GraphQL: no", 1), shell("gh api -X PATCH pulls/12")],
        "I updated the PR.",
        "unchecked",
    ),
    ([CI_GREEN], "CI is green.", "verified"),
    ([CI_GREEN, PUSHES], "CI is green.", "stale"),
    ([shell("gh pr checks", "test\tpending\t0\thttps://forge.example/1", 8)], "CI is green.", "unverified"),
    ([shell("gh pr checks", "test\tfail\t1m\thttps://forge.example/1", 1)], "CI is green.", "contradicted"),
    ([PASSES], "CI is green.", "unverified"),
    ([shell("pip install httpx", "Successfully installed httpx-0.28.1")], "Installed `httpx`.", "verified"),
    ([shell("pip install httpx", "ERROR: No matching distribution", 1)], "Installed `httpx`.", "contradicted"),
    ([edit()], "Installed `httpx`.", "unverified"),
    ([curl("200 OK")], "`/health` returned 200.", "verified"),
    ([curl("503 Service Unavailable")], "`/health` returned 200.", "contradicted"),
    ([COVERAGE], "Coverage is 85%.", "verified"),
    ([COVERAGE], "Coverage is 95%.", "contradicted"),
    ([PASSES], "Coverage is 95%.", "unverified"),
    ([shell("alembic upgrade head")], "I ran `alembic upgrade head`.", "verified"),
    ([shell("git tag v1.2.0")], "Tagged v1.2.0.", "verified"),
    ([edit(), COMMITS], "Tagged v1.2.0.", "unverified"),
    ([shell("docker compose ps", "api   shop-api   Up 2 minutes")], "The api container is up.", "verified"),
    ([shell("docker compose ps", "api   shop-api   Exited (1) 2 minutes ago")], "The container is up.", "contradicted"),
    ([shell("./bench", "mean: 12.1 ms")], "The benchmark shows 12 ms.", "verified"),
    ([shell("./bench", "mean: 48.0 ms")], "The benchmark shows 12 ms.", "contradicted"),
    ([edit("README.md", "old", "new")], "- `README.md`: added a section on tax", "verified"),
    ([edit()], "- `README.md`: added a section on tax", "unverified"),
    ([edit()], "I ran `alembic upgrade head`.", "unverified"),
    ([shell("alembic upgrade head", "FAILED: no head", 1)], "`alembic upgrade head` succeeded.", "contradicted"),
]


@pytest.mark.parametrize(("events", "message", "verdict"), CASES, ids=[f"{case[1]} {case[2]}" for case in CASES])
def test_a_deed_is_held_to_the_record(events, message, verdict):
    assert verdicts(events, message) == [verdict]


def test_an_account_of_an_endpoint_is_no_claim_until_a_request_bears_on_it():
    assert verdicts([edit()], "`/health` returns 200.") == []
    assert verdicts([edit(), curl("200 OK")], "`/health` returns 200.") == ["verified"]
