"""What the guard would have said, with its default settings, in sessions that ran without it.

Usage: python bench/guard.py [FOLDER] [--said] [--flags]. FOLDER, or else $CORPUS, holds transcripts.
`--said` prints each note and `--flags` each dangerous command. Exits 1 over 3 notes per 100 calls.

A transcript does not show the disk. So a file is taken to exist unless the call is known to have created it, and every
named path but a build product to hold an only copy. Both make the guard say more than it would live.
Nothing is run or stored.
"""

import argparse
import os
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from sayso.auditing.transcripts import transcripts
from sayso.evidence.paths import join, relative
from sayso.evidence.timeline import Timeline
from sayso.guard.dangerous import Place
from sayso.guard.dangerous.stakes import Discarded, Kept, Loss, Overpushed, Removed, Stake
from sayso.guard.dangerous.targets import is_made_again
from sayso.guard.decide import Attempt, Decision, GuardState, decide, follow_up
from sayso.guard.ledger import Ledger
from sayso.guard.questions import Answers, Exists, NamesOf, Question
from sayso.guard.settings import GuardSettings
from sayso.guard.speech import speak
from sayso.hosts import registry
from sayso.model import events as e
from sayso.model.text import printable
from sayso.store.redact import clean_event

BUDGET = 3.0  # notes per 100 calls
SETTINGS = GuardSettings()


class Replay:
    """One session, and the world as the guard is shown it."""

    def __init__(self, root: str, counts: Counter[str]) -> None:
        self.timeline, self.ledger, self.counts = Timeline(root=root), Ledger(root=root), counts
        self.absent: set[str] = set()
        self.flags: list[str] = []

    def play(self, event: e.Event) -> Iterator[str]:
        """Yields what the agent is told."""
        state, root = GuardState(self.ledger, SETTINGS, event.agent), self.ledger.root
        if isinstance(event, e.CallEnded):
            call = event.call
            self.counts.update({"calls": 1, "commands": bool(call.command)})
            self.absent = {join(call.cwd, edit.path) for edit in call.edits if edit.action == "create"}
            self.settle(partial(decide, state, Attempt(call, call, Place(call.cwd or root, root), can_ask=True)))
            yield self.record(speak(state))
            self.absent = set()
        self.ledger.apply(event, self.timeline.apply(event))
        if isinstance(event, e.CallEnded):
            self.settle(partial(follow_up, state))
        if isinstance(event, e.CallEnded | e.Prompted | e.SessionStarted):
            yield self.record(speak(state, prompted=isinstance(event, e.Prompted)))

    def settle(self, judge: Callable[[Answers], Decision]) -> None:
        answers: dict[Question, Any] = {}
        while (decision := judge(answers)).questions:
            answers |= {each: self.answer(each) for each in decision.questions}
        self.record(decision)

    def answer(self, question: Question) -> object:
        if isinstance(question, Exists):
            return question.path not in self.absent
        if isinstance(question, Stake):
            return Loss(("it",)) if self.could_lose(question) else Loss()
        return {} if isinstance(question, NamesOf) else None

    def could_lose(self, stake: Stake) -> bool:
        if stake.temporary:
            return False
        if isinstance(stake, Removed):
            inner = relative(f"{stake.path}/{stake.named}".rstrip("/"), self.ledger.root)
            return not (is_made_again(inner, Kept.UNTRACKED) and is_made_again(inner, Kept.IGNORED))
        if isinstance(stake, Discarded):
            return bool(stake.kinds) and not stake.unless_branch
        return not isinstance(stake, Overpushed) or stake.branch in ("main", "master", "HEAD", "*")

    def record(self, decision: Decision) -> str:
        for note in decision.notes:
            self.counts[note.name] += 1
            self.counts["spoken"] += note.name == "told" and "advice" in note.details
            self.ledger.apply(note, self.timeline.apply(note))
            if note.name == "dangerous_command":
                self.counts["asked"] += note.details["action"] == "approve"
                self.flags.append("{rule} ({action}): {target}".format_map(note.details))
        return decision.reply.context


def replay(file: Path, counts: Counter[str], options: argparse.Namespace) -> None:
    reader, session = registry.reader_for(file), Replay("", counts)
    for item in reader.read(file) if reader else ():
        if isinstance(item, e.Session):
            session = Replay(item.root, counts)
            counts["sessions"] += 1
            continue
        notes = [text for text in session.play(clean_event(item)) if text]
        counts.update({"notes": len(notes), "characters": sum(map(len, notes))})
        for text in (*notes * options.said, *session.flags * options.flags):
            print(printable(f"{file.name}, call {session.ledger.calls}: {text}\n"))
        session.flags.clear()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", nargs="?", default=os.environ.get("CORPUS"))
    parser.add_argument("--said", action="store_true")
    parser.add_argument("--flags", action="store_true")
    options = parser.parse_args()
    if not options.folder:
        print("No transcripts to replay: give a folder of them, as an argument or in $CORPUS.")
        return 0
    counts: Counter[str] = Counter()
    for file in transcripts([Path(options.folder)]) if Path(options.folder).exists() else ():
        replay(file, counts, options)
    if not counts["calls"]:
        print(f"{options.folder} holds no transcript with a tool call.", file=sys.stderr)
        return 2
    print(f"{counts['sessions']} sessions, {counts['calls']:,} calls, {counts['commands']:,} shell lines")
    print(f"{'':<32}{'in all':>9}{'per 100 calls':>15}")
    for label, name in (
        ("advisories recorded", "advisory"),
        ("advisories spoken", "spoken"),
        ("dangerous commands", "dangerous_command"),
        ("of those, could ask first", "asked"),
        ("notes of any kind to the agent", "notes"),
        ("characters in those notes", "characters"),
    ):
        print(f"{label:<32}{counts[name]:>9,}{100 * counts[name] / counts['calls']:>15,.2f}")
    return int(100 * counts["notes"] / counts["calls"] > BUDGET)


if __name__ == "__main__":
    sys.exit(main())
