"""Whether the news in a clause is about the check that the clause names."""

from msgspec.structs import replace

from sayso.claims.reading.outcomes import Says, Told
from sayso.claims.reading.subjects import LANGUAGES, PURPOSES, Subject
from sayso.evidence.runners.records import Purpose
from sayso.evidence.runners.rows import word_set
from sayso.prose.clauses import Clause
from sayso.prose.tags import Tag
from sayso.prose.tokens import Token

DEEDS = frozenset({Tag.MADE, Tag.CHANGED, Tag.DELETED, Tag.RENAMED, Tag.COMMITTED, Tag.PUSHED, Tag.INSTALLED})
_BUILT_THINGS = word_set(
    "project code codebase everything it crate package module app solution workspace library binary service program "
    "all site frontend backend firmware image docs tree branch change changes still now server client both"
) | set(LANGUAGES)


def subject_of_news(clause: Clause, found: tuple[Subject, int] | None, outcome: Told, loose: bool) -> Subject | None:
    """`found` is the check that the clause names, and its place."""
    word = clause.tokens[outcome.at]
    if word.text == "builds" and not outcome.at and any(not each.tags for each in clause.tokens[1:4]):
        return None  # "builds the docs with ..." tells what a thing does
    if Tag.COMPILES in word and (
        not found or found[1] == outcome.at or found[0].guessed or found[0].purpose is Purpose.TESTS
    ):
        return found[0] if found and found[0].command else _compiled(clause, outcome, loose)
    if found is None:
        return None
    subject, at = found
    if outcome.cured:  # the tests that had failed are only some of them
        return replace(subject, every=False, some=True) if subject.purpose is Purpose.TESTS else subject
    if loose:
        return subject if sum(not token.tags for token in _between(clause, at, outcome.at)) <= 12 else None
    return _by_grammar(clause, subject, at, outcome)


def _between(clause: Clause, one: int, other: int) -> list[Token]:
    return clause.tokens[min(one, other) + 1 : max(one, other)]


def _by_grammar(clause: Clause, subject: Subject, at: int, outcome: Told) -> Subject | None:
    word, between = clause.tokens[outcome.at], _between(clause, at, outcome.at)
    strangers = sum(not token.tags for token in between)
    if not outcome.firm and _is_of_something_else(clause, outcome, between):
        return None
    if outcome.says is Says.PASSED and not outcome.firm and _is_mere_praise(clause, subject, at, word):
        may_be_a_run = _may_be_a_run(subject, clause.tokens[at], word)
        return replace(subject, guessed=True) if may_be_a_run else None
    if outcome.at < at and outcome.says is Says.PASSED and any(token.tags & DEEDS for token in clause.tokens[:at]):
        return subject if word.text == "passing" else None  # "successfully updated the tests"
    if word.text in ("successfully", "success") and (strangers or not clause.tags.isdisjoint(DEEDS)):
        return None
    return subject if strangers <= 5 else None


def _is_of_something_else(clause: Clause, outcome: Told, between: list[Token]) -> bool:
    """A soft word, such as "clean", must stand close to its subject."""
    if any(token.tags & {Tag.THAT, Tag.TO} and Tag.SHOWS not in token for token in between):
        return True
    word = clause.tokens[outcome.at]
    crowded = Tag.TROUBLE not in word and (clause.unknown_words > 3 or not clause.tags.isdisjoint(DEEDS))
    sits_elsewhere = Tag.FINE in word and any(token.tags & {Tag.IN, Tag.PREPOSITION} for token in between)
    return outcome.says is Says.PASSED and (sum(not token.tags for token in between) > 1 or crowded or sits_elsewhere)


def _is_mere_praise(clause: Clause, subject: Subject, at: int, word: Token) -> bool:
    """ "The test is fine" may be about how it is written."""
    if word.text in ("fine", "clean"):
        return clause.tokens[at].text in ("test", "spec", "tests", "types") and Tag.IS in clause
    return word.text in ("works", "working", "good", "clear", "healthy") and not subject.command


def _may_be_a_run(subject: Subject, noun: Token, word: Token) -> bool:
    if word.text in ("fine", "clean"):
        return noun.text in ("tests", "types")
    return subject.purpose is Purpose.BUILD or subject.ci


def _compiled(clause: Clause, outcome: Told, loose: bool) -> Subject | None:
    """ "The project compiles", "builds cleanly"; not "the query is built"."""
    word, before = clause.tokens[outcome.at], [each for each in clause.tokens[: outcome.at] if Tag.TICK not in each]
    praised = any(token.tags & {Tag.PASS, Tag.FINE, Tag.TROUBLE, Tag.TICK} for token in clause.tokens)
    sure = praised or not before or any(token.text in _BUILT_THINGS or Tag.RUNNER in token for token in before)
    has_object = not before and clause.tokens[outcome.at + 1 :] and not loose  # "builds all 4 binaries"
    if not praised and (has_object or word.text.startswith(("built", "rebuilt", "compiled", "compiling"))):
        return None
    return (
        _built(clause, word, before, guessed=not sure)
        if sure or loose or word.text.startswith(("compile", "type"))
        else None
    )


def _built(clause: Clause, verb: Token, before: list[Token], *, guessed: bool) -> Subject:
    purpose = next((PURPOSES[tag] for tag in (Tag.TYPES, Tag.LINT) if tag in verb), Purpose.BUILD)
    purpose = {"type": Purpose.TYPES, "lint": Purpose.LINT}.get(verb.text[:4], purpose)
    if any(token.text in ("image", "dockerfile", "Dockerfile") for token in before):
        return Subject(purpose, runner="docker build", guessed=True)
    language = next((LANGUAGES[token.text] for token in before if token.text in LANGUAGES), "")
    return Subject(purpose, language=language, names=tuple(clause.texts(Tag.PATH)), guessed=guessed)
