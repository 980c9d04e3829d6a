"""The workflow rules, in order. Only a mutation or a repeated empty probe can raise a concern."""

from collections.abc import Collection

from msgspec import Struct

from sayso.guard.calls import IntendedChange, label_of, probe_key
from sayso.guard.ledger import Ledger
from sayso.guard.settings import GuardSettings
from sayso.model.events import Call


class Concern(Struct, frozen=True):
    reason: str
    target: str  # an absolute path, or words
    blocks: bool = True  # in strict mode
    case: str = ""  # what makes two concerns the same one, if not the target
    mode: str = ""  # if not the reason's own
    advice: str = ""
    only_adds: bool = False  # to the end of a file, so nothing can be lost


def concerns(
    ledger: Ledger, call: Call, intent: IntendedChange, agent: str, settings: GuardSettings, existing: Collection[str]
) -> list[Concern]:
    found = []
    if not intent.mutates:
        if ledger.streak >= settings.low_signal_block_threshold and probe_key(call) == ledger.empty_probe:
            found.append(Concern("low_signal_repeat", f"`{label_of(call, ledger.root)}`"))
        return found
    if settings.validation_policy != "off" and (batch := ledger.batch(agent)):
        waiting = ledger.shown(path for path, each in ledger.pending.items() if each.calls and each.agent == agent)
        found.append(Concern("pending_verification", waiting, len(batch) >= settings.batch_limit, str(batch[0])))
    if blind := _first_unseen(ledger, intent, existing):
        reason = "broad_evidence" if ledger.evidence.count else "missing_evidence"
        found.append(Concern(reason, blind, only_adds=blind not in (*intent.replaces, *intent.deletes)))
    elif intent.unnamed:
        blocks = not (ledger.evidence.count or ledger.validations.count or ledger.failing)
        reason = "missing_evidence" if blocks else "unknown_target_mutation"
        found.append(Concern(reason, f"`{label_of(call, ledger.root)}`", blocks))
    return found


def _first_unseen(ledger: Ledger, intent: IntendedChange, existing: Collection[str]) -> str | None:
    unseen = [path for path in intent.writes if not ledger.knows(path, content=True)]
    unseen += [path for path in intent.deletes if not ledger.knows(path, content=False)]
    unseen.sort(key=lambda path: path not in (*intent.replaces, *intent.deletes))
    return next((path for path in unseen if path in existing), None)
