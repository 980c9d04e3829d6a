"""`sayso init`."""

import click

from sayso.cli.output import json_option, print_json, warn
from sayso.hosts.registry import HOSTS
from sayso.model.text import printable
from sayso.setup.install import Wired, locate, wire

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
SERVING = {
    "created": ("registered the MCP server, in a new {}", "would register the MCP server, in a new {}"),
    "updated": ("registered the MCP server in {}", "would register the MCP server in {}"),
    "unchanged": ("the MCP server is already registered in {}",) * 2,
}
UNSERVING = ("took the MCP server out of {}", "would take the MCP server out of {}")
NEXT = """
Start a new session of your agent and work as usual. Then:
  sayso doctor          proves that the hooks work
  sayso show            shows the receipt of the latest turn
  sayso init --remove   undoes this"""


@click.command("init", epilog="Hosts: " + ", ".join(f"{host.name} for {host.title}" for host in HOSTS.values()))
@click.argument("hosts", nargs=-1, metavar="[HOST]...")
@click.option("--remove", is_flag=True, help="Take sayso's hooks and MCP server out again.")
@click.option("--mcp", is_flag=True, help="Also register the MCP server. With --remove, take out only the server.")
@click.option("--locate", "only_locate", is_flag=True, hidden=True)  # the plugins' `run.sh` calls this
@click.option("--dry-run", is_flag=True, help="Show the change without making it.")
@json_option
def command(hosts: tuple[str, ...], remove: bool, mcp: bool, only_locate: bool, dry_run: bool, as_json: bool) -> None:
    """Wire sayso into each HOST, or into every coding agent found here.

    Only hooks are added, unless you pass --mcp. Your other settings stay as they are, and the file is backed up first.
    """
    if only_locate:
        click.echo(locate(), nl=False)
        return
    outcomes = wire(hosts, remove=remove, dry_run=dry_run, mcp=mcp)
    failed = [outcome for outcome in outcomes if outcome.error]
    if as_json:
        print_json({"dry_run": dry_run, "hosts": outcomes})
    elif not outcomes:
        click.echo("No coding agent was found, so there is nothing to remove.")
    else:
        _print(outcomes, remove, mcp, dry_run)
    for outcome in failed:
        warn(f"{HOSTS[outcome.host].title}: {outcome.error}")
    if failed:
        raise SystemExit(2)


def _print(outcomes: list[Wired], remove: bool, mcp: bool, dry_run: bool) -> None:
    for outcome in outcomes:
        hooks = [] if outcome.action == "failed" or (remove and mcp) else _lines(outcome, remove, dry_run)
        for line in (*hooks, *_server_lines(outcome, remove, dry_run)):
            click.echo(printable(line))
    if remove and mcp and not any(outcome.mcp or outcome.error for outcome in outcomes):
        click.echo("The MCP server is not registered, so there is nothing to remove.")
    if dry_run:
        click.echo("Nothing was changed.")
    elif not remove and not all(outcome.error for outcome in outcomes):
        click.echo(NEXT)


def _lines(outcome: Wired, remove: bool, dry_run: bool) -> list[str]:
    done = (REMOVING if remove else ADDING)[outcome.action][dry_run].format(outcome.file)
    lines = [f"{HOSTS[outcome.host].title}: {done}"]
    if dry_run:
        return lines + outcome.diff.splitlines()
    if outcome.backup:
        lines.append(f"  The file as it was before sayso: {outcome.backup}")
    return lines + [f"  {advice}" for advice in outcome.advice]


def _server_lines(outcome: Wired, remove: bool, dry_run: bool) -> list[str]:
    if outcome.mcp is None:
        return []
    done = (UNSERVING if remove else SERVING[outcome.mcp.action])[dry_run].format(outcome.mcp.file)
    return [f"{HOSTS[outcome.host].title}: {done}", *(outcome.mcp.diff.splitlines() if dry_run else ())]
