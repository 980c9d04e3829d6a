"""A shell line as sayso understands it: the programs that really run, and whose exit code the host sees."""

from msgspec import Struct


class Redirect(Struct, frozen=True):
    stream: int  # 0, 1 or 2; `&>` gives one redirect for each of 1 and 2
    target: str  # a path as written, or `&1` and `&2`
    append: bool = False
    remote: bool = False  # written inside `ssh host '...'` or the like, so the file is not on this machine


class Command(Struct, frozen=True):
    """One simple command. Other commands are named by their place in `Line.commands`."""

    argv: tuple[str, ...]  # wrappers and quotes taken off; `~`, globs and unknown variables stay as written
    program: str  # argv[0] without its folder or `.exe`; `python -m pytest` has the program and argv[0] `pytest`
    text: str  # as written, wrappers included
    wrappers: tuple[str, ...] = ()  # outermost first: `sudo`, `timeout`, `uv`, `bash`, `xargs`, `ssh`, ...
    env: tuple[str, ...] = ()  # `NAME=value`
    cwd: str = ""  # after the line's own `cd`s: absolute, or relative to where the line started
    remote: str = ""  # the machine, container or pod that it runs in
    redirects: tuple[Redirect, ...] = ()  # its own, and those of the groups around it
    stdin: str = ""  # a heredoc or here-string
    piped_to: int | None = None
    captured: bool = False  # inside `$(...)`, so its output is not shown
    background: bool = False
    after_success: tuple[int, ...] = ()  # it ran only if these exited 0 (the nearest ones; follow the chain)
    after_failure: tuple[int, ...] = ()  # it ran only if one of these did not
    always_runs: bool = True  # whatever came before it
    proved_by_zero: bool = False  # if the line exited 0, this ran and exited 0
    may_set_exit: bool = False  # a non-zero exit code of the line could be this command's
    status_of: int | None = None  # the command whose exit code its `$?` or `PIPESTATUS` shows
    negated: bool = False  # under `!`, so the line may fail because this succeeded
    captured_by: int | None = None  # the command in whose arguments its output ends up


class Line(Struct, frozen=True):
    commands: tuple[Command, ...]  # in the order in which they start
    problem: str = ""  # why all or part of it could not be read
    assignments: tuple[tuple[str, str], ...] = ()  # every value that the line gives a variable, loops included
