from pathlib import Path

import click
from msgspec.structs import asdict

from sayso.cli.output import json_option, print_json
from sayso.issuing.verification import verify
from sayso.model.text import printable
from sayso.receipts.verify import SEAL_LIMITS

_COLOURS = {"valid": "green", "tampered": "red"}


@click.command("verify")
@click.argument("receipt", metavar="FILE|ID")
@click.option("--key", type=click.Path(path_type=Path), help="Accept only a seal by a public key in this file.")
@json_option
@click.pass_context
def command(ctx: click.Context, receipt: str, key: Path | None, as_json: bool) -> None:
    """Check a receipt's seal, and its chain if the session was recorded here.

    Exits 0 for valid, 1 for tampered, and 2 for unsealed or needs-key.
    """
    result = verify(receipt, key=key)
    # What an unproven receipt says is not repeated under sayso's name.
    proven = result.receipt if result.status == "valid" else None
    if as_json:
        print_json(asdict(result) | {"receipt": proven, "does_not_prove": SEAL_LIMITS})
        ctx.exit(result.exit_code)
    status = click.style(result.status, fg=_COLOURS.get(result.status, "yellow"), bold=True)
    click.echo(f"{status}: {printable(result.reason)}")
    details = {
        "receipt": proven and f"{proven.id}, a {proven.kind} receipt that says: {proven.headline}",
        "key": result.keyid[:16],
        "custody": proven and proven.capture.key_custody,
        "chain": result.chain_reason and f"{result.chain.replace('-', ' ')}: {result.chain_reason}",
    }
    for name, text in details.items():
        if text:
            click.echo(f"  {name:<8} {' '.join(printable(text).split())}")
    click.echo("\n" + "\n".join(SEAL_LIMITS))
    ctx.exit(result.exit_code)
