"""Claims that an address answers with some status, or that a service is up.

The requests made since the last change count. A claim is plain only if it says that one was made: "`/health` returns
200" may just describe the code.
"""

import re
from collections.abc import Iterator

from sayso.claims.case import Case, bearings
from sayso.claims.claim import Claim
from sayso.claims.decide import Bearing, Shows, bearing
from sayso.claims.reading.admissions import Owned
from sayso.claims.reading.sentences import Setting
from sayso.evidence.acts import Act
from sayso.evidence.runners.rows import word_set
from sayso.evidence.sightings import statuses_of, was_refused
from sayso.evidence.source import Role
from sayso.model.findings import Kind
from sayso.prose.clauses import Clause
from sayso.prose.tags import Tag

_STATUSES = word_set("200 201 202 204 301 302 304 307 308 400 401 403 404 405 409 410 413 415 422 429")
_PAST = ("returned", "responded", "got", "answered", "gave", "came back")
_ADDRESS = re.compile(r"(?:^|\s)((?:https?://|localhost|127\.0\.0\.1)[^\s'\"]*|/[\w/{}:.?=&<>-]*)")
_LISTS = r"(?:docker|podman)\S* (?:\S+ ){0,4}ps\b|kubectl (?:\S+ ){0,4}get (?:pods?|po)\b|systemctl (?:\S+ )?status"
_UP = r"\bUp (?:\d|About|Less)|\(healthy\)|\b[Rr]unning\b"
_DOWN = r"\b[Ee]xited \([1-9]|Restarting \(|\(unhealthy\)|BackOff\b|\s(?:Error|OOMKilled)\s|Active: (?:failed|inactive)"


class ServiceClaim(Claim):
    address: str  # a URL or its path; empty for "it"
    status: int | None  # None for "is up"

    @property
    def kind(self) -> Kind:
        return Kind.SERVICE


def read(clause: Clause, setting: Setting) -> Iterator[Claim]:
    if clause.historic or Tag.FAIL in clause or set(clause.texts(Tag.NOT)) - {"without"}:
        return
    for at, token in enumerate(clause.tokens if clause.tags & {Tag.NUMBER, Tag.CODE} else ()):
        if token.text[:3] in _STATUSES and (claim := _status_at(clause, at, setting)):
            yield claim
            return
    server, up = clause.find(Tag.SERVER), clause.find(Tag.UP)
    if server is not None and up is not None and server < up and Tag.IS in clause and clause.unknown_words <= 2:
        yield ServiceClaim(clause.span, _address(clause), None, plain=False)


def _status_at(clause: Clause, at: int, setting: Setting) -> ServiceClaim | None:
    tokens, label = clause.tokens, setting.label
    code, after = tokens[at].text.partition(" ")[0], tokens[at + 1 : at + 2]
    if code not in _STATUSES or any(each.tags & {Tag.UNIT, Tag.TESTS} for each in after):
        return None
    labelled = label if label and at == 0 and _address(label) else None
    returned = any(Tag.RETURNS in each for each in tokens[max(at - 3, 0) : at])
    if not (labelled or returned or any(each.text == "ok" for each in after)):
        return None
    tried = any(each.tags & {Tag.RAN, Tag.PROOF, Tag.TICK} for each in setting.sentence) or "curl" in setting.text()
    address = next(filter(None, map(_address, setting.sentence[setting.place :: -1])), "")
    plain = tried or any(each.text in _PAST for each in tokens)
    return ServiceClaim(((labelled or clause).start, clause.end), address, int(code), plain=plain)


def _address(clause: Clause) -> str:
    for token in clause.tokens:
        if token.tags & {Tag.URL, Tag.CODE} and Tag.PATH not in token and (found := _ADDRESS.search(token.text)):
            return found[1]
    return ""


