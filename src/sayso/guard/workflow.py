"""The workflow rules, in order. Only a mutation or a repeated empty probe can raise a concern."""

from collections.abc import Collection

from msgspec import Struct

from sayso.guard.aims import Aim, intent_of, label_of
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


def concerns(
    ledger: Ledger, call: Call, aim: Aim, agent: str, settings: GuardSettings, existing: Collection[str]
) -> list[Concern]:
    found = []
    if not aim.mutates:
        if ledger.streak >= settings.low_signal_block_threshold and intent_of(call) == ledger.empty_probe:
            found.append(Concern("low_signal_repeat", f"`{label_of(call, ledger.root)}`"))
        return found
    if settings.validation_policy != "off" and (batch := ledger.batch(agent)):
        waiting = ledger.shown(path for path, each in ledger.pending.items() if each.calls and each.agent == agent)
        found.append(Concern("pending_verification", waiting, len(batch) >= settings.batch_limit, str(batch[0])))
    unread = [path for path in aim.writes if not ledger.knows(path, content=True)]
    unread += [path for path in aim.deletes if not ledger.knows(path, content=False)]
    if blind := next((path for path in unread if path in existing), None):
        found.append(Concern("broad_evidence" if ledger.evidence.count else "missing_evidence", blind))
    elif aim.unnamed:
        blocks = not (ledger.evidence.count or ledger.validations.count or ledger.failing)
        reason = "missing_evidence" if blocks else "unknown_target_mutation"
        found.append(Concern(reason, f"`{label_of(call, ledger.root)}`", blocks))
    return found
