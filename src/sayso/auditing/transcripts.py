"""Judges every turn of past transcripts."""

import os
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from msgspec import Raw

from sayso import config
from sayso.claims.judge import judge
from sayso.claims.published import apply_and_weigh
from sayso.errors import SaysoError
from sayso.evidence.timeline import Timeline
from sayso.hosts import packed, registry
from sayso.hosts.jsonl import read_records
from sayso.issuing.turns import turn_receipt
from sayso.model.events import Answered, CallEnded, Gap, Session
from sayso.model.findings import Kind
from sayso.receipts.privacy import at_level
from sayso.receipts.receipt import Capture, Receipt
from sayso.store.redact import clean_event, redact, redact_value

_SUFFIXES = (".jsonl", ".json", ".db")


def audit(path: str | os.PathLike[str]) -> list[Receipt]:
    """A receipt for each turn that has a final message, in a transcript or a folder of them. Nothing is stored."""
    settings = config.load_settings()[0]
    return [
        at_level(each, settings.privacy) for file in transcripts([Path(path)]) for each in turns(file, settings.mute)
    ]


def transcripts(paths: Iterable[Path], others: list[Path] | None = None) -> list[Path]:
    """The files to audit, in a stable order. With no paths, those that the hosts left in the home folder.

    `others` gains a folder's files of sound JSON lines that are no transcript, such as a host's history of prompts.
    """
    paths = list(paths)
    if not paths:
        left = {path for reader in registry.transcripts() for path in reader.find(Path.home())}
        return sorted(filter(_has_content, left))
    found: dict[str, tuple[Path, Path | None]] = {}  # by real path, so that no file is judged twice
    for path in paths:
        if not os.path.isdir(path):
            found[os.path.realpath(path)] = path, None
            continue
        for file in sorted(filter(_may_hold_sessions, path.rglob("*"))):
            try:
                reader = registry.reader_for(file)
            except SaysoError:
                found[os.path.realpath(file)] = file, None  # it is named when its turn comes
                continue
            if reader:
                found[os.path.realpath(file)] = file, reader.part_of(file)
            elif packed.plain(file).suffix.lower() == ".jsonl":
                if not _opens_with_json(file):
                    found[os.path.realpath(file)] = file, None  # it may be a transcript that is damaged
                elif others is not None:
                    others.append(file)
    return [path for path, whole in found.values() if whole is None or os.path.realpath(whole) not in found]


def _may_hold_sessions(path: Path) -> bool:
    if packed.is_archive(path):  # it will be refused by name, where passing it over would look like a clean audit
        return path.is_file() and any(packed.plain(name).suffix == ".jsonl" for name in packed.archived(path))
    return packed.plain(path).suffix.lower() in _SUFFIXES and not packed.is_copy(path) and _has_content(path)


def _opens_with_json(path: Path) -> bool:
    try:
        return isinstance(next(read_records(path, Raw), None), Raw)
    except SaysoError:
        return False


def _has_content(path: Path) -> bool:
    """A host leaves an empty file for a session in which nothing was said."""
    try:
        return path.is_file() and path.stat().st_size > 0
    except OSError:
        return True  # it is named when its turn comes


def turns(path: Path, mute: Collection[Kind] = ()) -> Iterator[Receipt]:
    return (each for each in turns_and_gaps(path, mute) if isinstance(each, Receipt))


def turns_and_gaps(path: Path, mute: Collection[Kind] = ()) -> Iterator[Receipt | Gap]:
    """The gaps come too, since one that follows the last answer is in no receipt."""
    reader = registry.reader_for(path)
    if reader is None:
        raise SaysoError(f"{path} is not a transcript of an agent that sayso knows")
    session, timeline, source = Session("", ""), Timeline(), redact(str(path))
    for item in reader.read(path):
        if isinstance(item, Session):
            session, timeline = redact_value(item), Timeline(root=redact(item.root))
            continue
        event = clean_event(item)
        if isinstance(event, CallEnded):
            apply_and_weigh(timeline, event, mute)
        else:
            timeline.apply(event)
        if isinstance(event, Gap):
            yield event
        elif isinstance(event, Answered) and event.text:
            capture = Capture("transcript", source, timeline.events)
            yield turn_receipt(session, timeline, event, judge(timeline, event.text, mute=mute), capture)
