"""The lines of a Codex transcript, in every version, with only the fields that sayso reads."""

from typing import Any

from msgspec import Struct

from sayso.hosts.jsonl import decode


class Block(Struct, gc=False):
    text: str | None = None


class FileChange(Struct, gc=False):
    type: str = ""
    content: str | None = None
    unified_diff: str | None = None
    move_path: str | None = None


class Item(Struct, gc=False):
    """Something that Codex finished. Older versions put the same fields in the payload itself."""

    type: str = ""
    id: str | None = None
    status: str | None = None
    content: list[Block] | str | None = None
    command: list[str] | str | None = None
    cwd: str | None = None
    exit_code: int | None = None
    aggregated_output: str | None = None
    changes: dict[str, FileChange] | None = None
    agent_thread_id: str | None = None


class Usage(Struct, gc=False):
    input_tokens: int = 0
    output_tokens: int = 0


class TokenCount(Struct, gc=False):
    total_token_usage: Usage | None = None
    last_token_usage: Usage | None = None


class Payload(Item, gc=False):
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
    turn_token_usage: Usage | None = None

    @property
    def given(self) -> Any:
        """What a call passes to its tool."""
        if not isinstance(self.arguments, str):
            return self.arguments or self.input or self.action
        try:
            return decode(self.arguments.encode(), dict[str, Any])
        except ValueError:
            return self.arguments


class Line(Struct, gc=False):
    type: str
    payload: Payload
    timestamp: str = ""
