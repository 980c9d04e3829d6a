"""The text that passed through a session, kept within a budget so that a long session costs no more than a short."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

BUDGET = 600_000  # characters, for each of what was written and what was seen
LONGEST = 60_000  # of one text: its start and its end

Origin = Literal["written", "removed", "read", "output", "prompt"]


class Text(Struct, frozen=True, array_like=True):
    event: int
    origin: Origin
    source: str  # the file or the command
    text: str


class Texts(Struct):
    items: list[Text] = []
    size: int = 0
    forgot: bool = False  # so finding nothing proves nothing

    def add(self, event: int, origin: Origin, source: str, text: str) -> None:
        if not text:
            return
        if len(text) > LONGEST:
            text, self.forgot = f"{text[: LONGEST // 2]}\n{text[-LONGEST // 2 :]}", True
        self.items.append(Text(event, origin, source, text))
        self.size += len(text) + 100
        while self.size > BUDGET:
            self.size -= len(self.items.pop(0).text) + 100
            self.forgot = True

    def holding(self, needle: str, *origins: Origin) -> Iterator[Text]:
        """Newest first."""
        return (each for each in reversed(self.items) if each.origin in origins and needle in each.text)


def line_with(text: str, needle: str) -> str:
    at = max(text.find(needle), 0)
    end = text.find("\n", at)
    return text[max(text.rfind("\n", 0, at) + 1, at - 120) : min(len(text) if end < 0 else end, at + 160)].strip()


def last_line(text: str) -> str:
    return text[-400:].rstrip().rpartition("\n")[2].strip()
