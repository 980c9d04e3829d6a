"""`sayso gate`"""

import sys
from pathlib import Path

import click

from sayso.acceptance.gate import Gate
from sayso.cli.output import json_option, print_json, warn
from sayso.cli.relay import Relay, timeout_option
from sayso.report.markdown import receipt_markdown
from sayso.report.terminal import console, print_receipt

_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command()
@click.option("--base", required=True, metavar="REF", help="The branch or commit that this work is to be merged into.")
@click.option("--accept-changes", is_flag=True, help="Let the branch remove, alter or demote the base's checks.")
@click.option("--summary", type=_FILE, help="Add a Markdown summary to this file.")
@click.option("--out", type=_FILE, help="Write the signed receipt to this file.")
@click.option("--key-file", type=_FILE, help="Sign with this Ed25519 key, as $SAYSO_SIGNING_KEY does.")
@timeout_option
@json_option
def command(
    base: str,
    accept_changes: bool,
    summary: Path | None,
    out: Path | None,
    key_file: Path | None,
    timeout: float | None,
    as_json: bool,
) -> None:
    """Hold this tree to the base's required checks and definition of done, and to what the branch adds to them.

    No stored result is trusted. Exits 1 if one does not pass, or if the branch removed, altered or demoted one.
    """
    gate, relay = Gate(Path.cwd(), base, accept_changes=accept_changes, key_file=key_file), Relay(as_json)
    for warning in gate.warnings:
        warn(warning)
    receipt, envelope = gate.run(timeout, relay.output, relay.result)
    if as_json:
        print_json(receipt)
    else:
        click.echo()
        print_receipt(console(), receipt)
    if gate.unkept:
        warn(f"could not keep this receipt: {gate.unkept}")
    if summary:
        with summary.open("a", encoding="utf-8") as file:
            file.write(receipt_markdown(receipt))
    if out:
        out.write_bytes(envelope)
    sys.exit(1 if receipt.flagged else 0)
