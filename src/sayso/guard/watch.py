"""The guard's decisions: before a call, after it, and what to say at a hook that can carry text.

- A dangerous command gets the operator's action in every enforcement mode.
- Strict mode blocks; the others record an advisory and let the call run.
- The same block is given three times at most, and then becomes an advisory. A question for the user never does.
- Every advisory is recorded, but few are spoken: advice costs the agent's context. No card is said twice.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from sayso.guard import cards, classifier
from sayso.guard.aims import Aim, aim_of, brief, digest, identity_of, label_of
from sayso.guard.aliases import seen_as
from sayso.guard.consent import SUBJECT
from sayso.guard.dangerous import Danger
from sayso.guard.ledger import Ledger
from sayso.guard.modes import CHOICE, REASONS, VALIDATE
from sayso.guard.settings import GuardSettings
from sayso.guard.workflow import Concern, concerns
from sayso.model import events as e
from sayso.model.replies import Action, Reply

MOST_BLOCKS = 3
QUIET_CALLS = 40  # after an advisory is spoken, unless the operator asked for the full panel


class World(Protocol):
    """All that the guard needs from outside."""

    def note(self, note: e.Noted) -> None:
        """Record it, and fold it into the ledger."""

    def exists(self, path: str) -> bool: ...

    def danger(self, call: e.Call) -> Danger | None: ...

    def classify(self, question: dict[str, Any]) -> dict[str, Any] | None:
        """A model's answer; None if there is no model or it failed."""

    def declared_checks(self) -> Sequence[str]: ...


