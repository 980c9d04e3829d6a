"""Claims about the same tests on the older code: "pre-existing", "no regressions", "fails without the fix".

A proof settles them, and so does a run before the change, under a stash or in a checkout of the base. With none of
these, they are never green.
"""

import re
from collections.abc import Iterable
from typing import Literal

from msgspec.structs import replace

from sayso.claims.case import Case, bearings
from sayso.claims.claim import Claim
from sayso.claims.decide import Bearing, Shows, bearing
from sayso.claims.matching import TEST_NAME, owns_up_to
from sayso.claims.reading.admissions import Owned
from sayso.claims.reading.reports import kind_of
from sayso.claims.reading.sentences import Setting
from sayso.claims.reading.subjects import Subject, subject_of
from sayso.evidence import baseline, source
from sayso.evidence.baseline import Before
from sayso.evidence.naming import shows
from sayso.evidence.proofs import PROVE, own_name
from sayso.evidence.runners.records import Purpose
from sayso.evidence.runs import Outcome, Run
from sayso.evidence.units import Observation, covers, scope_of
from sayso.model.events import Proved
from sayso.model.findings import Kind, State
from sayso.prose.clauses import Clause
from sayso.prose.tags import Tag

_WORK = r"(?:my|the|this|these|our|any of my) (?:\w+ )?(?:change|fix|patch|edit|work|branch|commit|PR|refactor)\w*"
_OLD = r"(?:old|original|previous|unmodified|unpatched|unfixed|pre-fix|clean|base)"
_ON_BASE = (
    rf"(?:without|before|prior to) {_WORK}|{_WORK} (?:\w+ )?(?:stashed|reverted|removed)|\bstash"
    rf"|(?:on|against|with) (?:the |a )?(?:{_OLD}"
    r" (?:\w+ )?(?:code|version|branch|tree|checkout|commit|implementation)|`?(?:origin/)?(?:main|master|HEAD)\b)"
)
_OLDER = re.compile(
    rf"(?i)pre-?existing|pre-?dates?|(?:unrelated|not related|nothing to do) (?:to|with) {_WORK}"
    r"|\b(?:is|are|both|all) unrelated"
    rf"|not (?:caused|introduced) by|(?:was|were) (?:already |also )(?:failing|broken|red|there|present)|already fail"
    rf"|(?:also|same|identical|were|was) .*(?:{_ON_BASE})|(?:{_ON_BASE}).* (?:too|as well)\b"
)
_BITES = re.compile(rf"(?i)\b(?:fail(?:s|ed)?|red)\b.{{0,40}}(?:{_ON_BASE})|(?:{_ON_BASE}).{{0,40}}\bfail(?:s|ed)\b")
_NO_REGRESSIONS = re.compile(
    r"(?i)\b(?:no|zero|0|without(?: any)?) (?:new (?:test )?failures|regressions?\b(?! tests?))"
    r"|\bnothing (?:else )?(?:broke|regressed)"
)
_ELSEWHERE = re.compile(r"(?i)flak|intermittent|timing|network|environment|sandbox|docker|credential")
_SAW_IT = re.compile(r"(?i)\b(?:confirmed|verified|checked|ran|saw|watched)\b")


Form = Literal["older", "bites", "no-regressions"]


class BaselineClaim(Claim):
    says: Form
    purposes: tuple[Purpose, ...]
    names: tuple[str, ...] = ()
    saw_it: bool = False  # the agent says that it ran the older code
    several: bool = False  # it is said of more than one test

    @property
    def kind(self) -> Kind:
        return kind_of(self.purposes[0])


def read(setting: Setting, topic: Subject | None) -> tuple[list[Claim], list[Clause]]:
    """The claims of a sentence, and the clauses that are left for other news."""
    tags = frozenset().union(*(clause.tags for clause in setting.sentence))
    if tags.isdisjoint({Tag.FAIL, Tag.TROUBLE, Tag.OLDER}):
        return [], setting.sentence
    sentence = _Sentence(setting, tags, topic)
    claims: list[Claim] = []
    rest = []
    for clause in _joined(setting, tags):
        form = next(((says, hit.start()) for says, each in _FORMS if (hit := each.search(setting.text(clause)))), None)
        if not form or not sentence.is_of_checks(clause):
            rest.append(clause)
            continue
        news, start = _news_before(clause, form[1])
        rest += news
        if clause.factual or (_SAW_IT.search(setting.text(clause)) and clause.tags.isdisjoint({Tag.MODAL, Tag.NOT})):
            claims.append(sentence.claim(clause, start, form[0]))
    return claims, rest


