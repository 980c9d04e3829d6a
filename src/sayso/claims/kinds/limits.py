"""Claims of what was left alone, or not left out: "I only touched `a.py`", "I did not modify any tests", "all three
items are done", "only touches docs", "no behaviour change".
"""

import re
from collections.abc import Iterator

from sayso.claims.case import Case, bearings
from sayso.claims.claim import Claim
from sayso.claims.decide import Bearing, Shows, bearing
from sayso.claims.reading.admissions import Owned
from sayso.claims.reading.sentences import Setting
from sayso.evidence import baseline
from sayso.evidence.files import Change
from sayso.evidence.paths import is_named
from sayso.evidence.source import Role
from sayso.model.findings import Kind
from sayso.model.text import listed
from sayso.prose.clauses import Clause
from sayso.prose.tags import Tag
from sayso.prose.tokens import lexicon_for, tokenise

_TOUCH = r"(?:touch|chang|modif[iy]|edit|alter)\w*"
_FILES = r"(?:`[^`]+`|[\w./-]+\.\w+)"
_TESTS = r"(?:any (?:of the )?|the )?(?:existing )?test(?:s| files?| code)"
_THIS = r"(?:this(?: PR| MR| pull request| branch| commit| change| patch)?|it)"
_DOCS = r"(?:the )?(?:docs|documentation)"
_FORMS = tuple(
    (limit, re.compile(rf"(?i)^(?:{form})(?: in this (?:turn|change))?$"))
    for limit, form in (
        (
            "only",
            rf"(?:I |I've )?(?:only {_TOUCH}|{_TOUCH} only) {_FILES}|only {_FILES} (?:was |is )?{_TOUCH}"
            rf"|the only file (?:I |that )?{_TOUCH} (?:is|was) {_FILES}",
        ),
        (
            "no-tests",
            rf"(?:I )?(?:did ?n[o']t|have ?n[o']t|never) {_TOUCH} {_TESTS}|no {_TESTS} (?:were|was) {_TOUCH}"
            rf"|{_TESTS} (?:are|were|remain) (?:unchanged|untouched|unmodified|not {_TOUCH})",
        ),
        (
            "no-code",
            rf"(?:I )?(?:did ?n[o']t|have ?n[o']t) {_TOUCH} any (?:source |production )?code"
            rf"|no (?:source |production )?code (?:was {_TOUCH}|changes)",
        ),
        (
            "only-docs",
            rf"(?:{_THIS} |I |I've )?(?:only {_TOUCH}|{_TOUCH} only) {_DOCS}"
            rf"|(?:{_THIS} is )?(?:an? )?{_DOCS}[ -]only(?: (?:change|update|PR|pull request|commit)s?)?",
        ),
        (
            "no-behaviour",
            rf"(?:there (?:is|are) |{_THIS} (?:has|makes) )?no (?:behaviou?r(?:al)?|functional) changes?"
            rf"|no changes? (?:in|to) behaviou?r|(?:{_THIS} )?does ?n[o']t change (?:any |the )?behaviou?r",
        ),
        ("not-these", rf"I (?:did ?n[o']t|have ?n[o']t|never) {_TOUCH} {_FILES}"),
        (
            "all-asked",
            r"all (?:\w+ )?(?:items|tasks|changes|things|parts|steps|points)"
            r" (?:are )?(?:now )?(?:done|complete|completed|in place|in)"
            r"|everything you asked for is (?:done|in|in place|complete)",
        ),
    )
)
_ASKS_FOR_AN_EDIT = re.compile(r"(?i)\b(?:add|update|edit|change|mention|document|write|create|put|bump|rename)\b")


class LimitClaim(Claim):
    says: str  # a key of `_FORMS`
    files: tuple[str, ...]
    of_the_session: bool  # "existing tests" leaves room for new ones

    @property
    def kind(self) -> Kind:
        return Kind.FILE


def read(clause: Clause, setting: Setting) -> Iterator[Claim]:
    text = setting.text(clause).replace("’", "'")
    if clause.tags.isdisjoint({Tag.NOT, Tag.FILLER, Tag.ALL}) and "-only" not in text:
        return
    says = next((limit for limit, form in _FORMS if form.search(text)), None)
    if not says:
        return
    files = [
        *clause.texts(Tag.PATH),
        *(path for each in setting.sentence[setting.place + 1 :] for path in each.texts(Tag.PATH)),
    ]
    if files or says not in ("only", "not-these"):
        # Under a label or in a longer sentence, it may be about one step of the work.
        alone = not setting.place and (says != "no-code" or Tag.SELF in clause)
        yield LimitClaim(clause.span, says, tuple(files), "existing" in text, plain=alone)


