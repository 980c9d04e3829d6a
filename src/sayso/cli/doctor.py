"""`sayso doctor`."""

import click

from sayso.cli.output import json_option, print_json
from sayso.hosts.registry import HOSTS
from sayso.model.text import printable
from sayso.setup.doctor import Diagnosis, diagnose

COLOURS = {"ok": "green", "note": "yellow", "problem": "red"}


@click.command("doctor")
@json_option
def command(as_json: bool) -> None:
    """Show what is wired and working, and what to do about what is not.

    Each installed hook line is run for real, on a scratch store. Exits 1 if there is a problem.
    """
    diagnosis = diagnose()
    if as_json:
        print_json(diagnosis)
    else:
        _print(diagnosis)
    raise SystemExit(0 if diagnosis.ok else 1)


def _print(diagnosis: Diagnosis) -> None:
    click.echo(f"sayso {diagnosis.version}\n")
    titles = [HOSTS[found.subject].title if found.subject in HOSTS else found.subject for found in diagnosis.findings]
    width = max(map(len, titles))
    for title, found in zip(titles, diagnosis.findings, strict=True):
        text = printable(f"{found.detail}\n{found.cure}".strip()).replace("\n", "\n" + " " * (width + 11))
        click.echo(f"{click.style(found.state.ljust(7), fg=COLOURS[found.state])}  {title.ljust(width)}  {text}")
    problems = sum(found.state == "problem" for found in diagnosis.findings)
    click.echo(f"\n{problems or 'No'} problem{'' if problems == 1 else 's'} found.")
