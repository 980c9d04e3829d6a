"""Which lines differ between two versions of a file."""

from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher

# Past either, an exact comparison could take minutes, so the commonest lines no longer start a match.
_EXACT_LINES = 2000
_EXACT_PAIRS = 250_000  # of equal lines, one from each version


def differing_lines(old: Sequence[str], new: Sequence[str]) -> list[tuple[range, range]]:
    """Each stretch of `old`, with the stretch of `new` that took its place."""
    counts = Counter(old)
    rough = len(new) > _EXACT_LINES or sum(counts[line] for line in new) > _EXACT_PAIRS
    codes = SequenceMatcher(None, old, new, autojunk=rough).get_opcodes()
    return [(range(a, b), range(start, end)) for kind, a, b, start, end in codes if kind != "equal"]
