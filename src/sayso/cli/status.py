"""`sayso status`"""

import sys
from pathlib import Path

import click

from sayso.cli.output import json_option, print_json, warn
from sayso.report.conclusion import check_counts
from sayso.report.outlook import outlook_lines
from sayso.report.status import advice, status_lines
from sayso.report.wording import one_line
from sayso.session.status import status


@click.command()
@click.option("--strict", is_flag=True, help="Exit 1 unless there are required checks and all of them pass.")
@click.option("-v", "--verbose", is_flag=True, help="Add each command, its time and every changed file.")
@json_option
def command(strict: bool, verbose: bool, as_json: bool) -> None:
    """Show where the work stands, for the code as it is now, and what to run next.

    Each declared check follows, as pass, fail, stale or not-run. This runs no check.
    """
    found = status(Path.cwd())
    for warning in found.warnings:
        warn(warning)
    if as_json:
        print_json(found)
    else:
        lines = list(outlook_lines(found, detailed=verbose))
        if found.checks:
            lines += ["", *status_lines(found.checks, detailed=verbose)]
        if verbose and found.checks:
            limits = (f"- {one}" for one in found.does_not_prove)
            lines += [check_counts(found.checks), "A pass does not prove:", *limits]
        lines += filter(None, (advice(found.checks, strict), found.next and f"Next: {one_line(found.next)}"))
        text = "\n".join(lines).rstrip()
        click.echo(text.encode(sys.stdout.encoding, "replace").decode(sys.stdout.encoding))  # a Windows pipe has no "✓"
    sys.exit(1 if strict and not found.ok else 0)
