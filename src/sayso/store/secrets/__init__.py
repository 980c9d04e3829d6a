"""Finds secrets in text: by the name they are given, the place they stand in, or their shape.

This reads every byte of every transcript, so it works on UTF-8 bytes and each scan starts with a literal, which
the regular expression engine can race to. Python code runs only where a scan stops.
"""

from sayso.store.secrets import joined, named, phrases, placed, shaped
from sayso.store.secrets.values import FOLD, Span

__all__ = ["Span", "find_secrets"]


def find_secrets(data: bytes) -> list[Span]:
    """Where the secrets' values lie. The spans come in no order, and may overlap."""
    if len(data) < 6:
        return []
    folded = data.translate(FOLD)
    lowered = data.lower()
    return [
        *named.find(data, folded),
        *joined.find(data, lowered),
        *phrases.find(data, lowered),
        *placed.find(data, folded),
        *shaped.find(data),
    ]
