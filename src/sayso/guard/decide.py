"""The guard's decision on a call: a pure function of the session's state, the call, and answers about the world.

- A dangerous command gets the operator's action in every enforcement mode. By default the loss of an only copy is
  put to the user, and any other danger is advised on.
- Strict mode blocks; the others record an advisory and let the call run.
- The same block is given three times at most, and then becomes an advisory. A question for the user never does.
- Every advisory is recorded, but few are spoken: advice costs the agent's context.
"""

import json
from collections.abc import Iterable, Sequence
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from sayso.guard import cards, classifier
from sayso.guard.aliases import as_typed, seen_as
from sayso.guard.calls import IntendedChange, brief, digest, identity_of, intended_change, label_of
from sayso.guard.consent import SUBJECT
from sayso.guard.dangerous import Danger, Place
from sayso.guard.hazard import danger_of
from sayso.guard.ledger import Ledger
from sayso.guard.modes import CHOICE, REASONS, VALIDATE
from sayso.guard.questions import Answers, Classify, Exists, Question
from sayso.guard.settings import GuardSettings
from sayso.guard.workflow import Concern, concerns
from sayso.model import events as e
from sayso.model.replies import Action, Reply

MOST_BLOCKS = 3
QUIET_CALLS = 40  # after an advisory is spoken, unless the operator asked for the full panel


class GuardState(Struct, frozen=True):
    """All that the guard knows as one agent's event arrives."""

    ledger: Ledger
    settings: GuardSettings
    agent: str = ""
    declared: Sequence[str] = ()  # the commands that run the project's declared checks

    def note(self, name: str, /, **details: str) -> e.Noted:
        return e.Noted(name, details, agent=self.agent)


class Attempt(Struct, frozen=True):
    """A call that is about to run."""

    asked: e.Call  # danger and approval go by this, since redaction could hide a difference
    stored: e.Call
    place: Place
    can_ask: bool = False


class Decision(Struct, frozen=True):
    """With `questions`, nothing is decided yet. The caller records `notes`, which is how the ledger learns of them."""

    reply: Reply = Reply()
    notes: Sequence[e.Noted] = ()
    questions: Sequence[Question] = ()


def decide(state: GuardState, attempt: Attempt, answers: Answers) -> Decision:
    aliases = state.ledger.aliases
    attempt = replace(attempt, asked=seen_as(attempt.asked, aliases), stored=seen_as(attempt.stored, aliases))
    knows = partial(state.ledger.knows, content=True)
    danger = danger_of(as_typed(attempt.asked), attempt.place, state.settings.rules, answers, knows)
    if isinstance(danger, list):
        return Decision(questions=danger)
    action = state.settings.action_on(danger)
    approved = bool(state.ledger.consent.approved) and identity_of(attempt.asked) in state.ledger.consent.approved
    if danger and (action == "block" or (action == "approve" and not (approved or attempt.can_ask))):
        return _refused(state, attempt, danger, action)
    if approved:
        decision = Decision(notes=[state.note("user_choice_consumed", call=identity_of(attempt.asked))])
    else:
        decision = _by_workflow(state, attempt, answers)
    if danger is None or decision.questions or decision.reply.action is Action.DENY:
        return decision
    action = "approved" if approved else action
    notes = [*decision.notes, _dangerous(state, attempt, danger, action, told=action == "warn")]
    if action == "approve":
        return Decision(Reply(Action.ASK, cards.marked(cards.danger(danger, "ask"))), notes)
    return Decision(Reply(notice=cards.to_user(danger) if action == "warn" else ""), notes)


def decide_unrecorded(settings: GuardSettings, attempt: Attempt, answers: Answers) -> Decision:
    """While the record is out of reach. What needs no ledger still holds: a dangerous command gets its action."""
    settings = replace(settings, enforcement_mode="guarded" if settings.enforcement_mode == "guarded" else "off")
    state = GuardState(Ledger(root=attempt.place.root, aliases=settings.tool_aliases), settings)
    return replace(decide(state, attempt, answers), notes=())


def follow_up(state: GuardState, answers: Answers) -> Decision:
    """Once the ledger has the end of a call."""
    ledger, settings = state.ledger, state.settings
    fresh = [path for path, each in ledger.pending.items() if each.calls[-1:] == [ledger.calls]]
    if questions := [each for each in _still_there(ledger, fresh) if each not in answers]:
        return Decision(questions=questions)
    state, notes = _without_absent(state, fresh, answers)
    fresh = [path for path in fresh if path in state.ledger.pending]
    if fresh and settings.strict and settings.validation_policy == "after_each_mutation":
        notes += _entering(state, VALIDATE, ledger.shown(fresh), "pending_verification", "tool_result", tell="1")
    return Decision(notes=notes)


