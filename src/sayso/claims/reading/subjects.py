"""Which tests, build or check a clause speaks of."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

from msgspec import Struct
from msgspec.structs import replace

from sayso.evidence.runners import RUNNER_WORDS, recognise
from sayso.evidence.runners.names import suggested_purposes
from sayso.evidence.runners.records import Purpose
from sayso.evidence.runners.rows import word_set
from sayso.evidence.shell.parse import parse
from sayso.prose.clauses import Clause
from sayso.prose.tags import Tag
from sayso.prose.tokens import SCRIPT, Token

PURPOSES = {
    Tag.TESTS: Purpose.TESTS,
    Tag.TYPES: Purpose.TYPES,
    Tag.LINT: Purpose.LINT,
    Tag.FORMAT: Purpose.FORMAT,
    Tag.BUILD: Purpose.BUILD,
}
LANGUAGES = {
    **dict.fromkeys(("javascript", "typescript", "js", "ts", "node", "react"), "javascript"),
    **dict.fromkeys(("java", "kotlin", "scala"), "jvm"),
    "python": "python",
    "rust": "rust",
    "go": "go",
    "golang": "go",
    "ruby": "ruby",
    "php": "php",
    "swift": "swift",
}
_NOUNS = frozenset({*PURPOSES, Tag.CHECKS, Tag.CI, Tag.RUNNER})
_GRAMMAR = frozenset({
    Tag.IS, Tag.WAS, Tag.HAS, Tag.IN, Tag.TO, Tag.OF, Tag.PREPOSITION, Tag.THAT, Tag.SELF, Tag.DETERMINER, Tag.FILLER,
    Tag.ALL, Tag.WHOLE, Tag.REST, Tag.NEW, Tag.NOT, Tag.NUMBER, Tag.NOW, Tag.SOME, Tag.EARLIER, Tag.SHOWS, Tag.RAN,
    Tag.PASS, Tag.FINE, Tag.TICK, Tag.FAIL, Tag.TROUBLE, Tag.COMPILES, Tag.HEAD, Tag.SKIPPED, Tag.PRONOUN, Tag.UNIT,
})  # fmt: skip
_TEST_NAME = re.compile(r"(?:test_|Test[A-Z_]|test[A-Z])[\w:\[\].-]*|[\w./-]+::[\w:\[\]-]+|\w+Tests?(?:\.\w+)?")
_COMMAND = re.compile(r"(?:\w+=\S+ ){0,5}(?:\.{0,2}/[\w./-]+|(?!v\d)[a-z][\w.-]*)(?: +[^ =(][^\n]*)?")
_SEVERAL = re.compile(r"\b(?:in|across) (?:both|all \w+|each) (?:package|crate|module|workspace|project|service)")
_SCRIPTS = ("test", "build", "lint", "typecheck", "type-check")
_CASES = ("examples", "cases", "scenarios")  # after a number or the name of a test
_WAYS = word_set("random shuffled reverse parallel isolation checkout clone container docker staging production real")
_OTHERS = ("other", "else", "remaining")
_ANY_ONE = ("a", "an", "any", "whose")
# Words that stand before "tests" without picking any out.
_BROAD = frozenset(
    {"project's", "repo's", "automated", "current", "regular", "standard", "usual", "updated", "same", "background"}
)


class Subject(Struct, frozen=True):
    """Which tests, build or check is meant."""

    purpose: Purpose | None = None  # None for "the checks", or a command that is no known runner
    ci: bool = False
    runner: str = ""
    language: str = ""
    command: str = ""
    names: tuple[str, ...] = ()  # words, paths and test names that narrow it
    every: bool = False  # "all"
    whole: bool = False  # "the full suite"
    some: bool = False  # "the other", "the relevant", "the new"
    others: bool = False  # "every other test", "the rest of the suite"
    conditions: tuple[str, ...] = ()  # "against Postgres", "on Windows", "with `-race`"
    in_ci: bool = False  # "the tests pass in CI"
    new: bool = False  # "the new tests"
    guessed: bool = False  # the clause does not name it


def subject_of(clause: Clause, loose: bool) -> tuple[Subject, int] | None:
    """The subject, and the place of the word that names it."""
    found = _mentions(clause.tokens, loose)
    if not found:
        return None
    subject, at = found[0]
    for other, place in found[1:]:
        if place - at <= 2 or other.command or other.runner:
            subject = combined(subject, other, adjacent=place - at == 1)
            at = place if place - at == 1 else at
    return _narrowed(subject, clause, at, loose), at


def _mentions(tokens: list[Token], loose: bool) -> list[tuple[Subject, int]]:
    found: list[tuple[Subject, int]] = []
    for at, token in enumerate(tokens):
        if token.tags and Tag.CODE in token.tags:
            if subject := _code_subject(token.text, Tag.PATH in token.tags):
                found.append((subject, at))
        elif not token.tags.isdisjoint(_NOUNS) and (loose or _is_head(tokens, at)):
            found.append((_word_subject(token), at))
        elif token.text in _CASES and at and Tag.NUMBER in tokens[at - 1] and _is_head(tokens, at):
            found.append((Subject(Purpose.TESTS, guessed=True), at))
        elif token.text in _CASES and found and found[-1][1] == at - 1 and found[-1][0].purpose is Purpose.TESTS:
            found.append((Subject(Purpose.TESTS), at))
    return found


def combined(first: Subject, second: Subject, adjacent: bool = False) -> Subject:
    """Two namings of one thing: "the Jest suite", "`make test`: 7 tests". A command says best what was checked."""
    exact = first if first.command or (first.runner and not adjacent) else second
    return Subject(
        purpose=(second.purpose if second.purpose is Purpose.TESTS else exact.purpose)
        or first.purpose
        or second.purpose,
        ci=first.ci or second.ci,
        runner=first.runner or second.runner,
        language=first.language or second.language,
        command=first.command or second.command,
        names=tuple(dict.fromkeys(first.names + second.names)),
        every=first.every or second.every,
        whole=first.whole or second.whole,
        some=first.some or second.some,
        others=first.others or second.others,
        conditions=first.conditions + second.conditions,
        guessed=first.guessed and second.guessed,
    )


def _is_head(tokens: list[Token], at: int) -> bool:
    """In "test helper" or "the build config" the word only describes another."""
    token = tokens[at]
    if Tag.UNIT in token and at and Tag.NUMBER in tokens[at - 1] and Tag.TESTS not in token:
        return False
    if at + 1 == len(tokens) or token.text in ("tests", "specs", "test cases", "checks"):
        return True
    after = tokens[at + 1].tags
    if Tag.UNIT in after and Tag.HEAD not in after and Tag.TESTS not in after:
        return False
    return not after.isdisjoint(_GRAMMAR | _NOUNS | {Tag.CODE, Tag.EXCEPT, Tag.QUOTED})


def _word_subject(token: Token) -> Subject:
    if Tag.RUNNER in token and token.tags.isdisjoint({*PURPOSES, Tag.CHECKS}):
        runner, purpose, language = RUNNER_WORDS[token.text]
        return Subject(purpose, runner=runner, language=language)
    purpose = next((purpose for tag, purpose in PURPOSES.items() if tag in token), None)  # type: ignore[assignment]
    names = ("e2e",) if token.text == "e2e" else ("doc",) if token.text.startswith("doc") else ()
    return Subject(
        purpose, ci=Tag.CI in token, names=names, guessed=token.text in ("pipeline", "validation", "verification")
    )


@lru_cache(maxsize=1024)
def _code_subject(text: str, is_path: bool) -> Subject | None:
    if _TEST_NAME.fullmatch(text) or (is_path and re.search(r"(?:^|[/_.])(?:tests?|specs?)[/_.]|Tests?\.", text)):
        return Subject(Purpose.TESTS, names=(text,), some=True, guessed=True)
    if text.lower() in RUNNER_WORDS:
        runner, purpose, language = RUNNER_WORDS[text.lower()]
        return Subject(purpose, runner=runner, language=language)
    if (SCRIPT.fullmatch(text) or text in _SCRIPTS) and (purposes := suggested_purposes(text)):
        return Subject(purposes[0], names=(text,) if ":" in text else ())
    if not _COMMAND.fullmatch(text) or (" " not in text and not text.startswith("./") and not text.endswith(".sh")):
        return None
    return command_subject(text) or Subject(command=text, guessed=True)


def command_subject(text: str) -> Subject | None:
    """For the command line of a runner that sayso knows."""
    invocation = next(filter(None, map(recognise, reversed(parse(text).commands))), None)
    return Subject(next(iter(invocation.purposes), None), command=text) if invocation else None


def _narrowed(subject: Subject, clause: Clause, at: int, loose: bool) -> Subject:
    """Add the words around the subject that say which of its kind are meant."""
    tokens, words = clause.tokens, _modifiers(clause.tokens, at, loose)
    conditions = () if loose else tuple(each for each in _conditions(tokens[at:]) if each not in words)
    return replace(
        subject,
        guessed=subject.guessed or (not subject.command and _is_generic(clause, at)),
        ci=subject.ci or (Tag.CHECKS in tokens[at] and Tag.PULL_REQUEST in clause),
        language=subject.language or next((LANGUAGES[word] for word in words if word in LANGUAGES), ""),
        names=_names(subject, tokens, words, conditions),
        every=Tag.ALL in clause or Tag.WHOLE in clause,
        whole=_is_whole(clause, at),
        conditions=conditions,
        in_ci=any(link.text in ("in", "on") and Tag.CI in place for link, place in pairwise(tokens[at:])),
        new=any(token.text in ("new", "newly", "added") for token in tokens[:at]),
        others=any(each.text == "rest" or (each.text in _OTHERS and Tag.ALL in clause) for each in tokens),
        some=subject.some or _is_some(subject, clause, at, loose),
    )


def _modifiers(tokens: list[Token], at: int, loose: bool) -> list[str]:
    """The "cart" of "the cart tests" and of "the tests for the cart"."""
    words = []
    for token in reversed(tokens[max(at - 3, 0) : at]):
        if token.tags & (_GRAMMAR | {Tag.MADE, Tag.CHANGED}) and Tag.CODE not in token:
            break
        if token.tags.isdisjoint(_NOUNS) and Tag.CODE not in token and token.text.isascii():
            words.append(token.text)
    after = [] if loose else [token for token in tokens[at + 1 : at + 5] if Tag.DETERMINER not in token]
    if (
        len(after) > 1
        and after[0].text in ("for", "in", "covering", "under")
        and not after[1].tags & (_GRAMMAR | {Tag.CODE})
    ):
        words.append(after[1].text)
    return words


def _names(subject: Subject, tokens: list[Token], words: list[str], conditions: tuple[str, ...]) -> tuple[str, ...]:
    code = [token.text for token in tokens if token.tags & {Tag.CODE, Tag.PATH} and " " not in token.text]
    code = [text for text in code if text not in (*conditions, subject.command)]
    code = [text for text in code if text.lower() not in RUNNER_WORDS and text.lower() not in _SCRIPTS]
    names = [
        word for word in words if word not in LANGUAGES and word not in _BROAD and len(word) > 1 and word[0].isalpha()
    ]
    return tuple(dict.fromkeys((*subject.names, *names, *code)))


def _is_generic(clause: Clause, at: int) -> bool:
    """ "A green run proves little" and "code whose tests pass" speak of no run in particular."""
    any_one = any(token.text in _ANY_ONE for token in clause.tokens[max(at - 3, 0) : at])
    return any_one and clause.tags.isdisjoint({Tag.RAN, Tag.WHOLE, Tag.TROUBLE})


def _is_whole(clause: Clause, at: int) -> bool:
    tokens = clause.tokens
    of_parts = tokens[at].text.endswith("suites") or any(token.text == "package" for token in tokens[:at])
    if of_parts and any(Tag.WHOLE in token for token in tokens[:at]):
        return False  # "the full package suites" are each in full
    return Tag.WHOLE in clause or bool(_SEVERAL.search(" ".join(each.text for each in tokens)))


def _is_some(subject: Subject, clause: Clause, at: int, loose: bool) -> bool:
    tokens, tags = clause.tokens, clause.tags
    singular = (
        tokens[at].text in ("test", "spec")
        and len(tokens) > 2
        and tags.isdisjoint({Tag.ALL, Tag.HEAD, Tag.TROUBLE, Tag.NOT})
    )
    picked = any(token.tags & {Tag.REST, Tag.NEW} for token in (tokens if loose else tokens[: at + 1]))
    the_rest = any(token.text in ("otherwise", "else") or token.text.startswith("non-") for token in tokens)
    new = Tag.NEW in tags and (subject.purpose in (Purpose.TESTS, None) or Tag.TROUBLE in tags)
    return singular or picked or the_rest or new or bool(tags & {Tag.SOME, Tag.EXCEPT})


def _conditions(tokens: list[Token]) -> Iterator[str]:
    """The places and ways in which the run is said to have passed."""
    words = [each for each in tokens if each.tags.isdisjoint({Tag.DETERMINER, Tag.FINE})]
    yield from (each.text for each in tokens if each.text == "before and after")
    for link, name in pairwise(words):
        if link.text not in ("against", "on", "under", "in", "with"):
            continue
        if name.text.startswith("-") if Tag.CODE in name else not name.tags and (name.capital or name.text in _WAYS):
            yield name.text
