"""Text into tokens, without comments, docstrings and layout.

This is no parser: it must take any fragment of any file. Where it cannot tell (a string or comment that never ends,
a format that it does not know) it keeps the text, so a doubt counts as a change. Every pattern consumes all that it
scans, which keeps the time linear.
"""

import re
from functools import cache, lru_cache
from itertools import groupby
from typing import NamedTuple

from sayso.evidence.source.paths import code_language, extension, file_name

LINE_END = "\n"
OPENERS, CLOSERS = frozenset("([{"), frozenset(")]}")


def _quoted(quote: str, *, lines: bool = False) -> str:
    stop = "" if lines else r"\n"
    return rf"{quote}(?:[^{quote}\\{stop}]++|\\.)*+{quote}?"


def _fenced(fence: str) -> str:
    return rf"{fence}(?:[^{fence[0]}\\]++|\\.|(?!{fence}){fence[0]})*+(?:{fence})?"


_DOUBLE, _SINGLE = _quoted('"'), _quoted("'")
_TRIPLE = _fenced('"""') + "|" + _fenced("'''")
_CHARACTER = r"'(?:\\[^\n][^'\n]{0,8}|[^'\\\n])'"  # a lone quote is a lifetime, a prime or a digit separator
_LONG = _quoted('"', lines=True) + "|" + _quoted("'", lines=True)
_BLOCK = r"/\*.*?(?:\*/|\Z)"
_SLASHES = rf"(?<!:)//(?!go:|\s?\+build)[^\n]*|{_BLOCK}"  # a URL in markup, and Go's directives, are no comments
_HASH = r"(?<![^\s])\#(?![!{\[])[^\n]*"
_JS_REGEX = r"(?:(?<=[(,=:])|(?<=[(,=:&|] ))/(?![/*>])(?:[^/\\\n]++|\\.)*+/?"


class Syntax(NamedTuple):
    comment: str
    string: str
    lines: bool = False  # the end of a line ends a statement, and nothing else does
    loose_quotes: bool = False  # single and double quotes mean the same


_C_LIKE = Syntax(_SLASHES, f"{_fenced(chr(34) * 3)}|{_DOUBLE}|{_CHARACTER}")
_SCRIPT = Syntax(_HASH, _LONG, lines=True)
_PYTHON = Syntax(r"\#[^\n]*", f"(?:[rRbBuUfF]{{1,2}})?(?:{_TRIPLE}|{_DOUBLE}|{_SINGLE})", loose_quotes=True)
_BY_LANGUAGE = {
    "python": _PYTHON,
    "javascript": Syntax(_SLASHES, f"{_DOUBLE}|{_SINGLE}|{_quoted('`', lines=True)}|{_JS_REGEX}", loose_quotes=True),
    "go": Syntax(_SLASHES, f"{_DOUBLE}|{_CHARACTER}|`[^`]*`?"),
    "rust": Syntax(
        _SLASHES, rf'b?r(?P<fence>\#{{0,8}})".*?(?:"(?P=fence)|\Z)|{_quoted(chr(34), lines=True)}|{_CHARACTER}'
    ),
    "jvm": Syntax(_SLASHES, f"{_TRIPLE}|{_DOUBLE}|{_SINGLE}|`[^`\n]*`?"),
    "dart": Syntax(_SLASHES, f"{_TRIPLE}|{_DOUBLE}|{_SINGLE}", loose_quotes=True),
    "php": Syntax(f"{_SLASHES}|{_HASH}", _LONG),
    "ruby": Syntax(_HASH, _LONG, lines=True, loose_quotes=True),
    "elixir": Syntax(rf"{_HASH}|@(?:module|type)?doc\s{_fenced(chr(34) * 3)}", f"{_TRIPLE}|{_LONG}", lines=True),
    "terraform": Syntax(f"{_SLASHES}|{_HASH}", _DOUBLE),
    "lua": Syntax(r"--[^\n]*", rf"{_DOUBLE}|{_SINGLE}|\[\[.*?(?:\]\]|\Z)", loose_quotes=True),
    # Spaces separate a shell's words, so a word is one token.
    "shell": Syntax(_HASH, rf"""(?:[^\s"'\\;|&()]++|\\[^\n]|'[^']*'?|{_quoted('"', lines=True)})++""", lines=True),
    **dict.fromkeys(("c", "dotnet", "swift", "zig", "solidity"), _C_LIKE),
    **dict.fromkeys(("perl", "r", "julia", "powershell"), _SCRIPT),
}
_BY_EXTENSION = {
    "toml": Syntax(r"\#[^\n]*", f"{_TRIPLE}|{_DOUBLE}|'[^'\n]*'?", loose_quotes=True),
    "sql": Syntax(rf"--[^\n]*|{_BLOCK}", _LONG),
    **dict.fromkeys(("json", "jsonc", "ipynb", "proto", "gradle"), Syntax(_SLASHES, f"{_DOUBLE}|{_SINGLE}")),
    # A space before a class or a colon makes another selector.
    **dict.fromkeys(
        ("css", "scss", "less"),
        Syntax(_BLOCK, rf"{_DOUBLE}|{_SINGLE}|[\w.\#&-]++(?::[\w:-]{{1,40}}+(?=[^;{{}}]{{0,80}}+\{{))?"),
    ),
}
# Read by the line, less the lines that are comments.
_HASH_COMMENTED = ("yml", "yaml", "ini", "cfg", "conf", "mk", "properties", "makefile", "dockerfile", "justfile")
_PYTHON_COMPOUND = frozenset(("if", "elif", "else", "for", "while", "try", "except", "finally", "with", "def", "class"))
# After one of these words a bracket opens a value, not a call.
_PYTHON_KEYWORDS = frozenset(("in", "return", "yield", "assert", "and", "or", "not", "if", "elif", "else", "is", "for"))


