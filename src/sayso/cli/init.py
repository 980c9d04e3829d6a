"""`sayso init`."""

import click

from sayso.cli.output import json_option, print_json, warn
from sayso.engine.install import Wired, wire
from sayso.hosts.registry import HOSTS
from sayso.model.text import printable

# By action: what was done, and what a dry run would do.
ADDING = {
    "created": ("wired, in a new {}", "would create {}"),
    "updated": ("wired in {}", "would add hooks to {}"),
    "unchanged": ("already wired in {}",) * 2,
}
REMOVING = {
    "updated": ("took sayso out of {} and kept the rest", "would take sayso out of {}"),
    "restored": ("restored {} as it was", "would restore {} as it was"),
    "deleted": ("deleted {}, which held only sayso's hooks", "would delete {}, which holds only sayso's hooks"),
    "unchanged": ("not wired, so nothing to remove",) * 2,
}
NEXT = """
Start a new session of your agent and work as usual. Then:
  sayso doctor          proves that the hooks work
  sayso show            shows the receipt of the latest turn
  sayso init --remove   undoes this"""


@click.command("init", epilog="Hosts: " + ", ".join(f"{host.name} for {host.title}" for host in HOSTS.values()))
@click.argument("hosts", nargs=-1, metavar="[HOST]...")
@click.option("--remove", is_flag=True, help="Take sayso's hooks out again.")
@click.option("--dry-run", is_flag=True, help="Show the change without making it.")
@json_option
def command(hosts: tuple[str, ...], remove: bool, dry_run: bool, as_json: bool) -> None:
    """Wire sayso into each HOST, or into every coding agent found here.

    Only hooks are added. Your other settings stay as they are, and the file is backed up first.
    """
    outcomes = wire(hosts, remove=remove, dry_run=dry_run)
    failed = [outcome for outcome in outcomes if outcome.error]
    if as_json:
        print_json({"dry_run": dry_run, "hosts": outcomes})
    elif not outcomes:
        click.echo("No coding agent was found, so there is nothing to remove.")
    else:
        for outcome in outcomes:
            if not outcome.error:
                click.echo(printable("\n".join(_lines(outcome, remove, dry_run))))
        if dry_run:
            click.echo("Nothing was changed.")
        elif not remove and len(failed) < len(outcomes):
            click.echo(NEXT)
    for outcome in failed:
        warn(f"{HOSTS[outcome.host].title}: {outcome.error}")
    if failed:
        raise SystemExit(2)


def _lines(outcome: Wired, remove: bool, dry_run: bool) -> list[str]:
    done = (REMOVING if remove else ADDING)[outcome.action][dry_run].format(outcome.file)
    lines = [f"{HOSTS[outcome.host].title}: {done}"]
    if dry_run:
        return lines + outcome.diff.splitlines()
    if outcome.backup:
        lines.append(f"  The file as it was before sayso: {outcome.backup}")
    return lines + [f"  {advice}" for advice in outcome.advice]
