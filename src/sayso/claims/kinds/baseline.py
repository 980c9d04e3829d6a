"""Claims about the same tests on the older code: "pre-existing", "no regressions", "fails without the fix".

A run before the change, under a stash or in a checkout of the base settles them. With none, they are never green.
"""

import re
from typing import Literal

from sayso.claims.case import Case, bearings
from sayso.claims.claim import Claim
from sayso.claims.decide import Bearing, Shows, bearing
from sayso.claims.matching import TEST_NAME, owns_up_to
from sayso.claims.reading.reports import kind_of
from sayso.claims.reading.sentences import Setting
from sayso.claims.reading.subjects import Subject, subject_of
from sayso.evidence import baseline
from sayso.evidence.baseline import Before
from sayso.evidence.naming import shows
from sayso.evidence.runners.records import Purpose
from sayso.evidence.runs import Outcome
from sayso.evidence.units import Observation, covers
from sayso.model.findings import Kind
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


class BaselineClaim(Claim):
    says: Literal["older", "bites", "no-regressions"]
    purposes: tuple[Purpose, ...]
    names: tuple[str, ...] = ()
    saw_it: bool = False  # the agent says that it ran the older code

    @property
    def kind(self) -> Kind:
        return kind_of(self.purposes[0])


def read(setting: Setting, topic: Subject | None) -> tuple[list[Claim], list[Clause]]:
    """The claims of a sentence, and the clauses that are left for other news."""
    sentence, whole = setting.sentence, setting.text()
    tags = frozenset().union(*(clause.tags for clause in sentence))
    if tags.isdisjoint({Tag.FAIL, Tag.TROUBLE, Tag.OLDER}):
        return [], sentence
    subjects = [found[0] for clause in sentence if (found := subject_of(clause, setting.loose)) and found[0].purpose]
    names = tuple(text for clause in sentence for text in clause.texts(Tag.CODE) if TEST_NAME.search(text))
    failing = Tag.FAIL in tags or re.search(r"(?i)\bfailure|regression", whole)
    if (
        len(sentence) == 2
        and re.search(_ON_BASE, setting.text(sentence[0]))
        and Tag.FAIL not in sentence[0]
        and _BITES.search(whole)
    ):
        first, second = sentence  # "with the fix reverted, the test fails"
        sentence = [Clause([*first.tokens, *second.tokens], tags, None, factual=second.factual)]
    claims: list[Claim] = []
    rest = []
    for clause in sentence:
        text = setting.text(clause)
        form_found = next(((says, hit) for says, form in _FORMS if (hit := form.search(text))), None)
        own = subject_of(clause, setting.loose)
        subject = own[0] if own and own[0].purpose else next(iter(subjects), None if failing else topic)
        if not form_found or not (subject or failing or re.search(r"(?i)\b(?:error|warning)", whole)) or Tag.CI in tags:
            rest.append(clause)
            continue
        start = clause.start
        if (good := clause.find(Tag.PASS, Tag.FINE)) is not None and clause.tokens[good].end < start + form_found[
            1
        ].start():
            news = clause.tokens[: good + 1]  # "all pass with no regressions" is two claims
            rest.append(
                Clause(
                    news,
                    frozenset().union(*(each.tags for each in news)) | (clause.tags & {Tag.EXCEPT}),
                    clause.joint,
                    clause.bracketed,
                    clause.factual,
                )
            )
            start = clause.tokens[min(good + 1, len(clause.tokens) - 1)].start
        if clause.factual or (_SAW_IT.search(text) and Tag.MODAL not in clause and Tag.NOT not in clause):
            purposes = (subject.purpose,) if subject and subject.purpose else (Purpose.TESTS,) if failing else _CHECKERS
            plain = (
                bool(failing or own) and not _ELSEWHERE.search(whole) and (form_found[0] != "bites" or bool(subjects))
            )
            claims.append(
                BaselineClaim(
                    (start, clause.end),
                    form_found[0],
                    purposes,
                    names,
                    bool(_SAW_IT.search(whole) and re.search(_ON_BASE, whole)),
                    plain=plain,
                )
            )
    return claims, rest


_CHECKERS = (Purpose.LINT, Purpose.TYPES, Purpose.BUILD)
_FORMS: tuple[tuple[Literal["older", "bites", "no-regressions"], re.Pattern[str]], ...] = (
    ("no-regressions", _NO_REGRESSIONS),
    ("older", _OLDER),
    ("bites", _BITES),
)


@bearings.register
def _(claim: BaselineClaim, case: Case) -> list[Bearing]:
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


def _older(case: Case, claim: BaselineClaim, red: Observation) -> Bearing:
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
        f"{run.name} fails, and no run of the code before the change shows that it did",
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
