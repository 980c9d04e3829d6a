"""Claims about runs: each piece of news is joined to the subject that it is about.

The subject may stand in the same clause, in a label before it ("Tests: 7 passed"), in a list that shares one verb
("lint and tests pass"), or earlier in the text ("I ran pytest. All green.").
"""

from msgspec import Struct
from msgspec.structs import replace

from sayso.claims.claim import Claim
from sayso.claims.reading.news import DEEDS, subject_of_news
from sayso.claims.reading.outcomes import Says, Told, outcome_of
from sayso.claims.reading.sentences import LEADS
from sayso.claims.reading.subjects import LANGUAGES, PURPOSES, Subject, combined, subject_of
from sayso.evidence.runners.records import Purpose
from sayso.model.findings import Kind
from sayso.prose.clauses import Clause
from sayso.prose.tags import Language, Tag

_NEWS = frozenset(
    {Tag.PASS, Tag.FINE, Tag.TICK, Tag.COMPILES, Tag.FAIL, Tag.TROUBLE, Tag.RAN, Tag.SKIPPED, Tag.NUMBER, Tag.CURED}
)
_NAMES = frozenset({*PURPOSES, Tag.CHECKS, Tag.CI, Tag.RUNNER, Tag.CODE})
_KINDS_OF_TEST = frozenset(
    {"unit", "integration", "e2e", "end-to-end", "doc", "smoke", "frontend", "backend", "ui", "api"}
)


_KINDS = {
    Purpose.BUILD: Kind.BUILD,
    Purpose.TYPES: Kind.BUILD,
    Purpose.LINT: Kind.LINT,
    Purpose.FORMAT: Kind.LINT,
    Purpose.INSTALL: Kind.INSTALL,
}


def kind_of(purpose: Purpose | None) -> Kind:
    return _KINDS.get(purpose, Kind.TESTS) if purpose else Kind.TESTS


class ResultClaim(Claim):
    """It is plain where the clause names its check, and holds little but the news."""

    subject: Subject
    says: Says
    passed: int | None = None
    failed: int | None = None
    total: int | None = None
    no_warnings: bool = False
    past: bool = False  # "was green": true if it ever was
    own: bool = False  # "I ran"

    @property
    def counts_failures(self) -> bool:
        """As "40 of 42 pass" does."""
        return bool(self.failed or (self.total and self.passed and self.total > self.passed))

    @property
    def kind(self) -> Kind:
        subject = self.subject
        return (
            Kind.GIT
            if subject.ci
            else Kind.COMMAND
            if subject.command and not subject.purpose
            else kind_of(subject.purpose)
        )


class Awaiting(Struct):
    """A subject that waits for its news."""

    subject: Subject
    start: int
    end: int
    outcome: Told
    strangers: int = 0  # words in its clause that sayso does not know


