"""The `[guard]` table, under Proofrail's names. A bad value warns and falls back; a number out of range is clamped."""

from collections.abc import Mapping
from typing import Any, Literal, get_args

from msgspec import Struct, field
from msgspec.structs import fields, replace

from sayso.config import read_table
from sayso.guard.dangerous import DEFAULT, Danger, Rules, rules_from

Category = Literal["read", "write", "exec", "search", "network", "other"]


class Options(Struct, frozen=True):
    enforcement_mode: Literal["off", "advisory", "guarded", "strict"] = "advisory"
    validation_policy: Literal["off", "batch", "after_each_mutation"] = "batch"
    mutation_batch_max: int = 5
    advisory_injection: Literal["off", "compact", "full"] = "compact"
    dangerous_command_action: Literal["allow", "warn", "protect", "approve", "block"] = "protect"
    summary_threshold_chars: int = 0  # never
    low_signal_block_threshold: int = 2
    audit_enabled: bool = True
    audit_log_path: str = ""
    llm_classifier_enabled: bool = False
    llm_classifier_provider: str = ""
    llm_classifier_model: str = ""
    llm_classifier_endpoint: str = ""
    llm_classifier_key_env: str = ""
    llm_classifier_timeout: float = 5.0
    tool_aliases: dict[str, Any] = field(default_factory=dict)


class GuardSettings(Options, frozen=True):
    rules: Rules = DEFAULT

    @property
    def strict(self) -> bool:
        return self.enforcement_mode == "strict"

    @property
    def on_danger(self) -> str:
        hardened = self.enforcement_mode == "guarded" and self.dangerous_command_action in ("warn", "protect")
        return "block" if hardened else self.dangerous_command_action

    def action_on(self, danger: Danger | None) -> str:
        if self.on_danger != "protect":
            return self.on_danger
        return "approve" if danger and danger.only_copy else "warn"

    @property
    def batch_limit(self) -> int:
        return 1 if self.validation_policy == "after_each_mutation" else self.mutation_batch_max


_RANGES = {
    "mutation_batch_max": (1, 20),
    "summary_threshold_chars": (1000, 50_000),
    "low_signal_block_threshold": (1, 20),
    "llm_classifier_timeout": (0.1, 8),  # other hooks wait ten seconds for this one
}
# Loosest first. A project may move these to the right, and its numbers down.
_ORDERED = {
    each.name: get_args(each.type)
    for each in fields(Options)
    if each.name in ("enforcement_mode", "validation_policy", "dangerous_command_action")
}
_LOWERED = ("mutation_batch_max", "low_signal_block_threshold")
_CHOICES = (*_ORDERED, "advisory_injection")
_SWITCHES = ("audit_enabled", "llm_classifier_enabled")
_SWITCH_WORDS = {"yes": True, "on": True, "no": False, "off": False}
_RULE_KEYS = ("dangerous_rules", "dangerous_off")


def read(table: Mapping[str, Any], project: Mapping[str, Any] | None = None) -> tuple[GuardSettings, list[str]]:
    """The operator's table, made stricter by the project's, and a warning for each thing that was passed over."""
    given = _flattened(table)
    settings, warnings = _read(given)
    if project:
        settings, more = _tightened(settings, _flattened(project))
        warnings += [f"the project's {warning}" for warning in more]
    return settings, warnings


def _flattened(table: Mapping[str, Any]) -> dict[str, Any]:
    nested = table.get("settings")
    merged = {**table, **nested} if isinstance(nested, Mapping) else table
    return {
        key: _spelled(key, value)
        for key, value in merged.items()
        if value is not None and not (key == "settings" and isinstance(nested, Mapping))
    }


def _spelled(key: str, value: Any) -> Any:
    word = value.strip().lower() if isinstance(value, str) else None
    if key in _CHOICES:
        # YAML reads a bare `off` as false.
        return "off" if value is False else "after_each_mutation" if word == "immediate" else word or value
    return _SWITCH_WORDS.get(word, word) if key in _SWITCHES and word else value


def _read(given: dict[str, Any]) -> tuple[GuardSettings, list[str]]:
    options, warnings = read_table(Options, {key: given[key] for key in given if key not in _RULE_KEYS}, "guard")
    values = {name: getattr(options, name) for name in options.__struct_fields__}
    for key, (low, high) in _RANGES.items():
        if not low <= values[key] <= high and values[key] != getattr(Options(), key):
            values[key] = high if values[key] > high else low
            warnings.append(f"guard: {key} must be from {low} to {high}, so it is {values[key]}")
    aliases = {name.lower(): str(category).strip().lower() for name, category in options.tool_aliases.items()}
    values["tool_aliases"] = {name: kind for name, kind in aliases.items() if kind in get_args(Category)}
    warnings += [
        f"guard: the alias of {name!r} is ignored; the categories are {', '.join(get_args(Category))}"
        for name in aliases
        if name not in values["tool_aliases"]
    ]
    if options.llm_classifier_endpoint and not options.llm_classifier_model:
        warnings.append("guard: llm_classifier_endpoint is not used without llm_classifier_model")
    rules, more = rules_from(given) if any(key in given for key in _RULE_KEYS) else (DEFAULT, [])
    return GuardSettings(**values, rules=rules), warnings + more


def _tightened(own: GuardSettings, given: dict[str, Any]) -> tuple[GuardSettings, list[str]]:
    """The agent can write the project's file, so nothing in it may loosen the guard."""
    allowed = {key: given[key] for key in (*_ORDERED, *_LOWERED, "dangerous_rules") if key in given}
    asked, warnings = _read(allowed)
    refused = [key for key in given if key not in allowed]
    changes: dict[str, Any] = {}
    # A bad value has fallen back on the default, which the project did not ask for.
    bad = {key for key in _ORDERED if key in allowed and allowed[key] not in _ORDERED[key]}
    for key in allowed.keys() - bad - {"dangerous_rules"}:
        old, new = getattr(own, key), getattr(asked, key)
        if new < old if key in _LOWERED else _ORDERED[key].index(new) > _ORDERED[key].index(old):
            changes[key] = new
        elif new != old:
            refused.append(key)
    settings = replace(own, **changes, rules=(*own.rules, *asked.rules[: -len(DEFAULT)]))
    if own.on_danger == "block":  # `guarded` blocks under `warn`, and `strict` or `approve` must not undo that
        settings = replace(settings, dangerous_command_action="block")
    return settings, warnings + [
        f"guard: {key} is ignored; a project can only tighten the guard" for key in sorted(refused)
    ]
