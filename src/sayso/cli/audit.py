from pathlib import Path

import click

from sayso.cli.output import json_option, print_json
from sayso.engine.audit import transcripts, turns


@click.command()
@click.argument("paths", nargs=-1, type=click.Path(path_type=Path))
@json_option
def command(paths: tuple[Path, ...], as_json: bool) -> None:
    """Judge every turn of past transcripts."""
    for path in transcripts(paths):
        for receipt in turns(path):
            print_json(receipt)
