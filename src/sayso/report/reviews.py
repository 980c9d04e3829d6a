"""Flags under review, in a terminal."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from rich.console import Console
from rich.text import Text

from sayso.receipts.receipt import Receipt
from sayso.report import wording
from sayso.report.terminal import print_claim, say
from sayso.report.wording import one_line

if TYPE_CHECKING:
    from sayso.store.store import Review

_AROUND = 160  # characters of the message on each side of the claim


def print_flag(console: Console, receipt: Receipt, number: int, reviews: Iterable["Review"]) -> None:
    """Claim `number` of the receipt, counted from 1, with what a ruling needs: the words around it and the evidence."""
    claim = receipt.all_claims[number - 1]
    whole = source.text if (source := receipt.source_of(claim)) else receipt.message
    title = Text(f"{one_line(receipt.id[:8])} claim {number}", "bold")
    say(console, Text.assemble(title, (f"  {wording.byline(receipt)}", "dim")))
    start, end = max(claim.span[0] - _AROUND, 0), claim.span[1] + _AROUND
    said = "…" * bool(start) + whole[start:end] + "…" * (end < len(whole))
    for label, text in (("asked", one_line(receipt.request, 200)), ("said", one_line(said, 700))):
        if text:
            say(console, text, Text(f"  {label:<6}│ ", "dim"), Text(f"{'':8}│ ", "dim"))
    print_claim(console, receipt, claim)
    for review in reviews:
        print_review(console, review)


def print_review(console: Console, review: "Review") -> None:
    by = f" ({one_line(review.by, 60)})" if review.by else ""
    who = f"A model's opinion{by}" if review.opinion else f"Ruled{by}"
    say(console, Text.assemble((f"{who}: ", "dim"), (review.ruling, "bold"), f". {one_line(review.why)}"), "  ")
