"""`sayso gate`"""

import secrets
import sys
from pathlib import Path

import click

from sayso.acceptance.gate import Gate
from sayso.acceptance.gate_words import read_description
from sayso.cli.output import json_option, print_json, warn
from sayso.cli.relay import Relay, timeout_option
from sayso.report.annotations import workflow_commands
from sayso.report.markdown import receipt_markdown
from sayso.report.terminal import console, print_receipt
from sayso.report.wording import one_line

_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command()
@click.option("--base", required=True, metavar="REF", help="The branch or commit that this work is to be merged into.")
@click.option("--description", type=_FILE, help="Judge this text of the pull request, and the commit messages.")
@click.option("--prove", is_flag=True, help="Add a proof against the base. It informs, unless [done] asks for one.")
@click.option("--accept-changes", is_flag=True, help="Let the branch weaken the base's checks, or drop failing tests.")
@click.option("--annotate", is_flag=True, help="Print findings that have a line as GitHub's workflow commands.")
@click.option("--summary", type=_FILE, help="Add a Markdown summary to this file.")
@click.option("--out", type=_FILE, help="Write the signed receipt to this file.")
@click.option("--key-file", type=_FILE, help="Sign with this Ed25519 key, as $SAYSO_SIGNING_KEY does.")
@timeout_option
@json_option
def command(
    base: str,
    description: Path | None,
    prove: bool,
    accept_changes: bool,
    annotate: bool,
    summary: Path | None,
    out: Path | None,
    key_file: Path | None,
    timeout: float | None,
    as_json: bool,
) -> None:
    """Hold this tree to the base's required checks and definition of done, and to what the branch adds to them.

    No stored result is trusted. Exits 1 if one does not pass, if the branch removed, altered or demoted one, if it
    removed or skipped a test that would fail and does not say so, or if a claim is contradicted.
    """
    text = read_description(description) if description else None
    gate, relay = Gate(Path.cwd(), base, accept_changes=accept_changes, key_file=key_file), Relay(as_json)
    for warning in gate.warnings:
        warn(warning)
    receipt, envelope = gate.run(timeout, relay.output, relay.result, description=text, prove=prove, progress=_tell)
    resume = secrets.token_hex(16)
    if annotate:  # the receipt quotes the author, and a runner obeys a command anywhere in its log
        click.echo("\n".join((*workflow_commands(gate.annotations), f"::stop-commands::{resume}")), err=as_json)
    if as_json:
        print_json(receipt)
    else:
        click.echo()
        print_receipt(console(), receipt)
    if annotate:
        sys.stdout.flush()
        click.echo(f"::{resume}::", err=as_json)
    if gate.unkept:
        warn(f"could not keep this receipt: {gate.unkept}")
    if summary:
        with summary.open("a", encoding="utf-8") as file:
            file.write(receipt_markdown(receipt))
    if out:
        out.write_bytes(envelope)
    sys.exit(1 if receipt.shuts_the_gate else 0)


def _tell(step: str) -> None:
    warn(one_line(step))
