"""The working trees of a session. A run speaks only for the one that it ran in."""

import re
from collections.abc import Callable
from functools import lru_cache

from msgspec import Struct

from sayso.evidence.completions import Completion
from sayso.evidence.paths import is_temporary, is_within, join
from sayso.evidence.reading import Execution
from sayso.evidence.shell.arguments import split

KEPT = 50
_BY_CONVENTION = re.compile(r".*/[\w.-]*worktrees/[^/]+")


class Roots(Struct):
    trees: dict[str, str] = {}  # by root: the latest snapshot, or nothing for a worktree that a command made
    others: list[str] = []  # folders outside these in which a check or git ran; the root may be further up

    def note(self, execution: Execution, root: str) -> None:
        if (
            execution.verb in ("branch", "worktree")
            and execution.args[:1] == ("add",)
            and execution.completion is not Completion.FAILED
        ):
            for path in split(execution.args[1:], ("-b", "-B", "--reason")).operands[:1]:
                if len(self.trees) < KEPT:
                    self.trees.setdefault(join(execution.folder, path), "")
        elif (execution.runs or execution.verb == "commit") and not (
            is_temporary(execution.folder) or self.holding(execution.folder, root)
        ):
            self.others = [*self.others[-KEPT:], execution.folder]

    def holding(self, path: str, root: str = "") -> str:
        """The root of the checkout that a path is in; nothing for a path outside them all."""
        return self.finder(root)(path)

    def finder(self, root: str) -> Callable[[str], str]:
        """`holding`, for as long as no root is added."""
        return _finder(root, tuple((each, bool(tree)) for each, tree in self.trees.items()), tuple(self.others))


@lru_cache(maxsize=4)  # each turn asks again of every file that the session has changed
def _finder(root: str, trees: tuple[tuple[str, bool], ...], others: tuple[str, ...]) -> Callable[[str], str]:
    watched = dict(trees)

    @lru_cache(maxsize=8192)
    def holding(path: str) -> str:
        nested = _BY_CONVENTION.match(path) if "worktrees/" in path else None
        known = [*watched, *([nested[0]] if nested and not is_within(root, nested[0]) else ())]
        inner = max((each for each in known if is_within(path, each)), key=len, default="")
        if inner and not (is_within(path, root) and is_within(root, inner) and not watched.get(inner)):
            return inner
        return min((each for each in (root, *others) if each and is_within(path, each)), key=len, default="")

    return holding
