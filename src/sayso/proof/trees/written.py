"""Which tests a change writes or rewrites, going by the source."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from msgspec import Struct

from sayso.evidence import source
from sayso.evidence.source import Role
from sayso.proof.trees.blocks import block, lines_of

_EXAMPLES = {
    "python": re.compile(r"^[ \t]*>>> .*(?:\n[ \t]*[^\s\"'].*)*", re.MULTILINE),
    "rust": re.compile(r"^[ \t]*//[/!] ?```.*\n(?:[ \t]*//[/!](?! ?```).*\n)*[ \t]*//[/!] ?```", re.MULTILINE),
    "javascript": re.compile(r"import\.meta\.vitest(?s:.*)"),
    "zig": re.compile(r"^test .*\n(?:[ \t].*\n|\n)*", re.MULTILINE),
}


class WrittenTest(Struct, frozen=True):
    path: str
    name: str
    is_new: bool

    def is_named_in(self, reported: str) -> bool:
        """Runners put a file, a class or a suite in front of the name, and parameters after it."""
        return bool(re.search(rf"(?:^|[\s.:/]){re.escape(self.name)}(?:$|[\[/(]|::)", reported))


def written_tests(path: str, before: str, after: str) -> tuple[list[WrittenTest], bool]:
    """The new and changed tests of a file, and whether anything else in it was added or changed."""
    if source.role(path) is Role.DOCS or not source.language(path):
        return [], before != after
    (old, old_rest), (new, new_rest) = _bodies(path, before), _bodies(path, after)
    found = []
    for name, bodies in new.items():
        rewritten = [body for body in bodies if body not in old.get(name, ())]
        known = {source.tokens(path, body) for body in old.get(name, ())} if rewritten else set()
        if any(source.tokens(path, body) not in known for body in rewritten):
            found.append(WrittenTest(path, name, len(bodies) > len(old.get(name, ()))))
    return found, not _is_within(source.tokens(path, new_rest), source.tokens(path, old_rest))


def embedded_tests_differ(path: str, before: str, after: str) -> bool:
    """Examples in documentation and the like, which cannot be parted from the code around them."""
    pattern = _EXAMPLES.get(source.language(path))
    return bool(pattern and "".join(pattern.findall(before)).split() != "".join(pattern.findall(after)).split())


def _bodies(path: str, text: str) -> tuple[dict[str, list[str]], str]:
    """The text of each test by its name, and what is left of the file."""
    lines = lines_of(text)
    bodies, taken, start = defaultdict(list), set[int](), 0
    for name in source.tests_in(path, text):
        word = re.compile(
            rf"(?:\b(?:def|fn|func|fun|void|function|Task) (?:\([^)]*\) )?|[\"'`]){re.escape(name)}(?!\w)"
        )
        at = next((at for at in range(start, len(lines)) if name in lines[at] and word.search(lines[at])), None)
        if at is not None:
            # What lies inside another test has had its brackets checked with that one.
            span, start = block(path, lines, at, checked=at not in taken), at + 1
            bodies[name].append("".join(lines[span.start : span.stop]).rstrip())
            taken.update(span)
    return bodies, "".join(line for at, line in enumerate(lines) if at not in taken)


def _is_within(part: Iterable[str], whole: Sequence[str]) -> bool:
    """It can be had from `whole` by leaving things out."""
    rest = iter(whole)
    return all(token in rest for token in part)
