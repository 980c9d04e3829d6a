"""What a look at CI showed, and what a request was answered with."""

import re

from sayso.evidence.acts import Act
from sayso.evidence.texts import line_with

_STATUS = re.compile(r"HTTP/[\d.]+ (\d{3})|returned error: (\d{3})|response\.\.\. (\d{3})")
_WRITTEN_OUT = re.compile(r"(?<![\d.:\"])\b([1-5]\d\d|000)\b(?![.\d])")
_REFUSED = ("Connection refused", "Failed to connect", "Could not resolve", "Couldn't connect", "Empty reply")
_FIELD = r"\"?(?:conclusion|state|bucket|status)\"?: ?\"?"
# Worst first.
_SIGNS = {
    "red": rf"\t(?:fail|failure|cancelled)\t|^X |{_FIELD}(?i:fail)|checks were not successful|'failure'"
    r"|[1-9]\d* failing|\(failed\)|[Ss]tate: failed| FAILURE$",
    "pending": rf"\b(?:pending|in_progress|queued)\t|^\* |{_FIELD}(?i:pending|in_progress|queued|running)"
    r"|still pending|[1-9]\d* pending|\(running\)| (?:PENDING|IN_PROGRESS|QUEUED)$",
    "green": rf"\t(?:pass|success)\t|^✓ |{_FIELD}(?i:success|pass)|checks were successful|'success'|^success$"
    r"|\(success\)| SUCCESS$",
}


def ci_sign(state: str, text: str) -> re.Match[str] | None:
    return re.search(_SIGNS[state], text, re.MULTILINE)


def ci_state(act: Act) -> tuple[str, str]:
    """What a look at CI showed, and the line that shows it."""
    output, lines = act.output, act.output.strip().split("\n")
    if "list" in act.args[:2]:  # the newest run comes first
        output = next((f"\t{line}" for line in lines if "\t" in line), output.partition("}")[0])
    elif "--watch" in act.args or "watch" in act.args[:2]:  # it prints each state on the way
        if act.ok and "--exit-status" in act.args:
            return "green", act.line
        if act.ok and not ci_sign("red", "\n".join(lines[-12:])):
            output = "\n".join(line for line in lines[-12:] if not ci_sign("pending", line))
    for state in _SIGNS:
        if found := ci_sign(state, output):
            return state, line_with(output, found[0].strip("\n"))
    return "", ""


def statuses_of(act: Act) -> list[int]:
    found = [int("".join(groups)) for groups in _STATUS.findall(act.output)]
    if not found and "http_code" in act.command:
        found = [int(code) for code in _WRITTEN_OUT.findall(act.output)]
    return found


def was_refused(act: Act) -> bool:
    statuses = statuses_of(act)
    return (
        statuses[-1] == 0
        if statuses
        else any(words in act.output for words in _REFUSED) or (act.ok is False and not act.output)
    )
