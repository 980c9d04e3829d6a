"""`sayso show`."""

import sys

import click

from sayso.cli.output import json_option, print_json, warn
from sayso.history.finding import find
from sayso.report.markdown import receipt_markdown
from sayso.report.terminal import console, print_receipt


@click.command("show")
@click.argument("name", required=False, metavar="[ID|FILE]")
@click.option("--markdown", is_flag=True, help="Print Markdown, for a pull request. It leaves the prompt out.")
@json_option
def command(name: str | None, markdown: bool, as_json: bool) -> None:
    """Check a receipt's seal, then show the receipt.

    ID is the start of a receipt's or a session's id; the default is this project's latest receipt. This only reports,
    and exits 0 whatever the receipt says. To act on the seal, use `sayso verify`.
    """
    if markdown and as_json:
        raise click.UsageError("Give --markdown or --json, not both.")
    found = find(name)
    if as_json:
        if found.seal.status != "valid":
            warn(f"seal {found.seal.status}: {found.seal.reason}")
        print_json(found.receipt)
    elif markdown:
        sys.stdout.buffer.write(receipt_markdown(found.receipt, found.seal).encode())
    else:
        print_receipt(console(), found.receipt, found.seal)
