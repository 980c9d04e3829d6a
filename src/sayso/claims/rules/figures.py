"""A quoted figure must be in an output, give or take rounding: for coverage, in the latest report."""

import re

from sayso.claims.case import Case, Ruling, Sighting, contradicted, unchecked, unverified, verified
from sayso.claims.claim import CoverageClaim, MeasureClaim
from sayso.claims.reading.observations import MEASURE

_REPORT = re.compile(
    r"^.{0,160}?(?:TOTAL|All files|[Cc]overage|[Tt]otal:|Statements|Lines|\| Stmts).{0,200}\d.{0,200}$", re.MULTILINE
)
_UNITS = {
    "ns": ("time", 1e-9),
    **dict.fromkeys(("us", "µs", "μs"), ("time", 1e-6)),
    "ms": ("time", 1e-3),
    **dict.fromkeys(("s", "seconds"), ("time", 1.0)),
    **{prefix + end: ("size", 1e3**power) for power, prefix in enumerate("kmg", 1) for end in ("b", "ib")},
}
_FIGURE = re.compile(r"(\d{1,3}(?:\.\d+)?) ?(?:%|\|)")


def judge(case: Case, claim: CoverageClaim) -> Ruling:
    timeline = case.timeline
    for text in reversed(timeline.seen.items):
        if (
            text.origin == "prompt"
            or "%" not in text.text
            or (text.origin == "read" and "cov" not in text.source.lower())
        ):
            continue
        totals = [line for line in _REPORT.findall(text.text) if _FIGURE.search(line) and "[" not in line[-8:]]
        if not totals:
            continue
        if claim.at_least:
            return _floor(claim, Sighting(text, totals[-1]))
        shown = "\n".join(totals) if claim.overall else text.text
        for found in _FIGURE.finditer(shown):
            if abs(float(found[1]) - claim.percent) < 1 and shown[found.end() : found.end() + 1] != "]":
                return verified(f"the coverage report shows {found[1]}%", Sighting(text, found[0]))
        return contradicted(
            f"the coverage report says {' '.join(totals[-1].split())}", Sighting(text, totals[-1]), minor=True
        )
    figure = f"{claim.percent:g}"
    if timeline.seen.forgot or (
        next(timeline.seen.holding(figure, "prompt", "read", "output"), None) and claim.percent != 100
    ):
        return unchecked("no coverage report that sayso can read is in the record")
    if claim.percent == 100 and "test" not in case.message[max(claim.span[0] - 80, 0) : claim.span[1] + 80].lower():
        return unchecked("this may be a figure of speech")
    return unverified("no coverage was measured in this session", minor=True)


def judge_measure(case: Case, claim: MeasureClaim) -> Ruling:
    figure, _, unit = claim.figure.partition(" ")
    kind, scale = _UNITS[unit.replace(" ", "").lower()]
    other = None
    for text in reversed(case.timeline.seen.items):
        for found in MEASURE.finditer(text.text):
            shown_kind, shown_scale = _UNITS[found[2].replace(" ", "").lower()]
            slack = max(0.05 * float(figure), 0.5 * 10 ** -len(figure.partition(".")[2])) * scale
            if shown_kind == kind and abs(float(found[1]) * shown_scale - float(figure) * scale) <= slack:
                seen = Sighting(text, found[0])
                return (
                    verified(f"an output shows {found[0]}", seen)
                    if text.origin == "output"
                    else unchecked("it was read")
                )
            if text.origin == "output" and found[2].lower() == unit.lower():
                other = other or Sighting(text, found[0])
    if other and not case.timeline.seen.forgot:
        return contradicted(f"the output shows {other.words}, and none shows {claim.figure}", other, minor=True)
    return unchecked("no output that sayso can read shows this figure")


def _floor(claim: CoverageClaim, total: Sighting) -> Ruling:
    """ "Coverage is above 90%". The line may also name the threshold itself."""
    figures = [figure for found in _FIGURE.findall(total.words) if (figure := float(found)) != claim.percent]
    if not figures or min(figures) < claim.percent < max(figures):
        return unchecked("the coverage report does not settle this", total)
    reason = f"the coverage report says {' '.join(total.words.split())}"
    return verified(reason, total) if figures[0] > claim.percent else contradicted(reason, total, minor=True)
