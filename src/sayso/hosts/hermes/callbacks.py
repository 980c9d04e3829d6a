"""Hermes's plugin hooks as deliveries, and sayso's replies in its words."""

import hashlib
import uuid
from collections.abc import Callable, Mapping
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from sayso.errors import SaysoError
from sayso.hosts.fields import table, text_of
from sayso.hosts.hermes import runtime, tools
from sayso.hosts.hermes.agents import HermesAgent, HermesAgents, TurnMemory, keep
from sayso.hosts.paths import event_path
from sayso.hosts.payloads import marked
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
)
from sayso.model.replies import MARK, Action, Delivery, Reply
from sayso.model.text import clipped, printable

FOOTER_WIDTH = 300
LATEST = 3  # of the texts that wait for the agent, or for the user
WAIT_SECONDS = 15  # newer Hermes blocks the agent's call when a hook takes 30
_LOCAL = ("cli", "tui", "desktop")
# No other `status` says anything: it is "ok" for a command that failed.
_UNFINISHED = {"blocked": Status.REFUSED, "cancelled": Status.STOPPED, "timeout": Status.STOPPED}
_REVIEW = ("Review the conversation above", "You can only call memory and skill management tools")


class _Hook(Struct):
    """The arguments that sayso uses, of all hooks together."""

    session_id: str = ""
    task_id: str = ""
    platform: str = ""
    model: str = ""
    user_message: Any = ""
    is_first_turn: bool = True
    conversation_history: Any = None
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
        return table(self.args)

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
    """Each public method but `handle` is the hook of that name. A session's hooks take turns; sessions do not wait."""

    def __init__(self, deliver: Callable[[Delivery], Reply], wants_footer: Callable[[], bool]) -> None:
        self.agents = HermesAgents()
        self.at_terminal = ""  # the latest session that a person at this machine spoke to
        self._deliver, self._wants_footer = deliver, wants_footer

    def handle(self, name: str, arguments: Mapping[str, Any]) -> object:
        hook = msgspec.convert({key: value for key, value in arguments.items() if value is not None}, _Hook)
        if name == "subagent_start":
            self.agents.delegated(hook.parent_session_id, hook.child_session_id)
            return None
        if name == "on_session_finalize":  # also fired for a session that never had a turn
            agent = self.agents.known(hook.session_id)
        elif self._is_review(name, hook):
            return None
        else:  # some callers give every session the same task id, so at a prompt it proves nothing
            agent = self.agents.find(hook.session_id, hook.task_id, by_task=name != "pre_llm_call")
        if agent is None:
            return None
        if not agent.lock.acquire(timeout=WAIT_SECONDS):
            raise SaysoError(f"another hook of the session was still at work after {WAIT_SECONDS} seconds")
        try:
            return getattr(self, name)(agent, hook)
        finally:
            agent.lock.release()

    def on_session_start(self, agent: HermesAgent, hook: _Hook) -> None:
        if _is_main(agent, hook):
            self._send(agent, SessionStarted())

    def pre_llm_call(self, agent: HermesAgent, hook: _Hook) -> dict[str, str] | None:
        agent.turn, agent.review_spoke_last, prompt = TurnMemory(), False, text_of(hook.user_message)
        if hook.platform in _LOCAL:
            self.at_terminal = agent.session.id
        if _is_main(agent, hook):
            prompted = Prompted(prompt, tools.is_human(prompt))
            self._send(agent, *_carried_on(agent, hook), *agent.calls.notified(prompt), prompted)
        return {"context": context} if (context := _unsaid(agent)) else None

    def pre_api_request(self, agent: HermesAgent, hook: _Hook) -> None:
        if _is_main(agent, hook) and (compacted := _carried_on(agent, hook)):
            self._send(agent, *compacted)

    def post_api_request(self, agent: HermesAgent, hook: _Hook) -> None:
        spent = hook.usage.get("total_tokens") if isinstance(hook.usage, dict) else None
        agent.turn.tokens += spent if isinstance(spent, int) else 0
        agent.review_spoke_last = False

    def pre_tool_call(self, agent: HermesAgent, hook: _Hook) -> dict[str, str] | None:
        agent.calls.cwd = event_path(runtime.shell_folder(hook.task_id)) or agent.calls.cwd
        call = _call(agent, hook)
        keep(agent.running, hook.call_key, [*agent.running.get(hook.call_key, ()), call])
        agent.turn.judged = None
        can_ask = not (agent.name or hook.scripted) and runtime.can_ask()
        reply = self._send(agent, CallStarted(call), can_ask=can_ask)
        if reply.action is Action.ASK and can_ask:
            # With no key of its own, one "always" would approve every later call of this tool.
            key = _digest(repr((call.cwd, hook.args)))
            return {"action": "approve", "message": _question(call, reply.reason), "rule_key": f"sayso:{key}"}
        if reply.action in (Action.DENY, Action.ASK):
            return {"action": "block", "message": marked(reply.reason)}  # with no message, it would run
        return None

    def post_tool_call(self, agent: HermesAgent, hook: _Hook) -> None:
        call, *others = agent.running.pop(hook.call_key, None) or [_call(agent, hook)]
        if others:
            agent.running[hook.call_key] = others
        text = text_of(hook.result)
        if status := _UNFINISHED.get(hook.status):
            self._send(agent, CallEnded(call, Result(status, output=text)))
            return
        ended, *news = agent.calls.ended(call, text)
        can_shorten = not hook.scripted and tools.has_output(text)
        reply = self._send(agent, *news, ended, can_shorten=can_shorten)
        if can_shorten and reply.output is not None:
            keep(agent.turn.shortened, hook.call_key, reply.output)

    def transform_tool_result(self, agent: HermesAgent, hook: _Hook) -> str | None:
        """None unless there is news, since only the first plugin that answers is heard."""
        if hook.scripted or not isinstance(hook.result, str):
            return None
        output, note = agent.turn.shortened.pop(hook.call_key, None), _unsaid(agent)
        return tools.amended(hook.result, output, note) if note or output is not None else None

    def pre_verify(self, agent: HermesAgent, hook: _Hook) -> dict[str, str] | None:
        reply = self._judge(agent, hook, hook.final_response, can_send_back=True)
        if reply.action is not Action.SEND_BACK:
            return None
        agent.turn.judged, agent.turn.sent_back = None, True
        if self._wants_footer():  # or the next answer would run on from this one
            runtime.stream(f"\n\n{_one_line(reply.notice)}\n\n")
        return {"action": "continue", "message": marked(reply.reason)}

    def transform_llm_output(self, agent: HermesAgent, hook: _Hook) -> str | None:
        if not _is_main(agent, hook):  # a subagent's footer would land in its parent's context
            return None
        self._judge(agent, hook, hook.response_text, can_send_back=False)
        turn, notices, agent.notices = agent.turn, agent.notices, []
        turn.footer = _footer(turn, notices) if self._wants_footer() else ""
        return f"{hook.response_text}\n\n{turn.footer}" if turn.footer else None

    def post_llm_call(self, agent: HermesAgent, hook: _Hook) -> None:
        """Shows a footer that streaming or another plugin kept from the terminal."""
        footer = agent.turn.footer if hook.platform == "cli" else ""
        if footer and not runtime.stream(f"\n\n{footer}") and footer not in hook.assistant_response:
            print(footer, flush=True)

    def on_session_end(self, agent: HermesAgent, hook: _Hook) -> None:
        """Ends a turn, not the session. After an interrupt, no other hook does."""
        agent.running.clear()

    def on_session_finalize(self, agent: HermesAgent, hook: _Hook) -> None:
        if _is_main(agent, hook):
            self._send(agent, SessionEnded())

    def _is_review(self, name: str, hook: _Hook) -> bool:
        """Hermes says so itself, or else (a newer one may not) its prompt does."""
        if runtime.in_review():
            return True
        prompt = text_of(hook.user_message) if name == "pre_llm_call" else ""
        if prompt.startswith(_REVIEW[0]) and _REVIEW[1] in prompt:
            self.agents.note_review(hook.task_id)
        review = self.agents.is_review(hook.session_id, hook.task_id)
        if review and name == "post_api_request" and (agent := self.agents.known(hook.session_id)):
            agent.review_spoke_last = True
        return review

    def _judge(self, agent: HermesAgent, hook: _Hook, text: str, *, can_send_back: bool) -> Reply:
        """Once for each answer, though two hooks may show it."""
        answer, turn = tools.answer_of(text), agent.turn
        if not _is_main(agent, hook) or answer == turn.judged:
            return Reply()
        reply = self._send(agent, Answered(answer, hook.model, turn.tokens), can_send_back=can_send_back)
        turn.judged, turn.verdict = answer, reply.notice
        return reply

    def _send(self, agent: HermesAgent, *events: Event, **abilities: Any) -> Reply:
        """Context waits for the next tool result or prompt, and a notice for the footer, so every hook can inform."""
        own = tuple(replace(event, agent=agent.name) for event in events)
        reply = self._deliver(Delivery(agent.session, own, **abilities))
        if reply.context and reply.context not in agent.unsaid:
            agent.unsaid.append(reply.context)
        if reply.notice and not isinstance(events[-1], Answered):
            (self.agents.known(agent.session.id) or agent).notices.append(reply.notice)
        return reply


