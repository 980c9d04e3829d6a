"""sayso's own key, settings, store and hook lines, which are the operator's and not the agent's.

Changing any of them is dangerous. Of reading them only the key is: the rest is there to be looked at.
"""

import re
from collections.abc import Iterable

from sayso.evidence.shell.arguments import names
from sayso.evidence.shell.programs import Use
from sayso.guard.dangerous.records import Danger, Place, PlacedCommand, Rule, Rules
from sayso.guard.dangerous.targets import Target, covers, locate, slashed, targets_of, within

_ASK = "ask the user to do it"
_CHANGES = "changes {}, where sayso keeps its key, settings, record or hook lines"
_HOME_VARIABLE = re.compile(r"^\$(?:SAYSO_HOME\b|\{SAYSO_HOME\b[^}]*\})")
_COPIERS = names("cp rsync scp")
_READERS = _COPIERS | names("cat head tail less more bat grep rg sed awk strings xxd od base64 openssl tar zip")


def protects(paths: Iterable[str], place: Place, rules: Rules, *, writes: bool) -> Danger | None:
    """For a tool that writes or reads these paths."""
    for path in paths:
        if (_is_protected if writes else _is_key)(locate(path, "", place), place):
            rule = next((each for each in rules if each.id == ("sayso.files" if writes else "sayso.read")), None)
            return Danger(rule.id, f"This {rule.reason.replace('{}', path[:200])}.", rule.safer) if rule else None
    return None


def _is_protected(target: Target, place: Place) -> bool:
    inside = any(within(name, slashed(path)) for name in _names(target, place) for path in place.protected)
    return inside or bool(_HOME_VARIABLE.match(target.path))


def _is_key(target: Target, place: Place) -> bool:
    """The signing key, or a folder or glob in sayso's home that takes it in."""
    own = slashed(place.own)
    paths = (_HOME_VARIABLE.sub(lambda _: own, name) for name in _names(target, place))
    return any(within(path, own) and covers(path, slashed(place.key)) for path in paths)


def _names(target: Target, place: Place) -> set[str]:
    """A link is protected as what it leads to."""
    return {target.path, *(real for entry, real in place.names.values() if entry == target.path)}


def _targets(paths: Iterable[str], case: PlacedCommand) -> list[Target]:
    return [] if case.command.remote else [target for path in paths for target in targets_of(path, case)]


def _changes(case: PlacedCommand) -> str | None:
    effect = case.effect
    redirected = [redirect.target for redirect in case.command.redirects if redirect.stream]
    # What an unknown program does with a file that it is given, such as `sqlite3 STORE`, is unknown too.
    known = effect.read_only or effect.reads or case.program in ("sayso", "git", "json.tool", "tar", "zip")
    handed = () if known or case.given.has("-readonly", "--readonly") else case.given.operands
    handed = handed[-1:] if case.program in _COPIERS else handed
    for target in _targets((*effect.writes[:200], *redirected, *handed[:200]), case):
        if _is_protected(target, case.place):
            return target.written
    for target in _targets(effect.deletes[:200], case):
        if _is_protected(target, case.place) or any(
            covers(target.path, slashed(path)) for path in case.place.protected
        ):
            return target.written
    return None


def _reads(case: PlacedCommand) -> str | None:
    shown = () if case.program in ("stat", "wc", "file") else case.effect.reads
    targets = _targets((*shown, *(case.given.operands if case.program in _READERS else ()))[:200], case)
    return next((target.written for target in targets if _is_key(target, case.place)), None)


RULES = (
    Rule("sayso.off", "switches sayso off or changes whom it trusts", _ASK,
         (Use("sayso pause"), Use("sayso init", "--remove"), Use("sayso key trust"))),
    Rule("sayso.files", _CHANGES, _ASK, when=_changes),
    Rule("sayso.read", "reads out {}, which holds the key that signs sayso's receipts",
         "sayso key, which shows the public half", when=_reads),
)  # fmt: skip
