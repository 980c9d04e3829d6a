"""The parts of a transcript's lines that sayso reads. Bulk stays `Raw` until something needs it."""

from typing import Any, TypeVar

import msgspec
from msgspec import Raw, Struct

from sayso.hosts.jsonl import decode

S = TypeVar("S", bound=Struct)


class ContentBlock(Struct, gc=False):
    type: str = ""
    text: str = ""
    id: str = ""
    name: str = ""
    input: Raw = Raw()
    tool_use_id: str = ""
    content: Raw = Raw()
    is_error: bool | None = None


class ApiUsage(Struct, gc=False):
    """A gateway fills this in, and a figure in an odd form must not cost the message."""

    input_tokens: Any = None
    cache_creation_input_tokens: Any = None
    cache_read_input_tokens: Any = None
    output_tokens: Any = None

    @property
    def total(self) -> int:
        return sum(each for each in msgspec.structs.astuple(self) if isinstance(each, int))


class ApiMessage(Struct, gc=False):
    content: str | list[ContentBlock] | None = None
    id: str | None = None
    model: str | None = None
    usage: ApiUsage | None = None


class Attachment(Struct, gc=False):
    type: str = ""
    prompt: str | list[ContentBlock] | None = None


class SubagentProgress(Struct, rename="camel", gc=False):
    type: str = ""
    agent_id: str | None = None
    message: "LogLine | str | None" = None


class LogLine(Struct, rename="camel", gc=False):
    type: str = ""
    subtype: str | None = None
    uuid: str | None = None
    parent_uuid: str | None = None
    session_id: str | None = None
    request_session_id: str | None = None  # on a line that a fork copied, the session that wrote it
    timestamp: Any = None
    cwd: str | None = None
    message: ApiMessage | None = None
    tool_use_result: Raw = Raw()
    tool_denial_kind: str | None = None
    is_sidechain: bool | None = None
    agent_id: str | None = None
    is_meta: bool | None = None
    is_compact_summary: bool | None = None
    is_api_error_message: bool | None = None
    origin: Any = None
    attachment: Attachment | None = None
    data: SubagentProgress | None = None

    @property
    def time(self) -> str:
        """All times are UTC and of one width, so they sort as text."""
        return self.timestamp if isinstance(self.timestamp, str) else ""


NEEDED = ("user", "assistant")


def fields(raw: Raw, shape: type[S]) -> S | None:
    """None where there is nothing of that shape: a failed call's response is a string, and models send bad input."""
    try:
        return decode(raw, shape) if raw else None
    except ValueError:
        return None


def text_of(content: Raw | str | list[ContentBlock] | None) -> str:
    """Content is a string or a list of blocks. Anything else is given as its JSON."""
    if isinstance(content, Raw):
        try:
            return text_of(decode(content, str | list[ContentBlock] | None))  # type: ignore[arg-type]
        except ValueError:
            return bytes(content).decode(errors="replace")
    if isinstance(content, list):
        return "\n".join(block.text for block in content if block.type == "text")
    return content or ""


def between(text: str, tag: str) -> str:
    """What the first `<tag>` holds."""
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0]
