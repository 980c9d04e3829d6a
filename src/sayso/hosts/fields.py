"""Values that hosts write in more than one form."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from sayso.hosts.jsonl import decode


def text_of(value: object) -> str:
    """The text of a string, of a `{"text": ...}` block, of a list of either, or of an MCP result."""
    if isinstance(value, dict):
        value = value.get("text") or value.get("content")
    blocks = value if isinstance(value, list) else [value]
    texts = (block.get("text") if isinstance(block, dict) else block for block in blocks)
    return "\n".join(text for text in texts if isinstance(text, str))


def seconds(timestamp: str) -> float:
    """Since the epoch, or 0 for what is not an ISO time."""
    try:
        return datetime.fromisoformat(timestamp).timestamp()
    except (ValueError, OverflowError, OSError):
        return 0.0


def first_text(members: Mapping[str, Any], *names: str) -> str:
    return next((text for name in names if (text := text_of(members.get(name)))), "")


def parsed(text: str) -> Any:
    """None for what is not JSON."""
    try:
        return decode(text.encode(errors="replace"), object)
    except ValueError:
        return None


def members_of(value: object) -> dict[str, Any]:
    """An object, which may come as a string of JSON. Empty for anything else."""
    value = parsed(value) if isinstance(value, str) else value
    return value if isinstance(value, dict) else {}


def table(parent: object, *keys: str) -> dict[str, Any]:
    """The object that these keys lead to; empty if they lead to anything else."""
    for key in keys:
        parent = parent.get(key) if isinstance(parent, dict) else None
    return parent if isinstance(parent, dict) else {}


def tokens_in(usage: Mapping[str, Any], *names: str) -> int:
    """A gateway fills these in, and a figure in an odd form must not cost the message."""
    return sum(figure for name in names if isinstance(figure := usage.get(name), int))
