"""`sayso review`."""

from typing import get_args

import click

from sayso.cli.output import json_option
from sayso.engine import review
from sayso.store.store import Ruling, Store

RULINGS = click.Choice(get_args(Ruling), case_sensitive=False)


@click.command("review")
@click.option("--record", required=True, type=(str, int, RULINGS), metavar="RECEIPT CLAIM RULING")
@click.option("--why", default="")
@click.option("--by", default="")
@click.option("--rule", default="")
@click.option("--opinion", is_flag=True)
@json_option
def command(record: tuple[str, int, Ruling], why: str, by: str, rule: str, opinion: bool, as_json: bool) -> None:
    """Rule on flagged claims."""
    with Store.open(writer=False) as store:
        flag = review.find_flag(store, record[0], record[1])
        review.record(store, flag, record[2], why, by=by, opinion=opinion, rule=rule)
    click.echo(f"Recorded {record[2]} for claim {flag.number} of receipt {flag.receipt.id[:8]}.")
