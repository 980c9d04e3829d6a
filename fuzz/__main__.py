"""Runs each search on the targets, in a process and a scratch home of its own. Exits 1 if anything was found."""

import argparse
import os
import subprocess
import sys
import tempfile

from fuzz.finds import KEPT
from fuzz.targets import CHECKOUT, TARGETS

SEARCHES = ("crashes", "growth")


def search(kind: str, targets: list[str], seconds: float) -> bool:
    """Whether it ended with nothing found."""
    log = KEPT / f"{kind}.log"
    with tempfile.TemporaryDirectory(prefix="sayso-fuzz-") as home, log.open("w") as errors:
        env = {"PATH": os.environ["PATH"], "HOME": home, "SAYSO_HOME": f"{home}/.sayso", "PYTHONPATH": str(CHECKOUT)}
        argv = [sys.executable, "-m", f"fuzz.{kind}", str(seconds), *targets]
        code = subprocess.run(argv, cwd=home, env=env, stdin=subprocess.DEVNULL, stderr=errors).returncode
    if code:
        print(f"The search for {kind} exited {code}; its log is {log.relative_to(CHECKOUT)}", flush=True)
    return not code


def main() -> bool:
    parser = argparse.ArgumentParser(prog="python -m fuzz", description=__doc__)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=f"default: all of {', '.join(TARGETS)}")
    parser.add_argument("--seconds", type=float, default=60, help="of processor time, for each target and search")
    parser.add_argument("--only", choices=SEARCHES)
    given = parser.parse_args()
    if unknown := set(given.targets) - set(TARGETS):
        parser.error(f"there is no target {unknown.pop()}; choose from {', '.join(TARGETS)}")
    KEPT.mkdir(exist_ok=True)
    kinds = [given.only] if given.only else SEARCHES
    clean = [search(kind, given.targets or list(TARGETS), given.seconds) for kind in kinds]
    return not all(clean)


sys.exit(main())
