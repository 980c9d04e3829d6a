"""Reads a payload that is too large to hold, and leaves out the middle of each very long JSON string in it.

Each end that is kept is longer than what the store keeps of an output, so the store's own cut takes the joint away
and brings the notice. A payload that is large in any other way stays too large, and its host's reader refuses it.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain

from sayso.model.text import CUT

BLOCK = 1 << 20
BLOCKS_KEPT = 3  # at each end of a string
_JOINT = f" {CUT} text here] ".encode()
_LONGEST_ESCAPE = len(r"\u0000")


def shortened(start: bytes, rest: Callable[[int], bytes], most: int) -> bytes:
    """`start` has been read already, and `rest` reads on. That stops once more than `most` bytes are kept."""
    read = (start[at : at + BLOCK] for at in range(0, len(start), BLOCK))
    kept = bytearray()
    for block in _without_middles(_whole_characters(chain(read, iter(lambda: rest(BLOCK), b"")))):
        kept += block
        if len(kept) > most:
            break
    return bytes(kept)


def _without_middles(blocks: Iterable[bytes]) -> Iterator[bytes]:
    in_string, inside = False, 0  # the latest blocks that lie wholly inside that string
    end: deque[bytes] = deque(maxlen=BLOCKS_KEPT)
    for block in blocks:
        quotes = block.replace(b"\\\\", b"").replace(b'\\"', b"").count(b'"') if b'"' in block else 0
        if in_string and not quotes:
            inside += 1
            if inside <= BLOCKS_KEPT:
                yield block
            else:
                end.append(block)
            continue
        if inside > 2 * BLOCKS_KEPT:
            yield _JOINT
        yield from (*end, block)
        end.clear()
        in_string, inside = in_string ^ bool(quotes % 2), 0


def _whole_characters(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """The same bytes, never divided inside an escape or a UTF-8 sequence."""
    left = b""
    for block in blocks:
        data = left + block
        if (end := data.rfind(b"\\", -_LONGEST_ESCAPE)) >= 0:
            # An escape begins where a run of backslashes does, also in JSON that is itself inside a string.
            end = len(data[:end].rstrip(b"\\")) or end - end % 2
        else:
            end = next((at for at in reversed(range(len(data))[-4:]) if data[at] & 0xC0 != 0x80), len(data))
        yield data[:end]
        left = data[end:]
    yield left
