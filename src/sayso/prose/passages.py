"""A message's Markdown structure: each line of prose, row or code block, and what it stands under."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import accumulate
from typing import TYPE_CHECKING, Literal

from msgspec import Struct

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_MARKERS = re.compile(
    r"(?:[ \t]{0,40}(?:[-*+•]|\d{1,3}[.)]|#{1,6})[ \t]{1,8}){0,6}[ \t]{0,80}(?:\[([ xX])\][ \t]|([☐⬜]))?"
)
_BOLD_LINE = re.compile(r"\*\*[^*]{1,80}\*\*:?\s*")
_TITLE = re.compile(r"[\w-]{1,20}(?: [\w-]{1,20}){0,3}")
_OUTPUT_BLOCKS = (
    "",
    "text",
    "txt",
    "console",
    "output",
    "log",
    "plain",
    "plaintext",
    "shell",
    "sh",
    "bash",
    "terminal",
)
# Directives and citations that an agent addresses to its host's interface.
_FOR_THE_HOST = re.compile(r"^::[a-z-]+\{.*|^<[\w-]{0,30}citation>\n(?s:.{0,4000}?)(?=\n\n|\Z)", re.MULTILINE)
_PAIRS = (("(", ")"), ("（", "）"), ("[", "]"))

Shape = Literal["prose", "heading", "row", "block"]


class Passage(Struct):
    start: int
    end: int
    shape: Shape
    under: tuple["Passage", ...]  # headings, lead-ins and parent items, outermost first
    ticked: bool = False
    header: tuple[int, int] | None = None  # of a row's table


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # Only the blocks are wanted; indented code and HTML would hide lines that agents mean as prose.
    return MarkdownIt("commonmark").enable("table").disable(["inline", "text_join", "code", "html_block", "lheading"])


def passages(message: str) -> Iterator[Passage]:
    """Quotations and unticked boxes are left out."""
    lines = _FOR_THE_HOST.sub(lambda found: " " * len(found[0]), message).replace("\r", " ").split("\n")
    starts = [0, *accumulate(len(line) + 1 for line in lines)]
    headings: dict[int, Passage] = {}
    parents: list[Passage | None] = []  # what leads into each open list
    last: Passage | None = None
    header: tuple[int, int] | None = None
    quoted, level = 0, 0

    def under(*more: Passage | None) -> tuple[Passage, ...]:
        return tuple(each for each in (*headings.values(), *parents, *more) if each)

    def lead() -> Passage | None:
        return last if last and message[last.start : last.end].rstrip(" *").endswith((":", "：")) else None

    def title() -> Passage | None:
        """A few plain words on a line of their own head the list below them."""
        return last if last and last.shape == "prose" and _TITLE.fullmatch(message, last.start, last.end) else None

    for token in _parser().parse("\n".join(lines)):
        kind = token.type
        first, after = token.map or (0, 0)
        if kind.startswith("blockquote"):
            quoted += token.nesting
        elif quoted:
            continue
        elif kind in ("bullet_list_open", "ordered_list_open", "table_open"):
            parents.append(last if parents else lead() or title())
            header = None
        elif kind in ("bullet_list_close", "ordered_list_close", "table_close"):
            parents.pop()
            last = None
        elif kind == "heading_open":
            level = int(token.tag[1])
        elif kind == "tr_open":
            row = (starts[first], starts[first] + len(lines[first]))
            if header:
                yield Passage(*row, "row", under(), header=header)
            header = header or row
        elif kind == "fence":
            if token.info.strip().lower() in _OUTPUT_BLOCKS and token.content.strip():
                end = starts[min(first + 1 + token.content.count("\n"), len(lines))] - 1
                yield Passage(starts[first + 1], end, "block", under(lead()))
            last = None
        elif kind == "inline" and not (header and parents and _in_row(lines[first])):
            opening = lead() if not parents else None
            for number in _unwrapped(lines, first, after):
                markers = _MARKERS.match(lines[number[0]])
                assert markers
                start, end = starts[number[0]] + markers.end(), starts[number[1]] + len(lines[number[1]].rstrip())
                bold = not parents and _BOLD_LINE.fullmatch(message, start, end)
                if level or bold:
                    level = level or 7
                    headings = {depth: each for depth, each in headings.items() if depth < level}
                    last = headings[level] = Passage(start, end, "heading", under())
                    level = 0
                else:
                    last = Passage(start, end, "prose", under(opening), ticked=markers[1] in ("x", "X"))
                    if not parents and number[0] == first and 7 in headings and headings[7].end < start - 400:
                        del headings[7]  # a bold line heads what follows it, not the rest of the message
                if markers[1] != " " and not markers[2]:
                    yield last
                opening = lead() or opening


def balanced(message: str, span: tuple[int, int]) -> tuple[int, int]:
    """The span, with the other half of any bracket or bold mark that stands right beside it."""
    start, end = span
    for opener, closer in _PAIRS:
        if message.count(opener, start, end) > message.count(closer, start, end) and message.startswith(closer, end):
            end += 1
    if message.count("**", start, end) % 2:
        if message.startswith("**", end):
            end += 2
        elif start >= 2 and message.startswith("**", start - 2):
            start -= 2
    return start, end


def _in_row(line: str) -> bool:
    return "|" in line


def _unwrapped(lines: list[str], first: int, after: int) -> Iterator[tuple[int, int]]:
    """The first and last line of each run of lines that is one wrapped line of prose."""
    start = first
    for number in range(first, after):
        wraps = number + 1 < after and len(lines[number]) > 60 and lines[number + 1].lstrip()[:1].islower()
        if not wraps or lines[number].rstrip().endswith((".", ":", "`", "✓")):
            yield start, number
            start = number + 1