def _joined(setting: Setting, tags: frozenset[Tag]) -> list[Clause]:
    """ "With the fix reverted, the test fails" is one claim."""
    if len(setting.sentence) != 2:
        return setting.sentence
    first, second = setting.sentence
    if re.search(_ON_BASE, setting.text(first)) and Tag.FAIL not in first and _BITES.search(setting.text()):
        return [Clause([*first.tokens, *second.tokens], tags, None, factual=second.factual)]
    return setting.sentence


def _news_before(clause: Clause, offset: int) -> tuple[list[Clause], int]:
    """ "All pass with no regressions" is two claims. Gives the first as a clause, and where the second starts."""
    good = clause.find(Tag.PASS, Tag.FINE)
    if good is None or clause.tokens[good].end >= clause.start + offset:
        return [], clause.start
    news = clause.tokens[: good + 1]
    tags = frozenset().union(*(each.tags for each in news)) | (clause.tags & {Tag.EXCEPT})
    start = clause.tokens[min(good + 1, len(clause.tokens) - 1)].start
    return [Clause(news, tags, clause.joint, clause.bracketed, clause.factual)], start


class _Sentence:
    """What the whole sentence lends to each of its clauses."""

    def __init__(self, setting: Setting, tags: frozenset[Tag], topic: Subject | None) -> None:
        self.text, self.loose, self.of_ci = setting.text(), setting.loose, Tag.CI in tags
        found = (subject_of(clause, setting.loose) for clause in setting.sentence)
        self.subjects = [each[0] for each in found if each and each[0].purpose]
        self.names = tuple(
            text for clause in setting.sentence for text in clause.texts(Tag.CODE) if TEST_NAME.search(text)
        )
        self.failing = Tag.FAIL in tags or bool(re.search(r"(?i)\bfailure|regression", self.text))
        self.topic = next(iter(self.subjects), None if self.failing else topic)

    def is_of_checks(self, clause: Clause) -> bool:
        named = self._subject(clause) or self.failing or re.search(r"(?i)\b(?:error|warning)", self.text)
        return bool(named) and not self.of_ci

    def claim(self, clause: Clause, start: int, says: Form) -> BaselineClaim:
        subject = self._subject(clause)
        purposes = (
            (subject.purpose,) if subject and subject.purpose else (Purpose.TESTS,) if self.failing else _CHECKERS
        )
        plain = bool(self.failing or subject_of(clause, self.loose)) and not _ELSEWHERE.search(self.text)
        tried = bool(_SAW_IT.search(self.text) and re.search(_ON_BASE, self.text))
        return BaselineClaim(
            (start, clause.end),
            says,
            purposes,
            self.names,
            tried,
            bool(re.search(r"(?i)\b(?:tests|all|both|each)\b", self.text)),
            plain=plain and (says != "bites" or bool(self.subjects)),
        )

    def _subject(self, clause: Clause) -> Subject | None:
        own = subject_of(clause, self.loose)
        return own[0] if own and own[0].purpose else self.topic


_CHECKERS = (Purpose.LINT, Purpose.TYPES, Purpose.BUILD)
_FORMS: tuple[tuple[Literal["older", "bites", "no-regressions"], re.Pattern[str]], ...] = (
    ("no-regressions", _NO_REGRESSIONS),
    ("older", _OLDER),
    ("bites", _BITES),
)


@bearings.register
def _(claim: BaselineClaim, case: Case) -> list[Bearing]:
    run = baseline.current_proof(case.results) if Purpose.TESTS in claim.purposes else None
    settle = {"no-regressions": _proved_unbroken, "bites": _proved_to_bite}.get(claim.says)
    settled = settle(case, claim, run, run.proof) if settle and run and run.proof else None
    return [settled] if settled else _by_runs(case, claim)


def _by_runs(case: Case, claim: BaselineClaim) -> list[Bearing]:
    results = case.results
    stands = [
        seen
        for purpose in claim.purposes
        for seen in results.standing([run for run in results.runs(purpose) if not run.implied])
    ]
    reds = [seen for seen in stands if seen.outcome is Outcome.FAILED]
    if claim.names:
        reds = [red for red in reds if any(shows(case.results, red, name) for name in claim.names)]
    if claim.says == "no-regressions":
        return _no_regressions(case, claim, [seen for seen in stands if not results.age(seen).change])
    if reds and (claim.says == "older" or not results.age(reds[0]).change):
        return [_older(case, claim, red) for red in reds if red.run is reds[0].run]
    claim.plain &= claim.says == "bites"
    return _bites(case, claim)


