"""All that is known of a session, as a fold over its events.

Every record has a limit, so an event costs the same late in a session as early. The whole is one Struct, which
is also the checkpoint.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import chain

from msgspec import Struct, field
from msgspec.structs import replace

from sayso.evidence import source
from sayso.evidence.acts import Act, act_of, ends
from sayso.evidence.blind import (
    Blind,
    BlindKind,
    behind_a_command,
    behind_a_tool,
    could_matter,
    is_beside_the_code,
    may_rewrite,
)
from sayso.evidence.changes import Changes, author_of, only_formats
from sayso.evidence.completions import Completion
from sayso.evidence.files import Change, Files, only_rewords
from sayso.evidence.paths import join, relative
from sayso.evidence.proofs import run_of
from sayso.evidence.reading import Execution, read_call, stashed
from sayso.evidence.roots import Roots
from sayso.evidence.runners import read_output
from sayso.evidence.runners.records import Purpose
from sayso.evidence.runs import Aside, Outcome, Run
from sayso.evidence.texts import Texts
from sayso.evidence.turn import Turn, note
from sayso.evidence.weakening import Weakening
from sayso.model import events as e
from sayso.model.events import Call, Result, Status, Tool
from sayso.model.text import CUT

RUNS_PER_COMMAND = 6
KEPT = 300  # of distinct runs, acts, commands, blind spots and call ids
OPEN_KEPT = 30
# These hand the agent's own words back, or sayso's.
_ONLY_WORDS = re.compile(r"(?i)todo|update_plan|^memory$|sayso_(?:check_draft|receipt|plans|verify|prove)$")


class Open(Struct):
    """A call of which there may be more news."""

    call: Call
    result: Result | None  # None until it reports back
    event: int
    tick: int
    agent: str = ""
    logs: list[str] = []


class Step(Struct, frozen=True):
    """What one event added, for rules that follow the session as it goes."""

    executions: tuple[Execution, ...] = ()
    runs: tuple[Run, ...] = ()
    changes: tuple[Change, ...] = ()
    weakenings: tuple[Weakening, ...] = ()


class Timeline(Struct):
    root: str = ""
    times: list[float] = []  # of each event
    tick: int = 0
    tree: str = ""  # the latest snapshot; empty outside git and in a transcript
    tree_root: str = ""
    roots: Roots = field(default_factory=Roots)
    turn_ticks: list[int] = []  # where each of the latest turns began
    stashed: Aside | None = None  # what the code is while the agent's work lies in a stash
    asides: list[Run] = []  # runs of code that their line put back after
    turn: Turn = field(default_factory=Turn)
    requests: list[str] = []  # the user's latest prompts
    answers: list[str] = []  # the agent's latest final messages
    said: str = ""
    files: Files = field(default_factory=Files)
    written: Texts = field(default_factory=Texts)
    seen: Texts = field(default_factory=Texts)
    runs_by_command: dict[str, list[Run]] = {}
    acts: list[Act] = []  # git, the forge, requests and other tools
    commands: list[Act] = []  # every other command
    last_opaque: int = 0  # the tick of the last program that could have done anything
    weakenings: list[Weakening] = []
    blind: list[Blind] = []
    open: dict[str, Open] = {}
    ended: dict[str, None] = {}
    notes: dict[str, dict[str, str]] = {}  # the details of the latest `Noted` of each name
    looks: dict[str, tuple[int, str]] = {}  # answers about the world, since the last call

    @property
    def events(self) -> int:
        return len(self.times)

    def runs(self, *purposes: Purpose | None) -> list[Run]:
        """Newest first."""
        return sorted((run for run in self.every_run() if run.purpose in purposes), key=lambda run: -run.tick)

    def every_run(self) -> Iterator[Run]:
        return chain.from_iterable(self.runs_by_command.values())

    def shown(self, path: str) -> str:
        return relative(path, self.tree_root or self.root)

    def unsettled(self) -> list[str]:
        """The calls whose outcome the host may know by now."""
        waiting = (Status.RUNNING, Status.UNKNOWN)
        return [key for key, each in self.open.items() if each.result is None or each.result.status in waiting]

    def repeats(self, event: e.Event) -> bool:
        """The same call, delivered by a second hook."""
        if isinstance(event, e.CallStarted):
            return bool(event.call.id) and event.call.id in self.open
        return isinstance(event, e.CallEnded) and event.call.id in self.ended

    def apply(self, event: e.Event) -> Step:
        self.times.append(event.at)
        self.tick += 1
        match event:
            case e.CallEnded():
                return self._call_ended(event.call, event.result, event.tree)
            case e.CallStarted():
                self._keep_open(Open(event.call, None, self.events, self.tick, event.agent))
            case e.CallUpdated():
                return self._call_updated(event.call_id, event.result)
            case e.TreeSeen():
                changes = self._changes()
                for seen in event.tree.changes:
                    changes.observed(self.tick, event.tree, seen, by_agent=event.by_call)
                self._adopt(event.tree)
                return Step(changes=tuple(changes.made))
            case e.SessionStarted(source="resume") if not self.turn.number:
                self._blind("gap", "the session goes on from one that is not in this record")
            case e.Prompted():
                self._prompted(event)
            case e.Said():
                self.said = event.text
            case e.Answered():
                self._answered(event)
            case e.SentBack():
                self.turn.sent_back += 1
            case e.Publishing():
                self.turn.publish(event)
            case e.Looked():
                self.looks[repr(event.question)] = (self.events, event.answer)
            case e.Noted():
                self.notes[event.name] = event.details
            case e.Proved():
                run = replace(run_of(event), event=self.events, tick=self.tick, aside=self.stashed)
                self._file_run(run, (run.command,))
                return Step(runs=(run,))
            case e.Gap():
                self._blind("gap", event.reason)
        return Step()

    def _prompted(self, event: e.Prompted) -> None:
        # A notification is no new request, so it earns no new send-back.
        sent_back = 0 if event.human else self.turn.sent_back
        if event.human or self.turn.answered or not self.turn.number:  # a notification in mid-turn begins none
            self.turn = Turn(self.turn.number + 1, self.events, self.tick, event.at, sent_back)
            self.said, self.turn_ticks = "", [*self.turn_ticks[-KEPT:], self.tick]
        if event.human:
            self.requests = [*self.requests[-7:], event.text[:8000]]
            if "\n" in event.text and any(report.ok for report in read_output(event.text[:20_000])):
                self._blind("elsewhere", "the user showed a run of their own", writes=False)
        elif any(each.kind == "elsewhere" for each in self.blind):
            self._blind("elsewhere", "another agent's work is not in the record", writes=False)
        self.seen.add(self.events, "prompt", "", event.text)

    def _answered(self, event: e.Answered) -> None:
        self.answers = [*self.answers[-7:], (event.text or self.said)[:8000]]
        self.turn.tokens = max(self.turn.tokens, event.tokens)
        self.turn.answered = True
        self.looks.clear()
        lost = {each.call for each in self.blind}
        for key, each in self.open.items():
            if each.result is None and not each.agent and key not in lost and could_matter(each.call):
                reason = f"a {each.call.name} call started and never reported back"
                self.blind.append(Blind(each.event, each.tick, "gap", reason, key))

    def _call_ended(self, call: Call, result: Result, tree: e.Tree | None) -> Step:
        started = self.open.get(call.key)
        self._close(call.key)
        self.looks.clear()
        if call.id:
            self.ended[call.id] = None
            _trim(self.ended, KEPT)
        self.turn.tools[call.name] = self.turn.tools.get(call.name, 0) + 1
        if result.status is Status.REFUSED:
            return Step()
        # Some hosts report the folder that a command ended in, after its own `cd`.
        call = replace(call, cwd=(started and started.call.cwd) or call.cwd or self.root)
        known, changes = set(map(id, self.weakenings)), self._changes()
        executions: list[Execution] = []
        runs: list[Run] = []
        if call.tool is Tool.SHELL:
            executions = read_call(call, result, lambda line: self._scripted(line, call))
            runs = self._shell(call, result, tree, executions, changes, live=bool(started and started.result is None))
        else:
            self._tool(call, result, tree, changes)
        if tree:
            self._adopt(tree)
        for change in changes.made:
            note(self.turn.files_written, self.shown(change.path))
        weakenings = tuple(each for each in self.weakenings if id(each) not in known)
        return Step(tuple(executions), tuple(runs), tuple(changes.made), weakenings)

    def _tool(self, call: Call, result: Result, tree: e.Tree | None, changes: Changes) -> None:
        worked = result.status is not Status.FAILED
        edits = tuple(replace(edit, path=join(call.cwd, edit.path)) for edit in call.edits) if worked else ()
        changes.by_tool(self.tick, edits, tree)
        self.stashed = None if edits else self.stashed
        if call.tool is Tool.OTHER and _ONLY_WORDS.search(call.name):
            return
        for edit in edits:
            if not tree and only_rewords(edit) and source.role(self.shown(edit.path)) is not source.Role.DOCS:
                self._blind("changes", f"a sentence changed in {self.shown(edit.path)}, which may be in a string")
            self.written.add(self.events, "written", edit.path, edit.new)
            self.written.add(self.events, "removed", edit.path, edit.old)
        if call.tool is Tool.READ and worked:
            paths = [join(call.cwd, path) for path in call.paths]
            self._read(paths, result)
            self.seen.add(self.events, "read", paths[0] if paths else "", result.output)
        elif call.tool is Tool.ASK:
            self.requests = [
                *self.requests[-7:],
                f"{self.requests.pop() if self.requests else ''}\n{result.output[:2000]}",
            ]
        elif call.tool is not Tool.WRITE:
            self.seen.add(self.events, "read" if call.tool is Tool.SEARCH else "output", call.name, result.output)
        self._deed_of_a_tool(call, result, worked)

    def _deed_of_a_tool(self, call: Call, result: Result, worked: bool) -> None:
        if unseen := behind_a_tool(call, result):
            self._blind(*unseen)
        if call.tool in (Tool.OTHER, Tool.NETWORK, Tool.SEARCH):
            verb = {Tool.NETWORK: "request", Tool.SEARCH: "search"}.get(call.tool, "tool")
            act = Act(
                self.events, self.tick, verb, call.name, (call.arguments[:600],), worked, "", ends(result.output), True
            )
            _keep(self.commands if verb == "search" else self.acts, act)
            if host := re.search(r"https?://([\w.-]+)", call.arguments) if call.tool is Tool.NETWORK else None:
                note(self.turn.remote_hosts, host[1])

    def _shell(
        self, call: Call, result: Result, tree: e.Tree | None, executions: list[Execution], changes: Changes, live: bool
    ) -> list[Run]:
        self.turn.commands += 1
        if result.partial and CUT in result.output:
            self.turn.cut = self.events
        self.turn.failed_commands += result.status is Status.FAILED
        first_tick = self.tick
        if tree:
            authors = [(author_of(join(tree.root, seen.path), executions), seen) for seen in tree.changes]
            for index, seen in sorted(authors, key=lambda pair: pair[0]):
                changes.observed(
                    _tick(first_tick, index), tree, seen, harmless=index >= 0 and only_formats(executions[index])
                )
        alone = (
            sum(execution.command.piped_to is None and execution.command.program != "cd" for execution in executions)
            == 1
        )
        stashes = []
        for index, execution in enumerate(executions):
            self.tick = _tick(first_tick, index)
            stashes.append(self.stashed)
            if execution.completion is not Completion.SKIPPED:
                self._effects(execution, call, result.output, tree, changes, live)
                self._command(execution, result, alone)
        self.tick += 1
        shows_files = all(execution.effect.read_only for execution in executions)
        self.seen.add(self.events, "read" if shows_files else "output", call.command[:300], result.output)
        if not executions and call.command.strip():
            self._blind("elsewhere", "a shell line could not be read")
        runs = self._file_runs(executions, self.events, first_tick, stashes)
        self._await_more(call, result, executions, first_tick)
        return runs

    def _effects(
        self, execution: Execution, call: Call, output: str, tree: e.Tree | None, changes: Changes, live: bool
    ) -> None:
        named = changes.by_command(self.tick, execution, output, tree.root if tree else "")
        unseen = not tree and execution.opaque and not execution.runs and (live or may_rewrite(execution, self.written))
        if (not named or unseen) and not is_beside_the_code(execution, call, self.root, self.roots):
            self._blind(*behind_a_command(execution))
        self.roots.note(execution, self.root)
        if (
            execution.verb == "stash"
            and execution.effect.writes_unknown
            and execution.completion is not Completion.FAILED
        ):
            self.stashed = stashed(execution) if self.files.uncommitted and "No local changes" not in output else None

    def _await_more(self, call: Call, result: Result, executions: list[Execution], first_tick: int) -> None:
        """The rest of its output may come later: from a log, or when it ends."""
        logs = [
            path
            for execution in executions
            if execution.runs or execution.opaque
            for path in execution.logs
            if not path.startswith("/dev")
        ]
        if logs or result.log or result.status in (Status.RUNNING, Status.UNKNOWN):
            kept = replace(result, output=result.output[-20_000:])
            self._keep_open(Open(call, kept, self.events, first_tick, logs=[*logs, result.log]))

    def _command(self, execution: Execution, result: Result, alone: bool) -> None:
        opaque = execution.opaque or bool(
            execution.invocation and execution.invocation.script and not execution.invocation.purposes
        )
        act = replace(
            act_of(
                self.events,
                self.tick,
                execution.command,
                execution.completion,
                execution.output or result.output,
                alone,
            ),
            opaque=opaque,
        )
        if execution.verb == "run" or (
            execution.effect.read_only and execution.verb not in ("status", "ci", "request", "pr view")
        ):
            _keep(self.commands, replace(act, output=act.output[:400]))
        else:
            _keep(self.acts, act)
        if opaque:
            self.last_opaque = self.tick
        if execution.effect.hosts or execution.verb == "push":
            note(self.turn.remote_commands, execution.command.text[:200])
        for host in execution.effect.hosts:
            note(self.turn.remote_hosts, host)
        for path in execution.located(execution.effect.writes) or ([""] if execution.effect.writes_unknown else []):
            if execution.completion is not Completion.FAILED:
                self.written.add(self.events, "written", path, execution.effect.text)
        self._read(execution.located(execution.effect.reads), result)

    def _read(self, paths: list[str], result: Result) -> None:
        for path in paths:
            self.files.read[path] = self.events
            note(self.turn.files_read, self.shown(path))
        for each in list(self.open.values()):
            if each.result and not set(paths).isdisjoint(each.logs):
                self._reread(each, replace(each.result, output=result.output[-20_000:], partial=False, log=paths[0]))

    def _call_updated(self, key: str, news: Result) -> Step:
        each = self.open.get(key)
        if each is None:
            return Step()
        if each.result is None:
            if news.status is Status.REFUSED:
                self._close(key)
                self.turn.tools[each.call.name] = self.turn.tools.get(each.call.name, 0) + 1
                return Step()
            return self._call_ended(each.call, news, None)
        earlier = each.result.output
        output = news.output if earlier[-200:] in news.output else f"{earlier}\n{news.output}"
        self.seen.add(self.events, "output", each.call.command[:300], news.output)
        if news.status is Status.RUNNING and each.result.status is not Status.RUNNING:
            news = each.result  # a late look at the output of a call that has ended
        return self._reread(each, replace(news, output=output[-60_000:], log=each.result.log))

    def _reread(self, each: Open, result: Result) -> Step:
        """A call's runs and acts are worked out again, at their old place in time."""
        executions = read_call(each.call, result, lambda line: self._scripted(line, each.call))
        ticks = range(each.tick, _tick(each.tick, len(executions)))
        old = [run for run in self.every_run() if run.tick in ticks]
        if any(run.report and run.settled for run in old) and not any(
            run.report for execution in executions for run in execution.runs
        ):
            return Step()  # another look at the log that shows less than the last
        each.result = result
        for runs in self.runs_by_command.values():
            runs[:] = [run for run in runs if run.tick not in ticks]
        for acts in (self.acts, self.commands):
            for place, act in enumerate(acts):
                if act.tick in ticks:
                    execution = executions[(act.tick - each.tick - 1) // 2]
                    acts[place] = act_of(
                        self.events, act.tick, execution.command, execution.completion, result.output, act.alone
                    )
        return Step(runs=tuple(self._file_runs(executions, self.events, each.tick, [None] * len(executions))))

    def _file_runs(
        self, executions: list[Execution], event: int, first_tick: int, stashes: Sequence[Aside | None]
    ) -> list[Run]:
        """`stashes` has, for each execution, what a stash had made of the code."""
        filed = []
        for index, execution in enumerate(executions):
            tick = _tick(first_tick, index) + 1
            asides = (replace(run, event=event, tick=tick, cwd=execution.folder) for run in execution.asides)
            self.asides = [*self.asides, *asides][-OPEN_KEPT:]
            for run in execution.runs:
                filed.append(run := replace(run, event=event, tick=tick, cwd=execution.folder, aside=stashes[index]))
                self._file_run(run, execution.command.argv)
        return filed

    def _file_run(self, run: Run, argv: Sequence[str]) -> None:
        key = "\n".join((run.purpose or "", run.runner, run.cwd, *argv))[:400]
        earlier = self.runs_by_command.pop(key, [])
        earlier = [each for each in earlier if each.outcome is not Outcome.RUNNING or not run.settled]
        self.runs_by_command[key] = [*earlier[1 - RUNS_PER_COMMAND :], run]
        _trim(self.runs_by_command, KEPT)

    def _scripted(self, line: str, call: Call) -> bool:
        return any(text.source.rpartition("/")[2] in call.command for text in self.written.holding(line, "written"))

    def _changes(self) -> Changes:
        return Changes(self.files, self.weakenings, self.tree_root or self.root, self.events)

    def _adopt(self, tree: e.Tree) -> None:
        if tree.more and self.tree:
            self._blind("changes", f"{tree.more} more files changed than sayso follows at once")
        self.roots.trees[tree.root] = tree.id
        if tree.root == self.tree_root or not self.tree_root:
            self.tree, self.tree_root = tree.id, tree.root

    def _blind(self, kind: BlindKind, reason: str, writes: bool = True) -> None:
        self.blind = [*self.blind[-KEPT:], Blind(self.events, self.tick, kind, reason, writes=writes)]

    def _keep_open(self, each: Open) -> None:
        self.open[each.call.key] = each
        _trim(self.open, OPEN_KEPT)

    def _close(self, key: str) -> None:
        if self.open.pop(key, None) and self.blind:
            self.blind = [each for each in self.blind if each.call != key]


def _tick(first: int, index: int) -> int:
    """Each command of a line has two ticks: one for what it changes, then one for what it shows."""
    return first + max(0, 1 + 2 * index)


def _keep(acts: list[Act], act: Act) -> None:
    acts.append(act)
    del acts[:-KEPT]


def _trim(records: "dict[str, Open] | dict[str, None] | dict[str, list[Run]]", limit: int) -> None:
    while len(records) > limit:
        del records[next(iter(records))]
