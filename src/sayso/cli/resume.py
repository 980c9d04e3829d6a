from pathlib import Path

import click

from sayso.cli.output import json_option
from sayso.cli.pause import here_option, report
from sayso.config import switch


@click.command()
@here_option
@json_option
def command(here: bool, as_json: bool) -> None:
    """Switch sayso on again. What an agent did meanwhile shows as a gap in its session."""
    report(switch.resume(Path.cwd() if here else None), as_json)
