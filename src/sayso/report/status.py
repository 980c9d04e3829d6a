"""Declared checks in a terminal. Styled with click, because `status` runs too often to wait for rich."""

from collections.abc import Iterator, Sequence

import click

from sayso.model.findings import CheckResult, State
from sayso.report.wording import mark, one_line, when

COLOURS = {"bad": "red", "warn": "yellow", "good": "green", "quiet": None}


def _styled(state: State, text: str) -> str:
    return click.style(text, fg=COLOURS[mark(state).tone])


def result_line(check: CheckResult) -> str:
    """What ends a run."""
    why = f" ({one_line(check.reason)})" if check.reason else ""
    return f"{one_line(check.id)}: {_styled(check.state, check.state)}{why}"


def status_lines(checks: Sequence[CheckResult], *, detailed: bool) -> Iterator[str]:
    names = [one_line(check.id) + ("" if check.required else " (optional)") for check in checks]
    width = max(map(len, names), default=0)
    for name, check in zip(names, checks, strict=True):
        yield f"{_styled(check.state, str(mark(check.state)).ljust(9))}  {name.ljust(width)}  {one_line(check.reason)}"
        if detailed:
            yield from (f"{'':11}{label:<9}{one_line(value)}" for label, value in _details(check) if value)
            yield ""


def proof_lines(checks: Sequence[CheckResult]) -> Iterator[str]:
    """Where one cause stopped every check, it is told once."""
    states, names = (max(map(len, column)) for column in zip(*((each.state, each.id) for each in checks), strict=True))
    for check, above in zip(checks, (None, *checks), strict=False):
        reason = "for the same reason" if above and above.reason == check.reason else one_line(check.reason, 1000)
        yield f"{_styled(check.state, check.state.ljust(states))}  {check.id.ljust(names)}  {reason}"


def _details(check: CheckResult) -> Iterator[tuple[str, str]]:
    seen = check.evidence
    yield "command", seen.get("command", "")
    if seen.get("started_at"):
        yield "started", f"{when(seen['started_at'])}, by {seen['by']}, and took {seen['duration_ms']}ms"
    yield "tree", seen.get("tree", "")
    yield "receipt", seen.get("receipt", "")
    for number, path in enumerate(seen.get("changed", ())):
        yield "" if number else "changed", path


def advice(checks: Sequence[CheckResult], strict: bool) -> str:
    """Why `--strict` cannot pass, if that is worth saying."""
    if not checks:
        return "No check is declared. `sayso checks init` writes a starter sayso.toml." * strict
    if not any(check.required for check in checks):
        return "No check is required, so --strict cannot pass. Set required = true on one."
    return ""
