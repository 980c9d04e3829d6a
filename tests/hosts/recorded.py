"""Trimmed recordings of real hosts, at the versions in the Makefile, and ways to look at what is read."""

import json
from pathlib import Path

from sayso.model.events import CallEnded


def recording(host, name):
    return Path(__file__).parent / host / "recordings" / f"{name}.jsonl"


def rows(host, name):
    return [json.loads(line) for line in recording(host, name).read_text().splitlines()]


def write_rows(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def only(kind, events):
    return [event for event in events if isinstance(event, kind)]


def texts(kind, events):
    return [event.text for event in only(kind, events)]


def ended(events, words):
    """The first call whose command, name or paths hold these words."""
    calls = only(CallEnded, events)
    return next(each for each in calls if words in " ".join((each.call.command, each.call.name, *each.call.paths)))


def outcome(event):
    return event.result.status.value, event.result.exit_code
