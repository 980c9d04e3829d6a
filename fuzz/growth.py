"""`python -m fuzz.growth SECONDS TARGET...`: repeats a piece of a seed, and reports time that outgrows the input."""

import re
import signal
import sys
import time
import traceback
from collections import Counter
from random import Random
from types import FrameType

from fuzz import changes
from fuzz.finds import Finds, place
from fuzz.targets import TARGETS, seeds

SIZE, STEP = 6000, 4  # bytes of the first try, and the factor between tries
NOTICED = 0.01  # seconds; a try that is quicker is not followed by a larger one
TOO_STEEP = 9  # a linear reader takes STEP times as long, and a quadratic one STEP squared
TOO_SLOW = 0.5  # seconds
GIVEN_UP = 4.0
BOUNDED = {"syntax.py:read_script"}  # quadratic in a library, and cut short by a limit of ours
_TICK = 0.01
_MARKS = [bytes([byte]) for byte in b" \t\n\r\\/.,:;-_=*#|&<>()[]{}'\"`$!@?+0aA\x1b"]


class GivenUp(BaseException):
    """No reader may catch it."""


def grown(target: str, seed: bytes, choices: float, size: int) -> bytes:
    """The same `choices` repeat the same piece, whatever the size."""
    random = Random(choices)

    def repeat(text: bytes) -> bytes:
        words = re.findall(rb"(?s)\w+|.", text)
        start = random.randint(0, len(words))
        own = b"".join(words[start : start + random.choice((1, 2, 3, 5, 12, 40))])
        marks = b"".join(random.choices(_MARKS, k=random.randint(1, 3)))
        unit = random.choice((own, own, marks, own + marks[:1])) or marks
        rest = random.choice((b"".join(words[start:]), b"".join(words[start:]), b"~"))
        return b"".join(words[:start]) + unit * (size // len(unit)) + rest

    if not TARGETS[target].is_json:
        return repeat(seed)
    if random.random() < 0.2:
        return changes.in_a_list(seed, random, size * 4)
    return changes.in_a_string(seed, random, repeat)


def timed(finds: Finds, data: bytes) -> tuple[float, str]:
    """The seconds, and where most of them went."""
    samples: Counter[str] = Counter()
    start = last = time.process_time()

    def sample(_: int, frame: FrameType | None) -> None:
        nonlocal last
        samples[place(traceback.extract_stack(frame))] += round((time.process_time() - last) / _TICK)
        if (last := time.process_time()) - start > GIVEN_UP:
            signal.setitimer(signal.ITIMER_PROF, 0)
            raise GivenUp

    signal.signal(signal.SIGPROF, sample)
    signal.setitimer(signal.ITIMER_PROF, _TICK, _TICK)
    try:
        finds.read(data)
        signal.setitimer(signal.ITIMER_PROF, 0)
    except GivenUp:
        pass
    return time.process_time() - start, max(samples, key=samples.__getitem__, default="")


def search(target: str, seconds: float) -> bool:
    finds, random, starts = Finds(target), Random(), seeds(target)
    for seed in starts:
        finds.read(seed)  # imports and tables are not the input's cost
    deadline = time.process_time() + seconds
    while time.process_time() < deadline:
        seed, choices, before = random.choice(starts), random.random(), 0.0
        for size in (SIZE, SIZE * STEP, SIZE * STEP**2):
            data = grown(target, seed, choices, size)
            took, where = timed(finds, data)
            if took > GIVEN_UP or (took > TOO_SLOW and took > TOO_STEEP * before > 0 and where not in BOUNDED):
                finds.keep(f"slow at {where}", data, f" ({took:.1f} s for {len(data):,} bytes)")
                break
            if took < NOTICED or (before and took < 1.5 * STEP * before):
                break
            before = took
    print(f"{target}: {finds.runs:,} long inputs, {len(finds)} faults", flush=True)
    return bool(finds)


sys.exit(any([search(target, float(sys.argv[1])) for target in sys.argv[2:]]))  # noqa: C419
