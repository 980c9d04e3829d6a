"""How a check came out when it printed no summary that sayso knows.

- An exit code that is the checker's own is a result, whatever the checker is.
- With no exit code, output that is all there and tells of no trouble is a pass, and a line of a failed test is red.
- Where no result is found, it matters whether the agent could have seen one (`UNREAD`) or not (`UNSEEN`).
"""

import re
from enum import StrEnum

from msgspec import Struct

from sayso.evidence import source
from sayso.evidence.completions import Completion
from sayso.evidence.runners import RUNNER_WORDS
from sayso.evidence.runners.records import Invocation, Purpose
from sayso.evidence.shell.line import Command
from sayso.evidence.texts import last_line, line_with
from sayso.evidence.visibility import View
from sayso.model.events import Result, Status

_KILLED = (124, 130, 137, 143)
_NOT_STARTED = re.compile(
    r"command not found|: not found|No module named \w+\s*$|is not recognized as|[Mm]issing script|No rule to make"
    r"|unrecognized (?:arguments|subcommand)|unexpected argument|[Uu]nknown (?:option|flag|command)"
    r"|no such (?:command|task)|cd:.{0,200}[Nn]o such file|could not find `Cargo.toml`|Failed to spawn|Script not found"
    r"|[Cc]ommand \S+ not found|does not contain (?:recipe|main module)|cannot find main module|^go: -\w+ requires "
    r"|^\S{1,20}: (?:line \d+: )?\S{1,200}: Permission denied$|Could not read package.json|: directory not found$",
    re.MULTILINE,
)
_MISSING_TOOL = re.compile(r": ([\w-]{2,30}): (?:command )?not found")
# What launchers and checkers say when they found nothing to do, and then exit 0.
_NO_TASK = (
    r"No (?:projects|packages) matched|No tasks were (?:executed|run)|None of the selected packages has"
    r"|No files matching|No Python files found|(?:Checked|Linting:) 0 files?\b"
)
_NOTHING_RAN = re.compile(_NO_TASK)
_NO_TEST_RAN = re.compile(
    rf"{_NO_TASK}|Task :test (?:NO-SOURCE|SKIPPED)|Tests are skipped"
    r"|No test(?:s| files| targets) (?:were )?(?:found|to run|collected)"
)
_NO_TROUBLE = re.compile(r"(?i)\b(?:0|no|zero|without) (?:\w+ )?(?:error|fail|issue|problem|warning)\S*")
_TROUBLE = re.compile(
    r"(?im)(?<![\w/-])(?:errors?|fail(?:ed|ures?|s)?|panic|fatal|traceback|cannot|could not|unable to|not found"
    r"|would reformat|timed out|killed|\d+ (?:issue|problem)s?)(?![\w/-]|\.\w)|\w(?:Error|Exception)\b"
    r"|\.[a-z]+:\d+:\d+|[✖✗×]"
)
_WENT_WELL = re.compile(
    r"(?i)success|\bbuilt in\b|\bdone in\b|compiled|finished|complete|\b(?:0|no) (?:error|issue)|[✓✔√]"
)
_FAILED_TEST = re.compile(
    r"^[^\S\n]*+(?:--- FAIL: |FAIL(?:ED)?[ \t]+\S|\(fail\) |[✖✗×] \S|not ok \d|● .+ › |\*\* TEST FAILED)", re.MULTILINE
)
_BROKE = {
    Purpose.TESTS: _FAILED_TEST,
    Purpose.BUILD: re.compile(
        r"^\W{0,4}(?:ERROR|[Ee]rror)(?:[:\]]| during | in )|^.{0,40}(?:[Bb]uild failed|Failed to compile)"
        r"|^An error occurred",
        re.MULTILINE,
    ),
    Purpose.INSTALL: re.compile(
        r"^\W{0,4}(?:npm )?(?:error|ERROR|ERR!)[\s:]|See above for|^\W{0,4}(?:Failed|Could not|Unable) ", re.MULTILINE
    ),
}


