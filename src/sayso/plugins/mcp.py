"""The agent's tools as an MCP server on standard input and output."""

import json
import sys
from pathlib import Path
from typing import Any

import anyio
import anyio.to_thread
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from sayso import config
from sayso.checks.fences import Fences
from sayso.model.text import printable
from sayso.plugins.tools import TOOLS, Context
from sayso.version import __version__


def serve() -> None:
    """Until the client closes its end."""
    anyio.run(_serve)


async def _serve() -> None:
    server = _server()
    async with stdio_server() as (reading, writing):
        await server.run(reading, writing, server.create_initialization_options())


def _server() -> Any:
    """Hermes pins either major version of the SDK, and the two take their handlers differently."""
    if not hasattr(Server, "list_tools"):
        return Server(
            "sayso",
            version=__version__,
            on_list_tools=lambda context, params: _list(),
            on_call_tool=lambda context, params: _call(params.name, params.arguments),
        )
    server: Any = Server("sayso", version=__version__)
    server.list_tools()(_list)
    server.call_tool(validate_input=False)(_call)
    return server


async def _list() -> types.ListToolsResult:
    tools = [
        {
            "name": tool.name,
            "description": tool.description,
            "inputSchema": tool.schema,
            "annotations": {"readOnlyHint": tool.read_only},
        }
        for tool in TOOLS
    ]
    return types.ListToolsResult.model_validate({"tools": tools})


async def _call(name: str, arguments: dict[str, Any] | None) -> types.CallToolResult:
    # In a thread, so that a long plan keeps neither pings nor other calls waiting.
    answer = await anyio.to_thread.run_sync(_answer, name, arguments or {})
    content = [{"type": "text", "text": json.dumps(answer, ensure_ascii=False)}]
    return types.CallToolResult.model_validate({"content": content, "isError": "refused" in answer})


def _answer(name: str, arguments: dict[str, Any]) -> dict[str, Any]:
    tools = {tool.name: tool for tool in TOOLS}
    if name not in tools:
        return {"refused": f"there is no such tool. sayso has {', '.join(tools)}", "ran": False}
    return tools[name].call(arguments, _context())


def _context() -> Context:
    """Read for each call, so that the operator can open or close a fence while the agent runs."""
    settings, warnings = config.load_settings()
    fences, more = Fences.read(settings.fences, f"the [fences] table of {config.settings_path()}")
    for warning in (*warnings, *more):
        print(f"sayso: {printable(warning)}", file=sys.stderr)
    return Context(fences, Path.cwd())
