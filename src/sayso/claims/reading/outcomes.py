"""What a clause says came of a run: good or bad news, and its counts."""

from enum import StrEnum

from msgspec import Struct

from sayso.prose.clauses import Clause
from sayso.prose.tags import Language, Tag
from sayso.prose.tokens import Token

_GOOD = frozenset({Tag.PASS, Tag.FINE, Tag.COMPILES, Tag.TICK})
_BAD = frozenset({Tag.FAIL, Tag.TROUBLE})
_CHECKED = frozenset({Tag.TESTS, Tag.LINT, Tag.TYPES, Tag.BUILD, Tag.FORMAT, Tag.CHECKS, Tag.CI, Tag.RUNNER})
# What may follow "passes" or "builds" when it is a result, and not "passes a list" or "builds the query".
_MAY_FOLLOW = _CHECKED | _GOOD | {
    *(Tag.FILLER, Tag.NOW, Tag.IN, Tag.PREPOSITION, Tag.NOT, Tag.NUMBER, Tag.EXCEPT, Tag.WHOLE, Tag.EARLIER, Tag.HEAD),
    *(Tag.IS, Tag.WAS, Tag.SUPPOSE, Tag.MODAL, Tag.FAIL),
}  # fmt: skip
_PASSED_ON = frozenset(
    {"into", "through", "by", "down", "around", "over", "along", "out", "off", "up", "back", "from", "as"}
)
_NO_COUNT_AFTER = ("python", "node", "java", "from")
_NO_VERB = frozenset({Tag.IS, Tag.WAS, Tag.HAS, Tag.IN, Tag.PREPOSITION, Tag.TO, Tag.THAT})
_AROUND_A_CURE = frozenset(
    {Tag.IS, Tag.WAS, Tag.HAS, Tag.FILLER, Tag.NOW, Tag.TICK, Tag.SELF, Tag.DETERMINER, Tag.CURED}
)


