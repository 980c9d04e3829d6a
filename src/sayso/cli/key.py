from pathlib import Path
from typing import TextIO

import click

from sayso.cli.output import json_option, print_json
from sayso.model.text import printable
from sayso.receipts import keys


@click.group("key", invoke_without_command=True)
@json_option
@click.pass_context
def command(ctx: click.Context, as_json: bool) -> None:
    """Show the key that signs receipts here, and the other keys that are trusted.

    The key is made on first use. $SAYSO_SIGNING_KEY, a PEM text or a path, takes its place.
    """
    if ctx.invoked_subcommand:
        return
    key, trusted = keys.signing_key(), [public.keyid for public in keys.trusted_keys()]
    if as_json:
        described = {"keyid": key.keyid, "source": key.source, "custody": key.custody, "public_key": key.public_pem}
        print_json(described | {"trusted": trusted})
        return
    click.echo(f"key      {key.keyid}\nsource   {printable(key.source)}\ncustody  {key.custody}")
    click.echo("trusted  " + ("\n         ".join(trusted) or "no other key"))
    click.echo(f"\n{key.public_pem}", nl=False)


@command.command()
@click.option("--out", type=click.File("w", lazy=True), default="-", help="Write it to this file.")
def export(out: TextIO) -> None:
    """Print the public key, for others to verify with."""
    pem = keys.signing_key().public_pem
    out.write(pem)


@command.command()
@click.argument("file", type=click.Path(path_type=Path))
@json_option
def trust(file: Path, as_json: bool) -> None:
    """Accept seals by every public key in FILE. If one cannot be used, none is trusted."""
    found = keys.read_public_keys(file)
    for key in found:
        keys.trust(key)
    text = "\n".join(f"Receipts signed by {key.keyid[:16]} now verify here." for key in found)
    _report(as_json, text, keyid=found[0].keyid, keyids=[key.keyid for key in found])


@command.command()
@click.argument("keyid")
@json_option
def untrust(keyid: str, as_json: bool) -> None:
    """Stop trusting a key. KEYID may be the start of its id."""
    key = keys.untrust(keyid)
    _report(as_json, f"{key.keyid[:16]} is no longer trusted.", keyid=key.keyid)


@command.command()
@json_option
def new(as_json: bool) -> None:
    """Replace this machine's key. The old public key stays trusted, so earlier receipts still verify."""
    key, old = keys.new_key()
    text = f"This machine's key is now {key.keyid[:16]}."
    if old:
        text += f"\nThe old key stays trusted. If it leaked, run: sayso key untrust {old.keyid[:16]}"
    _report(as_json, text, keyid=key.keyid, previous=old.keyid if old else None)


def _report(as_json: bool, text: str, **fields: object) -> None:
    if as_json:
        print_json(fields)
    else:
        click.echo(text)
