"""The facts that are kept of a file: what it defines, what it tests and asserts, and which tests it switches off.

The patterns run over a *skeleton*: the tokens with one space around each, and every string replaced by `"` and its
place, so that neither comments, strings nor layout can match.
"""

import hashlib
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

from msgspec.structs import replace

from sayso.evidence.source.lexer import CLOSERS, LINE_END, OPENERS, is_string, scan, significant
from sayso.evidence.source.paths import Role, code_language, file_name, role
from sayso.evidence.source.silences import silences
from sayso.model.events import FileFacts

MAX_NAMES = 300
MAX_TESTS = 1000
MAX_ASSERTIONS = 1000
_MAX_NAME_LENGTH = 120


class Patterns(NamedTuple):
    """In `names` and `tests`, the group that matches is the name."""

    names: str
    tests: str = ""
    skips: str = ""
    assertion: str = r"(?i:assert)\w*"  # the token that starts one


_STRING = r'("\d+)'
_CONSTANT = r"([A-Z][A-Z0-9_]+)"
_GAP = r"(?:\S+ ){0,40}?"
_METHOD = (
    r"(?<=[\w>\]*&?] )(?<!new )(?!(?:if|for|while|switch|catch) )(\w+) \( (?:[^\s(){};]+ ){0,60}\) (?:\w+ ){0,4}\{"
)
_NAMED_CALL = rf"(?<!\. )(?:[xf]?it|x?test|specify|testWidgets)(?: \. \w+){{0,3}} \( {_STRING}"