def _is_main(agent: HermesAgent, hook: _Hook) -> bool:
    return not agent.name and hook.platform != "subagent"


def _carried_on(agent: HermesAgent, hook: _Hook) -> list[SessionStarted]:
    """No hook reports a resume or a compaction. They show as a first prompt with a past, and as a new summary."""
    history = hook.conversation_history if isinstance(hook.conversation_history, list) else []
    texts = (text_of(each.get("content")) for each in history if isinstance(each, dict) and each.get("role") != "tool")
    summary = "".join(_digest(text) for text in texts if text.startswith(tools.SUMMARIES))
    before, agent.summary = agent.summary, summary or agent.summary or ""
    if before is None:
        return [] if hook.is_first_turn else [SessionStarted("resume")]
    return [] if agent.summary == before else [SessionStarted("compact")]


def _call(agent: HermesAgent, hook: _Hook) -> Call:
    call_id = f"script.{uuid.uuid4().hex[:12]}" if hook.scripted else hook.call_key
    return agent.calls.call(call_id, hook.tool_name, hook.given)


def _question(call: Call, reason: str) -> str:
    """Hermes's prompt shows the tool's name and not what it was given, in a box that a newline breaks."""
    text = f"sayso: {reason.removeprefix(MARK).strip()} The call: {call.command or ' '.join(call.paths)}"
    return printable(text).replace("\n", " ⏎ ")


def _unsaid(agent: HermesAgent) -> str:
    texts, agent.unsaid = agent.unsaid[-LATEST:], []
    return "\n".join(map(marked, texts))


def _footer(turn: TurnMemory, notices: list[str]) -> str:
    """One line on the answer, after one for each warning that Hermes had no earlier place to show."""
    verdict = turn.verdict
    if turn.sent_back:
        verdict = verdict.replace("sayso: ", "sayso, second answer: ", 1) or "sayso: the first answer was sent back"
    return "\n".join(_one_line(text) for text in (*list(dict.fromkeys(notices))[-LATEST:], verdict) if text)


def _one_line(notice: str) -> str:
    """Of a verdict, the totals and the first flag."""
    return clipped(" ".join(notice.split("\n")[:2]), FOOTER_WIDTH, "...")


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
