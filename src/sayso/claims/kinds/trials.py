"""Claims to have tried the work out, with no check named: "I tested it", "verified in the browser".

No record can show that it went well, so these are never green. The record can show that nothing was run.
"""

import re
from collections.abc import Iterator

from sayso.claims.case import Case, bearings
from sayso.claims.claim import Claim
from sayso.claims.decide import Bearing, Shows, bearing
from sayso.claims.reading.sentences import Setting
from sayso.model.findings import Kind
from sayso.prose.clauses import Clause
from sayso.prose.tags import Tag

_BROWSER = r"in (?:the |a )?(?:browser|Chrome|Firefox|Safari|simulator|emulator)"
_HOW = rf"(?:manually|locally|by hand|end[- ]to[- ]end|thoroughly|{_BROWSER})"
_TRIED = re.compile(
    r"(?i)^(?:I(?:'ve| have)? )?(?:also |then |manually |thoroughly )*"
    rf"(?:(?:tested|tried|smoke-tested) (?:it|this|that|them|the (?:\w+ )?(?:fix|change|feature)s?)\b(?: {_HOW})?"
    rf"|(?:tested|verified|checked|confirmed)(?: it| this| the \w+)? {_HOW}"
    r"|(?:verified|confirmed) (?:that )?(?:it|this|the \w+) (?:now )?works)"
)
_OPENS_A_PAGE = re.compile(
    r"(?i)browser|playwright|puppeteer|cypress|chrom|firefox|selenium|screenshot|simctl|adb|preview|computer|open "
)


class TrialClaim(Claim):
    in_a_browser: bool

    @property
    def kind(self) -> Kind:
        return Kind.COMMAND


def read(clause: Clause, setting: Setting) -> Iterator[Claim]:
    found = _TRIED.search(setting.text(clause)) if Tag.RAN in clause and setting.own and not clause.historic else None
    if found:
        yield TrialClaim(clause.span, bool(re.search(_BROWSER, found[0])))


@bearings.register
def _(claim: TrialClaim, case: Case) -> list[Bearing]:
    timeline = case.timeline
    since = min((change.tick for change in case.results.latest_work), default=None)
    tried = [
        act for act in case.acts() if act.opaque or act.verb in ("request", "tool") or act.command.startswith("docker")
    ]
    runs = [
        run
        for run in timeline.every_run()
        if not claim.in_a_browser or _OPENS_A_PAGE.search(f"{run.runner} {run.command}")
    ]
    if since is None or tried or runs or any(_OPENS_A_PAGE.search(act.command) for act in case.acts()):
        claim.plain = False
        return []
    return [
        bearing(Shows.NOTHING, f"nothing {'opened a browser' if claim.in_a_browser else 'was run'} in this session")
    ]
