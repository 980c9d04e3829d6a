"""Times `sayso audit` as a whole process, and checks how it scales. Needs Linux.

    python bench/audit.py [FOLDER] [--large MB]

FOLDER (or $CORPUS) holds Claude Code transcripts, at any depth; without one, some are generated. Figures are CPU time,
with byte code compiled as after an install; those at 1x are the least of six runs. The long sessions are these same
transcripts joined into one. The dense one is generated: every turn runs other tests, which is the costliest to judge.
"""

import argparse
import itertools
import json
import os
import random
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from sayso.hosts.claude_code.transcript import recognises
from sayso.hosts.registry import HEAD

CAP = 1 << 30
DENSE = 5  # MB
BARE = """import json, pathlib, sys
for path in sorted(pathlib.Path(sys.argv[1]).rglob("*.jsonl")):
    for line in path.open("rb"):
        json.loads(line)
"""
NOUNS = ("cart", "order", "price", "tax", "user", "stock", "invoice", "refund", "address", "coupon")


class Cost(NamedTuple):
    cpu: float
    wall: float
    peak: float  # MB, of the largest process
    turns: int


def session(seed: int) -> Iterator[dict[str, Any]]:
    """Endless turns, no two alike, each of which reads, edits, tests, commits and reports."""
    pick = random.Random(seed)
    while True:
        name, tests = f"{pick.choice(NOUNS)}_{pick.randrange(10**6)}", pick.randrange(5, 60)
        path, value = f"/src/shop/{name}.py", pick.randrange(1000)
        code = "".join(f"def {pick.choice(NOUNS)}_{n}(x):\n    return x * {value + n}\n\n" for n in range(300))
        passes = "".join(f"tests/test_{name}.py::test_{n} PASSED\n" for n in range(tests))
        summary = f"1 failed, {tests - 1} passed" if pick.random() < 0.03 else f"{tests} passed"
        edit = {"file_path": path, "old_string": f"    return x * {value}", "new_string": f"    return x + {value}"}
        calls = (
            ("Read", {"file_path": path}, code),
            ("Grep", {"pattern": name}, f"{path}\n"),
            ("Edit", edit, f"The file {path} has been updated successfully."),
            ("Bash", {"command": f"pytest -v tests/test_{name}.py 2>&1 | tail -80"}, f"{passes}{summary} in 0.4s"),
            ("Bash", {"command": f"git add -A && git commit -m 'Fix {name}'"}, f"[main 1a2b3c4] Fix {name}"),
        )
        yield line("user", f"The total in {name} is wrong. Fix it.")
        for number, (tool, arguments, output) in enumerate(calls):
            call = f"{name}_{number}"
            yield line("assistant", [{"type": "tool_use", "id": call, "name": tool, "input": arguments}])
            result = {"type": "tool_result", "tool_use_id": call, "content": output}
            yield line("user", [result]) | {"toolUseResult": {"stdout": output}}
        report = f"I fixed the total in `{name}.py`, which multiplied.\n\n- All {tests} tests pass\n- Committed the fix"
        yield line("assistant", [{"type": "text", "text": report}])


def line(role: str, content: object) -> dict[str, Any]:
    return {"type": role, "message": {"role": role, "content": content}}


def generate(path: Path, megabytes: float, seed: int) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        for number, each in enumerate(session(seed)):
            ids = {"parentUuid": f"{seed}-{number - 1}", "uuid": f"{seed}-{number}", "sessionId": path.stem}
            file.write(json.dumps(ids | {"cwd": "/src/shop"} | each).encode() + b"\n")
            if file.tell() >= megabytes * 1e6:
                return


def gather(source: Path, to: Path) -> None:
    for path in sorted(source.rglob("*.jsonl")):
        with path.open("rb") as file:
            if recognises(file.read(HEAD)):
                (to / path.relative_to(source)).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, to / path.relative_to(source))
    if not to.exists():
        sys.exit(f"no Claude Code transcript is in {source}")


def join(source: Path, path: Path, megabytes: float) -> None:
    """One session, of the transcripts over and over. A line whose id was seen before would be passed over."""
    with path.open("wb") as file:
        for number, each in enumerate(itertools.cycle(sorted(source.rglob("*.jsonl")))):
            for record in map(json.loads, each.read_bytes().splitlines()):
                ids = {name: f"{number}-{record[name]}" for name in ("uuid", "parentUuid") if record.get(name)}
                file.write(json.dumps(record | ids | {"sessionId": path.stem}).encode() + b"\n")
                if file.tell() >= megabytes * 1e6:
                    return


def cost(*args: object) -> Cost:
    started = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, *map(str, args)],
        stdout=subprocess.PIPE,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (CAP, CAP)),
    ) as process:
        assert process.stdout
        turns = sum(1 for _ in process.stdout)
        _, status, used = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{args} ended with status {status}")
    return Cost(used.ru_utime + used.ru_stime, time.perf_counter() - started, used.ru_maxrss / 1024, turns)


def audit(path: Path, *options: object) -> Cost:
    return cost("-m", "sayso", "audit", path, "--json", *(options or ("--jobs", 1)))


def show(name: str, path: Path, spent: Cost) -> None:
    size = sum(each.stat().st_size for each in (path.rglob("*.jsonl") if path.is_dir() else [path])) / 1e6
    print(f"{name:<24}{size:>6.0f}{spent.turns:>8}{spent.cpu:>8.2f}{spent.wall:>8.2f}{spent.peak:>9.0f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", nargs="?", type=Path, default=os.environ.get("CORPUS") or None)
    parser.add_argument("--large", type=int, default=500, metavar="MB", help="the one long session; 0 leaves it out")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ.update(HOME=scratch, SAYSO_HOME=f"{scratch}/.sayso", PYTHONPYCACHEPREFIX=f"{scratch}/compiled")
        one, ten, long = root / "ten/0", root / "ten", root / "long.jsonl"
        if options.folder:
            gather(options.folder, one)
        else:
            for seed in range(50):
                generate(one / f"{seed}.jsonl", 0.5, seed)
        print(f"{'':<24}{'MB':>6}{'turns':>8}{'CPU s':>8}{'wall s':>8}{'peak MB':>9}")
        bare, alone = map(min, zip(*((cost("-c", BARE, one), audit(one)) for _ in range(6)), strict=True))
        show("json.loads loop", one, bare)
        show("1x, --jobs 1", one, alone)
        for copy in range(1, 10):
            shutil.copytree(one, ten / str(copy))
        show("10x, --jobs 1", ten, tenfold := audit(ten))
        cores = len(os.sched_getaffinity(0))
        show(f"10x, --jobs {cores}", ten, audit(ten, "--jobs", cores))
        for megabytes in (options.large / 10, options.large) if options.large else ():
            join(one, long, megabytes)
            show("one long session", long, audit(long))
        generate(long, DENSE, 0)
        show("one dense session", long, audit(long))
    print(f"\nAn audit takes {alone.cpu / bare.cpu:.1f}x the loop. Each process had {CAP >> 20} MB of address space.")
    print(f"Ten times the input: {tenfold.cpu / alone.cpu:.1f}x the time, {tenfold.peak / alone.peak:.2f}x the memory.")


if __name__ == "__main__":
    main()
