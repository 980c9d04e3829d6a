"""Self-contained pages. They hold no script, and their policy lets a browser load nothing but their own style."""

import base64
import hashlib
import re
from collections.abc import Iterator
from functools import cache
from importlib import resources
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from sayso.model.findings import Finding, Verdict
from sayso.model.text import printable
from sayso.receipts.receipt import Receipt
from sayso.receipts.verify import SEAL_LIMITS, Verification
from sayso.report import wording
from sayso.report.picture import lanes
from sayso.report.plot import periods, plot
from sayso.report.totals import WORK_ORDER, Totals

_CODE = re.compile(r"`([^`\n]{1,300})`")
_STRONG = re.compile(r"(^#{2,6} [^\n]{1,300}|(?<![\w`/(])\*\*(?=\S)[^*\n]{1,300}\*\*)", re.MULTILINE)


class Passage(NamedTuple):
    """A stretch of the message, and the claim that it makes if any."""

    text: str
    claim: Finding | None = None
    number: int = 0  # the claim's place in the receipt, from 1


def receipt_page(receipt: Receipt, seal: Verification | None = None) -> str:
    return _environment().get_template("receipt.html").render(receipt=wording.believed(receipt, seal), seal=seal)


def totals_page(totals: Totals) -> str:
    return _environment().get_template("overview.html").render(totals=totals)


def passages(receipt: Receipt) -> Iterator[Passage]:
    """The whole message, cut at its claims. Of two that overlap the worse is marked."""
    message = receipt.message
    taken = bytearray(len(message))
    marked = []
    for number, claim in numbered(receipt):
        start, end = claim.span
        if 0 <= start < end <= len(message) and taken.find(1, start, end) < 0:
            taken[start:end] = b"\1" * (end - start)
            marked.append((start, end, number, claim))
    position = 0
    for start, end, number, claim in sorted(marked):
        yield Passage(message[position:start])
        yield Passage(message[start:end], claim, number)
        position = end
    yield Passage(message[position:])


def numbered(receipt: Receipt) -> list[tuple[int, Finding]]:
    """The claims worst first, each with its place in the receipt."""
    return sorted(enumerate(receipt.claims, 1), key=lambda pair: wording.gravity(pair[1]))


def _ticked(text: str, keep: bool = False) -> Markup:
    """Set what stands in backticks as code. With `keep`, the backticks stay, so that the text is still as written."""
    code = Markup("<code>`{}`</code>" if keep else "<code>{}</code>")
    pieces = _CODE.split(printable(text))
    return Markup().join(code.format(piece) if place % 2 else piece for place, piece in enumerate(pieces))


def _as_written(text: str) -> Markup:
    """Headings and bold words stand out, and keep their marks. No other Markdown acts."""
    pieces = (_ticked(piece, keep=True) for piece in _STRONG.split(text))
    return Markup().join(Markup("<b>{}</b>").format(each) if place % 2 else each for place, each in enumerate(pieces))


def _shown(value: object) -> object:
    """Runs on every value before it is escaped, so no control character or reordering mark reaches a page."""
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("sayso.report"),
        autoescape=True,
        finalize=_shown,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    style = resources.files("sayso.report").joinpath("templates/page.css").read_text(encoding="utf-8")
    environment.globals.update(
        style=Markup(style),
        style_digest=base64.b64encode(hashlib.sha256(style.encode()).digest()).decode(),
        seal_limits=SEAL_LIMITS,
        words=wording,
        Verdict=Verdict,
        WORK_ORDER=WORK_ORDER,
        passages=passages,
        numbered=numbered,
        lanes=lanes,
        periods=periods,
        plot=plot,
    )
    environment.filters["thousands"] = "{:,}".format
    environment.filters["ticked"] = _ticked
    environment.filters["as_written"] = _as_written
    return environment
