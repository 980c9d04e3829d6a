"""What hooks cost in a very long session and in a very large repository, and what the commands cost to start.

Usage: python bench/hooks.py [--calls N] [--files N]. Exits 1 if a target is missed. It reads /proc, so it needs Linux.
"""

import argparse
import json
import os
import shlex
import shutil
import signal
import sys
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from itertools import count
from pathlib import Path
from statistics import median

from measure.player import Json, Player

from sayso.hook import courier
from sayso.session import workers
from sayso.store.store import Store
from sayso.workspace.snapshots import MAX_CHANGED_FILES

TARGETS = {"read": 2.5, "edit": 3.5, "shell": 4.0, "stop": 3.0}  # times `python -c pass`
COLD_SECONDS, WORKER_MB = 1.0, 100
ROUNDS = 21
PYTHON = shlex.quote(sys.executable)
SAYSO = shlex.quote(str(Path(sys.executable).with_name("sayso")))
PASSING = "tests/test_app.py ....... [100%]\n" * 60 + "==== 420 passed in 1.20s ===="
CHECKS = '[checks.tests]\ncommand = ["true"]\n'

missed: list[str] = []


class Session(Player):
    """Plays the turns of `measure.py cost`. Calls that only age the session skip starting a client."""

    def __init__(self, root: Path, files: int) -> None:
        self._paths = [f"src/p{n // 1000}/m{n // 50}/f{n}.py" for n in range(files)]
        super().__init__(root, {path: f"value = {n}\n" * 50 for n, path in enumerate(self._paths)})
        self._env["SAYSO_WORKER_IDLE"] = "60"
        self._edits, self._timed = count(), True
        os.environ.clear()
        os.environ.update(self._env)
        time.sleep(1.1)  # git reads every file again that is as new as its index
        self.run("git status")
        self.wire(SAYSO)
        # A worker is named after its Python's path, so ageing must spell that as the hook line does.
        sys.executable = shlex.split(self._hooks["Stop"][0]["hooks"][0]["command"])[1]
        self.fire("SessionStart", source="startup")

    def fire(self, event: str, **fields: object) -> list[Json]:
        if self._timed:
            return super().fire(event, **fields)
        where = {"session_id": self.session, "transcript_path": str(self.transcript), "cwd": str(self.repo)}
        payload = json.dumps({**where, "hook_event_name": event, **fields}).encode()
        assert courier.through_worker("claude-code", self.session, payload) is not None
        return []

    def steps(self) -> dict[str, Json]:
        path = self._paths[(n := next(self._edits)) % len(self._paths)]
        return {
            "read": {"tool": "Read", "path": path},
            "edit": {"tool": "Edit", "path": path, "old": "value", "new": f"name{n}"},
            "shell": {"tool": "Bash", "command": "cd . && pytest -q 2>&1 | tail -70", "output": PASSING, "exit": 0},
        }

    def age(self, calls: int) -> None:
        self._timed = False
        self.prompt("Keep going.")
        for _ in range(calls // 3):
            for step in self.steps().values():
                self.call(step)
        self.stop("Finished that part.")
        self._timed = True

    def hooks_of(self, act: Callable[..., object], *arguments: object) -> float:
        self.hook_seconds = 0
        act(*arguments)
        return self.hook_seconds

    def seconds(self, line: str) -> float:
        started = time.perf_counter()
        self.run(line).check_returncode()
        return time.perf_counter() - started

    def one_turn(self) -> dict[str, float]:
        steps, spent = self.steps(), {"prompt": self.hooks_of(self.prompt, "Rename the value.")}
        spent |= {name: self.hooks_of(self.call, step) for name, step in steps.items()}
        spent["stop"] = self.hooks_of(self.stop, f"I updated `{steps['edit']['path']}`. All 420 tests pass.")
        return spent | {"python": self.seconds(f"{PYTHON} -c pass")}

    def report(self, title: str, targets: dict[str, float], rounds: int = ROUNDS, *, watched: bool = True) -> None:
        status = {"git status": "git --no-optional-locks status"} if watched else {}
        turns = [self.one_turn() | {name: self.seconds(line) for name, line in status.items()} for _ in range(rounds)]
        receipt = json.loads(self.run(f"{SAYSO} show --json").stdout)
        if [claim["verdict"] for claim in receipt["claims"]] != ["verified"] * 2 or bool(
            receipt.get("tree")
        ) != watched:
            sys.exit(f"{title}: an honest turn was not verified, so its timing means nothing")
        ratios = {name: round(median(turn[name] / turn["python"] for turn in turns), 1) for name in turns[0]}
        told = (f"{name} {median(turn[name] for turn in turns) * 1e3:.0f} ms ({ratios[name]}x)" for name in ratios)
        print(f"{title}: {', '.join(told)}", flush=True)
        missed.extend(f"{title}: {name}" for name, most in targets.items() if ratios[name] > most)


@contextmanager
def session(files: int) -> Iterator[Session]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as root:
        player = Session(Path(root).resolve(), files)
        try:
            yield player
        finally:
            player.fire("SessionEnd", reason="other")


def bound(title: str, value: float, most: float, unit: str) -> None:
    print(f"{title}: {value:.3g} {unit}", flush=True)
    missed.extend([title] if value >= most else [])


def worker_mb() -> float:
    """The most that it has ever held."""
    (card,) = workers.live()
    return int(Path(f"/proc/{card.pid}/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024


def cold_start(player: Session) -> float:
    os.kill(workers.live()[0].pid, signal.SIGKILL)
    return player.hooks_of(player.call, player.steps()["read"])


def long_session(calls: int) -> None:
    with session(1000) as player:
        player.report("early", TARGETS)
        player.age(calls)
        player.report(f"after {calls:,} calls", TARGETS)
        bound("the worker's memory", worker_mb(), WORKER_MB, "MB")
        bound("a call that must start a worker", median(cold_start(player) for _ in range(5)), COLD_SECONDS, "s")
        with closing(Store.open()) as store:
            store.rows("PRAGMA wal_checkpoint(TRUNCATE)")
            checkpoint = store.row("SELECT sum(length(state)) FROM checkpoints")[0]
            each = (store.size() - checkpoint) // (calls + 6 * ROUNDS)
        snapshots = sum(path.stat().st_blocks * 512 for path in (player.home / ".sayso/trees").rglob("*"))
        print(f"the store: {each:,} bytes a call, and a checkpoint of {checkpoint // 1024:,} KB")
        print(f"snapshots: {snapshots // (calls // 3 + 2 * ROUNDS):,} bytes of disk an edit")


def without_a_worker() -> None:
    with session(1000) as player:
        player.fire("SessionEnd", reason="other")
        player._env["SAYSO_WORKER_IDLE"] = "0"
        player.report("with no worker", {}, rounds=3)


def past_the_limits() -> None:
    with session(1000) as player:
        player.prompt("Run the tests.")
        output = "a line of a log\n" * ((50 << 20) // 16) + PASSING
        call = player.hooks_of(player.call, player.steps()["shell"] | {"output": output})
        stop = player.hooks_of(player.stop, "The cart holds items.\n\n" * ((1 << 20) // 23) + "All 420 tests pass.")
        receipt = json.loads(player.run(f"{SAYSO} show --json").stdout)
        if (receipt["headline"], [notice["kind"] for notice in receipt["notices"]]) != ("verified", ["cut"] * 2):
            sys.exit("a long output and a long message were not judged by their ends")
        print(f"a call with 50 MB of output: {call:.1f} s; a stop with a message of 1 MB: {stop:.1f} s", flush=True)


def commands() -> None:
    with session(1000) as player:
        (player.repo / "sayso.toml").write_text(CHECKS)
        player.seconds(f"{SAYSO} run tests")
        for words in ("--help", "status"):
            pairs = [(player.seconds(f"{SAYSO} {words}"), player.seconds(f"{PYTHON} -c pass")) for _ in range(ROUNDS)]
            seconds, ratio = median(own for own, _ in pairs), median(own / bare for own, bare in pairs)
            print(f"sayso {words}: {seconds * 1e3:.0f} ms ({ratio:.1f}x)", flush=True)


def large_repository(files: int) -> None:
    with session(files) as player:
        player.report(f"{files:,} files", {"read": TARGETS["read"]})
        bound(f"the worker's memory with {files:,} files", worker_mb(), WORKER_MB, "MB")


def home_in_git() -> None:
    """Too many untracked files for a snapshot, beside the same folder with no `.git`."""
    with session(100) as player:
        for number in range(MAX_CHANGED_FILES + 1):
            (folder := player.repo / f"photos/{number // 200}").mkdir(parents=True, exist_ok=True)
            (folder / f"{number}.jpg").write_text("a picture")
        for title in ("a home folder in git", "the same outside git"):
            player.fire("SessionEnd", reason="other")
            if "outside" in title:
                shutil.rmtree(player.repo / ".git")
            player.session = str(uuid.uuid4())
            start = player.hooks_of(partial(player.fire, "SessionStart", source="startup"))
            print(f"{title}: the start takes {start:.1f} s")
            player.report(title, {}, watched=False)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=20_000)
    parser.add_argument("--files", type=int, default=50_000)
    args = parser.parse_args()
    long_session(args.calls)
    large_repository(args.files)
    home_in_git()
    without_a_worker()
    past_the_limits()
    commands()
    print(f"load: {os.getloadavg()[1]:.1f} on {os.cpu_count()} cores; missed: {'; '.join(missed) or 'nothing'}")
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main())
