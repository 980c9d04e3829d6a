"""The operator's settings, in `$SAYSO_HOME/config.toml`.

A bad setting warns and falls back on its default, unless the default would give away what the operator meant to keep.
A file that cannot be parsed, or has a fault in `privacy` or `exclude`, is not used: the last good copy applies.
With no such copy the settings are `CLOSED`, and hooks record nothing.
"""

import os
import re
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, TypeVar, get_args, get_origin

import msgspec
from msgspec import Struct

from sayso.model.findings import Kind
from sayso.model.pasted import trace_of_pasting
from sayso.model.spelling import near_miss

Privacy = Literal["full", "summary", "hashes"]
S = TypeVar("S", bound=Struct)

_KEY_PART = r"""[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+"""
_DEEP_KEY = re.compile(rf"(?:^|[\[{{,])(?:{_KEY_PART}\.){{100}}", re.MULTILINE)
_DEEP_BRACKETS = re.compile(r"(?:[\[{]\s*+){50}")


class Settings(Struct, frozen=True):
    privacy: Privacy = "full"
    on_flag: Literal["send-back", "tell"] = "send-back"
    exclude: tuple[str, ...] = ()  # project folders that sayso leaves alone
    mute: tuple[Kind, ...] = ()  # kinds of claim that are not judged
    # Each table is read, with `read_table`, by the part that it concerns.
    guard: dict[str, Any] = msgspec.field(default_factory=dict)
    fences: dict[str, Any] = msgspec.field(default_factory=dict)
    review: dict[str, Any] = msgspec.field(default_factory=dict)


CLOSED = Settings(privacy="hashes")  # compare with `is`
_PROTECTIVE = ("privacy", "exclude")


def home() -> Path:
    """Where the store, the key and the settings live. It may not exist yet."""
    return Path(os.environ.get("SAYSO_HOME") or Path.home() / ".sayso").expanduser().absolute()


def private_folder(*parts: str) -> Path:
    """The home, or a folder in it, made if need be so that only its owner can enter."""
    folder = home()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for part in parts:
        folder /= part
        folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def settings_path() -> Path:
    return home() / "config.toml"


def parse_toml(text: str) -> dict[str, Any]:
    """Raises `ValueError` or `RecursionError`. tomllib's time and memory are quadratic in the parts of a dotted key."""
    if _DEEP_KEY.search(text):
        raise ValueError("a dotted key is nested too deeply")
    return tomllib.loads(text)


def shallow_yaml(text: str) -> str:
    """The text, or `RecursionError`. ruamel.yaml takes seconds over a few thousand open brackets."""
    if _DEEP_BRACKETS.search(text):
        raise RecursionError("it is nested too deeply")
    return text


def load_settings() -> tuple[Settings, list[str]]:
    """The settings, and a warning for each thing in the file that had to be passed over."""
    path, copy = settings_path(), home() / "config.last-good.toml"
    if not os.path.lexists(path):
        with suppress(OSError):
            copy.unlink()
        return Settings(), []
    try:
        text, found = _usable(path)
    except ValueError as error:
        trouble = f"{path} cannot be read ({error})"
        try:
            return _usable(copy)[1][0], [f"{trouble}; its last good copy applies until you mend it"]
        except ValueError:
            return CLOSED, [f"{trouble}; no session is recorded or checked until you mend it"]
    with suppress(OSError, ValueError):  # as in a sandbox; a hook will keep it
        if not copy.exists() or copy.read_bytes() != text.encode():
            draft = copy.with_suffix(f".{os.urandom(4).hex()}")
            draft.write_bytes(text.encode())
            draft.replace(copy)
    return found


def _usable(path: Path) -> tuple[str, tuple[Settings, list[str]]]:
    """The file's text and what it says. Raises `ValueError`, with the cause."""
    text = ""
    try:
        text = path.read_text(encoding="utf-8-sig")
        table = parse_toml(text)
    except (OSError, ValueError, RecursionError) as error:
        raise ValueError(f"{error}{trace_of_pasting(text)}") from None
    for key, value in table.items():
        meant = near_miss(key, _PROTECTIVE)
        if meant and meant != key:
            raise ValueError(f"{key!r} is no setting; did you mean {meant!r}?")
        if meant and read_settings({key: value}, "")[1]:
            wanted = (
                "one of full, summary, hashes" if key == "privacy" else "a list of full paths, which may start with ~/"
            )
            raise ValueError(f"{key} is {value!r}, and must be {wanted}")
        if isinstance(value, dict) and (lower := next((name for name in _PROTECTIVE if name in value), "")):
            raise ValueError(f"{lower} stands under [{key}], where it has no effect; move it above the first table")
    return text, read_settings(table, str(path))


def read_settings(table: Mapping[str, Any], where: str) -> tuple[Settings, list[str]]:
    settings, warnings = read_table(Settings, table, where)
    # A relative folder would start wherever a hook happens to run.
    folders = tuple(each for each in settings.exclude if "\0" not in each and os.path.isabs(os.path.expanduser(each)))
    warnings += [
        f"{where}: {each!r} in exclude is ignored; give the folder's full path, or start it with ~/"
        for each in settings.exclude
        if each not in folders
    ]
    return msgspec.structs.replace(settings, exclude=folders), warnings


def read_table(shape: type[S], table: Mapping[str, Any], where: str) -> tuple[S, list[str]]:
    """Fill `shape` key by key, so that one bad value does not cost the others."""
    types = {field.name: field.type for field in msgspec.structs.fields(shape)}
    values, warnings = {}, []
    for key, value in table.items():
        if key not in types:
            advice = f"; did you mean {meant!r}?" if (meant := near_miss(key, types)) else ""
            warnings.append(f"{where}: unknown setting {key!r} is ignored{advice}")
            continue
        choices = get_args(types[key]) if get_origin(types[key]) is Literal else ()
        try:
            given = value.strip().lower() if choices and isinstance(value, str) else value
            values[key] = msgspec.convert(given, types[key], strict=False)
        except msgspec.ValidationError as error:
            cause = f"{value!r} is none of {', '.join(choices)}" if choices else error
            warnings.append(f"{where}: {key} keeps its default ({cause})")
    return shape(**values), warnings
