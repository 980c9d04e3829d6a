"""Reads the value that follows a secret's name, and tells a secret from what only stands in for one."""

import re
from string import ascii_lowercase, ascii_uppercase
from typing import NamedTuple

from sayso.store.secrets.patterns import Pattern

Span = tuple[int, int]

# Scans read a copy of the same length in which case is gone, `:` is `=`, and what may close a name is a space.
FOLD = bytes.maketrans(f"{ascii_uppercase}:\"'\\]\t*`".encode(), f"{ascii_lowercase}=       ".encode())

_QUOTED = Pattern(
    rb"""[bruf]?(?:
        (?P<escape>\\{1,7})["'](?P<escaped>(?:(?!(?P=escape)["'])[^\n]){0,4096}+)(?P=escape)["']  # JSON within JSON
      | "{3}(?P<long>[^"]++)"{3}
      | "(?P<double>(?:[^"\\\n]|\\.)*+)"
      | '(?P<single>[^'\n]*+)'
      | `(?P<back>[^`\s]*+)`
    )""",
    re.VERBOSE,
)
# A bare word ends where a shell, a query string or an escaped line break would end it.
_BARE_UNIT = rb"""(?:[^\s"'`;|<>&,\\]|[&,](?!&|\s|\Z|[\w.-]{1,40}=)|\\(?![nrt"'\\\s]))"""
_BARE_HEAD = Pattern(rb"""\\*+["']?+(%b{1,200}+)""" % _BARE_UNIT)
_OPEN_BRACKET = Pattern(rb"[(\[]\w++\Z")
_BARE_REST = Pattern(_BARE_UNIT + rb"*+")

_PLACEHOLDER = Pattern(
    rb"""\$(?:[{(]|env:|\d\Z|[A-Z_][A-Z0-9_]*+(?![a-z!@\#])|[A-Za-z_]++(?![\d!@\#]))  # $VAR, ${VAR}, $(command)
      | \\\$ | <[^<>]*+> | \{\{ | \#?\{[\w.\[\]()]*+(?:\}|\Z) | %\w++% | %(?:\(\w++\))?[sdvq]\Z
      | \[?(?i:redacted)\]?\Z | \[REDACTED\]
      | [\w-]{0,16}(?:\.\.\.|\xe2\x80\xa6|\*{3,}+)\Z | [xX]{3,}+\Z | [^\w\x80-\xff]*+\Z""",
    re.VERBOSE,
)
_PATH = Pattern(
    rb"""(?:~|\.\.?)[/\\] | [A-Za-z]:[/\\] | /(?:Users|Library|Volumes|[a-z_.][a-z_.\d-]*+)(?:/[^+=]*+)?\Z
      | [\w./-]{1,200}\.(?:pem|key|crt|pub|p12|json|ya?ml|toml|txt|env|md|py|[jt]sx?|go|rs)(?::\d++)*+\Z""",
    re.VERBOSE,
)
_CONSTANT = Pattern(rb"true|false|none|null|nil|undefined|yes|no|on|off|-?\d{1,3}|[\d.]{1,8}(?:%|m?s)", re.IGNORECASE)
_WORDS = Pattern(rb"(?:[A-Z]?[a-z]{2,}+|[A-Z]{2,}+(?![a-z])|[_./-]|(?<![\da-f])\d{1,4}+(?!\d))++")
# Words with a digit that are no secret: sizes, versions, times, and the names of types and algorithms.
_TECHNICAL = Pattern(
    rb"""v?\d[\d.,:]*+[a-z%]{0,5}\Z | v?\d++\.\d++\.\d | .*?[(\[{<`] | -
      | (?:base|sha|aes|utf|u?int|u?uid|argon|oauth|md|ed|[rhep]s|rsa|pbkdf|x|bytes|float|[iuf]|rfc|iso|http|ipv)
        -?\d{1,5}+[a-z_-]*+\Z""",
    re.VERBOSE | re.IGNORECASE,
)
_ODD = Pattern(rb"(?=.*?[A-Za-z])(?=.*?(?:\d|\w[!@#$%^&*]\w))[!-~]{6,}+")
_QUALITY = Pattern(
    rb"""[a-z]+(?:ed|ing|al|ble|ive|ous|ly|ful|less|ent|ect|en|id) | wrong|right|empty|blank|weak|strong|long|short|set
    |unset|gone|fine|good|bad|safe|secure|insecure|null|sent|kept|read|lost|here|there|below|above|too|now|still|old|new
    |stale|plain|plaintext|secret|private|public|random|unique|mandatory|unknown|reset|not|the|that|this|ok|okay|ready""",
    re.VERBOSE,
)


class Value(NamedTuple):
    start: int
    end: int
    text: bytes  # for a very long bare word, only its beginning
    quoted: bool


def value_at(data: bytes, position: int) -> Value | None:
    if quoted := _QUOTED.match(data, position):
        group = quoted.lastgroup or 0
        # In `input("Password: ")` the quote closes a string, and what follows is code.
        if quoted[group].startswith((b" ", b")", b",", b";")):
            return None
        # Backticks are mostly Markdown around a name, so what they hold is weighed as a bare word.
        return Value(*quoted.span(group), quoted[group], group != "back")
    if not data.startswith(b'"+', position) and (bare := _BARE_HEAD.match(data, position)):  # `"KEY="+name`
        text = bare[1] if bare[1].endswith(b"...") else bare[1].rstrip(b".,:)]}")
        if text != bare[1] and _OPEN_BRACKET.search(text):  # so the first closer is the value's, not the sentence's
            text = bare[1][: len(text) + 1]
        return Value(bare.start(1), bare.start(1) + len(text), text, False)
    return None


def span_of(data: bytes, value: Value) -> Span:
    """All of the value. Only a secret is read to its end, which keeps the search linear."""
    rest = None if value.quoted or len(value.text) < 190 else _BARE_REST.match(data, value.end)
    return value.start, rest.end() if rest else value.end


def is_stand_in(text: bytes) -> bool:
    """A placeholder, a path or a constant such as `null`."""
    return bool(_PLACEHOLDER.match(text) or _PATH.match(text) or _CONSTANT.fullmatch(text))


def is_odd(text: bytes) -> bool:
    """Like a password, and unlike any word of prose or code: letters mixed with digits or signs."""
    return bool(_ODD.fullmatch(text[:200])) and not _TECHNICAL.match(text[:200])


def is_quality(text: bytes) -> bool:
    """A word that says what a secret is like, such as `required`."""
    return bool(_QUALITY.fullmatch(text))


def looks_generated(text: bytes) -> bool:
    """Long enough for a credential, and not made of words."""
    if len(text) < 8 or b" " in text or not text.isascii():
        return False
    if len(text) >= 12 and text.isalnum() and sum(map(text.count, b"0123456789")) >= 3:
        return True
    if len(text) >= 20 and text.isalpha() and text.islower():
        return True
    return not _WORDS.fullmatch(text)
