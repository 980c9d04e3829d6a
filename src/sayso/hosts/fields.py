"""Values that hosts write in more than one form."""

from datetime import datetime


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
