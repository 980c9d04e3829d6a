"""An audit of many transcripts: in this process, in a pool of them, or on a cluster, with the same results in order.

The unit of work is one transcript. Only a few are ahead of the one that is being reported, so memory does not grow
with their number, and no transcript's failure costs another's results.
"""

import itertools
import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Protocol

from msgspec import msgpack

from sayso.auditing.task import Finished, Packed, Terms, judge_file
from sayso.receipts.receipt import Receipt

AHEAD = 8  # transcripts for each worker, so that one long transcript does not leave the others idle


class Workers(Protocol):
    size: int

    def start(self, path: Path, terms: Terms) -> Callable[[], Packed]:
        """Begin `pack(path, terms)`, and give what waits for its result."""

    def close(self) -> None: ...


def sweep(
    paths: Sequence[Path], terms: Terms, *, jobs: int | None = None, cluster: str | None = None
) -> Generator[Receipt | Finished]:
    """For each path in turn, its receipts and then one `Finished`. Close it to stop the workers early."""
    jobs = min(jobs or cores(), len(paths))
    workers: Workers
    if cluster:
        from sayso.auditing.cluster import Cluster

        workers = Cluster(cluster)
    elif jobs > 1:
        from sayso.auditing.pool import Pool

        workers = Pool(jobs)
    else:
        for path in paths:
            yield from judge_file(path, terms)
        return
    try:
        yield from _in_order(workers, paths, terms)
    finally:
        workers.close()


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _in_order(workers: Workers, paths: Iterable[Path], terms: Terms) -> Iterator[Receipt | Finished]:
    decode = msgpack.Decoder(Receipt).decode
    starts = (workers.start(path, terms) for path in paths)
    waiting: deque[Callable[[], Packed]] = deque()
    while True:
        waiting.extend(itertools.islice(starts, max(AHEAD * workers.size - len(waiting), 0)))
        if not waiting:
            return
        receipts, finished = waiting.popleft()()
        yield from map(decode, receipts)
        yield finished
