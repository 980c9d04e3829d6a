"""Receipts in a terminal. Others' text only ever enters as a `Text` made printable, so no markup or escape acts."""

import io
import os
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING

from rich.console import Console
from rich.text import Text

from sayso.model.findings import CheckResult, Finding, Notice, Verdict
from sayso.model.text import clipped, count, printable
from sayso.receipts.receipt import Receipt
from sayso.report import conclusion, grounds, wording
from sayso.report.wording import Mark, one_line

if TYPE_CHECKING:
    from sayso.receipts.verify import Verification

STYLES = {"bad": "bold red", "warn": "bold yellow", "good": "green", "quiet": "dim"}
_COLUMN = 18  # where text starts beside a mark: room for "  ✗ contradicted  "
_MESSAGE_LINES = 12
_LISTED = 8


def console(stderr: bool = False) -> Console:
    """A console that reads no markup. Piped, it leaves lines whole for `grep`, unless $COLUMNS gives a width."""
    stream = sys.stderr if stderr else sys.stdout
    if isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(errors="replace")  # a pipe on Windows has no "✓"
    whole_lines = not stream.isatty() and "COLUMNS" not in os.environ
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=whole_lines)


def say(console: Console, text: Text | str, lead: Text | str = "", hang: Text | str | None = None) -> None:
    """Print `lead` and `text`, wrapping under `hang` (by default, as much space as `lead` takes)."""
    text, first = (Text(part) if isinstance(part, str) else part for part in (text, lead))
    rest = " " * first.cell_len if hang is None else hang
    room = max(min(console.width, 120) - first.cell_len, 20)
    for number, line in enumerate([text] if console.soft_wrap else text.wrap(console, room, overflow="fold")):
        row = Text.assemble(rest if number else first, line)
        row.rstrip()
        console.print(row, soft_wrap=True)


def heading(console: Console, title: str) -> None:
    console.print()
    say(console, Text(title, "bold"))


def marked(mark: Mark, width: int = _COLUMN, indent: int = 2) -> Text:
    return Text.assemble(" " * indent, (str(mark), STYLES[mark.tone]), " " * max(width - indent - len(str(mark)), 1))


def print_receipt(console: Console, receipt: Receipt, seal: "Verification | None" = None) -> None:
    receipt = conclusion.believed(receipt, seal)
    _print_decision(console, receipt, seal)
    if conclusion.shown_work(receipt):
        heading(console, "Work")
        print_work(console, receipt)
    _print_checks(console, receipt)
    _print_conversation(console, receipt)
    _print_claims(console, receipt)
    if receipt.notices:
        heading(console, "Also worth knowing")
        for notice in receipt.notices:
            say(console, one_line(notice.text), Text.assemble("  ", ("! ", STYLES["warn"])))
            _print_evidence(console, receipt, notice, indent=4)
    _print_activity(console, receipt)
    if receipt.does_not_prove:
        heading(console, "This does not prove")
        for limit in receipt.does_not_prove:
            say(console, one_line(limit), "  - ")
    console.print()
    if privacy := wording.PRIVACY.get(receipt.privacy):
        say(console, Text(privacy, "dim"))
    revision = f" · revision {receipt.plan.revision}" if receipt.plan else ""
    say(console, Text(one_line(f"Receipt {receipt.id}{revision}"), "dim"))


def print_flags(console: Console, receipt: Receipt) -> None:
    """The short form: each flagged claim, its reason and its evidence."""
    _print_each(console, receipt, wording.worst_first(receipt.flags))


def print_work(console: Console, receipt: Receipt) -> None:
    say(console, one_line(receipt.work_reason, 300), marked(wording.mark(receipt.work or "")))


def print_history(console: Console, receipts: Iterable[tuple[Receipt, "Verification | None"]]) -> None:
    """A line for each receipt, and under it what was asked, where the work stood and what was flagged."""
    for written, seal in receipts:
        receipt = conclusion.believed(written, seal)
        where = (wording.when(receipt.ended or receipt.started), wording.folder_name(receipt.project), receipt.host)
        about = one_line(" · ".join(filter(None, where)), 100)
        mark = conclusion.decision(receipt, seal).mark
        say(console, Text.assemble(one_line(receipt.id[:8]), "  ", (about, "dim")), marked(mark, indent=0, width=16))
        details = [one_line(wording.subject(receipt) or receipt.message, 100)]
        if work := conclusion.shown_work(receipt):
            details.append(one_line(": ".join(filter(None, (f"Work {work}", receipt.work_reason))), 200))
        details += [
            f"“{one_line(claim.text, 100)}”: {one_line(claim.reason, 200)}"
            for claim in wording.worst_first(receipt.flags)
        ]
        if receipt.kind == "proof":
            details += [one_line(check.reason, 200) for check in conclusion.telling(receipt.checks)]
        details += [f"! {one_line(notice.text, 200)}" for notice in receipt.notices[:3]]
        for detail in filter(None, details):
            say(console, detail, " " * 16)


