"""The line with which `sayso prove` ends where it could not record, so that a hook outside the sandbox can."""

import json
from collections.abc import Sequence
from typing import Any

import msgspec
from msgspec import Struct

from sayso.model.findings import CheckResult, State
from sayso.proof.records import CHECKS, check

OPENING = "sayso: proof for the hook to record: "
_LEFT_OUT = ("tests", "unnoticed", "unreached", "gone", "hidden", "read_from", "command_chosen", "base_chosen")
_NAMES = 20


class HandedOver(Struct, frozen=True):
    tree: str
    base_tree: str
    results: tuple[tuple[State, str, dict[str, Any]], ...]  # in the order of `CHECKS`: state, reason and evidence

    @property
    def checks(self) -> tuple[CheckResult, ...]:
        return tuple(
            msgspec.structs.replace(check(name, state, reason), evidence=evidence)
            for name, (state, reason, evidence) in zip(CHECKS, self.results, strict=True)
        )


def handover(tree: str, base_tree: str, checks: Sequence[CheckResult]) -> str:
    def brief(evidence: dict[str, Any]) -> dict[str, Any]:
        kept = {key: value for key, value in evidence.items() if key not in _LEFT_OUT}
        return {key: value[:_NAMES] if isinstance(value, list) else value for key, value in kept.items()}

    told = HandedOver(tree, base_tree, tuple((each.state, each.reason, brief(each.evidence)) for each in checks))
    return OPENING + json.dumps(msgspec.to_builtins(told), separators=(",", ":"))


def handed_over(output: str) -> HandedOver | None:
    """None unless the output has just one such line."""
    lines = [line.removeprefix(OPENING) for line in output.splitlines() if line.startswith(OPENING)]
    try:
        told = msgspec.json.decode(lines[0], type=HandedOver) if len(lines) == 1 else None
    except (msgspec.DecodeError, RecursionError):
        return None
    return told if told and len(told.results) == len(CHECKS) else None
