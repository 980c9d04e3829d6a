"""What the guard knows of a session, as a fold over its events.

The fold reads no settings: whatever depends on them reaches it as a `Noted` decision. So a warm, a cold and a replayed
session agree. Every record has a limit.

- A change stays pending, file by file, until it is read back, tried out or covered by a check.
- A check that fails reopens editing as surely as one that passes, but the file does not count as validated.
- Every mode ends on something that no rule blocks: a read, a check or the user's answer.
"""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import Any

from msgspec import Struct, field

from sayso.evidence import source
from sayso.evidence.completions import Completion
from sayso.evidence.paths import is_within, relative
from sayso.evidence.runners.records import Purpose
from sayso.evidence.runs import Outcome, Run
from sayso.evidence.timeline import Step
from sayso.evidence.units import could_fault
from sayso.guard import aliases
from sayso.guard.calls import brief, digest, probe_key
from sayso.guard.consent import Consent
from sayso.guard.modes import CHANGE, CHOICE, GATHER, VALIDATE
from sayso.guard.outcomes import CallOutcome, Inspection, Mutation, TrialRun, is_check, is_empty, outcomes
from sayso.guard.shortcuts import shortcuts
from sayso.model import events as e

LABELS_KEPT = 12
PATHS_KEPT = 400
KEPT = 60  # of pending changes, blocks, cards told and open advisories
IDLE_SECONDS = 6 * 3600


class Recent(Struct):
    count: int = 0
    latest: list[str] = []

    def add(self, label: str) -> None:
        self.count += 1
        self.latest = [*self.latest[1 - LABELS_KEPT :], label]


class PendingChange(Struct):
    calls: list[int]  # that changed it since it was last checked; none after a check that failed
    agent: str = ""
    is_file: bool = True  # else the key is a command that changed the machine


class ForcedMode(Struct, frozen=True):
    """A mode, and how it came about."""

    mode: str
    target: str = ""
    reason: str = ""
    limit: int = 1  # `validate_only` lasts while this many changes are pending
    agent: str = ""


