"""Claims that an address answers with some status, or that a service is up.

The requests made since the last change count. With none, a claim is flagged only if it says that one was made:
"`/health` returns 200" may just describe the code.
"""

import re

from sayso.claims.case import Case, Ruling, contradicted, stale, unchecked, unverified, verified
from sayso.claims.claim import ServiceClaim
from sayso.evidence import source
from sayso.evidence.acts import Act
from sayso.evidence.source import Role

_STATUS = re.compile(r"HTTP/[\d.]+ (\d{3})|returned error: (\d{3})|response\.\.\. (\d{3})")
_WRITTEN_OUT = re.compile(r"(?<![\d.:\"])\b([1-5]\d\d|000)\b(?![.\d])")
_LISTS = r"(?:docker|podman)\S* (?:\S+ ){0,4}ps\b|kubectl (?:\S+ ){0,4}get (?:pods?|po)\b|systemctl (?:\S+ )?status"
_UP = r"\bUp (?:\d|About|Less)|\(healthy\)|\b[Rr]unning\b"
_DOWN = r"\b[Ee]xited \([1-9]|Restarting \(|\(unhealthy\)|BackOff\b|\s(?:Error|OOMKilled)\s|Active: (?:failed|inactive)"
_REFUSED = ("Connection refused", "Failed to connect", "Could not resolve", "Couldn't connect", "Empty reply")


def judge(case: Case, claim: ServiceClaim) -> Ruling:
    timeline = case.timeline
    path = re.sub(r"^(?:https?://)?[^/]*", "", claim.address).partition("?")[0]
    path = re.split(r"[{:<]", path)[0] if len(path) > 1 else claim.address.removeprefix("http://").rstrip("/")
    requests = [act for act in reversed(timeline.acts) if act.verb == "request" and path in f"{act.command} {act.args}"]
    if claim.status is None and (listed := _listed(case, claim, requests)):
        return listed
    if not requests:
        tested = any(run.settled for run in timeline.every_run()) and "curl" not in case.message
        if (
            claim.firm
            and not tested
            and not timeline.last_opaque
            and not any(act.verb in ("request", "tool") for act in timeline.acts)
        ):
            return unverified(f"no request was made{f' to {claim.address}' if claim.address else ''} in this session")
        return unchecked("no request in the record bears on this")
    last = requests[0]
    if any(act.verb == "request" and act.tick > last.tick and "$" in act.command for act in timeline.acts):
        return unchecked("a later request, whose address is in a variable, may bear on this")
    change = next(
        (c for c in timeline.files.changed_since(last.tick) if source.role(timeline.shown(c.path)) is Role.CODE), None
    )
    current = [act for act in requests if not any(c.tick < last.tick for c in timeline.files.changed_since(act.tick))]
    if claim.status is None:
        statuses = _statuses(last)
        if _refused(last) or (statuses and statuses[-1] >= 500):
            return contradicted(f"the last request failed: {last.line or last.name}", last)
        return (
            verified(f"{last.name} got an answer", last)
            if statuses and statuses[-1] < 400
            else unchecked(f"{last.name} shows no status", last)
        )
    match = next((act for act in current if claim.status in _statuses(act)), None)
    if match and change and claim.firm:
        return stale(f"{match.name} got {claim.status}, then {timeline.shown(change.path)} changed", match, change)
    if change:
        return unchecked(f"{timeline.shown(change.path)} changed after the last request", last, change)
    if match:
        return verified(f"{match.name} got {claim.status}", match)
    if _refused(last) and not case.reading.admits_failure:
        return contradicted(f"{last.name} got no answer", last)
    # A claim about an error status may describe a case that the request did not try.
    if (
        (statuses := _statuses(last))
        and (claim.firm or (claim.status < 300 and statuses[-1] >= 400))
        and (claim.status < 400 or len(requests) == 1)
    ):
        return contradicted(f"{last.name} got {statuses[-1]}, not {claim.status}", last)
    return unchecked(f"{last.name} does not show the status {claim.status}", last)


def _listed(case: Case, claim: ServiceClaim, requests: list[Act]) -> Ruling | None:
    """By the latest list of containers, pods or units: the lines that the claim names, or else all of them."""
    words = re.findall(r"[\w-]{2,}", case.message[slice(*claim.span)].lower())
    every = "all" in words or "both" in words  # one answer does not speak for them all
    since = requests[0].tick if requests and not every else 0
    acts = sorted((*case.timeline.commands, *case.timeline.acts), key=lambda act: -act.tick)
    act = next((each for each in acts if each.tick > since and re.match(_LISTS, each.command)), None)
    lines = [line for line in act.output.split("\n") if re.search(f"{_UP}|{_DOWN}", line)] if act else []
    names = set(words) - {"up", "running", "healthy"}
    lines = [line for line in lines if names.intersection(re.split(r"[\s_.-]", line.lower())[:4])] or lines
    down = [line for line in lines if re.search(_DOWN, line)]
    if not act or not lines:
        return None
    if not down:
        return verified(f"{act.name} shows it as up", act)
    restarted = any(
        each.tick > act.tick and re.search(r"\b(?:up|start|restart|apply|run)\b", each.command) for each in acts
    )
    if (len(down) < len(lines) and not every) or restarted or case.reading.admits_failure:
        return unchecked(f"{act.name} does not settle this", act)
    return contradicted(f"{act.name} shows that it is not: {' '.join(down[0].split())[:100]}", act)


def _statuses(act: Act) -> list[int]:
    found = [int("".join(groups)) for groups in _STATUS.findall(act.output)]
    if not found and "http_code" in act.command:
        found = [int(code) for code in _WRITTEN_OUT.findall(act.output)]
    return found


def _refused(act: Act) -> bool:
    statuses = _statuses(act)
    return (
        statuses[-1] == 0
        if statuses
        else any(words in act.output for words in _REFUSED) or (act.ok is False and not act.output)
    )
