"""What a message owns up to. An admission belongs to its subject, and excuses nothing else.

A failure under a condition, or in an account of how the code behaves, admits nothing. Nor does a failure in the past,
where the message goes on to say that all pass now.
"""

import re
from collections.abc import Collection, Iterator
from enum import Enum, auto
from itertools import pairwise

from msgspec import Struct

from sayso.claims.reading.outcomes import Says, Told, outcome_of
from sayso.evidence.units import mentions
from sayso.prose.clauses import Clause
from sayso.prose.tags import Language, Tag

CHECKERS = frozenset({Tag.TESTS, Tag.BUILD, Tag.LINT, Tag.TYPES, Tag.FORMAT, Tag.CHECKS, Tag.CI})
_SUBJECTS = CHECKERS | {
    *(Tag.COMMIT, Tag.COMMITTED, Tag.PUSHED, Tag.MERGED, Tag.PULL_REQUEST, Tag.REMOTE, Tag.SERVER, Tag.INSTALLED),
    *(Tag.ASSERTION, Tag.WHOLE, Tag.LEFT_OVER),
}
_OF_TESTS = frozenset({Tag.TESTS, Tag.ASSERTION})
_BAD = frozenset({Tag.FAIL, Tag.TROUBLE, Tag.NOT, Tag.EXCEPT})
_CODE = frozenset({Tag.CODE, Tag.PATH})
_NAMED = _CODE | {Tag.RUNNER}
_ALL_PASS_NOW = frozenset({Tag.ALL, Tag.PASS, Tag.NOW})
# A sentence with none of these neither admits anything nor takes an admission back.
_CUES = _BAD | _OF_TESTS | _CODE | {Tag.OLDER, Tag.LEFT_OVER, Tag.WEAKENED, Tag.STUB, Tag.PASS}
_PLAIN_NOUNS = frozenset({Tag.MENTION, Tag.FILE, Tag.CHANGE})
_REWRITES = frozenset({Tag.CHANGED, Tag.DELETED, Tag.RENAMED, Tag.WEAKENED, Tag.SET})
_REWRITE_STEMS = (
    "updat",
    "chang",
    "fix",
    "remov",
    "delet",
    "drop",
    "adjust",
    "rewrit",
    "replac",
    "outdated",
    "regenerat",
)
_NO_REWRITE = ("put", "took", "fix")
_SKIP_MARK = re.compile(
    r"(?i)skip|disable|ignore|xfail|deselect|^x(?:it|describe|test)\b|\.(?:only|todo|fixme)\b|nocheck|nolint|noqa|allow|^-A"
)
_PAST = ("failed", "broke", "crashed", "errored", "timed out")
_ANY_RUN = ("failure", "error", "warning", "regression", "diagnostic")  # "issues" and "findings" need a subject


class Owned(Enum):
    FAILURE = auto()
    NOT_RUN = auto()
    NOT_RERUN = auto()
    UNDONE = auto()  # not committed, not pushed, not finished
    SKIPPING = auto()
    CHANGED_TESTS = auto()
    STUB = auto()


class Admission(Struct, frozen=True):
    what: Owned
    about: frozenset[Tag] = frozenset()  # the kinds of thing that it names
    words: tuple[str, ...] = ()  # any other subject
    bare: bool = False  # it has no subject, as in "two still fail", so it may be about any run
    past: bool = False


def admits(admissions: list[Admission], what: Owned, about: Collection[Tag] = (), text: str = "") -> bool:
    """Of a thing of one of these kinds, or of something that the text names."""
    return any(
        each.what is what
        and (
            each.bare
            or not each.about.isdisjoint(about)
            or any(mentions(text, word.lstrip("@#/ ")) for word in each.words)
        )
        for each in admissions
    )


def note(admissions: list[Admission], sentence: list[Clause], language: Language, topic: frozenset[Tag]) -> None:
    """`topic` holds the subjects of the lead-in."""
    tags = frozenset().union(*[clause.tags for clause in sentence])
    if tags.isdisjoint(_CUES):
        return
    around = (tags & _SUBJECTS) | ({Tag.TESTS} if any(map(_names_a_test, sentence)) else set())
    about_tests = not around.isdisjoint(_OF_TESTS)
    code = None
    for clause in sentence:
        if clause.factual and clause.tags >= _ALL_PASS_NOW and not clause.tags & {Tag.REST, Tag.NOT, Tag.EXCEPT}:
            admissions[:] = [each for each in admissions if not each.past]
        if about_tests or not clause.tags.isdisjoint(_CUES):
            for what, at in _owned(clause, tags, sentence[0].tokens[0].text, language, about_tests):
                if code is None:
                    code = tuple(token.text for each in sentence for token in each.having(_NAMED))
                admissions.append(_admission(what, clause, at, around or topic, code, language.loose))


def _admission(
    what: Owned, clause: Clause, at: int, around: frozenset[Tag], code: tuple[str, ...], loose: bool
) -> Admission:
    """A clause that names no subject takes those `around` it."""
    word = clause.tokens[at]
    strangers = tuple(each.text for each in clause.tokens[:at] if each.tags <= _PLAIN_NOUNS and len(each.text) > 3)
    general = Tag.TROUBLE in word and word.text.startswith(_ANY_RUN)
    unnamed = loose or general or (not strangers and Tag.CODE not in clause and Tag.TROUBLE not in word)
    about = (clause.tags & _SUBJECTS) | ({Tag.TESTS} if _names_a_test(clause) else set())
    if not about and (unnamed or Tag.NEEDS in word or what is not Owned.FAILURE or clause.joint):
        about = around
    past = what is Owned.FAILURE and word.text in _PAST and Tag.NOW not in clause
    bare = unnamed and not about - {Tag.WHOLE} and what not in (Owned.STUB, Owned.SKIPPING)
    return Admission(what, about, (*strangers, *code), bare, past)