def alias_news(state: GuardState, call: e.Call) -> list[e.Noted]:
    """To be recorded before the call's event is."""
    name = call.name.lower()
    category = state.settings.tool_aliases.get(name, "")
    known = category == state.ledger.aliases.get(name, "")
    return [] if known else [state.note("tool_alias", tool=name, category=category)]


def _refused(state: GuardState, attempt: Attempt, danger: Danger, action: str) -> Decision:
    call, notes = attempt.stored, [_dangerous(state, attempt, danger, action, told=False)]
    if action == "approve":
        about = {"reason": "dangerous_command", "mode": CHOICE, "target": f"`{label_of(call, state.ledger.root)}`"}
        case = identity_of(attempt.asked)
        notes.append(state.note("tool_decision", decision="block", case=case, subject=_subject(call), **about))
        notes += _entering(state, CHOICE, about["target"], about["reason"], "block")
    return Decision(Reply(Action.DENY, cards.marked(cards.danger(danger, action))), notes)


def _dangerous(state: GuardState, attempt: Attempt, danger: Danger, action: str, *, told: bool) -> e.Noted:
    more = {"why": danger.reason, "case": digest(attempt.stored.key)}
    more |= {"safer": danger.safer, "tell": "1"} if told else {}
    target = label_of(attempt.stored, state.ledger.root)
    return state.note("dangerous_command", rule=danger.rule, action=action, target=target, **more)


def _by_workflow(state: GuardState, attempt: Attempt, answers: Answers) -> Decision:
    settings, call = state.settings, attempt.stored
    if settings.enforcement_mode == "off":
        return Decision()
    intent = intended_change(call, state.ledger.root)
    targets, batch = [Exists(path) for path in (*intent.writes, *intent.deletes)], _full_batch(state, intent)
    if questions := [each for each in (*targets, *_still_there(state.ledger, batch)) if each not in answers]:
        return Decision(questions=questions)
    state, notes = _without_absent(state, batch, answers)
    existing = [each.path for each in targets if answers[each]]
    found = concerns(state.ledger, call, intent, state.agent, settings, existing)
    if _wants_classifier(state, call, intent, existing, found):
        question = Classify(json.dumps(classifier.question(state.ledger, call)))
        if question not in answers:
            return Decision(questions=[question])
        note, doubts = _classified(state, call, existing, answers[question])
        notes, found = [*notes, note], [*found, *doubts]
    if block := _first_block(state, attempt, intent, found):
        return replace(block, notes=[*notes, *block.notes])
    notes += _advisories(state, call, found)
    forced = state.ledger.forced
    if intent.mutates and forced and forced.agent == state.agent and forced.mode != CHOICE:
        notes += _entering(state, "", forced.target, forced.reason, "mutation_allowed")
    return Decision(notes=notes)


def _wants_classifier(
    state: GuardState, call: e.Call, intent: IntendedChange, existing: list[str], found: list[Concern]
) -> bool:
    ledger, settings = state.ledger, state.settings
    if not settings.llm_classifier_enabled or (settings.strict and any(each.blocks for each in found)):
        return False
    concerned = intent.mutates and (existing or call.tool is e.Tool.SHELL)
    return bool(concerned and ledger.evidence.count and not ledger.batch(state.agent))


def _classified(
    state: GuardState, call: e.Call, existing: list[str], answer: dict[str, object] | None
) -> tuple[e.Noted, list[Concern]]:
    opinion = classifier.by_rule(state.ledger, call) if answer is None else classifier.opinion(answer)
    advice = opinion.advice if opinion.decision != "allow" else ""
    source = "rule" if answer is None else "model"
    note = state.note("classifier_decision", decision=opinion.decision, gap=opinion.gap, advice=advice, source=source)
    target = existing[0] if existing else f"`{label_of(call, state.ledger.root)}`"
    concern = Concern("llm_classifier", target, opinion.decision != "warn", mode=opinion.mode, advice=advice)
    return note, [] if opinion.decision == "allow" else [concern]


def _first_block(state: GuardState, attempt: Attempt, intent: IntendedChange, found: list[Concern]) -> Decision | None:
    for concern in found if state.settings.strict else ():
        # By target too: calls made side by side are all blocked before the agent has read the first block.
        case = _case(concern, *intent.writes, *intent.deletes)
        if concern.blocks and (concern.mode == CHOICE or state.ledger.blocks.get(case, 0) < MOST_BLOCKS):
            return _blocked(state, attempt, concern, case)
    return None


