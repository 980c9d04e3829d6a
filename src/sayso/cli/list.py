"""`sayso list`."""

from itertools import islice
from typing import Any

import click

from sayso.cli.filters import filter_options, nothing_found
from sayso.cli.output import json_option, print_json
from sayso.history.finding import Filters, select
from sayso.report.terminal import console, print_history
from sayso.report.totals import entry
from sayso.store.store import Store

SCREENFUL = 20


@click.command("list")
@click.option("--flagged", is_flag=True, help="Only those with a flag, a notice or a required check that did not pass.")
@filter_options
@click.option("--limit", type=click.IntRange(1, 10**9), metavar="N", help=f"Default: {SCREENFUL}, or all with --json.")
@json_option
def command(limit: int | None, as_json: bool, **options: Any) -> None:
    """List the receipts of every project, newest first, with their seals checked."""
    filters = Filters(**options)
    with Store.open(writer=False) as store:
        if as_json:
            print_json([entry(each.receipt, each.verification) for each in islice(select(store, filters), limit)])
            return
        limit = limit or SCREENFUL
        receipts = [(each.receipt, each.verification) for each in islice(select(store, filters), limit + 1)]
        if not receipts:
            click.echo(nothing_found(filters, store.counts().receipts))
            return
    print_history(console(), receipts[:limit])
    if receipts[limit:]:
        click.echo(f"\nThese are the newest {limit:,}. Raise --limit for more.")
