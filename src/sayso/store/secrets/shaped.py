"""Secrets known by their shape, wherever they stand."""

import re
from string import ascii_letters, digits

from sayso.store.secrets.values import Span

SHAPES = {
    "OpenAI and Anthropic": rb"sk-(?:(?:proj|ant|svcacct|admin|or)-[\w-]{12,}|(?=[\w-]{0,60}[A-Z\d])[\w-]{0,20}[^\W_]{16})",
    "Stripe": rb"(?:[sr]k_(?:live|test)|whsec)_[^\W_]{10}",
    "GitHub": rb"gh[pousr]_[^\W_]{16}|github_pat_\w{20}",
    "GitLab": rb"gl(?:pat|dt|rt|ptt|cbt|oas|soat)-[\w-]{16}(?:[\w-]*+\.[\w-]++)*+",
    "npm": rb"npm_[^\W_]{20}",
    "PyPI": rb"pypi-AgE[\w-]{20}",
    "Hugging Face": rb"hf_[^\W_]{20}",
    "Google": rb"AIza[\w-]{20}|GOCSPX-[\w-]{16}",
    "Slack": rb"(?:xox[abeoprs]|xapp)-[\w-]{10}",
    "Tailscale": rb"tskey-[\w-]{12}",
    "ntfy": rb"tk_[^\W_]{20}",
    "AWS": rb"(?:AKIA|ASIA|ABIA|ACCA)[A-Z\d]{16}(?![^\W_])",
    "age": rb"AGE-SECRET-KEY-1[A-Z\d]{20}",
    "Groq and xAI": rb"(?:gsk_|xai-)[^\W_]{32}",
    "JWT": rb"eyJ[\w-]{8,2000}+\.[\w-]{2,}+\.[\w.-]*[\w-]",
}
# A shape starts a word, or follows an escape such as \n or %20, and takes the rest of its run with it.
_SHAPE = re.compile(rb"(?:(?<![^\W_])|(?<=\\[nrt])|(?<=%%\w\w)|(?<=\dm))(?:%b)[\w-]*+" % b"|".join(SHAPES.values()))
_PREFIX = re.compile(
    rb"sk[-_]|rk_|whsec|gh[pousr]_|github_pat|gl[a-z]{2,4}-|npm_|pypi-|hf_|AIza|GOCSPX|xox|xapp|tskey|tk_|A[KSBC][IC]A|AGE-|xai-|eyJ|gsk_"
)
# These have a short head, which the run comes after.
_HEADED = re.compile(rb"(?:(?<!\d)\d{8,10}:(?=AA|[\w-]{35}(?![\w-]))|ya29\.)\Z")

# Every shape has a long unbroken run, and few other words do.
_WORD = f"{ascii_letters}{digits}_-".encode()
_RUNS = bytes(ord("x") if byte in _WORD else ord(" ") for byte in range(256))
_RUN = re.compile(b"x" * 18 + b"x*+")

_PEM_MARK = re.compile(rb"-----(BEGIN|END) [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----")
# Lines of base64 or headers, behind whatever a viewer, a diff or a string literal put before them.
_PEM_LINE = rb"(?:[A-Za-z\d+/=]{16,}+|(?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]*+)"
_PEM_BREAK = rb"(?:\\{1,4}[nr]|[^A-Za-z]){0,40}?"
_PEM_BODY = re.compile(rb"(?:%b%b)++" % (_PEM_BREAK, _PEM_LINE))
_PEM_REST = re.compile(rb"(?:%b[A-Za-z\d+/=]{1,15}+){0,3}?(?=%b-----END)" % (_PEM_BREAK, _PEM_BREAK))


def find(data: bytes) -> list[Span]:
    spans: list[Span] = []
    done = 0
    for run in _RUN.finditer(data.translate(_RUNS)):
        start, end = run.span()
        if start and data[start - 1] in b":." and (head := _HEADED.search(data, max(start - 12, 0), start)):
            spans.append((head.start(), end))
        done = max(done, start)
        while prefix := _PREFIX.search(data, done, end):
            shape = _SHAPE.match(data, prefix.start())
            spans += [shape.span()] if shape else []
            done = shape.end() if shape else prefix.start() + 1
    if b"PRIVATE KEY" in data:
        spans += _private_keys(data)
    return spans


def _private_keys(data: bytes) -> list[Span]:
    """The body of each PEM block, even of one that is cut short. Code that only names the markers is left."""
    spans = []
    for mark in _PEM_MARK.finditer(data):
        if mark[1] == b"BEGIN" and (body := _PEM_BODY.match(data, mark.end())):
            rest = _PEM_REST.match(data, body.end())
            spans.append((mark.end(), (rest or body).end()))
    return spans
