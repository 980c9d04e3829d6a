"""Hermes's plugin hooks as deliveries, and sayso's replies in its words."""

import hashlib
import uuid
from collections.abc import Callable, Mapping
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from sayso.hosts.fields import text_of
from sayso.hosts.hermes import runtime, tools
from sayso.hosts.hermes.agents import Agent, Agents, keep
from sayso.model.events import (
    Answered,
    Call,
    CallEnded,
    CallStarted,
    Event,
    Prompted,
    Result,
    SessionEnded,
    SessionStarted,
    Status,
    Tool,
)
from sayso.model.replies import MARK, Action, Delivery, Reply

FOOTER_WIDTH = 300
_REVIEW = ("Review the conversation above", "You can only call memory and skill management tools")


class _Hook(Struct):
    """The arguments that sayso uses, of all hooks together."""

    session_id: str = ""
    task_id: str = ""
    platform: str = ""
    model: str = ""
    user_message: Any = ""
    tool_name: str = ""
    tool_call_id: str = ""
    api_request_id: str = ""
    args: Any = None
    result: Any = ""
    status: str = ""
    usage: Any = None
    final_response: str = ""
    response_text: str = ""
    assistant_response: str = ""
    parent_session_id: str = ""
    child_session_id: str = ""

    @property
    def given(self) -> dict[str, Any]:
        return self.args if isinstance(self.args, dict) else {}

    @property
    def scripted(self) -> bool:
        """A call from inside `execute_code`, whose result goes to the script and not to the model."""
        return not self.tool_call_id

    @property
    def call_key(self) -> str:
        """Some providers number their calls afresh in each response, so the id alone would repeat."""
        if self.scripted:
            return self.tool_name + _digest(repr(self.args))
        return f"{self.tool_call_id}.{_digest(self.api_request_id)[:8]}"


