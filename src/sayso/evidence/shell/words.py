"""Turns a word as written into the arguments that a program gets, as far as the line itself says."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from tree_sitter import Node

from sayso.evidence.shell.flow import Knowledge, Word
from sayso.evidence.shell.syntax import Heredoc, Script

MAX_WORD = 1_000_000
_MAX_BRACE_WORDS = 64

_SUBSTITUTIONS = ("command_substitution", "process_substitution")
_VARIABLES = ("simple_expansion", "expansion")
_VARIABLE = re.compile(r"\$\{?(\w+|[?@*])(?:\[(-?\d{1,3}|[@*])\])?(?::?[-?=][^}]*)?\}?")
_WINDOWS_PATH = re.compile(r"(?:[A-Za-z]:|\.\.?|[\w.-]{2,})\\[\w.]")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\\": "\\", "'": "'", '"': '"'}
_BRACES = re.compile(r"\{([^{},]*+(?:,[^{},]*+)++)\}")
_IN_HEREDOC = re.compile(
    r"\\(?P<escaped>[$`\\])|`(?P<ticks>[^`]++)`|\$\((?!\()(?P<script>(?:[^()]++|\([^()]*+\))++)\)|\$\w+|\$\{\w+\}"
)


def unescape(text: str) -> str:
    """Backslash escapes, as `$'...'` and `printf` read them."""
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[0]), text)


@dataclass(slots=True)
class Expander:
    script: Script
    state: Knowledge
    # Follows the commands of a substitution, given as a node or as text, and returns their output if it is known.
    substitute: Callable[[Node | str], str | None]

    def arguments(self, node: Node) -> list[Word]:
        word = self.word(node)
        if node.type in _VARIABLES and word.literal:
            return [Word(part) for part in word.text.split()]
        if node.type == "concatenation" and any(self.script.text(child) == "{" for child in node.children):
            return [Word(text, literal=word.literal) for text in _expand_braces(word.text)]
        return [word]

    def word(self, node: Node) -> Word:
        text = self.script.text(node)
        kind = node.type
        if kind == "raw_string":
            return Word(text[1:-1])
        if kind == "ansi_c_string":
            return Word(unescape(text[2:-1]))
        if kind == "string":
            return self._joined(node, node.start_byte + 1, node.end_byte - 1, _in_quotes)
        if kind in ("concatenation", "command_name", "variable_assignment"):
            return self._joined(node, node.start_byte, node.end_byte, _bare)
        if not node.child_count:
            return Word(_bare(text))
        text = text.lstrip()  # inside quotes, the node takes in the space before it
        if kind in _SUBSTITUTIONS:
            output = self.substitute(node)
            known = output is not None and kind == "command_substitution"
            return Word((output or "").rstrip("\n")) if known else Word(text, literal=False)
        self._follow_substitutions(node)
        return self._variable(text) if kind in _VARIABLES else Word(text, literal=False)

    def heredoc(self, heredoc: Heredoc) -> str:
        def expand(found: re.Match[str]) -> str:
            if found["escaped"]:
                return found["escaped"]
            if script := found["ticks"] or found["script"]:
                self.substitute(script)
                return found[0]
            value = self._variable(found[0]).text
            return value if len(value) < 1000 else found[0]

        return _IN_HEREDOC.sub(expand, heredoc.body) if heredoc.expands else heredoc.body

    def _joined(self, node: Node, start: int, end: int, plain: Callable[[str], str]) -> Word:
        source = self.script.source
        parts: list[Word] = []
        size = 0
        for child in node.named_children:
            if child.type in ("string_content", "word", "number", "variable_name"):
                continue
            written = self.script.text(child)
            part = self.word(child)
            size += len(part.text)
            if size > MAX_WORD:  # a variable doubled again and again
                part = Word(written, literal=False)
            parts += Word(plain(source[start : child.end_byte - len(written.lstrip())])), part
            start = child.end_byte
        parts.append(Word(plain(source[start:end])))
        status = next((part.status for part in parts if part.status), None)
        return Word("".join(part.text for part in parts), status, all(part.literal for part in parts))

    def _variable(self, text: str) -> Word:
        found = _VARIABLE.fullmatch(text)
        name, index = found.groups() if found else ("", None)
        if name == "?":
            return Word(text, self.state.status, False)
        if name in ("PIPESTATUS", "pipestatus"):
            place = int(index) if index and index not in "@*" else 0
            place -= name == "pipestatus" and place > 0  # zsh counts from 1
            stages = self.state.pipe_status
            return Word(text, stages[place] if -len(stages) <= place < len(stages) else None, False)
        value = None if index else self.state.variables.get(name)
        return value if value and value.literal else Word(text, value.status if value else None, False)

    def _follow_substitutions(self, node: Node) -> None:
        pending = node.named_children[::-1]
        while pending:
            child = pending.pop()
            if child.type in _SUBSTITUTIONS:
                self.substitute(child)
            else:
                pending += child.named_children[::-1]


def _bare(text: str) -> str:
    if "\\" not in text or _WINDOWS_PATH.match(text):
        return text
    return re.sub(r"\\\n|\\(.)", r"\1", text)


def _in_quotes(text: str) -> str:
    return re.sub(r'\\\n|\\([$`"\\])', r"\1", text) if "\\" in text else text


def _expand_braces(text: str) -> list[str]:
    done: list[str] = []
    pending = [text]
    while pending:
        word = pending.pop()
        if braces := _BRACES.search(word):
            choices = braces[1].split(",")
            if len(done) + len(pending) + len(choices) > _MAX_BRACE_WORDS:
                return [text]
            pending += [word[: braces.start()] + choice + word[braces.end() :] for choice in reversed(choices)]
        else:
            done.append(word)
    return done