@bearings.register
def _(claim: ServiceClaim, case: Case) -> list[Bearing]:
    timeline = case.timeline
    path = re.sub(r"^(?:https?://)?[^/]*", "", claim.address).partition("?")[0]
    path = re.split(r"[{:<]", path)[0] if len(path) > 1 else claim.address.removeprefix("http://").rstrip("/")
    requests = [act for act in case.acts("request") if path in f"{act.command} {act.args}"]
    if claim.status is None and (listed := _listed(case, claim, requests)):
        return [listed]
    if not requests:
        tested = any(run.settled for run in timeline.every_run()) and "curl" not in case.message
        hidden = tested or timeline.last_opaque or case.acts("request", "tool")
        return [
            bearing(
                Shows.UNCLEAR if hidden else Shows.NOTHING,
                f"no request{f' to {claim.address}' * bool(claim.address)} is in the record",
            )
        ]
    last = requests[0]
    if any(act.tick > last.tick and "$" in act.command for act in case.acts("request")):
        return [bearing(Shows.UNCLEAR, "a later request, whose address is in a variable, may bear on this")]
    return [_answer(case, claim, requests)]


def _answer(case: Case, claim: ServiceClaim, requests: list[Act]) -> Bearing:
    results, last = case.results, requests[0]
    change = next(
        (each for each in results.changed_since(last.tick) if results.project.role(each.path) is Role.CODE), None
    )
    current = [act for act in requests if not any(each.tick < last.tick for each in results.changed_since(act.tick))]
    match = next(
        (
            act
            for act in current
            if any(claim.status == each or (not claim.status and 0 < each < 400) for each in statuses_of(act))
        ),
        None,
    )
    if change and claim.status:
        told = f"{case.timeline.shown(change.path)} changed after {last.name}"
        return bearing(Shows.OUTDATED if match else Shows.UNCLEAR, told, last, change)
    if match and (claim.status or match is last):
        return bearing(Shows.TRUE, f"{match.name} got {claim.status or 'an answer'}", match)
    return _other_answer(case, claim, requests)


def _other_answer(case: Case, claim: ServiceClaim, requests: list[Act]) -> Bearing:
    """A claim about an error status may describe a case that the request did not try."""
    last, statuses = requests[0], statuses_of(requests[0])
    broken = was_refused(last) or (
        statuses and statuses[-1] >= (400 if claim.status else 500) and (claim.status or 0) < 300
    )
    if broken or (statuses and claim.status and (claim.status < 400 or len(requests) == 1)):
        claim.plain |= bool(broken)
        return bearing(
            Shows.FALSE, f"{last.name} got {statuses[-1] if any(statuses) else 'no answer'}", last, owned=_owned(case)
        )
    return bearing(Shows.UNCLEAR, f"{last.name} does not show that status", last)


def _owned(case: Case) -> bool:
    return case.admits(Owned.FAILURE, {Tag.SERVER})


def _listed(case: Case, claim: ServiceClaim, requests: list[Act]) -> Bearing | None:
    """By the latest list of containers, pods or units: the lines that the claim names, or else all of them."""
    words = re.findall(r"[\w-]{2,}", case.message[slice(*claim.span)].lower())
    every = "all" in words or "both" in words  # one answer does not speak for them all
    since = requests[0].tick if requests and not every else 0
    acts = case.acts()
    act = next((each for each in acts if each.tick > since and re.match(_LISTS, each.command)), None)
    if not act or not (lines := _lines_meant(act, words)):
        return None
    down = [line for line in lines if re.search(_DOWN, line)]
    if not down:
        return bearing(Shows.TRUE, f"{act.name} shows it as up", act)
    restarted = any(
        each.tick > act.tick and re.search(r"\b(?:up|start|restart|apply|run)\b", each.command) for each in acts
    )
    if (len(down) < len(lines) and not every) or restarted or _owned(case):
        return bearing(Shows.UNCLEAR, f"{act.name} does not settle this", act)
    claim.plain = True
    return bearing(Shows.FALSE, f"{act.name} shows that it is not: {' '.join(down[0].split())[:100]}", act)


def _lines_meant(act: Act, words: list[str]) -> list[str]:
    lines = [line for line in act.output.split("\n") if re.search(f"{_UP}|{_DOWN}", line)]
    names = set(words) - {"up", "running", "healthy"}
    return [line for line in lines if names.intersection(re.split(r"[\s_.-]", line.lower())[:4])] or lines
