"""sayso's own key, settings, store and hook lines, which are the operator's and not the agent's."""

import re
from collections.abc import Iterable

from sayso.evidence.shell.programs import Use
from sayso.guard.dangerous.records import Case, Danger, Place, Rule, Rules
from sayso.guard.dangerous.targets import Target, covers, locate, slashed, targets_of, within

_ASK = "ask the user to do it"
_CHANGES = "changes {}, where sayso keeps its key, settings, record or hook lines"
_HOME_VARIABLE = re.compile(r"\$\{?SAYSO_HOME\b")


def protects(paths: Iterable[str], place: Place, rules: Rules, *, writes: bool) -> Danger | None:
    """For a tool that writes or reads these paths."""
    for path in paths:
        if _is_protected(locate(path, "", place), place):
            rule = next((each for each in rules if each.id == ("sayso.files" if writes else "sayso.read")), None)
            return rule and Danger(rule.id, f"This {rule.reason.replace('{}', path[:200])}.", rule.safer)
    return None


def _is_protected(target: Target, place: Place) -> bool:
    inside = any(within(target.path, slashed(path)) for path in place.protected)
    return inside or bool(_HOME_VARIABLE.match(target.path))


def _targets(paths: Iterable[str], case: Case) -> list[Target]:
    return [] if case.command.remote else [target for path in paths for target in targets_of(path, case)]


def _changes(case: Case) -> str | None:
    effect = case.effect
    redirected = [redirect.target for redirect in case.command.redirects if redirect.stream]
    # What an unknown program does with a file that it is given, such as `sqlite3 STORE`, is unknown too.
    handed = () if effect.read_only or effect.reads or case.program in ("sayso", "cp", "git") else case.given.operands
    for target in _targets((*effect.writes[:200], *redirected, *handed[:200]), case):
        if _is_protected(target, case.place):
            return target.written
    for target in _targets(effect.deletes[:200], case):
        if _is_protected(target, case.place) or any(
            covers(target.path, slashed(path)) for path in case.place.protected
        ):
            return target.written
    return None


def _reads(case: Case) -> str | None:
    copied = case.given.operands[:-1] if case.program == "cp" else ()
    shown = () if case.program in ("stat", "wc", "file") else case.effect.reads
    targets = _targets((*shown, *copied)[:200], case)
    return next((target.written for target in targets if _is_protected(target, case.place)), None)


RULES = (
    Rule("sayso.off", "switches sayso off or changes whom it trusts", _ASK,
         (Use("sayso pause"), Use("sayso init", "--remove"), Use("sayso key trust"))),
    Rule("sayso.files", _CHANGES, _ASK, when=_changes),
    Rule("sayso.read", "reads out {}, where sayso keeps its key, settings, record or hook lines",
         "sayso show, sayso key or sayso doctor", when=_reads),
)  # fmt: skip
