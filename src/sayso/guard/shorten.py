"""Shortens a command's oversized output. What the agent asked to read is never shortened."""

import re

from sayso.evidence.runners import read_output
from sayso.evidence.shell.effects import effect
from sayso.evidence.shell.line import Command
from sayso.evidence.shell.parse import parse
from sayso.evidence.shell.programs import Use, any_matches
from sayso.model.events import Call, Result, Tool
from sayso.model.replies import MARK

HEAD, TAIL, USUAL = 2000, 1500, 8000
MOST_ERRORS, LINE_KEPT = 8, 500
_ERROR = re.compile(r"\b(?:fail(?:ed|ure)?|\w*error|\w*exception|traceback|assertion|fatal|panic(?:ked)?)\b", re.I)
_NO_ERROR = re.compile(r"\b(?:0|no) (?:error|fail)|\b(?:PASSED|ok)\b|^\s*[✓✔]")
_FILTERS = (Use("cat|head|tail|sed|awk|nl|less|more|bat|jq|yq|get-content"),)
_SEARCHES = (Use("grep|egrep|fgrep|rg|ag|ack"),)
_SHOW_FILES = (
    Use("git diff|show|blame|cat-file"),
    Use("git log|stash", "-p|--patch"),
    Use("gh|glab * view|diff"),
    Use("curl|wget|pdftotext|man|sayso"),
)


def shortened(call: Call, result: Result, threshold: int, rest: str) -> str | None:
    """`rest` is the command that prints the whole output."""
    text = result.output
    if len(text) <= threshold or call.tool is not Tool.SHELL or _asked_to_read(call.command):
        return None
    scale = min(threshold / USUAL, 1)
    start, end = max(int(HEAD * scale), 200), len(text) - max(int(TAIL * scale), 150)
    # Whole lines, where a line ends nearby.
    start = text.rfind("\n", start // 2, start) + 1 or start
    end = text.find("\n", end, (end + len(text)) // 2) + 1 or end
    middle = text[start:end]
    reports = sorted(read_output(text), key=lambda each: each.ok is False)  # of many, the failures are kept
    summaries = [each.line for each in reports if each.line and each.line in middle][-MOST_ERRORS:]
    errors = (line for line in middle.splitlines() if _ERROR.search(line[:2000]) and not _NO_ERROR.search(line[:2000]))
    kept = [line[:LINE_KEPT] for line in dict.fromkeys((*list(dict.fromkeys(errors))[:MOST_ERRORS], *summaries))]
    lines = f"{text.count(chr(10), 0, start) + 1},{text.count(chr(10), 0, end) + 1}"
    code = f" Exit code {result.exit_code}." if result.exit_code is not None else ""
    note = f"{MARK} {len(middle):,} characters are left out here.{code} To see them: {rest} | sed -n {lines}p"
    among = ["Errors and summaries among them:", *kept] if kept else []
    short = "\n".join((text[:start].rstrip("\n"), note, *among, "[sayso: the output goes on]", text[end:]))
    return short if len(short) < len(text) else None


def _asked_to_read(text: str) -> bool:
    line = parse(text)
    piped_into = {command.piped_to for command in line.commands}
    return bool(line.problem) or any(
        _shows_a_file(command, index in piped_into and not command.wrappers)
        for index, command in enumerate(line.commands)
        if not command.captured
    )


def _shows_a_file(command: Command, is_filter: bool) -> bool:
    reads = effect(command).reads
    if any_matches(_SEARCHES, command):
        return any(re.search(r"\w\.\w+$", path) for path in reads)
    if any_matches(_FILTERS, command):
        # `| sed -n 100,400p` or `| tail -300` is the agent's own choice of what to see.
        return bool(reads) or (not command.stdin and (not is_filter or command.program != "cat"))
    return bool(reads) or any_matches(_SHOW_FILES, command)
