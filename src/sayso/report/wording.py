"""The words that the terminal, Markdown and page views share, so that all three say the same thing."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

from msgspec.structs import replace

from sayso.model.findings import Activity, CheckResult, Excerpt, Finding, Notice, Published, State, Verdict, Work
from sayso.model.text import count, listed, printable
from sayso.receipts.receipt import Receipt, timestamp

if TYPE_CHECKING:
    from sayso.receipts.verify import Verification

Tone = Literal["bad", "warn", "good", "quiet"]


class Mark(NamedTuple):
    """How a verdict or a state looks. The sign and the word carry the meaning; the tone only adds colour."""

    sign: str
    word: str
    tone: Tone

    def __str__(self) -> str:
        return f"{self.sign} {self.word}"


_MARKS = {
    mark.word: mark
    for mark in (
        Mark("✗", "contradicted", "bad"),
        Mark("!", "stale", "warn"),
        Mark("!", "pre-existing", "warn"),
        Mark("?", "unverified", "warn"),
        Mark("~", "partial", "warn"),
        Mark("✓", "verified", "good"),
        Mark("·", "unchecked", "quiet"),
        Mark("✗", "fail", "bad"),
        Mark("?", "not-run", "warn"),
        Mark("✓", "pass", "good"),
        Mark("·", "unchanged", "quiet"),
        Mark("✗", "failing", "bad"),
        Mark("?", "unknown", "quiet"),
        Mark("!", "untested", "warn"),
        Mark("✓", "proven", "good"),
        Mark("✓", "tested", "good"),
        Mark("✓", "valid", "good"),
        Mark("✗", "tampered", "bad"),
        Mark("?", "unsealed", "warn"),
        Mark("?", "needs-key", "warn"),
    )
}
_SENTENCES = {
    "contradicted": "The record contradicts what the agent said",
    "stale": "The code changed after it was checked",
    "pre-existing": "The agent took credit for what was already there",
    "unverified": "The agent made a claim that the record does not back",
    "fail": "A check failed",
    "not-run": "Not every check could run",
    "partial": "The record backs only part of what the agent said",
    "failing": "The code was left failing",
    "unknown": "The record does not show whether the changed code was tested",
    "untested": "The code was changed, and not all of it was tested since",
    "proven": "A test that failed before the change now passes",
    "tested": "The changed code was tested",
    "tampered": "This receipt, or the record behind it, was changed",
    "unsealed": "Nobody has signed this receipt",
    "needs-key": "This receipt was signed by a key that is not known here",
}
_WORST_FIRST = ("contradicted", "fail", "stale", "pre-existing", "not-run", "unverified")
_DEEDS = {"edit": "changed", "read": "read", "look": "looked:", "gap": "gap:"}
_EDITS = ("created", "wrote", "changed", "deleted")
_OUTCOMES = {"pass": "passed", "fail": "failed", "unknown": "outcome unknown"}

_CAUSES = {"assertion": "an assertion", "missing": "a missing name", "build": "the build", "error": "an error"}
NOT_CLAIMABLE = "Not every check ran, so not even the passing ones may be claimed."
SENT_BACK = "The agent was sent back to correct this answer."
PRIVACY = {
    "summary": "Privacy level summary: […] stands for what is left out, and files have their base names.",
    "hashes": "Privacy level hashes: all text is withheld.",
}


class Decision(NamedTuple):
    """What a reader needs in the first five seconds."""

    mark: Mark
    sentence: str
    counts: str


def mark(word: str) -> Mark:
    """The mark of a verdict, a state or a seal. A word from a later version gets a quiet one."""
    return _MARKS.get(word) or Mark("·", one_line(word, 20), "quiet")


def decision(receipt: Receipt, seal: "Verification | None" = None) -> Decision:
    """Worked out from the claims, the checks and the work, of which the headline names only one."""
    if seal and seal.is_broken:
        return Decision(mark(seal.status), _SENTENCES[seal.status], "Rely on nothing below. Its passes are left out.")
    counts = "; ".join(filter(None, (_claim_counts(receipt.all_claims), check_counts(receipt.checks))))
    if receipt.notices:
        counts = "; ".join(filter(None, (counts, count(len(receipt.notices), "notice"))))
    word, sentence = _conclusion(receipt)
    if seal and seal.status != "valid" and mark(word).tone == "good":  # anyone can edit it and sign it anew
        word, sentence = seal.status, _SENTENCES[seal.status]
    return Decision(mark(word), sentence, counts)


def believed(receipt: Receipt, seal: "Verification | None") -> Receipt:
    """What a view may show. Under a broken seal, that is nothing green."""
    if not seal or not seal.is_broken:
        return receipt
    doubt, backed = f"the receipt is {seal.status}", (Verdict.VERIFIED, Verdict.PARTIAL)
    is_green = bool(receipt.work and receipt.work.is_sound)

    def doubted(claims: Sequence[Finding]) -> tuple[Finding, ...]:
        return tuple(replace(c, verdict=Verdict.UNCHECKED, reason=doubt) if c.verdict in backed else c for c in claims)

    return replace(
        receipt,
        headline=Verdict.UNCHECKED.value if receipt.headline in (*backed, State.PASS) else receipt.headline,
        claimable=False,
        work=Work.UNKNOWN if is_green else receipt.work,
        work_reason=doubt if is_green else receipt.work_reason,
        claims=doubted(receipt.claims),
        published=tuple(replace(each, claims=doubted(each.claims)) for each in receipt.published),
        checks=tuple(check for check in receipt.checks if check.state is not State.PASS),
        excerpts=tuple(replace(each, state="unknown") if each.state == "pass" else each for each in receipt.excerpts),
    )


def shown_work(receipt: Receipt) -> Work | None:
    """None where there is nothing to tell: no code changed, or the receipt is older than the field."""
    return None if receipt.work is Work.UNCHANGED else receipt.work


def gate_facts(receipt: Receipt) -> list[str]:
    """The few things that a reviewer needs, the gravest first."""
    flags = [(claim, _flag_sentence(receipt, claim)) for claim in worst_first(receipt.flags)]
    unmet = [check for check in receipt.checks if check.state is not State.PASS]
    shutting = [f"{check.id}: {check.reason}" for check in unmet if check.required]
    shutting += [text for claim, text in flags if claim.verdict is Verdict.CONTRADICTED]
    others = [text for claim, text in flags if claim.verdict is not Verdict.CONTRADICTED]
    others += [*_remarks(receipt.checks), *(notice.text for notice in receipt.notices)]
    ran = _passes(receipt.checks)
    return [*shutting, *others, *ran][:3] if shutting else [*ran, *others][:3]


def _remarks(checks: Sequence[CheckResult]) -> list[str]:
    """What the checks that only inform have found."""
    failed = [f"{check.id}: {check.reason}" for check in checks if not check.required and check.state is State.FAIL]
    telling = (check for check in checks if check.id == "fails-without" or check.evidence.get("changed"))
    return failed + [check.reason for check in telling if check.state is State.PASS]


def _passes(checks: Sequence[CheckResult]) -> list[str]:
    passed = [check for check in checks if check.type == "declared" and check.state is State.PASS]
    tests = sum(number for check in passed if isinstance(number := check.evidence.get("tests_passed"), int))
    line = f"Passed: {listed([check.id for check in passed])}" + f" ({count(tests, 'test')})" * bool(tests)
    return [line] * bool(passed)


def _flag_sentence(receipt: Receipt, claim: Finding) -> str:
    quote = f"“{one_line(claim.text, 120)}” {origin(receipt, claim)}"
    return f"{quote.rstrip()} is {claim.verdict}: {claim.reason}"


def _gate_conclusion(receipt: Receipt) -> tuple[str, str]:
    if receipt.shuts_the_gate:
        return "fail", "The gate is shut"
    told = receipt.flags or receipt.notices or any(check.state is State.FAIL for check in receipt.checks)
    return "pass", "The gate is open" + ", and there is more to know" * bool(told)


def _conclusion(receipt: Receipt) -> tuple[str, str]:
    if receipt.kind == "gate":
        return _gate_conclusion(receipt)
    troubles = {claim.verdict.value for claim in receipt.flags if not claim.minor}
    troubles |= {check.state.value for check in receipt.checks if check.required}
    if worst := next((word for word in _WORST_FIRST if word in troubles), None):
        return worst, _SENTENCES[worst]
    if receipt.flags:
        return worst_first(receipt.flags)[0].verdict, "The agent got a detail wrong"
    if receipt.work is Work.FAILING:
        return receipt.work, _SENTENCES[receipt.work]
    if any(claim.verdict is Verdict.PARTIAL for claim in receipt.all_claims):
        return "partial", _SENTENCES["partial"]
    if receipt.work and not receipt.work.is_sound:
        return receipt.work, _SENTENCES[receipt.work]
    return _unproblematic(receipt)


def _unproblematic(receipt: Receipt) -> tuple[str, str]:
    if receipt.kind == "proof":
        return "pass", "The change is what makes the tests pass"
    if optional := next((s for s in State if s is not State.PASS and any(c.state is s for c in receipt.checks)), None):
        return optional, "Nothing required is amiss, but an optional check did not pass"
    if any(claim.verdict is Verdict.VERIFIED for claim in receipt.all_claims):
        if receipt.notices:
            return "verified", "The record backs the claims, but there is more to know"
        return "verified", "The record backs every claim that could be checked"
    if receipt.checks:
        return "pass", "Every check passed"
    if work := shown_work(receipt):
        return work, _SENTENCES[work]
    return "unchecked", "There was nothing to check"


def _claim_counts(claims: Sequence[Finding]) -> str:
    found = Counter(claim.verdict for claim in claims)
    return _breakdown("claim", [(verdict, found[verdict]) for verdict in Verdict])


def check_counts(checks: Sequence[CheckResult]) -> str:
    found = Counter(check.state for check in checks)
    words = {State.FAIL: "failed", State.STALE: "stale", State.NOT_RUN: "not run", State.PASS: "passed"}
    # After a colon, "1 failed, 1 passed" in an agent's shell would be read as the summary of a test run.
    return _breakdown("check", [(word, found[state]) for state, word in words.items()], "{} ({})")


def _breakdown(noun: str, rows: list[tuple[str, int]], form: str = "{}: {}") -> str:
    total = sum(number for _, number in rows)
    parts = ", ".join(f"{number:,} {word}" for word, number in rows if number)
    return form.format(count(total, noun), parts) if total else ""


def rate(part: int, whole: int) -> str:
    """A share with the counts behind it, as in "3 of 40 (7.5%)"."""
    return f"{part:,} of {whole:,} ({part / whole:.1%})" if whole else "0 of 0"


def one_line(text: str, limit: int = 2000) -> str:
    """Safe to print, on one line, and cut with an ellipsis at `limit`."""
    line = " ".join(printable(text).split())
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"


def when(stamp: str) -> str:
    return one_line(f"{stamp[:10]} {stamp[11:16]} UTC") if stamp else ""


def clock(seconds: float) -> str:
    """The time of day in UTC; empty where it is not known."""
    if not 0 < seconds < 2**37:
        return ""
    minutes, second = divmod(int(seconds) % 86400, 60)
    return f"{minutes // 60:02}:{minutes % 60:02}:{second:02}"


def other_day(seconds: float, receipt: Receipt) -> str:
    """The date of an event, unless it is the receipt's."""
    day = timestamp(seconds)[:10]
    return "" if day == (receipt.ended or receipt.started)[:10] else day


