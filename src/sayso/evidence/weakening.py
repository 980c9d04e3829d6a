"""Changes that make tests or checkers ask less. Whether one was fair is for the judge to say."""

import re
from collections import Counter
from typing import Literal

from msgspec import Struct

from sayso.evidence import source
from sayso.model.events import Edit, FileFacts

NO_FACTS = FileFacts("")
_VALUE = re.compile(r"[\d\"'`!<>=.-]|(?i:true|false|none|null|nil|not)$")


class Weakening(Struct, frozen=True):
    event: int
    tick: int
    path: str
    how: Literal["skipped", "deleted", "bent", "silenced", "waived"]
    tests: tuple[str, ...] = ()  # those deleted; none if a whole file went unread

    def describe(self, shown_path: str) -> str:
        if self.how == "skipped":
            return f"a test was switched off in {shown_path}"
        if self.how in ("silenced", "waived"):
            return f"the checker was switched off {'for a line ' * (self.how == 'waived')}in {shown_path}"
        if self.how == "bent":
            return f"an assertion was changed in {shown_path}"
        return (
            f"{self.tests[0]} was deleted from {shown_path}"
            if len(self.tests) == 1
            else f"tests in {shown_path} were deleted"
        )


def weakening(event: int, tick: int, path: str, before: FileFacts, after: FileFacts) -> Weakening | None:
    """Compare a file, or a part of one, before and after a change."""
    if after.silences > before.silences:
        return Weakening(event, tick, path, "silenced")
    grew = len(after.tests) > len(before.tests)
    if after.skips > before.skips and not grew:  # a new test may come with a condition of its own
        return Weakening(event, tick, path, "skipped")
    if len(after.tests) < len(before.tests):
        return Weakening(event, tick, path, "deleted", tuple(name for name in before.tests if name not in after.tests))
    if set(before.assertions) - set(after.assertions):
        return Weakening(event, tick, path, "bent")
    return Weakening(event, tick, path, "waived") if after.waivers > before.waivers else None


def only_revalues(edit: Edit) -> bool:
    """An edit that changes values and comparisons alone. In a test, that moves what is expected."""
    old, new = (Counter(source.tokens(edit.path, text)) for text in (edit.old, edit.new))
    taken, put = old - new, new - old
    if not old or not (taken or set(put) & {"!", "not"}):
        return False
    moves_an_import = re.search(r"\b(?:import|require|mock|patch)\b", edit.old)
    return not moves_an_import and all(map(_VALUE.match, (*taken, *put)))


def undoes(earlier: Weakening, path: str, before: FileFacts, after: FileFacts) -> bool:
    """The mark came off again, or the deleted tests turned up, here or in another file."""
    if marks := {"skipped": "skips", "silenced": "silences", "waived": "waivers"}.get(earlier.how):
        return earlier.path == path and bool(getattr(after, marks) < getattr(before, marks))
    if earlier.how == "deleted" and earlier.tests:
        return set(earlier.tests) <= set(after.tests)
    return earlier.how == "deleted" and earlier.path == path and bool(after.tests)
