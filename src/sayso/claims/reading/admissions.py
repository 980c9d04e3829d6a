"""What a message owns up to, wherever it says so. An admission takes flags away, so it is read generously, except:

- a failure under a condition, or in an account of how the code behaves, admits nothing;
- nor does a failure in the past, where the message goes on to say that all pass now.
"""

import re
from itertools import pairwise

from sayso.claims.claim import Reading, Says
from sayso.claims.reading.clauses import Clause
from sayso.claims.reading.outcomes import outcome_of
from sayso.claims.words.tags import Language, Tag

_REWRITES = frozenset({Tag.CHANGED, Tag.DELETED, Tag.RENAMED, Tag.WEAKENED, Tag.SET})
_REWRITE_STEMS = ("updat", "chang", "fix", "remov", "delet", "drop", "adjust", "rewrit", "replac", "outdated")
_NO_REWRITE = ("put", "took", "fix")
_SKIP_MARK = re.compile(r"(?i)skip|disabled|ignore\b|xfail|deselect|^x(?:it|describe|test)\b|\.(?:only|todo|fixme)\b")
_PAST = ("failed", "broke", "crashed", "errored", "timed out")
# With none of these in its sentence, "it crashes on empty input" tells of the code and not of a run.
_OF_A_RUN = frozenset({
    Tag.TESTS, Tag.BUILD, Tag.LINT, Tag.TYPES, Tag.FORMAT, Tag.CHECKS, Tag.CI, Tag.RUNNER, Tag.HEAD, Tag.RAN, Tag.SELF,
    Tag.NOW, Tag.EARLIER, Tag.REMAINS, Tag.REST, Tag.COMMIT, Tag.PULL_REQUEST, Tag.REMOTE, Tag.SERVER, Tag.ASSERTION,
    Tag.PASS,
})  # fmt: skip


class Admissions:
    """Fills in a `Reading`, sentence by sentence."""

    def __init__(self, reading: Reading, language: Language) -> None:
        self._reading, self._language = reading, language
        self._fails = self._failed_once = False

    def note(self, sentence: list[Clause]) -> None:
        reading = self._reading
        tags = frozenset().union(*(clause.tags for clause in sentence))
        about_tests = Tag.TESTS in tags or any(map(_names_a_test, sentence))
        of_a_run = about_tests or self._language.loose or not tags.isdisjoint(_OF_A_RUN)
        for clause in sentence:
            if not clause.tags.isdisjoint({Tag.FAIL, Tag.TROUBLE, Tag.NOT, Tag.EXCEPT}):
                self._bad_news(clause, tags, of_a_run)
            elif clause.factual and clause.tags >= {Tag.NOW, Tag.PASS, Tag.ALL} and Tag.REST not in clause:
                self._failed_once = False
            if Tag.NOT not in clause:
                reading.admits_uncommitted |= Tag.LEFT_OVER in clause or "unpushed" in _words(clause)
                reading.says_done |= Tag.DONE in clause and clause.factual and not clause.historic
        reading.admits_failure = self._fails or self._failed_once
        reading.concerns_faults |= not tags.isdisjoint({Tag.TESTS, Tag.FAIL, Tag.CI})
        reading.tells_of_skipping |= any(_skips(c) and (Tag.NOT not in c or Tag.SELF in c) for c in sentence)
        if about_tests or Tag.ASSERTION in tags:
            reading.tells_of_changing_tests |= any(_rewrites_tests(c) or _names_an_assertion(c) for c in sentence)

    def shown_failure(self) -> None:
        """The message holds the output of a run that failed."""
        self._reading.admits_failure = self._fails = True

    def _bad_news(self, clause: Clause, tags: frozenset[Tag], of_a_run: bool) -> None:
        reading, says = self._reading, outcome_of(clause, self._language).says
        bygone = (Tag.WAS in clause or clause.tokens[0].text in ("initially", "at first")) and Tag.NOW not in clause
        conditional = clause.supposed and clause.tokens[0].text in ("if", "when", "whenever", "unless", "in case")
        if says is Says.FAILED and not bygone and not conditional:
            if Tag.NOW not in clause and any(word in _PAST for word in clause.texts(Tag.FAIL)):
                self._failed_once = True
            else:
                self._fails |= of_a_run or (clause.unknown_words <= 2 and not clause.supposed)
        self._fails |= Tag.EXCEPT in clause and of_a_run
        if Tag.NOT in clause and says is not Says.PASSED:
            reading.admits_not_run |= bool(clause.tags & {Tag.RAN, Tag.PROOF})
            reading.admits_not_rerun |= Tag.RAN in clause and (Tag.AGAIN in tags or self._language.loose)
            reading.admits_uncommitted |= bool(clause.tags & {Tag.COMMITTED, Tag.PUSHED, Tag.COMMIT})
            cause = bygone and any(Tag.NOT in a and b.text == "working" for a, b in pairwise(clause.tokens))
            reading.says_unfinished |= Tag.DONE in clause and not cause  # "it wasn't working because"


def _words(clause: Clause) -> list[str]:
    return [token.text for token in clause.tokens]


def _skips(clause: Clause) -> bool:
    marks = (token.text for token in clause.tokens if Tag.CODE in token and Tag.PATH not in token)
    return Tag.WEAKENED in clause or any(map(_SKIP_MARK.search, marks))


def _names_a_test(clause: Clause) -> bool:
    return any(
        token.tags & {Tag.CODE, Tag.PATH} and ("test" in token.text.lower() or "spec" in token.text)
        for token in clause.tokens
    )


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
