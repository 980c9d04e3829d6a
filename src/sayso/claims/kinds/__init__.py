"""One file for each kind of claim: how it is worded, and what in the record bears on it.

Results, edits and git have grammars of their own, in `reading`.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from sayso.claims.claim import Claim
from sayso.claims.kinds import (
    absences,
    edits,
    figures,
    git,
    installs,
    limits,
    results,
    rollouts,
    services,
    trials,
    uses,
)
from sayso.claims.reading import deeds, repository
from sayso.claims.reading.sentences import Setting
from sayso.prose.clauses import Clause
from sayso.prose.tags import Tag

__all__ = ["claims_in", "edits", "git", "results"]


class KindReader(NamedTuple):
    read: Callable[[Clause, Setting], Iterable[Claim]]
    cues: frozenset[Tag] = frozenset()  # it is asked only of a clause with one of these, if any are given


READERS = (
    KindReader(repository.read),
    KindReader(installs.read, frozenset({Tag.INSTALLED})),
    KindReader(rollouts.read),
    KindReader(limits.read),
    KindReader(absences.read, frozenset({Tag.REMAINS, Tag.DELETED})),
    KindReader(figures.read),
    KindReader(services.read, frozenset({Tag.NUMBER, Tag.CODE, Tag.SERVER})),
    KindReader(trials.read, frozenset({Tag.RAN})),
    KindReader(uses.read, frozenset({Tag.CODE})),
    KindReader(deeds.read, frozenset({*deeds.ACTIONS, Tag.PATH, Tag.CODE, Tag.IN})),
)


def claims_in(clause: Clause, setting: Setting) -> list[Claim]:
    """A clause belongs to the first kind that finds a claim in it."""
    for read, cues in READERS:
        if not (cues and cues.isdisjoint(clause.tags)) and (found := list(read(clause, setting))):
            return found
    return []
