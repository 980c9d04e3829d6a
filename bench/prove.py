"""sayso's own share of a proof's time, in a large repository whose tests take next to none.

Usage: python bench/prove.py [FILES]. Exits 1 if it is a second or more for each variant.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from sayso.acceptance.proofs import ProofRequest, run_proof

HUNKS, TARGET = 5, 1.0
TEST = ". ./shop.sh; for value in {}; do [ $value = 2 ] || exit 1; done\n"


def git(root: Path, *args: str) -> None:
    settings = ("-c", "user.name=Bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0")
    subprocess.run(["git", *settings, *args], cwd=root, check=True, capture_output=True)


def build(root: Path, files: int) -> None:
    for number in range(files):
        path = root / f"package{number // 1000}/part{number // 25}/module{number}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"def value():\n    return {number % 100}\n")
    time.sleep(1.1)  # git reads every file again that is as new as its index
    git(root, "init", "-q")
    git(root, "add", "-A")
    git(root, "commit", "-qm", "Start")


def main(files: int) -> int:
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(HOME=folder, SAYSO_HOME=f"{folder}/.sayso")
        root = Path(folder, "project").resolve()
        code = "".join(f"v{number}=1\ngap{number}=0\n" for number in range(HUNKS))
        build(root, files)
        (root / "shop.sh").write_text(code)
        (root / "test_shop.sh").write_text(TEST.format(2))
        git(root, "add", "-A")
        git(root, "commit", "-qm", "Shop")
        (root / "shop.sh").write_text(code.replace("=1", "=2"))
        values = " ".join(f"$v{number}" for number in range(HUNKS))
        (root / "test_shop.sh").write_text(TEST.format(values))
        worst = 0.0
        for title in ("first proof", "second proof"):
            steps: list[str] = []
            started = time.perf_counter()
            done = run_proof(ProofRequest(root, "HEAD", ("sh", "test_shop.sh")), lambda *_: None, steps.append)
            seconds = time.perf_counter() - started
            assert [check.state for check in done.checks] == ["pass"] * 4, done.checks
            runs = [step for step in steps if step.startswith("testing")]
            variants = sum(not step.endswith(", again") for step in runs)
            worst = max(worst, seconds / variants)
            print(f"{files:,} files, {title}: {len(runs)} runs of {variants} variants in {seconds:.1f} s, ", end="")
            print(f"{seconds / variants:.2f} s each with the copying (target {TARGET:g} s)")
    return int(worst >= TARGET)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 10_000))
