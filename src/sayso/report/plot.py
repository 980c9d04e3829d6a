"""Lays out the plots of claims over time, in percentages of a plot's width and height."""

import math
from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from typing import NamedTuple

from sayso.model.findings import Verdict
from sayso.report.totals import Tally

_COLUMNS = 45  # as many as stay apart on a phone


class Period(NamedTuple):
    first: date
    last: date
    tally: Tally


class Bar(NamedTuple):
    verdict: Verdict
    number: int
    period: Period
    x: float
    y: float
    width: float
    height: float


class Plot(NamedTuple):
    top: int  # the count at full height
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


def plot(stretches: Sequence[Period], verdicts: Sequence[Verdict]) -> Plot:
    """A column for each period, stacked from the first verdict up."""
    top = max(1, *(sum(period.tally.claims[verdict] for verdict in verdicts) for period in stretches))
    slot = 100 / len(stretches)
    width = min(slot * 0.8, 8)
    bars = []
    for column, period in enumerate(stretches):
        x, y = slot * (column + 0.5) - width / 2, 100.0
        for verdict in verdicts:
            if number := period.tally.claims[verdict]:
                height = 100 * number / top
                y -= height
                bars.append(Bar(verdict, number, period, *(round(value, 2) for value in (x, y, width, height))))
    return Plot(top, bars)


def _day(key: str) -> date | None:
    try:
        return date.fromisoformat(key)
    except ValueError:  # a turn with no time
        return None
