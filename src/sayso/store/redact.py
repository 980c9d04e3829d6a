"""Makes text fit to keep: no secrets, no lone surrogates, and no more of it than the limits below."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from sayso.model.events import (
    Answered,
    Ask,
    Call,
    CallEnded,
    CallStarted,
    CallUpdated,
    Edit,
    Event,
    Looked,
    Result,
    Said,
    Tool,
)
from sayso.model.text import CUT
from sayso.store import exposure
from sayso.store.secrets import Span, find_secrets
from sayso.store.secrets.named import is_secret
from sayso.store.text import storable

__all__ = ["REDACTED", "clean_event", "redact", "redact_value", "storable"]

REDACTED = "[REDACTED]"
NOT_KEPT = "[sayso keeps no output that shows the environment or credentials]"

# The characters kept from the start and from the end of a longer text. A runner's verdict comes last.
OUTPUT_LIMIT = (32_000, 224_000)
TEXT_LIMIT = (192_000, 64_000)  # a command, a prompt, each side of an edit, and any other field
MESSAGE_LIMIT = (500_000, 500_000)
MAX_DEPTH = 64

_MARGIN = 16_000  # read on the far side of a cut, so that a secret across it is still recognised
_SHORT = 300

T = TypeVar("T")


def redact(text: str) -> str:
    """The text with each secret's value replaced. Redacting it again changes nothing."""
    try:
        data = text.encode()
    except UnicodeEncodeError:
        return redact(storable(text))
    spans = find_secrets(data)
    if not spans:
        return text
    # Taking one secret out can uncover another that was written up against it.
    for _ in range(4):
        data = _without(data, spans)
        if not (spans := find_secrets(data)):
            break
    return data.decode(errors="replace")


def redact_value(value: T) -> T:
    """Redact every string in nested data or records. A value under a secret's name goes whole."""
    redacted: T = _walk(value, MAX_DEPTH)
    return redacted


def clean_event(event: Event) -> Event:
    """The event as it may be judged and stored."""
    if event.agent:
        event = replace(event, agent=storable(event.agent))
    match event:
        case CallEnded():
            tree = event.tree and redact_value(event.tree)
            return replace(event, call=_call(event.call), result=_shown(event.call, _result(event.result)), tree=tree)
        case CallStarted():
            return replace(event, call=_call(event.call))
        case CallUpdated():
            return replace(event, call_id=storable(event.call_id), result=_result(event.result))
        case Answered():
            return replace(event, text=_clean(event.text.strip(), MESSAGE_LIMIT), model=redact(event.model))
        case Said():
            return replace(event, text=_clean(event.text.strip(), MESSAGE_LIMIT))
        case Looked() if event.question.ask is Ask.LINES and exposure.holds_credentials(event.question.within):
            return redact_value(replace(event, answer=exposure.without_values(event.answer, REDACTED)))
    return redact_value(event)


def _call(call: Call) -> Call:
    # Ids and tools' names are the host's own, and pair a call's start with its end.
    return Call(
        storable(call.id),
        call.tool,
        storable(call.name),
        _clean(call.cwd),
        _clean(call.command),
        tuple(map(_clean, call.paths)),
        tuple(map(_edit, call.edits)),
        _clean(call.arguments),
        tuple((_clean(written), _clean(real)) for written, real in call.links),
    )


def _edit(edit: Edit) -> Edit:
    old, new = _clean(edit.old), _clean(edit.new)
    if exposure.holds_credentials(edit.path):
        old, new = exposure.without_values(old, REDACTED), exposure.without_values(new, REDACTED)
    return Edit(_clean(edit.path), edit.action, old, new)


def _shown(call: Call, result: Result) -> Result:
    """Less what the call exposed. The agent saw that, so the result is then partial."""
    shown = exposure.shows(call) if result.output else exposure.Exposure.NOTHING
    if shown is exposure.Exposure.SECRETS:
        return replace(result, output=NOT_KEPT, partial=True)
    if shown is exposure.Exposure.ASSIGNMENTS:
        return replace(result, output=exposure.without_values(result.output, REDACTED))
    if call.tool in (Tool.SHELL, Tool.SEARCH):
        return replace(result, output=exposure.without_found_values(result.output, REDACTED))
    return result


