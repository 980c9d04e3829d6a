"""Where a text has a name that promises a secret, with something after it that could lead to the value."""

import re

from sayso.store.secrets import named
from sayso.store.secrets.patterns import Pattern

CUES = (b"pass", b"secret", b"token", b"key", b"salt", b"pw")
_OTHER_WORDS = {b"pass": rb"(?!ed|es|ing)", b"token": rb"(?!s)", b"key": rb"(?!s)"}
# The rest of the name, unless a plain word of a sentence or a mark that joins nothing follows it. In a table's header,
# a semicolon or a comma does join.
_GOES_ON = rb"""(?:[\w-]|\.(?=\w)){0,40}+
    (?![).\[/] | ;(?!["\w]) | ,\ (?![\w\ ,]{1,200}+(?<!,)\r?\n)
       | \ (?!(?:is|was|to|as|ist|for|of|on|or|str|string)\ )[a-z]++(?:[,.)]|\ (?!--)))"""
_SCANS = {cue: Pattern(cue + _OTHER_WORDS.get(cue, b"") + _GOES_ON, re.VERBOSE) for cue in CUES}
_NAME_BACKWARDS = Pattern(rb"(?:(?i:yek (?:ipa|ssecca|terces|esnecil|ym|ruo))\b|[\w.-]*+)")

Mention = tuple[int, bytes]  # where the name ends, and the name


def find(data: bytes, lowered: bytes, cues: set[bytes]) -> list[Mention]:
    """In the order of the text."""
    found = []
    for end in sorted({each.end() for cue in cues.intersection(CUES) for each in _SCANS[cue].finditer(lowered)}):
        backwards = _NAME_BACKWARDS.match(data[max(end - 100, 0) : end][::-1])
        if backwards and named.holds(name := backwards[0][::-1]) is not named.Holds.NOTHING:
            found.append((end, name))
    return found
