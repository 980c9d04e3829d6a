"""What `sayso stats` and the other views cost over a long history.

Usage: python bench/stats.py [--receipts N] [--calls N] [--views]. Exits 1 if the target is missed.

A few generated sessions go through the hooks. Their events are then recorded again, and their receipts issued again,
under other names and dates. Each figure is the processor time of a whole process, and the median of five runs.
"""

import argparse
import compileall
import io
import itertools
import json
import os
import random
import resource
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from msgspec.structs import replace

from sayso.issuing.issue import issue
from sayso.model.events import Event, Session
from sayso.receipts.receipt import Receipt, receipt_id, timestamp
from sayso.session.hooks import Engine
from sayso.store.store import Store

ROOT = Path(__file__).resolve().parents[1]
TARGET = 0.2  # of the time that `stats` takes at the base
SESSIONS, TURNS, ROUNDS = 10, 10, 5
HOSTS = ("claude-code", "codex", "gemini")
FIRST_DAY, YEAR = 1_767_225_600, 365 * 86_400
VIEWS = ("stats --since 2026-12-24", "stats --out page.html", "list", "list --json", "review --list", "open last")
SOURCE = "".join(path.read_text() for path in sorted(ROOT.glob("src/sayso/receipts/*.py")))
PROSE = (ROOT / "docs/how-it-works/trust.md").read_text()

Turn = tuple[list[Event], Receipt]


class Agent:
    """Reads, searches and edits. It mostly runs the tests, and now and then says that they pass when they fail."""

    def __init__(self, engine: Engine, root: Path, session: int) -> None:
        self._engine, self._root, self._session = engine, root, f"played-{session}"
        self._chance = random.Random(session)
        self._hook("SessionStart", source="startup")

    def turn(self, calls: int) -> None:
        self._hook("UserPromptSubmit", prompt=self._some(PROSE, 200))
        name, luck = f"shop/part{self._chance.randrange(9)}.py", self._chance.random()
        for number in range(calls - 2):
            if number % 2:
                self._call("Read", {"file_path": str(self._root / name)}, {"file": {"content": self._some(SOURCE)}})
            else:
                self._call("Bash", {"command": f"grep -rn total{number} shop"}, {"stdout": self._some(SOURCE)})
        old, new = self._some(SOURCE, 200), self._some(SOURCE, 300)
        self._call("Edit", {"file_path": str(self._root / name), "old_string": old, "new_string": new}, {})
        outcome = "1 failed, 41 passed" if luck < 0.03 else "42 passed"
        command = "git diff" if luck > 0.8 else "pytest -q | tail"
        self._call("Bash", {"command": command}, {"stdout": f"{self._some(SOURCE)}\n==== {outcome} in 1.20s ===="})
        ending = "Done." if luck > 0.8 else "All 42 tests pass."
        words = f"I updated `{name}`. {ending}\n\n```\n{self._some(SOURCE, 900)}\n```"
        if self._hook("Stop", last_assistant_message=words).get("decision") == "block":
            self._hook("Stop", last_assistant_message="One test still fails.", stop_hook_active=True)

    def _some(self, text: str, length: int = 1000) -> str:
        start = self._chance.randrange(len(text) - length)
        return text[start : start + length]

    def _call(self, tool: str, given: dict[str, str], response: object) -> None:
        call = {"tool_name": tool, "tool_input": given, "tool_use_id": f"toolu_{self._chance.getrandbits(96):x}"}
        self._hook("PreToolUse", **call)
        if tool == "Edit":
            Path(given["file_path"]).write_text(f"value = {self._chance.random()}\n")
        self._hook("PostToolUse", **call, tool_response=response)

    def _hook(self, name: str, **fields: object) -> dict[str, object]:
        payload = {"hook_event_name": name, "session_id": self._session, "cwd": str(self._root), **fields}
        return json.loads(self._engine.respond("claude-code", json.dumps(payload).encode(), {}) or "{}")


