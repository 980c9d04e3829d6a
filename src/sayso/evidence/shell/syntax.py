"""The syntax tree of a script, and the one place that knows the quirks of tree-sitter-bash.

The grammar loses its way when a heredoc's line goes on (`<<E 2>&1 | tail`) or holds a second heredoc, joins a line
that starts with a backslash to the one before, and misreads `! { ...; }`, `time (...)` and a bare `==`. So it is
given a copy of the script, of the same length, with those things masked; all text is then taken from the original.
It also hangs a redirection on everything to its left, so that `a && b 2>&1 | c` nests as `(a && b) | c`:
`pipelines` flattens a statement and groups it again.
"""

import re
from dataclasses import dataclass, field

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

MAX_DEPTH = 40
MAX_MARKS = 20_000
MAX_OPERATORS = 5_000  # the grammar takes quadratic time over one long pipe, or a run of misplaced operators
MAX_READS = 100_000  # of a piece each. Where it has lost its way, the grammar reads ahead again from every token

_PIECE = 256  # bytes
_BASH = Language(tree_sitter_bash.language())
_IN_CODE = re.compile(
    r"""(?=[\\'"$\#()<>=\[\]0t!\n;&|`{])  # how each of these starts, which spares trying them all at every letter
      (?:(?P<escape>\\[^\n])
      | (?P<quoted>'[^']*+'|\$'(?:[^'\\]++|\\.)*+'|(?<![^\s;&|(])\#[^\n]*+|\(\([^()\n]*+\)\)|<<<)
      | (?P<heredoc><<(?P<tabs>-?)[ \t]*+(?P<end>(?:'[^'\n]*+'|"[^"\n]*+"|[^\s;&|<>()'"`])++))
      | (?P<word>(?<!\S)(?:=[=~]|\[(?=\s)|\](?=[\s;&|)]|\Z))|\$(?=[\s;|)]|\Z))
      | (?P<zero>(?<!\S)0(?=[<>])) | (?P<double>\[\[\s[^\n]{0,400}?\s\]\])
      | (?P<time>\btime(?=\s++[({])) | (?P<negation>!\ ++(?=(?:\{|if|for|while|until|case)\s))
      | (?P<open>["(]) | (?P<close>\)) | (?P<newline>\n) | \\\n | [;&|<>`{])""",
    re.VERBOSE | re.DOTALL,
)
_IN_QUOTES = re.compile(r'(?P<escape>\\.)|(?P<open>\$\()|(?P<close>")|(?P<word>\$(?![\w{?@*#!$-]))', re.DOTALL)
_NOT_ASCII = re.compile(r"[^\t\n -~]")
_TRANSPARENT = frozenset({"list", "pipeline", "negated_command", "redirected_statement"})


class PastLimit(Exception):
    """The line is larger or deeper than sayso reads."""


@dataclass(frozen=True, slots=True)
class Heredoc:
    body: str
    expands: bool  # its delimiter is not quoted


@dataclass(frozen=True, slots=True)
class Script:
    source: str
    root: Node
    heredocs: dict[int, Heredoc]  # by the position of the `<<`, which the tree shows as a plain `<`
    negated: set[int]  # where the groups start whose `!` the tree does not show

    def text(self, node: Node) -> str:
        return self.source[node.start_byte : node.end_byte]


@dataclass(slots=True)
class Stage:
    node: Node
    redirects: list[Node] = field(default_factory=list)
    pipes_errors: bool = False  # `|&`


@dataclass(slots=True)
class Pipeline:
    after: str = ""  # `&&`, `||`, or nothing for the first
    negated: bool = False
    stages: list[Stage] = field(default_factory=list)


def read_script(source: str) -> Script:
    masked, heredocs, negated = _mask(source)
    return Script(source, _tree(masked), heredocs, negated)


def _tree(masked: bytearray) -> Node:
    """The limit is on work and not on time, so that a line reads the same on every machine."""
    if len(masked) <= 8 * _PIECE:
        return Parser(_BASH).parse(masked).root_node
    text, reads = bytes(masked), 0

    def read(offset: int, _: object) -> bytes:
        nonlocal reads
        reads += 1
        return text[offset : offset + _PIECE] if reads <= MAX_READS else b""

    root = Parser(_BASH).parse(read).root_node
    if reads > MAX_READS:
        raise PastLimit("a long part of it is not shell syntax that sayso can read")
    return root


