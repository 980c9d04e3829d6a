"""Tells a misspelt key from one that is merely unknown. The first is an error, since its writer expects it to work."""

import difflib
import re
from collections.abc import Iterable

_ALIKE = 0.75  # two swapped letters in four reach this; "comment" and "command" do not


def near_miss(word: str, known: Iterable[str]) -> str:
    """The known name that `word` was most likely meant to be, or "" if none is close. Case and `-_ ` do not count."""
    spellings = {_folded(name): name for name in sorted(known)}
    matches = difflib.get_close_matches(_folded(word[:100]), spellings, n=1, cutoff=_ALIKE)
    return spellings[matches[0]] if matches else ""


def _folded(name: str) -> str:
    return re.sub(r"[-_\s]", "", name.casefold())
