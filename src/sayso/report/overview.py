"""Many receipts at a glance: where the work stood, the verdicts, then the turns to look at."""

from rich.console import Console
from rich.table import Table
from rich.text import Text

from sayso.model.findings import Verdict, Work
from sayso.model.text import count
from sayso.receipts.receipt import Receipt
from sayso.report import terminal, wording
from sayso.report.terminal import heading, marked, print_flags, print_work, say
from sayso.report.totals import WORK_ORDER, Overview, Tally
from sayso.report.wording import one_line, rate

_ROWS = 10
_BAR = 30


def print_overview(console: Console, totals: Overview, *, brief: bool = False) -> None:
    """The `brief` form leaves out the tables by day, project, host, model and kind."""
    for number, line in enumerate(totals.sentences()):
        say(console, Text(line, "" if number else "bold"))
    if totals.all.changed_code:
        heading(console, totals.work_title())
        _print_bars(console, [(work, totals.all.work[work]) for work in WORK_ORDER])
    _print_verdicts(console, totals.all)
    if not brief:
        for name in totals.groups:
            _print_group(console, name, totals.ranked(name, _ROWS))
    if record := totals.precision():
        heading(console, "Were the flags right?")
        for line in record:
            say(console, line, "  ")
    if totals.worst:
        heading(console, totals.worst_title())
    for receipt in totals.worst:
        _print_place(console, receipt)
        print_flags(console, receipt)
    if totals.loose_ends:
        heading(console, totals.loose_ends_title())
    for receipt in totals.loose_ends:
        _print_place(console, receipt)
        print_work(console, receipt)


def print_audit(totals: Overview, transcripts: int, *, has_page: bool, is_in_use: bool) -> None:
    """The brief overview, and what a newcomer might do next."""
    console = terminal.console()
    if totals.all.turns:
        print_overview(console, totals, brief=True)
    else:
        say(console, f"There is nothing to judge: no turn in {count(transcripts, 'transcript')} has a final message.")
    steps = {} if is_in_use else {"sayso init": "judges each turn as it ends, and has the agent correct a false claim"}
    if totals.all.flagged_turns > len(totals.worst):
        steps["add --worst N"] = "to see more of the flagged turns"
    if totals.all.turns and not has_page:
        steps["add --out audit.html"] = "for a page with plots, whole messages and timelines"
    if steps:
        heading(console, "Next")
    for step, does in steps.items():
        say(console, Text(does, "dim"), f"  {step:<22}")


def overview_page(totals: Overview) -> str:
    """The same as one self-contained page, with plots, and the worst turns inside it."""
    from sayso.report.page import totals_page  # loads jinja2, which the terminal view does without

    return totals_page(totals)


def _print_verdicts(console: Console, tally: Tally) -> None:
    if not any(tally.claims.values()):
        return
    heading(console, f"{count(tally.checked, 'claim')} could be checked")
    _print_bars(console, [(each, tally.claims[each]) for each in Verdict if each is not Verdict.UNCHECKED])
    if unchecked := tally.claims[Verdict.UNCHECKED]:
        say(console, Text(f"{unchecked:,} more could not be checked, and count neither way.", "dim"), "  ")


def _print_bars(console: Console, rows: list[tuple[str, int]]) -> None:
    total = sum(number for _, number in rows)
    for word, number in rows:
        if number:
            figures = f"{number:>{len(f'{total:,}')},}  {number / total:6.1%}  "
            bar = "█" * round(number / total * _BAR) or "▏"
            say(console, Text.assemble(figures, (bar, "dim")), marked(wording.mark(word)))


def _print_group(console: Console, name: str, rows: list[tuple[str, Tally]]) -> None:
    if len(rows) < 2:  # one row only repeats the totals
        return
    table = Table(box=None, pad_edge=False, header_style="dim")
    table.add_column(Text(f"By {name}", "bold not dim"), min_width=20, overflow="fold")
    has_work = any(tally.changed_code for _, tally in rows)
    for title in ("turns", *("done\nuntested", "left\nfailing") * has_work, "verified", "flagged of checked"):
        table.add_column(title, justify="right", no_wrap=True)
    short = wording.short_names([key for key, _ in rows]) if name == "project" else {}
    for key, tally in rows:
        label = one_line(short.get(key, key))
        label = label if len(label) <= 32 else "…" + label[-31:]  # the end of a path tells the most
        work = (tally.done_untested, tally.work[Work.FAILING]) * has_work
        numbers = (f"{number:,}" for number in (tally.turns, *work, tally.claims[Verdict.VERIFIED]))
        figures = (*numbers, rate(tally.flags, tally.checked))
        table.add_row(Text(f"  {label}"), *figures)
    console.print()
    console.print(table, soft_wrap=False)


def _print_place(console: Console, receipt: Receipt) -> None:
    console.print()
    say(console, wording.byline(receipt), "  ")
    # Never wrapped, so that it can be copied.
    console.print(Text(f"  {one_line(wording.whereabouts(receipt))}", "dim"), soft_wrap=True)