class Outcome(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    EMPTY = "empty"  # it checked nothing
    NOT_STARTED = "not-started"
    RUNNING = "running"
    STOPPED = "stopped"
    UNSEEN = "unseen"  # nobody saw a result
    UNREAD = "unread"  # the agent may have seen a result that sayso cannot read


class Ending(Struct, frozen=True):
    """All that is known of how one command of a line ended."""

    command: Command
    completion: Completion
    result: Result  # of the whole line
    output: str  # its own, as far as that can be told
    view: View
    searched: bool  # a search picked out the lines of its output
    suspect: bool  # the line failed, and this command may be why


def ran_nothing(output: str, purpose: Purpose | None) -> str:
    """The line that says so."""
    found = (_NO_TEST_RAN if purpose is Purpose.TESTS else _NOTHING_RAN).search(output[-6000:])
    return line_with(output, found[0]) if found else ""


def outcome_of(invocation: Invocation, ending: Ending) -> tuple[Outcome, str]:
    """With the line that shows it."""
    command, result, output = ending.command, ending.result, ending.output[-6000:]
    if command.background or result.status is Status.RUNNING:
        return Outcome.RUNNING, ""
    if invocation.script and (missing := _missing_tool(invocation, output)):
        return Outcome.NOT_STARTED, missing  # though the script may go on to exit 0
    if ending.completion is Completion.SUCCEEDED and invocation.zero_means_clean:
        return Outcome.PASSED, last_line(output)
    if len(ending.output) < 3000 and (refusal := _NOT_STARTED.search(output)):
        return Outcome.NOT_STARTED, line_with(output, refusal[0])
    if result.status is Status.STOPPED or (result.exit_code in _KILLED and command.may_set_exit):
        return Outcome.STOPPED, last_line(output)
    if ending.completion is Completion.FAILED:
        return Outcome.FAILED, last_line(output)
    if result.partial or ending.completion is Completion.UNSURE or command.captured:
        return Outcome.UNREAD, ""
    if ending.view is View.NONE:
        return (Outcome.UNREAD if result.log and result.output.strip() else Outcome.UNSEEN), ""
    return _by_output(invocation, ending, output)


def _missing_tool(invocation: Invocation, output: str) -> str:
    for missing in _MISSING_TOOL.finditer(output) if "not found" in output else ():
        if missing[1] in RUNNER_WORDS and RUNNER_WORDS[missing[1]][1] in invocation.purposes[:1]:
            return line_with(output, missing[0])
    return ""


def _by_output(invocation: Invocation, ending: Ending, output: str) -> tuple[Outcome, str]:
    purpose, view = next(iter(invocation.purposes), None), ending.view
    piped = ending.command.piped_to is not None
    if purpose in _BROKE and piped and (broke := _BROKE[purpose].search(output)):
        return Outcome.FAILED, line_with(output[broke.start() :].lstrip(), broke[0].strip())
    if purpose is None or ending.suspect:
        return Outcome.UNREAD, ""
    if not invocation.zero_means_clean:  # it lists the files at fault
        return (Outcome.PASSED if invocation.quiet_when_clean and not _lists_files(output) else Outcome.UNREAD), ""
    calm = not _TROUBLE.search(_NO_TROUBLE.sub("", output))
    if purpose is not Purpose.TESTS:
        return (
            (Outcome.PASSED, last_line(output))
            if calm and _shows_enough(invocation, ending, output)
            else (Outcome.UNREAD, "")
        )
    if piped and "timeout" in ending.command.wrappers and not invocation.script:
        return Outcome.UNSEEN, last_line(output)  # it printed no summary, and the pipe hid the time-out
    if calm and ending.searched and shows_every_failure(invocation, view):
        return Outcome.PASSED, ""
    return (Outcome.UNSEEN, last_line(output)) if view is View.PART else (Outcome.UNREAD, "")


def _lists_files(output: str) -> bool:
    return any(source.language(each.strip()) for each in output.split("\n") if " " not in each.strip())


def _shows_enough(invocation: Invocation, ending: Ending, output: str) -> bool:
    """Of a checker's output, for its lack of trouble to count."""
    view = ending.view
    all_there = view in (View.WHOLE, View.REST, View.FAILURES) or (view is View.END and invocation.quiet_when_clean)
    return all_there or bool(_WENT_WELL.search(output) and (view is View.END or ending.searched))


def shows_every_failure(invocation: Invocation, view: View) -> bool:
    """Go prints FAIL for a package that does not even build. Others have more words for it than a search names."""
    return view in (View.REST, View.END) or (view is View.FAILURES and invocation.language == "go")
