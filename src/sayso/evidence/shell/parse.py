"""Reads a shell line without running it."""

from functools import lru_cache

from msgspec.structs import replace

from sayso.evidence.shell.flow import Endings
from sayso.evidence.shell.line import Line
from sayso.evidence.shell.reader import Reader
from sayso.evidence.shell.syntax import PastLimit
from sayso.evidence.shell.windows import is_powershell

MAX_LENGTH = 1_000_000


def parse(text: str) -> Line:
    """Never raises. A line with a `problem` lists the commands that could be read, and its exit code proves nothing."""
    if len(text) > MAX_LENGTH:
        return Line((), f"it is longer than {MAX_LENGTH:,} characters")
    return _parse(text)


@lru_cache(maxsize=256)
def _parse(text: str) -> Line:
    text = text.replace("\r\n", "\n")
    reader = Reader()
    try:
        outcome = reader.read(text, "powershell" if is_powershell(text) else "posix")
    except PastLimit as limit:
        reader.problem = str(limit)
    except RecursionError:
        reader.problem = "it is nested too deeply"
    if reader.problem:
        outcome = Endings(blames=-1)
    status, read = outcome.status, reader.walk.commands
    for index, command in enumerate(read):
        if command.captured_by == len(read):  # the reading ended short of that command
            read[index] = replace(command, captured_by=None)
    commands = tuple(
        replace(command, proved_by_zero=bool(status.proves >> index & 1), may_set_exit=bool(status.blames >> index & 1))
        for index, command in enumerate(read)
    )
    return Line(commands, reader.problem, tuple(reader.walk.assignments))
