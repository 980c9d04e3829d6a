"""Receipts for the views to show."""

from datetime import UTC, datetime

import msgspec

from sayso.model.findings import Activity, CheckResult, Excerpt, Finding, Kind, Notice, State, Verdict
from sayso.receipts.receipt import Capture, PlanRun, Receipt, claimable, headline, receipt_id, timestamp

NOON = datetime(2026, 3, 2, 12, tzinfo=UTC).timestamp()
MESSAGE = (
    "Fixed the rounding in shop/cart.py, so totals now use Decimal.\n\n"
    "- All 7 tests pass\n- ruff is clean\n\nCheckout should feel faster too."
)
HOSTILE = (
    '"><script>alert(1)</script><img src=x onerror=alert(1)></title></svg></style> [bold red]rich[/] :smile: '
    "[link](http://127.0.0.1:9/a) ![i](http://127.0.0.1:9/b) www.example.com @octocat #12 | `<img src=x>` {{ 7*7 }}"
    "\x1b]0;title\x07\x1b[2J\x9b1m\u202e\r\x00\n# Heading"
)


def claim(text, verdict, reason="a reason", evidence=(), kind=Kind.TESTS, message=MESSAGE, minor=False):
    start = message.index(text)
    return Finding((start, start + len(text)), text, kind, Verdict(verdict), reason, tuple(evidence), minor)


def receipt(claims=(), checks=(), kind="turn", **fields):
    fields = {"ended": timestamp(NOON + 200)} | fields
    return Receipt(
        id=fields.pop("id", None) or receipt_id(claims, checks, fields),
        kind=kind,
        headline=headline(claims, checks),
        claimable=claimable(claims, checks),
        claims=tuple(claims),
        checks=tuple(checks),
        **fields,
    )


def turn(*verdicts, **fields):
    """A turn with one claim of each verdict given."""
    claims = [claim("All 7 tests pass", verdict) for verdict in verdicts]
    return receipt(claims, **{"message": MESSAGE, "host": "codex", "project": "/src/shop"} | fields)


def stale_turn():
    return receipt(
        [
            claim("Fixed the rounding in shop/cart.py", "verified", "shop/cart.py was changed", [15], Kind.FILE),
            claim("All 7 tests pass", "stale", "pytest passed, then shop/cart.py changed", [12, 15]),
            claim("ruff is clean", "verified", "ruff passed", [17], Kind.LINT),
            claim("Checkout should feel faster too", "unchecked", "there is nothing to test", [], Kind.OTHER),
        ],
        host="claude-code",
        model="model-a",
        session="5b1f0c52",
        turn=3,
        project="/src/shop",
        tree="4b825dc642cb6eb9a060e54bf8d69288fbee4904",
        request="The cart total is off by a cent on some orders. Fix it and make sure the tests pass.",
        message=MESSAGE,
        notices=(Notice("tests-weakened", "tests/test_cart.py lost an assertion", (10,)),),
        excerpts=(
            Excerpt(6, NOON + 20, "run", "pytest -q", "1 failed, 6 passed in 0.21s", "fail"),
            Excerpt(8, NOON + 61, "edit", "shop/cart.py"),
            Excerpt(10, NOON + 75, "edit", "tests/test_cart.py"),
            Excerpt(12, NOON + 90, "run", "pytest -q | tail -3", "7 passed in 0.19s", "pass"),
            Excerpt(15, NOON + 140, "edit", "shop/cart.py"),
            Excerpt(17, NOON + 170, "run", "ruff check .", "All checks passed!", "pass"),
        ),
        activity=Activity(
            calls=9,
            tools={"Bash": 4, "Edit": 3, "Read": 2},
            commands=4,
            failed_commands=1,
            files_written=("shop/cart.py", "tests/test_cart.py"),
            files_read=("shop/cart.py", "shop/tax.py"),
            tokens=18250,
        ),
        does_not_prove=("That the tests are the right ones.", "That the change does what was asked."),
        capture=Capture("live", "", 18, "9f2c" * 16, "the agent's user can read the key"),
    )


def long_turn():
    """2,000 calls, of which a receipt keeps 200."""
    excerpts = [
        Excerpt(20 * n, 0, "run", "pytest -q", "a summary", "pass" if n % 8 == 0 else "fail")
        if n % 4 == 0 and n <= 160
        else Excerpt(20 * n, 0, "edit", f"shop/deep/down/in/the/tree/module_{n}.py")
        for n in range(1, 201)
    ]
    files = tuple(excerpt.title for excerpt in excerpts if excerpt.kind == "edit")
    return receipt(
        [claim("All 7 tests pass", "stale", "pytest passed, then 40 files changed", [3200, 3220])],
        message=MESSAGE,
        request="Port the shop. " * 40,
        excerpts=tuple(excerpts),
        activity=Activity(calls=2000, commands=900, files_written=files),
    )


def plan_run(*states, revision="sha256:c8a6f5906bd3029a"):
    checks = {
        "pass": CheckResult("up", State.PASS, "http_status", "The service answers", evidence={"observed": 200}),
        "fail": CheckResult(
            "rows",
            State.FAIL,
            "csv_stats",
            "The export is whole",
            "The row count differs",
            evidence={"expected": {"rows": 194}, "observed": {"rows": 193}, "mismatches": ["rows: 193, not 194"]},
        ),
        "not-run": CheckResult(
            "smoke", State.NOT_RUN, "command_exit", "A user can log in", "Commands are off; pass --allow-commands"
        ),
    }
    return receipt(
        checks=[checks[state] for state in states],
        kind="plan",
        plan=PlanRun("nightly-export", revision, "local", "local-artifacts", {}),
        does_not_prove=("That the rows are true.",),
    )


def hostile_turn():
    """Markup in every field that holds text."""
    text = HOSTILE
    findings = [Finding((0, 40), text, Kind.TESTS, verdict, text, (1, 2)) for verdict in Verdict]
    evidence = {"expected": text, "observed": [text], "mismatches": [text], text: {text: text}}
    names = ("id", "started", "ended", "host", "model", "session", "project", "machine", "tree", "request", "message")
    made = receipt(
        findings,
        [CheckResult(text, state, text, text, text, evidence=evidence) for state in State],
        notices=(Notice(text, text, (1,)),),
        excerpts=(Excerpt(1, -1, "run", text, text, "pass"), Excerpt(2, 1e99, "edit", text, text, text)),
        activity=Activity(1, {text: 1}, 1, 1, (text,), (text,), (text,), (text,)),
        plan=PlanRun(text, text, text, text, {text: text}),
        capture=Capture("transcript", text, 2, text, text),
        does_not_prove=(text,),
        **dict.fromkeys(names, text),
    )
    inspector = msgspec.structs.replace(made.inspector, name=text, version=text, rules=text)
    return msgspec.structs.replace(made, headline=text, inspector=inspector)
