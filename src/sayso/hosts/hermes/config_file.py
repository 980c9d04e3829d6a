"""sayso's place in Hermes's `config.yaml`. Edits splice the text, so that comments and layout stay as they are."""

import json
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from sayso.config import shallow_yaml
from sayso.errors import SaysoError
from sayso.hosts.base import Installed
from sayso.hosts.fields import table
from sayso.hosts.settings_file import SettingsFile

if TYPE_CHECKING:  # every hook asks where this file is, and none parses it
    from ruamel.yaml import YAML
    from ruamel.yaml.nodes import Node

NAME = "sayso"
_NULL = "tag:yaml.org,2002:null"


class ConfigFile(SettingsFile):
    """Backed up and restored like any host's hooks, but what it holds of sayso is a name in `plugins.enabled`."""

    def settings(self) -> dict[str, Any]:
        return self._load(self._text())

    def installed(self) -> Installed:
        return Installed(NAME in listed(self.settings(), "enabled"))

    def _with(self, text: str | None) -> str:
        text = self._unlisted(text or "", "disabled")
        if NAME in listed(self._load(text), "enabled"):
            return text
        with self._parsing():
            return self._checked(text, _enabled(text), "enabled", wanted=True)

    def _without(self, text: str | None) -> str:
        return self._unlisted(text or "", "enabled")

    def _diff(self, old: str | None, new: str | None) -> str:
        before, after = self._load(old), self._load(new)
        changed = (
            key for key in ("enabled", "disabled") if (NAME in listed(before, key)) != (NAME in listed(after, key))
        )
        return "\n".join(f"{'+' if NAME in listed(after, key) else '-'} plugins.{key}: {NAME}" for key in changed)

    def _unlisted(self, text: str, key: str) -> str:
        if NAME not in listed(self._load(text), key):
            return text
        edited = text
        with self._parsing():
            while (shorter := _dropped(edited, key)) != edited:
                edited = shorter
        return self._checked(text, edited, key, wanted=False)

    def _checked(self, old: str, new: str, key: str, *, wanted: bool) -> str:
        """Anchors and merge keys can make a splice mean something else, so its meaning is compared too."""
        try:
            before, after = self._load(old), self._load(new)
            if (NAME in listed(after, key)) == wanted and _besides(before, key) == _besides(after, key):
                return new
        except SaysoError:
            pass
        verb = "disable" if (key, wanted) == ("enabled", False) else "enable"
        raise SaysoError(f"{self.path} has a layout that sayso cannot edit safely. Run `hermes plugins {verb} {NAME}`.")

    def _load(self, text: str | None) -> dict[str, Any]:
        with self._parsing():
            settings = _yaml().load(shallow_yaml(text or ""))
            if not isinstance(settings, dict | None):
                raise ValueError("it is not a mapping")
            plugins = (settings or {}).get("plugins")
            if not isinstance(plugins, dict | None):
                raise ValueError("`plugins` is not a mapping")
            if not isinstance((plugins or {}).get("enabled"), list | None):
                raise ValueError("`plugins.enabled` is not a list")
            return settings or {}

    @contextmanager
    def _parsing(self) -> Iterator[None]:
        from ruamel.yaml.error import YAMLError

        try:
            with warnings.catch_warnings(action="ignore"):
                yield
        except (YAMLError, ValueError, TypeError, RecursionError) as error:
            # The parser's own message quotes the line, which may hold a key.
            mark = getattr(error, "problem_mark", None)
            why = f"it is not valid YAML at line {mark.line + 1}" if mark else str(error).partition("\n")[0]
            raise self._unparsable(why) from None


def listed(settings: dict[str, Any], key: str) -> list[object]:
    names = table(settings, "plugins").get(key)
    return names if isinstance(names, list) else []


def _yaml() -> "YAML":
    from ruamel.yaml import YAML

    yaml = YAML(typ="safe", pure=True)
    yaml.version = (1, 1)  # as Hermes reads it: `yes` and `off` are booleans
    yaml.allow_duplicate_keys = True
    return yaml


def _besides(settings: dict[str, Any], key: str) -> dict[str, Any]:
    others = [name for name in listed(settings, key) if name != NAME]
    return settings | {"plugins": table(settings, "plugins") | {key: others}}


def _member(node: "Node | None", name: str) -> "tuple[Node, Node] | None":
    """Of two keys with one name, Hermes takes the last."""
    from ruamel.yaml.nodes import MappingNode

    pairs = reversed(node.value) if isinstance(node, MappingNode) else ()
    return next(((key, value) for key, value in pairs if key.value == name), None)


def _enabled(text: str) -> str:
    newline = "\r\n" if "\r\n" in text else "\n"
    holder, key, missing = _yaml().compose(text), None, ["plugins", "enabled"]
    while missing and (found := _member(holder, missing[0])):
        (key, holder), missing = found, missing[1:]
    value: object = [NAME]
    for name in reversed(missing):
        value = {name: value}
    if holder and getattr(holder, "flow_style", False):
        opening = text.index("{" if missing else "[", holder.start_mark.index) + 1
        return text[:opening] + json.dumps(value)[1:-1] + (", " if holder.value else "") + text[opening:]
    if key and holder and holder.tag == _NULL and holder.value:
        return text[: holder.start_mark.index] + json.dumps(value) + text[holder.end_mark.index :]
    if text and not text.endswith("\n"):
        text += newline
    at, indent = len(text), 0
    if key and holder:
        at = text.index("\n", key.end_mark.index) + 1
        indent = key.start_mark.column + 2 if holder.tag == _NULL else holder.start_mark.column
    lines = (*(f"{name}:" for name in missing), f"- {NAME}")
    return text[:at] + "".join(" " * (indent + 2 * n) + line + newline for n, line in enumerate(lines)) + text[at:]


def _dropped(text: str, key: str) -> str:
    from ruamel.yaml.nodes import SequenceNode

    plugins = _member(_yaml().compose(text), "plugins")
    names = (found := plugins and _member(plugins[1], key)) and found[1]
    if not isinstance(names, SequenceNode):
        return text
    for item in names.value:
        if item.value == NAME:
            before, after = text[: item.start_mark.index], text[item.end_mark.index :]
            if not names.flow_style:
                return before[: before.rfind("\n") + 1] + after.partition("\n")[2]
            if comma := re.match(r"\s*, *", after):
                return before + after[comma.end() :]
            return before.rstrip(" ").removesuffix(",") + after
    return text
