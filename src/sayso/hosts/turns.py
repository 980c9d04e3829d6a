"""What every transcript's reader keeps of a turn: the calls that await their results, and what may be the answer."""

from collections.abc import Callable, Collection, Hashable, Iterable
from typing import Generic, TypeVar

from msgspec.structs import replace

from sayso.model.events import Answered, CallEnded, CallUpdated, Event, Result, Status

R = TypeVar("R")


class Pending(Generic[R]):
    """Pairs requests with their results. A request is whatever the host needs to read the result."""

    def __init__(self) -> None:
        self._open: dict[Hashable, tuple[R, str]] = {}

    def __contains__(self, key: Hashable) -> bool:
        return key in self._open

    def add(self, key: Hashable, request: R, agent: str = "") -> None:
        self._open[key] = request, agent

    def take(self, key: Hashable) -> tuple[R, str] | None:
        """The request and its agent, once."""
        return self._open.pop(key, None)

    def abandon(self, agent: str | None = "", which: Callable[[R], bool] = lambda _: True) -> list[tuple[R, str]]:
        """Those that will get no result now. Subagents outlive a turn, so it takes None to include theirs."""
        keys = [key for key, (request, by) in self._open.items() if agent in (None, by) and which(request)]
        return [self._open.pop(key) for key in keys]


class Closing:
    """Only the end of a turn shows which text was its answer. Set `answer` at each text, and clear it at each call."""

    def __init__(self) -> None:
        self.answer: Answered | None = None
        self._tokens: dict[Hashable, int] = {}

    def spent(self, message: Hashable, tokens: int) -> None:
        """A host may write a message, and so its cost, more than once."""
        self._tokens[message] = tokens

    def end(self) -> list[Answered]:
        answer, tokens = self.answer, sum(self._tokens.values())
        self.answer, self._tokens = None, {}
        return [replace(answer, tokens=tokens)] if answer else []


def settled(events: Iterable[Event], keys: Collection[str]) -> list[CallUpdated]:
    """For a host whose hooks give no call ids: what its transcript says of calls that never ran or were left running.

    An earlier call may have asked for the same thing, so the last counts.
    """
    latest: dict[str, str] = {}
    results: dict[str, Result] = {}
    for event in events:
        if isinstance(event, CallEnded):
            latest[replace(event.call, id="").key] = event.call.id
            if event.result.status in (Status.REFUSED, Status.STOPPED):
                results[event.call.id] = event.result
        elif isinstance(event, CallUpdated):
            before = results.get(event.call_id, Result(Status.RUNNING))
            results[event.call_id] = replace(event.result, output=before.output + event.result.output)
    return [CallUpdated(key, results[latest[key]]) for key in dict.fromkeys(keys) if latest.get(key) in results]
