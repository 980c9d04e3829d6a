"""`sayso stats`."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import click

from sayso.cli.filters import filter_options, nothing_found
from sayso.cli.output import json_option, print_json
from sayso.history.finding import Filters, select
from sayso.issuing.checked import Checked
from sayso.receipts.verify import BROKEN
from sayso.report.overview import overview_page, print_overview
from sayso.report.terminal import console
from sayso.report.totals import fold
from sayso.report.wording import one_line
from sayso.store.store import Store


@click.command("stats")
@filter_options
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), metavar="FILE.html", help="Write a page.")
@json_option
def command(out: Path | None, as_json: bool, **options: Any) -> None:
    """Total the work and the verdicts by day, project, host, model and kind, and show the worst turns.

    It reads only this machine's store, and sends nothing.
    """
    filters = Filters(**options)
    with Store.open(writer=False) as store:
        broken: list[str] = []
        totals = fold(_sealed(select(store, filters), broken), store.reviews(), for_a_page=bool(out))
        totals.broken_seals, totals.narrowed_to = len(broken), one_line(filters.in_words())
        stored = totals.receipts or store.counts().receipts
    if out:
        out.parent.mkdir(parents=True, exist_ok=True)
        out.write_text(overview_page(totals), encoding="utf-8")
    if as_json:
        print_json(totals.summary())
    elif out:
        click.echo(one_line(f"Wrote the overview to {out}."))
    elif totals.receipts or broken:
        print_overview(console(), totals)
    else:
        click.echo(nothing_found(filters, stored))


def _sealed(found: Iterable[Checked], broken: list[str]) -> Iterator[Checked]:
    """`broken` gains the ids of the others."""
    for each in found:
        if each.seal in BROKEN:
            broken.append(each.brief.id)
        else:
            yield each
