"""Lists the verdicts on a folder of real sessions that differ between a commit and the working tree."""

import argparse
import io
import json
import os
import subprocess
import sys
import tarfile
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
FLAGS = ("contradicted", "stale", "unverified", "pre-existing")
ABSENT = ("no claim", "")

Place = tuple[str, int, str]  # a transcript, a turn, and the claim's words or "work"
Rulings = dict[Place, tuple[str, str]]  # the verdict and its reason


class Move(NamedTuple):
    place: Place
    before: str
    after: str
    reason: str

    @property
    def rank(self) -> int:
        """New flags, lost flags, new greens, and then the rest."""
        tests = (self.after in FLAGS, self.before in FLAGS, self.after == "verified", True)
        return tests.index(True)


def audited(source: Path, sessions: Path) -> Rulings:
    with tempfile.TemporaryDirectory() as home:
        env = os.environ | {"PYTHONPATH": str(source), "HOME": home, "USERPROFILE": home, "SAYSO_HOME": home}
        command = [sys.executable, "-m", "sayso", "audit", "--json", str(sessions)]
        done = subprocess.run(command, env=env, capture_output=True)
    if not done.stdout:
        sys.exit(f"{source} judged no turn in {sessions}:\n{done.stderr.decode(errors='replace')}")
    rulings: Rulings = {}
    for turn in map(json.loads, done.stdout.splitlines()):
        where = turn["capture"]["source"], turn["turn"]
        rulings[*where, "work"] = turn.get("work", "no claim"), turn.get("work_reason", "")
        rulings |= {(*where, json.dumps(each["text"])): (each["verdict"], each["reason"]) for each in turn["claims"]}
    return rulings


def moves(before: Rulings, after: Rulings) -> Iterator[Move]:
    for place in before | after:
        (old, was), (new, why) = before.get(place, ABSENT), after.get(place, ABSENT)
        if old != new:
            yield Move(place, old, new, why or was)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sessions", type=Path)
    parser.add_argument("--base", default="HEAD")
    given = parser.parse_args()
    archive = subprocess.run(["git", "archive", given.base, "src"], cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout
    with tempfile.TemporaryDirectory() as folder, tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        tar.extractall(folder, filter="tar")
        before = audited(Path(folder, "src"), given.sessions)
    after = audited(ROOT / "src", given.sessions)
    found = sorted(moves(before, after), key=lambda move: (move.rank, move))
    for move in found:
        transcript, turn, words = move.place
        print(f"{move.before} -> {move.after}  {words:.120}\n    {move.reason!a:.200}\n    {transcript}, turn {turn}")
    for (old, new), times in Counter((move.before, move.after) for move in found).most_common():
        print(f"{times:6}  {old} -> {new}")
    print(f"{len(found)} of {len(before | after)} verdicts moved.")


if __name__ == "__main__":
    main()