class Ledger(Struct):
    root: str = ""
    at: float = 0.0
    begun: bool = False  # the start of the session is on record
    calls: int = 0
    first_request: str = ""
    request: str = ""  # the latest
    phase: str = "observe"
    evidence: Recent = field(default_factory=Recent)
    mutations: Recent = field(default_factory=Recent)
    validations: Recent = field(default_factory=Recent)
    dangerous: Recent = field(default_factory=Recent)
    risked: dict[str, str] = {}  # why each dangerous call that has not ended yet is so
    dangers_run: list[str] = []  # in this turn
    last_look: str = ""  # how the latest evidence was got
    seen: dict[str, None] = {}  # paths and globs
    touched: dict[str, str] = {}  # each changed file, and what has been done about it since
    created: dict[str, None] = {}
    pending: dict[str, PendingChange] = {}
    untried: int = 0  # calls that changed code since anything was last run
    failing: bool = False  # the latest test run
    streak: int = 0
    empty_probe: str = ""
    forced: ForcedMode | None = None
    blocks: dict[str, int] = {}  # how often each situation was blocked
    last_block: dict[str, str] = {}
    classifier_advice: str = ""
    consent: Consent = field(default_factory=Consent)
    aliases: dict[str, str] = {}
    advised: dict[str, str] = {}  # the reason given against each call that has not ended yet
    owed: list[e.Noted] = []  # for the agent, at the next hook that can carry text
    told: dict[str, None] = {}
    advised_at: int | None = None  # the number of calls when an advisory last reached the agent

    @property
    def status(self) -> str:
        if self.pending:
            return "needs_validation"
        if self.phase == "review":
            return "changed_without_validation"
        if self.mutations.count:
            return "validated"
        return "ready_to_execute" if self.evidence.count else "needs_evidence"

    @property
    def final_status(self) -> str:
        return "unverified" if self.pending else self.status

    def batch(self, agent: str) -> list[int]:
        """The calls of one agent whose changes are unchecked. Subagents do not wait for each other."""
        return sorted({call for each in self.pending.values() if each.agent == agent for call in each.calls})

    def knows(self, path: str, *, content: bool) -> bool:
        """To delete a file it is enough to have seen its folder; to change it, it must have been named."""
        if path in self.seen or path in self.touched:
            return True
        return any(
            is_within(known, path)
            or ("*" in known and fnmatchcase(path, known))
            or ("*" in path and fnmatchcase(known, path))
            or (not content and known != self.root and is_within(path, known))
            for known in (*self.seen, *self.touched)
        )

    def is_code(self, path: str) -> bool:
        return source.role(relative(path, self.root)).can_affect_a_run

    def shown(self, paths: Iterable[str], most: int = 3) -> str:
        every = list(paths)
        names = (" ".join(relative(path, self.root).split()) for path in every[-most:])
        latest = ", ".join(name if len(name) <= 90 else f"...{name[-87:]}" for name in names)
        return latest + (f" and {len(every) - most} more" if len(every) > most else "")

    def apply(self, event: e.Event, step: Step) -> list[e.Noted]:
        """Returns the audit events that follow from this one. They are not stored, since a replay gives them again."""
        if self.at and event.at > self.at + IDLE_SECONDS:
            self.forced, self.consent, self.streak, self.owed = None, Consent(), 0, []
        self.at, self.begun = event.at or self.at, self.begun or isinstance(event, e.SessionStarted)
        match event:
            case e.CallEnded():
                return self._call_ended(event, step)
            case e.CallUpdated():
                checked = [self._checked(run) for run in step.runs]
                return self._reopened(event.agent, checked=any(checked))
            case e.Noted():
                self._decided(event)
            case e.Prompted() if event.human:
                return self._prompted(event.text)
            case e.Said() | e.Answered():
                if event.text:
                    self.consent.question(event.text)
                if isinstance(event, e.Answered) and self.forced and self.forced.agent:
                    return self._leave("turn_end")  # the subagent is no longer there to leave it
            case e.SessionStarted() if event.source != "startup":
                self.told.clear()  # the agent may have lost them
                self._owe(e.Noted("anchor", {"source": event.source}))
        return []

    def _prompted(self, text: str) -> list[e.Noted]:
        if len(text.split()) > 3 or len(text) > 40 or not self.request:  # "go on" is no new request
            self.request = brief(text, 300)
            self.first_request = self.first_request or self.request
        self.streak, self.dangers_run = 0, []
        self.consent.approved.clear()
        return self._answered(text)

    def _answered(self, text: str) -> list[e.Noted]:
        approved = self.consent.answer(text)
        remarks = [e.Noted("user_choice_approved", {"call": approved})] if approved else []
        return remarks + (self._leave("user") if self.forced and self.forced.mode == CHOICE else [])

    def _decided(self, note: e.Noted) -> None:
        details = note.details
        match note.name:
            case "advisory":
                _put(self.advised, details.get("call", ""), details["reason"], KEPT)
            case "tool_decision":
                _put(self.blocks, details["case"], self.blocks.get(details["case"], 0) + 1, KEPT)
                self.last_block = details
                if "subject" in details:
                    self.consent.wait_for(details["case"], details["subject"])
            case "forced_mode_transition":
                about = (details["mode"], details["target"], details["reason"], int(details.get("limit", 1)))
                self.forced = ForcedMode(*about, note.agent) if details["mode"] else None
            case "dangerous_command":
                self.dangerous.add(details.get("target", ""))
                _put(self.risked, details.get("case", ""), f"`{details.get('target')}`: {details.get('why')}", KEPT)
            case "classifier_decision":
                self.classifier_advice = details.get("advice", "")
            case "user_choice_consumed":
                self.consent.use(details["call"])
            case "target_absent":
                for path in details["paths"].split("\n"):
                    self.pending.pop(path, None)
                    self.touched.pop(path, None)
            case "tool_alias":
                self.aliases[details["tool"]] = details["category"]
            case "told":
                self.owed = [each for each in self.owed if each.agent != note.agent]
                for card in details.get("cards", "").split():
                    _put(self.told, card, None, KEPT)
                self.advised_at = self.calls if "advice" in details else self.advised_at
        if "tell" in details:
            self._owe(note)

    def _call_ended(self, event: e.CallEnded, step: Step) -> list[e.Noted]:
        self.calls += 1
        call, result, step = aliases.finished(event, step, self.aliases, self.root)
        advice = self.advised.pop(call.id[-8:], "")
        risked = self.risked.pop(digest(call.key), "")
        if result.status is e.Status.REFUSED:
            return []
        self.dangers_run += [risked] if risked and len(self.dangers_run) < KEPT else []
        if call.tool is e.Tool.ASK:
            self.consent.question(call.arguments)
            return self._answered(result.output if result.status is not e.Status.FAILED else "")
        empty = is_empty(call, result, step.executions)
        self.streak, self.empty_probe = (self.streak + 1, probe_key(call)) if empty else (0, "")
        self._changed(step, event.agent)
        looked, checked, mutated = self._took_in(outcomes(call, result, step, self.root), event.agent, empty)
        ran = any(
            execution.runs or (execution.opaque and execution.completion is not Completion.SKIPPED)
            for execution in step.executions
        )
        self.untried = 0 if ran else self.untried
        flags = {"mutation": mutated, "validation": checked, "evidence": looked, "low_signal": empty}
        remarks = [e.Noted("tool_result", {name: "true" for name in flags if flags[name]})]
        remarks += [e.Noted("advisory_ignored", {"reason": advice})] if advice else []
        return remarks + self._reopened(event.agent, checked=checked, looked=looked, news=not (empty or mutated))

    def _took_in(self, found: Iterable[CallOutcome], agent: str, empty: bool) -> tuple[bool, bool, bool]:
        """Whether the call looked at, checked and changed anything."""
        looked = checked = mutated = False
        for outcome in found:
            if isinstance(outcome, Mutation):
                self._mutated(outcome, agent, first=not mutated)
                mutated = True
            elif isinstance(outcome, Inspection):
                checked |= self._read_back(outcome, empty)
                looked |= self._looked(outcome, empty, first=not looked)
            else:
                checked |= self._tried(outcome) if isinstance(outcome, TrialRun) else self._checked(outcome)
        return looked, checked, mutated

    def _changed(self, step: Step, agent: str) -> None:
        if taken := shortcuts(step, self.root, self.failing, self.created):
            self._owe(e.Noted("shortcut", {"what": "; ".join(taken)}, agent=agent))
        for change in step.changes[:KEPT]:
            if change.action in ("create", "write") and change.path not in self.touched:
                _put(self.created, change.path, None, KEPT)

    def _looked(self, look: Inspection, empty: bool, first: bool) -> bool:
        for path in (*look.shown, *look.named):  # that a file is empty, or lacks a word, is a fact about it
            _put(self.seen, path, None, PATHS_KEPT)
        if empty and not look.shown:
            return False
        if first:
            self.evidence.add(look.label)
        self.last_look = look.how if first or look.how == "read" else self.last_look
        self.phase = "execute" if self.phase == "observe" else self.phase
        return True

    def _mutated(self, mutation: Mutation, agent: str, first: bool) -> None:
        if first:
            self.mutations.add(mutation.label)
            self.untried += any(map(self.is_code, mutation.written))
        # Committing what was validated does not undo that.
        if mutation.written or mutation.deleted or mutation.machine or not self.validations.count:
            self.phase = "review"
        for path in mutation.deleted:
            self.pending = {key: each for key, each in self.pending.items() if not is_within(key, path)}
            _put(self.touched, path, "deleted", PATHS_KEPT)
        for path in mutation.written:
            earlier = self.pending[path].calls[-20:] if path in self.pending else []
            _put(self.pending, path, PendingChange([*earlier, self.calls], agent), KEPT)
            _put(self.touched, path, "changed", PATHS_KEPT)
        if mutation.machine:
            _put(self.pending, f"`{mutation.label}`", PendingChange([self.calls], agent, is_file=False), KEPT)

    def _read_back(self, look: Inspection, empty: bool) -> bool:
        def shows(path: str, each: PendingChange) -> bool:
            if not each.is_file:
                return look.how == "shell"
            listed = path in look.named and not empty and "." not in path.rpartition("/")[2]  # a folder, that is
            return listed or any(
                is_within(seen, path) or ("*" in seen and fnmatchcase(path, seen)) for seen in look.shown
            )

        found = [path for path, each in self.pending.items() if shows(path, each)]
        return bool(found) and self._validated(found, "read back", look.label)

    def _tried(self, trial: TrialRun) -> bool:
        words = set(re.findall(r"[\w-]+", trial.text)) if self.pending else set()
        found = [
            path
            for path, each in self.pending.items()
            if not each.is_file or path.rpartition("/")[2].partition(".")[0] in words
        ]
        return bool(found) and self._validated(found, "ran" if trial.worked else "failing", trial.label)

    def _checked(self, run: Run) -> bool:
        if not is_check(run) or run.implied:
            return False
        passed, tests = run.outcome is Outcome.PASSED, run.purpose is Purpose.TESTS
        self.failing = not passed if tests else self.failing
        state = "failing" if not passed else "tested" if tests else "checked"
        files = [path for path, old in self.touched.items() if old not in ("tested", "deleted", "not covered")]
        found = [path for path in files if could_fault(run, path)]
        found += [key for key, each in self.pending.items() if not each.is_file]
        prose = self._release_prose(found)
        # A failure is laid at the door of what has not been checked yet, and of nothing else.
        found = [path for path in found if path not in prose and (passed or path in self.pending)]
        return self._validated(found, state, brief(run.command))

    def _release_prose(self, paths: list[str]) -> list[str]:
        """No check will ever cover prose, so it holds nothing up. Returns those of the paths that are prose."""
        prose = [path for path in paths if path in self.touched and not self.is_code(path)]
        for path in prose:
            if self.pending.pop(path, None):
                self.touched[path] = "not covered"
        return prose

    def _validated(self, paths: list[str], state: str, label: str) -> bool:
        for path in paths:
            if state == "failing" or (state == "read back" and self.touched.get(path) == "failing"):
                self.pending[path].calls = []
            else:
                self.pending.pop(path, None)
            if path in self.touched and (state != "read back" or self.touched[path] != "failing"):
                self.touched[path] = state
        if state != "failing":
            self.validations.add(f"{label} ({state})")
            if not self.pending:
                self.phase = "execute" if self.evidence.count else "observe"
        return True

    def _reopened(self, agent: str, *, checked: bool, looked: bool = False, news: bool = False) -> list[e.Noted]:
        forced = self.forced
        if forced is None or forced.agent != agent:
            return []
        batch = len(self.batch(agent))
        ends = {
            GATHER: looked and (not forced.target.startswith("/") or self.knows(forced.target, content=False)),
            VALIDATE: batch < forced.limit and (checked or looked),
            CHANGE: news,
        }
        if not ends.get(forced.mode):
            return []
        note = e.Noted("forward_progress_reopened", {"mode": forced.mode}, agent=agent)
        self._owe(note)
        return [*self._leave("tool_result"), note]

    def _leave(self, source: str) -> list[e.Noted]:
        forced, self.forced, self.last_block = self.forced, None, {}
        assert forced
        details = {"previous_mode": forced.mode, "mode": "", "target": forced.target, "reason": forced.reason}
        return [e.Noted("forced_mode_transition", details | {"source": source, "cleared": "true"})]

    def _owe(self, note: e.Noted) -> None:
        self.owed = [*self.owed[1 - LABELS_KEPT :], note]


def _put(records: dict[str, Any], key: str, value: object, limit: int) -> None:
    records.pop(key, None)
    records[key] = value
    if len(records) > limit:
        del records[next(iter(records))]
