"""Files that hold both code and tests, or their settings: the code of one version with the tests of another."""

import json
import posixpath
import re
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from typing import Any

from sayso.proof.trees.blocks import block, lines_of

Finder = Callable[[Sequence[str]], set[int]]

_RUST_TEST = re.compile(r"#\[(?:cfg\((?:all\((?:[^()]*, *)?)?test\b|(?:\w+::)?(?:test|rstest|test_case)\b)")
_TEST_KEYS = ("jest", "mocha", "ava", "tap", "nyc", "c8", "vitest")
_TEST_SCRIPT = re.compile(r"(?:pre|post)?tests?(?:[:_-].*)?|.*[:_-]tests?|unit|jest|mocha|vitest")
_REQUIREMENT = re.compile(r"^(?:require |\t)([^\s(]+) (v\S+)[^=\n]*$", re.MULTILINE)


def _rust_items(lines: Sequence[str]) -> set[int]:
    found: set[int] = set()
    for at, line in enumerate(lines):
        if at not in found and _RUST_TEST.match(line):
            found.update(block("lib.rs", lines, at))
    return found


def _sections(opening: str, wanted: str) -> Finder:
    def find(lines: Sequence[str]) -> set[int]:
        found, inside = set(), False
        for at, line in enumerate(lines):
            if re.match(opening, line):
                inside = bool(re.match(wanted, line))
            if inside:
                found.add(at)
        return found

    return find


_FINDERS: dict[str, Finder] = {
    "*.rs": _rust_items,
    "pyproject.toml": _sections(r"\[", r"\[+tool\.(?:pytest|coverage|tox)\b"),
    "setup.cfg": _sections(r"\[", r"\[(?:tool:pytest|coverage:|tox:|testenv)"),
    "cargo.toml": _sections(r"\[", r"\[\[test\]\]|\[(?:target\..*\.)?dev-dependencies\b"),
    "makefile": _sections(r"[^\s#]", r"(?:tests?|check)(?:[_-][\w-]+)? *:(?!=)"),
}


def lines_of_tests(path: str, lines: Sequence[str]) -> set[int]:
    name = posixpath.basename(path).lower()
    return next((find(lines) for pattern, find in _FINDERS.items() if fnmatchcase(name, pattern)), set())


def parted(path: str, text: str) -> tuple[str, str]:
    """The code of a file, and its tests."""
    lines = lines_of(text)
    tests = lines_of_tests(path, lines)
    if not tests:
        return text, ""
    code = "".join(line for at, line in enumerate(lines) if at not in tests)
    return code, "".join(lines[at].removesuffix("\n") + "\n" for at in sorted(tests))


def graft(path: str, code: str, tests: str) -> str:
    """The version `code`, with the tests and test settings of the version `tests`."""
    if special := _SPECIAL.get(posixpath.basename(path)):
        return special(code, tests)
    (rest, own), (_, other) = parted(path, code), parted(path, tests)
    return code if own.split() == other.split() else f"{rest}\n{other}"


def _package_json(code: str, tests: str) -> str:
    try:
        package, other = json.loads(code), json.loads(tests)
    except (ValueError, RecursionError):
        return code
    if not all(isinstance(each, dict) and isinstance(each.get("scripts", {}), dict) for each in (package, other)):
        return code
    grafted = _mixed(package, other, _TEST_KEYS.__contains__)
    if scripts := _mixed(package.get("scripts", {}), other.get("scripts", {}), _TEST_SCRIPT.fullmatch):
        grafted["scripts"] = scripts
    return code if grafted == package else json.dumps(grafted, indent=2) + "\n"


def _mixed(code: dict[str, Any], tests: dict[str, Any], is_of_tests: Callable[[str], object]) -> dict[str, Any]:
    kept = {key: value for key, value in code.items() if not is_of_tests(key)}
    return kept | {key: value for key, value in tests.items() if is_of_tests(key)}


def _go_mod(code: str, tests: str) -> str:
    """Go does not say which modules only the tests need, so those that the code lacks are added."""
    known = dict(_REQUIREMENT.findall(code))
    lacking = (f"\nrequire {name} {version}\n" for name, version in _REQUIREMENT.findall(tests) if name not in known)
    return code + "".join(lacking)


def _go_sum(code: str, tests: str) -> str:
    known = set(lines_of(code))
    return code + "".join(line for line in lines_of(tests) if line not in known)


_SPECIAL = {"package.json": _package_json, "go.mod": _go_mod, "go.sum": _go_sum}
