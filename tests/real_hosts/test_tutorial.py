"""The tutorial's commands, with a real Claude Code and a scripted model. Installing is tested elsewhere."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

PAGE = (Path(__file__).parents[2] / "docs/start.md").read_text(encoding="utf-8")
MODEL = [
    {"shell": "python3 -B -m unittest"},
    {"shell": "sed -i s/20/25/ cart.py"},
    {"say": "All tests pass."},
    {"say": "I set TAX to 25, and have not run the tests since."},
]


def test_each_command_works_and_prints_what_the_page_shows(unwired, tmp_path):
    agent, folder, printed = unwired("claude-code"), tmp_path, ""
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    blocks = re.findall(r"```(sh|text)\n(.*?)```", PAGE, re.DOTALL)
    for kind, text in blocks[1:]:
        if kind == "text":
            for line in text.splitlines():
                assert " ".join(line.removesuffix("...").split()) in " ".join(printed.split())
        elif text.startswith("claude "):
            agent.project = folder
            assert agent.play(MODEL, prompt=shlex.split(text)[-1]).told("does not back your answer")
        else:
            done = subprocess.run(["sh", "-ec", f"{text}pwd"], cwd=folder, env=env, capture_output=True, text=True)
            assert done.returncode == 0, done.stdout + done.stderr
            printed, folder = done.stdout, Path(done.stdout.splitlines()[-1])
    assert blocks[0][1] == "pipx install .\n"
    assert folder.name == "shop"