@cache
def _pattern(syntax: Syntax) -> re.Pattern[str]:
    """Its first two groups are a comment and a string, and its last two a line's end and any other token."""
    return re.compile(
        rf"[^\S\n]*+(?:({syntax.comment})|({syntax.string})|\\\n|(\n[ \t]*)|(\w+|\\.|\+\+|--|\S))",
        re.DOTALL,
    )


def is_string(token: str) -> bool:
    return len(token) > 1 and token[0] == '"'


def tokens(path: str, text: str) -> tuple[str, ...]:
    """What is left of `text` when comments, docstrings and layout are gone."""
    return significant(path, scan(path, text))


def significant(path: str, scanned: list[str]) -> tuple[str, ...]:
    syntax = _syntax(path)
    if syntax is not _PYTHON and not (syntax and syntax.lines):
        return tuple([token for token in scanned if token != LINE_END])
    return tuple(scanned[:-1] if scanned[-1:] == [LINE_END] else scanned)


def _syntax(path: str) -> Syntax | None:
    return _BY_EXTENSION.get(extension(path)) or _BY_LANGUAGE.get(code_language(path))


@lru_cache(maxsize=4)  # each side of an edit is asked about several times over
def scan(path: str, text: str) -> list[str]:
    """The tokens, with a `LINE_END` after each line that has any. A string starts with a double quote. Read-only."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n")
    syntax = _syntax(path)
    if syntax is None:
        return _lines(path, text)
    if syntax is _PYTHON:
        return _drop_trailing_commas(_python(text), tuples=True)
    return _drop_trailing_commas(_tokens(text, syntax, code_language(path)), tuples=False)


def _lines(path: str, text: str) -> list[str]:
    commented = (extension(path) or file_name(path)) in _HASH_COMMENTED or "requirements" in file_name(path)
    lines = (line.rstrip() for line in text.split("\n"))
    return [line for line in lines if line and not (commented and line.lstrip().startswith("#"))]


def _tokens(text: str, syntax: Syntax, language: str) -> list[str]:
    found: list[str] = []
    in_example = False
    for groups in _pattern(syntax).findall(text + "\n"):
        if token := groups[-1]:
            if token == ">" and language == "javascript" and found[-4::2] == ["(", ")"] and found[-1] == "=":
                found[-4:] = found[-3], "="  # `(x) =>` is `x =>`
            found.append(token)
        elif token := groups[1]:
            found.append(_string(token, syntax))
        elif groups[-2]:
            if language == "javascript" and found[-1:] == [";"]:
                found.pop()
            if found and found[-1] != LINE_END and not (syntax.lines and found[-1] in ("(", "[", "{", ",")):
                found.append(LINE_END)
        elif (token := groups[0]).startswith("/*") and not token.endswith("*/"):
            found.append(token)
        elif language == "rust" and token.startswith(("///", "//!")):
            # The examples in a doc comment are tests.
            in_example ^= "```" in token
            if in_example:
                found.append(f'"{token[3:].strip()}')
    return found


def _string(token: str, syntax: Syntax) -> str:
    """One spelling for a string, whichever quotes it has."""
    if not syntax.loose_quotes or token[-1] not in "'\"" or "#{" in token:
        return token if token[0] == '"' else f'"{token}'
    body = token.lstrip("rRbBuUfF")
    prefix = "".join(sorted(token[: len(token) - len(body)].lower().replace("u", "")))
    width = 3 if body[:3] in ('"""', "'''") else 1
    if len(body) < 2 * width or body[0] != body[-1]:
        return f'"{token}'
    body = body[width:-width]
    if "r" not in prefix and "\\" in body:
        body = body.replace("\\'", "'").replace('\\"', '"')
    return f'"{body}"{prefix}'


