"""Finds the tool calls in a code-mode script without running it. Only literal arguments can be read."""

import re
from typing import NamedTuple

SOURCE_LIMIT = 10_000  # characters kept of one call's arguments

# A string with no end matches too, so that no quote is scanned from twice.
_TOKEN = re.compile(
    r"""//[^\n]*+|/\*.*?(?:\*/|\Z)|("(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]++|\\.)*+'?|`(?:[^`\\]++|\\.)*+`?|[\w$]++|\S)""",
    re.DOTALL,
)
_ESCAPE = re.compile(r"\\(?:u\{(10[0-9a-fA-F]{4}|[0-9a-fA-F]{1,5})\}|u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))", re.S)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v", "0": "\0", "\n": ""}
_SUBSTITUTION = re.compile(r"\\.|(\$\{)", re.DOTALL)
_CONTINUES_VALUE = frozenset("+-*/.?[(|&`")


class ScriptCall(NamedTuple):
    name: str
    source: str  # the arguments as written
    text: str | None  # the argument, if it is a string
    fields: dict[str, str | None]  # its members, if it is an object; None for those that are computed


def invocations(script: str) -> list[ScriptCall]:
    return _ScriptText(script).invocations()


class _ScriptText:
    def __init__(self, source: str) -> None:
        self._source = source
        self._found = [token for token in _TOKEN.finditer(source) if token[1]]
        self._tokens = [token[1] for token in self._found] + [""] * 6  # room to look ahead
        self._constants: dict[str, str | None] = {}
        self._closers: dict[int, int] = {}
        opened = []
        for at, token in enumerate(self._tokens):
            if token in ("(", "[", "{"):
                opened.append(at)
            elif token in (")", "]", "}") and opened:
                self._closers[opened.pop()] = at

    def invocations(self) -> list[ScriptCall]:
        found, tokens = [], self._tokens
        for at, token in enumerate(tokens):
            if token == "const":
                self._constants[tokens[at + 1]] = self._literal(at + 3) if tokens[at + 2] == "=" else None
            elif token == "tools" and tokens[at + 1] == "." and tokens[at + 3] == "(" and at + 3 in self._closers:
                start, end = self._found[at + 3].end(), self._found[self._closers[at + 3]].start()
                source = self._source[start : min(end, start + SOURCE_LIMIT)]
                found.append(ScriptCall(tokens[at + 2], source, self._literal(at + 4), self._members(at + 4)))
        return found

    def _members(self, start: int) -> dict[str, str | None]:
        members: dict[str, str | None] = {}
        at, end = start + 1, self._closers.get(start, 0) if self._tokens[start] == "{" else 0
        while at < end:
            if self._tokens[at - 1] in ("{", ","):
                shorthand = self._tokens[at + 1] != ":"
                members[self._tokens[at].strip("\"'")] = self._literal(at if shorthand else at + 2)
            at = self._closers.get(at, at) + 1
        return members

    def _literal(self, at: int) -> str | None:
        raw = self._tokens[at : at + 3] == ["String", ".", "raw"]
        at += 3 * raw
        token = self._tokens[at]
        if not token or self._tokens[at + 1][:1] in _CONTINUES_VALUE:
            return None
        if token[0] not in "\"'`":
            return token if token.isdecimal() else self._constants.get(token)
        if token[0] == "`" and any(_SUBSTITUTION.findall(token)):
            return None
        return token[1:-1] if raw else _unescaped(token[1:-1])


def _unescaped(text: str) -> str:
    def character(escape: re.Match[str]) -> str:
        digits = escape[1] or escape[2] or escape[3]
        return chr(int(digits, 16)) if digits else _ESCAPED.get(escape[4], escape[4])

    # JavaScript spells some characters as two halves.
    return _ESCAPE.sub(character, text).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
