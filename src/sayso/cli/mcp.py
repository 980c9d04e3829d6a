"""`sayso mcp`."""

import click

from sayso.setup.install import require_mcp


@click.command("mcp")
def command() -> None:
    """Serve sayso's tools to an agent over MCP, on standard input and output.

    The agent's host starts this: `sayso init --mcp` or a plugin tells it to. The tools read only the folders, and run
    only the commands, that the [fences] table of your config.toml opens.
    """
    require_mcp()
    from sayso.plugins.mcp import serve

    serve()
