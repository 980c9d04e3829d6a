"""Secrets known by their shape, wherever they stand."""

from typing import NamedTuple

from sayso.store.secrets.patterns import Pattern
from sayso.store.secrets.values import Span


class Shape(NamedTuple):
    """A scan stops at the last character of `head`, which has a fixed width. Rows that share it share the scan."""

    issuer: str
    head: bytes
    rest: bytes


# Each object in base64 may begin `eyJ`. A header has few, and a long run of JSON must not be scanned from each.
_JWT_HEADER = rb"(?:(?!eyJ)[\w-]){8,}+(?:(?<![_-])eyJ(?:(?!eyJ)[\w-])*+){0,8}+"
SHAPES = (
    Shape("OpenAI, Anthropic", rb"sk-", rb"(?:proj|ant|svcacct|admin|or)-[\w-]{12}|[\w-]{0,20}[^\W_]{16}"),
    Shape("Stripe", rb"[sr]k_", rb"(?:live|test)_[^\W_]{10}"),
    Shape("Stripe", rb"whsec_", rb"[^\W_]{16}"),
    Shape("GitHub", rb"gh[pousr]_", rb"[^\W_]{16}"),
    Shape("GitHub", rb"github_", rb"pat_\w{20}"),
    Shape("GitLab", rb"gl(?:pat|ptt|cbt|oas)-", rb"[\w-]{16,}+(?:\.[\w-]++)*+"),
    Shape("GitLab", rb"gl[dr]t-", rb"[\w-]{20,}+(?:\.[\w-]++)*+"),
    Shape("npm", rb"npm_", rb"[^\W_]{20}"),
    Shape("PyPI", rb"pypi-", rb"AgE[\w-]{20}"),
    Shape("Hugging Face", rb"hf_", rb"[^\W_]{20}"),
    Shape("Google", rb"A", rb"Iza[\w-]{20}"),
    Shape("Google", rb"GOCSPX-", rb"[\w-]{16}"),
    Shape("Slack", rb"xox[abeoprs]-", rb"[\w-]{10}"),
    Shape("Slack", rb"xapp-", rb"\d-[\w-]{10}"),
    Shape("Tailscale", rb"tskey-", rb"[\w-]{12}"),
    Shape("ntfy", rb"tk_", rb"[^\W_]{20}"),
    Shape("AWS", rb"A", rb"(?:KIA|SIA|BIA|CCA)[A-Z\d]{16}"),
    Shape("age", rb"A", rb"GE-SECRET-KEY-1[A-Z\d]{20}"),
    Shape("Groq", rb"gsk_", rb"[^\W_]{32}"),
    Shape("xAI", rb"xai-", rb"[^\W_]{32}"),
    Shape("DigitalOcean", rb"do[opr]_", rb"v1_[a-f\d]{32}"),
    Shape("Shopify", rb"shp(?:at|ca|pa|ss)_", rb"[a-f\d]{32}"),
    Shape("Docker", rb"dckr_", rb"pat_[\w-]{20}"),
    Shape("Supabase", rb"sbp_", rb"[a-f\d]{32}"),
    Shape("Linear", rb"lin_", rb"api_[^\W_]{32}"),
    Shape("Notion", rb"ntn_", rb"[^\W_]{32}"),
    Shape("JWT", rb"eyJ", _JWT_HEADER + rb"\.[\w-]{2,}+\.(?:[\w.-]*[\w-])?"),
)
_WORD_START = Pattern(rb"(?<![^\W_])|(?<=\\[nrt])|(?<=%\w\w)|(?<=\dm)")  # or after \n, %20 or a colour code


def _scan(anchor: bytes) -> Pattern:
    rows = b"|".join(rb"(?<=(%b))(?:%b)" % (row.head, row.rest) for row in SHAPES if row.head.endswith(anchor))
    # Two cheap tests come first, and fail on rules of dashes and on most joined words.
    return Pattern(rb"%b(?<![_-][_-])(?=[\w-]{10})(?:%b)" % (anchor, rows))


_SCANS = {anchor: _scan(anchor) for anchor in {row.head[-1:] for row in SHAPES}}
_REST_OF_WORD = Pattern(rb"[\w-]*+")

CUES = (b"private key",)
_PEM_MARK = Pattern(rb"-----(BEGIN|END) [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----")
# Lines of base64 or headers, behind whatever a viewer, a diff or a string literal put between them.
_PEM_BREAK = rb"(?:\\{1,4}[nr]|[^A-Za-z]){0,40}?"
_PEM_BODY = Pattern(rb"(?:%b(?:[A-Za-z\d+/=]{16,}+|(?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]*+))++" % _PEM_BREAK)
_PEM_BODY_BACKWARDS = Pattern(rb"\s++([A-Za-z\d+/=]++(?:\s++[A-Za-z\d+/=]{60,}+)++)")
_PEM_WHOLE = Pattern(rb"(?:[\w\s+/=]|\\{1,4}[nr])*+")
_PEM_LINE = Pattern(rb"[A-Za-z\d+/=]{8}")


def find(data: bytes, cues: set[bytes]) -> list[Span]:
    spans: list[Span] = []
    for anchor, scan in _SCANS.items():
        position = data.find(anchor)
        while position >= 0 and (shape := scan.search(data, position)):
            start, position = shape.start(shape.lastindex or 0), shape.end()
            if _WORD_START.match(data, start) and (rest := _REST_OF_WORD.match(data, shape.end())):
                spans.append((start, rest.end()))
                position = rest.end()
    if b"private key" in cues:
        spans += _private_keys(data)
    return spans


def _private_keys(data: bytes) -> list[Span]:
    """The body of each PEM block, even of one with an end cut off. Code that only names the markers is left."""
    spans = []
    opened, done = False, 0
    for mark in _PEM_MARK.finditer(data):
        between = data[done : mark.start()]
        if mark[1] == b"BEGIN":
            if body := _PEM_BODY.match(data, mark.end()):
                spans.append(body.span())
        elif opened and _is_pem_body(between):
            spans.append((done, mark.start()))
        elif body := _PEM_BODY_BACKWARDS.match(between[::-1]):
            spans.append((mark.start() - body.end(1), mark.start() - body.start(1)))
        opened, done = mark[1] == b"BEGIN", mark.end()
    return spans


def _is_pem_body(text: bytes) -> bool:
    body = _PEM_BODY.match(text)
    return len(text) - body.end() < 200 if body else bool(_PEM_WHOLE.fullmatch(text) and _PEM_LINE.search(text))