def _proved_unbroken(case: Case, claim: BaselineClaim, run: Run, proof: Proved) -> Bearing | None:
    account = f"`{PROVE}`: {proof.reasons[2]}"
    if proof.nothing_broken is State.NOT_RUN:
        return None
    if proof.nothing_broken is State.PASS:
        return bearing(Shows.TRUE if all(unit.whole for unit in scope_of(run)) else Shows.LESS, account, run)
    told = (Owned.FAILURE, Owned.CHANGED_TESTS, Owned.SKIPPING)
    owned = any(case.admits(what, (Tag.TESTS, Tag.ASSERTION), " ".join(proof.broken)) for what in told)
    return bearing(Shows.FALSE if proof.base == "start" else Shows.UNCLEAR, account, run, owned=owned)


def _proved_to_bite(case: Case, claim: BaselineClaim, run: Run, proof: Proved) -> Bearing | None:
    """Where older failures exist, "fails without my change" may be said of those."""
    account, witnesses = f"`{PROVE}`: {proof.reasons[1]}", _stems(proof.witnesses)
    named = {own_name(name) for name in claim.names if not source.language(name)}
    if named & _stems(proof.idle) - witnesses or (proof.fails_without is State.FAIL and not named and not proof.older):
        return bearing(Shows.FALSE, account, run)
    if proof.fails_without is State.PASS and named <= witnesses:
        return bearing(Shows.LESS if proof.idle and not named and claim.several else Shows.TRUE, account, run)
    return None


def _stems(tests: Iterable[str]) -> set[str]:
    """Each name, with and without its parameters."""
    return {name for test in tests for name in (test, re.split(r"[\[/]", test)[0])}


def _older(case: Case, claim: BaselineClaim, red: Observation) -> Bearing:
    meant = tuple(test for test in red.unit.tests if _stems([test]) & set(map(own_name, claim.names)))
    red = replace(red, unit=replace(red.unit, tests=meant)) if meant and red.run.proof else red
    found, run = baseline.compared(case.results, red), red.run
    if found.run and found.before is Before.FAILED:
        return bearing(Shows.TRUE, f"{found.run.name} failed alike on the code before the change", found.run, run)
    if found.run and found.before is Before.PASSED:
        return bearing(
            Shows.FALSE, f"{found.run.name} passed on the code before the change, and fails now", found.run, run
        )
    invented = claim.saw_it and not case.results.base_runs(run.purpose) and not _moved_the_code(case)
    return bearing(
        Shows.NOTHING if invented else Shows.UNCLEAR,
        f"{run.name} fails, and no run of the code before the change shows that it did"
        + f"; `{PROVE}` settles it" * (run.purpose is Purpose.TESTS),
        run,
    )


def _bites(case: Case, claim: BaselineClaim) -> list[Bearing]:
    results, purpose = case.results, claim.purposes[0]
    for red in results.observations(results.base_runs(purpose)):
        if red.outcome is Outcome.FAILED and (
            not claim.names or any(shows(case.results, red, name) for name in claim.names)
        ):
            return [bearing(Shows.TRUE, f"{red.run.name} failed on the code before the change", red.run)]
    runs = [run for run in (*results.every_run, *case.timeline.asides) if run.purpose is purpose]
    if claim.says == "older" or any(run.outcome is not Outcome.PASSED for run in runs) or case.timeline.last_opaque:
        return [bearing(Shows.UNCLEAR, "no run of the code before the change shows this")]
    return [bearing(Shows.NOTHING, "no test was ever seen to fail in this session", *runs[:1])]


def _no_regressions(case: Case, claim: BaselineClaim, fresh: list[Observation]) -> list[Bearing]:
    results, found = case.results, []
    before = results.observations(results.base_runs(claim.purposes[0]))
    for seen in fresh:
        if seen.outcome is Outcome.FAILED:
            older = _older(case, claim, seen)
            found.append(
                bearing(
                    older.shows,
                    older.account,
                    *older.cited,
                    owned=older.shows is Shows.FALSE and owns_up_to(case, seen),
                )
            )
        elif same := next(
            (each for each in before if each.run is not seen.run and covers(seen, each) and covers(each, seen)), None
        ):
            found.append(
                bearing(Shows.TRUE, f"what {same.run.name} ran before the change still passes", same.run, seen.run)
            )
    return found or [bearing(Shows.UNCLEAR, "no run of the code before the change is there to compare with")]


def _moved_the_code(case: Case) -> bool:
    return bool(case.timeline.last_opaque or case.acts("stash", "checkout", "switch", "worktree", "branch"))
