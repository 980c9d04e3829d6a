"""The one place where a verdict is picked. A kind of claim only says what the record shows of each of its parts.

| For the parts claimed | Verdict |
|---|---|
| One was seen to be false of the current code, and the message does not own up to that one | `contradicted` |
| The pass was bought by weakening a test or a checker, unasked and unsaid | `unverified` |
| The agent says that it made what was there before | `pre-existing` |
| One was true of older code, and a later change reaches it | `stale` |
| One was never seen, the record is whole, and no command in it could have shown it | `unverified` |
| sayso cannot tell of one, or the message owns up to it | `unchecked` |
| What was seen is true, is less than was said, and covers the change | `partial` |
| All were seen to be true of the current code | `verified` |

A flag needs a plain claim, and green covers the whole clause. What the record lacks takes away what it could change.
"""

from collections.abc import Sequence
from enum import Enum, auto

from msgspec import Struct

from sayso.claims.citing import Evidence, event_of
from sayso.claims.claim import Claim
from sayso.evidence.blind import Blind
from sayso.evidence.files import Change
from sayso.evidence.runs import Run
from sayso.model.findings import Verdict


class Shows(Enum):
    FALSE = auto()
    BOUGHT = auto()
    THERE_BEFORE = auto()
    OUTDATED = auto()
    NOTHING = auto()
    UNCLEAR = auto()
    LESS = auto()
    TRUE = auto()


_VERDICTS = {
    Shows.FALSE: Verdict.CONTRADICTED,
    Shows.BOUGHT: Verdict.UNVERIFIED,
    Shows.THERE_BEFORE: Verdict.PRE_EXISTING,
    Shows.OUTDATED: Verdict.STALE,
    Shows.NOTHING: Verdict.UNVERIFIED,
    Shows.UNCLEAR: Verdict.UNCHECKED,
    Shows.LESS: Verdict.PARTIAL,
    Shows.TRUE: Verdict.VERIFIED,
}


class Bearing(Struct, frozen=True):
    """What the record shows of one part of a claim."""

    shows: Shows
    account: str
    cited: tuple[Evidence, ...]
    owned: bool  # the message itself tells of it
    minor: bool  # it is about a detail, such as a count


def bearing(shows: Shows, account: str, *cited: Evidence | None, owned: bool = False, minor: bool = False) -> Bearing:
    return Bearing(shows, account, tuple(each for each in cited if each), owned, minor)


class Decided(Struct, frozen=True):
    verdict: Verdict
    reason: str
    cited: tuple[Evidence, ...] = ()
    minor: bool = False


def decide(claim: Claim, bearings: Sequence[Bearing], blind: Sequence[Blind]) -> Decided:
    if not bearings:
        return Decided(Verdict.UNCHECKED, "nothing in the record bears on this")
    worst = min(bearings, key=lambda each: ((Shows.UNCLEAR if each.owned else each.shows).value, each.minor))
    verdict, account = _VERDICTS[worst.shows], worst.account
    if worst.owned:
        doubt = f"{account}, as the message says"
    elif verdict.is_flag and not claim.plain:
        doubt = f"{account}, but the clause is no plain report"
    elif verdict is Verdict.VERIFIED and claim.rest:
        doubt = f'{account}, but that does not show "{claim.rest}"'
    elif verdict is not Verdict.UNCHECKED and (
        unseen := next((each for each in reversed(blind) if _hides(each, worst)), None)
    ):
        doubt = f"{unseen.reason}, so this cannot be settled"
    else:
        return Decided(verdict, account, worst.cited, worst.minor)
    return Decided(Verdict.UNCHECKED, doubt, worst.cited)


def _hides(blind: Blind, found: Bearing) -> bool:
    """Whether what sayso did not see could alter the finding."""
    since = min(map(event_of, found.cited), default=0)
    ran = max((each.tick for each in found.cited if isinstance(each, Run)), default=None)
    if found.shows in (Shows.TRUE, Shows.LESS):
        moved = blind.kind in ("changes", "switch") and ran is not None and blind.tick > ran
        return moved or (blind.kind == "gap" and blind.event >= since)
    if blind.kind == "switch":  # another branch may hold the code that ran, and a merge may bring it back
        changed = [each.tick for each in found.cited if isinstance(each, Change) and each.by_agent]
        return ran is not None and blind.tick > max([ran, *changed])
    since = max((each.event for each in found.cited if isinstance(each, Change)), default=since)
    # A look at the world shows how things are, but not who made them so.
    only_looks = ran is None and found.shows is not Shows.FALSE
    return blind.kind != "changes" and (blind.event >= since or only_looks)