@dataclass
class Watch:
    """Made for one event of one agent."""

    ledger: Ledger
    settings: GuardSettings
    world: World
    agent: str = ""

    def learn_alias(self, call: e.Call) -> None:
        """Before the call's event is folded."""
        name = call.name.lower()
        if (category := self.settings.tool_aliases.get(name, "")) != self.ledger.aliases.get(name, ""):
            self._note("tool_alias", tool=name, category=category)

    def before(self, asked: e.Call, stored: e.Call, *, can_ask: bool) -> Reply:
        """Danger and approval go by the call as `asked`, since redaction could hide a difference."""
        ledger = self.ledger
        asked, call = seen_as(asked, ledger.aliases), seen_as(stored, ledger.aliases)
        danger, action = self.world.danger(asked), self.settings.on_danger
        approved = bool(ledger.consent.approved) and identity_of(asked) in ledger.consent.approved
        if danger and (action == "block" or (action == "approve" and not (approved or can_ask))):
            return self._refuse(danger, action, asked, call)
        if approved:
            self._note("user_choice_consumed", call=identity_of(asked))
        elif self.settings.enforcement_mode != "off" and (reason := self._workflow(asked, call)):
            return Reply(Action.DENY, reason)
        if danger is None:
            return Reply()
        self._dangerous(danger, "approved" if approved else action, call)
        if action == "approve" and not approved:
            return Reply(Action.ASK, cards.marked(cards.danger(danger, "")))
        return Reply(notice=cards.to_user(danger) if action == "warn" else "")

    def after(self) -> None:
        ledger, settings = self.ledger, self.settings
        fresh = [path for path, each in ledger.pending.items() if each.calls[-1:] == [ledger.calls]]
        self._drop_absent(fresh)
        fresh = [path for path in fresh if path in ledger.pending]
        if fresh and settings.strict and settings.validation_policy == "after_each_mutation":
            self._enter(VALIDATE, ledger.shown(fresh), "pending_verification", "tool_result", tell="1")

    def speak(self, *, prompted: bool = False) -> str:
        ledger, settings = self.ledger, self.settings
        owed = [note for note in ledger.owed if note.agent == self.agent]
        full, quiet = settings.advisory_injection == "full", settings.advisory_injection == "off"
        wanted = ledger.phase == "review" and (full or settings.strict) and "report" not in ledger.told
        reminds = prompted and settings.enforcement_mode != "off" and (full or ledger.forced is not None)
        if not (owed or reminds or (wanted and not quiet)):
            return ""
        declared = self.world.declared_checks()
        said: dict[str, str] = {}
        advice = anchored = False
        for note in owed:
            text = "" if quiet and note.name == "shortcut" else cards.card(note, ledger, declared)
            key = note.details.get("tell", "") if note.name == "advisory" else digest(text)[:8]
            # A mode's coming and going is news each time.
            if text and (key not in ledger.told or note.name.startswith(("forced", "forward"))):
                said[key] = text
                advice, anchored = advice or note.name == "advisory", anchored or note.name == "anchor"
                wanted |= note.name == "anchor" or note.details.get("reason") == "pending_verification"
        if (reminds or (full and advice)) and not anchored:
            text = "\n".join((*cards.panel(ledger, declared), *[cards.SELF_CHECK] * full))
            said |= {} if (key := digest(text)[:8]) in ledger.told else {key: text}
        if wanted and ledger.mutations.count and not quiet and "report" not in ledger.told:
            said["report"] = cards.REPORT
        if said and "provenance" not in ledger.told:
            said["provenance"] = cards.PROVENANCE
        if owed or said:
            self._note("told", cards=" ".join(said), **({"advice": "1"} if advice else {}))
        return cards.marked(*said.values()) if said else ""

    def _workflow(self, asked: e.Call, call: e.Call) -> str:
        """Why the call is blocked, if it is."""
        ledger, settings = self.ledger, self.settings
        aim = aim_of(call, ledger.root)
        if aim.mutates and len(ledger.batch(self.agent)) >= settings.batch_limit:
            self._drop_absent(list(ledger.pending))
        found = concerns(ledger, call, aim, self.agent, settings, self.world.exists)
        if settings.llm_classifier_enabled and not (settings.strict and any(each.blocks for each in found)):
            found += self._classified(call, aim)
        for concern in found if settings.strict else ():
            # By target too: calls made side by side are all blocked before the agent has read the first block.
            case = _case(concern, *aim.writes, *aim.deletes)
            if concern.blocks and (concern.mode == CHOICE or ledger.blocks.get(case, 0) < MOST_BLOCKS):
                return self._block(concern, case, asked, call)
        for concern in found:
            self._advise(concern, call, alone=len(found) == 1)
        if aim.mutates and ledger.forced and ledger.forced.agent == self.agent and ledger.forced.mode != CHOICE:
            self._enter("", ledger.forced.target, ledger.forced.reason, "mutation_allowed")
        return ""

    def _classified(self, call: e.Call, aim: Aim) -> list[Concern]:
        ledger = self.ledger
        existing = [path for path in (*aim.writes, *aim.deletes) if self.world.exists(path)]
        concerned = aim.mutates and (existing or call.tool is e.Tool.SHELL)
        if not concerned or not ledger.evidence.count or ledger.batch(self.agent):
            return []
        answer = self.world.classify(classifier.question(ledger, call))
        opinion = classifier.by_rule(ledger, call) if answer is None else classifier.opinion(answer)
        advice = opinion.advice if opinion.decision != "allow" else ""
        source = "rule" if answer is None else "model"
        self._note("classifier_decision", decision=opinion.decision, gap=opinion.gap, advice=advice, source=source)
        target = existing[0] if existing else f"`{label_of(call, ledger.root)}`"
        concern = Concern("llm_classifier", target, opinion.decision != "warn", mode=opinion.mode, advice=advice)
        return [concern] * (opinion.decision != "allow")

    def _block(self, concern: Concern, case: str, asked: e.Call, call: e.Call) -> str:
        mode = concern.mode or REASONS[concern.reason].mode
        details = {"reason": concern.reason, "mode": mode, "target": concern.target, "case": case}
        details |= {"advice": concern.advice} if concern.advice else {}
        if mode == CHOICE:
            details |= {"case": identity_of(asked), "subject": _subject(call)}
        self._note("tool_decision", decision="block", **details)
        self._enter(mode, concern.target, concern.reason, "block")
        return cards.block(details, self.ledger, self.world.declared_checks())

    def _advise(self, concern: Concern, call: e.Call, alone: bool) -> None:
        if concern.reason == "unknown_target_mutation" and not alone:
            return
        details = {"reason": concern.reason, "target": concern.target, "call": call.id[-8:]}
        details |= {"advice": concern.advice} if concern.advice else {}
        details |= {"strict": "1"} if concern.blocks else {}
        details |= {"tell": _case(concern)} if self._worth_saying(concern, call) else {}
        self._note("advisory", **details)

    def _worth_saying(self, concern: Concern, call: e.Call) -> bool:
        ledger, settings = self.ledger, self.settings
        if settings.advisory_injection == "off" or _case(concern) in ledger.told:
            return False
        if concern.reason == "llm_classifier" or settings.advisory_injection == "full":
            return concern.blocks or concern.reason != "pending_verification"
        if not concern.blocks or any(note.name == "advisory" for note in ledger.owed):
            return False
        if ledger.advised_at is not None and ledger.calls - ledger.advised_at < QUIET_CALLS:
            return False
        if concern.reason == "pending_verification":
            return ledger.untried >= settings.batch_limit
        # An edit that quotes the old text fails by itself if it is wrong.
        quotes = bool(call.edits) and all(edit.action == "modify" for edit in call.edits)
        return concern.reason == "low_signal_repeat" or not (quotes or concern.target.startswith("`"))

    def _refuse(self, danger: Danger, action: str, asked: e.Call, call: e.Call) -> Reply:
        self._dangerous(danger, action, call)
        if action == "approve":
            about = {"reason": "dangerous_command", "mode": CHOICE, "target": f"`{label_of(call, self.ledger.root)}`"}
            self._note("tool_decision", decision="block", case=identity_of(asked), subject=_subject(call), **about)
            self._enter(CHOICE, about["target"], about["reason"], "block")
        return Reply(Action.DENY, cards.marked(cards.danger(danger, action)))

    def _dangerous(self, danger: Danger, action: str, call: e.Call) -> None:
        more = {"why": danger.reason, "safer": danger.safer, "tell": "1"} if action == "warn" else {}
        self._note(
            "dangerous_command", rule=danger.rule, action=action, target=label_of(call, self.ledger.root), **more
        )

    def _enter(self, mode: str, target: str, reason: str, source: str, **more: str) -> None:
        forced = self.ledger.forced
        if (
            forced
            and (forced.mode, forced.agent) == (mode, self.agent)
            and (mode == VALIDATE or forced.target == target)
        ):
            return
        more |= {"limit": str(self.settings.batch_limit)} if mode == VALIDATE else {} if mode else {"cleared": "true"}
        about = {"previous_mode": forced.mode if forced else "", "mode": mode, "target": target, "reason": reason}
        self._note("forced_mode_transition", source=source, **about, **more)

    def _drop_absent(self, paths: list[str]) -> None:
        """What does not exist can never be read back."""
        if absent := [path for path in paths if self.ledger.pending[path].is_file and not self.world.exists(path)]:
            self._note("target_absent", paths="\n".join(absent))

    def _note(self, name: str, /, **details: str) -> None:
        self.world.note(e.Noted(name, details, agent=self.agent))


def _case(concern: Concern, *paths: str) -> str:
    return digest(f"{REASONS[concern.reason].mode} {concern.case or concern.target} {paths}")[:8]


def _subject(call: e.Call) -> str:
    """The words by which a question to the user must name this call."""
    return brief(call.command, 5 * SUBJECT) or "".join(call.paths[:1]).rpartition("/")[2] or call.name