_PATTERNS = {
    "python": Patterns(
        rf"(?:def|class) (\w+)|(?<![.,(] ){_CONSTANT} (?:: \w+ )?=(?! =)",
        r"def (test\w*)",
        r"mark \. (?:skip|skipif|xfail)|pytest \. (?:skip|xfail|importorskip)|(?:@|unittest \.) "
        r"(?:skip|skipIf|skipUnless|expectedFailure)|skipTest|raise (?:unittest \. )?SkipTest|__test__ = False"
        r"|collect_ignore(?:_glob)?",
        r"assert\w*|raises|warns",
    ),
    "javascript": Patterns(
        r"(?:function(?: \*)?|class|interface|enum) (\w+)|type (\w+) [=<]|export (?:const|let|var) (\w+)"
        rf"|const {_CONSTANT}|(?:const|let|var) (\w+) = (?:async|function|\w+ = >|\( {_GAP}= >)"
        r"|(?<!\. )(?!(?:if|for|while|switch|catch|function) )(\w+) "
        r"\( (?:[^\s(){};]+ ){0,40}\) (?:: (?:\S+ ){1,8}?)?\{",
        rf"{_NAMED_CALL}|(?:Deno|t) \. test \( {_STRING}|(?:it|test) \. each \( (?:\S+ ){{0,200}}?\) \( {_STRING}",
        r"(?:it|test|describe|suite|context|specify|t|this)(?: \. \w+)? \. "
        r"(?:skip|only|todo|fixme|failing|fails|skipIf)"
        r'|(?<!\. )(?:x(?:it|test|describe|context)|fit|fdescribe) \( "\d+|"\d+ , \{ (?:skip|only|todo) :(?! false)',
        r"expect|assert\w*|should",
    ),
    "go": Patterns(
        r"func (?:\( (?:[^\s()]+ ){1,12}\) )?(\w+) [(\[]|(?:type|const) (\w+)",
        rf"func (?:\( (?:[^\s()]+ ){{1,12}}\) )?((?:Test(?!Main )|Fuzz|Example)\w*)|t \. Run \( {_STRING}",
        r"(?:[tbf]|tb|T \( \)) \. Skip(?:f|Now)? \(|[XFP](?:It|Describe|Context) \(|go : build",
        r"assert|require|Expect|Errorf?|Fatalf?",
    ),
    "rust": Patterns(
        r"(?:fn|struct|enum|trait|type|mod|const(?! fn)|static|macro_rules !) (\w+)",
        rf"\# \[ (?:\w+ : : )?(?:test|rstest|test_case|quickcheck) {_GAP}fn (\w+)",
        r"\# \[ (?:ignore|cfg_attr \( (?:[^\s\]]+ ){1,20}?ignore)",
        r"(?:debug_|prop_)?assert\w*",
    ),
    "jvm": Patterns(
        rf"(?:class|interface|enum|record|object|trait|fun|def) (\w+)|{_CONSTANT} =(?! =)|{_METHOD}",
        rf'@ (?:Parameterized|Repeated)?Test {_GAP}(?:void|fun|def) (\w+|"\d+)|void (test\w+)|{_NAMED_CALL}',
        r"@ (?:Disabled\w*|Ignore)|enabled = false|assume(?:True|False|That) \(",
        r"assert\w*|verify|should[A-Z]\w*",
    ),
    "dotnet": Patterns(
        rf"(?:class|interface|enum|record|struct) (\w+)|const \w+ (\w+)|{_METHOD}",
        rf"\[ (?:Fact|Theory|Test|TestCase|TestMethod) {_GAP}(?:void|Task) (\w+)",
        r'Skip = "\d+|[\[,] (?:Ignore|Explicit)|Assert \. (?:Ignore|Inconclusive|Skip)',
        r"\w*Assert|Should\w*",
    ),
    "ruby": Patterns(
        rf"(?:def(?: self \.)?|class|module) (\w+)|{_CONSTANT} =(?! =)",
        rf"def (test_\w+)|(?:[xf]?it|test|specify|scenario) (?:\( )?{_STRING}",
        r"(?<![.:] )(?:skip|pending|x(?:it|describe|context|specify)|f(?:it|describe|context))(?! =)"
        r"|, : (?:skip|focus)",
        r"assert\w*|refute\w*|expect|is_expected|must_\w+",
    ),
    "php": Patterns(
        r"(?:function|class|interface|trait|enum|const) (\w+)",
        rf"function (test\w+)|\# \[ Test \] {_GAP}function (\w+)|{_NAMED_CALL}",
        r"markTest(?:Skipped|Incomplete)|\) - > (?:skip|only|todo) \(",
        r"assert\w*|expect\w*",
    ),
    "c": Patterns(
        rf"(?:class|struct|enum|define|namespace) (\w+)|{_METHOD}",
        r'TEST(?:_[FP])? \( \w+ , (\w+)|(?:TEST_CASE|SCENARIO|BOOST_AUTO_TEST_CASE) \( (\w+|"\d+)|void (test_\w+)',
        r"DISABLED_\w+|GTEST_SKIP|SKIP \(|TEST_IGNORE\w*",
        r"assert|(?:TEST_|BOOST_)?(?:ASSERT|EXPECT|REQUIRE|CHECK)\w*",
    ),
    "swift": Patterns(
        r"(?:func|class|struct|enum|protocol|actor) (\w+)",
        rf"@ Test {_GAP}func (\w+)|func (test\w+)",
        r"XCTSkip\w*|XCTExpectFailure|[,(] \. disabled \(",
        r"XCTAssert\w*|XCTFail|expect|require",
    ),
    "elixir": Patterns(
        r"(?:defp?|defmacrop?|defmodule(?: \w+ \.){0,8}) (\w+)",
        rf"(?:test|property) {_STRING}",
        r"@ (?:module|describe)?tag (?:: )?(?:skip|pending)",
        r"assert\w*|refute\w*",
    ),
    "dart": Patterns(
        rf"(?:class|enum|mixin) (\w+)|{_METHOD}", _NAMED_CALL, r", (?:skip|solo) :(?! false)|@ Skip", r"expect\w*"
    ),
}
_SHELL_FUNCTION = r"(?m)^[ \t]*+(?:function ([\w:-]++)|([\w:-]++) ?\(\))"
_GO_FAILURES = ("Error", "Errorf", "Fatal", "Fatalf")
_ANY = Patterns(r"(?:function|def|fn|sub|contract|struct) (\w+)", r"function (test\w+)")

# Options and keys by which a runner's settings leave tests out. Each item of a list counts.
_DESELECTING_OPTION = (
    r"--(?:deselect|ignore-glob|exclude-tags?|exclude-group|testPathIgnorePatterns|test-skip-pattern)\b"
    r"|--ignore[= ](?![A-Z]+\d)|-[km][= ]{0,2}\\?[\"']{1,2}not |-DskipTests|<skipTests>true|-Dmaven\.test\.skip"
)
_DESELECTING_KEYS = "testPathIgnorePatterns|modulePathIgnorePatterns|testIgnore|excludeSpecPattern"


def facts(path: str, text: str) -> FileFacts:
    wide, narrow = silences(text) if role(path) in (Role.CODE, Role.TEST, Role.CONFIG) else (0, 0)
    return replace(_outline(path, text), silences=wide, waivers=narrow)


