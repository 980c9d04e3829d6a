"""Follows a script's control flow as bash would, without knowing which commands will succeed."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from msgspec import Struct
from msgspec.structs import replace
from tree_sitter import Node

from sayso.evidence.shell.builtins import printed
from sayso.evidence.shell.flow import Endings, Knowledge, Word, meet, merge
from sayso.evidence.shell.line import Command, Redirect
from sayso.evidence.shell.syntax import MAX_DEPTH, PastLimit, Pipeline, Script, Stage, pipelines

MAX_STEPS = 2_000
_GROUPS = ("program", "compound_statement", "do_group", "else_clause", "ERROR")
_SIMPLE = (
    "command",
    "declaration_command",
    "unset_command",
    "test_command",
    "variable_assignment",
    "variable_assignments",
    "file_redirect",
)


@dataclass(slots=True)
class Exits:
    """The ways in which a shell, function or loop is left early."""

    outcome: Endings = field(default_factory=Endings)

    def add(self, outcome: Endings) -> None:
        self.outcome = merge(self.outcome, outcome)

    @property
    def taken(self) -> bool:
        return bool(self.outcome.ok or self.outcome.bad)


class Scope(Struct, frozen=True):
    """What the constructs around a command mean for it."""

    script: Script
    exits: Exits
    returns: Exits | None = None
    breaks: Exits | None = None
    depth: int = 0
    tested: bool = False  # its failure is looked at, so `set -e` lets it pass
    conditional: bool = False
    negated: bool = False
    captured: bool = False
    background: bool = False
    wrappers: tuple[str, ...] = ()
    remote: str = ""
    redirects: tuple[Redirect, ...] = ()
    piped_text: str = ""  # what the stage before it prints, where the line says so
    expanded: frozenset[str] = frozenset()  # substitutions that an outer shell has already run

    @property
    def always_runs(self) -> bool:
        return not (self.conditional or any(early and early.taken for early in (self.exits, self.returns, self.breaks)))

    def deeper(self, **changes: Any) -> "Scope":
        if self.depth >= MAX_DEPTH:
            raise PastLimit(f"it is nested more than {MAX_DEPTH} deep")
        return replace(self, depth=self.depth + 1, **changes)

    def child_shell(self, **changes: Any) -> "Scope":
        return self.deeper(exits=Exits(), returns=None, breaks=None, conditional=not self.always_runs, **changes)


class Leaves(Protocol):
    """Reads the parts of a script that are not control flow."""

    def command(self, stage: Stage, state: Knowledge, scope: Scope) -> Endings: ...
    def words(self, nodes: Sequence[Node], state: Knowledge, scope: Scope) -> list[Word]: ...
    def redirected(self, nodes: Sequence[Node], state: Knowledge, scope: Scope) -> Scope: ...


@dataclass(slots=True)
class Walk:
    leaves: Leaves
    commands: list[Command] = field(default_factory=list)
    assignments: list[tuple[str, str]] = field(default_factory=list)
    functions: dict[str, tuple[Script, Node]] = field(default_factory=dict)
    steps: int = 0

    def step(self) -> None:
        self.steps += 1
        if self.steps > MAX_STEPS:
            raise PastLimit(f"it has more than {MAX_STEPS:,} commands")

    def amend(self, index: int, **changes: Any) -> None:
        self.commands[index] = replace(self.commands[index], **changes)

    def shell(self, nodes: Sequence[Node], state: Knowledge, scope: Scope) -> Endings:
        """Statements in a shell of their own; `scope` comes from `child_shell`."""
        outcome = self.sequence(nodes, state, scope)
        return merge(outcome, scope.exits.outcome).seen_from(state)

    def sequence(self, nodes: Sequence[Node], state: Knowledge | None, scope: Scope) -> Endings:
        outcome = Endings(state)
        failed = state.failed if state else 0
        for position, node in enumerate(nodes):
            if state is None:
                break
            if not node.is_named or node.type == "comment":
                continue
            if position + 1 < len(nodes) and nodes[position + 1].type == "&":
                self._statement(node, state, scope.child_shell(background=True))
                outcome = Endings(state)
            else:
                outcome = self._statement(node, state, scope)
            after = outcome.either_way()
            both_ways = outcome.ok and outcome.bad
            state = after and (replace(after, failed=failed) if both_ways else after)
        return outcome

    def _statement(self, node: Node, state: Knowledge, scope: Scope) -> Endings:
        chain = pipelines(node, scope.script)
        outcome = Endings(state)
        for position, pipeline in enumerate(chain):
            entry, skipped = state, Endings()
            if position:
                on_success = pipeline.after == "&&"
                taken = outcome.then(outcome.ok if on_success else outcome.bad)
                if taken is None and not (taken := outcome.either_way()):
                    break
                entry = taken
                skipped = replace(outcome, ok=None) if on_success else replace(outcome, bad=None, blames=0)
            dead = position and not (outcome.ok if pipeline.after == "&&" else outcome.bad)
            inner = scope
            if len(chain) > 1:
                tested = scope.tested or position < len(chain) - 1
                inner = replace(scope, tested=tested, conditional=scope.conditional or bool(skipped.ok or skipped.bad))
            if dead:  # `false && x`: listed all the same, for whoever asks what the line holds
                self._pipeline(pipeline, entry, inner.child_shell())
            elif pipeline.after == "||":
                outcome = merge(skipped, self._pipeline(pipeline, entry, inner))
            else:
                outcome = merge(self._pipeline(pipeline, entry, inner), skipped)
        return outcome

    def _pipeline(self, pipeline: Pipeline, state: Knowledge, scope: Scope) -> Endings:
        if pipeline.negated:
            scope = replace(scope, tested=True, negated=not scope.negated)
        first = len(self.commands)
        if len(pipeline.stages) > 1:
            outcome = self._piped(pipeline.stages, state, scope)
        else:
            outcome = self.stage(pipeline.stages[0], state, scope)
        if pipeline.negated:
            inside = (1 << len(self.commands)) - (1 << first)
            return Endings(
                outcome.bad, outcome.ok, inside if outcome.ok else 0, None, outcome.stages or (outcome.status,)
            )
        # A group that fails has already had its chance to stop the shell, from the inside.
        stops = len(pipeline.stages) > 1 or pipeline.stages[0].node.type in (*_SIMPLE, "subshell")
        if stops and outcome.bad and "errexit" in state.options and not scope.tested:
            scope.exits.add(replace(outcome, ok=None))
            return replace(outcome, bad=None, blames=0)
        return outcome

    def _piped(self, stages: Sequence[Stage], state: Knowledge, scope: Scope) -> Endings:
        outcomes: list[Endings] = []
        writers: list[int] = []
        for stage in stages:
            text = printed(self.commands[writers[0]]) if len(writers) == 1 else None
            errors = (Redirect(2, "&1"),) if stage.pipes_errors else ()
            inner = scope.child_shell(piped_text=text or "", redirects=scope.redirects + errors)
            first = len(self.commands)
            outcome = self.stage(stage, state, inner)
            outcomes.append(merge(outcome, inner.exits.outcome).seen_from(state))
            own = [n for n in range(first, len(self.commands)) if self.commands[n].captured == scope.captured]
            for writer in writers if own else ():
                self.amend(writer, piped_to=own[0])
            writers = [n for n in own if self.commands[n].piped_to is None]
        statuses = tuple(outcome.status for outcome in outcomes)
        if "pipefail" not in state.options:
            return replace(outcomes[-1], stages=statuses)
        return _with_pipefail(outcomes, state)

    def stage(self, stage: Stage, state: Knowledge, scope: Scope) -> Endings:
        self.step()
        node = stage.node
        if node.type in _SIMPLE or scope.script.source.startswith("((", node.start_byte):
            return self.leaves.command(stage, state, scope)
        scope = self.leaves.redirected(stage.redirects, state, scope).deeper()
        if node.type in _GROUPS:
            return self.sequence(node.children, state, scope)
        match node.type:
            case "subshell":
                return self.shell(node.children, state, scope.child_shell())
            case "if_statement":
                return self._if(node, state, scope)
            case "for_statement" | "c_style_for_statement" | "while_statement":
                return self._loop(node, state, scope)
            case "case_statement":
                return self._case(node, state, scope)
            case "function_definition":
                name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
                if name and body:
                    self.functions[scope.script.text(name)] = scope.script, body
            case _:
                self.leaves.words([node], state, scope)
        return Endings(state)

    def _if(self, node: Node, entry: Knowledge, scope: Scope) -> Endings:
        outcome = Endings()
        state: Knowledge | None = entry
        for clause in [node, *(child for child in node.children if child.type.endswith("_clause"))]:
            parts = [child for child in clause.children if not child.type.endswith("_clause")]
            if clause.type == "else_clause":
                return merge(outcome, self.sequence(parts, state, scope))
            then = next((n for n, part in enumerate(parts) if part.type == "then"), len(parts))
            test = self.sequence(parts[:then], state, replace(scope, tested=True))
            scope = replace(scope, conditional=True)
            outcome = merge(outcome, self.sequence(parts[then:], test.then(test.ok), scope))
            state = test.then(test.bad)
        return merge(outcome, Endings(state))

    def _loop(self, node: Node, entry: Knowledge, scope: Scope) -> Endings:
        state: Knowledge | None = entry
        values = self.leaves.words(node.children_by_field_name("value"), entry, scope)
        if variable := node.child_by_field_name("variable"):
            name = scope.script.text(variable)
            self.assignments += [(name, value.text) for value in values]
            state = entry.assign(name, None)
        if node.type == "while_statement":
            test = self.sequence(node.children_by_field_name("condition"), state, replace(scope, tested=True))
            state = test.either_way()
        surely = any(value.literal for value in values)
        breaks = Exits()
        inner = replace(scope, breaks=breaks, conditional=not (surely and scope.always_runs))
        last = self.sequence(node.children_by_field_name("body"), state, inner)
        # The loop's exit code is that of its last round; only what holds after every round is known of the others.
        end = meet(last.either_way(), breaks.outcome.either_way())
        if not surely:
            end = meet(end, state)
        if end is None:
            return Endings()
        end = replace(end, failed=entry.failed)
        return Endings(end, last.bad and replace(end, failed=last.bad.failed), last.blames)

    def _case(self, node: Node, state: Knowledge, scope: Scope) -> Endings:
        self.leaves.words(node.children_by_field_name("value"), state, scope)
        outcome = Endings(state)
        for item in (child for child in node.children if child.type == "case_item"):
            start = next((n for n, part in enumerate(item.children) if part.type == ")"), item.child_count)
            outcome = merge(outcome, self.sequence(item.children[start:], state, replace(scope, conditional=True)))
        return outcome


def _any_of(failures: Sequence[int]) -> int:
    """One of several failures happened; nothing is known if any of them names no command."""
    union = 0
    for failed in failures:
        union |= failed
    return union if all(failures) else 0


def _with_pipefail(outcomes: list[Endings], state: Knowledge) -> Endings:
    statuses = tuple(outcome.status for outcome in outcomes)
    succeeded = blames = 0
    for status in statuses:
        succeeded |= status.proves
        blames |= status.blames
    ok = replace(state, succeeded=succeeded) if all(outcome.ok for outcome in outcomes) else None
    failures = [outcome.bad.failed for outcome in outcomes if outcome.bad]
    bad = replace(state, failed=_any_of(failures)) if failures else None
    return Endings(ok, bad, blames, next((o.command for o in outcomes if o.bad), outcomes[-1].command), statuses)
