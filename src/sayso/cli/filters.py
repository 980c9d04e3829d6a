"""The options that `list` and `stats` share."""

from collections.abc import Callable
from typing import TypeVar, get_args

import click

from sayso.history.finding import Filters
from sayso.model.findings import Work
from sayso.receipts.receipt import ReceiptKind

Verb = TypeVar("Verb", bound=Callable[..., None])

_OPTIONS = (
    click.option("--project", metavar="FOLDER", help="Only this project: its path, such as `.`, or its name."),
    click.option("--host", metavar="HOST", help="Only this agent, such as claude-code."),
    click.option("--session", metavar="ID", help="Only this session: its id, or the start of it."),
    click.option("--kind", type=click.Choice(get_args(ReceiptKind), case_sensitive=False), help="Only this kind."),
    click.option("--since", type=click.DateTime(), metavar="YYYY-MM-DD", help="Only from this day on, in UTC."),
    click.option(
        "--work",
        type=click.Choice([work.value for work in Work], case_sensitive=False),
        help="Only turns that left the work so.",
    ),
)
_NO_RECEIPTS = """No receipts yet.
  sayso init    wires your agents, so that each turn gets one
  sayso audit   judges the sessions that you have already had
  sayso demo    shows sayso at work on a scratch project"""


def filter_options(verb: Verb) -> Verb:
    """Each option is passed under the name of its field in `Filters`."""
    for option in reversed(_OPTIONS):
        verb = option(verb)
    return verb


def nothing_found(filters: Filters, stored: int) -> str:
    if not stored:
        return _NO_RECEIPTS
    which = "is flagged" if filters == Filters(flagged=True) else "matches"
    return f"No receipt {which}. `sayso list` shows the {stored:,} that sayso has."
