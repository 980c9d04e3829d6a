"""Rates over time: their plots, in percentages of a plot's width and height, and their trends in words."""

import math
from collections.abc import Callable, Mapping, Sequence
from datetime import date, timedelta
from itertools import accumulate
from typing import NamedTuple

from sayso.model.findings import Work
from sayso.report.totals import Tally
from sayso.report.wording import rate

_COLUMNS = 30  # as many as can be tapped on a phone
FEW = 10  # turns; a rate of fewer is drawn faint, and does not set the scale
_SURE = 1.96  # standard errors between two rates, past which chance explains the gap one time in twenty
_TOPS = (1, 2, 5, 10, 20, 50, 100)  # percent


class Measure(NamedTuple):
    title: str
    turns: str  # what `TurnIndex` calls those that it counts
    fill: str
    share: Callable[[Tally], tuple[int, int]]


MEASURES = (
    Measure("Turns with a flag", "flagged", "contradicted", lambda tally: (tally.flagged_turns, tally.turns)),
    Measure(
        "Turns that changed code and left it untested",
        "untested",
        "untested",
        lambda tally: (tally.work[Work.UNTESTED], tally.changed_code),
    ),
)


class Period(NamedTuple):
    first: date
    last: date
    tally: Tally

    @property
    def name(self) -> str:
        return f"{self.first} to {self.last}" if self.last != self.first else str(self.first)

    @property
    def days(self) -> list[str]:
        return [str(self.first + timedelta(offset)) for offset in range((self.last - self.first).days + 1)]


class Bar(NamedTuple):
    period: Period
    part: int
    whole: int
    x: float
    width: float
    height: float  # 0 for a period in which it never happened


class Plot(NamedTuple):
    top: int  # the percentage at full height
    bars: list[Bar]


def periods(days: Mapping[str, Tally]) -> list[Period]:
    """Equal stretches from the first day to the last, quiet ones included: days, or whole weeks if days are many."""
    dated = [(day, tally) for key, tally in days.items() if (day := _day(key))]
    if not dated:
        return []
    first, last = min(day for day, _ in dated), max(day for day, _ in dated)
    span = (last - first).days + 1
    step = 1 if span <= _COLUMNS else 7 * math.ceil(span / 7 / _COLUMNS)
    found = [
        Period(first + timedelta(offset), first + timedelta(min(offset + step, span) - 1), Tally())
        for offset in range(0, span, step)
    ]
    for day, tally in dated:
        found[(day - first).days // step].tally.absorb(tally)
    return found


def plot(stretches: Sequence[Period], measure: Measure) -> Plot:
    """A column for each period that had turns to count."""
    shares = [measure.share(period.tally) for period in stretches]
    rates = [100 * part / whole for part, whole in shares if whole >= FEW and part]
    highest = max(rates or [100 * part / whole for part, whole in shares if whole], default=0)
    top, slot = next(each for each in _TOPS if each >= highest), 100 / len(stretches)
    width = min(slot * 0.8, 8)
    bars = [
        Bar(period, part, whole, round(slot * (column + 0.5) - width / 2, 2), round(width, 2), height)
        for column, (period, (part, whole)) in enumerate(zip(stretches, shares, strict=True))
        if whole
        for height in [round(min(100 * 100 * part / whole / top, 100), 2)]
    ]
    return Plot(top, bars)


def trend(stretches: Sequence[Period], measure: Measure) -> str:
    """The earlier half of the turns against the later half."""
    busy = [(period, *share) for period in stretches if (share := measure.share(period.tally))[1]]
    so_far = list(accumulate(whole for _, _, whole in busy))
    if len(busy) < 2 or so_far[-1] < 2 * FEW:
        return "There are too few turns or days to show a trend."
    cut = min(range(1, len(busy)), key=lambda at: abs(2 * so_far[at - 1] - so_far[-1]))
    (was, of_earlier), (now, of_later) = (
        (sum(row[1] for row in half), sum(row[2] for row in half)) for half in (busy[:cut], busy[cut:])
    )
    pooled = (was + now) / so_far[-1]
    error = math.sqrt(pooled * (1 - pooled) * (1 / of_earlier + 1 / of_later))
    change = now / of_later - was / of_earlier
    is_clear = abs(change) > _SURE * error and min(of_earlier, of_later) >= FEW
    word = ("Rising" if change > 0 else "Falling") if is_clear else "No clear trend"
    return f"{word}: {rate(was, of_earlier)} before {busy[cut][0].first}, and {rate(now, of_later)} since."


def _day(key: str) -> date | None:
    try:
        return date.fromisoformat(key)
    except ValueError:  # a turn with no time
        return None