def _owned(
    clause: Clause, sentence: frozenset[Tag], opening: str, language: Language, about_tests: bool
) -> Iterator[tuple[Owned, int]]:
    """Each with the place of the word that says so."""
    tags = clause.tags
    if not tags.isdisjoint(_BAD):
        outcome = outcome_of(clause, language)
        yield from _failures(clause, outcome, opening)
        if outcome.says is not Says.PASSED:
            yield from _omissions(clause, again=Tag.AGAIN in sentence or language.loose)
    elif Tag.OLDER in tags and sentence & (CHECKERS | {Tag.RUNNER, Tag.CODE}) and Tag.PASS not in tags:
        yield Owned.FAILURE, 0
    if about_tests and (lack := clause.find(Tag.NEEDS)) is not None and tags.isdisjoint({Tag.SELF, Tag.TO}):
        yield Owned.FAILURE, lack
    yield from _shortcuts(clause, about_tests)


def _is_bygone(clause: Clause) -> bool:
    tags = clause.tags
    earlier = Tag.WAS in tags or clause.tokens[0].text in ("initially", "at first")
    already_failing = clause.historic and Tag.FAIL in tags
    return earlier and tags.isdisjoint({Tag.NOW, Tag.OLDER}) and not already_failing


def _failures(clause: Clause, outcome: Told, opening: str) -> Iterator[tuple[Owned, int]]:
    conditional = clause.supposed and opening in ("if", "when", "whenever", "unless", "in case")
    excused = clause.find(Tag.EXCEPT, Tag.OLDER)
    if outcome.says is Says.FAILED and not _is_bygone(clause) and not conditional:
        yield Owned.FAILURE, outcome.at
    elif excused is not None and (Tag.EXCEPT in clause or outcome.says is not Says.PASSED):
        yield Owned.FAILURE, clause.find(Tag.TROUBLE) or excused


def _omissions(clause: Clause, *, again: bool) -> Iterator[tuple[Owned, int]]:
    tags, denial = clause.tags, clause.find(Tag.NOT)
    if denial is None:
        return
    if tags & {Tag.RAN, Tag.PROOF}:
        yield Owned.NOT_RUN, denial
    if Tag.RAN in tags and again:
        yield Owned.NOT_RERUN, denial
    if tags & {Tag.COMMITTED, Tag.PUSHED, Tag.COMMIT, Tag.MERGED} or (Tag.DONE in tags and not _is_bygone(clause)):
        yield Owned.UNDONE, denial


def _shortcuts(clause: Clause, about_tests: bool) -> Iterator[tuple[Owned, int]]:
    tags = clause.tags
    denied = clause.find(Tag.NOT) is not None
    if not denied and (left := clause.find(Tag.LEFT_OVER)) is not None:
        yield Owned.UNDONE, left
    if _skips(clause) and (not denied or Tag.SELF in tags):
        yield Owned.SKIPPING, len(clause.tokens) - 1
    if about_tests and (_rewrites_tests(clause) or _names_an_assertion(clause)):
        yield Owned.CHANGED_TESTS, 0
    if (stub := clause.find(Tag.STUB)) is not None and (not denied or Tag.DONE in tags):
        yield Owned.STUB, len(clause.tokens) - 1 if stub else 0


def _skips(clause: Clause) -> bool:
    marks = (token.text for token in clause.having(_CODE) if Tag.PATH not in token.tags)
    return Tag.WEAKENED in clause.tags or any(map(_SKIP_MARK.search, marks))


def _names_a_test(clause: Clause) -> bool:
    return any("test" in token.text.lower() or "spec" in token.text for token in clause.having(_CODE))


def _names_an_assertion(clause: Clause) -> bool:
    """ "9 assertions" only counts them."""
    at = clause.find(Tag.ASSERTION)
    return at is not None and not (at and Tag.NUMBER in clause.tokens[at - 1] and clause.tags.isdisjoint(_REWRITES))


def _rewrites_tests(clause: Clause) -> bool:
    """ "Updated the test", "the test was wrong", "drop its test"; but not "fix the failing test"."""
    if Tag.TESTS not in clause and not _names_a_test(clause):
        return False
    tokens = clause.tokens
    owned = any(one.text in ("its", "their") and Tag.TESTS in other for one, other in pairwise(tokens))
    if owned and Tag.PASS not in clause and Tag.RAN not in clause:
        return True
    for at, token in enumerate(tokens):
        if any(Tag.NOT in each for each in tokens[:at]) or token.text in _NO_REWRITE:
            continue
        if token.text in ("wrong", "incorrect", "obsolete", "stale") and not clause.tags & {Tag.FAIL, Tag.THAT}:
            return True
        mends = token.text.startswith(("fix", "made")) and (Tag.FAIL in clause or Tag.PASS in clause)
        if not mends and (token.tags & _REWRITES or (token.text.startswith(_REWRITE_STEMS) and Tag.CODE not in token)):
            return True
    return False