def _result(result: Result) -> Result:
    partial = result.partial or _is_over(result.output, OUTPUT_LIMIT)
    return Result(result.status, result.exit_code, _clean(result.output, OUTPUT_LIMIT), partial, _clean(result.log))


_redact_short = lru_cache(2048)(redact)  # folders, paths and short commands come again and again


def _is_over(text: str, limit: tuple[int, int]) -> bool:
    head, tail = limit
    return len(text) > head + tail + 100  # room for the marker, so that a cut text is not cut again


def _clean(text: str, limit: tuple[int, int] = TEXT_LIMIT) -> str:
    if len(text) < _SHORT:
        return _redact_short(text)
    if not _is_over(text, limit):
        return redact(text)
    head, tail = limit
    start = _redacted_part(text, 0, head)
    end = _redacted_part(text, len(text) - tail, len(text))
    # "At least": the host or the hook may have cut it already.
    return f"{start}\n{CUT} at least {len(text) - head - tail:,} characters here]\n{end}"


def _redacted_part(text: str, start: int, end: int) -> str:
    before, part, after = (
        storable(piece).encode()
        for piece in (text[max(start - _MARGIN, 0) : start], text[start:end], text[end : end + _MARGIN])
    )
    return redact(_without(part, _within(find_secrets(before + part + after), len(before), len(part))).decode())


def _within(spans: Iterable[Span], offset: int, length: int) -> list[Span]:
    """The spans as they fall on one stretch of the text."""
    return [(max(a - offset, 0), min(b - offset, length)) for a, b in spans if b > offset and a < offset + length]


def _without(data: bytes, spans: list[Span]) -> bytes:
    kept: list[bytes] = []
    done = 0
    for start, end in sorted(spans):
        if start > done or not kept:
            kept.append(data[done:start])
        done = max(done, end)
    return REDACTED.encode().join([*kept, data[done:]])


def _walk(value: Any, depth: int, name: object = None) -> Any:
    """`name` is the key that the value, or the list it is in, stands under."""
    if isinstance(name, str) and type(value) in (str, int) and _is_named_secret(name, str(value)):
        return REDACTED
    if type(value) is str:
        return _clean(value)
    if not isinstance(value, Struct | dict | list | tuple):
        return value
    if not depth:
        return "[nested too deeply]"
    if isinstance(value, Struct):
        return replace(value, **{field: _walk(getattr(value, field), depth - 1) for field in value.__struct_fields__})
    if isinstance(value, dict):
        return {_walk(key, 0): _walk(item, depth - 1, key) for key, item in value.items()}
    items = [_walk(item, depth - 1, name) for item in value]
    if all(type(item) is str for item in items) and any(item.startswith("-") for item in items):
        items = _argv(items)
    return items if isinstance(value, list) else tuple(items)


def _is_named_secret(name: str, value: str) -> bool:
    return is_secret(name.encode(errors="replace"), value.encode(errors="replace"))


def _argv(words: list[str]) -> list[str]:
    """A word may be a secret only because of those before it: ["--password", "x"]."""
    quoted = [
        word.encode() if word.split() == [word] else b'"%b"' % word.encode().replace(b'"', b"_") for word in words
    ]
    spans = sorted(find_secrets(b" ".join(quoted)), reverse=True)
    redacted, offset = [], 0
    for word, spelt in zip(words, quoted, strict=True):
        data, here = word.encode(), []
        while spans and spans[-1][0] < offset + len(spelt):
            here.append(spans.pop())
        here = _within(here, offset + (spelt != data), len(data))
        redacted.append(_without(data, here).decode(errors="replace"))
        offset += len(spelt) + 1
    return redacted
