"""Judges every turn of past transcripts."""

import os
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from sayso import config
from sayso.claims.judge import judge
from sayso.engine.turns import turn_receipt
from sayso.errors import SaysoError
from sayso.evidence.timeline import Timeline
from sayso.hosts import registry
from sayso.model.events import Answered, Session
from sayso.model.findings import Kind
from sayso.receipts.privacy import at_level
from sayso.receipts.receipt import Capture, Receipt
from sayso.store.redact import clean_event

_SUFFIXES = (".jsonl", ".json", ".db")


def audit(path: str | os.PathLike[str]) -> list[Receipt]:
    """A receipt for each turn that has a final message, in a transcript or a folder of them. Nothing is stored."""
    settings = config.load_settings()[0]
    return [
        at_level(each, settings.privacy) for file in transcripts([Path(path)]) for each in turns(file, settings.mute)
    ]


def transcripts(paths: Iterable[Path]) -> list[Path]:
    """The files to audit, in a stable order. With no paths, those that the hosts left in the home folder."""
    paths = list(paths)
    if not paths:
        return sorted({path for reader in registry.transcripts() for path in reader.find(Path.home())})
    found: dict[Path, Path | None] = {}
    for path in paths:
        if not path.is_dir():
            found[path] = None
            continue
        for file in sorted(each for each in path.rglob("*") if each.suffix.lower() in _SUFFIXES and each.is_file()):
            try:
                reader = registry.reader_for(file)
            except SaysoError:
                found[file] = None  # it is named when its turn comes
                continue
            if reader or file.suffix.lower() == ".jsonl":
                found[file] = reader.part_of(file) if reader else None
    return [path for path, whole in found.items() if whole not in found]


def turns(path: Path, mute: Collection[Kind] = ()) -> Iterator[Receipt]:
    reader = registry.reader_for(path)
    if reader is None:
        raise SaysoError(f"{path} is not a transcript of an agent that sayso knows")
    session, timeline = Session("", ""), Timeline()
    for item in reader.read(path):
        if isinstance(item, Session):
            session, timeline = item, Timeline(root=item.root)
            continue
        event = clean_event(item)
        timeline.apply(event)
        if isinstance(event, Answered) and event.text:
            capture = Capture("transcript", str(path), timeline.events)
            yield turn_receipt(session, timeline, event, judge(timeline, event.text, mute=mute), capture)
