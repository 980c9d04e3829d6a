"""The Hermes plugin. Every `hermes` command loads this module, so the engine is imported only on first use."""

import json
import logging
import sys
import threading
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sayso.plugins.hermes import commands
from sayso.plugins.tools import TOOLS

if TYPE_CHECKING:
    from sayso.plugins.hermes.plugin import Plugin

HOOKS = (
    "on_session_start",
    "subagent_start",
    "pre_llm_call",
    "pre_api_request",
    "post_api_request",
    "pre_tool_call",
    "post_tool_call",
    "transform_tool_result",
    "pre_verify",
    "transform_llm_output",
    "post_llm_call",
    "on_session_end",
    "on_session_finalize",
)
SKILLS = Path(__file__).parents[2] / "skills"


def register(ctx: Any) -> None:
    gate = _Gate(ctx)
    for hook in HOOKS:
        ctx.register_hook(hook, partial(gate.hook, hook))
    for tool in TOOLS:
        schema = {"name": tool.name, "description": tool.description, "parameters": tool.schema}
        ctx.register_tool(name=tool.name, toolset="sayso", schema=schema, handler=partial(gate.tool, tool.name))
    for skill in sorted(SKILLS.glob("*/SKILL.md")):
        ctx.register_skill(skill.parent.name, skill)
    ctx.register_command("sayso", gate.slash, description="Show sayso's latest receipt", args_hint="[ID]")
    ctx.register_cli_command("sayso", commands.SUMMARY, commands.describe, partial(commands.run, ctx))


class _Gate:
    """Nothing raises through here, not even a failed import: in newer Hermes that would block the agent's call."""

    def __init__(self, ctx: Any) -> None:
        self._ctx, self._lock = ctx, threading.Lock()
        self._plugin: Plugin | None = None
        self._complained = False

    def hook(self, name: str, /, **arguments: Any) -> object:
        try:
            return self._loaded().hook(name, arguments)
        except Exception as error:
            if not self._complained:  # silence would pass for "no claims"
                self._complained = True
                with suppress(OSError, ValueError):
                    print(f"{_failure(error)}. Answers are not being checked.", file=sys.stderr)
            return None

    def tool(self, name: str, arguments: dict[str, Any], /, **ids: Any) -> str:
        try:
            return json.dumps(self._loaded().tool(name, arguments, ids), ensure_ascii=False)
        except Exception as error:
            return json.dumps({"refused": _failure(error), "ran": False})

    def slash(self, typed: str = "", /, **_: Any) -> str:
        try:
            return self._loaded().slash(typed)
        except Exception as error:
            return _failure(error)

    def _loaded(self) -> "Plugin":
        with self._lock:
            if self._plugin is None:
                from sayso.plugins.hermes.plugin import Plugin

                self._plugin = Plugin(self._ctx)
            return self._plugin


def _failure(error: Exception) -> str:
    text = f"sayso broke off ({type(error).__name__}); `sayso doctor` may say why"
    logging.getLogger(__name__).warning(text, exc_info=error)
    return text