def folder_name(path: str) -> str:
    return short_names([path])[path]


def short_names(paths: Sequence[str]) -> dict[str, str]:
    """For each folder, as much of its end as tells it from the others."""
    parts = {path: path.replace("\\", "/").rstrip("/").split("/") for path in paths}
    names = {}
    for path, own in parts.items():
        ends = (own[-depth:] for depth in range(1 + own[-1].isdecimal(), len(own)))  # worktrees are often numbered
        end = next((end for end in ends if sum(each[-len(end) :] == end for each in parts.values()) == 1), None)
        names[path] = "/".join(end) if end else path
    return names


def byline(receipt: Receipt) -> str:
    """Who, where and when."""
    turn = f"turn {receipt.turn}" if receipt.turn else receipt.commit and f"commit {receipt.commit[:12]}"
    parts = (receipt.host, receipt.model, folder_name(receipt.project), turn, when(receipt.ended or receipt.started))
    return " · ".join(one_line(part, 60) for part in parts if part)


def subject(receipt: Receipt) -> str:
    """What the receipt is about: the request, the plan, or the checks."""
    if receipt.plan:
        return f"Plan {receipt.plan.name} on {receipt.plan.target}"
    if receipt.kind == "turn" or receipt.request:
        return receipt.request
    return f"{receipt.kind.capitalize()}: {', '.join(check.id for check in receipt.checks)}"


