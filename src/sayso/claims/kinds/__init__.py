"""One file for each kind of claim: how it is worded, and what in the record bears on it.

Results, edits and git have grammars of their own, in `reading`.
"""

from collections.abc import Callable, Iterable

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

__all__ = ["READERS", "edits", "git", "results"]

READERS: tuple[Callable[[Clause, Setting], Iterable[Claim]], ...] = (
    repository.read,
    installs.read,
    rollouts.read,
    limits.read,
    absences.read,
    figures.read,
    services.read,
    trials.read,
    uses.read,
    deeds.read,
)
