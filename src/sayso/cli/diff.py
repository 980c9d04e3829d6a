"""`sayso diff`."""

import sys
from collections import Counter

import click

from sayso.acceptance.plans import compare_runs
from sayso.checks.plans.diff import CheckChange
from sayso.cli.output import json_option, print_json, warn
from sayso.report.wording import one_line


@click.command("diff")
@click.argument("old")
@click.argument("new")
@click.option("--allow-revision-change", is_flag=True, help="Compare runs of different revisions of a plan.")
@json_option
def command(old: str, new: str, allow_revision_change: bool, as_json: bool) -> None:
    """Compare two runs check by check. Each is a receipt's id or file. Exits 1 if a check passed and now fails."""
    before, after, changes, warnings = compare_runs(old, new, allow_revision_change=allow_revision_change)
    totals = Counter(row.change for row in changes)
    for warning in warnings:
        warn(warning)
    if as_json:
        print_json({"old": before.id, "new": after.id, "regressed": CheckChange.REGRESSED in totals, "checks": changes})
    else:
        for row in changes:
            if row.change is not CheckChange.UNCHANGED:
                states = f"{row.old or 'absent'} -> {row.new or 'absent'}"
                click.echo(f"{row.change:15}{one_line(row.id, 200)}  ({states})")
                if row.reason:
                    click.echo(f"{'':15}{one_line(row.reason)}")
        summary = ", ".join(f"{number} {change}" for change, number in totals.items())
        click.echo(one_line(f"{before.id} -> {after.id}: {summary}"))
    sys.exit(int(CheckChange.REGRESSED in totals))
