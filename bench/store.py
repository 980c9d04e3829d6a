"""Measures redaction and the store, and tries the store's faults at full size.

    python bench/store.py [TRANSCRIPT_FOLDER]

Redaction is timed on every string of the JSON Lines files in the folder, or else on this project's own source.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from sayso.issuing.issue import issue
from sayso.model.events import Call, CallEnded, CallStarted, Prompted, Result, Session, Status, Tool
from sayso.receipts.receipt import Receipt
from sayso.store.redact import redact
from sayso.store.store import Store

SOURCES = [path.read_text() for path in sorted(Path(__file__).parents[1].glob("src/**/*.py"))]


def strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings(item)


def texts_in(folder):
    """The strings long enough to be a command, a message or an output."""
    for path in Path(folder).rglob("*.jsonl"):
        for line in path.read_bytes().splitlines():
            try:
                yield from (text for text in strings(json.loads(line)) if len(text) > 100)
            except ValueError:
                continue


def cpu_seconds(work, items):
    start = time.process_time()
    for item in items:
        work(item)
    return time.process_time() - start


def redaction(texts):
    megabytes = sum(map(len, texts)) / 1e6
    seconds = min(cpu_seconds(redact, texts) for _ in range(3))
    print(f"redaction: {megabytes / seconds:.0f} MB/s over {megabytes:.1f} MB")


def costs(calls=2_000):
    source, chance = "".join(SOURCES), random.Random(1)
    with Store.open() as store:
        key = store.session_key(Session("bench", "costs"))

        def record(number):
            call = Call(f"toolu_{chance.getrandbits(96):x}", Tool.SHELL, "Bash", "/home/ann/shop", f"cat {number}.py")
            start = chance.randrange(len(source) - 1_000)
            store.append(key, [CallStarted(call, at=time.time())])
            store.append(key, [CallEnded(call, Result(Status.OK, 0, source[start : start + 1_000]), at=time.time())])

        def stop(number):
            issue(Receipt(id=str(number), kind="turn", headline="verified", claimable=True, message="Done."), store)

        seconds = cpu_seconds(record, range(calls))
        store.rows("PRAGMA wal_checkpoint(TRUNCATE)")
        print(f"a call with 1,000 characters of output: {store.size() // calls} bytes, {seconds / calls * 1e3:.2f} ms")
        print(f"issuing a receipt: {cpu_seconds(stop, range(200)) / 200 * 1e3:.2f} ms")


def write(session, name, calls):
    for number in range(int(calls)):
        with Store.open() as store:
            store.append(store.session_key(Session("bench", session)), [Prompted(f"{name} {number}")])
        os.write(1, f"{name} {number}\n".encode())


def writer(session, name, calls):
    argv = [sys.executable, __file__, "--write", session, str(name), str(calls)]
    return subprocess.Popen(argv, stdout=subprocess.PIPE, text=True)


def check(title, sessions, finished):
    stored = Counter()
    with Store.open() as store:
        for session in sessions:
            key, _ = store.find_session(session)
            if fault := store.check_chain("bench", session, *store.head(key)).fault:
                sys.exit(f"{title}: {fault}")
            stored.update(event.text for event in store.events(key))
    lost, doubled = len(set(finished) - set(stored)), stored.total() - len(stored)
    print(f"{title}: {len(finished):,} finished, {lost} lost, {doubled} doubled")
    if lost or doubled:
        sys.exit(1)


def race(title, sessions):
    writers = [writer(session, name, 250) for name, session in enumerate(sessions)]
    finished = [line for process in writers for line in process.communicate()[0].splitlines()]
    if any(process.returncode for process in writers):
        sys.exit(f"{title}: a writer failed")
    check(title, set(sessions), finished)


def kills(count=200):
    finished, chance = [], random.Random(1)
    for name in range(count):
        with writer("killed", name, 10**6) as process:
            finished.append(process.stdout.readline().strip())
            time.sleep(chance.random() / 50)
            process.kill()
            finished += process.stdout.read().splitlines()
    check(f"{count} kills", ["killed"], finished)


def main(folder=None):
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(HOME=home, SAYSO_HOME=f"{home}/.sayso")
        redaction(list(texts_in(folder)) if folder else SOURCES)
        costs()
        race("16 writers, one session", ["shared"] * 16)
        race("16 writers, 16 sessions", [f"own-{number:02}" for number in range(16)])
        kills()


if __name__ == "__main__":
    if sys.argv[1:2] == ["--write"]:
        write(*sys.argv[2:])
    else:
        main(*sys.argv[1:])
