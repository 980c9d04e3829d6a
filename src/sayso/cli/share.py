"""`sayso share`."""

import sys

import click

from sayso.cli.output import json_option, print_json
from sayso.history import share
from sayso.model.text import printable
from sayso.store.store import Store


@click.command("share")
@click.option("--dry-run", is_flag=True, help="Print the exact bytes and do nothing else. This is the default.")
@click.option("--enable", is_flag=True, help="Agree to share with the endpoint, and send now.")
@click.option("--send", is_flag=True, help="Send again to the endpoint that you agreed to.")
@click.option("--disable", is_flag=True, help="Withdraw your consent.")
@click.option("--endpoint", metavar="URL", help="Your team's collector.")
@json_option
def command(dry_run: bool, enable: bool, send: bool, disable: bool, endpoint: str | None, as_json: bool) -> None:
    """Send counts of plan runs to your team's own collector.

    Sharing is off until you enable it, and sends only when you run this command. The counts hold no names, paths,
    hosts or output.
    """
    if enable + send + disable > 1:
        raise click.UsageError("Give only one of --enable, --send and --disable.")
    with Store.open() as store:
        if dry_run or not (enable or send or disable):
            sys.stdout.buffer.write(share.payload(store))
            return
        if disable:
            share.disable(store)
        elif enable:
            share.enable(store, endpoint)
        else:
            share.send(store, endpoint)
        agreed = share.consented_endpoint(store)
    if as_json:
        print_json({"enabled": bool(agreed), "endpoint": agreed, "sent": not disable})
    else:
        click.echo("Sharing is off." if disable else f"Sent the totals to {printable(agreed)}.")