def played(folder: Path, calls: int) -> Iterator[list[Turn]]:
    """Each session's receipts, with the events that led to each."""
    os.environ["SAYSO_HOME"] = str(folder / "played")
    (root := folder / "project").joinpath("shop").mkdir(parents=True)
    for number in range(9):
        (root / f"shop/part{number}.py").write_text("value = 0\n")
    for words in ("init -q", "add .", "-c user.name=Ann -c user.email=ann@example.com commit -qm Start"):
        subprocess.run(["git", *words.split()], cwd=root, check=True)
    for number in range(SESSIONS):
        engine = Engine()
        agent = Agent(engine, root, number)
        for _ in range(TURNS):
            agent.turn(calls)
        engine.close()
        with Store.open() as store:
            key, session = store.find_session()
            events, receipts = list(store.events(key)), [each.receipt for each in store.receipts(session=session.id)]
        ends = itertools.pairwise([0, *(each.capture.events for each in reversed(receipts))])
        yield [(events[start:end], each) for (start, end), each in zip(ends, reversed(receipts), strict=True)]


def fill(home: Path, sessions: list[list[Turn]], count: int) -> None:
    os.environ["SAYSO_HOME"] = str(home)
    turns = ((number, *turn) for number, session in enumerate(itertools.cycle(sessions)) for turn in session)
    with Store.open() as store:
        for place, (number, events, receipt) in enumerate(itertools.islice(turns, count), 1):
            session = Session(HOSTS[number % 3], receipt_id(number), f"/src/p{number % 13}")
            length, link = store.append(store.session_key(session), events)
            own = {"host": session.host, "session": session.id, "project": session.root, "model": f"m{number % 4}"}
            name, ended = "last" if place == count else receipt_id(place), timestamp(FIRST_DAY + YEAR * place / count)
            capture = replace(receipt.capture, events=length, chain_head=link)
            issue(replace(receipt, id=name, ended=ended, capture=capture, **own), store)


def source_at(commit: str, folder: Path) -> Path:
    packed = subprocess.run(["git", "archive", commit, "src"], cwd=ROOT, capture_output=True, check=True).stdout
    with tarfile.open(fileobj=io.BytesIO(packed)) as archive:
        archive.extractall(folder)
    return folder / "src"


def run(source: Path, words: str, home: Path) -> tuple[float, str]:
    """On a copy of the store, so that every run is a first one."""
    copy = shutil.copytree(home, home.with_name("copy"))
    environment = os.environ | {"PYTHONPATH": str(source), "SAYSO_HOME": str(copy), "BROWSER": "true"}
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    argv = [sys.executable, "-m", "sayso", *words.split()]
    printed = subprocess.run(argv, cwd=copy, env=environment, stdout=subprocess.PIPE, text=True, check=True).stdout
    seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    shutil.rmtree(copy)
    return seconds, printed


def compare(sources: list[Path], words: str, home: Path) -> float:
    rounds = [[run(source, words, home)[0] for source in sources] for _ in range(ROUNDS)]
    base, now = map(median, zip(*rounds, strict=True))
    print(f"{words}: {now:.2f} s, and {base:.2f} s at the base ({now / base:.2f}x)", flush=True)
    return now / base


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--receipts", type=int, default=30_000)
    parser.add_argument("--calls", type=int, default=9, help="in each turn; at least 2")
    parser.add_argument("--base", default="0009977")
    parser.add_argument("--keep", type=Path, help="where to make the store, or to find the one made before")
    parser.add_argument("--views", action="store_true", help="time `list`, `review` and `open` too")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["HOME"] = scratch
        home = (args.keep or Path(scratch)).resolve() / "history"
        if not home.exists():
            fill(home, list(played(Path(scratch).resolve(), args.calls)), args.receipts)
        sources = [source_at(args.base, Path(scratch)), ROOT / "src"]
        for source in sources:
            compileall.compile_dir(source, quiet=1)
        base, now = (json.loads(run(source, "stats --json", home)[1]) for source in sources)
        if now["receipts"] != base["receipts"] or any(now["claims"][key] != n for key, n in base["claims"].items()):
            sys.exit("the two count other receipts or claims, so their times mean nothing")
        print(f"{now['receipts']:,} receipts in a store of {(home / 'store.db').stat().st_size / 1e6:,.0f} MB")
        ratio = compare(sources, "stats", home)
        for words in VIEWS if args.views else ():
            compare(sources, words, home)
    return ratio >= TARGET


if __name__ == "__main__":
    sys.exit(main())
