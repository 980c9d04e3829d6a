"""What the guard tells the agent at a hook that can carry text. No card is said twice."""

from sayso.guard import cards
from sayso.guard.calls import digest
from sayso.guard.decide import Decision, GuardState
from sayso.model.events import Noted
from sayso.model.replies import Reply


def speak(state: GuardState, *, prompted: bool = False) -> Decision:
    ledger = state.ledger
    owed = [note for note in ledger.owed if note.agent == state.agent]
    news = _news(state, owed)
    said = {key: text for key, text, _ in news}
    spoken = [note for _, _, note in news]
    if _panel_is_due(state, spoken, prompted):
        check = [cards.SELF_CHECK] if state.settings.advisory_injection == "full" else []
        text = "\n".join((*cards.panel(ledger, state.declared), *check))
        if (key := digest(text)[:8]) not in ledger.told:
            said[key] = text
    if _report_is_due(state, spoken):
        said["report"] = cards.REPORT
    if said and "provenance" not in ledger.told:
        said["provenance"] = cards.PROVENANCE
    if not (owed or said):
        return Decision()
    advice = {"advice": "1"} if any(note.name == "advisory" for note in spoken) else {}
    reply = Reply(context=cards.marked(*said.values()) if said else "")
    return Decision(reply, [state.note("told", cards=" ".join(said), **advice)])


def _kept_its_context(state: GuardState, note: Noted) -> bool:
    """A resumed agent still has the conversation, so only an operator who asks for more has it repeated."""
    asks_for_more = state.settings.strict or state.settings.advisory_injection == "full"
    return note.name == "anchor" and note.details["source"] == "resume" and not asks_for_more


def _news(state: GuardState, owed: list[Noted]) -> list[tuple[str, str, Noted]]:
    """Each card that has not been told yet, after the key by which it is remembered."""
    news, quiet = [], state.settings.advisory_injection == "off"
    for note in owed:
        text = "" if quiet and note.name == "shortcut" else cards.card(note, state.ledger, state.declared)
        if _kept_its_context(state, note):
            text = cards.unchecked_code(state.ledger, state.declared)
        key = note.details.get("tell", "") if note.name == "advisory" else digest(text)[:8]
        # A mode's coming and going is news each time.
        if text and (key not in state.ledger.told or note.name.startswith(("forced", "forward"))):
            news.append((key, text, note))
    return news


def _panel_is_due(state: GuardState, spoken: list[Noted], prompted: bool) -> bool:
    names, full = {note.name for note in spoken}, state.settings.advisory_injection == "full"
    reminds = prompted and state.settings.enforcement_mode != "off" and (full or state.ledger.forced is not None)
    return (reminds or (full and "advisory" in names)) and "anchor" not in names


def _report_is_due(state: GuardState, spoken: list[Noted]) -> bool:
    ledger, settings = state.ledger, state.settings
    if not ledger.mutations.count or settings.advisory_injection == "off" or "report" in ledger.told:
        return False
    if ledger.phase == "review" and (settings.advisory_injection == "full" or settings.strict):
        return True
    anchored = any(note.name == "anchor" and not _kept_its_context(state, note) for note in spoken)
    return anchored or any(note.details.get("reason") == "pending_verification" for note in spoken)
