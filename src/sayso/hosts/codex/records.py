"""The lines of a Codex transcript, in every version, with only the fields that sayso reads."""

from typing import Any

from msgspec import Struct

from sayso.hosts.jsonl import decode


class TextBlock(Struct, gc=False):
    text: str | None = None


class PatchedFile(Struct, gc=False):
    type: str = ""
    content: str | None = None
    unified_diff: str | None = None
    move_path: str | None = None


class Item(Struct, gc=False):
    """Something that Codex finished. Older versions put the same fields in the payload itself."""

    type: str = ""
    id: str | None = None
    status: str | None = None
    content: list[TextBlock] | str | None = None
    command: list[str] | str | None = None
    cwd: str | None = None
    exit_code: int | None = None
    aggregated_output: str | None = None
    changes: dict[str, PatchedFile] | None = None
    agent_thread_id: str | None = None


class TokenUsage(Struct, gc=False):
    input_tokens: int = 0
    output_tokens: int = 0


class TokenCount(Struct, gc=False):
    total_token_usage: TokenUsage | None = None
    last_token_usage: TokenUsage | None = None


class RolloutEntry(Item, gc=False):
    item: Item | None = None
    call_id: str | None = None
    name: str | None = None
    namespace: str | None = None
    arguments: Any = None
    input: Any = None
    action: Any = None
    output: Any = None
    role: str | None = None
    phase: str | None = None
    message: Any = None
    model: str | None = None
    info: TokenCount | None = None
    source: Any = None
    parent_thread_id: str | None = None
    forked_from_ordinal_exclusive: int | None = None  # the history up to here is in another session's file
    turn_token_usage: TokenUsage | None = None

    @property
    def given(self) -> Any:
        """What a call passes to its tool."""
        if not isinstance(self.arguments, str):
            return self.arguments or self.input or self.action
        try:
            return decode(self.arguments.encode(), dict[str, Any])
        except ValueError:
            return self.arguments


class RolloutLine(Struct, gc=False):
    type: str
    payload: RolloutEntry
    timestamp: str = ""
