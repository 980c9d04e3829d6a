"""Reads simple commands: their words, redirections and substitutions, and what their wrappers really run."""

import re
from collections.abc import Sequence

from msgspec.structs import replace
from tree_sitter import Node

from sayso.evidence.shell import builtins, windows
from sayso.evidence.shell.flow import Endings, Knowledge, Word, members, merge, ran
from sayso.evidence.shell.line import Command, Redirect
from sayso.evidence.shell.syntax import PastLimit, Script, Stage, read_script
from sayso.evidence.shell.walk import Exits, Scope, Walk
from sayso.evidence.shell.words import Expander
from sayso.evidence.shell.wrappers import ASSIGNMENT, Dialect, Inner, found_commands, program_of, unwrap

MAX_TOTAL = 4_000_000
_ONLY_EXPANSION = re.compile(r"\s*(?:\$\(.*\)|`.*`|\$\w+|\$\{\w+\})\s*", re.DOTALL)


class Reader:
    def __init__(self) -> None:
        self.walk = Walk(self)
        self.problem = ""
        self._known_at_start: list[int] = []  # for each command, those that had surely succeeded
        self._substituted: list[tuple[str, Endings]] = []  # in the command that is being read
        self._size = 0

    def read(self, text: str, dialect: Dialect) -> Endings:
        scope = Scope(self._script(text, dialect), Exits())
        return self.walk.shell(scope.script.root.children, Knowledge(), scope)

    def words(self, nodes: Sequence[Node], state: Knowledge, scope: Scope) -> list[Word]:
        expander = self._expander(state, scope)
        words = []
        for node in nodes:
            found = expander.arguments(node.children[0] if node.type == "command_name" and node.children else node)
            self._count(sum(len(word.text) + 20 for word in found))
            words += found
        return words

    def redirected(self, nodes: Sequence[Node], state: Knowledge, scope: Scope) -> Scope:
        inner, stdin, _ = self._redirects(nodes, state, scope)
        return replace(inner, piped_text=stdin) if stdin else inner

    def command(self, stage: Stage, state: Knowledge, scope: Scope) -> Endings:
        node, commands = stage.node, self.walk.commands
        outer, self._substituted = self._substituted, []
        first = len(commands)
        parts = [node] if node.type == "variable_assignment" else [] if node.type == "file_redirect" else node.children
        if node.type in ("test_command", "compound_statement"):
            words = [Word("[[" if node.type == "test_command" else "let"), *self.words([node], state, scope)]
        else:
            words = self.words([part for part in parts if not part.type.endswith("_redirect")], state, scope)
        own = [part for part in parts if part.type.endswith("_redirect")]
        inner, stdin, stray = self._redirects([*own, *stage.redirects], state, scope)
        words += self.words(stray, state, scope)
        substituted, self._substituted = self._substituted, outer

        if all(ASSIGNMENT.match(word.text) for word in words) and inner.redirects == scope.redirects:
            # A line of assignments has the exit code of its last substitution.
            after = state
            for word in words:
                after = builtins.assign(after, word)
                self._note(word)
            return substituted[-1][1].seen_from(after) if substituted else Endings(after)

        for index in range(first, len(commands)):
            if commands[index].captured_by is None and commands[index].piped_to is None:
                self.walk.amend(index, captured_by=len(commands))
        if substituted:
            inner = replace(inner, expanded=scope.expanded | {text for text, _ in substituted})
        text = scope.script.source[node.start_byte : max(part.end_byte for part in (node, *stage.redirects))]
        return self._run(words, text, stdin, state, inner)

    def _run(self, words: Sequence[Word], text: str, stdin: str, state: Knowledge, scope: Scope) -> Endings:
        """Take off one wrapper at a time, down to the program that does the work."""
        count = next((n for n, word in enumerate(words) if not ASSIGNMENT.match(word.text)), len(words))
        env = tuple(word.text for word in words[:count])
        words = words[count:] or [Word(":")]
        argv = tuple(word.text for word in words)
        if argv[0] in self.walk.functions:
            return self._call(words, state, scope)
        inner = unwrap(argv, stdin or scope.piped_text)
        # `sh -c "$(curl ...)"` runs something that the line does not show.
        if inner and not (inner.script is not None and _ONLY_EXPANSION.fullmatch(inner.script)):
            return self._unwrapped(replace(inner, env=env + inner.env), words, text, stdin, state, scope)

        index = self._add(words, text, env, stdin, state, scope)
        command = self.walk.commands[index]
        if command.program in ("exit", "return", "break", "continue"):
            return self._leave(index, words, state, scope)
        if command.program in ("export", "local", "declare", "readonly"):
            for word in words[1:]:
                self._note(word)
        for start, end in found_commands(argv) if command.program == "find" else ():
            each = replace(scope.child_shell(wrappers=(*scope.wrappers, "find")), conditional=True)
            self._run(words[start:end], text, "", state, each)
        return builtins.outcome_of(index, command, words, state)

    def _unwrapped(
        self, inner: Inner, words: Sequence[Word], text: str, stdin: str, state: Knowledge, scope: Scope
    ) -> Endings:
        wrappers = (*scope.wrappers, inner.wrapper)
        start = replace(state, env=state.env + inner.env, cwd=builtins.join_folder(state.cwd, inner.folder))
        if inner.wrapper == "eval":
            script = self._script(inner.script or "", "posix")
            return self.walk.sequence(script.root.children, start, scope.deeper(script=script, wrappers=wrappers))
        rest = [Word(inner.program) if inner.program else word for word in words[inner.start : inner.start + 1]]
        rest += words[inner.start + 1 :]
        if inner.wrapper in ("command", "builtin", "time") and not inner.env:
            return self._run(rest, text, stdin, state, scope.deeper(wrappers=wrappers))

        child = scope.child_shell(
            wrappers=wrappers, remote=inner.remote or scope.remote, background=scope.background or inner.detached
        )
        first = len(self.walk.commands)
        if inner.script is None:
            outcome = self._run(rest, text, stdin, start, child)
            outcome = merge(outcome, child.exits.outcome)
        else:
            start = _inherited(start, inner)
            script = self._script(inner.script, inner.dialect)
            passed_on = "" if inner.script in (stdin, scope.piped_text) else stdin or scope.piped_text
            child = replace(child, script=script, tested=False, piped_text=passed_on)
            outcome = self.walk.shell(script.root.children, start, child)
            if passed_on == stdin != "" and len(self.walk.commands) == first + 1:
                self.walk.amend(first, stdin=stdin)
        if inner.detached or not inner.passes_exit:
            return Endings(state, state, (1 << len(self.walk.commands)) - (1 << first))
        outcome = outcome.seen_from(state)
        if inner.wrapper == "exec":
            scope.exits.add(outcome)
            return Endings()
        return outcome

    def _add(
        self, words: Sequence[Word], text: str, env: tuple[str, ...], stdin: str, state: Knowledge, scope: Scope
    ) -> int:
        self.walk.step()
        # Of the commands that must have succeeded, keep those that the others do not already imply.
        nearest, remaining = [], state.succeeded
        while remaining:
            latest = remaining.bit_length() - 1
            nearest.append(latest)
            remaining &= ~(1 << latest | self._known_at_start[latest])
        self._known_at_start.append(state.succeeded)
        self.walk.commands.append(
            Command(
                argv=tuple(word.text for word in words),
                program=program_of(words[0].text),
                text=text,
                wrappers=scope.wrappers,
                env=state.env + env,
                cwd=state.cwd,
                remote=scope.remote,
                redirects=scope.redirects,
                stdin=stdin,
                captured=scope.captured,
                background=scope.background,
                after_success=tuple(reversed(nearest)),
                after_failure=members(state.failed),
                always_runs=scope.always_runs,
                status_of=next((word.status.command for word in words if word.status), None),
                negated=scope.negated,
            )
        )
        return len(self.walk.commands) - 1

    def _leave(self, index: int, words: Sequence[Word], state: Knowledge, scope: Scope) -> Endings:
        program = self.walk.commands[index].program
        way_out = {"exit": scope.exits, "return": scope.returns}.get(program, scope.breaks)
        if way_out is None:
            return ran(index, state)
        code = words[1] if len(words) > 1 else Word("$?", state.status)
        if way_out is scope.breaks or code.text == "0":
            way_out.add(Endings(state))
        elif status := code.status:
            ok = replace(state, succeeded=state.succeeded | status.proves)
            # In `a || exit`, the code cannot be 0.
            surely_bad = status.blames and status.blames == state.failed
            bad = replace(state, failed=status.blames) if status.blames else None
            way_out.add(Endings(None if surely_bad else ok, bad, status.blames, status.command))
        else:
            # `a || exit 1` fails because of `a`.
            way_out.add(Endings(None if code.text.isdecimal() else state, state, state.failed or 1 << index))
        return Endings()

    def _call(self, words: Sequence[Word], state: Knowledge, scope: Scope) -> Endings:
        name = words[0].text
        script, body = self.walk.functions.pop(name)  # so that a call from within is not followed
        arguments = {str(place): word for place, word in enumerate(words[:10])}
        arguments["@"] = Word(" ".join(word.text for word in words[1:]))
        start = replace(state, variables={**state.variables, **arguments})
        returns = Exits()
        inner = scope.deeper(script=script, returns=returns, breaks=None, conditional=not scope.always_runs)
        outcome = self.walk.stage(Stage(body), start, inner)
        self.walk.functions[name] = script, body
        return merge(outcome, returns.outcome)

    def _redirects(self, nodes: Sequence[Node], state: Knowledge, scope: Scope) -> tuple[Scope, str, list[Node]]:
        """The scope inside them, the text given as input, and arguments that the grammar took for their targets."""
        redirects, stdin, stray = list(scope.redirects), "", []
        expander = self._expander(state, scope)
        for node in nodes:
            operator = next((child for child in node.children if not child.is_named), node)
            number = node.child_by_field_name("descriptor")
            targets = [child for child in node.named_children if child != number]
            if operator.type.endswith("-"):  # `2>&-` closes the stream
                stray += targets
                target = "/dev/null"
            elif targets:
                stray += targets[1:]
                target = expander.word(targets[0]).text
            else:
                continue
            if heredoc := scope.script.heredocs.get(operator.start_byte):
                stdin = expander.heredoc(heredoc)
                self._count(len(stdin))
            elif operator.type == "<<<":
                stdin = target + "\n"
            else:
                stream = scope.script.text(number) if number else ""
                redirects += _redirects_of(stream, operator.type, target, bool(scope.remote))
        return replace(scope, redirects=tuple(redirects)) if nodes else scope, stdin, stray

    def _expander(self, state: Knowledge, scope: Scope) -> Expander:
        def substitute(source: Node | str) -> str | None:
            text = source if isinstance(source, str) else scope.script.text(source).lstrip()
            if text in scope.expanded:
                return None
            script = self._script(source, "posix") if isinstance(source, str) else scope.script
            nodes = script.root.children if isinstance(source, str) else source.children
            errors = tuple(redirect for redirect in scope.redirects if redirect.stream == 2)
            inner = scope.child_shell(script=script, captured=True, redirects=errors, piped_text="")
            first = len(self.walk.commands)
            outcome = self.walk.shell(nodes, replace(state, options=state.options - {"errexit"}), inner)
            self._substituted.append((text, outcome))
            only = self.walk.commands[first:]
            return builtins.printed(only[0]) if len(only) == 1 and only[0].redirects == errors else None

        return Expander(scope.script, state, substitute)

    def _script(self, text: str, dialect: Dialect) -> Script:
        self.walk.step()
        self._count(len(text))
        script = read_script(text if dialect == "posix" else windows.as_posix(text, dialect))
        if script.root.has_error:
            self.problem = "part of it is not shell syntax that sayso can read"
        return script

    def _note(self, word: Word) -> None:
        if ASSIGNMENT.match(word.text):
            name, _, value = word.text.partition("=")
            self.walk.assignments.append((name.rstrip("+"), value))

    def _count(self, size: int) -> None:
        self._size += size
        if self._size > MAX_TOTAL:
            raise PastLimit(f"it expands to more than {MAX_TOTAL:,} characters")


def _redirects_of(stream: str, operator: str, target: str, remote: bool) -> list[Redirect]:
    if stream not in ("", "0", "1", "2"):
        return []
    if operator.endswith("&") and target.isdecimal():
        target = f"&{target}"
    elif operator.startswith("&") or (operator == ">&" and not stream):
        return [Redirect(number, target, operator.endswith(">>"), remote) for number in (1, 2)]
    return [Redirect(int(stream or operator[0] == ">"), target, operator == ">>", remote)]


def _inherited(state: Knowledge, inner: Inner) -> Knowledge:
    """What a new shell starts with."""
    exported = {entry.partition("=")[0] for entry in state.env}
    variables = {name: value for name, value in state.variables.items() if name in exported}
    variables |= {str(place): Word(value) for place, value in enumerate(inner.parameters[:10])}
    return replace(state, variables=variables, options=inner.options)
