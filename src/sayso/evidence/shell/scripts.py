"""Programs written on the command line itself, and the files that they write."""

import re
from itertools import islice

from msgspec import Struct

from sayso.evidence.shell.arguments import split
from sayso.evidence.shell.line import Command
from sayso.evidence.shell.wrappers import SHELLS, is_python

_SOURCE_OPTIONS = {"python": ("-c",), "php": ("-r",), "perl": ("-e", "-E"), "ruby": ("-e",)} | dict.fromkeys(
    ("node", "bun", "tsx", "ts-node", "deno"), ("-e", "--eval", "-p", "--print")
)
_SCRIPT = re.compile(r"\.(?:py|[cm]?[jt]s|rb|pl|php|sh|bash)$|^\..*\.ps1$|^(?:\./)?(?:scripts?|tools|hack)/")
_THE_PRODUCT = re.compile(r"(?:^|/)(?:src|dist|lib|node_modules)/")
_STRING = r"""r?(?:'[^'\n]{1,300}+'|"[^"\n]{1,300}+")"""
_PATH = rf"(?:(?:pathlib\.)?Path\(\s*+{_STRING}\s*+\)|{_STRING}|\b[A-Za-z_]\w{{0,60}}+)"
# Each call is found whether or not its path is plain; `path` is set only where it is.
_FIRST = rf"\(\s*+(?:(?P<path>{_PATH})\s*+(?=[,)]))?"
_MODE = r"""(?:mode\s*+=\s*+)?['"](?:[wax][bt+]{0,2}|r[bt]?\+)['"]"""
_RECEIVER = rf"(?:(?<![\w.])(?P<path>{_PATH}))?"
_WRITES = tuple(
    re.compile(pattern)
    for pattern in (
        rf"\bopen{_FIRST}(?:[^()\n]|\([^()\n]{{0,200}}+\)){{0,200}}?,\s*+{_MODE}",
        rf"{_RECEIVER}\.(?:write_text\(|write_bytes\(|open\({_MODE})",
        rf"(?:\b(?:(?:write|append)(?:Text)?File(?:Sync)?|createWriteStream|Bun\.write|File\.write|file_put_contents)"
        rf"|\.to_csv|\.savefig){_FIRST}",
        r"\b(?:shutil\.(?:copy\w{0,4}|move)|os\.(?:rename|replace)|(?:rename|copyFile|cp)Sync)\((?P<path>(?!))?",
    )
)
_DELETES = (
    re.compile(rf"\b(?:os\.(?:remove|unlink|rmdir)|rmtree|(?:unlink|rm|rmdir)Sync|fs\.rm|FileUtils\.rm_rf?){_FIRST}"),
    re.compile(rf"{_RECEIVER}\.unlink\((?=\)|missing_ok)"),
)
_BINDING = re.compile(rf"\b(?P<name>[A-Za-z_]\w{{0,60}}+)\s*+=(?!=)\s*+(?:(?P<path>{_PATH})[ \t]*+(?=[;\n#]|\Z))?")
_SHELLS_OUT = re.compile(
    r"""(?<!['"])\b(?:system|popen|execSync|shell_exec|subprocess\.\w{1,20}+)\(\s*+"""
    r"""(?:(?P<line>'[^'\n]*+'|"[^"\n]*+")|\[(?P<words>[^][\n]*+)\])"""
)


class Touched(Struct, frozen=True):
    writes: tuple[str, ...]
    deletes: tuple[str, ...]
    computed: bool  # it also writes or deletes a path that it works out


def language_of(command: Command) -> str:
    """The interpreter's name, or nothing if the program is not one."""
    name = "python" if is_python(command.program) else command.program
    return name if name in _SOURCE_OPTIONS else ""


def inline_source(command: Command) -> str:
    """The program that an interpreter is given as an argument or a heredoc."""
    options = _SOURCE_OPTIONS.get(language_of(command))
    if not options:
        return ""
    given = split(command.argv[1:], options)
    reads_stdin = given.operands[:1] in ((), ("-",))
    return "\n".join(given.values(*options)) or (command.stdin if reads_stdin else "")


def script_file(command: Command) -> str:
    """The file of the program that it runs, if that is a script."""
    operands = split(command.argv[1:], ()).operands
    if language_of(command) or command.program in SHELLS:
        name = next((each for each in operands[:2] if each != "run"), "")
    else:
        name = command.argv[0] if command.argv else ""
    return name if _SCRIPT.search(name) and not _THE_PRODUCT.search(name) and not inline_source(command) else ""


def shell_lines(command: Command) -> list[str]:
    """The first few commands that an inline program spells out and runs."""
    calls = islice(_SHELLS_OUT.finditer(inline_source(command)), 10)
    return [call["line"][1:-1] if call["line"] else call["words"].replace(",", " ") for call in calls]


def touched_by(source: str) -> Touched:
    calls = [
        (call.start(), kind, call["path"])
        for kind, patterns in (("write", _WRITES), ("delete", _DELETES))
        for pattern in patterns
        for call in pattern.finditer(source)
    ]
    bindings = (
        [(found.start(), f"={found['name']}", found["path"]) for found in _BINDING.finditer(source)] if calls else []
    )
    paths: dict[str, list[str | None]] = {"write": [], "delete": []}
    known: dict[str, str | None] = {}
    for _, kind, expression in sorted(calls + bindings, key=lambda event: event[0]):
        literal = re.search(r"""['"](.*)['"]""", expression or "")
        path = literal[1] if literal else known.get(expression or "")
        if kind in paths:
            paths[kind].append(path)
        else:
            known[kind[1:]] = path
    writes, deletes = (tuple(path for path in paths[kind] if path) for kind in ("write", "delete"))
    return Touched(writes, deletes, None in paths["write"] + paths["delete"])
