"""The marks, names, times and short phrases that the terminal, Markdown and page views share."""

import json
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from sayso.model.findings import Activity, Finding, Published, Verdict
from sayso.model.text import count, printable
from sayso.receipts.brief import BriefClaim
from sayso.receipts.receipt import Receipt, timestamp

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

PRIVACY = {
    "summary": "Privacy level summary: […] stands for what is left out, and files have their base names.",
    "hashes": "Privacy level hashes: all text is withheld.",
}


def mark(word: str) -> Mark:
    """The mark of a verdict, a state or a seal. A word from a later version gets a quiet one."""
    return _MARKS.get(word) or Mark("·", one_line(word, 20), "quiet")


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
    if receipt.kind == "proof":
        seen = receipt.checks[0].evidence if receipt.checks else {}
        return "Proof" + (f" against {seen['base']}" if "base" in seen else "")
    return f"{receipt.kind.capitalize()}: {', '.join(check.id for check in receipt.checks)}"


def speaker(receipt: Receipt) -> str:
    return "author" if receipt.kind == "gate" else "agent"


def origin(receipt: Receipt, claim: Finding) -> str:
    """Where a claim was made, if not in the message."""
    source = receipt.source_of(claim)
    return f"in {published_name(source)}" if source else ""


def published_name(text: Published) -> str:
    return f"the message of {one_line(text.commit[:7])}" if text.commit else f"a {text.medium.noun}"


def gravity(claim: Finding | BriefClaim) -> tuple[bool, bool, int]:
    """Lower is worse. A wrong detail ranks after every other flag."""
    return not claim.verdict.is_flag, claim.minor, list(Verdict).index(claim.verdict)


def worst_first(claims: Iterable[Finding]) -> list[Finding]:
    return sorted(claims, key=gravity)


def value_text(value: object) -> str:
    return value if isinstance(value, str) and value.strip() else json.dumps(value, ensure_ascii=False, default=str)


def activity_line(activity: Activity) -> str:
    failed = f" ({activity.failed_commands:,} failed)" if activity.failed_commands else ""
    parts = (
        (activity.calls, count(activity.calls, "tool call")),
        (activity.commands, count(activity.commands, "command") + failed),
        (activity.files_written, count(len(activity.files_written), "file") + " changed"),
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
