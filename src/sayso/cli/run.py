"""`sayso run`"""

import sys
from pathlib import Path

import click

from sayso.acceptance.declared import CheckRunner
from sayso.cli.output import json_option, print_json, warn
from sayso.cli.relay import Relay, timeout_option
from sayso.model.findings import State
from sayso.report.conclusion import check_counts


class _WithCommand(click.Command):
    """Click drops the `--`, which here divides the names from the command."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        at = args.index("--") if "--" in args else len(args)
        rest = super().parse_args(ctx, args[:at])
        ctx.params["argv"] = args[at + 1 :]
        return rest


@click.command(cls=_WithCommand)
@click.argument("names", nargs=-1, metavar="[NAME]... [-- COMMAND...]")
@timeout_option
@json_option
def command(names: tuple[str, ...], argv: list[str], timeout: float | None, as_json: bool) -> None:
    """Run declared checks, and bind each result to the code it ran on.

    With no NAME, every declared check runs. After `--` comes a command to run, with no shell, under one NAME.
    Exits 0 if all pass, and 1 if not.
    """
    runner, relay, ran = CheckRunner(Path.cwd()), Relay(as_json), []
    for warning in runner.project.warnings:
        warn(warning)
    for check in runner.select(names, argv, timeout):
        if runner.project.check(check.id) and not runner.is_declared(check):
            warn(f"{runner.project.file} declares another command as {check.id}, so this run will not count for it")
        ran.append(runner.run(check, relay.output))
        if ran[-1].unrecorded:
            warn(f"could not record the result of {check.id}: {ran[-1].unrecorded}")
        relay.result(ran[-1].result, declared=runner.is_declared(check))
        if ran[-1].result.state is State.STALE:
            warn("if the check writes those files itself, list them in .gitignore or under its `ignore`")
        if ran[-1].interrupted:
            sys.exit(2)
    summary = runner.summary(ran)
    if as_json:
        print_json(summary)
    elif len(ran) > 1:
        click.echo(check_counts(summary.checks))
    if line := runner.handover(ran):
        click.echo(line, err=True)
    sys.exit(0 if summary.ok else 1)