def pipelines(statement: Node, script: Script) -> list[Pipeline]:
    found = [Pipeline()]
    pending = [statement]
    while pending:
        node = pending.pop()
        current = found[-1]
        if node.type in _TRANSPARENT:
            pending.extend(reversed(node.children))
        elif node.type in ("&&", "||"):
            found.append(Pipeline(node.type))
        elif node.type == "!":
            current.negated = not current.negated
        elif node.type == "|&" and current.stages:
            current.stages[-1].pipes_errors = True
        elif node.type.endswith("_redirect"):
            if not current.stages:
                current.stages.append(Stage(node))  # `> file` with no command
            current.stages[-1].redirects.append(node)
        elif node.is_named and node.type != "comment":
            current.negated ^= node.start_byte in script.negated
            current.stages.append(Stage(node))
    return [pipeline for pipeline in found if pipeline.stages]


def _mask(source: str) -> tuple[bytearray, dict[int, Heredoc], set[int]]:
    # In ASCII, a node's byte offsets are also its place in `source`.
    masked = bytearray(_NOT_ASCII.sub("_", source), "ascii")
    heredocs: dict[int, Heredoc] = {}
    negated: set[int] = set()
    opened: list[str] = []
    waiting: list[re.Match[str]] = []
    position = marks = operators = 0
    while mark := (_IN_QUOTES if opened and opened[-1] == '"' else _IN_CODE).search(source, position):
        start, position = mark.span()
        marks += 1
        operators += mark[0] in ";&|<>`{()"
        match mark.lastgroup:
            case "escape" | "word":
                masked[start:position] = b"%" * (position - start)
            case "time":
                masked[start:position] = b"    "
            case "zero":
                masked[start] = ord("3")  # the grammar takes no other stream number for an argument
            case "negation":
                masked[start] = ord(" ")
                negated.add(position)
            case "double" if "$(" not in mark[0]:
                masked[start:position] = _as_plain_words(masked[start:position])
            case "double":
                position = start + 2
            case "heredoc":
                masked[start:position] = b"<".ljust(position - start, b"_")
                waiting.append(mark)
            case "open":
                opened.append(mark[0])
            case "close" if opened:
                opened.pop()
            case "newline":
                for operator in waiting:
                    heredocs[operator.start()], end = _heredoc(source, position, operator)
                    masked[position:end] = b" " * (end - position)
                    position = end
                waiting.clear()
        if len(opened) > MAX_DEPTH:
            raise PastLimit(f"it is nested more than {MAX_DEPTH} deep")
        if operators > MAX_OPERATORS:
            raise PastLimit(f"it has more than {MAX_OPERATORS:,} operators")
        if marks > MAX_MARKS:
            raise PastLimit(f"it has more than {MAX_MARKS:,} quotes, operators and lines")
    heredocs.update((operator.start(), Heredoc("", False)) for operator in waiting)
    return masked, heredocs, negated


def _as_plain_words(test: bytearray) -> bytes:
    """`[[ a =~ (b|c) && d ]]` as an ordinary command, since its operators start no other command."""
    return re.sub(rb"[][&|<>()=!~\\#;^]|\$(?![\w{?])", b"%", bytes(test))


def _heredoc(source: str, start: int, operator: re.Match[str]) -> tuple[Heredoc, int]:
    """The body that begins at `start`, and where the script goes on."""
    delimiter = re.sub(r"""['"\\]""", "", operator["end"])
    indent = r"\t*+" if operator["tabs"] else ""
    closing = re.compile(rf"^{indent}{re.escape(delimiter)}(?:\n|\Z|(?=\)))", re.MULTILINE).search(source, start)
    body = source[start : closing.start() if closing else None]
    if operator["tabs"]:
        body = re.sub(r"(?m)^\t+", "", body)
    return Heredoc(body, delimiter == operator["end"]), closing.end() if closing else len(source)
