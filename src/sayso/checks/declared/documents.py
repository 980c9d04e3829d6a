"""`sayso.toml` and `.proofrun.yml` as plain values, with the line of every key so that an error can name it."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import chain
from typing import Any, NamedTuple

from sayso.config import parse_toml, shallow_yaml
from sayso.errors import SaysoError
from sayso.model.pasted import trace_of_pasting
from sayso.model.spelling import near_miss

MAX_BYTES = 256 << 10
MAX_EXPANDED = 1 << 20  # characters and values, with every YAML alias written out
MAX_TIMEOUT = 7 * 86400

_FLAGS = dict.fromkeys(("true", "yes", "on", "y"), True) | dict.fromkeys(("false", "no", "off", "n"), False)
_UNITS = {"": 1, "s": 1, "m": 60, "h": 3600}

Key = tuple[str, ...]

_TOML_PART = r"""[\w-]++|"[^"]*+"|'[^']*+'"""
_TOML_KEY = re.compile(rf"\s*+(\[*+)((?:\s*+(?:{_TOML_PART})\s*+\.?)++)[=\]]")
_YAML_MERGE, _YAML_NULL = "tag:yaml.org,2002:merge", "tag:yaml.org,2002:null"


class Document(NamedTuple):
    name: str
    table: dict[str, Any]
    lines: dict[Key, int]  # by the key in lower case

    def at(self, key: Key) -> str:
        """The file, the line and the key. A key inside a one-line table has the line of the table."""
        folded = tuple(part.lower() for part in key)
        line = next((self.lines[folded[:size]] for size in range(len(key), 0, -1) if folded[:size] in self.lines), 1)
        return f"{self.name}, line {line}: {'.'.join(key)}"


class Remarks(NamedTuple):
    """What was passed over in a project's files."""

    warnings: list[str]
    slips: list[str]  # keys that are near misses of real ones


class SettingsTable:
    """One table of a document. Its keys may be in any letter case, and every complaint names its place."""

    def __init__(self, document: Document, key: Key, values: dict[str, Any], remarks: Remarks) -> None:
        self.document, self.key, self.values, self.remarks = document, key, values, remarks

    def error(self, name: str, problem: str) -> SaysoError:
        return SaysoError(f"{self.document.at((*self.key, name))} {problem}.")

    def note_others(self, *known: str) -> None:
        self.note_slips(*known)
        for name, value in self.values.items():
            place = self.document.at((*self.key, name))
            if not near_miss(name, known):
                self.remarks.warnings.append(f"{place} is ignored; the keys are {', '.join(known)}")
            elif value is None:
                self.remarks.warnings.append(f"{place} has no value, so its default applies")

    def note_slips(self, *known: str) -> None:
        for name in self.values:
            if name.strip().lower() not in known and (meant := near_miss(name, known)):
                self.remarks.slips.append(f"{self.document.at((*self.key, name))} is unknown. Did you mean `{meant}`?")

    def get(self, name: str) -> Any:
        found = [value for key, value in self.values.items() if key.strip().lower() == name]
        if len(found) > 1:
            raise self.error(name, "is given twice. Keep one")
        return found[0] if found else None

    def table(self, name: str, *, exact: bool = False) -> "SettingsTable":
        value = self.values[name] if exact else self.get(name)
        if not isinstance(value, dict | None):
            raise self.error(name, "must be a table of keys and values")
        return SettingsTable(self.document, (*self.key, name), value or {}, self.remarks)

    def items(self, name: str) -> list[Any]:
        value = self.get(name)
        return value if isinstance(value, list) else [] if value is None else [value]

    def texts(self, name: str) -> tuple[str, ...]:
        items = self.items(name)
        if not all(isinstance(item, str) and not re.search("[\0\ud800-\udfff]", item) for item in items):
            raise self.error(name, "must hold only text. Put each item in quotes")
        return tuple(items)

    def text(self, name: str) -> str:
        if isinstance(self.get(name), list):
            raise self.error(name, "must be one text, not a list")
        return "".join(self.texts(name))

    def flag(self, name: str) -> bool:
        value = self.get(name)
        flag = _FLAGS.get(value.strip().lower()) if isinstance(value, str) else False if value is None else value
        if not isinstance(flag, bool):
            raise self.error(name, "must be true or false")
        return flag

    def seconds(self, name: str) -> float | None:
        value = self.get(name)
        if value is None:
            return None
        written = str(value).strip().lower() if isinstance(value, str | int | float) else ""
        match = re.fullmatch(r"([0-9]{1,9}(?:\.[0-9]{1,9})?) ?([smh]?)", written)
        seconds = float(match[1]) * _UNITS[match[2]] if match else 0
        if not 0 < seconds <= MAX_TIMEOUT:
            raise self.error(name, 'must be seconds above 0 and up to a week, such as 600 or "10m"')
        return seconds


