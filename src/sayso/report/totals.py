"""Totals over any number of receipts, of which only the few that are shown are kept."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from operator import attrgetter, itemgetter
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from msgspec import Struct, field

from sayso.model.findings import State, Verdict, Work
from sayso.model.text import count
from sayso.receipts.brief import Brief, BriefClaim, brief_of
from sayso.receipts.receipt import Receipt
from sayso.report.conclusion import believed
from sayso.report.wording import gravity, one_line, rate

if TYPE_CHECKING:
    from sayso.receipts.verify import Verification
    from sayso.store.store import Review

UNKNOWN = "(unknown)"
OTHER = "(other)"
WORK_ORDER = (Work.FAILING, Work.UNTESTED, Work.UNKNOWN, Work.TESTED, Work.PROVEN, Work.UNCHANGED)
FLAGGED_LISTED, LOOSE_LISTED = 2000, 500
_RULINGS = ("verifier-right", "false-flag", "undecided")
_PLACES = ("day", "project", "host", "model")
_FLAGS = frozenset(verdict for verdict in Verdict if verdict.is_flag)
_LOOSE = (Work.FAILING, Work.UNTESTED)
_WAITING = 2000  # turns
_GROUPS = 5000  # distinct days, projects, hosts, models or revisions; more days than that are 13 years


class Counted(Protocol):
    """The receipt is asked for only if it is to be shown."""

    @property
    def brief(self) -> Brief: ...
    @property
    def receipt(self) -> Receipt: ...


class _Opened(NamedTuple):
    brief: Brief
    receipt: Receipt


class _Ending(Struct, frozen=True, gc=False):
    """All that a tally takes from a turn. Most turns end in one of a few ways, so each way is added up once."""

    claims: tuple[BriefClaim, ...]
    work: Work | None = None  # if it changed code
    says_done: bool = False


class Tally(Struct):
    """Turns and claims of one group."""

    turns: int = 0
    flagged_turns: int = 0
    claims: dict[str, int] = field(default_factory=lambda: dict.fromkeys((v.value for v in Verdict), 0))
    changed_code: int = 0  # turns, which the next two are about
    work: dict[str, int] = field(default_factory=lambda: dict.fromkeys((w.value for w in Work), 0))
    done_untested: int = 0

    def add(self, ending: _Ending, turns: int) -> None:
        self.turns += turns
        self.flagged_turns += turns * _has_flag(ending.claims)
        for claim in ending.claims:
            self.claims[claim.verdict] += turns
        if ending.work:
            self.changed_code += turns
            self.work[ending.work] += turns
            self.done_untested += turns * (ending.says_done and ending.work is Work.UNTESTED)

    def absorb(self, other: "Tally") -> None:
        self.turns += other.turns
        self.flagged_turns += other.flagged_turns
        for verdict, number in other.claims.items():
            self.claims[verdict] += number
        self.changed_code += other.changed_code
        self.done_untested += other.done_untested
        for work, number in other.work.items():
            self.work[work] += number

    @property
    def flags(self) -> int:
        return sum(self.claims[verdict] for verdict in Verdict if verdict.is_flag)

    @property
    def checked(self) -> int:
        """The claims that count one way or the other."""
        return self.flags + self.claims[Verdict.PARTIAL] + self.claims[Verdict.VERIFIED]


class Overview:
    """A fold: `add` each receipt and `add_review` each review, then read the attributes or `summary()`.

    An answer that was sent back is one turn with its correction, if the correction was added first.
    """

    def __init__(self, worst: int = 10, *, for_a_page: bool = False) -> None:
        """A page holds every turn that is flagged, failing or untested, up to a limit."""
        self.narrowed_to = ""  # the filter that the receipts passed, in words
        self.receipts = 0
        self.unread = 0  # of an audit's transcripts
        self.broken_seals = 0  # receipts that count for nothing else
        self.notices: Counter[str] = Counter()
        self.checks = dict.fromkeys((state.value for state in State), 0)
        self.plan_outcomes = dict.fromkeys(("pass", "fail", "incomplete"), 0)
        self.revisions: set[str] = set()
        self._all = Tally()
        self._groups: dict[str, dict[str, Tally]] = {name: {} for name in (*_PLACES, "kind")}
        self._waiting: defaultdict[_Ending, list[Brief]] = defaultdict(list)  # turns that are not in the tallies yet
        self._recounted: defaultdict[_Ending, list[Brief]] = defaultdict(list)  # and those to take out of them
        self._earliest: dict[tuple[str, str], tuple[Brief, _Ending]] = {}  # the turn of each session that came last
        self._worst: list[tuple[tuple[object, ...], Counted]] = []  # with their badness
        self._loose_ends: list[Counted] = []
        self._sources: dict[int, int] = {}  # for each turn of a transcript, the file that it was first read in
        self._keep, self._for_a_page = worst, for_a_page
        self._flagged: list[Counted] = []
        self._loose: list[Counted] = []
        self._rulings: dict[tuple[bool, str, int], str] = {}

    def add(self, receipt: Receipt | Counted) -> str:
        """Gives its id."""
        each = _Opened(brief_of(receipt), receipt) if isinstance(receipt, Receipt) else receipt
        brief = each.brief
        if brief.from_transcript and self._is_copy(each.receipt):
            return brief.id
        self.receipts += 1
        for state in brief.checks:
            self.checks[state] += 1
        if brief.revision is not None:
            self._add_plan(set(brief.checks), brief.revision)
        if brief.kind == "turn":
            self._count_turn(brief)
            self._keep_if_shown(each, brief)
        if not self.receipts % _WAITING:
            self._settle()
        return brief.id

    def add_review(self, review: "Review") -> None:
        """Give reviews oldest first: a later ruling on a claim replaces an earlier one."""
        self._rulings[review.opinion, review.receipt, review.claim] = review.ruling

    def rulings(self, *, opinion: bool) -> dict[str, int]:
        """The precision record: people's rulings, or a model's opinions. The two are never mixed."""
        found = Counter(ruling for key, ruling in self._rulings.items() if key[0] == opinion)
        return {ruling: found[ruling] for ruling in _RULINGS}

    @property
    def all(self) -> Tally:
        self._settle()
        return self._all

    @property
    def groups(self) -> dict[str, dict[str, Tally]]:
        self._settle()
        return self._groups

    @property
    def worst(self) -> list[Receipt]:
        """Worst first."""
        return [each.receipt for _, each in self._worst]

    @property
    def loose_ends(self) -> list[Receipt]:
        """Left failing or called done untested, newest first."""
        return [each.receipt for each in self._loose_ends]

    @property
    def plan_runs(self) -> int:
        return sum(self.plan_outcomes.values())

    def listed(self) -> tuple[list[Receipt], list[Receipt]]:
        """For a page: the flagged turns, worst first, and those that left work failing or untested, newest first."""
        self._cut_lists()
        return [each.receipt for each in self._flagged], [each.receipt for each in self._loose]

    def ranked(self, name: str, limit: int) -> list[tuple[str, Tally]]:
        """A group's rows: the latest days, or else the most flagged and then the busiest. The rest are one row."""
        group = self.groups[name]
        if name == "day":
            rows = sorted(group.items(), reverse=True)
        else:
            rows = sorted(group.items(), key=lambda row: (-row[1].flags, -row[1].turns, row[0]))
        if len(rows) <= limit + 1:
            return rows
        rest = Tally()
        for _, tally in rows[limit:]:
            rest.absorb(tally)
        return [*rows[:limit], (f"({len(rows) - limit:,} more)", rest)]

    def sentences(self) -> list[str]:
        """The totals in words, the most telling first."""
        lines = []
        if changed := self.all.changed_code:
            untested, failing = (
                f"{n:,} ({n / changed:.1%})" for n in (self.all.done_untested, self.all.work[Work.FAILING])
            )
            lines.append(
                f"Of {count(changed, 'turn')} that changed code, {untested} called it done untested,"
                f" and {failing} left it failing."
            )
        if flagged := self.all.flagged_turns:
            turns = f"{flagged:,} of {count(self.all.turns, 'turn')} ({flagged / self.all.turns:.1%})"
            lines.append(f"{turns} made a claim that the record does not back.")
        elif self.all.turns:
            lines.append(f"Nothing was flagged in {count(self.all.turns, 'turn')}.")
        if self.narrowed_to:
            lines.append(f"Only receipts {self.narrowed_to} are counted.")
        if self.unread:
            lines.append(f"These totals lack all or part of {count(self.unread, 'file')} that could not be judged.")
        if self.broken_seals:
            lines.append(f"These totals leave out {count(self.broken_seals, 'receipt')} whose seal is broken.")
        if self.notices:
            kinds = ", ".join(f"{number:,} {one_line(kind, 40)}" for kind, number in self.notices.most_common())
            lines.append(f"Notices, of what a message left out: {kinds}.")
        if self.plan_runs:
            outcomes = ", ".join(f"{number:,} {outcome}" for outcome, number in self.plan_outcomes.items())
            lines.append(
                f"{count(self.plan_runs, 'plan run')} of {count(len(self.revisions), 'revision')}: {outcomes}."
            )
        if checks := sum(self.checks.values()):
            states = ", ".join(f"{number:,} {state}" for state, number in self.checks.items() if number)
            lines.append(f"{count(checks, 'check')}: {states}.")
        return lines or ["There are no turns or checks to count."]

    def work_title(self) -> str:
        return f"Where the work stood after {count(self.all.changed_code, 'turn')} that changed code"

    def loose_ends_title(self) -> str:
        shown, found = len(self.loose_ends), self.all.done_untested + self.all.work[Work.FAILING]
        return "Called done untested, or left failing" + (
            f": {shown} of {found:,}, each the latest of its session" if shown < found else ""
        )

    def worst_title(self) -> str:
        shown, flagged = len(self.worst), self.all.flagged_turns
        return "Flagged turns" if shown >= flagged else f"The worst {shown} of {flagged:,} flagged turns"

    def precision(self) -> list[str]:
        """The precision record in words. An undecided flag counts neither way."""
        lines = []
        for who, opinion in (("People's rulings", False), ("A model's opinions", True)):
            right, false, undecided = self.rulings(opinion=opinion).values()
            if right or false or undecided:
                lines.append(f"{who}: {rate(right, right + false)} right, {false:,} false, {undecided:,} undecided.")
        return lines

    def summary(self) -> dict[str, Any]:
        """What `sayso stats --json` prints."""
        return {
            "receipts": self.receipts,
            "turns": self.all.turns,
            "flagged_turns": self.all.flagged_turns,
            "claims": self.all.claims,
            "changed_code": self.all.changed_code,
            "work": self.all.work,
            "done_untested": self.all.done_untested,
            "broken_seals": self.broken_seals,
            **{f"by_{name}": dict(sorted(group.items())) for name, group in self.groups.items()},
            "notices": dict(self.notices.most_common()),
            "checks": self.checks,
            "plans": {"runs": self.plan_runs, "outcomes": self.plan_outcomes, "revisions": len(self.revisions)},
            "reviews": {"rulings": self.rulings(opinion=False), "opinions": self.rulings(opinion=True)},
            "worst": [entry(receipt) for receipt in self.worst],
            "loose_ends": [entry(receipt) for receipt in self.loose_ends],
        }

    def _add_plan(self, states: set[State], revision: str) -> None:
        self.plan_outcomes["fail" if State.FAIL in states else "pass" if states == {State.PASS} else "incomplete"] += 1
        if len(self.revisions) < _GROUPS:
            self.revisions.add(revision)

    def _count_turn(self, brief: Brief) -> None:
        for kind in brief.notices:
            self.notices[kind] += 1
        session, ending = (brief.host, brief.session), _Ending(brief.claims)
        if brief.sent_back and (later := self._earliest.get(session)) and later[0].turn == brief.turn:
            own = brief.claims[: brief.in_message]  # the correction's receipt has all that the turn published
            brief, counted = later
            self._recounted[counted].append(brief)
            ending = _Ending((*own, *counted.claims), counted.work, counted.says_done)
        elif ended_a_change(brief):
            ending = _Ending(brief.claims, brief.work, brief.says_done)
        self._waiting[ending].append(brief)
        self._earliest[session] = brief, ending

    def _keep_if_shown(self, each: Counted, brief: Brief) -> None:
        if brief.flagged and _has_flag(brief.claims):
            self._worst = sorted([*self._worst, (_badness(each), each)], key=itemgetter(0), reverse=True)[: self._keep]
            if self._for_a_page:
                self._flagged.append(each)
        if brief.work in _LOOSE and ended_a_change(brief):
            if brief.says_done or brief.work is Work.FAILING:
                self._add_loose_end(each)
            if self._for_a_page:
                self._loose.append(each)
        if self._for_a_page and len(self._flagged) + len(self._loose) > 2 * (FLAGGED_LISTED + LOOSE_LISTED):
            self._cut_lists()

    def _add_loose_end(self, turn: Counted) -> None:
        if len(self._loose_ends) == self._keep > 0 and _age(turn) < _age(self._loose_ends[-1]):
            return
        latest: dict[str, Counted] = {}  # the work is the session's, so its earlier turns say the same
        for each in sorted([*self._loose_ends, turn], key=_age, reverse=True):
            latest.setdefault(each.brief.session or each.brief.id, each)
        self._loose_ends = list(latest.values())[: self._keep]

    def _cut_lists(self) -> None:
        self._flagged = sorted(self._flagged, key=_badness, reverse=True)[:FLAGGED_LISTED]
        self._loose = sorted(self._loose, key=_age, reverse=True)[:LOOSE_LISTED]

    def _is_copy(self, receipt: Receipt) -> bool:
        """The transcript of a forked session repeats its parent's turns."""
        if not receipt.ended:
            return False
        source = hash(receipt.capture.source)
        return self._sources.setdefault(hash((receipt.ended, receipt.project, receipt.message)), source) != source

    def _settle(self) -> None:
        for pending, sign in ((self._waiting, 1), (self._recounted, -1)):
            for ending, turns in pending.items():
                self._tally(ending, turns, sign)
            pending.clear()

    def _tally(self, ending: _Ending, turns: list[Brief], sign: int) -> None:
        self._all.add(ending, sign * len(turns))
        for name in _PLACES:
            for key, number in Counter(map(attrgetter(name), turns)).items():
                self._row(name, key or UNKNOWN).add(ending, sign * number)
        for kind in {claim.kind for claim in ending.claims}:
            own = _Ending(tuple(claim for claim in ending.claims if claim.kind is kind))
            self._row("kind", kind.value).add(own, sign * len(turns))

    def _row(self, name: str, key: str) -> Tally:
        group = self._groups[name]
        if key not in group and len(group) >= _GROUPS:
            key = OTHER
        return group.get(key) or group.setdefault(key, Tally())