class Says(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    RAN = "ran"
    NOT_RUN = "not-run"


class Told(Struct):
    says: Says | None = None
    at: int = 0  # the word that says it
    firm: bool = True  # false for a tick or an "ok", which need a subject right beside them
    passed: int | None = None
    failed: int | None = None
    total: int | None = None
    no_warnings: bool = False
    cured: bool = False  # "all lint errors are fixed"

    @property
    def counts(self) -> bool:
        return (self.passed, self.failed, self.total) != (None, None, None)


def outcome_of(clause: Clause, language: Language) -> Told:
    tokens, outcome = clause.tokens, Told()
    spent = set() if clause.tags.isdisjoint(_BAD) else _bad_news(tokens, language, outcome)
    places = () if clause.tags.isdisjoint(_GOOD) else enumerate(tokens)
    good = [at for at, token in places if not token.tags.isdisjoint(_GOOD) and _is_result(tokens, at, language)]
    if good and outcome.says is not Says.FAILED:
        _good_news(tokens, language, outcome, good, spent)
    elif outcome.says is None and (cure := _cure(clause)) is not None:
        outcome.says, outcome.at, outcome.cured = Says.PASSED, cure, True
        outcome.no_warnings = Tag.WARNING in clause
        return outcome
    elif outcome.says is None and (ran := clause.find(Tag.RAN, Tag.SKIPPED)) is not None:
        if Tag.NOT in clause or (Tag.SKIPPED in tokens[ran] and Tag.NUMBER not in clause):
            outcome.says, outcome.at = Says.NOT_RUN, ran
        elif tokens[ran].text.endswith(("ran", "ed")) and Tag.RAN in tokens[ran]:
            outcome.says, outcome.at = Says.RAN, ran
    if Tag.NUMBER in clause:
        _count(tokens, outcome)
    return outcome


def _bad_news(tokens: list[Token], language: Language, outcome: Told) -> set[int]:
    """Returns the places of the negations that belong to a "no errors"."""
    spent: set[int] = set()
    for at, token in enumerate(tokens):
        if token.tags.isdisjoint(_BAD):
            continue
        if (denial := _denial(tokens, at, language)) is not None:
            spent.add(denial)
            outcome.no_warnings |= Tag.WARNING in token
            if outcome.says is None and not _describes_next(tokens, at, language):
                outcome.says, outcome.at, outcome.firm = Says.PASSED, at, False
        elif _is_bad_news(tokens, at):
            outcome.says, outcome.at, outcome.firm = Says.FAILED, at, True
    return spent


def _good_news(tokens: list[Token], language: Language, outcome: Told, good: list[int], spent: set[int]) -> None:
    at = next((at for at in good if tokens[at].tags & {Tag.PASS, Tag.COMPILES}), good[0])
    if tokens[at].text == "successfully":
        at = next((at for at in good if Tag.COMPILES in tokens[at]), at)
    firm = bool(tokens[at].tags & {Tag.PASS, Tag.COMPILES})
    if firm or outcome.says is None:
        outcome.says, outcome.at, outcome.firm = Says.PASSED, at, firm
    reach = len(tokens) if language.negates_after else at + 1
    if any(Tag.NOT in tokens[place] and place not in spent for place in range(reach)):
        outcome.says = Says.FAILED


def _cure(clause: Clause) -> int | None:
    """ "All lint errors are fixed" and "I fixed the build" say that it passes; "fixed a lint error" does not."""
    at = clause.find(Tag.CURED)
    if at is None or clause.unknown_words or clause.tags & {Tag.NOT, Tag.SOME, Tag.EXCEPT, Tag.IN, Tag.THAT}:
        return None
    if clause.tags & _BAD:
        return at if Tag.ALL in clause or clause.tokens[at].text == "gone" else None
    rest = [token for token in clause.tokens if not token.tags & _AROUND_A_CURE]
    return at if len(rest) == 1 and Tag.BUILD in rest[0] and clause.tokens[at].text != "gone" else None


def _denial(tokens: list[Token], at: int, language: Language) -> int | None:
    """The "no" of "no new lint errors", "0 failed" or "did not fail"."""
    if at and tokens[0].text in ("nothing", "none") and Tag.FAIL in tokens[at] and Tag.THAT not in _tags(tokens[:at]):
        return 0  # "nothing in the suite broke"
    for place in range(at - 1, max(at - 6, -1), -1):
        token = tokens[place]
        if Tag.NOT in token:
            return place
        if not language.loose and token.tags & {Tag.TO, Tag.IN, Tag.THAT}:
            break  # "not related to this failure"
        among = any(Tag.OF in each for each in tokens[max(place - 2, 0) : place])  # "none of the 40 tests fail"
        if token.tags & {Tag.PASS, Tag.COMPILES, Tag.FINE} or (token.number and token.text != "one" and not among):
            break
    after = range(at + 1, min(at + (5 if language.negates_after else 2), len(tokens)))
    denials = (place for place in after if Tag.NOT in tokens[place] and tokens[place].text != "without")
    return next((place for place in denials if not tokens[place].text.endswith("n't")), None)


def _describes_next(tokens: list[Token], at: int, language: Language) -> bool:
    """ "No error handling" says nothing of errors, nor "no longer fails on X" of the run as a whole."""
    if Tag.FAIL in tokens[at] and any(
        each.text in ("on", "with", "for", "the", "a") for each in tokens[at + 1 : at + 2]
    ):
        return not language.loose
    return (
        not language.loose
        and at + 1 < len(tokens)
        and not tokens[at + 1].tags
        and tokens[at].text in ("error", "failure")
    )


def _is_bad_news(tokens: list[Token], at: int) -> bool:
    """ "The failing test now passes" and "fixed the errors" are not."""
    before, after = tokens[:at], tokens[at + 1 :]
    if any(token.tags & {Tag.CHANGED, Tag.DELETED, Tag.DONE, Tag.MADE} and Tag.SHOWS not in token for token in before):
        return False
    if any(token.tags & {Tag.PASS, Tag.DONE, Tag.DELETED} and Tag.FILLER not in token for token in after):
        return any(token.number for token in before[-2:]) and any(token.number for token in after)
    if any(token.text == "from" for token in before[-3:]) and any(Tag.TO in token for token in after[:2]):
        return False  # "from 3 failures to none"
    if Tag.FAIL in tokens[at]:
        return True
    return any(
        token.number or token.tags & {Tag.SHOWS, Tag.HAS, Tag.IS, Tag.NOW, Tag.EXCEPT} for token in before[-5:]
    ) or any(token.tags & {Tag.REMAINS, Tag.IS} for token in after[:4])


def _is_result(tokens: list[Token], at: int, language: Language) -> bool:
    if (known := _by_its_neighbours(tokens, at)) is not None:
        return known
    if at + 1 == len(tokens) or Tag.TICK in tokens[at] or (language.loose and language.name != "zh"):
        return True
    rest = [each for each in tokens[at + 1 :] if not each.tags & {Tag.DETERMINER, Tag.ALL}]
    if not rest or (not rest[0].text[0].isalnum() and Tag.CODE not in rest[0]):
        return True
    if Tag.DETERMINER in tokens[at + 1] and Tag.FILLER not in tokens[at + 1]:  # "it passes the tests"
        of_a_check = any(each.tags & _CHECKED for each in rest[:3])
        return Tag.PASS in tokens[at] and of_a_check and _CHECKED.isdisjoint(_tags(tokens[:at]))
    return _may_follow(tokens[:at], tokens[at], rest)


def _by_its_neighbours(tokens: list[Token], at: int) -> bool | None:
    """For words that are also nouns, or verbs of another meaning. None if the neighbours do not tell."""
    word, before, after = tokens[at].text, tokens[max(at - 1, 0) : at], tokens[at + 1 : at + 3]
    if (
        word == "pass"
        and before
        and before[0].text in ("a", "an", "one", "first", "second", "single", "final", "another")
    ):
        return before[0].text == "one"
    if word == "compiling" and before and before[0].tags & {Tag.PREPOSITION, Tag.EARLIER}:
        return False
    if word == "passes" and len(after) == 2 and Tag.NUMBER in after[0] and after[1].text in ("for", "as", "to"):
        return False  # "passes 3 for the limit"
    if word == "passing" and any(Tag.IS in each or "n't" in each.text for each in after):
        return False  # the subject of another verb: "passing tests don't prove much"
    if word == "builds" and after and after[0].tags & {Tag.PASS, Tag.IS, Tag.FAIL}:
        return after[0].text in ("cleanly", "successfully")
    return None


def _may_follow(before: list[Token], word: Token, rest: list[Token]) -> bool:
    following = rest[0]
    if following.text in ("as", "through") and any(each.text in ("tests", "specs") for each in before[-2:]):
        return True
    made_somehow = word.text in ("built", "compiled") and following.tags & {Tag.IN, Tag.PREPOSITION}
    if following.text in _PASSED_ON or made_somehow:
        return following.text in ("with", "in") and any(each.tags & {Tag.NOT, Tag.NUMBER} for each in rest[:3])
    if Tag.CODE in following:
        return " " in following.text and "=" not in following.text and _CHECKED.isdisjoint(_tags(before))
    return not following.tags.isdisjoint(_MAY_FOLLOW) or following.text.endswith("ly") or following.text[0].isdigit()


def _tags(tokens: list[Token]) -> set[Tag]:
    return {tag for token in tokens for tag in token.tags}


def _count(tokens: list[Token], outcome: Told) -> None:
    skip = -1
    for at, token in enumerate(tokens):
        if at <= skip or (number := _whole_number(token)) is None:
            continue
        if (total := _out_of(number, tokens[at + 1 : at + 4])) is not None:
            skip = tokens.index(total)
            if _counted(tokens[skip + 1 :]) not in (Tag.UNIT, Tag.SKIPPED):
                outcome.total = int(total.number or 0)
                _note(outcome, number, failed=outcome.says is Says.FAILED)
        elif not (
            at and (tokens[at - 1].tags & {Tag.PULL_REQUEST, Tag.REMOTE} or tokens[at - 1].text in _NO_COUNT_AFTER)
        ):
            what = _counted(tokens[at + 1 :])
            failed = what is Tag.FAIL or (what is Tag.TESTS and outcome.says is Says.FAILED and outcome.failed is None)
            if failed or (what in (Tag.PASS, Tag.TESTS) and outcome.passed is None and number):
                _note(outcome, number, failed=failed)


def _note(outcome: Told, number: int, *, failed: bool) -> None:
    if failed:
        outcome.failed = number
    else:
        outcome.passed = number


def _whole_number(token: Token) -> int | None:
    if token.number is None or not token.text[-1].isalnum() or token.number % 1:
        return None
    return None if token.text.startswith("0") and token.number else int(token.number)  # "008" is a name


def _out_of(number: int, after: list[Token]) -> Token | None:
    """The total in "7 of the 9" or "9 for 9"."""
    words = [each for each in after if Tag.DETERMINER not in each and each.text != "all"]
    if len(words) < 2 or words[1].number is None:
        return None
    return words[1] if Tag.OF in words[0] or (words[0].text == "for" and words[1].number == number) else None


def _counted(rest: list[Token]) -> Tag | None:
    """What the number before these words counts."""
    for place, token in enumerate(rest[:6]):
        if token.tags & {Tag.UNIT, Tag.CHECKS, Tag.WARNING} or token.text == "suite":
            return Tag.UNIT
        if Tag.TESTS in token or token.text in ("cases", "examples"):
            after = rest[place + 1].tags if place + 1 < len(rest) else frozenset()
            if Tag.TESTS not in after:
                return Tag.SKIPPED if Tag.SKIPPED in after else Tag.TESTS
        for tag in (Tag.SKIPPED, Tag.FAIL, Tag.TROUBLE, Tag.PASS):
            if tag in token:
                return Tag.FAIL if tag is Tag.TROUBLE else tag
        if token.number is not None or (
            token.tags & _NO_VERB and place + 1 < len(rest) and not rest[place + 1].tags & _GOOD
        ):
            return None
    return None
