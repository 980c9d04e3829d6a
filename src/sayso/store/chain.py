"""How an event is stored and chained. All of this is a stored format, and can never change.

    digest(n) = SHA-256(the event's JSON)
    link(0)   = SHA-256(the JSON of ["sayso-chain-v1", host, session id])
    link(n)   = SHA-256(link(n-1), n as 8 big-endian bytes, digest(n))

A link needs only digests, so the chain outlives the bodies.
"""

import hashlib
import json
import zlib
from collections.abc import Sequence

import msgspec

from sayso.model.events import Event

EventRow = tuple[int, bytes, bytes | None]  # number, digest, and the body unless it was dropped

# Most events are too short to compress alone, so the compressor starts out knowing their words.
_WORDS = (
    b'{"type":"session-started"{"type":"prompted","text":"{"type":"answered","model":"","tokens":{"type":"looked",'
    b'"question":{"ask":"exists","subject":""},"answer":"{"type":"noted","details":{"tool":"search","arguments":"'
    b'"tool":"write","name":"Edit","edits":[{"path":"/Users/","action":"modify","old":"","new":"'
    b'"tree":{"id":"","root":"/home/","changes":[{"path":"src/","action":"modify","before":{"code":"","names":["'
    b'"],"tests":["test_"],"assertions":["]},"after":{"code":""tool":"read","name":"Read","paths":["/home/'
    b'"status":"failed","exit_code":1,"partial":true,"agent":"{"type":"call-started","call":{"id":"call_'
    b'{"type":"call-ended","call":{"id":"toolu_01","tool":"shell","name":"Bash","cwd":"/home/","command":"'
    b'"},"result":{"status":"ok","exit_code":0,"output":""},"at":17'
)
_RAW_DEFLATE = -15  # the digest does the work of zlib's header and checksum
_decode = msgspec.json.Decoder(Event).decode


def first_link(host: str, session: str) -> bytes:
    return hashlib.sha256(json.dumps(["sayso-chain-v1", host, session]).encode()).digest()


def next_link(link: bytes, number: int, digest: bytes) -> bytes:
    return hashlib.sha256(link + number.to_bytes(8) + digest).digest()


def follow(link: bytes, start: int, end: int, rows: Sequence[EventRow], dropped: int) -> tuple[list[bytes], str]:
    """From link number `start`, the links up to `end`, or those before a fault and the fault."""
    found, links = {number: (digest, body) for number, digest, body in rows}, list[bytes]()
    for number in range(start + 1, end + 1):
        digest, body = found.get(number, (None, None))
        if digest is None or (body is None and number > dropped):
            return links, f"event {number} was removed"
        if body is not None and content_of(digest, body) is None:
            return links, f"event {number} was edited"
        link = next_link(link, number, digest)
        links.append(link)
    return links, ""


def pack(event: Event) -> tuple[bytes, bytes]:
    """The event's digest and its body."""
    content = msgspec.json.encode(event)
    packer = zlib.compressobj(3, wbits=_RAW_DEFLATE, memLevel=6, zdict=_WORDS)
    return hashlib.sha256(content).digest(), packer.compress(content) + packer.flush()


def content_of(digest: bytes, body: bytes) -> bytes | None:
    """The JSON in a body, or None if it is not what was recorded."""
    try:
        content = zlib.decompressobj(_RAW_DEFLATE, _WORDS).decompress(body)
    except zlib.error:
        return None
    return content if hashlib.sha256(content).digest() == digest else None


def unpack(digest: bytes, body: bytes) -> Event | None:
    try:
        event: Event = _decode(content_of(digest, body) or b"")
    except (msgspec.DecodeError, ValueError):
        return None
    return event
