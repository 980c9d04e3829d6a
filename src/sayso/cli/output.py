"""What the verbs share when they print."""

import json
import sys

import click
import msgspec

from sayso.model.text import printable

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def print_json(value: object) -> None:
    """One line, in ASCII, so that no control character of an agent's reaches a terminal."""
    sys.stdout.write(json.dumps(msgspec.to_builtins(value), separators=(",", ":")) + "\n")


def warn(text: str) -> None:
    click.echo(f"sayso: {printable(text)}", err=True)