class Callbacks:
    """Each public method but `handle` is the hook of that name. Not for two threads at once."""

    def __init__(self, deliver: Callable[[Delivery], Reply], wants_footer: Callable[[], bool]) -> None:
        self.agents = Agents()
        self._deliver, self._wants_footer = deliver, wants_footer

    def handle(self, name: str, arguments: Mapping[str, Any]) -> object:
        hook = msgspec.convert({key: value for key, value in arguments.items() if value is not None}, _Hook)
        prompt = text_of(hook.user_message) if name == "pre_llm_call" else ""
        if prompt.startswith(_REVIEW[0]) and _REVIEW[1] in prompt:
            self.agents.note_review(hook.task_id)
        review = name != "on_session_finalize" and self.agents.is_review(hook.session_id, hook.task_id)
        if name == "post_api_request" and (agent := self.agents.known(hook.session_id)):
            agent.review_spoke_last = review
        return None if review else getattr(self, name)(hook)

    def on_session_start(self, hook: _Hook) -> None:
        agent = self.agents.find(hook.session_id)
        if _is_main(agent, hook):
            self._send(agent, SessionStarted())

    def subagent_start(self, hook: _Hook) -> None:
        self.agents.delegated(hook.parent_session_id, hook.child_session_id)

    def pre_llm_call(self, hook: _Hook) -> dict[str, str] | None:
        agent, prompt = self.agents.prompted(hook.session_id, hook.task_id, hook.platform), text_of(hook.user_message)
        if _is_main(agent, hook):
            self._send(agent, *agent.calls.notified(prompt), Prompted(prompt, tools.is_human(prompt)))
        return {"context": context} if (context := _unsaid(agent)) else None

    def post_api_request(self, hook: _Hook) -> None:
        spent = hook.usage.get("total_tokens") if isinstance(hook.usage, dict) else None
        self.agents.find(hook.session_id, hook.task_id).turn.tokens += spent if isinstance(spent, int) else 0

    def pre_tool_call(self, hook: _Hook) -> dict[str, str] | None:
        agent = self.agents.find(hook.session_id, hook.task_id)
        call = _call(agent, hook)
        keep(agent.running, hook.call_key, [*agent.running.get(hook.call_key, ()), call])
        agent.turn.judged = None
        can_ask = not (agent.name or hook.scripted) and runtime.can_ask()
        reply = self._send(agent, CallStarted(call), can_ask=can_ask)
        if reply.action is Action.ASK and can_ask:
            # With no key of its own, one "always" would approve every later call of this tool.
            return {"action": "approve", "message": reply.reason, "rule_key": f"sayso:{_digest(repr(hook.args))}"}
        if reply.action in (Action.DENY, Action.ASK):
            return {"action": "block", "message": _marked(reply.reason)}  # with no message, it would run
        return None

    def post_tool_call(self, hook: _Hook) -> None:
        agent = self.agents.find(hook.session_id, hook.task_id)
        call, *others = agent.running.pop(hook.call_key, None) or [_call(agent, hook)]
        if others:
            agent.running[hook.call_key] = others
        text = text_of(hook.result)
        if hook.status == "blocked":  # any other `status` is "ok" for a command that failed
            self._send(agent, CallEnded(call, Result(Status.REFUSED, output=text)))
            return
        ended, *news = agent.calls.ended(call, text)
        can_shorten = not hook.scripted and (call.tool is Tool.NETWORK or tools.has_output(text))
        reply = self._send(agent, *news, ended, can_shorten=can_shorten)
        if can_shorten and reply.output is not None:
            keep(agent.turn.shortened, hook.call_key, reply.output)

    def transform_tool_result(self, hook: _Hook) -> str | None:
        """None unless there is news, since only the first plugin that answers is heard."""
        if hook.scripted or not isinstance(hook.result, str):
            return None
        agent = self.agents.find(hook.session_id, hook.task_id)
        output, note = agent.turn.shortened.pop(hook.call_key, None), _unsaid(agent)
        return tools.amended(hook.result, output, note) if note or output is not None else None

    def pre_verify(self, hook: _Hook) -> dict[str, str] | None:
        agent = self.agents.find(hook.session_id)
        reply = self._judge(agent, hook, hook.final_response, can_send_back=True)
        if reply.action is not Action.SEND_BACK:
            return None
        agent.turn.judged, agent.turn.sent_back = None, True
        return {"action": "continue", "message": _marked(reply.reason)}

    def transform_llm_output(self, hook: _Hook) -> str | None:
        agent = self.agents.find(hook.session_id)
        self._judge(agent, hook, hook.response_text, can_send_back=False)
        turn = agent.turn
        turn.footer = _footer(turn.notice, turn.sent_back) if self._wants_footer() else ""
        return f"{hook.response_text}\n\n{turn.footer}" if turn.footer else None

    def post_llm_call(self, hook: _Hook) -> None:
        """Prints a footer that streaming or another plugin kept from the terminal."""
        footer = self.agents.find(hook.session_id, hook.task_id).turn.footer
        if footer and hook.platform == "cli" and (footer not in hook.assistant_response or runtime.drops_footers()):
            print(footer, flush=True)

    def on_session_end(self, hook: _Hook) -> None:
        """Ends a turn, not the session. After an interrupt, no other hook does."""
        if agent := self.agents.known(hook.session_id):
            agent.running.clear()

    def on_session_finalize(self, hook: _Hook) -> None:
        if (agent := self.agents.known(hook.session_id)) and _is_main(agent, hook):
            self._send(agent, SessionEnded())

    def _judge(self, agent: Agent, hook: _Hook, text: str, *, can_send_back: bool) -> Reply:
        """Once for each answer, though two hooks may show it."""
        answer, turn = tools.answer_of(text), agent.turn
        if not _is_main(agent, hook) or answer == turn.judged:
            return Reply()
        reply = self._send(agent, Answered(answer, hook.model, turn.tokens), can_send_back=can_send_back)
        turn.judged, turn.notice = answer, reply.notice
        return reply

    def _send(self, agent: Agent, *events: Event, **abilities: Any) -> Reply:
        """Context waits for the next tool result or prompt, so every hook can inform."""
        own = tuple(replace(event, agent=agent.name) for event in events)
        reply = self._deliver(Delivery(agent.session, own, **abilities))
        if reply.context and reply.context not in agent.unsaid:
            agent.unsaid.append(reply.context)
        return reply


def _is_main(agent: Agent, hook: _Hook) -> bool:
    return not agent.name and hook.platform != "subagent"


def _call(agent: Agent, hook: _Hook) -> Call:
    call_id = f"script.{uuid.uuid4().hex[:12]}" if hook.scripted else hook.call_key
    return agent.calls.call(call_id, hook.tool_name, hook.given)


def _unsaid(agent: Agent) -> str:
    texts, agent.unsaid = agent.unsaid[-3:], []
    return "\n".join(map(_marked, texts))


def _marked(text: str) -> str:
    return text if text.startswith(MARK) else f"{MARK} {text}"


def _footer(notice: str, sent_back: bool) -> str:
    """The totals and the first flag, on one line."""
    totals, *details = notice.split("\n")
    if sent_back:
        totals = f"{totals}, after one send-back" if totals else "sayso: an earlier answer was sent back"
    line = " ".join((totals, *details[:1]))
    return line if len(line) <= FOOTER_WIDTH else f"{line[: FOOTER_WIDTH - 3]}..."


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
