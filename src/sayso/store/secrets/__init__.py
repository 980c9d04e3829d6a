"""Finds secrets in text: by the name they are given, the place they stand in, or their shape.

This reads every byte of every transcript, so it works on UTF-8 bytes and each scan starts with a literal, which
the regular expression engine can race to. Python code runs only where a scan stops, and a scan for a word runs only
on a text that holds its cue.
"""

from sayso.store.secrets import columns, joined, mentions, named, phrases, placed, shaped
from sayso.store.secrets.cues import Cues
from sayso.store.secrets.values import FOLD, Span

__all__ = ["Span", "find_secrets"]

_CUES = Cues((*mentions.CUES, *phrases.CUES, *placed.CUES, *shaped.CUES))


def find_secrets(data: bytes) -> list[Span]:
    """Where the secrets' values lie. The spans come in no order, and may overlap."""
    if len(data) < 6:
        return []
    folded = data.translate(FOLD)
    lowered = data.lower()
    cues = _CUES.within(lowered)
    spans = named.find(data, folded) + placed.find(data, folded, cues) + shaped.find(data, cues)
    spans += phrases.find(data, lowered, cues)
    if cues and (names := mentions.find(data, lowered, cues)):
        spans += joined.find(data, names) + columns.find(data, names)
    return spans
