"""Lays out the timeline picture: lanes of edits and runs, in the order they happened.

Positions are percentages of the width, so the picture fits any screen while its text keeps its size.
A command that a claim rests on has a lane of its own, so that another command's pass is not taken for a rerun.
The picture judges nothing. It draws a pass as stale only where a stale claim cites it.
"""

from itertools import accumulate
from typing import NamedTuple

from sayso.model.findings import Excerpt, Finding, Verdict
from sayso.receipts.receipt import Receipt
from sayso.report.grounds import cited, distinct
from sayso.report.wording import one_line, worst_first

_DRAWN = ("edit", "run", "git", "command", "gap")
_OWN_LANES = 3
_SPACED = 5  # events of a long turn that get room
_ROOMY = 6.0  # percent of the width that a full-size mark and its number need on a phone


class Point(NamedTuple):
    excerpt: Excerpt
    x: float
    shape: str  # edit, gap, pass, fail or unknown
    scale: float  # 1 where there is room for a full-size mark and its number


class Lapse(NamedTuple):
    """A pass that went stale: it held from `passed` until `changed`, and not from there to the answer."""

    claim: Finding
    passed: float
    changed: float


class Lane(NamedTuple):
    label: str
    is_command: bool
    points: list[Point]
    lapse: Lapse | None = None


class _Stale(NamedTuple):
    claim: Finding
    run: Excerpt
    change: Excerpt


def lanes(receipt: Receipt) -> list[Lane]:
    drawn = [excerpt for excerpt in distinct(receipt.excerpts) if excerpt.kind in _DRAWN]
    claims = worst_first(claim for claim in receipt.all_claims if claim.verdict is not Verdict.UNCHECKED)
    stale = {found.run.title: found for claim in reversed(claims) if (found := _stale_pass(receipt, claim))}
    runs = [excerpt for claim in claims for excerpt in cited(receipt, claim) if excerpt.kind == "run"]
    own = list(dict.fromkeys([*stale, *(run.title for run in runs)]))[:_OWN_LANES]

    telling = [excerpt.event for found in stale.values() for excerpt in (found.run, found.change)]
    telling += [event for claim in receipt.flags for event in claim.evidence] + [run.event for run in runs]
    points = _points(drawn, set(list(dict.fromkeys(telling))[:_SPACED]))
    place = {point.excerpt.event: point.x for point in reversed(points)}
    return _lanes(points, own, stale, place)


def _lanes(points: list[Point], own: list[str], stale: dict[str, _Stale], place: dict[int, float]) -> list[Lane]:
    edits, others = Lane("Edits", False, []), Lane("Other commands" if own else "Commands", False, [])
    commands = {}
    for title in own:
        found = stale.get(title)
        lapse = Lapse(found.claim, place[found.run.event], place[found.change.event]) if found else None
        commands[title] = Lane(one_line(title, 200), True, [], lapse)
    for point in points:
        lane = edits if point.shape in ("edit", "gap") else commands.get(point.excerpt.title, others)
        lane.points.append(point)
    return [lane for lane in (edits, *commands.values(), others) if lane.points]


def _points(drawn: list[Excerpt], spaced: set[int]) -> list[Point]:
    weights = [max(len(drawn) / 6, 1) if excerpt.event in spaced else 1 for excerpt in drawn]
    unit = 100 / (sum(weights) or 1)
    return [
        Point(excerpt, round((end - weight / 2) * unit, 2), _shape(excerpt), _scale(weight * unit))
        for excerpt, weight, end in zip(drawn, weights, accumulate(weights), strict=True)
    ]


def _scale(room: float) -> float:
    return 1 if room >= _ROOMY else round(min(max(room / 4, 0.4), 0.7), 2)


def _stale_pass(receipt: Receipt, claim: Finding) -> _Stale | None:
    """A stale claim's run, and the first change that it cites after that run (or else the run again)."""
    if claim.verdict is not Verdict.STALE:
        return None
    evidence = [excerpt for excerpt in cited(receipt, claim) if excerpt.kind in _DRAWN]
    passes = [excerpt for excerpt in evidence if _shape(excerpt) == "pass"]
    if not passes:
        return None
    run = next((excerpt for excerpt in passes if excerpt.kind == "run"), passes[0])
    return _Stale(claim, run, next((excerpt for excerpt in evidence if excerpt.event > run.event), run))


def _shape(excerpt: Excerpt) -> str:
    if excerpt.kind in ("edit", "gap"):
        return excerpt.kind
    return excerpt.state if excerpt.state in ("pass", "fail") else "unknown"
