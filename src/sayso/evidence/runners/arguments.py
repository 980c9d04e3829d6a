"""Sorts a command's arguments by what the options of its row say about them."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from sayso.evidence.runners.rows import Flags

_EFFECTS = ("paths", "filters", "excludes", "scripts", "no_tests", "idle", "rewrites", "read_only", "exit_zero")


class Argument(NamedTuple):
    effect: str  # a field of `Flags`, `operand`, or empty for an option that changes nothing
    name: str
    value: str
    written: str
    end: int  # where the next argument starts


@cache
def _known(options: Flags) -> dict[str, tuple[str, bool]]:
    """Each option's effect, and whether it takes a value."""
    known = dict.fromkeys(options.values.split(), ("", True))
    for effect in _EFFECTS:
        known |= {name.rstrip("="): (effect, name.endswith("=")) for name in getattr(options, effect).split()}
    return known


def read_arguments(words: Sequence[str], options: Flags) -> Iterator[Argument]:
    known = _known(options)
    at = 0
    while at < len(words):
        word = words[at]
        at += 1
        name, equals, value = word.partition("=")
        if name not in known and not word.startswith("-"):
            yield Argument("operand", "", word, word, at)
            continue
        if options.clusters and name not in known and not word.startswith("--"):
            flags, name, value = _uncluster(word, known)
            yield from (Argument(known[flag][0], flag, "", flag, at) for flag in flags)
            word, equals = name + value, value
        effect, takes_value = known.get(name, ("", False))
        if takes_value and not equals and at < len(words) and not words[at].startswith("--"):
            value = words[at]
            word = f'{word} "{value}"' if " " in value else f"{word} {value}"
            at += 1
        if not takes_value and value.lower() == "false":
            effect = ""
        yield Argument(effect, name, value, word, at)


def _uncluster(word: str, known: dict[str, tuple[str, bool]]) -> tuple[list[str], str, str]:
    """The known flags in `-xvkfoo`, then the option that takes a value and as much of the value as is attached."""
    flags: list[str] = []
    for at, letter in enumerate(word[1:], start=2):
        name = f"-{letter}"
        if name in known:
            if known[name][1]:
                return flags, name, word[at:]
            flags.append(name)
    return flags, "", ""
