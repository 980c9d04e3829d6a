"""The events and observations that a view shows under a claim or a check."""

from collections.abc import Iterable, Sequence

from sayso.model.findings import CheckResult, Excerpt, Finding, Notice, State, Verdict
from sayso.receipts.receipt import Receipt
from sayso.report.wording import one_line, value_text

_DEEDS = {"edit": "changed", "read": "read", "look": "sayso looked for", "gap": "gap:"}
_SOUGHT = {
    "exists": "",
    "contains": "the text",
    "lines": "the text",
    "uncommitted": "uncommitted changes",
    "untracked": "untracked files",
    "unpushed": "unpushed commits",
}
_EDITS = ("created", "wrote", "changed", "deleted")
_OUTCOMES = {"pass": "passed", "fail": "failed", "unknown": "outcome unknown"}
_CAUSES = {"assertion": "an assertion", "missing": "a missing name", "build": "the build", "error": "an error"}


def checks_in_order(receipt: Receipt) -> list[CheckResult]:
    """Those that did not run come first: they are the easiest to mistake for a pass."""
    if receipt.kind == "proof":
        return list(receipt.checks)
    order = (State.NOT_RUN, State.FAIL, State.STALE, State.PASS)
    return sorted(receipt.checks, key=lambda check: order.index(check.state))


def proof(check: CheckResult) -> str:
    """What a pass lets you say. Beside any other state it must not read as a fact."""
    if check.type == "proof" and check.reason:
        return ""  # its reason says the same, with the names
    return check.proves if check.state is State.PASS else f"Not proven: {check.proves}"


def observations(check: CheckResult) -> list[tuple[str, str]]:
    """What a check that did not pass expected and saw, as labels and values. Of a proof, what it ran and found."""
    if check.type == "proof":
        return [(name, one_line(value_text(value), 500)) for name, value in _of_a_proof(check)]
    if check.state is State.PASS:
        return []
    rows: list[tuple[str, object]] = [
        (name, check.evidence[name]) for name in ("expected", "observed") if name in check.evidence
    ]
    mismatches = check.evidence.get("mismatches") or []
    listed = mismatches if isinstance(mismatches, list | tuple) else [mismatches]
    rows += [("mismatch", each) for each in listed if each != check.reason]
    return [(name, one_line(value_text(value), 500)) for name, value in rows]


def _of_a_proof(check: CheckResult) -> list[tuple[str, object]]:
    rows: list[tuple[str, object]] = [
        (name, check.evidence[name]) for name in ("command", "base") if name in check.evidence
    ]
    tests = check.evidence.get("tests")
    for test in (each for each in tests if isinstance(each, dict)) if isinstance(tests, list) else ():
        cause = f" ({_CAUSES[cause]})" if (cause := str(test.get("cause"))) in _CAUSES else ""
        told = f"{test.get('name')}: {test.get('now')} now, {test.get('without')} without the change{cause}"
        rows.append((f"{one_line(str(test.get('kind')), 10)} test", told))
    return rows


def distinct(excerpts: Iterable[Excerpt], state: str = "fail") -> list[Excerpt]:
    """One for each command or file of an event. `cargo test` can build, yet fail its tests: `state` wins."""
    kept: dict[tuple[int, str], Excerpt] = {}
    for excerpt in excerpts:
        key = excerpt.event, excerpt.title
        if key not in kept or excerpt.state == state or (not kept[key].state and detail(excerpt)):
            kept[key] = excerpt
    return list(kept.values())


def cited(receipt: Receipt, by: Finding | Notice) -> list[Excerpt]:
    wanted = set(by.evidence)
    rests_on_a_pass = isinstance(by, Finding) and by.verdict in (Verdict.VERIFIED, Verdict.PARTIAL, Verdict.STALE)
    return distinct((each for each in receipt.excerpts if each.event in wanted), "pass" if rests_on_a_pass else "fail")


def abridged(excerpts: Sequence[Excerpt]) -> Sequence[Excerpt]:
    """Three at most, for the short views: how it began, and how it ended."""
    return excerpts if len(excerpts) <= 3 else [*excerpts[:2], excerpts[-1]]


def deed(excerpt: Excerpt) -> str:
    """The verb before an excerpt's title."""
    if excerpt.kind == "edit" and excerpt.line in _EDITS:
        return excerpt.line
    return _DEEDS.get(excerpt.kind, "ran")


def title(excerpt: Excerpt) -> str:
    """What follows the verb. A look is stored as the name of a question, then its subject."""
    ask, _, subject = excerpt.title.partition(" ")
    if excerpt.kind != "look" or ask not in _SOUGHT:
        return excerpt.title
    return f"{_SOUGHT[ask]} {'on ' * bool(subject and ask == 'unpushed')}{subject}".strip()


def detail(excerpt: Excerpt) -> str:
    """The excerpt's line, unless its verb has said that already."""
    return "" if excerpt.line == deed(excerpt) else excerpt.line


def outcome(excerpt: Excerpt) -> str:
    if excerpt.state == "pass" and excerpt.kind != "run":
        return "succeeded"
    return _OUTCOMES.get(excerpt.state, "")
