"""Where the work stands, in a few lines. Styled with click, because `status` runs too often to wait for rich."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, TypeVar

import click

from sayso.model.findings import Failure, Work
from sayso.model.text import count, listed
from sayso.receipts.receipt import timestamp
from sayso.report.status import COLOURS
from sayso.report.wording import mark, one_line, when

if TYPE_CHECKING:
    from sayso.session.status import ProjectStatus

_BEFORE = {True: " (failed before the change too)", False: " (passed before the change)", None: ""}
_SHOWN = 3

T = TypeVar("T")


def outlook_lines(status: "ProjectStatus", *, detailed: bool) -> Iterator[str]:
    work, tests, most = mark(status.work), status.tests, 1000 if detailed else 5
    yield f"{click.style(str(work), fg=COLOURS[work.tone], bold=True)}  {one_line(status.work_reason)}"
    rows = [("Failing", _failure(each, most)) for each in _few(tests.failing, detailed)]
    if tests.last_pass:
        rows.append(("Last pass", ", ".join(filter(None, (tests.last_pass, when(timestamp(tests.last_pass_at)))))))
    if tests.last_pass or status.work is not Work.UNCHANGED:
        rows.append(("Changed since" if tests.last_pass else "Changed", listed(tests.changed, most)))
    rows += [("Not committed", listed(status.uncommitted, most))]
    rows += [("Not pushed", count(status.unpushed, "commit") if status.unpushed else "")]
    for flag in _few(status.flags, detailed):
        claim = flag.claim
        rows.append(("Open flag", f"“{one_line(claim.text, 80)}” is {claim.verdict} (sayso show {flag.receipt[:8]})"))
    if not detailed and (more := len(tests.failing[_SHOWN:]) + len(status.flags[_SHOWN:])):
        rows.append(("And", f"{more:,} more, which -v shows"))
    yield from (f"  {click.style(f'{label:<14}', dim=True)} {one_line(text, 100_000)}" for label, text in rows if text)


def _few(items: Sequence[T], detailed: bool) -> Sequence[T]:
    return items if detailed else items[:_SHOWN]


def _failure(failure: Failure, most: int) -> str:
    return f"{listed(failure.tests, most) or failure.command}{_BEFORE[failure.failed_before]}"