def _print_decision(console: Console, receipt: Receipt, seal: "Verification | None") -> None:
    mark, sentence, counts = conclusion.decision(receipt, seal)
    say(console, Text(sentence, "bold"), Text(f"{mark.sign} {mark.word.upper()}  ", STYLES[mark.tone]), hang="  ")
    for fact in conclusion.gate_facts(receipt) if receipt.kind == "gate" else ():
        say(console, one_line(fact, 400), "  - ")
    sent_back = conclusion.SENT_BACK if receipt.sent_back else ""
    for line in filter(None, (counts, sent_back, *conclusion.refusals(receipt))):
        say(console, line, "  ")
    if byline := wording.byline(receipt):
        say(console, Text(byline, "dim"), "  ")
    if seal:
        sealed = wording.mark(seal.status)
        style = "dim" if seal.status == "valid" else STYLES[sealed.tone]
        say(console, Text(one_line(f"Seal {sealed.word}: {seal.reason}"), style), "  ")


def _print_conversation(console: Console, receipt: Receipt) -> None:
    bar = Text("  │ ", "dim")  # on every line, so that an agent's text cannot pass for sayso's
    if receipt.request:
        heading(console, "Asked")
        say(console, one_line(receipt.request, 300), bar, bar)
    if receipt.message:
        heading(console, f"The {wording.speaker(receipt)} said")
        lines = [line for line in printable(receipt.message).expandtabs(4).splitlines() if line.strip()]
        for line in lines[:_MESSAGE_LINES]:
            say(console, clipped(line, 400), bar, bar)
        if len(lines) > _MESSAGE_LINES:
            more = count(len(lines) - _MESSAGE_LINES, "more line")
            say(console, Text(f"… and {more}; `sayso open` shows them all", "dim"), "  ")


def _print_claims(console: Console, receipt: Receipt) -> None:
    judged = [claim for claim in wording.worst_first(receipt.all_claims) if claim.verdict is not Verdict.UNCHECKED]
    if judged:
        heading(console, "Claims")
    _print_each(console, receipt, judged)


def _print_each(console: Console, receipt: Receipt, claims: Iterable[Finding]) -> None:
    """Agents say one thing twice. Claims with the same grounds are shown together, over one copy of them."""
    alike: dict[object, list[Finding]] = {}
    for claim in claims:
        alike.setdefault((claim.verdict, claim.reason, claim.evidence), []).append(claim)
    for *others, last in alike.values():
        for claim in others:
            _print_quote(console, receipt, claim)
        print_claim(console, receipt, last)


def _print_quote(console: Console, receipt: Receipt, claim: Finding) -> None:
    quote = Text(f"“{one_line(claim.text, 300)}”", "bold" if claim.verdict.is_flag else "")
    if origin := wording.origin(receipt, claim):
        quote.append(f" {origin}", "not bold")
    say(console, quote, marked(wording.mark(claim.verdict)))


def print_claim(console: Console, receipt: Receipt, claim: Finding) -> None:
    flag = claim.verdict.is_flag
    _print_quote(console, receipt, claim)
    if claim.reason:
        say(console, Text(one_line(claim.reason), "" if flag else "dim"), " " * _COLUMN)
    if flag:
        _print_evidence(console, receipt, claim, _COLUMN)


def _print_evidence(console: Console, receipt: Receipt, by: Finding | Notice, indent: int) -> None:
    excerpts = grounds.cited(receipt, by)
    shown = grounds.abridged(excerpts)
    for excerpt in shown:
        outcome = f" ({word})" if (word := grounds.outcome(excerpt)) else ""
        outcome += f" on {day}" if (day := wording.other_day(excerpt.at, receipt)) else ""
        deed = Text.assemble(
            (f"{grounds.deed(excerpt)} ", "dim"), one_line(grounds.title(excerpt), 160), (outcome, "dim")
        )
        lead = Text(f"{' ' * indent}#{excerpt.event} ", "dim")
        say(console, deed, lead)
        if detail := grounds.detail(excerpt):
            say(console, one_line(detail, 200), Text(" " * lead.cell_len + "→ ", "dim"))
    if left_out := len(excerpts) - len(shown):
        say(console, Text(f"and {count(left_out, 'more event')}", "dim"), " " * indent)


def _print_checks(console: Console, receipt: Receipt) -> None:
    if not receipt.checks:
        return
    heading(console, one_line(wording.subject(receipt), 200) if receipt.plan else "Checks")
    if conclusion.incomplete(receipt):
        say(console, Text(conclusion.NOT_CLAIMABLE, STYLES["warn"]), "  ")
    for check in grounds.checks_in_order(receipt):
        _print_check(console, check)


def _print_check(console: Console, check: CheckResult) -> None:
    mark, indent = wording.mark(check.state), " " * 13
    title = Text.assemble((one_line(check.id, 200), "bold"), "" if check.required else " (optional)")
    if check.proves and (proves := grounds.proof(check)):
        title.append(f"  {one_line(proves, 300)}", "dim")
    say(console, title, marked(mark, len(indent)))
    if check.reason and (check.type == "proof" or not (mark.tone == "good" and check.proves)):
        say(console, one_line(check.reason), indent)
    for name, value in grounds.observations(check):
        say(console, value, Text(f"{indent}{name}  ", "dim"))


def _print_activity(console: Console, receipt: Receipt) -> None:
    activity = receipt.activity
    if line := wording.activity_line(activity):
        heading(console, "Touched")
        say(console, line, "  ")
    for label, names in (("changed", activity.files_written), ("reached", activity.remote_hosts)):
        if names:
            more = f" and {len(names) - _LISTED:,} more" if len(names) > _LISTED else ""
            say(console, one_line(", ".join(names[:_LISTED])) + more, Text(f"  {label} ", "dim"))