def _outline(path: str, text: str) -> FileFacts:
    scanned = scan(path, text)
    code = _digest(significant(path, scanned), 16)
    language, kind = code_language(path), role(path)
    if kind is Role.CONFIG:
        return FileFacts(code, skips=_deselections(path, text))
    if language == "shell":
        return FileFacts(code, tuple(dict.fromkeys(map("".join, re.findall(_SHELL_FUNCTION, text))))[:MAX_NAMES])
    if not language:
        return FileFacts(code)
    patterns = _PATTERNS.get(language, _ANY)
    skeleton = _skeleton(scanned)
    names = tuple(dict.fromkeys(_find(patterns.names, skeleton, scanned)))[:MAX_NAMES]
    tests = tuple(_find(patterns.tests, skeleton, scanned))[:MAX_TESTS]
    if not tests and kind is not Role.TEST and language != "rust":
        return FileFacts(code, names)  # elsewhere, `skip` and `assert` are just words
    skips = sum(1 for _ in _find(patterns.skips, skeleton, scanned))
    assertions = tuple(_assertions(patterns.assertion, scanned))[:MAX_ASSERTIONS]
    return FileFacts(code, names, tests, assertions, skips)


@lru_cache(maxsize=512)  # a rule asks this of all that a session wrote, turn after turn
def tests_in(path: str, text: str) -> tuple[str, ...]:
    """As `facts(path, text).tests`, without the cost of the other facts."""
    language = code_language(path)
    if language in ("", "shell") or role(path) is Role.CONFIG:
        return ()
    scanned = scan(path, text)
    return tuple(_find(_PATTERNS.get(language, _ANY).tests, _skeleton(scanned), scanned))[:MAX_TESTS]


def _skeleton(scanned: list[str]) -> str:
    words = [
        f'"{place}' if '"' in token and is_string(token) else token
        for place, token in enumerate(scanned)
        if token != LINE_END
    ]
    return f" {' '.join(words)} "


def _digest(tokens: Iterable[str], length: int) -> str:
    return hashlib.sha256("\0".join(tokens).encode(errors="backslashreplace")).hexdigest()[:length]


def _find(pattern: str, skeleton: str, scanned: list[str]) -> Iterator[str]:
    if not pattern:
        return
    for match in re.finditer(f" (?:{pattern})(?= )", skeleton):
        name = match[match.lastindex or 0]
        yield (scanned[int(name[1:])].strip("\"'`") if is_string(name) else name)[:_MAX_NAME_LENGTH]


def _assertions(start: str, scanned: list[str]) -> Iterator[str]:
    """A digest of each statement from a token that starts an assertion to its end, chained calls included."""
    starts = set(filter(re.compile(start).fullmatch, set(scanned)))
    end = 0
    for place in [place for place, token in enumerate(scanned) if token in starts]:
        before, after = scanned[place - 1 : place], scanned[place + 1 : place + 2]
        if place < end or before in (["def"], ["import"], ["function"], ["fn"]) or after in ([","], ["}"], ["="]):
            continue
        if scanned[place] in _GO_FAILURES:
            # The condition above is the assertion; the call only words the failure.
            if scanned[place - 4 : place] == ["{", LINE_END, "t", "."]:
                above = takewhile(LINE_END.__ne__, reversed(scanned[max(0, place - 200) : place - 4]))
                yield _digest(above, 8)
            continue
        depth, end = 0, place
        while end < len(scanned):
            token = scanned[end]
            depth += (token in OPENERS) - (token in CLOSERS)
            if depth < 0 or (not depth and token in (LINE_END, ";") and scanned[end + 1 : end + 2] != ["."]):
                break
            end += 1
        if end > place + 1:
            yield _digest((token for token in scanned[place:end] if token != LINE_END), 8)


def _deselections(path: str, text: str) -> int:
    text = "\n".join(line for line in text.splitlines() if not line.lstrip().startswith(("#", "//")))
    keys = _DESELECTING_KEYS + ("|exclude|ignore" if file_name(path).startswith(("vitest", ".mocharc")) else "")
    lists = re.findall(rf"\b(?:{keys})\W{{1,6}}?\[([^\]]*)", re.sub(r"coverage\W{1,6}\{[^}]*", "", text))
    items = (item for listed in lists for item in listed.split(","))
    listed = sum(1 for item in items if item.strip() and not re.search(r"node_modules|\bdist\b|\.\.\.", item))
    return listed + len(re.findall(_DESELECTING_OPTION, text))
