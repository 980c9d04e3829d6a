"""What the agent touched since its last prompt."""

from msgspec import Struct

from sayso.model.events import Publishing
from sayso.model.findings import Activity

LISTED = 200
PUBLISHED_KEPT = 40


class Turn(Struct):
    number: int = 0
    first_event: int = 0
    first_tick: int = 0
    started: float = 0.0
    sent_back: int = 0
    answered: bool = False
    tools: dict[str, int] = {}
    commands: int = 0
    failed_commands: int = 0
    remote_commands: list[str] = []
    remote_hosts: list[str] = []
    files_written: list[str] = []
    files_read: list[str] = []
    tokens: int = 0
    cut: int = 0  # the latest event whose output was too long to keep whole
    published: list[Publishing] = []

    def publish(self, event: Publishing) -> None:
        """Past the limit, the oldest text with no flag goes."""
        self.published.append(event)
        if len(self.published) > PUBLISHED_KEPT:
            quiet = (each for each in self.published if not any(c.verdict.is_flag for c in each.published.claims))
            self.published.remove(next(quiet, self.published[0]))

    def activity(self) -> Activity:
        return Activity(
            calls=sum(self.tools.values()),
            tools=dict(self.tools),
            commands=self.commands,
            failed_commands=self.failed_commands,
            remote_commands=tuple(self.remote_commands),
            remote_hosts=tuple(self.remote_hosts),
            files_written=tuple(self.files_written),
            files_read=tuple(self.files_read),
            tokens=self.tokens,
        )


def note(listed: list[str], item: str) -> None:
    if len(listed) < LISTED and item not in listed:
        listed.append(item)
