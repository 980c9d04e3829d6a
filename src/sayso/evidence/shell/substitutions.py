"""What the script of a `sed -i` or `perl -pi` takes out of a file and puts in."""

import re

_SUBSTITUTE = re.compile(
    r"(?<![A-Za-z])s([/|#@,:!~])((?:\\.|(?!\1)[^\\\n]){0,2000}+)\1((?:\\.|(?!\1)[^\\]){0,9000}+)\1", re.S
)
_INSERT = re.compile(r"(?:^|[\d$/])\s?[aic][\\ ]\s*(.+)", re.DOTALL)
_ONLY_INSERTS = re.compile(r"(?:\d{1,9}|\$) ?[ai][\\ ](?:(?!\\n)[^\n])++")
_ESCAPED = re.compile(r"\\([^\w\n])")
_LINES_AND_FLAGS = re.compile(r"[\d,$;\sg]*")


def substitution(scripts: tuple[str, ...]) -> tuple[str | None, str]:
    """The old text and the new. The old is None unless the scripts only insert or replace plain text."""
    found = [each for script in scripts for each in _SUBSTITUTE.finditer(script)]
    written = [each[3] for each in found] or [each[1] for script in scripts if (each := _INSERT.search(script))]
    plain = all(_LINES_AND_FLAGS.fullmatch(_SUBSTITUTE.sub("", script)) for script in scripts) and all(
        _holds_none(each[2], "\\[*^$") and _holds_none(each[3], "\\&$") for each in found
    )
    inserts = not found and len(scripts) == 1 and _ONLY_INSERTS.fullmatch(scripts[0])
    old = _ESCAPED.sub(r"\1", "\n".join(each[2] for each in found)) if (found and plain) or inserts else None
    return old, _ESCAPED.sub(r"\1", "\n".join(written))


def _holds_none(text: str, special: str) -> bool:
    return set(special).isdisjoint(_ESCAPED.sub("", text))