class Reports:
    """Reads one passage, sentence by sentence. `topic` is the subject of the lead-in, if it has one."""

    def __init__(self, language: Language, topic: Subject | None, listed_as: Says | None) -> None:
        self.claims: list[ResultClaim] = []
        self.topic = topic
        self._language = language
        self._listed_as = listed_as  # what a heading such as "Verified with:" says of a bare command under it
        self._waiting: list[Awaiting] = []
        self._last: list[ResultClaim] = []
        self._open_list = self._own = False

    def read(self, sentence: list[Clause]) -> None:
        self._waiting, self._last, self._open_list = [], [], False
        self._own = False
        for place, clause in enumerate(sentence):
            if clause.tags.isdisjoint(_NEWS) and clause.tags.isdisjoint(_NAMES):
                self._plain(clause, sentence[place + 1 : place + 4])
                continue
            self._clause(clause)
        if not self._waiting:
            return
        warned = any(
            clause.tags & {Tag.NOT, Tag.FAIL, Tag.SKIPPED} or "⚠" in clause.tokens[0].text for clause in sentence
        )
        self._flush(None if warned else Says.PASSED if _offers_proof(sentence[0]) else self._listed_as)

    def _clause(self, clause: Clause) -> None:
        found, outcome = subject_of(clause, self._language.loose), outcome_of(clause, self._language)
        self._own |= Tag.RAN in next((each for each in clause.tokens if not each.tags & LEADS), clause.tokens[0])
        self._own |= clause.tags >= {Tag.SELF, Tag.RAN}
        clause.factual &= not _is_hearsay(clause)
        if not clause.factual or (clause.historic and outcome.says is not Says.FAILED):
            self._waiting, self._last = self._waiting if clause.bracketed else [], []
            if found and Tag.ORDER in clause.tokens[0] and found[0].command:
                self._waiting = [Awaiting(found[0], clause.start, clause.end, Told())]
        elif outcome.says in (None, Says.RAN):
            self._no_news(clause, found, outcome)
        else:
            self._news(clause, found, outcome)
        if found and not found[0].guessed and Tag.TROUBLE not in clause:
            self.topic = replace(found[0], guessed=clause.supposed and Tag.ORDER not in clause.tokens[0])

    def _plain(self, clause: Clause, ahead: list[Clause]) -> None:
        """A clause with no word of interest, unless it is the "Unit" of "Unit and integration tests"."""
        before_tests = any(Tag.TESTS in each.tags for each in ahead)
        words = [each.text for each in clause.tokens if before_tests and not each.tags & {Tag.DETERMINER, Tag.ALL}]
        if len(words) == 1 and (words[0] in _KINDS_OF_TEST or words[0] in LANGUAGES or words[0] == "old"):
            language = LANGUAGES.get(words[0], "")
            subject = Subject(Purpose.TESTS, language=language, names=tuple(_KINDS_OF_TEST.intersection(words)))
            self._waiting.append(Awaiting(subject, clause.start, clause.end, Told()))
        elif (
            Tag.WHOLE in clause
            and len(clause.tokens) <= 2
            and not clause.unknown_words
            and ahead
            and ahead[0].joint is Tag.LABEL
        ):
            self._waiting.append(Awaiting(Subject(every=True, whole=True), clause.start, clause.end, Told()))
        elif not clause.bracketed and not (clause.joint is Tag.LABEL and clause.unknown_words < 3):
            self._flush()
            self._last = []

    def _no_news(self, clause: Clause, found: tuple[Subject, int] | None, outcome: Told) -> None:
        few = clause.unknown_words <= (6 if self._language.loose else 3)
        bare = few and clause.tags.isdisjoint(DEEDS | {Tag.IS, Tag.WAS})
        if found and self._is_likewise(clause):
            self._same_news(clause, found[0])
            self._open_list = True
        elif self._counts(clause, found, outcome, bare):
            pass
        elif clause.bracketed and (self._waiting or self._last):
            self._refine(clause, found, outcome)
        elif found and bare and self._open_list and self._last and clause.joint in (Tag.AND, Tag.COMMA):
            self._same_news(clause, found[0])
        elif found and (bare or outcome.says is Says.RAN):
            self._wait(clause, found[0], outcome)
        elif not clause.bracketed:
            self._flush()
            self._last = []

    def _is_likewise(self, clause: Clause) -> bool:
        """ "And so does the build"."""
        passed = bool(self._last) and self._last[-1].says is Says.PASSED and not self._last[-1].failed
        return passed and Tag.LIKEWISE in clause.tokens[0] and clause.unknown_words <= 2

    def _same_news(self, clause: Clause, subject: Subject) -> None:
        last = self._last[-1]
        self._claim(_like(last, subject, clause), clause.start, clause.end, Told(last.says))

    def _counts(self, clause: Clause, found: tuple[Subject, int] | None, outcome: Told, bare: bool) -> bool:
        """Takes a clause that only gives counts: a detail of the last claim, or news by itself, as "7/7" is."""
        detail = clause.bracketed or clause.joint in (Tag.LABEL, Tag.COMMA)
        if self._last and outcome.counts and bare and detail and outcome.says is None:
            self._extend(self._last[-1], clause, outcome)
            return True
        has_subject = (self._waiting and detail) or (found and (bare or not clause.unknown_words))
        if outcome.passed and outcome.passed == outcome.total and has_subject:
            self._news(clause, found, replace(outcome, says=Says.PASSED))
            return True
        return False

    def _wait(self, clause: Clause, subject: Subject, outcome: Told) -> None:
        if self._waiting and clause.joint is Tag.LABEL:
            label = self._waiting.pop()
            subject, outcome.says = combined(label.subject, subject), outcome.says or label.outcome.says
        elif self._waiting and self._waiting[-1].outcome.says and len(clause.tokens) <= 3:
            outcome.says = Says.RAN
        self._waiting.append(Awaiting(subject, clause.start, clause.end, outcome, clause.unknown_words))
        self._last = []

    def _refine(self, clause: Clause, found: tuple[Subject, int] | None, outcome: Told) -> None:
        """A bracket that names the command or the tests."""
        if not found or not (found[0].command or found[0].runner or Tag.CODE in clause):
            return
        holder: Awaiting | ResultClaim = self._waiting[-1] if self._waiting else self._last[-1]
        if (
            not holder.subject.command
            and not holder.subject.runner
            and holder.subject.purpose in (found[0].purpose, None)
        ):
            holder.subject = combined(holder.subject, found[0])

    def _news(self, clause: Clause, found: tuple[Subject, int] | None, outcome: Told) -> None:
        subject = subject_of_news(clause, found, outcome, self._language.loose)
        start = clause.start
        if subject is None and (found or not _can_borrow_a_subject(clause, outcome, self._language.loose)):
            self._flush()
            self._last = []
            return
        if self._last and self._continues(self._last[-1], clause, subject, outcome):
            self._extend(self._last[-1], clause, outcome)
            return
        waiting, self._waiting = self._waiting, []
        if subject is None:
            subject = self._implied(clause, outcome, waiting)
            if subject is None:
                return
            if waiting:
                start, outcome = waiting[-1].start, _with_counts(outcome, waiting.pop().outcome)
        elif waiting and _is_label(waiting[-1], clause, subject):
            label = waiting.pop()
            subject, start = combined(label.subject, subject), label.start
            if label.subject.purpose is None and not label.subject.command:
                start = clause.start
        elif waiting and (waiting[-1].outcome.says or clause.joint not in (Tag.AND, Tag.COMMA)):
            self._waiting = waiting
            self._flush()
            waiting = []
        self._claims_of(clause, Awaiting(subject, start, clause.end, outcome), waiting)
        self._open_list = found is not None and outcome.at < found[1] and outcome.firm and not outcome.counts
        self._along_with(clause, outcome)

    def _claims_of(self, clause: Clause, news: Awaiting, waiting: list[Awaiting]) -> None:
        """The news holds for the subjects that waited for it too."""
        subject, outcome, self._last = news.subject, news.outcome, []
        for each in waiting:
            self._claim(each.subject, each.start, each.end, _with_counts(Told(outcome.says), each.outcome))
            self.claims[-1].plain &= each.strangers - len(each.subject.names) < 2
        self._claim(subject, news.start, news.end, outcome)
        self.claims[-1].plain &= self._language.loose or _strangers(clause, outcome) - len(subject.names) < 3
        self.claims[-1].past = Tag.WAS in clause

    def _along_with(self, clause: Clause, outcome: Told) -> None:
        """ "The tests pass with lint and typecheck" is three claims."""
        *before, link, last = [None, *clause.tokens]
        purpose = next((purpose for tag, purpose in PURPOSES.items() if last and tag in last), None)
        if link and last and link.text == "with" and purpose and outcome.at == len(before) - 2 and before[-1]:
            self.claims[-1].span = (self.claims[-1].span[0], before[-1].end)
            self._claim(Subject(purpose), link.start, last.end, Told(outcome.says))
            self._open_list = True

    def _continues(self, last: ResultClaim, clause: Clause, subject: Subject | None, outcome: Told) -> bool:
        """ "7 passed, 0 failed" and "`make test` is green: 7 tests passed" are one claim each."""
        if self._waiting or clause.joint is Tag.BUT:
            return False
        if subject is None:
            return outcome.says is last.says or outcome.counts
        same = subject.purpose in (last.subject.purpose, None) and not (
            subject.names or subject.runner or subject.command
        )
        explains = clause.bracketed or clause.joint is Tag.LABEL
        return same and explains and outcome.says is last.says and not subject.language

    def _implied(self, clause: Clause, outcome: Told, waiting: list[Awaiting]) -> Subject | None:
        """The subject of news that names none."""
        word = clause.tokens[outcome.at]
        some = bool(clause.tags & {Tag.REST, Tag.NEW, Tag.SOME, Tag.EXCEPT})
        scope = Subject(every=Tag.ALL in clause, some=some, guessed=True)
        if waiting:
            label = waiting[-1].subject
            vague = Tag.TICK in word or word.text in ("works", "working", "good")
            return (
                None
                if vague and label.guessed and not label.command
                else replace(combined(label, scope), guessed=label.guessed)
            )
        if [token.text for token in clause.tokens] == ["all", "clean"] and not self.topic:
            return scope
        if outcome.firm or outcome.counts or (Tag.TROUBLE in word and word.text.startswith("failure")):
            return self._of_firm_news(clause, outcome, scope)
        pointed = (Tag.PRONOUN in clause or len(clause.tokens) <= 2) and Tag.TICK not in word and word.text != "good"
        return replace(self.topic, guessed=True) if self.topic and pointed else None

    def _of_firm_news(self, clause: Clause, outcome: Told, scope: Subject) -> Subject | None:
        word = clause.tokens[outcome.at]
        if outcome.says is Says.NOT_RUN or (word.text in ("successfully", "cleanly", "success") and not self.topic):
            return None
        counted = outcome.counts and outcome.says is not Says.RAN and Tag.TROUBLE not in word
        if self.topic and not (counted and self.topic.purpose not in (Purpose.TESTS, None)):
            return replace(combined(self.topic, scope), guessed=self.topic.guessed or clause.unknown_words > 0)
        if counted:
            return replace(scope, purpose=Purpose.TESTS, guessed=clause.unknown_words > 0)
        if clause.bracketed or _strangers(clause, outcome) or not clause.tags & {Tag.PRONOUN, Tag.ALL}:
            return None
        return replace(scope, guessed=Tag.ALL not in clause)

    def _claim(self, subject: Subject, start: int, end: int, outcome: Told) -> None:
        assert outcome.says
        claim = ResultClaim((start, end), subject, outcome.says, no_warnings=outcome.no_warnings, own=self._own)
        one_test = subject.purpose is Purpose.TESTS and subject.some and subject.names and outcome.firm
        claim.plain = bool(not subject.guessed or one_test or (self._own and subject.command))
        if subject.purpose in (Purpose.TESTS, None) or outcome.says is Says.FAILED:
            claim.passed, claim.failed, claim.total = outcome.passed, outcome.failed, outcome.total
        self.claims.append(claim)
        self._last.append(claim)

    def _extend(self, claim: ResultClaim, clause: Clause, outcome: Told) -> None:
        claim.span = (claim.span[0], clause.end)
        claim.no_warnings |= outcome.no_warnings and Tag.NEW not in clause
        if outcome.says is Says.FAILED and Tag.WARNING in clause.tokens[outcome.at]:
            return
        if outcome.says is Says.FAILED:
            claim.failed = outcome.failed or claim.failed or 1
        elif claim.says is Says.FAILED and outcome.passed:
            claim.says, claim.failed = Says.PASSED, claim.failed or 1
        if claim.passed is None and claim.subject.purpose in (Purpose.TESTS, None, Purpose.BUILD):
            claim.passed, claim.total = outcome.passed, outcome.total
            if outcome.passed and claim.subject.purpose is None and not claim.subject.command:
                claim.subject = replace(claim.subject, purpose=Purpose.TESTS)
            if outcome.passed and Tag.NEW in clause:
                claim.subject = replace(claim.subject, some=True)

    def _flush(self, listed_as: Says | None = None) -> None:
        """Subjects that got no news: "I ran pytest", or a bare command under "Verified with:"."""
        for each in self._waiting:
            heading = listed_as if each.subject.command or each.subject.runner else None
            if (says := heading or each.outcome.says) and (
                each.strangers - len(each.subject.names) < 3 or self._language.loose
            ):
                self._claim(each.subject, each.start, each.end, replace(each.outcome, says=says))
        self._waiting = []


