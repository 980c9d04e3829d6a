"""Where a definition begins and ends among the lines of a file."""

import re
from collections.abc import Sequence

from sayso.evidence import source
from sayso.evidence.source.lexer import CLOSERS, OPENERS

_MARK = ("@", "#[")  # decorators, annotations and attributes
_MAX_TRIES = 50  # ends that turn out to lie inside a string


def lines_of(text: str) -> list[str]:
    """With their ends. Only a line feed ends a line, as in git."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def block(path: str, lines: Sequence[str], at: int, *, checked: bool = True) -> range:
    """The definition on line `at`, with the marks above it. It goes by indentation, and checks by the brackets."""
    level, start = _indent(lines[at]), at
    for above in range(at - 1, -1, -1):
        line = lines[above]
        if not line.strip() or _indent(line) < level:
            break
        if _indent(line) == level and line.lstrip().startswith(_MARK):
            start = above
        elif _indent(line) == level and line.lstrip()[0] not in ")]":
            break
    tries = 0
    for end in range(at + 1, len(lines)):
        line = lines[end].lstrip()
        if not line or _indent(lines[end]) > level or (_indent(lines[end]) == level and _goes_on(line)):
            continue
        tries += 1
        if not checked or tries > _MAX_TRIES or _is_whole(path, "".join(lines[at:end])):
            return range(start, end)
    return range(start, len(lines))


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip(" \t"))


def _goes_on(line: str) -> bool:
    return line[0] in ")]}{" or line.rstrip() in ("end", "where")


def _is_whole(path: str, text: str) -> bool:
    tokens = source.tokens(path, text)
    if source.language(path) == "python":
        return not any(text.count(fence) % 2 for fence in ('"""', "'''")) and _depth(tokens) <= 0
    return _depth(tokens) <= 0 and (source.language(path) != "rust" or tokens[-1:] in (("}",), (";",)))


def _depth(tokens: Sequence[str]) -> int:
    return sum((token in OPENERS) - (token in CLOSERS) for token in tokens)
