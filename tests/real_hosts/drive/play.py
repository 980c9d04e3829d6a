"""Runs a real host against a scripted chat model, in namespaces that have only loopback: play.py SCENARIO.json

The scenario has `program`, `cwd`, `env`, `port`, `scripts`, `structured` and `commands`. A command has `arguments`, and
may have a `program` of its own; `typed`, pairs of a text to wait for and keys to send, which runs it on a terminal; or
`until`, a glob and a text that such a file must come to hold, for work that the command leaves behind.
Prints, as JSON, what each command showed and the model was sent.
This is no file sandbox: the scripted commands really run.
"""

import glob
import json
import os
import pty
import re
import select
import subprocess
import sys
import termios
import threading
import time
from pathlib import Path

from chat_model import ChatModel
from drive import enter_namespace

SECONDS = 120
ESCAPES = re.compile(r"\x1b(\[[0-9;?]*[ -/]*[@-~]|\][^\x07\x1b]*(\x07|\x1b\\))")


def run(argv, options):
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    done = subprocess.run(argv, timeout=SECONDS, text=True, **streams, **options)
    return done.returncode, done.stdout


def converse(argv, options, typed):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (50, 200))
    host = subprocess.Popen(argv, stdin=theirs, stdout=theirs, stderr=theirs, start_new_session=True, **options)
    shown, start, deadline = b"", 0, time.monotonic() + SECONDS
    while host.poll() is None and time.monotonic() < deadline:
        if select.select([ours], [], [], 0.5)[0]:
            shown += os.read(ours, 1 << 16)
        if typed and typed[0][0] in ESCAPES.sub("", shown[start:].decode(errors="replace")):
            for keys in typed.pop(0)[1:]:
                time.sleep(1)  # keys that arrive together are taken for a paste
                os.write(ours, keys.encode())
            start = len(shown)
    host.kill()
    return host.wait(), shown.decode(errors="replace")


def wait_for(pattern, text):
    deadline = time.monotonic() + SECONDS
    while not any(text.encode() in Path(path).read_bytes() for path in glob.glob(pattern)):
        if time.monotonic() > deadline:
            sys.exit(f"{pattern} never held {text!r}")
        time.sleep(0.2)


def main():
    enter_namespace()
    scenario = json.loads(Path(sys.argv[1]).read_text())
    model = ChatModel(scenario["port"], scenario["scripts"], scenario["structured"])
    threading.Thread(target=model.serve_forever, daemon=True).start()
    options, ran = {"cwd": scenario["cwd"], "env": scenario["env"]}, []
    for command in scenario["commands"]:
        argv = [command.get("program", scenario["program"]), *command["arguments"]]
        code, shown = converse(argv, options, command["typed"]) if "typed" in command else run(argv, options)
        ran.append({"code": code, "shown": ESCAPES.sub("", shown)})
        if "until" in command:
            wait_for(*command["until"])
    unused = [step for steps in model.scripts.values() for step in steps]
    json.dump({"ran": ran, "requests": model.requests, "unused": unused}, sys.stdout)


if __name__ == "__main__":
    main()
