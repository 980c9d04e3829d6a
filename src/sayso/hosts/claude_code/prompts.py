"""Tells the user's words from what the host and other agents put in the user's place."""

from sayso.hosts.claude_code.background import NOTIFICATION
from sayso.hosts.claude_code.records import between
from sayso.model.replies import MARK

INTERRUPTED = "[Request interrupted by user"
_NO_PROMPT = (MARK, "Stop hook feedback:", "<local-command-", "<bash-stdout>", "<bash-stderr>", "Caveat: The messages")
_NOT_HUMAN = (NOTIFICATION, "<teammate-message", "<cross-session-message", "<agent-message", "<channel ", "<tick>")


def is_prompt(text: str) -> bool:
    return not text.lstrip().startswith(_NO_PROMPT)


def is_human(text: str) -> bool:
    return not text.lstrip().startswith(_NOT_HUMAN)


def as_typed(text: str) -> str:
    """A transcript wraps a slash command in tags."""
    if text.startswith(("<command-name>", "<command-message>")):
        return f"{between(text, 'command-name')} {between(text, 'command-args')}".strip()
    return text
