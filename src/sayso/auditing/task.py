"""One transcript as a unit of work, in whichever process it is judged."""

import gc
import traceback
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct, msgpack

from sayso.auditing.transcripts import turns_and_gaps
from sayso.config import Privacy, switch
from sayso.errors import SaysoError
from sayso.model.events import Gap
from sayso.model.findings import Kind
from sayso.receipts.privacy import at_level
from sayso.receipts.receipt import Receipt
from sayso.store.redact import redact


class Terms(Struct, frozen=True):
    """The operator's settings travel with the work: a cluster's workers have settings of their own."""

    privacy: Privacy = "full"
    mute: tuple[Kind, ...] = ()
    exclude: tuple[str, ...] = ()


class Finished(Struct, frozen=True):
    """Follows a transcript's receipts."""

    error: str = ""  # why it was not read to its end
    gaps: int = 0
    first_gap: str = ""
    excluded: int = 0  # turns in projects that the operator leaves out


# Encoded receipts take a fraction of the room while they wait for their turn.
Packed = tuple[list[bytes], Finished]


def collect_garbage_seldom() -> None:
    """For a process that only audits. Judging makes few cycles, and looking for them takes a tenth of its time."""
    gc.freeze()
    gc.set_threshold(50_000, 20, 20)


def judge_file(path: Path, terms: Terms) -> Iterator[Receipt | Finished]:
    error, gaps, first_gap, excluded = "", 0, "", 0
    try:
        for each in turns_and_gaps(path, terms.mute):
            if isinstance(each, Gap):
                gaps, first_gap = gaps + 1, first_gap or each.reason
            elif each.project and switch.covers(terms.exclude, Path(each.project)):
                excluded += 1
            else:
                yield at_level(each, terms.privacy)
    except SaysoError as refusal:
        error = str(refusal)
    except OSError as fault:
        error = f"{path} cannot be read: {fault.strerror or fault}"
    except MemoryError:
        error = f"{path} could not be judged in the memory that there is"
    except Exception as fault:
        error = redact(f"{path} could not be judged, which is a fault in sayso; please report it: {_placed(fault)}")
    yield Finished(error, gaps, first_gap, excluded)


def _placed(fault: Exception) -> str:
    """The transcript is private, so a report of the fault has only this to go on."""
    last = traceback.extract_tb(fault.__traceback__)[-1]
    return f"{fault!r:.200} in {'/'.join(Path(last.filename).parts[-2:])}, line {last.lineno}"


def pack(path: Path, terms: Terms) -> Packed:
    receipts: list[bytes] = []
    for each in judge_file(path, terms):
        if isinstance(each, Finished):
            return receipts, each
        receipts.append(msgpack.encode(each))
    raise AssertionError("a transcript's receipts end with `Finished`")


def lost(path: Path) -> Packed:
    return [], Finished(f"{path} was not judged: the process that read it died each time, perhaps for lack of memory")
