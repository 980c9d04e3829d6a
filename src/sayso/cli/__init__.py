"""The `sayso` command. Each verb is the `command` of the module of that name, imported only when it is used."""

import gc
import importlib
import sys
from typing import Any

import click

from sayso.errors import SaysoError
from sayso.version import __version__

VERBS = {
    "Every day": {
        "status": "Say where the work stands, for the code as it is",
        "show": "Show a receipt",
        "open": "Open a receipt as a page",
        "list": "List receipts",
        "prove": "Show that the change is what makes the tests pass",
        "audit": "Judge every turn of past transcripts",
    },
    "Setting up": {
        "demo": "Watch sayso work on a scratch project",
        "init": "Wire sayso into your coding agents",
        "doctor": "Show what is wired and working",
        "pause": "Switch sayso off",
        "resume": "Switch sayso on again",
    },
    "Checks and plans": {
        "checks": "Write a starter sayso.toml",
        "run": "Run declared checks and bind the result to the code",
        "gate": "Run the base branch's required checks on this tree",
        "plan": "Write, lint and run plans of read-only checks",
        "diff": "Compare two runs of a plan",
        "accept": "Evaluate done-conditions",
    },
    "Receipts": {
        "export": "Write a receipt to a file",
        "verify": "Check a receipt's seal and chain",
        "key": "Show the signing key, and trust others",
        "review": "Rule on flagged claims",
        "stats": "Total the verdicts",
        "share": "Send totals to your own collector",
        "gc": "Drop old event bodies",
    },
    "Guard and agent tools": {
        "explain": "Show how sayso reads a shell line, without running it",
        "ledger": "Show what the guard knows of a session",
        "mcp": "Serve sayso's tools over MCP",
    },
}


class Verbs(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [verb for section in VERBS.values() for verb in section]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = importlib.import_module(f"sayso.cli.{cmd_name}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, section in VERBS.items():
            with formatter.section(title):
                formatter.write_dl([(verb.ljust(8), summary) for verb, summary in section.items()])

    def main(self, *args: Any, **options: Any) -> Any:
        gc.set_threshold(50_000, 20, 20)  # loading a verb makes many objects and no garbage
        if sys.platform == "win32":  # a pipe or a file would get the old code page, and agents read UTF-8
            for stream in (sys.stdout, sys.stderr):
                if hasattr(stream, "reconfigure"):
                    stream.reconfigure(encoding="utf-8", errors="replace")
        return super().main(*args, **options)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly on `sayso list | head`
        except (SaysoError, OSError) as error:
            from sayso.model.text import printable

            click.echo(f"sayso: {printable(str(error))}", file=sys.stderr)
            ctx.exit(2)


@click.group(cls=Verbs, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, prog_name="sayso")
def main() -> None:
    """Check what a coding agent says against what it did.

    Exit codes: 0 yes, 1 no, 2 could not tell or refused.
    """
