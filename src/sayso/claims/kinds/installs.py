"""Claims that a package was installed. The last attempt at that package counts."""

import re
from collections.abc import Iterator

from sayso.claims.case import Case, bearings
from sayso.claims.claim import Claim
from sayso.claims.decide import Bearing, Shows, bearing
from sayso.claims.reading.admissions import Owned
from sayso.claims.reading.deeds import denied
from sayso.claims.reading.sentences import PLACING, Setting
from sayso.evidence.runners.records import Purpose
from sayso.evidence.runs import Outcome, Run
from sayso.model.findings import Kind
from sayso.prose.clauses import Clause
from sayso.prose.tags import Tag
from sayso.prose.tokens import Token


class InstallClaim(Claim):
    packages: tuple[str, ...]

    @property
    def kind(self) -> Kind:
        return Kind.INSTALL


def read(clause: Clause, setting: Setting) -> Iterator[Claim]:
    at = clause.find(Tag.INSTALLED)
    if at is None or clause.historic or denied(clause, setting.loose):
        return
    active = setting.active(clause, at)
    named = clause.tokens if setting.loose else clause.tokens[at + 1 :] if active else clause.tokens[:at]
    yield InstallClaim(clause.span, _packages(named, active, setting.loose), plain=active or Tag.PASS in clause)


def _packages(named: list[Token], active: bool, loose: bool) -> tuple[str, ...]:
    stop = next((place for place, token in enumerate(named) if active and token.tags & PLACING), len(named))
    packages = [token.text for token in named[:stop] if Tag.CODE in token and Tag.PATH not in token]
    words = [token.text for token in named[:stop] if (not token.tags and not loose) or Tag.RUNNER in token]
    if not packages and len(words) == 1 and not words[0].startswith(("dep", "package", "requirement")):
        packages = words
    if any(Tag.TO in token for token in named[stop : stop + 1]):
        packages = []  # "installed it to `~/bin`" may be a plain copy
    return tuple(packages)


@bearings.register
def _(claim: InstallClaim, case: Case) -> list[Bearing]:
    timeline = case.timeline
    runs = timeline.runs(Purpose.INSTALL)
    names = [re.split(r"(?<=.)[@=<>~ \[]", package, maxsplit=1)[0].lower() for package in claim.packages]
    named = [run for run in runs if any(name in run.command.lower() for name in names)]
    run = next(iter(named or [run for run in runs if not names or not run.invocation.packages]), None)
    if run is None:
        others = any(act.opaque or "install" in act.command for act in timeline.commands)
        return [bearing(Shows.UNCLEAR if others or not names else Shows.NOTHING, "no installer is seen to install it")]
    if run.outcome is Outcome.PASSED:
        return [_succeeded(case, run, "" if named else next(iter(names), ""))]
    if run.outcome is not Outcome.FAILED or _tried_again(case, run):
        return [bearing(Shows.UNCLEAR, f"{run.name} shows no plain result", run)]
    claim.plain |= bool(named)
    return [
        bearing(
            Shows.FALSE,
            f"{run.name} failed: {run.line}",
            run,
            owned=case.admits(Owned.FAILURE, {Tag.INSTALLED}, run.command),
        )
    ]


def _succeeded(case: Case, run: Run, unnamed: str) -> Bearing:
    """`unnamed` is a package of the claim that the command does not name."""
    texts = (case.timeline.written, case.timeline.seen)
    if unnamed and not any(any(each.holding(unnamed, "written", "output")) for each in texts):
        return bearing(Shows.UNCLEAR, f"{run.name} succeeded, but does not show {unnamed}", run)
    return bearing(Shows.TRUE, f"{run.name} succeeded", run)


def _tried_again(case: Case, run: Run) -> bool:
    return any(
        act.opaque and act.ok and act.tick > run.tick and "install" in act.command for act in case.timeline.commands
    )