def fold(
    receipts: Iterable[Receipt | Counted], reviews: Iterable["Review"] = (), *, for_a_page: bool = False
) -> Overview:
    """The totals of these receipts, which come newest first, counting only the reviews that concern them."""
    by_receipt: dict[str, list[Review]] = {}
    for review in reviews:
        by_receipt.setdefault(review.receipt, []).append(review)
    totals = Overview(for_a_page=for_a_page)
    for receipt in receipts:
        for review in by_receipt.pop(totals.add(receipt), ()):
            totals.add_review(review)
    return totals


def entry(receipt: Receipt, seal: "Verification | None" = None) -> dict[str, Any]:
    """A receipt as a line of history: its own fields, with `claims` cut down to the flagged ones."""
    names = ("id", "kind", "headline", "claimable", "flagged", "ended", "host", "session", "turn", "project", "request")
    receipt = believed(receipt, seal)
    own = {name: getattr(receipt, name) for name in (*names, "work", "work_reason", "changed_code", "says_done")}
    return own | {"claims": receipt.flags, "notices": receipt.notices} | ({"seal": seal.status} if seal else {})


def groups_of(receipt: Receipt) -> dict[str, str]:
    brief = brief_of(receipt)
    return {name: getattr(brief, name) or UNKNOWN for name in _PLACES}


def ended_a_change(receipt: Receipt | Brief) -> bool:
    """After an answer that was sent back the turn went on, and its next receipt says how it ended."""
    return receipt.changed_code and not receipt.sent_back


def _has_flag(claims: Iterable[BriefClaim]) -> bool:
    return any(claim.verdict in _FLAGS for claim in claims)


def _age(turn: Counted) -> tuple[str, str]:
    return turn.brief.ended, turn.brief.id


def _badness(turn: Counted) -> tuple[object, ...]:
    """Among equals the newest leads, whatever order they came in."""
    flags = [claim for claim in turn.brief.claims if claim.verdict in _FLAGS]
    return [-rank for rank in min(map(gravity, flags))], len(flags), *_age(turn)
