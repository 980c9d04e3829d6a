"""What the name of a script, target or hook suggests that it does."""

import re

from sayso.evidence.runners.records import Purpose
from sayso.evidence.runners.rows import BUILD, FORMAT, LINT, TESTS, TYPES, word_set
from sayso.evidence.runners.table import RUNNER_WORDS

_WORDS = {
    TESTS: "test tests testing runtests unittests spec specs unit integration e2e coverage cov smoke regression itest",
    BUILD: "build rebuild compile bundle assemble dist package",
    TYPES: "typecheck typechecks typechecking types type typing typings",
    LINT: "lint lints linter linters linting vet analyze analyse",
    FORMAT: "format formatting fmt style",
}
_PURPOSES = {word: row[1] for word, row in RUNNER_WORDS.items() if row[1] not in (BUILD, Purpose.INSTALL)} | {
    word: purpose for purpose, words in _WORDS.items() for word in words.split()
}
_EVERYTHING = word_set("check checks verify validate ci all qa precommit prepush preflight gate")
# `setup-tests` and `test:db:up` prepare for a check and are none.
_CHORES = word_set(
    "setup teardown clean seed up down install uninstall generate gen codegen init help list open create"
)
# These only count in first place: `start:test` is a server, `test:server` is not.
_OTHER_WORK = word_set(
    "dev start serve server preview watch storybook deploy publish release migrate db stop restart logs shell "
    "version update upgrade add remove sync"
)


def _words(name: str) -> list[str]:
    return re.findall(r"[a-z0-9]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def suggested_purposes(name: str) -> tuple[Purpose, ...] | None:
    """Empty if the name says nothing or means every check; None if it names work that is no check."""
    words = _words(name)
    if not words or words[0] in _OTHER_WORK or words[0] in _CHORES or words[-1] in _CHORES:
        return None
    found = list(dict.fromkeys(_PURPOSES[word] for word in words if word in _PURPOSES))
    if len(found) > 1 and "and" not in words:
        # `test:types`, `lint:tests` and `build-tests` run no tests.
        found = [purpose for purpose in found if purpose is not TESTS]
    return tuple(found)


def means_everything(name: str) -> bool:
    words = _words(name)
    return suggested_purposes(name) == () and not _EVERYTHING.isdisjoint([*words, "".join(words)])


def suggests_rewriting(name: str) -> bool:
    words = set(_words(name))
    if words & {"fix", "autofix", "write", "update"}:
        return True
    return FORMAT in (suggested_purposes(name) or ()) and not words & {"check", "ci", "verify", "diff", "lint", "test"}