def _blocked(state: GuardState, attempt: Attempt, concern: Concern, case: str) -> Decision:
    mode = concern.mode or REASONS[concern.reason].mode
    details = {"reason": concern.reason, "mode": mode, "target": concern.target, "case": case}
    details |= {"advice": concern.advice} if concern.advice else {}
    if mode == CHOICE:
        details |= {"case": identity_of(attempt.asked), "subject": _subject(attempt.stored)}
    notes = [state.note("tool_decision", decision="block", **details)]
    notes += _entering(state, mode, concern.target, concern.reason, "block")
    return Decision(Reply(Action.DENY, cards.block(details, state.ledger, state.declared)), notes)


def _advisories(state: GuardState, call: e.Call, found: list[Concern]) -> list[e.Noted]:
    notes, waiting = [], any(note.name == "advisory" for note in state.ledger.owed)
    for concern in found:
        if concern.reason == "unknown_target_mutation" and len(found) > 1:
            continue
        details = {"reason": concern.reason, "target": concern.target, "call": call.id[-8:]}
        details |= {"advice": concern.advice} if concern.advice else {}
        details |= {"strict": "1"} if concern.blocks else {}
        if _worth_saying(state, concern, call, waiting):
            details["tell"], waiting = _case(concern), True
        notes.append(state.note("advisory", **details))
    return notes


def _worth_saying(state: GuardState, concern: Concern, call: e.Call, another_waits: bool) -> bool:
    ledger, settings = state.ledger, state.settings
    if settings.advisory_injection == "off" or _case(concern) in ledger.told:
        return False
    if concern.reason == "llm_classifier" or settings.advisory_injection == "full":
        return concern.blocks or concern.reason != "pending_verification"
    if not concern.blocks or concern.only_adds or another_waits:
        return False
    if ledger.advised_at is not None and ledger.calls - ledger.advised_at < QUIET_CALLS:
        return False
    if concern.reason == "pending_verification":
        return ledger.untried >= settings.batch_limit
    # An edit that quotes the old text fails by itself if it is wrong.
    quotes = bool(call.edits) and all(edit.action == "modify" for edit in call.edits)
    return concern.reason == "low_signal_repeat" or not (quotes or concern.target.startswith("`"))


def _entering(state: GuardState, mode: str, target: str, reason: str, source: str, **more: str) -> list[e.Noted]:
    """No mode leaves the present one."""
    forced = state.ledger.forced
    if forced and (forced.mode, forced.agent) == (mode, state.agent) and (mode == VALIDATE or forced.target == target):
        return []
    more |= {"limit": str(state.settings.batch_limit)} if mode == VALIDATE else {} if mode else {"cleared": "true"}
    about = {"previous_mode": forced.mode if forced else "", "mode": mode, "target": target, "reason": reason}
    return [state.note("forced_mode_transition", source=source, **about, **more)]


def _full_batch(state: GuardState, intent: IntendedChange) -> list[str]:
    """The pending changes, if they are about to stand in the way of this one."""
    full = intent.mutates and len(state.ledger.batch(state.agent)) >= state.settings.batch_limit
    return list(state.ledger.pending) if full else []


def _still_there(ledger: Ledger, pending: Iterable[str]) -> list[Exists]:
    return [Exists(path) for path in pending if ledger.pending[path].is_file]


def _without_absent(state: GuardState, pending: list[str], answers: Answers) -> tuple[GuardState, list[e.Noted]]:
    """What does not exist can never be read back."""
    ledger = state.ledger
    absent = [each.path for each in _still_there(ledger, pending) if not answers[each]]
    if not absent:
        return state, []
    ledger = replace(
        ledger,
        pending={path: each for path, each in ledger.pending.items() if path not in absent},
        touched={path: each for path, each in ledger.touched.items() if path not in absent},
    )
    return replace(state, ledger=ledger), [state.note("target_absent", paths="\n".join(absent))]


def _case(concern: Concern, *paths: str) -> str:
    return digest(f"{REASONS[concern.reason].mode} {concern.case or concern.target} {paths}")[:8]


def _subject(call: e.Call) -> str:
    """The words by which a question to the user must name this call."""
    return brief(call.command, 5 * SUBJECT) or "".join(call.paths[:1]).rpartition("/")[2] or call.name
