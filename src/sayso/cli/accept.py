"""`sayso accept`."""

import json
import sys
from pathlib import Path

import click

from sayso.checks.conditions import JudgedCondition, hint, judge, sort_out
from sayso.cli.output import json_option, warn
from sayso.model.text import printable


@click.command("accept")
@click.argument("root", type=click.Path(path_type=Path))
@click.argument("conditions", nargs=-1, metavar="CONDITION...")
@click.option("--resolved", multiple=True, metavar="STEP", help="This step is approved.")
@click.option("--allow-unverifiable", is_flag=True, help="Exit 0 in spite of conditions that cannot be checked.")
@click.option("--receipt", is_flag=True, help="Also sign and store a receipt.")
@json_option
def command(
    root: Path,
    conditions: tuple[str, ...],
    resolved: tuple[str, ...],
    allow_unverifiable: bool,
    receipt: bool,
    as_json: bool,
) -> None:
    """Evaluate done-conditions: "PATH exists" and "human_gate_resolved on STEP".

    Exits 0 if they are satisfied, 1 if one failed, and 2 if one is unverifiable or none was given.
    """
    judged = judge(root, conditions, resolved.__contains__)
    result = sort_out(judged)
    failed, unverifiable = len(result["failed"]), len(result["unverifiable"])
    incomplete = not conditions or (unverifiable and not allow_unverifiable)
    word, code = ("FAILED", 1) if failed else ("INCOMPLETE", 2) if incomplete else ("satisfied", 0)
    if as_json:
        click.echo(json.dumps(result, indent=2))
    else:
        for each in sorted(judged, key=lambda each: (not each.kind, bool(each.failure))):
            click.echo(printable(_line(each)).replace("\n", " "))
            if advice := hint(root, each):
                click.echo(printable(f"     hint: {advice}"))
        click.echo(f"sayso: {word} ({failed} failed, {unverifiable} unverifiable)")
    if not conditions:
        warn('no condition was given, so nothing is shown to be done; try "report.md exists"')
    elif receipt:
        from sayso.acceptance.conditions import issue_conditions

        click.echo(f"receipt {issue_conditions(root, judged).id}", err=as_json)
    sys.exit(code)


def _line(each: JudgedCondition) -> str:
    if not each.kind:
        return f"?    unverifiable: {each.condition}"
    return f"FAIL {each.kind}: {each.target} ({each.failure})" if each.failure else f"ok   {each.kind}: {each.target}"
