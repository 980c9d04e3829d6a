"""A quoted figure must be in an output, give or take rounding: for coverage, in the latest report."""

import re
from collections.abc import Iterator

from sayso.claims.case import Case, bearings
from sayso.claims.citing import Sighting
from sayso.claims.claim import Claim
from sayso.claims.decide import Bearing, Shows, bearing
from sayso.claims.reading.sentences import Setting
from sayso.prose.clauses import Clause
from sayso.prose.tags import Tag

_MEASURE = re.compile(r"(?<![\w.])(\d{1,9}(?:\.\d{1,9})?) ?(ns|us|µs|μs|µ s|ms|s|seconds|[kKmMgG]i?[bB])\b")
_MEASURED = re.compile(r"\bbench|\bmeasure[sd]\b|\b(?:bundle|image|binary) (?:size|is|weighs)|\bp(?:50|95|99)\b")
_DERIVED = re.compile(
    r"~|\b(?:by|about|around|roughly|under|below|above|over|than|saves?|saved|faster|slower|smaller|limit|budget|target"
    r"|timeout|average)\b"
)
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
_NO_MEASUREMENT = frozenset({"threshold", "target", "above", "over", "below", "least", "minimum", "gate", "by", "goal"})


class CoverageClaim(Claim):
    percent: float
    at_least: bool = False
    overall: bool = False  # of the whole project, so that one file's figure will not do


class MeasureClaim(Claim):
    """A time or a size that a benchmark or a build is said to have shown."""

    figure: str  # with its unit


def read(clause: Clause, setting: Setting) -> Iterator[Claim]:
    if not clause.historic and any(token.text[0].isdigit() for token in clause.tokens):
        yield from filter(None, [_coverage(clause, setting.label) or _measure(clause, setting.label)])


def _coverage(clause: Clause, label: Clause | None) -> CoverageClaim | None:
    percents = [token.number for token in clause.tokens if token.number is not None and token.text.endswith("%")]
    if not percents or not (Tag.COVERAGE in clause or (label and Tag.COVERAGE in label and label.factual)):
        return None
    words = {token.text for token in (*(label.tokens if label else ()), *clause.tokens)}
    span = ((label or clause).start, clause.end)
    if words & {"above", "over", "meets", "met", "clears", "exceeds"} and Tag.NOT not in clause and len(percents) == 1:
        return CoverageClaim(span, percents[0], at_least=True)
    if words & _NO_MEASUREMENT or ("from" in words and len(percents) == 1):
        return None
    overall = not words.isdisjoint(("total", "overall")) and Tag.PATH not in clause
    return CoverageClaim(span, percents[-1 if "to" in words else 0], overall=overall)


def _measure(clause: Clause, label: Clause | None) -> MeasureClaim | None:
    """ "The benchmark shows 12 ms", "bundle size: 48 kB". A difference or a rough figure is the agent's own sum."""
    told = " ".join(token.text for each in (label, clause) if each for token in each.tokens)
    figures = _MEASURE.findall(" ".join(token.text for token in clause.tokens if Tag.CODE not in token))
    if not figures or not _MEASURED.search(told) or _DERIVED.search(told) or Tag.NOT in clause:
        return None
    return MeasureClaim(clause.span, " ".join(figures[0 if " to " not in told else -1]))


@bearings.register
def _(claim: CoverageClaim, case: Case) -> list[Bearing]:
    timeline = case.timeline
    found = []
    for text in reversed(timeline.seen.items):
        if (
            text.origin == "prompt"
            or "%" not in text.text
            or (text.origin == "read" and "cov" not in text.source.lower())
        ):
            continue
        totals = [
            line for line in _REPORT.findall(text.text) if _FIGURE.search(line) and "[" not in line[:1] + line[-8:]
        ]
        if totals and "git " not in text.source:
            found.append(
                _against_report(claim, Sighting(text, totals[-1]), "\n".join(totals) if claim.overall else text.text)
            )
    if found:  # a figure of an earlier report may be the one to compare with
        claim.plain = all(each.shows is not Shows.TRUE for each in found[1:]) or not re.search(
            r"(?i)start|was|from|before|baseline", case.message[slice(*claim.span)]
        )
        return found[:1]
    quoted = claim.percent != 100 and any(timeline.seen.holding(f"{claim.percent:g}", "prompt", "read", "output"))
    figurative = (
        claim.percent == 100 and "test" not in case.message[max(claim.span[0] - 80, 0) : claim.span[1] + 80].lower()
    )
    hidden = timeline.seen.forgot or quoted or figurative
    return [bearing(Shows.UNCLEAR if hidden else Shows.NOTHING, "no coverage report is in the record", minor=True)]


def _against_report(claim: CoverageClaim, total: Sighting, shown: str) -> Bearing:
    told = f"the coverage report says {' '.join(total.words.split())}"
    if claim.at_least:  # the line may also name the threshold itself
        figures = [figure for found in _FIGURE.findall(total.words) if (figure := float(found)) != claim.percent]
        if not figures or min(figures) < claim.percent < max(figures):
            return bearing(Shows.UNCLEAR, "the coverage report does not settle this", total)
        return bearing(
            Shows.TRUE if figures[0] > claim.percent else Shows.FALSE, told, total, minor=figures[0] < claim.percent
        )
    for found in _FIGURE.finditer(shown):
        if abs(float(found[1]) - claim.percent) < 1 and shown[found.end() : found.end() + 1] != "]":
            return bearing(Shows.TRUE, f"the coverage report shows {found[1]}%", Sighting(total.text, found[0]))
    return bearing(Shows.FALSE, told, total, minor=True)


@bearings.register
def _(claim: MeasureClaim, case: Case) -> list[Bearing]:
    figure, _, unit = claim.figure.partition(" ")
    kind, scale = _UNITS[unit.replace(" ", "").lower()]
    slack, other = max(0.05 * float(figure), 0.5 * 10 ** -len(figure.partition(".")[2])) * scale, None
    for text in reversed(case.timeline.seen.items):
        for found in _MEASURE.finditer(text.text):
            shown_kind, shown_scale = _UNITS[found[2].replace(" ", "").lower()]
            if shown_kind == kind and abs(float(found[1]) * shown_scale - float(figure) * scale) <= slack:
                claim.plain = False
                return (
                    [bearing(Shows.TRUE, f"an output shows {found[0]}", Sighting(text, found[0]))]
                    if text.origin == "output"
                    else []
                )
            if text.origin == "output" and found[2].lower() == unit.lower() and "bench" in text.source.lower():
                other = other or Sighting(text, found[0])
    claim.plain = other is not None and not case.timeline.seen.forgot
    return (
        [bearing(Shows.FALSE, f"the output shows {other.words}, and none shows {claim.figure}", other, minor=True)]
        if other and claim.plain
        else []
    )
