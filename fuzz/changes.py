"""Changes lines of JSON one value at a time, so that most inputs get past the decoder."""

import json
from collections.abc import Callable, Iterator
from random import Random
from typing import Any

Change = Callable[[bytes], bytes]
_ODD = (None, True, 0, -1, 2**70, 1e308, float("nan"), "", " ", "\0", "\ud800", "\x1b[2J", [], [None], {}, {"": {}})


def in_a_string(data: bytes, random: Random, change: Change) -> bytes:
    """Long strings are chosen more often: they hold the commands, outputs and messages."""
    rows = _rows(data)
    places = [(holder, key) for holder, key in _places(rows) if isinstance(holder[key], str)]
    if not places:
        return change(data)
    ((holder, key),) = random.choices(places, [1 + len(holder[key]) ** 0.5 for holder, key in places])
    holder[key] = change(holder[key].encode(errors="replace")).decode(errors="replace")
    return _lines(rows)


def in_shape(data: bytes, random: Random) -> bytes:
    """One value is removed, made odd, or replaced by a copy of another."""
    rows = _rows(data)
    if not (places := list(_places(rows))):
        return data
    (holder, key), (other, other_key) = random.choices(places, k=2)
    match random.randrange(4):
        case 0:
            del holder[key]
        case 1:
            holder[key] = json.loads(json.dumps(other[other_key]))
        case _:
            holder[key] = random.choice(_ODD)
    return _lines(rows)


def in_a_list(data: bytes, random: Random, size: int) -> bytes:
    """Some lines, or some items of one list, are repeated to fill `size` bytes."""
    rows = _rows(data)
    lists = [holder[key] for holder, key in _places(rows) if isinstance(holder[key], list) and holder[key]]
    items = random.choice([rows, random.choice(lists or [rows])])
    start = random.randrange(len(items))
    unit = items[start : start + random.randint(1, 4)]
    items[start:start] = unit * (size // len(json.dumps(unit)))
    return _lines(rows)


def _rows(data: bytes) -> list[Any]:
    try:
        return [json.loads(line) for line in data.split(b"\n")]
    except (ValueError, RecursionError):
        return []


def _lines(rows: list[Any]) -> bytes:
    return "\n".join(json.dumps(row, separators=(",", ":")) for row in rows).encode()


def _places(rows: list[Any]) -> Iterator[tuple[Any, Any]]:
    holders: list[Any] = [rows]
    for holder in holders:
        for key in holder if isinstance(holder, dict) else range(len(holder)):
            yield holder, key
            if isinstance(holder[key], dict | list):
                holders.append(holder[key])
