"""What a snapshot costs, as a multiple of `git status` in the same repository.

Usage: python bench/snapshot.py [FILES...]. Exits 1 if a repository of 50,000 files or more misses a target.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from sayso.workspace.capture import TreeCapture
from sayso.workspace.git import Repository

ROUNDS = 15
TARGETS = {"unchanged": 2.0, "after an edit": 3.0}
TARGET_FILES = 50_000


def git(root: Path, *args: str) -> None:
    settings = ("-c", "user.name=Bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0")
    subprocess.run(["git", *settings, *args], cwd=root, check=True, capture_output=True)


def build(root: Path, files: int) -> Repository:
    for number in range(files):
        path = root / f"package{number // 1000}/part{number // 25}/module{number}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"def value():\n    return {number % 100}\n")
    time.sleep(1.1)  # git reads every file again that is as new as its index
    git(root, "init", "-q")
    git(root, "add", "-A")
    git(root, "commit", "-qm", "Start")
    repository = Repository.find(root)
    assert repository
    return repository


def seconds(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def measure(root: Path, files: int) -> bool:
    capture = TreeCapture(build(root, files))
    trees = [capture.look("", lambda _: None)]

    def look() -> None:
        trees.append(capture.look(trees[-1].id, lambda _: None))

    times: dict[str, list[float]] = {name: [] for name in ("git status", *TARGETS, "after git add")}
    for number in range(ROUNDS):
        times["git status"].append(seconds(lambda: git(root, "--no-optional-locks", "status", "--porcelain")))
        times["unchanged"].append(seconds(look))
        edited = f"package0/part0/module{number}.py"
        (root / edited).write_text("def value():\n    return None\n")
        times["after an edit"].append(seconds(look))
        assert [change.path for change in trees[-1].changes] == [edited]
        git(root, "add", edited)
        times["after git add"].append(seconds(look))
    medians = {name: statistics.median(taken) for name, taken in times.items()}
    ratios = {name: median / medians["git status"] for name, median in medians.items()}
    print(f"{files:,} files: " + ", ".join(f"{n} {medians[n] * 1000:.0f} ms ({ratios[n]:.1f}x)" for n in medians))
    return files < TARGET_FILES or all(ratios[name] <= target for name, target in TARGETS.items())


def main() -> int:
    met = []
    for files in [int(given) for given in sys.argv[1:]] or [1_000, TARGET_FILES]:
        with tempfile.TemporaryDirectory() as scratch:
            os.environ |= {"HOME": scratch, "SAYSO_HOME": os.path.join(scratch, ".sayso")}
            met.append(measure(Path(scratch, "project"), files))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
