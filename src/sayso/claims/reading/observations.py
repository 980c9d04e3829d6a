"""Claims about what the agent found out: a service's answer, a measured figure, a name that is gone."""

import re
from collections.abc import Iterator

from sayso.claims.claim import AbsenceClaim, Claim, CoverageClaim, MeasureClaim, ServiceClaim
from sayso.claims.reading.clauses import Clause
from sayso.claims.words.tags import Tag

_STATUSES = frozenset(
    {200, 201, 202, 204, 301, 302, 304, 307, 308, 400, 401, 403, 404, 405, 409, 410, 413, 415, 422, 429}
)
_ADDRESS = re.compile(r"(?:^|\s)((?:https?://|localhost|127\.0\.0\.1)[^\s'\"]*|/[\w/{}:.?=&<>-]*)")
MEASURE = re.compile(r"(?<![\w.])(\d{1,9}(?:\.\d{1,9})?) ?(ns|us|µs|μs|µ s|ms|s|seconds|[kKmMgG]i?[bB])\b")
_MEASURED = re.compile(r"\bbench|\bmeasure[sd]\b|\b(?:bundle|image|binary) (?:size|is|weighs)|\bp(?:50|95|99)\b")
_DERIVED = re.compile(
    r"~|\b(?:by|about|around|roughly|under|below|above|over|than|saves?|saved|faster|slower|smaller|limit|budget|target"
    r"|timeout|average)\b"
)
_RELEVANT = frozenset({Tag.NUMBER, Tag.UP, Tag.MENTION, Tag.CODE})


def observations(sentence: list[Clause]) -> Iterator[Claim]:
    tried = any(
        Tag.RAN in clause or Tag.PROOF in clause or Tag.TICK in clause or "curl" in _words(clause)
        for clause in sentence
    )
    address = ""
    for place, clause in enumerate(sentence):
        if clause.tags.isdisjoint(_RELEVANT | {Tag.URL}) and not any(each.text[0].isdigit() for each in clause.tokens):
            continue
        address = _address(clause) or address
        if not clause.factual or clause.historic:
            continue
        label = sentence[place - 1] if clause.joint is Tag.LABEL else None
        seen = _coverage(clause, label) or _absence(clause) or _service(clause, label, address, tried)
        if claim := seen or _measure(clause, label):
            yield claim


def _words(clause: Clause) -> list[str]:
    return [token.text.partition(" ")[0] for token in clause.tokens]


def _address(clause: Clause) -> str:
    for token in clause.tokens:
        if token.tags & {Tag.URL, Tag.CODE} and Tag.PATH not in token and (found := _ADDRESS.search(token.text)):
            return found[1]
    return ""


def _coverage(clause: Clause, label: Clause | None) -> CoverageClaim | None:
    percents = [token.number for token in clause.tokens if token.number is not None and token.text.endswith("%")]
    if not percents or not (Tag.COVERAGE in clause or (label and Tag.COVERAGE in label and label.factual)):
        return None
    words = {*_words(clause), *(_words(label) if label else ())}
    if words & {"above", "over", "meets", "met", "clears", "exceeds"} and Tag.NOT not in clause and len(percents) == 1:
        return CoverageClaim(((label or clause).start, clause.end), percents[0], at_least=True)
    if words & {"threshold", "target", "above", "over", "below", "least", "minimum", "gate", "by", "goal", "from"} - (
        {"from"} if len(percents) > 1 else set()
    ):
        return None
    overall = not words.isdisjoint(("total", "overall")) and Tag.PATH not in clause
    return CoverageClaim(((label or clause).start, clause.end), percents[-1 if "to" in words else 0], overall=overall)


def _measure(clause: Clause, label: Clause | None) -> MeasureClaim | None:
    """ "The benchmark shows 12 ms", "bundle size: 48 kB". A difference or a rough figure is the agent's own sum."""
    told = " ".join(token.text for each in (label, clause) if each for token in each.tokens)
    figures = MEASURE.findall(" ".join(token.text for token in clause.tokens if Tag.CODE not in token))
    if not figures or not _MEASURED.search(told) or _DERIVED.search(told) or Tag.NOT in clause:
        return None
    return MeasureClaim(clause.span, " ".join(figures[0 if " to " not in told else -1]))


def _absence(clause: Clause) -> AbsenceClaim | None:
    """ "No references to `x` remain"."""
    denial = clause.find(Tag.NOT)
    if (
        denial is None
        or clause.tokens[denial].text not in ("no", "zero", "0")
        or not clause.tags >= {Tag.MENTION, Tag.REMAINS}
    ):
        return None
    names = [token.text for token in clause.tokens[denial:] if Tag.CODE in token and Tag.PATH not in token]
    if len(names) != 1 or Tag.EXCEPT in clause or (Tag.REST in clause and "remaining" not in _words(clause)):
        return None
    if {"outside", "production", "source", "runtime"} & {*_words(clause)}:
        return None
    return AbsenceClaim((clause.start, clause.end), names[0].removesuffix("()"), "".join(clause.texts(Tag.PATH)[:1]))


def _service(clause: Clause, label: Clause | None, address: str, tried: bool) -> ServiceClaim | None:
    tokens = clause.tokens
    if Tag.FAIL in clause:
        return None
    for at, token in enumerate(tokens):
        if Tag.NOT in token and token.text != "without":
            return None
        code = token.text.partition(" ")[0]
        if (
            code.isdecimal()
            and int(code) in _STATUSES
            and not (at + 1 < len(tokens) and tokens[at + 1].tags & {Tag.UNIT, Tag.TESTS})
        ):
            answered = any(Tag.RETURNS in each for each in tokens[max(at - 3, 0) : at])
            if answered or (label and at == 0 and _address(label)) or _words(clause)[at + 1 : at + 2] == ["ok"]:
                past = any(
                    each.text in ("returned", "responded", "got", "answered", "gave", "came back") for each in tokens
                )
                return ServiceClaim(
                    ((label if label and at == 0 else clause).start, clause.end), address, int(code), tried or past
                )
    server, up = clause.find(Tag.SERVER), clause.find(Tag.UP)
    if server is not None and up is not None and server < up and Tag.IS in clause and clause.unknown_words <= 2:
        return ServiceClaim((clause.start, clause.end), _address(clause), None, firm=False)
    return None
