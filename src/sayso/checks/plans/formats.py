"""A plan file in JSON, YAML or TOML, read into JSON's values, so that its revision does not depend on the format."""

import json
import math
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import date, time
from pathlib import Path
from typing import Any

from sayso.checks.encodings import encoding_of
from sayso.config import parse_toml, shallow_yaml
from sayso.errors import SaysoError
from sayso.model.pasted import trace_of_pasting

MAX_BYTES = 1024 * 1024
MAX_DEPTH = 32
MAX_EXPANDED = 4 * MAX_BYTES  # a few YAML aliases can stand for billions of values

_TOO_DEEP = f"it is nested more than {MAX_DEPTH} deep"


def _json(text: str) -> object:
    def unique(pairs: list[tuple[str, object]]) -> dict[str, object]:
        for key, count in Counter(key for key, _ in pairs).items():
            if count > 1 and not key.startswith(("_", "//")):
                raise ValueError(f"the key {key!r} is written twice in one object, so one would be ignored")
        return dict(pairs)

    try:
        return json.loads(text, object_pairs_hook=unique)
    except json.JSONDecodeError as error:
        rest = text[error.pos : error.pos + 2]
        if rest.startswith(("//", "/*", "#")):
            raise ValueError(f"line {error.lineno} has a comment; JSON has none, so use `notes` or YAML") from error
        if rest.startswith(("]", "}")) and text[: error.pos].rstrip().endswith(","):
            raise ValueError(f"there is a comma before the closing bracket on line {error.lineno}") from error
        raise


def _yaml(text: str) -> object:
    from ruamel.yaml import YAML
    from ruamel.yaml.constructor import SafeConstructor
    from ruamel.yaml.error import YAMLError

    class DatesAsText(SafeConstructor):
        pass

    DatesAsText.add_constructor("tag:yaml.org,2002:timestamp", SafeConstructor.construct_yaml_str)
    reader = YAML(typ="safe", pure=True)
    reader.Constructor = DatesAsText
    try:
        return reader.load(shallow_yaml(text))
    except (YAMLError, TypeError, KeyError, AssertionError) as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", None)
        raise ValueError(f"line {mark.line + 1}: {problem}" if mark and problem else str(error)) from error


READERS: dict[str, tuple[str, Callable[[str], object]]] = {
    ".json": ("JSON", _json),
    ".yaml": ("YAML", _yaml),
    ".yml": ("YAML", _yaml),
    ".toml": ("TOML", parse_toml),
}


def read_document(path: Path) -> Any:
    name, reader = READERS.get(path.suffix.lower(), READERS[".json"])
    try:
        if not path.is_file():
            raise SaysoError(f"{path}: there is no such plan file; `sayso plan new` drafts one")
        if path.stat().st_size > MAX_BYTES:
            raise SaysoError(f"{path}: a plan may be at most 1 MiB; split it")
        text = _text(path.read_bytes())
        if not text.strip():
            raise ValueError("it is empty")
        try:
            document = reader(text)
        except ValueError as error:
            raise ValueError(f"{error}{trace_of_pasting(text)}") from error
        return _as_json(document)
    except OSError as error:
        raise SaysoError(f"{path} cannot be read ({error.strerror})") from error
    except UnicodeError as error:
        raise SaysoError(f"{path} is not UTF-8 text; save it as UTF-8") from error
    except RecursionError as error:
        raise SaysoError(f"{path} cannot be read as {name}: {_TOO_DEEP}") from error
    except ValueError as error:
        raise SaysoError(f"{path} cannot be read as {name}: {error}") from error


def _text(data: bytes) -> str:
    return data.decode(encoding_of(data)).replace("\r\n", "\n").replace("\r", "\n")


def _as_json(document: object) -> Any:
    room = MAX_EXPANDED

    def convert(value: object, depth: int) -> object:
        nonlocal room
        room -= 8 + len(value.encode()) if isinstance(value, str) else 8
        if depth > MAX_DEPTH or room < 0:
            raise ValueError(_TOO_DEEP if room >= 0 else "it expands to too many values")
        match value:
            case dict():
                return {key: convert(item, depth + 1) for key, item in _text_keys(value)}
            case list():
                return [convert(item, depth + 1) for item in value]
            case date() | time():
                return value.isoformat()
            case float() if not math.isfinite(value):
                raise ValueError(f"{value} is not a number that a check can expect")
            case int() if value.bit_length() > 4096:
                raise ValueError("it holds a number that is too long")
            case None | bool() | int() | float() | str():
                return value
        raise ValueError(f"a {type(value).__name__} value has no place in a plan")

    return convert(document, 0)


def _text_keys(table: dict[object, object]) -> Iterator[tuple[str, object]]:
    """YAML reads the column name in `2024: 0` as a number."""
    for key, value in table.items():
        yield str(key).encode().decode(), value