def speaker(receipt: Receipt) -> str:
    return "author" if receipt.kind == "gate" else "agent"


def origin(receipt: Receipt, claim: Finding) -> str:
    """Where a claim was made, if not in the message."""
    source = receipt.source_of(claim)
    return f"in {published_name(source)}" if source else ""


def published_name(text: Published) -> str:
    return f"the message of {one_line(text.commit[:7])}" if text.commit else f"a {text.medium.noun}"


def refusals(receipt: Receipt) -> list[str]:
    return [
        f"sayso stopped {published_name(each)}: “{one_line(claim.text, 120)}” was {claim.verdict}"
        for each in receipt.published
        for claim in worst_first(each.claims)[:1]
        if each.refused
    ]


def gravity(claim: Finding) -> tuple[bool, bool, int]:
    """Lower is worse. A wrong detail ranks after every other flag."""
    return not claim.verdict.is_flag, claim.minor, list(Verdict).index(claim.verdict)


def worst_first(claims: Iterable[Finding]) -> list[Finding]:
    return sorted(claims, key=gravity)


def checks_in_order(receipt: Receipt) -> list[CheckResult]:
    """Those that did not run come first: they are the easiest to mistake for a pass."""
    if receipt.kind == "proof":
        return list(receipt.checks)
    order = (State.NOT_RUN, State.FAIL, State.STALE, State.PASS)
    return sorted(receipt.checks, key=lambda check: order.index(check.state))


