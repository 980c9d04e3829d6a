"""A message's Markdown structure: each line of prose, row or code block, and what it stands under."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import accumulate
from typing import TYPE_CHECKING, Literal

from msgspec import Struct

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token as Block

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
_BOLD = 7  # the level of a bold line, as a heading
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
    outline, quoted = _Outline(message), 0
    for token in _parser().parse("\n".join(outline.lines)):
        if token.type.startswith("blockquote"):
            quoted += token.nesting
        elif not quoted:
            yield from outline.take(token)


class _Outline:
    """Follows the Markdown, and knows which headings and lead-ins stand over the next passage."""

    def __init__(self, message: str) -> None:
        self.message = message
        self.lines = _FOR_THE_HOST.sub(lambda found: " " * len(found[0]), message).replace("\r", " ").split("\n")
        self.starts = [0, *accumulate(len(line) + 1 for line in self.lines)]
        self.headings: dict[int, Passage] = {}
        self.parents: list[Passage | None] = []  # what leads into each open list
        self.last: Passage | None = None
        self.header: tuple[int, int] | None = None
        self.level = 0  # of the heading that has just opened

    def take(self, token: "Block") -> Iterator[Passage]:
        kind, (first, after) = token.type, token.map or (0, 0)
        if kind in ("bullet_list_open", "ordered_list_open", "table_open"):
            self.parents.append(self.last if self.parents else self._lead() or self._title())
            self.header = None
        elif kind in ("bullet_list_close", "ordered_list_close", "table_close"):
            self.parents.pop()
            self.last = None
        elif kind == "heading_open":
            self.level = int(token.tag[1])
        elif kind == "tr_open":
            row = (self.starts[first], self.starts[first] + len(self.lines[first]))
            if self.header:
                yield Passage(*row, "row", self._under(), header=self.header)
            self.header = self.header or row
        elif kind == "fence":
            if token.info.strip().lower() in _OUTPUT_BLOCKS and token.content.strip():
                end = self.starts[min(first + 1 + token.content.count("\n"), len(self.lines))] - 1
                yield Passage(self.starts[first + 1], end, "block", self._under(self._lead()))
            self.last = None
        elif kind == "inline" and not (self.header and self.parents and _in_row(self.lines[first])):
            yield from self._paragraph(first, after)

    def _paragraph(self, first: int, after: int) -> Iterator[Passage]:
        opening = None if self.parents else self._lead()
        for top, bottom in _unwrapped(self.lines, first, after):
            markers = _MARKERS.match(self.lines[top])
            assert markers
            start, end = self.starts[top] + markers.end(), self.starts[bottom] + len(self.lines[bottom].rstrip())
            if self.level or (not self.parents and _BOLD_LINE.fullmatch(self.message, start, end)):
                self.last = self._heading(start, end)
            else:
                self.last = Passage(start, end, "prose", self._under(opening), ticked=markers[1] in ("x", "X"))
                bold = self.headings.get(_BOLD)
                if bold and not self.parents and top == first and bold.end < start - 400:
                    del self.headings[_BOLD]  # a bold line heads what follows it, not the rest of the message
            if markers[1] != " " and not markers[2]:
                yield self.last
            opening = self._lead() or opening

    def _heading(self, start: int, end: int) -> Passage:
        level, self.level = self.level or _BOLD, 0
        self.headings = {depth: each for depth, each in self.headings.items() if depth < level}
        self.headings[level] = Passage(start, end, "heading", self._under())
        return self.headings[level]

    def _under(self, *more: Passage | None) -> tuple[Passage, ...]:
        return tuple(each for each in (*self.headings.values(), *self.parents, *more) if each)

    def _lead(self) -> Passage | None:
        last = self.last
        return last if last and self.message[last.start : last.end].rstrip(" *").endswith((":", "：")) else None

    def _title(self) -> Passage | None:
        """A few plain words on a line of their own head the list below them."""
        last = self.last
        return last if last and last.shape == "prose" and _TITLE.fullmatch(self.message, last.start, last.end) else None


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
