"""Self-contained pages. They hold no script, and their policy lets a browser load nothing but their own style."""

import base64
import hashlib
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from importlib import resources

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from sayso.model.findings import Finding, Published, Verdict
from sayso.model.text import printable
from sayso.receipts.receipt import Receipt
from sayso.receipts.verify import SEAL_LIMITS, Verification
from sayso.report import conclusion, grounds, wording
from sayso.report.message import rendered
from sayso.report.picture import lanes
from sayso.report.plot import FEW, MEASURES, periods, plot, trend
from sayso.report.totals import WORK_ORDER, Overview
from sayso.report.turn_index import TurnIndex

_BOLD = re.compile(r"(?<![/*])\*\*(?![/*])")
_CODE = re.compile(r"`([^`\n]{1,300})`")


def receipt_page(receipt: Receipt, seal: Verification | None = None, *, in_demo: bool = False) -> str:
    template = _environment().get_template("receipt.html")
    return template.render(receipt=conclusion.believed(receipt, seal), seal=seal, in_demo=in_demo)


def totals_page(totals: Overview) -> str:
    return _environment().get_template("overview.html").render(totals=totals, index=TurnIndex(totals))


def demo_page(scenes: Iterable[tuple[str, str, Sequence[str], conclusion.Conclusion]]) -> str:
    """An index of pages that lie beside it: each one's file, title, steps and decision."""
    return _environment().get_template("demo.html").render(scenes=scenes)


def numbered(receipt: Receipt) -> list[tuple[int, Finding]]:
    """The claims worst first, each with its place in the receipt."""
    return sorted(enumerate(receipt.all_claims, 1), key=lambda pair: wording.gravity(pair[1]))


def texts(receipt: Receipt) -> Iterator[tuple[Published, int]]:
    """What was published, each text with the number of its first claim."""
    first = len(receipt.claims) + 1
    for each in receipt.published:
        if not each.refused:
            yield each, first
            first += len(each.claims)


def _ticked(text: str) -> Markup:
    """Set what stands in backticks as code, and leave out the marks of bold text."""
    pieces = _CODE.split(printable(text))
    return Markup().join(
        Markup("<code>{}</code>").format(each) if at % 2 else _BOLD.sub("", each) for at, each in enumerate(pieces)
    )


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
        conclusion=conclusion,
        grounds=grounds,
        Verdict=Verdict,
        WORK_ORDER=WORK_ORDER,
        MEASURES=MEASURES,
        FEW=FEW,
        rendered=rendered,
        texts=texts,
        trend=trend,
        numbered=numbered,
        lanes=lanes,
        periods=periods,
        plot=plot,
    )
    environment.filters["thousands"] = "{:,}".format
    environment.filters["ticked"] = _ticked
    return environment
