from pathlib import Path

import click

from sayso.cli.output import json_option, print_json
from sayso.config import switch
from sayso.model.text import printable

here_option = click.option("--here", is_flag=True, help="Only in this folder and those below it.")


@click.command()
@here_option
@json_option
def command(here: bool, as_json: bool) -> None:
    """Switch sayso off, everywhere or here. Hooks then record, judge and guard nothing."""
    report(switch.pause(Path.cwd() if here else None), as_json)


def report(places: list[str], as_json: bool) -> None:
    if as_json:
        print_json({"paused": places})
    elif places:
        where = "everywhere" if switch.EVERYWHERE in places else "in " + ", ".join(places)
        click.echo(f"sayso is paused {printable(where)}. `sayso resume` switches it on again.")
    else:
        click.echo("sayso is on.")