def _python(text: str) -> list[str]:
    """Logical lines, with a token wherever a block opens or closes."""
    found: list[str] = []
    line: list[str] = []
    levels: list[int] = []
    depth = indent = 0
    fenced = False
    for _, string, line_end, token in _pattern(_PYTHON).findall(f"\n{text}\n"):
        if token:
            line.append(token.lower() if token[0].isdigit() else token)
            if token in OPENERS:
                depth += 1
            elif token in CLOSERS and depth:
                depth -= 1
        elif string:
            # A fragment that starts inside a docstring has its code between the quotes, up to the next `def ...:`.
            fenced = string.endswith(('"""', "'''")) and not string[:-3].rstrip().endswith((":", "=", "("))
            line.append(_string(string, _PYTHON))
        elif line_end and not depth:
            # A docstring with examples in it may be a test.
            docstring = len(line) == 1 and is_string(line[0]) and ">>>" not in line[0]
            if line and not (docstring and (fenced or found[-2:] == [":", LINE_END])):
                found += (*_blocks(levels, indent), *_statements(_joined_strings(line)))
            line, indent = [], len(line_end.expandtabs())
    found += _blocks(levels, indent) + line if line else []
    while found[-1:] == ["<dedent>"]:
        found.pop()
    return found


def _blocks(levels: list[int], indent: int) -> list[str]:
    if levels and indent > levels[-1]:
        levels.append(indent)
        return ["<indent>"]
    marks = []
    while levels and indent < levels[-1]:
        levels.pop()
        marks.append("<dedent>")
    if not levels or indent > levels[-1]:
        levels.append(indent)
    return marks


def _joined_strings(line: list[str]) -> list[str]:
    """Strings side by side are one string, wherever a formatter breaks it."""
    joined: list[str] = []
    for strings, run in groupby(line, is_string):
        parts = list(run)
        if not strings or len(parts) == 1:
            joined += parts
            continue
        bodies, _, prefixes = zip(*(part[1:].rpartition('"') for part in parts), strict=True)
        # A part with no field in it means the same with an `f` or without.
        kinds = {prefix for body, prefix in zip(bodies, prefixes, strict=True) if prefix or {"{", "\\"} & set(body)}
        joined += [f'"{"".join(bodies)}"{"".join(kinds)}'] if len(kinds) < 2 else parts
    return joined


def _statements(line: list[str]) -> list[str]:
    """`if a: b; c` as if it had been written on three lines."""
    if ";" not in line and (line[0] not in _PYTHON_COMPOUND or line[-1] == ":"):
        return [*_without_wrapping(line), LINE_END]
    found: list[str] = []
    depth = start = 0
    in_header, opened = line[0] in _PYTHON_COMPOUND, False
    for place, token in enumerate([*line, ";"]):
        depth += (token in OPENERS) - (token in CLOSERS)
        if in_header and not depth and token == ":" and line[place + 1 : place + 2] != ["="]:
            found += (*_without_wrapping(line[: place + 1]), LINE_END, "<indent>")
            start, in_header, opened = place + 1, False, True
        elif token == ";" and place > start:
            found += (*_without_wrapping(line[start:place]), LINE_END)
            start = place + 1
    return [*found, "<dedent>"] if opened else found


def _without_wrapping(line: list[str]) -> list[str]:
    """Drop the brackets that a formatter puts around the whole of a long value, condition or list of imports."""
    end = len(line) - (2 if line[-1] == ":" else 1)
    if end < 2 or line[end] != ")":
        return line
    depth, commas = 0, False
    for start in range(end, 0, -1):
        depth += (line[start] in CLOSERS) - (line[start] in OPENERS)
        commas |= depth == 1 and line[start] in (",", "for")
        if not depth:
            before = line[start - 1]
            if before == "import":
                return [*line[:start], *line[start + 1 : end - (line[end - 1] == ",")]]
            assigned = before == "=" and line[start - 2] not in ("=", "!", "<", ">")
            opens = start == 1 and before in ("return", "assert", "if", "elif", "while")
            message = before == "," and line[0] == "assert"
            if (assigned or opens or message) and not commas and end > start + 1:
                return [*line[:start], *line[start + 1 : end], *line[end + 1 :]]
            break
    return line


def _drop_trailing_commas(found: list[str], *, tuples: bool) -> list[str]:
    """With `tuples`, the comma of `(x,)` stays."""
    kept: list[str] = []
    needed: list[int] = []  # for each open bracket, the commas that it still needs before a last one is mere layout
    for token in found:
        if token in OPENERS:
            last = kept[-1] if kept else ""
            call = last in CLOSERS or (last.isidentifier() and last not in _PYTHON_KEYWORDS)
            needed.append(2 if tuples and token == "(" and not call else 0)
        elif token == "," and needed:
            needed[-1] -= 1
        elif token in CLOSERS:
            if kept[-1:] == [LINE_END]:
                kept.pop()
            if (not needed or needed.pop() <= 0) and kept[-1:] == [","]:
                kept.pop()
        kept.append(token)
    return kept
