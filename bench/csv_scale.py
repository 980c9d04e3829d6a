"""Times `csv_stats` against a bare `csv.reader` loop, in CPU seconds, each in a process of its own.

Exits 1 if the check without its digest takes over twice as long as the loop, or if its memory grows with the file.
"""

import csv
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from sayso.checks.fences import Refused
from sayso.checks.fences.paths import PathFence
from sayso.checks.tables.delimited import Delimited
from sayso.checks.tables.summary import summarise
from sayso.checks.tables.table import MAX_ROWS, Layout

SIZES = (1_000_000, MAX_ROWS)
ROUNDS = 3  # the best counts, since a busy machine inflates even CPU time
WAYS = {"shape": {}, "blanks": {"blanks": True}, "digest": {"blanks": True, "content": True}}


def write(path: Path, rows: int) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.write("id,name,city,amount,day,note\n")
        for n in range(rows):
            file.write(
                f'{n},"Customer, {n}",City {n % 97},{n % 9973 / 100:.2f},2026-01-{n % 28 + 1:02},{"x" * (n % 3)}\n'
            )


def timed(path: Path, way: str) -> tuple[float, float, bool]:
    """CPU seconds, peak MiB, and whether the file was refused."""
    started, refused = time.process_time(), False
    if way == "bare":
        with path.open(newline="", encoding="utf-8") as file:
            sum(1 for _ in csv.reader(file))
    else:
        try:
            summarise(Delimited(PathFence((path.parent,)).file(path.name)), Layout(), **WAYS[way])
        except Refused:
            refused = True
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return time.process_time() - started, peak, refused


def main() -> int:
    ratios, peaks = [], []
    print("| Rows | Bare loop | Rows and header | With all blanks | With the digest too | Peak memory |")
    print("|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        path = Path(scratch).resolve() / "table.csv"
        for rows in SIZES:
            write(path, rows)
            rounds = [{way: pool.submit(timed, path, way).result() for way in ("bare", *WAYS)} for _ in range(ROUNDS)]
            bare = min(each["bare"][0] for each in rounds)
            runs = {way: min(each[way] for each in rounds) for way in WAYS}
            ratios.append(runs["blanks"][0] / bare)
            peaks.append(max(peak for _, peak, _ in runs.values()))
            cells = " | ".join(f"{seconds:.1f} s ({seconds / bare:.1f}x)" for seconds, _, _ in runs.values())
            print(f"| {rows:,} | {bare:.1f} s | {cells} | {peaks[-1]:.0f} MiB |", flush=True)
        with path.open("a", encoding="utf-8") as file:
            file.write("one,row,too,many\n")
        seconds, _, refused = pool.submit(timed, path, "digest").result()
        print(f"\nOne row past the cap is {'refused' if refused else 'NOT refused'} in {seconds:.1f} s.")
    return int(max(ratios) > 2 or peaks[-1] > 1.25 * peaks[0] or not refused)


if __name__ == "__main__":
    sys.exit(main())
