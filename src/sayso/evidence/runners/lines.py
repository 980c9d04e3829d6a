"""Finds the lines of an output that match a sign, behind colours and other programs' prefixes."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from sayso.evidence.runners.rows import Sign

MAX_LINE = 500
HEAD, TAIL = 100_000, 900_000  # what is read of a longer output, in characters

_ESCAPES = r"\x1b(?:\[[0-?]{0,40}[ -/]{0,4}[@-~]|\][^\x07\x1b\n]{0,500}(?:\x07|\x1b\\)|\([A-Z])"
# The group `source` tells apart runs whose lines are interleaved.
_PREFIXES = (
    r"\d+[:-](?!\d\d-\d\dT)",  # grep -n
    r"(?P<source>[^\t]+\t)[^\t]+\t\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z",  # gh run view --log
    r"\[?\d{4}-\d\d-\d\dT[\d:.]+Z\]?",  # a CI log
    r"(?P<source>#\d+) \d+\.\d+ ",  # docker build
    r"(?P<source>[\w.-]+) +\| ",  # docker compose
    r"(?P<source>\[[\w@/:. -]+\]) ",  # mise, concurrently
    r"(?P<source>[\w@/.-]+[: ][a-z][\w:-]*): ",  # turbo, pnpm -r, bun --filter
    r"remote: |[│┃] |##\[error\]",  # a server's git hook, lefthook, GitHub Actions
)
_MAX_PREFIXES = 3

_compiled = cache(re.compile)


class Hit(NamedTuple):
    start: int
    end: int
    sign: Sign
    line: str
    source: str
    groups: dict[str, str]


def plain(text: str) -> str:
    """The text without terminal codes, and without its middle if it is very long."""
    if len(text) > HEAD + TAIL:
        text = text[:HEAD].rpartition("\n")[0] + "\n" + text[-TAIL:].partition("\n")[2]
    if "\x1b" in text:
        text = _compiled(_ESCAPES).sub("", text)
    return text.replace("\r\n", "\n").replace("\r", "\n") + "\n"


@cache
def alternatives(cues: str) -> tuple[str, ...]:
    return tuple(cues.split("|"))


def find_hits(text: str, signs: Iterable[Sign], taken: set[int]) -> dict[int, Hit]:
    """The lines that match, by where they start. The first sign to match a line has it."""
    hits: dict[int, Hit] = {}
    for sign in signs:
        for cue in alternatives(sign.cue):
            if cue not in text:
                continue
            for start, end in _lines_with(cue, text):
                if start not in taken and start not in hits and (hit := _match(sign, text, start, end)):
                    hits[start] = hit
    return hits


def _lines_with(cue: str, text: str) -> Iterator[tuple[int, int]]:
    at = text.find(cue)
    while at >= 0:
        end = text.find("\n", at)
        yield text.rfind("\n", 0, at) + 1, end
        at = text.find(cue, end + 1)


def _match(sign: Sign, text: str, start: int, end: int) -> Hit | None:
    pattern = _compiled(sign.pattern)
    line, source = text[start : min(end, start + MAX_LINE)].strip(), ""
    # A prefix comes off only when the line does not match with it: `[ERROR] ` and `a.py:x: ` look like prefixes.
    for _ in range(_MAX_PREFIXES + 1):
        if found := pattern.match(line):
            groups = {name: value for name, value in found.groupdict().items() if value is not None}
            return Hit(start, end, sign, line, source, groups)
        prefix = _any_prefix().match(line)
        if prefix is None:
            break
        line, source = line[prefix.end() :].lstrip(), source + "".join(filter(None, prefix.groups()))
    return None


@cache
def _any_prefix() -> re.Pattern[str]:
    return re.compile("|".join(_PREFIXES).replace("?P<source>", ""))
