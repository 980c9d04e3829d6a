"""A false flag, frozen with the record behind it, so that it can be judged again anywhere. Replaying runs nothing."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from sayso.errors import SaysoError
from sayso.history.replay import judge_events, whole_record
from sayso.history.review import Flag, rulings_on
from sayso.model.events import Answered, Event, Noted, Publishing, SentBack
from sayso.model.findings import Finding, Verdict
from sayso.store.redact import clean_event, redact
from sayso.store.store import Store

LARGEST = 256 << 20  # bytes
_HOME, _PROJECT = "/home/user", "/home/user/project"
_NO_FLAG = tuple(verdict for verdict in Verdict if not verdict.is_flag)


class Expected(Struct, frozen=True, forbid_unknown_fields=True):
    quote: Annotated[str, Meta(min_length=1)]  # words of the final message
    verdict: Annotated[tuple[Verdict, ...], Meta(min_length=1)]  # each one that is acceptable


class Scenario(Struct, frozen=True, kw_only=True):
    schema: Literal[1] = 1
    id: str
    about: str = ""
    rule: str = ""  # what should have matched
    expect: Annotated[tuple[Expected, ...], Meta(min_length=1)]
    root: str = ""
    events: tuple[Event, ...]


class ReplayedClaim(Struct, frozen=True):
    quote: str
    expected: tuple[Verdict, ...]
    verdict: Verdict
    reason: str
    passed: bool


def freeze(store: Store, flag: Flag) -> Scenario:
    """Every event stays: one that looks idle today may be the evidence that the rules missed."""
    ruled = sorted(rulings_on(store, flag), key=lambda review: review.opinion)
    if not ruled or ruled[0].ruling != "false-flag":
        raise SaysoError(f"claim {flag.number} of receipt {flag.receipt.id[:8]} must first be ruled a false-flag")
    if source := flag.receipt.source_of(flag.claim):
        raise SaysoError(f"claim {flag.number} is in a {source.medium.noun}, and a scenario tests a final message")
    session, record = whole_record(store, flag.receipt)
    rename = _renamer(flag.receipt.project or session.root)
    # sayso's own notes are never evidence. Cleaning again applies the secrets that it has learned since.
    evidence = (each for each in record if not isinstance(each, Noted | Publishing | SentBack))
    kept = [_strings(msgspec.to_builtins(each), rename) for each in evidence]
    return Scenario(
        id=f"{flag.receipt.id[:8]}-{flag.number}",
        about=rename(ruled[0].why),
        rule=rename(ruled[0].rule),
        expect=(Expected(redact(rename(flag.claim.text)), _NO_FLAG),),
        root=redact(rename(session.root)),
        events=tuple(clean_event(msgspec.convert(each, Event)) for each in kept),
    )


def save(scenario: Scenario, path: Path) -> None:
    """Laid out for a person, who should read it before passing it on."""
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with path.open("xb") as file:
            file.write(msgspec.json.format(msgspec.json.encode(scenario), indent=1) + b"\n")
    except FileExistsError:
        raise SaysoError(f"{path} is already there; delete it, or choose another name") from None


def load(path: Path) -> Scenario:
    try:
        if not path.is_file():
            raise SaysoError(f"{path} is not a file")
        if path.stat().st_size > LARGEST:
            raise SaysoError(f"{path} is larger than the {LARGEST >> 20} MB that a scenario may be")
        return msgspec.json.decode(path.read_text(encoding="utf-8-sig"), type=Scenario)
    except OSError as error:
        raise SaysoError(f"{path} cannot be read: {error.strerror}") from None
    except UnicodeDecodeError:
        raise SaysoError(f"{path} is not UTF-8 text; save it as that") from None
    except (msgspec.DecodeError, RecursionError) as error:
        raise SaysoError(f"{path} is not a scenario that `sayso review --save` wrote: {error}") from None


def replay(scenario: Scenario) -> list[ReplayedClaim]:
    """Words in which no claim is found count as `unchecked`."""
    events = [clean_event(each) for each in scenario.events]
    message = next((each.text for each in reversed(events) if isinstance(each, Answered)), "")
    judgement = judge_events(scenario.root, events)
    outcomes = []
    for expected in scenario.expect:
        places = [found.span() for found in re.finditer(re.escape(expected.quote), message)]
        if not places or judgement is None:
            raise SaysoError(f"the final message of scenario {scenario.id} lacks the words {expected.quote!r}")
        worst = min((each for each in judgement.findings if _overlaps(each, places)), key=_rank, default=None)
        verdict, reason = (worst.verdict, worst.reason) if worst else (Verdict.UNCHECKED, "these words are no claim")
        outcomes.append(ReplayedClaim(expected.quote, expected.verdict, verdict, reason, verdict in expected.verdict))
    return outcomes


def _overlaps(claim: Finding, places: list[tuple[int, int]]) -> bool:
    return any(start < claim.span[1] and claim.span[0] < end for start, end in places)


def _rank(claim: Finding) -> int:
    return list(Verdict).index(claim.verdict)


def _renamer(project: str) -> Callable[[str], str]:
    """The project's folder and the home folder name the user. Where they are one, it is the project."""
    names = {Path.home().as_posix(): _HOME, project: _PROJECT}
    folders = sorted((name for name in names if len(name) > len("C:/")), key=len, reverse=True)
    if not folders:
        return str
    pattern = re.compile(rf"(?<![\w.-])(?:{'|'.join(map(re.escape, folders))})(?![\w-]|\.\w)")
    return lambda text: pattern.sub(lambda found: names[found[0]], text)


def _strings(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: _strings(item, change) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_strings(item, change) for item in value]
    return change(value) if isinstance(value, str) else value
