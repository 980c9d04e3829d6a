"""`sayso open`."""

import re
import webbrowser

import click

from sayso.cli.output import json_option, print_json
from sayso.config import private_folder
from sayso.errors import SaysoError
from sayso.history.finding import find
from sayso.report.page import receipt_page

_MEANWHILE = """To see pages now:
  sayso audit --out audit.html   of the sessions that your agents have already had
  sayso demo --out DIR           of a scripted agent, starting at DIR/index.html"""


@click.command("open")
@click.argument("name", required=False, metavar="[ID|FILE]")
@json_option
def command(name: str | None, as_json: bool) -> None:
    """Open a receipt as a page in your browser. The default is this project's latest."""
    try:
        found = find(name)
    except SaysoError as error:
        if name:
            raise
        raise SaysoError(f"{error}.\n{_MEANWHILE}") from None
    stem = re.sub("[^0-9a-f]", "", found.receipt.id)[:16]  # a receipt from a file can hold any id
    page = private_folder("pages") / f"receipt-{stem}.html"
    page.write_text(receipt_page(found.receipt, found.seal), encoding="utf-8")
    opened = webbrowser.open(page.as_uri())
    if as_json:
        print_json({"id": found.receipt.id, "file": str(page), "opened": opened})
    else:
        click.echo(f"Opened {page}" if opened else f"No browser could be started. The page is {page}")
