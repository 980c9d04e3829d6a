"""What the shell's own commands do to its state, and what is known of their exit codes and output."""

import posixpath
import re
from collections.abc import Sequence

from msgspec.structs import replace

from sayso.evidence.shell.arguments import is_option, names
from sayso.evidence.shell.flow import Endings, Knowledge, Word, ran
from sayso.evidence.shell.line import Command
from sayso.evidence.shell.words import unescape
from sayso.evidence.shell.wrappers import ASSIGNMENT, shell_options

_DECLARES = names("export declare typeset local readonly")
_CANNOT_FAIL = names("true : echo printf set unset") | _DECLARES
_CHANGES_FOLDER = names("cd chdir pushd set-location push-location")
# A path that starts with a variable or a substitution is taken to be absolute, as it nearly always is.
_ROOTED = re.compile(r"[/~$`\\]|[A-Za-z]:")


def join_folder(cwd: str, path: str) -> str:
    joined = path if _ROOTED.match(path) else posixpath.join(cwd, path)
    # `~/..` and `$DIR/..` cannot be shortened.
    normal = joined if joined.startswith(("~", "$", "`")) and ".." in joined else posixpath.normpath(joined)
    return "" if normal == "." else normal


def printed(command: Command) -> str | None:
    """What a command prints, if the line itself holds that text."""
    args = list(command.argv[1:])
    if command.program == "cat" and command.stdin and args in ([], ["-"]):
        return command.stdin
    if command.program == "echo":
        flags = args.pop(0) if args and re.fullmatch("-[neE]+", args[0]) else ""
        text = " ".join(args) + ("" if "n" in flags else "\n")
        return unescape(text) if "e" in flags else text
    if command.program == "printf" and args and not is_option(args[0]):
        pieces = re.split(r"%[-\d.]{0,9}[sdb]", unescape(args[0]))
        values, slots = args[1:], len(pieces) - 1
        if not slots:
            return pieces[0]
        values += [""] * (-len(values) % slots if values else slots)
        if len(args[0]) * (len(values) // slots) > 1_000_000:
            return None
        filled = (pieces[0] * (n % slots == 0) + value + pieces[n % slots + 1] for n, value in enumerate(values))
        return "".join(filled)
    return None


def outcome_of(index: int, command: Command, words: Sequence[Word], state: Knowledge) -> Endings:
    program = command.program.lower()
    plain = ran(index, state)
    if program == "false":
        return replace(plain, ok=None)
    if program in ("[", "[[", "test"):
        return _tested(plain, [word for word in words[1:] if word.text not in ("]", "]]")])
    after = _state_after(program, words[1:], state)
    outcome = plain if after is state else replace(plain, ok=ran(index, after).ok)
    opens_file = any(not redirect.target.startswith(("&", "/dev/")) for redirect in command.redirects)
    return replace(outcome, bad=None, blames=0) if program in _CANNOT_FAIL and not opens_file else outcome


def _state_after(program: str, words: Sequence[Word], state: Knowledge) -> Knowledge:
    operands = [word for word in words if not is_option(word.text)]
    if program in _CHANGES_FOLDER:
        target = operands[0].text if operands else "~"
        cwd = state.previous_cwd if target == "-" else join_folder(state.cwd, target)
        pushed = (*state.pushed, state.cwd) if program.startswith("push") else state.pushed
        return replace(state, cwd=cwd, previous_cwd=state.cwd, pushed=pushed)
    if program in ("popd", "pop-location") and state.pushed:
        return replace(state, cwd=state.pushed[-1], pushed=state.pushed[:-1])
    if program == "set":
        return replace(state, options=shell_options([word.text for word in words], state.options))
    return _with_variables(program, operands, state)


def _with_variables(program: str, operands: list[Word], state: Knowledge) -> Knowledge:
    if program in ("unset", "read"):
        gone = {word.text for word in operands}
        variables = {name: value for name, value in state.variables.items() if name not in gone}
        env = tuple(entry for entry in state.env if entry.partition("=")[0] not in gone)
        return replace(state, variables=variables, env=env)
    if program in _DECLARES:
        assigned = [word for word in operands[:100] if ASSIGNMENT.match(word.text)]
        for word in assigned:
            state = assign(state, word)
        if program == "export":
            return replace(state, env=(*state.env, *(word.text for word in assigned)))
    return state


def assign(state: Knowledge, assignment: Word) -> Knowledge:
    name, _, value = assignment.text.partition("=")
    if name.endswith("+"):
        return state.assign(name[:-1], None)
    is_code = assignment.status is not None and re.fullmatch(r"\$(?:\w+|\?|\{[^{}]*\})", value)
    if assignment.literal or is_code:
        return state.assign(name, replace(assignment, text=value))
    return state.assign(name, None)


def _tested(outcome: Endings, words: Sequence[Word]) -> Endings:
    """`[ $? -eq 0 ]` passes on what that exit code proves."""
    if len(words) != 3 or words[2].text != "0" or not (status := words[0].status) or not (outcome.ok and outcome.bad):
        return outcome
    ok, bad = outcome.ok, outcome.bad
    if words[1].text in ("-eq", "=", "=="):
        ok = replace(ok, succeeded=ok.succeeded | status.proves)
        return replace(outcome, ok=ok, bad=replace(bad, failed=status.blames), blames=outcome.blames | status.blames)
    if words[1].text in ("-ne", "!=", "-gt"):
        bad = replace(bad, succeeded=bad.succeeded | status.proves)
        return replace(outcome, ok=replace(ok, failed=status.blames), bad=bad)
    return outcome
