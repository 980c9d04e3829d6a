"""Prints the reference of commands, from the command line's own help. `make docs` saves it."""

import inspect
import re
from collections.abc import Iterator

import click

from sayso.cli import VERBS, main

OPENING = """# Commands

<!-- Written by `make docs`. Change the command's own help instead. -->

Commands exit 0 for yes, 1 for no, and 2 for could not tell or refused. `--json` prints [JSON](formats.md#--json)."""


def described(command: click.Command, name: str) -> Iterator[str]:
    context = click.Context(command, info_name=name)
    options = [each for each in command.params if isinstance(each, click.Option) and not each.hidden]
    group = command if isinstance(command, click.Group) else None
    if group is None or group.invoke_without_command:
        operands = [each for each in command.collect_usage_pieces(context) if each != "[OPTIONS]" and not group]
        as_json = ["[--json]" for each in options if "--json" in each.opts]
        yield f"### `{' '.join((name, *as_json, *operands))}`"
        for paragraph in inspect.cleandoc(command.help or "").split("\n\n"):
            yield f"```sh\n{inspect.cleandoc(paragraph[1:])}\n```" if paragraph.startswith("\b") else paragraph
        if rows := [row(each, context) for each in options if "--json" not in each.opts]:
            yield "\n".join(rows)
    for verb, member in sorted(group.commands.items()) if group else ():
        yield from described(member, f"{name} {verb}")


def row(option: click.Option, context: click.Context) -> str:
    flags, meaning = option.get_help_record(context) or ("", "")
    return f"- `{flags}`: " + re.sub(r" +\[[^]]*<[^]]*\]$", "", meaning).replace("  [", " [")


def page() -> str:
    parts = [OPENING]
    for title, verbs in VERBS.items():
        parts.append(f"## {title}")
        for verb in verbs:
            command = main.get_command(click.Context(main), verb)
            assert command
            parts += described(command, f"sayso {verb}")
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    print(page(), end="")
