"""What a host hands to sayso, and what sayso answers."""

from enum import StrEnum

from msgspec import Struct

from sayso.model.events import Event, Session

# Heads all text that sayso puts before the agent. Hosts that echo it as a prompt are recognised by it.
MARK = "[sayso: automated, not from the user]"


class Delivery(Struct, frozen=True):
    """One hook call. The reply concerns its last event."""

    session: Session
    events: tuple[Event, ...]
    hook: str = ""  # the host's name for this hook; only the host reads it
    can_ask: bool = False  # the host can put an approval prompt before the user without hanging
    can_inform: bool = True  # `Reply.context` would reach the agent from this hook
    can_shorten: bool = False  # `Reply.output` would replace the call's output
    can_send_back: bool = True


class Action(StrEnum):
    PASS = "pass"  # no opinion: the host's own permission prompt still applies
    DENY = "deny"
    ASK = "ask"
    SEND_BACK = "send-back"


class Reply(Struct, frozen=True):
    action: Action = Action.PASS
    reason: str = ""  # why, for any action but PASS
    context: str = ""  # for the agent
    notice: str = ""  # for the user only
    output: str | None = None  # shown to the agent in place of the call's output