def read(name: str, content: bytes) -> Document:
    if len(content) > MAX_BYTES:
        raise SaysoError(f"{name} is over {MAX_BYTES >> 10} KB, which is too large for a list of checks.")
    try:
        text = re.sub("\r\n?", "\n", content.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise SaysoError(f"{name}, line {line}: this is not UTF-8. Save the file as UTF-8.") from None
    try:
        return _toml(name, text) if name.endswith(".toml") else _yaml(name, text)
    except RecursionError:
        raise SaysoError(f"{name} is nested too deeply for a list of checks.") from None


def _toml(name: str, text: str) -> Document:
    try:
        table = parse_toml(text)
    except ValueError as error:
        raise SaysoError(f"{name} is not valid TOML: {error}{trace_of_pasting(text)}") from None
    lines: dict[Key, int] = {}
    for key, number in _toml_keys(text):
        for size in range(1, min(len(key), 4) + 1):
            lines.setdefault(key[:size], number)
    return Document(name, table, lines)


def _toml_keys(text: str) -> Iterator[tuple[Key, int]]:
    """tomllib keeps no positions."""
    header: Key = ()
    for number, line in enumerate(text.lower().split("\n"), 1):
        if match := _TOML_KEY.match(line):
            key = tuple(part.strip("\"'") for part in re.findall(_TOML_PART, match[2]))
            if match[1]:
                header, key = key, ()
            yield header + key, number


def _yaml(name: str, text: str) -> Document:
    """Read from the node graph, where `[sleep, 1]` and `[true]` are still the text that was written."""
    from ruamel.yaml import YAML
    from ruamel.yaml.error import MarkedYAMLError, YAMLError
    from ruamel.yaml.nodes import MappingNode, Node, ScalarNode

    lines: dict[Key, int] = {}
    made: dict[int, Any] = {}  # an alias shares its anchor's value

    @cache
    def size(node: Node) -> int:
        if isinstance(node, ScalarNode):
            return 1 + len(node.value)
        return 1 + sum(map(size, chain.from_iterable(node.value) if isinstance(node, MappingNode) else node.value))

    def value(node: Node, key: Key) -> Any:
        if isinstance(node, ScalarNode):
            return None if node.tag == _YAML_NULL else node.value
        if id(node) not in made:
            if isinstance(node, MappingNode):
                made[id(node)] = mapping(node, key)
            else:
                made[id(node)] = [
                    item.value if isinstance(item, ScalarNode) else value(item, key) for item in node.value
                ]
        return made[id(node)]

    def mapping(node: Node, key: Key) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for left, right in node.value:
            word, line = left.value if isinstance(left, ScalarNode) else "?", left.start_mark.line + 1
            if word in own:
                raise SaysoError(f"{name}, line {line}: {'.'.join((*key, word))} is given twice. Keep one.")
            lines[tuple(part.lower() for part in (*key, word))] = line
            found = value(right, (*key, word))
            if left.tag != _YAML_MERGE:
                own[word] = found
                continue
            for other in found if isinstance(found, list) else [found]:
                merged = (other if isinstance(other, dict) else {}) | merged
        return merged | own

    try:
        root = YAML(typ="safe", pure=True).compose(shallow_yaml(text))
    except MarkedYAMLError as error:
        problem = f"{error.problem}{trace_of_pasting(text)}"
        raise SaysoError(f"{name}, line {error.problem_mark.line + 1}: not valid YAML: {problem}") from None
    except (YAMLError, AssertionError, ValueError) as error:
        raise SaysoError(f"{name} is not valid YAML: {error}") from None
    if root and size(root) > MAX_EXPANDED:
        raise SaysoError(f"{name} is over {MAX_EXPANDED >> 20} MB with its aliases written out. Use fewer of them.")
    table = (value(root, ()) if root else None) or {}
    if not isinstance(table, dict):
        raise SaysoError(f"{name}, line {root.start_mark.line + 1}: the file must be a map with the key checks.")
    return Document(name, table, lines)
