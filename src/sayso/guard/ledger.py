"""What the guard knows of a session, as a fold over its events."""

from msgspec import Struct

from sayso.evidence.timeline import Step
from sayso.model.events import Event, Noted


class Ledger(Struct):
    root: str = ""

    def apply(self, event: Event, step: Step) -> list[Noted]:
        return []
