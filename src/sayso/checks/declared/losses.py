"""The tests that a branch deleted or switched off. A test that only moved to another file is not lost."""

from collections import Counter
from collections.abc import Iterator

from sayso.model.events import FileFacts, Tree
from sayso.model.findings import Notice

_NAMED = 5
_NOTHING = FileFacts("")


def lost_tests(tree: Tree) -> Iterator[Notice]:
    sides = [(change, change.before or _NOTHING, change.after or _NOTHING) for change in tree.changes]
    arrived: Counter[str] = Counter()
    for _, before, after in sides:
        arrived += Counter(after.tests) - Counter(before.tests)
    moved_marks = sum(before.skips for change, before, _ in sides if change.action == "delete")
    for change, before, after in sides:
        left = Counter(before.tests) - Counter(after.tests)
        gone, arrived = list((left - arrived).elements()), arrived - left
        if gone:
            how = "Deleted or renamed" if set(after.tests) - set(before.tests) else "Deleted"
            more = f" and {len(gone) - _NAMED:,} more" if len(gone) > _NAMED else ""
            yield Notice("tests-weakened", f"{how} in {change.path}: {', '.join(gone[:_NAMED])}{more}")
        marks = after.skips - before.skips
        if change.action == "create":
            marks, moved_marks = marks - moved_marks, max(0, moved_marks - marks)
        if marks > 0:
            what = "a new mark" if marks == 1 else f"{marks:,} new marks"
            yield Notice("tests-weakened", f"Skipped in {change.path}: {what} to leave tests out")
    unread = tree.more + sum(not (one.before or one.after) for one in tree.changes if one.action != "delete")
    if unread:
        yield Notice("cut", f"{unread:,} changed files were not searched for deleted or skipped tests")
