"""An agent's Markdown as HTML, with its claims marked. Raw HTML, images and links stay inert.

Marks are set in the source as private characters, and become elements only inside a run of text. So a claim may begin
and end anywhere, and the elements still nest.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape

from sayso.model.findings import Finding, Verdict
from sayso.model.text import printable
from sayso.report import wording

_LONGEST = 100_000  # characters; a longer message is shown as it was written
_OPEN, _CLOSE = "\ufdd0", "\ufdd1"  # Unicode reserves these for a program's own use
_MARKS = re.compile(f"([{_OPEN}{_CLOSE}])")
_SYNTAX = "*_`~|#>[] \t\n"  # a mark beside one of these would change what it means
_ELEMENTS = {"p", "ul", "ol", "li", "blockquote", "em", "strong", "s", "table", "thead", "tbody", "tr", "th", "td"}


class Stretch(NamedTuple):
    """A stretch of the message, and the claim that it makes if any."""

    text: str
    claim: Finding | None = None
    number: int = 0  # the claim's place in the receipt, from 1


def passages(message: str, claims: Sequence[Finding], first: int = 1) -> Iterator[Stretch]:
    """The whole message, cut at its claims, numbered from `first`. Of two that overlap the worse is marked."""
    taken = bytearray(len(message))
    marked = []
    for number, claim in sorted(enumerate(claims, first), key=lambda pair: wording.gravity(pair[1])):
        start, end = claim.span
        if 0 <= start < end <= len(message) and taken.find(1, start, end) < 0:
            taken[start:end] = b"\1" * (end - start)
            marked.append((start, end, number, claim))
    position = 0
    for start, end, number, claim in sorted(marked):
        yield Stretch(message[position:start])
        yield Stretch(message[start:end], claim, number)
        position = end
    yield Stretch(message[position:])


def rendered(message: str, claims: Sequence[Finding], first: int = 1, key: str = "") -> Markup:
    """Each claim links to the element whose id is `key`, "claim-" and its number."""
    source, marked = [], []
    for passage in passages(_MARKS.sub("\ufffd", message), claims, first):
        text, core = passage.text, passage.text.strip(_SYNTAX)
        if core and passage.claim and passage.claim.verdict is not Verdict.UNCHECKED:
            marked.append(passage)
            text = text.replace(core, f"{_OPEN}{len(marked) - 1}{_OPEN}{core}{_CLOSE}", 1)
        source.append(text)
    text, writer = printable("".join(source)), _Writer(marked, key)
    if len(text) > _LONGEST:
        return Markup(f"<pre>{writer.text(text)}</pre>")
    return Markup("".join(writer.html(_parser().parse(text))))


class _Parser(MarkdownIt):
    def normalizeLink(self, url: str) -> str:
        """An address is only shown."""
        return url


@cache
def _parser() -> MarkdownIt:
    # A reference's definition would vanish from the page, and agents indent lines that they mean as prose.
    parser = _Parser("commonmark", {"html": False, "maxNesting": 100}).enable(["table", "strikethrough"])
    return parser.disable(["reference", "autolink", "code", "lheading", "entity"])


class _Writer:
    def __init__(self, marked: Sequence[Stretch], key: str) -> None:
        self._marked, self._key = marked, key
        self._within: Stretch | None = None
        self._address = ""

    def html(self, tokens: Iterable[Token]) -> Iterator[str]:
        for token in tokens:
            if token.type == "inline":
                yield from self.html(token.children or ())
                self._within = None
            elif token.type in ("text", "code_inline", "fence", "image"):
                yield self._leaf(token)
            elif token.type == "link_open":
                self._address = str(token.attrGet("href"))
            elif token.type == "link_close":
                yield f' <span class="soft">({self.text(self._address)})</span>'
            elif token.tag in ("br", "hr"):
                yield f"<{token.tag}>"
            elif token.type.startswith("heading"):  # the page's own headings are sayso's
                yield '<p class="heading">' if token.nesting > 0 else "</p>"
            elif token.tag in _ELEMENTS and not token.hidden:
                start = f' start="{number}"' if isinstance(number := token.attrGet("start"), int) else ""
                yield f"<{token.tag}{start}>" if token.nesting > 0 else f"</{token.tag}>"

    def _leaf(self, token: Token) -> str:
        if token.type == "image":
            described = self.text(" ".join((token.content, str(token.attrGet("src")))))
            return f'<span class="soft">[image: {described}]</span>'
        form = {"code_inline": "<code>{}</code>", "fence": "<pre><code>{}</code></pre>"}.get(token.type, "{}")
        return form.format(self.text(token.content))

    def text(self, text: str) -> str:
        written = []
        for piece in re.split(f"({_OPEN}\\d+{_OPEN}|[^{_OPEN}{_CLOSE}]*+{_CLOSE}?)", text):
            if piece.startswith(_OPEN):
                number = piece.strip(_OPEN)
                self._within = self._marked[int(number)] if number else None
            elif piece:
                written.append(self._piece(piece.removesuffix(_CLOSE), ends=piece.endswith(_CLOSE)))
        return "".join(written)

    def _piece(self, text: str, ends: bool) -> str:
        within, self._within = self._within, None if ends else self._within
        if not within or not within.claim:
            return escape(text)
        mark = wording.mark(within.claim.verdict)
        link = Markup('<a class="claim {}" href="#{}claim-{}" title="{}"').format(
            mark.tone, self._key, within.number, printable(within.claim.reason)
        )
        verdict = Markup(' data-verdict="{}"').format(str(mark)) if ends else ""
        return Markup("{}{}><mark>{}</mark></a>").format(link, verdict, text)
