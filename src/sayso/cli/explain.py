"""`sayso explain`: how a shell line is read."""

import re
import shlex
from collections.abc import Iterable, Iterator
from pathlib import Path

import click
from msgspec.structs import asdict

from sayso.cli.output import json_option, print_json, warn
from sayso.config import load_settings
from sayso.errors import SaysoError
from sayso.evidence.runners import recognise
from sayso.evidence.shell.effects import effect
from sayso.evidence.shell.line import Command, Line
from sayso.evidence.shell.parse import parse
from sayso.guard.dangerous import Danger, rules_from
from sayso.model.text import clipped, printable
from sayso.session.guarding.place import danger_in


@click.command(context_settings={"allow_interspersed_args": False})
@json_option
@click.argument("words", metavar="-- COMMAND", nargs=-1)
def command(as_json: bool, words: tuple[str, ...]) -> None:
    """Show how sayso reads a shell line, without running it.

    Put the line in single quotes, so that your own shell leaves its pipes and redirections alone:

    \b
      sayso explain -- 'cd api && uv run pytest -q 2>&1 | tail -5'
      sayso explain -- git push origin +main
    """
    text = words[0] if len(words) == 1 else shlex.join(words)
    if not text.strip():
        raise SaysoError("there is no command to explain; give one, as in: sayso explain -- 'pytest | tail'")
    if re.fullmatch(r"(?=.*\d)[0-9a-f][0-9a-f-]{5,}", text):
        raise SaysoError(f"explain reads a shell line. For a receipt's verdicts and reasons, run: sayso show {text}")
    settings, warnings = load_settings()
    rules, more = rules_from(settings.guard)
    for warning in (*warnings, *more):
        warn(warning)
    line, danger = parse(text), danger_in(text, Path.cwd(), rules)
    if as_json:
        print_json(_as_json(line, danger))
    else:
        click.echo("\n".join(_as_text(line, danger)))


def _as_json(line: Line, danger: Danger | None) -> dict[str, object]:
    return {
        "dangerous": danger is not None,
        "only_copy": bool(danger and danger.only_copy),
        "rule": danger.rule if danger else None,
        "reason": danger.reason if danger else None,
        "safer": danger.safer or None if danger else None,
        "problem": line.problem or None,
        "commands": [_command_as_json(each) for each in line.commands],
    }


def _command_as_json(each: Command) -> dict[str, object]:
    fields, invocation, changes = asdict(each), recognise(each), effect(each)
    shown = ("argv", "program", "wrappers", "cwd", "remote", "piped_to", "proved_by_zero", "may_set_exit")
    return {name: fields[name] for name in shown} | {
        "runner": invocation.runner if invocation else None,
        "purposes": invocation.purposes if invocation else (),
        "effect": {name: value for name, value in asdict(changes).items() if name != "text"},
    }


def _as_text(line: Line, danger: Danger | None) -> Iterator[str]:
    for number, each in enumerate(line.commands, 1):
        words = (shlex.quote(word) if not word or set(word) & set(" \t\n") else word for word in each.argv)
        yield click.style(f"{number:>2}  {_short(' '.join(words))}", bold=True)
        yield from (f"    {label:<10} {_short(value)}" for label, value in _facts(each, line) if value)
    if line.commands:
        yield ""
    if line.problem:
        yield click.style(f"Not read in full: {line.problem}.", fg="yellow")
    if danger:
        yield (
            click.style("Dangerous", fg="red", bold=True) + f" ({printable(danger.rule)}): {_short(danger.reason, 400)}"
        )
        if danger.safer:
            yield f"Safer: {printable(danger.safer)}"
        if danger.only_copy:
            yield "By default you are asked first, unless the agent made all of that in the same turn."
    else:
        yield "No rule finds danger in what could be read." if line.problem else "No rule finds it dangerous."


def _facts(each: Command, line: Line) -> Iterator[tuple[str, str]]:
    changes = effect(each)
    yield "through", ", ".join(each.wrappers)
    yield "on", each.remote
    yield "in", each.cwd
    if invocation := recognise(each):
        yield "runner", f"{invocation.runner} ({', '.join(invocation.purposes) or 'could be anything'})"
        yield "limited to", " ".join((*invocation.paths, *invocation.filters, *invocation.excludes))
    if each.after_failure:
        yield "runs if", f"{_numbers(each.after_failure, ' or ')} failed"
    elif each.after_success and not each.always_runs:
        yield "runs if", f"{_numbers(each.after_success, ' and ')} succeeded"
    yield "exit code", "" if line.problem else _exit_code(each, line)
    yield "reads", ", ".join(changes.reads)
    yield (
        "writes",
        ", ".join((*changes.writes, *changes.folders, *["files that it does not name"] * changes.writes_unknown)),
    )
    yield "deletes", ", ".join(changes.deletes)
    yield "reaches", ", ".join(changes.hosts)


def _exit_code(each: Command, line: Line) -> str:
    shown_by = [
        n
        for n, other in enumerate(line.commands)
        if other.status_of is not None and line.commands[other.status_of] is each
    ]
    if each.proved_by_zero:
        return "counts: if the line exits 0, this succeeded"
    if shown_by:
        return f"shown by {_numbers(shown_by, ' and ')}"
    if each.may_set_exit:
        return "may fail the line, but an exit code of 0 does not show that this succeeded"
    if each.background:
        return "not seen: it runs in the background"
    return "not seen" if each.piped_to is None else f"hidden by the pipe into {each.piped_to + 1}"


def _numbers(places: Iterable[int], joiner: str) -> str:
    return joiner.join(str(place + 1) for place in places)


def _short(text: str, limit: int = 110) -> str:
    return clipped(printable(text).replace("\n", "\\n"), limit, "...")
