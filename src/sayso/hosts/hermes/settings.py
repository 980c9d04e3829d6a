"""sayso's settings in Hermes's `config.yaml`, which are laid over those of `config.toml`."""

from collections.abc import Mapping
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from sayso.config import Settings, read_settings, read_table
from sayso.hosts.fields import table
from sayso.hosts.hermes.config_file import NAME

WHERE = f"plugins.entries.{NAME} in Hermes's config.yaml"
# A later table wins. Proofrail and ProofOps are the plugins that a user may be moving from.
_TABLES = (("proofrail",), *(("plugins", "entries", name) for name in ("proofrail", "proofops", NAME)))
_FENCES = ("allowed_paths", "allowed_commands", "env_vars", "connection_vars", "allow_local_targets")
_GENERAL = ("on_flag", "exclude", "mute")
_LEVELS = ("settings", "guard", "fences")  # optional: a key means the same with or without them
_OF_HERMES = ("llm", "allow_tool_override", "enabled")


class _Own(Struct, frozen=True):
    footer: bool = True


class Overlay(Struct, frozen=True):
    general: dict[str, Any] = {}
    guard: dict[str, Any] = {}
    fences: dict[str, Any] = {}
    footer: bool = True
    warnings: tuple[str, ...] = ()

    def over(self, settings: Settings) -> Settings:
        merged = replace(settings, **self.general)
        return replace(
            merged,
            exclude=(*settings.exclude, *self.general.get("exclude", ())),
            guard=settings.guard | self.guard,
            fences=settings.fences | self.fences,
        )


def overlay_of(config: Mapping[str, Any]) -> Overlay:
    """A key that is neither general nor a fence is the guard's, which warns of those that it does not know."""
    given: dict[str, Any] = {}
    for path in _TABLES:
        given |= _flat(table(config, *path))
    own, warnings = read_table(_Own, _taken(given, _Own.__struct_fields__), WHERE)
    general = {}
    for key, value in _taken(given, _GENERAL).items():
        read, faults = read_settings({key: value}, WHERE)
        warnings += faults
        if not faults or read.exclude:
            general[key] = getattr(read, key)
    fences = _taken(given, _FENCES)
    return Overlay(general, given, fences, own.footer, tuple(warnings))


def _flat(entry: Mapping[str, Any]) -> dict[str, Any]:
    flat = {str(key): value for key, value in entry.items() if key not in _LEVELS + _OF_HERMES and value is not None}
    for level in _LEVELS:
        if inner := table(entry, level):
            flat |= _flat(inner)
    return flat


def _taken(given: dict[str, Any], keys: tuple[str, ...]) -> dict[str, Any]:
    return {key: given.pop(key) for key in keys if key in given}