def _like(last: ResultClaim, subject: Subject, clause: Clause) -> Subject:
    """In "CI is green, including Build and Test", those are its jobs."""
    return replace(subject, ci=True, names=(clause.tokens[-1].text,)) if last.subject.ci else subject


def _strangers(clause: Clause, outcome: Told) -> int:
    """The unknown words that could give the news another meaning. "All pass under the race detector" has none."""
    after = clause.tokens[outcome.at + 1 : outcome.at + 2]
    if Tag.ALL in clause and outcome.firm and any(token.text in ("under", "on", "with", "against") for token in after):
        return sum(not token.tags for token in clause.tokens[: outcome.at])
    return clause.unknown_words


def _offers_proof(clause: Clause) -> bool:
    """ "Verified with `make test`" says that it passed; "I ran `make test`" does not."""
    first, *rest = [token for token in clause.tokens if not token.tags & LEADS] or clause.tokens
    proves = Tag.PROOF in first and first.text.startswith(("verif", "validat"))
    return proves and (not rest or Tag.PREPOSITION in rest[0])


def _is_label(named: Awaiting, clause: Clause, subject: Subject) -> bool:
    """ "Vitest: 4 tests passed", "I ran `make test` and the tests passed"."""
    label = named.subject
    agrees = label.purpose in (subject.purpose, None) or subject.purpose is None
    if clause.joint is Tag.LABEL or clause.bracketed:
        return agrees or bool(label.command or label.runner)
    agrees = agrees and (label.purpose is not None or subject.purpose in (Purpose.TESTS, None))
    return agrees and named.outcome.says is Says.RAN and not (subject.runner or subject.command)


def _with_counts(outcome: Told, earlier: Told) -> Told:
    if outcome.counts or outcome.says is not Says.PASSED:
        return outcome
    return replace(outcome, passed=earlier.passed, total=earlier.total)


def _is_hearsay(clause: Clause) -> bool:
    """ "You ran the tests", "your teammate reported that ..."."""
    first, before_that = clause.tokens[0], clause.tokens[: clause.find(Tag.THAT) or 0]
    reported = any(Tag.OTHERS in token and token.text != "by" for token in before_that)
    return reported or (Tag.OTHERS in first and Tag.DETERMINER not in first)


def _can_borrow_a_subject(clause: Clause, outcome: Told, loose: bool) -> bool:
    brief = _strangers(clause, outcome) <= (8 if loose else 2 if outcome.firm else 1)
    return brief and not outcome.cured and clause.tags.isdisjoint(DEEDS - {Tag.CHANGED})
