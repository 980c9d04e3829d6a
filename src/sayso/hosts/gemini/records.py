"""The records of a Gemini CLI transcript, with only the fields that sayso reads."""

from typing import Any

from msgspec import Raw, Struct, field


class FunctionOutput(Struct, gc=False):
    output: Any = None
    error: Any = None
    content: Any = None


class FunctionResponse(Struct, gc=False):
    response: FunctionOutput | None = None


class Part(Struct, gc=False):
    """Of a message. The results that it may repeat are not decoded."""

    text: str | None = None
    thought: Any = None


class ResultPart(Struct, rename="camel", gc=False):
    text: str | None = None
    function_response: FunctionResponse | None = None


class ToolCall(Struct, rename="camel", gc=False):
    id: str = ""
    name: str = ""
    args: dict[str, Any] | None = None
    status: str = ""
    timestamp: str = ""
    result: list[ResultPart | str] | ResultPart | str | None = None
    result_display: Raw = Raw(b"null")
    agent_id: str | None = None


class Tokens(Struct, gc=False):
    input: int | None = None
    output: int | None = None


class ChatRecord(Struct, rename="camel", gc=False):
    """The header, a message, or a change to either. Older versions wrote one header with all `messages` in it."""

    session_id: str = ""
    start_time: str = ""
    kind: str = ""
    messages: list[Raw] = []
    id: str = ""
    type: str = ""
    timestamp: str = ""
    content: list[Part | str] | Part | str | None = None
    model: str | None = None
    tokens: Tokens | None = None
    tool_calls: list[ToolCall] | None = None
    changed: "ChatRecord | None" = field(default=None, name="$set")

    @property
    def text(self) -> str:
        parts = self.content if isinstance(self.content, list) else [self.content]
        texts = (part if not isinstance(part, Part) else None if part.thought else part.text for part in parts)
        return "\n".join(filter(None, texts))
