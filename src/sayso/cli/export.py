"""`sayso export`."""

from pathlib import Path
from typing import get_args

import click

from sayso.cli.output import json_option, print_json, warn
from sayso.config import Privacy
from sayso.history.finding import envelope, find
from sayso.receipts.privacy import at_level
from sayso.report.markdown import receipt_markdown
from sayso.report.page import receipt_page
from sayso.report.wording import one_line

FORMATS = {".html": "page", ".htm": "page", ".md": "markdown", ".markdown": "markdown"}
VIEWS = {"page": receipt_page, "markdown": receipt_markdown}


@click.command("export")
@click.argument("name", required=False, metavar="[ID|FILE]")
@click.option("--out", required=True, type=click.Path(dir_okay=False, path_type=Path), help="The file to write.")
@click.option(
    "--privacy",
    type=click.Choice(get_args(Privacy), case_sensitive=False),
    default="full",
    help="Give away no more than this level allows.",
)
@json_option
def command(name: str | None, out: Path, privacy: Privacy, as_json: bool) -> None:
    """Write a receipt to a file. The default is this project's latest.

    A name that ends in .html gets the page, and .md gets Markdown. Any other gets the signed envelope, which is what
    `sayso verify` reads.
    """
    found = find(name)
    shown, seal = at_level(found.receipt, privacy), found.seal
    form = FORMATS.get(out.suffix.lower(), "envelope")
    content = VIEWS[form](shown, seal).encode() if form in VIEWS else envelope(found, privacy)
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_bytes(content)
    if seal.status != "valid":
        warn(f"seal {seal.status}: {seal.reason}")
    if as_json:
        print_json({"id": shown.id, "file": str(out), "format": form, "privacy": shown.privacy, "seal": seal.status})
    else:
        click.echo(one_line(f"Wrote receipt {shown.id} to {out} ({form}, privacy level {shown.privacy})."))
