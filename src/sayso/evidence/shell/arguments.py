"""Splits a program's arguments into options and operands, in any order and spelling."""

from collections.abc import Collection, Sequence

from msgspec import Struct


def names(text: str) -> frozenset[str]:
    """A set for a table row, written as one string."""
    return frozenset(text.split())


class Arguments(Struct, frozen=True):
    options: tuple[tuple[str, str], ...]  # `-rf` gives `-r` and `-f`; `--to=x` and `--to x` give (`--to`, `x`)
    operands: tuple[str, ...]
    after_dashes: tuple[str, ...] = ()  # those of the operands that follow `--`

    def has(self, *options: str) -> bool:
        return any(name in options for name, _ in self.options)

    def values(self, *options: str) -> tuple[str, ...]:
        return tuple(value for name, value in self.options if name in options)


def split(args: Sequence[str], valued: Collection[str] = ()) -> Arguments:
    """`valued` names the options that take a value."""
    options: list[tuple[str, str]] = []
    operands: list[str] = []
    position = 0
    while position < len(args):
        arg = args[position]
        if arg == "--":
            rest = tuple(args[position + 1 :])
            return Arguments(tuple(options), (*operands, *rest), rest)
        if is_option(arg):
            found, position = read_option(args, position, valued)
            options += found
        else:
            operands.append(arg)
            position += 1
    return Arguments(tuple(options), tuple(operands))


def is_option(arg: str) -> bool:
    return len(arg) > 1 and arg[0] == "-"


def read_option(args: Sequence[str], position: int, valued: Collection[str]) -> tuple[list[tuple[str, str]], int]:
    """The options in the word at `position`, and the position of the next word that is not their value."""
    arg = args[position]
    following = args[position + 1] if position + 1 < len(args) else ""
    if arg in valued:
        return [(arg, following)], position + 2
    if arg.startswith("--"):
        name, _, value = arg.partition("=")
        return [(name, value)], position + 1
    found: list[tuple[str, str]] = []
    for place, letter in enumerate(arg[1:20].partition(".")[0] or arg[1], 2):  # `-i.bak` is one option
        if f"-{letter}" in valued:
            attached = arg[place:]
            return [*found, (f"-{letter}", attached or following)], position + (1 if attached else 2)
        found.append((f"-{letter}", ""))
    return found, position + 1
