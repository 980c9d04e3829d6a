"""How much of what one command printed is in the output of its line, and which part of the output that is."""

import re
from enum import IntEnum

from sayso.evidence.completions import ECHOES
from sayso.evidence.runners.lines import plain
from sayso.evidence.shell.line import Command, Line
from sayso.model.events import Result

_UNCHANGED = frozenset({"tee", "cat", "tr", "sort", "uniq", "out-string", "out-host", "tee-object", "xcpretty"})
_SEARCHES = frozenset({"grep", "egrep", "rg", "select-string", "findstr"})
_SELECTS_TROUBLE = re.compile(r"fail|error|result|✗|✖", re.IGNORECASE)


class View(IntEnum):
    """From the most to the least."""

    WHOLE = 0
    REST = 1  # some lines were dropped by name, and failures are not among them
    END = 2  # runners end on their failures, so a tail of passes is a pass
    FAILURES = 3  # only lines that tell of trouble were let through
    REWRITTEN = 4  # by a program that may have kept the result, in another form
    PART = 5  # failures could have been held back
    NONE = 6  # it went to a file


def filters_of(line: Line, command: Command) -> list[Command]:
    found = []
    while command.piped_to is not None:
        command = line.commands[command.piped_to]
        found.append(command)
    return found


def view_of(line: Line, command: Command, output: str) -> View:
    """`output` is the command's own."""
    filters = filters_of(line, command)
    last = filters[-1] if filters else command
    if any(each.stream == 1 and each.target != "&2" for each in last.redirects):
        return View.NONE
    return max((_left_by(each, output) for each in filters), default=View.WHOLE)


def drops_passes(line: Line, command: Command) -> bool:
    return any(each.program.lower() in _SEARCHES for each in filters_of(line, command))


def may_have_found_nothing(line: Line, result: Result) -> bool:
    """A search that finds no line exits 1."""
    return result.exit_code == 1 and any(
        each.may_set_exit and each.program.lower() in _SEARCHES for each in line.commands
    )


def _left_by(command: Command, output: str) -> View:
    program, args = command.program.lower(), [arg.lower() for arg in command.argv[1:]]
    if program in _UNCHANGED:
        return View.WHOLE
    if program in ("head", "tail", "select-object", "select"):
        limit = next((int(found[0]) for arg in args if (found := re.search(r"\d{1,9}", arg))), 10)
        if "-c" not in args and output.count("\n") + 2 < limit:  # hosts trim blank lines at the ends
            return View.WHOLE
        return View.END if program == "tail" or "-last" in args else View.PART
    if program not in _SEARCHES:
        return View.PART if program == "wc" else View.REWRITTEN
    return _left_by_a_search(args)


def _left_by_a_search(args: list[str]) -> View:
    options = [arg for arg in args if arg.startswith("-")]
    trouble = any(_SELECTS_TROUBLE.search(arg) for arg in args if arg not in options)
    if any(re.fullmatch(r"-[eifwa]*v[eifwa]*|--invert-match|-notmatch", each) for each in options):
        return View.PART if trouble else View.REST
    counts = any(re.fullmatch(r"-[eifwa]*[cq][eifwa]*|--count|-quiet", each) for each in options)
    return View.FAILURES if trouble and not counts else View.PART


def own_output(line: Line, index: int, output: str) -> str:
    """What stands between the labels that the line echoes before and after the command, less any other echo."""
    lines, start, end, last = (plain(output)[:-1] if "\x1b" in output else output).split("\n"), 0, None, 0
    stripped = [each.strip() for each in lines]
    for place, command in enumerate(line.commands):
        if (label := _label(command)) and label in stripped[last:]:
            last = stripped.index(label, last) + 1
            if place < index:
                start = last
            elif end is None:
                end = last - 1
    own = lines[start:end]
    if end is not None and not any(each.stream == 2 for each in line.commands[index].redirects):
        own += lines[last:]  # hosts may add the error stream at the end
    said = " ".join(command.text for command in line.commands)
    return "\n".join(each for each in own if not each.strip() or each.strip() not in said)


def _label(command: Command) -> str:
    if command.program not in ECHOES or command.redirects or command.piped_to is not None or command.captured:
        return ""
    return " ".join(word for word in command.argv[1:] if word not in ("-e", "-n")).replace("\\n", "").strip()
