"""The summary of a branch or a session, in a terminal and as Markdown."""

from collections.abc import Iterator

from rich.console import Console
from rich.text import Text

from sayso.history.summary import CommitWork, Summary
from sayso.model.findings import Work
from sayso.model.text import count, listed
from sayso.report import wording
from sayso.report.markdown import badge, bullets, cut, table
from sayso.report.terminal import STYLES, heading, marked, say
from sayso.report.wording import one_line

_PASTED = 8  # of each list in the Markdown
_MARGIN = 15


def print_summary(console: Console, summary: Summary) -> None:
    mark, reason = _headline(summary)
    say(
        console,
        Text(one_line(reason), "bold"),
        Text(f"{mark.sign} {mark.word.upper()}  ", STYLES[mark.tone]),
    )
    say(console, _counts(summary), "  ")
    if summary.commits:
        heading(console, "Commits, oldest first")
    for commit in summary.commits:
        name = Text.assemble((commit.id[:7], "dim"), " ", one_line(commit.subject, 100))
        say(console, name, marked(wording.mark(commit.work), _MARGIN))
        if commit.work is not Work.UNCHANGED:
            say(console, Text(one_line(commit.work_reason), "dim"), " " * _MARGIN)
    sections: dict[str, list[tuple[str, str]]] = {
        "Runs that stand": [(run.state, " → ".join(filter(None, (run.title, run.line)))) for run in summary.runs],
        "Proof": [(check.state, f"{check.id}: {check.reason}") for check in summary.proofs],
        "Flags": [
            (flag.claim.verdict, f"“{flag.claim.text}”: {flag.claim.reason} (sayso show {flag.receipt[:8]})")
            for flag in summary.flags
        ],
    }
    for title, rows in sections.items():
        if rows:
            heading(console, title)
        for word, text in rows:
            say(console, one_line(text, 500), marked(wording.mark(word), 18 if title == "Flags" else _MARGIN))
    if summary.notices:
        heading(console, "Also worth knowing")
    for notice in summary.notices:
        say(console, one_line(notice.text), Text.assemble("  ", ("! ", STYLES["warn"])))
    if summary.files:
        heading(console, "Changed")
        say(console, one_line(listed(summary.files, 12)), "  ")
    if not summary.commits:
        console.print()
        say(console, Text(one_line(f"`sayso list --session {summary.of[:8]}` lists its turns."), "dim"))


def summary_markdown(summary: Summary) -> str:
    return "\n\n".join(filter(None, _blocks(summary))) + "\n"


def _blocks(summary: Summary) -> Iterator[str]:
    mark, reason = _headline(summary)
    yield f"**{mark.sign} {mark.word.capitalize()}:** {cut(reason, 400)}"
    runs = [f"{badge(run.state)} {cut(' → '.join(filter(None, (run.title, run.line))), 160)}" for run in summary.runs]
    proofs = [f"{badge(check.state)} {cut(check.id)}: {cut(check.reason)}" for check in summary.proofs]
    flags = [
        f"{badge(each.claim.verdict)} “{cut(each.claim.text, 120)}”: {cut(each.claim.reason)}" for each in summary.flags
    ]
    notices = [f"**!** {cut(notice.text)}" for notice in summary.notices]
    yield "\n".join(bullets(rows, _PASTED) for rows in (flags, notices, runs, proofs) if rows)
    commits = table(("Work", "Commit", "The record shows"), list(map(_commit_row, summary.commits)))
    if len(summary.commits) > _PASTED:
        commits = f"<details><summary>{count(len(summary.commits), 'commit')}</summary>\n\n{commits}\n\n</details>"
    yield commits
    yield f"<sub>sayso · {cut(_counts(summary))}. Read from the author's own record, and not signed.</sub>"


def _headline(summary: Summary) -> tuple[wording.Mark, str]:
    """Tested work is not green while there is something to read below it."""
    mark = wording.mark(summary.work or Work.UNKNOWN)
    more = [count(len(rows), noun) for noun, rows in (("flag", summary.flags), ("notice", summary.notices)) if rows]
    if more and mark.tone == "good":
        mark = wording.Mark("!", mark.word, "warn")
    return mark, summary.work_reason + f"; {' and '.join(more)} below" * bool(more)


def _commit_row(commit: CommitWork) -> tuple[str, ...]:
    return badge(commit.work), f"{commit.id[:7]} {cut(commit.subject, 72)}", cut(commit.work_reason, 160)


def _counts(summary: Summary) -> str:
    unseen = sum(not commit.known for commit in summary.commits)
    parts = (
        (summary.commits, count(len(summary.commits), "commit")),
        (unseen, f"{unseen:,} unknown to sayso"),
        (summary.commits and summary.sessions, count(len(summary.sessions), "session")),
        (summary.turns, count(summary.turns, "turn")),
        (summary.sent_back, f"{count(summary.sent_back, 'answer')} sent back"),
        (summary.left_out, f"{count(summary.left_out, 'receipt')} left out for want of a valid seal"),
    )
    name = summary.of if summary.commits else f"Session {summary.of}"
    return one_line(f"{name}: {', '.join(text for present, text in parts if present)}")
