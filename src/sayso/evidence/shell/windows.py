"""Rewrites a PowerShell or cmd line as the POSIX line that runs the same programs with the same arguments.

This covers lists, pipes, quoting, redirection and `$env:`. Conditions and expressions are left out.
"""

import re
import shlex

from sayso.evidence.shell.wrappers import Dialect

_VERBS = """Get|Set|New|Remove|Copy|Move|Rename|Select|Where|ForEach|Write|Out|Test|Invoke|Start|Stop|Restart|Add|Clear
    |Push|Pop|Format|Measure|Sort|Resolve|Join|Split|Expand|Compress|ConvertTo|ConvertFrom|Import|Export|Tee"""
_QUOTED = re.compile(r"""(?<=[\s=])(@['"]\n).*|'[^']*+'|"(?:[^"\\]++|\\.)*+"|<<.*""", re.DOTALL)
_SIGNS = re.compile(
    rf"(?:^|[;|(&=\n])[ \t]*+(?:(?:{_VERBS})-[A-Z][A-Za-z]++(?![\w.=-])|\$env:\w)|\$LASTEXITCODE|>[ ]?\$null"
    r"|(?:^|;)[ \t]*+\$[A-Za-z]\w*+[ ]=[ ]|\s@''@",
    re.VERBOSE,
)
_OPERATOR = r"(?P<operator>&&|\|\||[|;\n])|(?P<redirect>[12*]?>>?(?:&[12])?)"
_TOKENS = {
    "powershell": re.compile(
        rf"""{_OPERATOR}|(?P<comment>\#[^\n]*+)|(?P<block>[@$]?[({{]|[)}}])|`\n
        |@(?P<quote>['"])\n(?P<here>.*?)(?:\n(?P=quote)@|\Z)
        |(?P<word>(?:'[^']*+'|"(?:[^"`]++|`.)*+"|\$\{{[\w:]++\}}|[^\s|;&(){{}}>'",])++)""",
        re.VERBOSE | re.DOTALL,
    ),
    "cmd": re.compile(rf'{_OPERATOR}|(?P<block>[&()])|(?P<word>(?:"[^"]*+"|[^\s|&()>"])++)'),
}
_BLOCK_START, _BLOCK_END = "case x in x)", ";; esac"  # a block may or may not run
_KEYWORDS = frozenset({"if", "elseif", "else", "foreach", "for", "while", "do", "try", "catch", "finally", "call"})


def is_powershell(text: str) -> bool:
    outside = _QUOTED.sub(lambda quoted: " @''@" if quoted[1] else "''", text)  # a here-string is a sign itself
    return _SIGNS.search(outside) is not None


def as_posix(text: str, dialect: Dialect) -> str:
    pieces: list[str] = []
    words: list[str] = []
    joiner, blocks, previous = "", 0, ""

    def end_command(next_joiner: str) -> None:
        nonlocal joiner
        if command := _command(words):
            pieces.extend((joiner, command))
        if command or (joiner and previous in (")", "}")):
            joiner = next_joiner
        words.clear()

    for token in _TOKENS[dialect].finditer(text):
        match token.lastgroup:
            case "operator" | "block":
                end_command(token[0] if token[0] in ("&&", "||", "|") else ";")
            case "redirect":
                words.append(token[0].replace("*", "&"))
            case "here":
                words.append(shlex.quote(token["here"]))
            case "word":
                words.append(_word(token[0], dialect, first=not words))
        if token[0] in ("{", "@{"):
            pieces.extend((joiner, _BLOCK_START))
            joiner, blocks = "", blocks + 1
        elif token[0] == "}" and blocks:
            pieces.append(_BLOCK_END)
            joiner, blocks = ";", blocks - 1
        previous = token[0]
    end_command(";")
    return " ".join((*pieces, *[_BLOCK_END] * blocks))


def _word(written: str, dialect: Dialect, first: bool) -> str:
    if written.lower() in ("$null", "nul") and not first:
        return "/dev/null"
    if written.upper() in ("$LASTEXITCODE", "%ERRORLEVEL%"):
        return "$?"
    quotes = r'"([^"]*+)"' if dialect == "cmd" else r""""((?:[^"`]++|`.)*+)"|'([^']*+)'"""
    text = re.sub(quotes, lambda quoted: quoted[quoted.lastindex or 0], written)
    return shlex.quote(text.replace('`"', '"').replace("`n", "\n"))


def _command(words: list[str]) -> str:
    """One statement, or nothing if it is an expression that runs no program."""
    plain = [word.strip("'") for word in words[:3]]
    if variable := re.match(r"\$env:(\w+) ?= ?(.*)", " ".join(plain), re.IGNORECASE | re.DOTALL):
        return f"export {variable[1]}={shlex.quote(variable[2])}"
    if plain[1:2] == ["="]:
        words, plain = words[2:], plain[2:]
    while plain and plain[0].lower() in _KEYWORDS:
        words, plain = words[1:], plain[1:]
    if not plain or re.match(r"[$\[-]|\.[A-Za-z]+$|\d+$", plain[0]):
        return ""
    is_text = len(words) == 1 and re.search(r"\s", plain[0]) and not plain[0].lower().endswith(".exe")
    return " ".join(["echo", *words] if is_text else words)
