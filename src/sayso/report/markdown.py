"""A receipt as Markdown, for a pull request. What the user typed to the agent is never in it."""

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from sayso.model.findings import Verdict
from sayso.receipts.receipt import Receipt
from sayso.report import conclusion, grounds, wording

if TYPE_CHECKING:
    from sayso.receipts.verify import Verification

_ROWS = 40  # keeps a comment readable, and well under the size that a forge accepts
_ESCAPES = str.maketrans(
    {"&": "&amp;", "<": "&lt;", ">": "&gt;", "|": "&#124;"} | {mark: "\\" + mark for mark in "\\`*_[]~#$"}
)
# A forge finds mentions, issue numbers, emoji and bare addresses after it has undone backslashes.
# Only a character in between stops them: a zero-width space.
_FORGE_LINK = re.compile(r"(?<=[@#])(?=\S)|(?<=:)(?=//|[\w+-]{1,40}:)|(?<=www)(?=\.)|(?<=\bgh)(?=-\d)", re.IGNORECASE)
_BLOCK_START = re.compile(r"^(?=[-+=])|^\d{1,9}(?=[.)](?: |$))")


def escape(text: str) -> str:
    """Text on one line that stays text: no link, image, HTML, mention, emphasis, list or end of a table cell."""
    plain = _FORGE_LINK.sub("\u200b", wording.one_line(text))
    return _BLOCK_START.sub(r"\g<0>\\", plain.translate(_ESCAPES))


def receipt_markdown(receipt: Receipt, seal: "Verification | None" = None) -> str:
    return "\n\n".join(filter(None, _blocks(conclusion.believed(receipt, seal), seal))) + "\n"


def _blocks(receipt: Receipt, seal: "Verification | None") -> Iterator[str]:
    mark, sentence, counts = conclusion.decision(receipt, seal)
    yield f"### {mark.sign} {sentence}"
    if receipt.kind == "gate":
        yield bullets([cut(fact) for fact in conclusion.gate_facts(receipt)], 3)
    yield " · ".join(filter(None, (f"**{mark.word.capitalize()}**", counts)))
    if seal and seal.status != "valid":
        yield f"**Seal {seal.status}:** {escape(seal.reason)}"
    if work := conclusion.shown_work(receipt):
        yield " · ".join(filter(None, (f"**Work:** {badge(work)}", cut(receipt.work_reason))))
    if receipt.kind == "gate":
        yield cut(receipt.request)
    if receipt.plan:
        yield f"{cut(wording.subject(receipt))}, revision {cut(receipt.plan.revision)}"
    if receipt.sent_back:
        yield conclusion.SENT_BACK
    if conclusion.incomplete(receipt):
        yield f"**{conclusion.NOT_CLAIMABLE}**"
    yield table(("State", "Check", "A pass shows", "What happened"), list(_check_rows(receipt)))
    yield table(("Verdict", f"The {wording.speaker(receipt)} said", "The record shows"), list(_claim_rows(receipt)))
    yield _list("Also worth knowing", [notice.text for notice in receipt.notices])
    if touched := wording.activity_line(receipt.activity):
        yield f"**Touched:** {touched}"
    yield _list("This does not prove", receipt.does_not_prove)
    yield wording.PRIVACY.get(receipt.privacy, "")
    footer = (f"sayso receipt {receipt.id}", f"seal {seal.status}" if seal else "", wording.byline(receipt))
    yield f"<sub>{escape(' · '.join(filter(None, footer)))}</sub>"


def _claim_rows(receipt: Receipt) -> Iterator[tuple[str, ...]]:
    for claim in wording.worst_first(receipt.all_claims):
        if claim.verdict is Verdict.UNCHECKED:
            continue
        shown = [cut(claim.reason)]
        for excerpt in grounds.abridged(grounds.cited(receipt, claim)) if claim.verdict.is_flag else ():
            line = f" → {cut(detail, 160)}" if (detail := grounds.detail(excerpt)) else ""
            shown.append(
                f"<sub>event {excerpt.event}: {grounds.deed(excerpt)} {cut(grounds.title(excerpt), 160)}{line}</sub>"
            )
        where = f"<br><sub>{origin}</sub>" if (origin := cut(wording.origin(receipt, claim))) else ""
        yield badge(claim.verdict), cut(claim.text) + where, "<br>".join(shown)


def _check_rows(receipt: Receipt) -> Iterator[tuple[str, ...]]:
    for check in grounds.checks_in_order(receipt):
        seen = [cut(check.reason), *(f"{name}: {cut(value)}" for name, value in grounds.observations(check)[:5])]
        name = cut(check.id) + ("" if check.required else " (optional)")
        yield badge(check.state), name, cut(check.proves), "<br>".join(filter(None, seen))


def badge(word: str) -> str:
    mark = wording.mark(word)
    text = f"{mark.sign}&nbsp;{mark.word}"
    return text if mark.tone == "good" else f"**{text}**"


def table(header: tuple[str, ...], rows: list[tuple[str, ...]]) -> str:
    if not rows:
        return ""
    lines = [f"| {' | '.join(row)} |" for row in (header, ("---",) * len(header), *rows[:_ROWS])]
    return "\n".join(lines) + (f"\n\nAnd {len(rows) - _ROWS:,} more." if len(rows) > _ROWS else "")


def bullets(rows: Sequence[str], most: int) -> str:
    """The rows are Markdown already."""
    return "\n".join(f"- {row}" for row in (*rows[:most], *[f"And {len(rows) - most:,} more"] * (len(rows) > most)))


def _list(title: str, items: Sequence[str]) -> str:
    return f"**{title}**\n\n" + "\n".join(f"- {escape(item)}" for item in items) if items else ""


def cut(text: str, limit: int = 300) -> str:
    return escape(wording.one_line(text, limit))
