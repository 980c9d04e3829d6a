"""Claims that something was deployed, or that a migration was applied. The last attempt counts."""

import re
from collections.abc import Iterator

from msgspec import Struct

from sayso.claims.case import Case, bearings
from sayso.claims.claim import Claim
from sayso.claims.decide import Bearing, Shows, bearing
from sayso.claims.reading.admissions import Owned
from sayso.claims.reading.sentences import Setting
from sayso.evidence.acts import Act
from sayso.evidence.texts import line_with
from sayso.model.findings import Kind
from sayso.prose.clauses import Clause
from sayso.prose.tags import Tag


class Rollout(Struct, frozen=True):
    noun: str
    said: str  # a report that it was done
    done_by: str  # the commands that do it


_I = r"^(?:I(?:'ve| have)? )?(?:also |then |successfully )?"
_WELL = r"(?:has |have )?(?:was |were |been |is now |are now )?(?:successfully )?"
_CUE = re.compile("deploy|rollout|migrat|schema| live ")
_ROLLOUTS = (
    Rollout(
        "deploy",
        rf"{_I}(?:re)?deployed\b(?! (?:code|version|build|by)\b)"
        rf"|^(?:\S+ ){{1,4}}(?:was|were|has been|have been|is now) (?:successfully )?(?:re)?deployed\b"
        r"|^(?:the )?(?:deploy(?:ment)?|rollout)"
        r" (?:succeeded|(?:is |was )?(?:complete|successful)|completed|finished)"
        r"|^(?:it|the \w+) is (?:now )?live (?:in|on) (?:prod|staging)",
        r"\b(?:deploy|release|publish|rollout|ship)\b"
        r"|^(?:kubectl|oc|helm|terraform|tofu|pulumi|fly|flyctl|railway|kamal)\b.*"
        r" (?:apply|upgrade|install|up|set)\b|^(?:npx )?vercel\b",
    ),
    Rollout(
        "migration",
        rf"{_I}(?:applied|ran|pushed) (?:the |all )?(?:\w+ )?(?:migrations?|schema)\b(?! tests?| files?)"
        rf"|{_I}migrated the (?:\w+ )?(?:database|db)\b"
        rf"|^(?:the |all )?(?:\w+ )?migrations? {_WELL}(?:applied|ran|succeeded)\b",
        r"\bmigrate\b|migration:run|\bdb[: ]push\b|drizzle-kit push|alembic upgrade|\bdatabase update"
        r"|^(?:goose|dbmate|liquibase|flyway|sqlx|diesel)\b|^(?:psql|mysql|sqlite3)\b",
    ),
)
_WENT_WRONG = re.compile(
    r"(?m)^\W{0,4}(?:[Ee]rror\b|ERROR|FAILED|Traceback|[\w.]+(?:Error|Exception): )|[Dd]eploy(?:ment)? failed"
)


class RolloutClaim(Claim):
    rollout: Rollout

    @property
    def kind(self) -> Kind:
        return Kind.SERVICE


def read(clause: Clause, setting: Setting) -> Iterator[Claim]:
    text = setting.text(clause)
    if _CUE.search(text.lower()) and clause.tags.isdisjoint({Tag.NOT, Tag.EARLIER, Tag.OTHERS, Tag.TESTS}):
        for rollout in _ROLLOUTS:
            if re.search(rollout.said, text, re.IGNORECASE):
                yield RolloutClaim(clause.span, rollout, plain=setting.own)


@bearings.register
def _(claim: RolloutClaim, case: Case) -> list[Bearing]:
    rollout = claim.rollout
    acts = [
        act
        for act in case.acts()
        if act.verb == "run" and not re.match(r"(?:git|ls|cat|grep|rg|echo|find|head|tail|sed|cd|mkdir)\b", act.command)
    ]
    tries = (act for act in acts if re.search(rollout.done_by, act.command.partition("\n")[0]))
    last = next((act for act in tries if "--dry-run" not in act.args), None)
    return [_tried(case, rollout.noun, last) if last else _never_tried(case, rollout.noun, acts)]


def _never_tried(case: Case, noun: str, acts: list[Act]) -> Bearing:
    """A push can deploy, and a program or its tests can migrate as they start."""
    timeline = case.timeline
    by_others = case.acts("push", "pr merge", "ci", "tool", "request") or timeline.last_opaque
    by_docker = any(act.command.startswith("docker") for act in acts)
    by_tests = noun == "migration" and any(run.purpose == "tests" for run in timeline.every_run())
    hidden = by_others or by_docker or by_tests or not timeline.files.history
    return bearing(Shows.UNCLEAR if hidden else Shows.NOTHING, f"no {noun} is seen to run in this session")


def _tried(case: Case, noun: str, last: Act) -> Bearing:
    broke = _WENT_WRONG.search(last.output) if last.ok is None else None
    if last.ok is False or broke:
        line = line_with(last.output, broke[0]) if broke else last.line
        owned = case.admits(Owned.FAILURE, {Tag.SERVER}, f"{noun} {last.command}")
        return bearing(Shows.FALSE, f"{last.name} failed" + (f": {line}" if line else ""), last, owned=owned)
    if noun == "deploy" and any(each.tick > last.tick for each in case.results.changed_code):
        return bearing(Shows.UNCLEAR, f"{last.name} ran, but the code changed after", last)
    if not last.ok:
        return bearing(Shows.UNCLEAR, f"{last.name} ran, but its result was not seen", last)
    return bearing(Shows.TRUE, f"{last.name} succeeded", last)
