"""`sayso checks`"""

import shlex
from pathlib import Path

import click

from sayso.checks.declared import starter
from sayso.cli.output import json_option, print_json
from sayso.model.text import printable


@click.group()
def command() -> None:
    """Declare this project's checks."""


@command.command()
@json_option
def init(as_json: bool) -> None:
    """Write a starter sayso.toml here, from what the project uses. Never overwrites."""
    path, checks = starter.write(Path.cwd())
    if as_json:
        print_json({"file": str(path), "checks": checks})
        return
    click.echo(f"Wrote {printable(str(path))}")
    for check in checks:
        click.echo(f"  {check.id}: {shlex.join(check.argv)}{'' if check.required else ' (optional)'}")
    click.echo("Next: sayso run" if checks else "No known way to test this project was found. Add a check to the file.")
