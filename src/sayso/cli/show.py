"""`sayso show`."""

import os
import sys
from pathlib import Path

import click
import msgspec

from sayso.cli.output import json_option, print_json, warn
from sayso.history.finding import FoundReceipt, find
from sayso.report.markdown import receipt_markdown
from sayso.report.terminal import console, print_receipt
from sayso.store.store import Store


@click.command("show")
@click.argument("name", required=False, metavar="[ID|FILE|A..B]")
@click.option("--markdown", is_flag=True, help="Print Markdown, for a pull request. It leaves the prompt out.")
@json_option
def command(name: str | None, markdown: bool, as_json: bool) -> None:
    """Check a receipt's seal and show it, or sum up a session or a branch.

    ID is the start of a receipt's or a session's id; the default is this project's latest receipt. A..B is a range of
    commits, such as main..HEAD. This only reports, and exits 0 whatever it finds. To act on a seal, use `sayso verify`.
    """
    if markdown and as_json:
        raise click.UsageError("Give --markdown or --json, not both.")
    if name and _is_range(name):
        _sum_up(name, None, markdown, as_json)
        return
    found = find(name)
    if as_json and found.seal.status != "valid":
        warn(f"seal {found.seal.status}: {found.seal.reason}")
    if name and not os.path.isfile(name) and not found.receipt.id.startswith(name.strip().lower()):
        _sum_up(found.receipt.session, found, markdown, as_json)
    elif as_json:
        print_json(found.receipt)
    elif markdown:
        sys.stdout.buffer.write(receipt_markdown(found.receipt, found.seal).encode())
    else:
        print_receipt(console(), found.receipt, found.seal)


def _is_range(name: str) -> bool:
    return ".." in name and not os.path.isfile(name) and ".." not in Path(name).parts


def _sum_up(name: str, latest: FoundReceipt | None, markdown: bool, as_json: bool) -> None:
    """A range, or the session whose `latest` receipt is given."""
    from sayso.history.summary import of_range, of_session  # loads the judge, which one receipt does without
    from sayso.report.summary import print_summary, summary_markdown

    with Store.open(writer=False) as store:
        summary = of_session(store, name) if latest else of_range(store, Path.cwd(), name)
    if as_json:
        print_json(msgspec.to_builtins(latest.receipt) | {"summary": summary} if latest else summary)
    elif markdown:
        sys.stdout.buffer.write(summary_markdown(summary).encode())
    else:
        print_summary(console(), summary)
