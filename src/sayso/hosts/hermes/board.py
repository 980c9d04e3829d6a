"""Hermes's kanban board and scheduler, reached through its own command, from its own Python."""

import re
import subprocess
import sys
from contextlib import suppress

import msgspec
from msgspec import Struct

from sayso.errors import SaysoError
from sayso.hosts.hermes import runtime

JOB = "sayso-cards"
WAIT_SECONDS = 90
_WORK = re.compile(r"work kanban task (\S+)")
_SCRIPT = """# Written by `hermes sayso cards --every`. Hermes announces what this prints.
from sayso.plugins.hermes.commands import deal

print(deal({assignee!r}))
"""


class _Task(Struct):
    id: str


def task_of(request: str) -> str:
    found = _WORK.match(request)
    return found[1] if found else ""


def add(title: str, body: str, key: str, assignee: str) -> str:
    """The card's id. With the same key, two runs at once make one card."""
    options = {"body": body, "assignee": assignee, "idempotency-key": f"sayso-{key}", "created-by": "sayso"}
    said = _hermes("kanban", "create", title, "--skill=sayso:sayso-review", "--json", *_flags(options))
    with suppress(msgspec.DecodeError):
        return msgspec.json.decode(said, type=_Task).id
    raise SaysoError("Hermes did not name the card that it made; look for it with `hermes kanban list`")


def schedule(interval: str, room: str | None, assignee: str) -> str:
    if re.search(rf"Name:\s+{JOB}$", _hermes("cron", "list", "--all"), re.MULTILINE):
        raise SaysoError(f"the job {JOB} exists; change it with `hermes cron edit`, or `hermes cron remove {JOB}`")
    script = runtime.hermes_home() / "scripts" / f"{JOB}.py"
    script.parent.mkdir(parents=True, exist_ok=True)
    script.write_text(_SCRIPT.format(assignee=assignee), encoding="utf-8")
    options = {"name": JOB, "script": script.name, "deliver": room or "local"}
    said = _hermes("cron", "create", f"every {interval}", "--no-agent", *_flags(options))
    if "Created job" not in said:  # it exits 0 on a schedule that it cannot read
        raise SaysoError(f"Hermes made no job: {said.strip()}")
    return said.strip()


def _flags(options: dict[str, str]) -> list[str]:
    return [f"--{name}={value}" for name, value in options.items()]


def _hermes(*arguments: str) -> str:
    command, named = [sys.executable, "-P", "-m", "hermes_cli.main", *arguments], " ".join(("hermes", *arguments[:2]))
    try:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=WAIT_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise SaysoError(f"`{named}` did not end within {WAIT_SECONDS} seconds; try again") from None
    if done.returncode:
        raise SaysoError(f"`{named}` failed: {(done.stderr.strip() or done.stdout.strip())[-400:]}")
    return done.stdout
