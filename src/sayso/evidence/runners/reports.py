"""Reads an output into one report for each run in it.

Rows are tried in the table's order, and a line belongs to the first run that uses it.
A summary outranks the detail lines before it; a FAULT line outranks the summary.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache

from sayso.evidence.runners.lines import Hit, alternatives, find_hits, plain
from sayso.evidence.runners.records import Report
from sayso.evidence.runners.rows import ABOVE, BEGIN, COUNT, FILES, PART, TOTAL
from sayso.evidence.runners.summing import sum_up
from sayso.evidence.runners.table import RUNNERS

_SUMMARY = (COUNT, FILES, TOTAL)
_REACH = 400  # the most characters between two lines of one summary
_LETTERS_ONLY = bytes(byte if bytes([byte]).isalpha() else ord(" ") for byte in range(256))


def read_output(text: str) -> tuple[Report, ...]:
    """Every runner's account in the output of a command, in the order in which the runs end."""
    text = plain(text)
    taken: set[int] = set()
    found = []
    for row in (RUNNERS[place] for place in sorted(_cued(text))):
        if row.needs and not any(cue in text for cue in alternatives(row.needs)):
            continue
        hits = find_hits(text, (sign for sign in row.signs if not sign.weak), taken)
        if not hits:
            continue
        hits = find_hits(text, (sign for sign in row.signs if sign.weak), taken) | hits
        for run in _by_source(hits, repeats=row.repeats):
            if telling := [hit for hit in run if not hit.sign.weak]:
                taken.update(hit.start for hit in run if hit.sign.role is not ABOVE)
                found.append((telling[-1].start, sum_up(row, run)))
    return tuple(report for _, report in sorted(found, key=lambda pair: pair[0]))


def _by_source(hits: dict[int, Hit], *, repeats: bool) -> Iterator[list[Hit]]:
    """The runs of each task, whose lines a launcher may have mixed."""
    by_source = defaultdict(list)
    for start in sorted(hits):
        by_source[hits[start].source].append(hits[start])
    for lines in by_source.values():
        yield from [lines] if repeats else _runs(lines)


def _cued(text: str) -> set[int]:
    """The rows that the text has a cue of. Its distinct words are a fraction of it, and rule most cues out."""
    words, cues = b" ".join(set(_words(text))).decode(), _cues_by_word()
    return {place for word in filter(words.__contains__, cues) for cue, place in cues[word] if cue in text}


def _words(text: str) -> list[bytes]:
    return text.encode(errors="replace").translate(_LETTERS_ONLY).split()


@cache
def _cues_by_word() -> dict[str, set[tuple[str, int]]]:
    """Each cue that can start a report, with its row's place in the table, under its longest word."""
    cues = defaultdict(set)
    for place, row in enumerate(RUNNERS):
        for sign in row.signs:
            for cue in () if sign.weak else alternatives(sign.cue):
                cues[max(_words(cue), key=len, default=b"").decode()].add((cue, place))
    return cues


def _runs(hits: Iterable[Hit]) -> Iterator[list[Hit]]:
    """Part one runner's lines into runs."""
    run: list[Hit] = []
    summary: set[str] = set()  # the patterns of the summary lines so far
    parts: set[str] = set()
    after_parts = 0
    for hit in hits:
        role, part = hit.sign.role, hit.groups.get("name", "")
        near = bool(run) and hit.start - run[-1].end <= _REACH
        if role in _SUMMARY and hit.sign.weak and not hit.sign.late and (not near or hit.sign.pattern in summary):
            continue
        ended = _starts_anew(hit, summary, near=near, has_parts=after_parts > 0)
        if ended or (role is PART and part in parts):
            # A package's second result starts a second run, with the details that led up to it.
            cut = len(run) if ended else after_parts
            yield run[:cut]
            run, summary, parts, after_parts = run[cut:], set(), set(), 0
        run.append(hit)
        if role in _SUMMARY:
            summary.add(hit.sign.pattern)
        elif role is PART or (hit.sign.late and after_parts):
            after_parts = len(run)
            if part and role is PART:
                parts.add(part)
    yield run


def _starts_anew(hit: Hit, summary: set[str], *, near: bool, has_parts: bool) -> bool:
    sign = hit.sign
    if sign.role in _SUMMARY:
        return bool(summary) and (sign.pattern in summary or not (near or sign.late))
    return not sign.late and (bool(summary) or (sign.role is BEGIN and has_parts))