def incomplete(receipt: Receipt) -> bool:
    counted = (check for check in receipt.checks if check.required or check.type not in ("proof", "tests"))
    return any(check.state is State.NOT_RUN for check in counted)


def proof(check: CheckResult) -> str:
    """What a pass lets you say. Beside any other state it must not read as a fact."""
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


def value_text(value: object) -> str:
    return value if isinstance(value, str) and value.strip() else json.dumps(value, ensure_ascii=False, default=str)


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


def detail(excerpt: Excerpt) -> str:
    """The excerpt's line, unless its verb has said that already."""
    return "" if excerpt.line == deed(excerpt) else excerpt.line


def outcome(excerpt: Excerpt) -> str:
    if excerpt.state == "pass" and excerpt.kind != "run":
        return "succeeded"
    return _OUTCOMES.get(excerpt.state, "")


def activity_line(activity: Activity) -> str:
    failed = f" ({activity.failed_commands:,} failed)" if activity.failed_commands else ""
    parts = (
        (activity.calls, count(activity.calls, "tool call")),
        (activity.commands, count(activity.commands, "command") + failed),
        (activity.files_written, count(len(activity.files_written), "file") + " written"),
        (activity.files_read, count(len(activity.files_read), "file") + " read"),
        (activity.remote_hosts, count(len(activity.remote_hosts), "remote host")),
        (activity.tokens, count(activity.tokens, "token")),
    )
    return ", ".join(text for present, text in parts if present)


def whereabouts(receipt: Receipt) -> str:
    """Where to read more: the transcript, or the command that shows a stored receipt."""
    if receipt.capture.mode == "transcript":
        return receipt.capture.source
    return f"sayso show {receipt.id[:8]}"
