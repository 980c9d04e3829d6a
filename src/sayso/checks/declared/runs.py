"""Runs one command between two snapshots."""

import os
import shutil
import time
from collections.abc import Callable
from pathlib import Path

from msgspec import Struct

from sayso.checks import process
from sayso.checks.declared.project import DeclaredCheck
from sayso.receipts.keys import KEY_VARIABLE


class CheckRun(Struct, frozen=True, kw_only=True):
    name: str
    argv: tuple[str, ...]
    exit_code: int | None
    output: str
    before: str  # tree ids; empty where no snapshot could be taken
    after: str
    started: float
    ended: float
    by: str
    timed_out: bool = False
    trouble: str = ""  # why it has no result
    interrupted: bool = False


def execute(
    check: DeclaredCheck, folder: Path, snapshot: Callable[[], str], on_output: process.OnOutput | None, by: str
) -> CheckRun:
    before = after = snapshot()
    env = {name: value for name, value in os.environ.items() if name != KEY_VARIABLE}
    # Windows starts `npm` only under its full name, `npm.cmd`.
    program = (os.name == "nt" and shutil.which(check.argv[0])) or check.argv[0]
    finished, trouble, interrupted = None, "", False
    started = time.time()
    try:
        argv = (program, *check.argv[1:])
        finished = process.run(argv, cwd=folder, env=env, timeout=check.timeout, on_output=on_output)
        after = snapshot()
    except OSError as error:
        trouble = f"{error.filename or program} could not be started: {error.strerror}"
    except UnicodeEncodeError as error:
        trouble = f"{program} could not be started: its arguments are not {error.encoding}. Use a UTF-8 locale"
    except KeyboardInterrupt:
        finished, trouble, interrupted = None, "the last run was interrupted", True
    return CheckRun(
        name=check.id,
        argv=check.argv,
        exit_code=finished.exit_code if finished else None,
        output=f"{finished.stdout}\n{finished.stderr}" if finished else "",
        before=before,
        after=after,
        started=started,
        ended=started + finished.seconds if finished else time.time(),
        by=by,
        timed_out=bool(finished and finished.timed_out),
        trouble=trouble,
        interrupted=interrupted,
    )
