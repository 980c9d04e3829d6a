"""Decodes the JSON that hosts write, in transcripts and in hook payloads, losing as little of it as can be."""

import json
import re
from collections.abc import Container, Iterator
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

import msgspec

from sayso.errors import SaysoError
from sayso.hosts import packed
from sayso.model.events import Gap

T = TypeVar("T")

LINE_LIMIT = 32 * 2**20
DOCUMENT_LIMIT = 256 * 2**20
_PADDING = "\ufeff\0 \t\r\n"  # byte-order marks, and the NULs that a crash leaves in a file
_SURROGATE = re.compile("[\ud800-\udfff]")
_UNREADABLE = (ValueError, msgspec.DecodeError, RecursionError)  # older msgspec's errors are no ValueErrors


class WrongShapeError(msgspec.ValidationError, ValueError):
    """JSON, but not of the shape asked for."""


class _Typed(msgspec.Struct):
    type: Any = None


@cache
def _decoder(shape: Any) -> msgspec.json.Decoder[Any]:
    return msgspec.json.Decoder(shape)


def decode(data: bytes | msgspec.Raw, shape: type[T]) -> T:
    """Raises `ValueError`. Use this for a `Raw` field too, since its bytes were never checked."""
    decoder: msgspec.json.Decoder[T] = _decoder(shape)  # type: ignore[arg-type]
    try:
        try:
            return decoder.decode(data)
        except msgspec.ValidationError:
            raise
        except _UNREADABLE:
            return decoder.decode(_mended(data))
    except msgspec.DecodeError as error:
        raise WrongShapeError(error) from None
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def _mended(data: bytes | msgspec.Raw) -> str:
    """JavaScript hosts cut text in the middle of a character, which strict JSON refuses."""
    text = bytes(data).decode(errors="replace").strip(_PADDING)
    value = json.loads(text, strict=False, parse_constant=lambda _: None)
    return _SURROGATE.sub("\ufffd", json.dumps(value, ensure_ascii=False))


def decode_payload(payload: bytes, shape: type[T]) -> T:
    if len(payload) > LINE_LIMIT:
        raise SaysoError(f"a hook's payload was over the limit of {LINE_LIMIT >> 20} MB")
    try:
        return decode(payload, shape)
    except ValueError as error:
        raise SaysoError(f"a hook's payload of {len(payload)} bytes could not be read: {error}") from None


def read_records(path: Path, shape: type[T], needed: Container[str] = (), *, tail: int = 0) -> Iterator[T | Gap]:
    """Each line as a `shape`, or a `Gap` where it is oversized or not JSON. With `tail`, the last so many bytes only.

    A line of another shape is a gap only if its `type` is `needed`: hosts add kinds of record all the time.
    """
    fast = _decoder(shape).decode  # type: ignore[arg-type]
    with _opened(path, tail) as file:
        number = 0
        while True:
            number += 1
            try:
                line = file.readline(LINE_LIMIT)
                if is_oversized := len(line) == LINE_LIMIT and not line.endswith(b"\n"):
                    _skip_line(file)
            except packed.faults() as error:
                raise SaysoError(f"{path} is damaged or cut off at line {number}: {error}") from None
            if not line:
                return
            if is_oversized:
                yield Gap(f"line {number} of {path.name} is over {LINE_LIMIT >> 20} MB and was skipped")
                continue
            try:
                record = fast(line)
            except _UNREADABLE:
                record = _second_try(line, shape, needed, f"line {number} of {path.name}")
            if record is not None:
                yield record


def read_start(path: Path, size: int) -> bytes:
    with _opened(path, 0) as file:
        try:
            return file.read(size)
        except packed.faults() as error:
            raise SaysoError(f"{path} is damaged or cut off: {error}") from None


def read_document(path: Path) -> bytes:
    if path.stat().st_size > DOCUMENT_LIMIT or len(data := read_start(path, DOCUMENT_LIMIT + 1)) > DOCUMENT_LIMIT:
        raise SaysoError(f"{path} is over the limit of {DOCUMENT_LIMIT >> 20} MB for a session in one document.")
    return data


def _opened(path: Path, tail: int) -> BinaryIO:
    try:
        file = packed.opened(path)
    except OSError as error:
        raise SaysoError(f"{path} cannot be read: {error.strerror}") from None
    if tail and (start := path.stat().st_size - tail) > 0:
        file.seek(start - 1)
        _skip_line(file)
    return file


def _skip_line(file: BinaryIO) -> None:
    while (piece := file.readline(2**20)) and not piece.endswith(b"\n"):
        pass


def _second_try(line: bytes, shape: type[T], needed: Container[str], where: str) -> T | Gap | None:
    if not line.strip(_PADDING.encode()):
        return None
    try:
        return decode(line, shape)
    except WrongShapeError as error:
        return Gap(f"{where} has an unknown form and was skipped ({error})") if _type(line) in needed else None
    except ValueError:
        fault = "not readable JSON" if line.endswith(b"\n") else "cut off"
        return Gap(f"{where} is {fault} and was skipped")


def _type(line: bytes) -> str:
    try:
        return str(decode(line, _Typed).type)
    except ValueError:
        return ""
