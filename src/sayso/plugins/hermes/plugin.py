"""Joins Hermes's hooks, tools and slash command to the engine."""

import contextvars
import io
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from sayso import config
from sayso.checks.fences import Fences
from sayso.errors import SaysoError
from sayso.hosts.hermes import runtime
from sayso.hosts.hermes.callbacks import Callbacks
from sayso.hosts.hermes.settings import WHERE, Overlay, overlay_of
from sayso.hosts.hermes.setup import config_in
from sayso.model.events import Prompted, Session
from sayso.model.replies import Delivery, Reply
from sayso.model.text import printable
from sayso.plugins.tools import TOOLS, Context
from sayso.session import gaps
from sayso.session.hooks import Engine

ENGINES_KEPT = 8
SHORTEST_ID = 8  # as in the footer; a shorter one could be guessed from another chat


class Plugin:
    def __init__(self, ctx: Any) -> None:
        self._ctx, self._lock = ctx, threading.Lock()
        self._idle: dict[str, Engine] = {}  # by session, so that none waits for another's slow hook
        self._callbacks = Callbacks(self._deliver, lambda: self._overlay().footer)
        self._overlays: dict[Path, Overlay] = {}
        self._warnings: list[str] = []  # of bad settings, until the user is told

    def hook(self, name: str, arguments: Mapping[str, Any]) -> object:
        try:
            return self._callbacks.handle(name, arguments)
        except Exception as error:
            gaps.log(f"hermes: {name}: {type(error).__name__}: {error}")
            if session := self._session(arguments):
                gaps.mark(session, f"a hook failed ({name})")
            return None

    def tool(self, name: str, arguments: dict[str, Any], ids: Mapping[str, Any]) -> dict[str, Any]:
        session, settings = self._session(ids), self._settings()
        # Relative fences start at the project, not wherever the agent's `cd` has led.
        folder = Path(session.root if session and session.root else runtime.project() or ".")
        context = Context(Fences.read(settings.fences, WHERE)[0], folder, session, settings)
        return next(tool for tool in TOOLS if tool.name == name).call(arguments, context)

    def slash(self, typed: str) -> str:
        from rich.console import Console

        from sayso.history.finding import find
        from sayso.report.terminal import print_receipt

        name = typed.strip().removeprefix("show").strip()
        if name and not (name.isalnum() and len(name) >= SHORTEST_ID):
            return "Usage: /sayso for this session's latest receipt, or /sayso ID with the id from a footer."
        wanted = name or runtime.session_at_prompt() or self._callbacks.at_terminal
        if not wanted:
            return "sayso cannot tell which session this is. Use /sayso ID, with the id from a footer."
        try:
            found = find(wanted)
        except SaysoError as error:
            return printable(f"sayso: {error}") if name else "This session has no receipt yet."
        text = io.StringIO()
        print_receipt(Console(file=text, width=100, color_system=None, highlight=False), found.receipt, found.seal)
        return text.getvalue().rstrip()

    def _session(self, ids: Mapping[str, Any]) -> Session | None:
        agent = self._callbacks.agents.known(str(ids.get("session_id")), str(ids.get("task_id")))
        return agent.session if agent else None

    def _overlay(self) -> Overlay:
        """Read once, so that no edit during a session opens a fence."""
        home = runtime.hermes_home()
        with self._lock:
            if home not in self._overlays:
                try:
                    overlay = overlay_of(config_in(home).settings())
                except SaysoError as error:
                    overlay = Overlay(warnings=(str(error),))
                self._overlays[home] = overlay
                for warning in (*overlay.warnings, *Fences.read(overlay.fences, WHERE)[1]):
                    self._warnings.append(warning)
                    gaps.log(f"hermes: {warning}")
            return self._overlays[home]

    def _settings(self) -> config.Settings:
        return self._overlay().over(config.load_settings()[0])

    def _deliver(self, delivery: Delivery) -> Reply:
        # The engine asks on a thread of its own, and Hermes keeps the session's model in context variables.
        context, overlay = contextvars.copy_context(), self._overlay()
        with self._engine(delivery.session) as engine:
            reply = engine.deliver(delivery, None, lambda *asked: context.run(self._ask, *asked), overlay.over)
        if self._warnings and isinstance(delivery.events[-1], Prompted) and not reply.notice:
            warnings, self._warnings = self._warnings, []
            return replace(reply, notice=printable(f"sayso: {'; '.join(warnings)}"))
        return reply

    @contextmanager
    def _engine(self, session: Session) -> Iterator[Engine]:
        with self._lock:
            engine = self._idle.pop(session.id, None) or Engine()
        yield engine
        engine.tidy()
        with self._lock:
            if engine.ended:
                engine.close()
            else:
                self._idle[session.id] = engine
            if len(self._idle) > ENGINES_KEPT:
                self._idle.pop(next(iter(self._idle))).close()

    def _ask(self, instructions: str, text: str, schema: dict[str, Any], seconds: float) -> dict[str, Any]:
        guard = self._settings().guard
        chosen = {key: value for key in ("provider", "model") if (value := guard.get(f"llm_classifier_{key}"))}
        answer = self._ctx.llm.complete_structured(
            instructions=instructions,
            input=[{"type": "text", "text": text}],
            json_schema=schema,
            timeout=seconds,
            **chosen,
        ).parsed
        if not isinstance(answer, dict):
            raise SaysoError("the model's answer is not a JSON object")
        return answer