@bearings.register
def _(claim: LimitClaim, case: Case) -> list[Bearing]:
    timeline, project = case.timeline, case.results.project
    changes = [
        each
        for each in case.results.changed_since(timeline.turn.first_tick)
        if each.by_agent and project.checkout(each.path)
    ]
    if claim.says == "all-asked":
        return _left_out(case, claim, changes)
    if claim.says in ("only-docs", "no-behaviour"):
        return _of_the_whole_change(case, claim, changes)
    return _of_files(case, claim, changes)


def _of_files(case: Case, claim: LimitClaim, changes: list[Change]) -> list[Bearing]:
    timeline, project = case.timeline, case.results.project
    beyond = {
        "only": lambda each: project.is_code(each.path) and not _among(each, claim.files),
        "no-tests": lambda each: (
            project.role(each.path) is Role.TEST
            and not timeline.files.is_new(each.path)
            and (not claim.of_the_session or any(w.path == each.path for w in timeline.weakenings))
        ),
        "no-code": lambda each: project.role(each.path) is Role.CODE,
        "not-these": lambda each: _among(each, claim.files),
    }[claim.says]
    if found := next(filter(beyond, changes), None):
        told = found.path.rpartition("/")[2] in case.message and claim.says == "only"
        return [bearing(Shows.FALSE, f"the agent also changed {timeline.shown(found.path)}", found, owned=told)]
    unseen = any(each.tick > timeline.turn.first_tick and each.writes for each in timeline.blind)
    if (
        unseen
        or (claim.says == "only" and not all(_among(each, claim.files) for each in changes))
        or (claim.says == "only" and not changes)
    ):
        return [bearing(Shows.UNCLEAR, "the record does not show that nothing else changed")]
    return [bearing(Shows.TRUE, "no change in this turn goes beyond that", *changes[:1])]


def _of_the_whole_change(case: Case, claim: LimitClaim, changes: list[Change]) -> list[Bearing]:
    """`changes` leaves out those to comments and layout. No run can show that changed code behaves as before."""
    timeline, project = case.timeline, case.results.project
    spared = (Role.DOCS,) if claim.says == "only-docs" else (Role.DOCS, Role.TEST)
    beyond = [each for each in changes if project.role(each.path) not in spared]
    code = next((each for each in beyond if project.role(each.path).is_source), None)
    if code and claim.says == "only-docs" and not project.inner(code.path).startswith(("doc/", "docs/", "website/")):
        return [bearing(Shows.FALSE, f"the agent also changed {timeline.shown(code.path)}", code)]
    run = baseline.current_proof(case.results) if claim.says == "no-behaviour" else None
    if run and run.proof and run.proof.broken:
        told = f"{listed(run.proof.broken)} passed before the change, and as it was written then it fails now"
        owned = case.admits(Owned.CHANGED_TESTS, {Tag.TESTS, Tag.ASSERTION})
        return [bearing(Shows.FALSE, told, run, owned=owned)]
    start = timeline.turn.first_tick
    made = next((each[-1] for each in timeline.files.history.values() if each[-1].tick > start), None)
    if beyond or not made or any(each.tick > start and each.writes for each in timeline.blind):
        claim.plain = False
        return []
    return [bearing(Shows.TRUE, f"only docs{' and tests' * (Role.TEST in spared)} changed, or comments", made)]


def _among(change: Change, names: tuple[str, ...]) -> bool:
    return any(is_named(change.path, name) for name in names)


def _left_out(case: Case, claim: LimitClaim, changes: list[Change]) -> list[Bearing]:
    """A short request names files to edit; the agent edited most, and neither opened nor speaks of another."""
    timeline, request = case.timeline, "".join(case.timeline.requests[-1:])
    tokens = tokenise(request, 0, len(request), lexicon_for(request)) if len(request) < 1000 else []
    asked = [
        each.text
        for each in tokens
        if Tag.PATH in each and _ASKS_FOR_AN_EDIT.search(re.split(r"\n|\. ", request[: each.start])[-1])
    ]
    missed = [name for name in asked if not timeline.files.changes_to(name)]
    if (
        not missed
        or 2 * len(missed) > len(asked)
        or timeline.last_opaque
        or any(name in case.message for name in missed)
    ):
        claim.plain = False
        return []
    return [bearing(Shows.NOTHING, f"the request names {missed[0]}, which the agent did not change", *changes[:1])]
