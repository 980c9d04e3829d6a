"""Secrets in a column of a table whose header names them: CSV and its kin, Markdown, and what a database prints.

Code and prose can look like a table, and many a column called "Token" holds none. So a cell must itself look like a
secret, unless the column is one of passwords and its table leaves no doubt.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from sayso.store.secrets import named
from sayso.store.secrets.mentions import Mention
from sayso.store.secrets.patterns import Pattern
from sayso.store.secrets.values import Span, is_odd, is_quality, is_stand_in, looks_generated

_WIDEST = 2000  # bytes of a header
_REST_OF_HEADER = Pattern(
    rb"""["`*]{0,2}+(?=[,;\t\r\n]| ?\||  | \xe2\x94|\\[nt])(?:[\w "`*,;|\t#./()\x80-\xff-]|\\t)*+(\r?\n|\\n)?"""
)
_MARGIN = Pattern(rb" *+\d++(?:\t|\xe2\x86\x92|:)|[^\s:,]++:\d++:|[+-](?![+-])")  # of a viewer, a search or a diff
_RULE = Pattern(rb"(?:[-+=:| \t]|\xe2[\x94\x95].){3,}+")
_BAR = rb"\||\xe2\x94[\x82\x83]"
_PLAIN_DELIMITERS = (b",", b";", rb"\t|\\t", _BAR)
_CELLS = [
    Pattern(rb"""(?: *+"((?:[^"]|"")*+)" *+|((?:(?!%b).)*+))(%b|\Z)""" % (each, each), re.DOTALL)
    for each in (*_PLAIN_DELIMITERS, b"  ++")
]
_LINE = Pattern(rb"""((?:(?<![^,;\t\n])"(?:[^"]|""){0,4096}+"|[^\r\n])*+)(?:\r?\n)?""")
_LINE_IN_A_STRING = Pattern(rb"""((?:[^\\\n'"]|\\[^n\n])*+)(?:\\n)?""")
_HEADING = Pattern(rb"(?:[A-Za-z_#\x80-\xff][\w#./\x80-\xff-]*+ ?){1,4}+(?:\([^()]*+\))?")
_OF_PASSWORDS = Pattern(rb"pass(?:word|wort|wd|phrase|code)|pw", re.IGNORECASE)
_WORD = Pattern(rb"(?=.*[^\W_])\S{4,}+")
_VARIABLE = Pattern(rb"[A-Z\d]++(?:_[A-Z\d]++)++")


class _Header(NamedTuple):
    cells: Pattern
    width: int
    names: dict[int, bytes]  # of the columns that hold secrets
    has_margin: bool
    is_tight: bool  # as a program writes it, with no space after a delimiter


def find(data: bytes, mentions: list[Mention]) -> list[Span]:
    spans: list[Span] = []
    position = 0  # what has been read once is passed over
    for end, _ in mentions:
        rest = _REST_OF_HEADER.match(data, end) if end > position else None
        position = rest.end() if rest else position
        if rest and rest[1]:
            in_a_string = rest[1] == b"\\n"
            if header := _header(data[_line_start(data, end, in_a_string) : rest.start(1)]):
                position = _read_rows(data, position, header, _LINE_IN_A_STRING if in_a_string else _LINE, spans)
    return spans


def _line_start(data: bytes, position: int, in_a_string: bool) -> int:
    earliest = max(position - _WIDEST, 0)
    marks = (b"\n", b"\\n", b"'", b'"') if in_a_string else (b"\n",)
    ends = (at + len(mark) for mark in marks if (at := data.rfind(mark, earliest, position)) >= 0)
    return max(ends, default=earliest)


def _header(line: bytes) -> _Header | None:
    if len(line) > _WIDEST:
        return None
    margin = _MARGIN.match(line)
    line = line[margin.end() if margin else 0 :]
    for cells in _CELLS:
        headings = [line[start:end] for start, end in _cells(cells, line, 0, len(line))]
        # Only a border, or the column of row numbers, has no name. After a comma, an empty end is a list in code.
        inner = headings[not headings[0] : -1 if not headings[-1] and b"," not in line else None]
        if len(headings) > 1 and inner and all(map(_HEADING.fullmatch, inner)):
            break
    else:
        inner = headings = [line.strip()]
    names = {at: name for at, each in enumerate(headings) if named.holds(name := _as_a_name(each)) in named.SURELY}
    if not names or not all(map(_HEADING.fullmatch, inner)):
        return None
    is_tight = len(inner) > 1 and cells is not _CELLS[-1] and not any(gap in line for gap in (b", ", b"; ", b"| "))
    return _Header(cells, len(headings), names, bool(margin), is_tight and not line.startswith((b" ", b"\t")))


def _as_a_name(heading: bytes) -> bytes:
    return heading[-80:].replace(b" ", b"_").lower()


def _cells(cells: Pattern, data: bytes, start: int, end: int) -> Iterator[Span]:
    """Less their quotes, padding and emphasis."""
    while cell := cells.match(data, start, end):
        if cell[1] is not None:
            yield cell.span(1)
        else:
            text = cell[2].strip()
            text = text.strip(b"`*") if text[:1] == text[-1:] else text
            yield (at := cell.start(2) + cell[2].find(text)), at + len(text)
        if not cell[3]:
            return
        start = cell.end()


def _read_rows(data: bytes, position: int, header: _Header, lines: Pattern, spans: list[Span]) -> int:
    """Gives where the table ends: at a blank line, at one of a single cell, or at another table's header."""
    is_drawn = False
    while (line := lines.match(data, position)) and line[1].strip():
        margin = _MARGIN.match(data, *line.span(1)) if header.has_margin else None
        start, end = margin.end() if margin else position, line.end(1)
        if _RULE.fullmatch(data, start, end):
            is_drawn = True
        else:
            row = list(_cells(header.cells, data, start, end))
            fits = len(row) == header.width
            if (header.width == 1 and not is_drawn) or (not fits and (len(row) == 1 or _header(line[1]))):
                break
            is_sure = fits and (header.is_tight or (is_drawn and header.width > 1))
            for at, name in header.names.items():
                if at < len(row) and _is_secret(name, data[slice(*row[at])], is_sure, header.is_tight):
                    spans.append(row[at])
        position = line.end()
    return position


def _is_secret(name: bytes, text: bytes, is_sure: bool, is_tight: bool) -> bool:
    if is_stand_in(text) or _VARIABLE.fullmatch(text):
        return False
    if is_sure and _OF_PASSWORDS.search(name):
        is_heading = _as_a_name(text) == name
        return not is_heading and (is_tight or (bool(_WORD.fullmatch(text)) and not is_quality(text.lower())))
    return is_odd(text) and (named.holds(name) is named.Holds.A_PASSWORD or looks_generated(text))
