"""Claims that a package was installed. The last attempt at that package counts."""

import re

from sayso.claims.case import Case, Ruling, failed, unchecked, unverified, verified
from sayso.claims.claim import InstallClaim
from sayso.evidence.runners.records import Purpose
from sayso.evidence.runs import Outcome


def judge(case: Case, claim: InstallClaim) -> Ruling:
    timeline = case.timeline
    runs = timeline.runs(Purpose.INSTALL)
    names = [re.split(r"(?<=.)[@=<>~ \[]", package, maxsplit=1)[0].lower() for package in claim.packages]
    named = [run for run in runs if any(name in run.command.lower() for name in names)]
    run = next(iter(named or [run for run in runs if not names or not run.invocation.packages]), None)
    if run is None:
        others = any("install" in act.command or act.opaque for act in timeline.commands) or bool(
            runs and not claim.packages
        )
        if others or not claim.firm or not names:
            return unchecked("no installer that sayso knows shows this")
        return unverified(f"no command installed {names[0]}")
    if run.outcome is Outcome.PASSED:
        if (
            names
            and not named
            and not any(
                next(texts.holding(names[0], "written", "output"), None) for texts in (timeline.written, timeline.seen)
            )
        ):
            return unchecked(f"{run.name} succeeded, but does not show {names[0]}", run)
        return verified(f"{run.name} succeeded", run)
    if (
        run.outcome is Outcome.FAILED
        and (claim.firm or (named and not case.reading.admits_failure))
        and not any(
            act.opaque and act.ok and act.tick > run.tick and "install" in act.command for act in timeline.commands
        )
    ):
        return failed(run)
    return unchecked(f"{run.name} shows no plain result", run)
