"""Secrets whose name is joined to the value by something other than `=` or `:`: markup, a pair, a call, a sentence.

At each name that promises a secret, the first row of `JOINS` that fits says where the value is.
The looser the syntax, the more the value itself must look like a secret.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from sayso.store.secrets import named
from sayso.store.secrets.mentions import Mention
from sayso.store.secrets.named import Holds
from sayso.store.secrets.patterns import Pattern
from sayso.store.secrets.values import Span, Value, is_odd, is_quality, looks_generated, span_of, value_at

_ASSIGNS = Pattern(rb"""[\]"'\\]{0,4}+[ \t]*+(?=[=:])""")
_VALUE_FIRST = Pattern(rb"""value"?(?:=|: ?)"([^"\n]++)",?\s++"?(?:name|key)"?(?:=|: ?)"[\w.-]++\Z""")
_NAME_OF_A_THING = Pattern(rb"[/=:\\]|\.[a-z]{1,5}\Z|\A[a-z\d]++(?:[_-][a-z\d]{1,12}+)++\Z")
_LABEL = Pattern(rb"[A-Za-z _-]*(?:pass|secret|token|key)[A-Za-z _.:-]*+", re.IGNORECASE)


def _stated(name: bytes, value: Value) -> bool:
    """The syntax leaves no doubt, so all but a label such as "Enter your password" counts."""
    return not _LABEL.fullmatch(value.text)


def _quoted(name: bytes, value: Value) -> bool:
    return value.quoted and _stated(name, value)


def _unlike_a_word(name: bytes, value: Value) -> bool:
    return looks_generated(value.text) and is_odd(value.text) if name.lower() == b"token" else is_odd(value.text)


def _unlike_a_name(name: bytes, value: Value) -> bool:
    """Nor like a path, a file or `shop-db-v2`."""
    return not value.quoted and _unlike_a_word(name, value) and not _NAME_OF_A_THING.search(value.text)


def _told(name: bytes, value: Value) -> bool:
    return (named.holds(name) is Holds.A_PASSWORD and _quoted(name, value)) or _unlike_a_word(name, value)


def _no_quality(name: bytes, value: Value) -> bool:
    return not is_quality(value.text)


class Join(NamedTuple):
    """Both patterns ignore case."""

    before: bytes  # ends with the name
    after: bytes  # from the name to the value, or with the value as the group `value`
    counts: Callable[[bytes, Value], bool]


_NAME = rb"[\w.-]++"
_PAIRED = rb"""(?:name|key|type)[\\"']*+ *+[=:>] *+[\\"']*+[\w./:-]++"""
_TO_VALUE = rb"""(?=(?s:.){1,80}(?-i:[Vv])alue)(?:(?!name\b|key\W++\w++\W++value|[{}]|\n\W*- )[\s\S]){1,80}?"""
_CONTENT = rb"""\s*+(?:<!\[CDATA\[)?(?P<value>[^<>\s](?:(?!\]\]>)[^<\n]){0,400}+)(?:\]\]>)?\s*+</"""
_LINE_END = rb"""(?=[ \t]*+(?:[\r\n]|\\n|\Z))"""
JOINS = (
    Join(rb"<(?:\w++:)?" + _NAME, rb"(?: [^<>]{0,200}+)?>" + _CONTENT, _stated),
    Join(_PAIRED, rb"""(?:["'][^<>]{0,80}+|</\w++>\s*+<(?:value|string))>""" + _CONTENT, _stated),
    Join(_PAIRED, _TO_VALUE + rb"""value[\\"']*+ *+[=:] *+(?=[\\"'])""", _quoted),
    Join(_PAIRED, _TO_VALUE + rb"""value(?:: ++|=)(?P<value>[^\s"'\\,{]{1,400}+)""" + _LINE_END, _stated),
    Join(_PAIRED, rb",\w{0,12}value=", _stated),
    Join(rb'variable "' + _NAME, rb'" *+\{[^{}]{0,200}?default *+= *+', _quoted),
    Join(rb"""(?:define|set\w*+|put|\w*env|get|header|append|add)\( *+["']""" + _NAME, rb"""["'], *+""", _quoted),
    Join(rb"""env\W{1,6}""" + _NAME, rb"""["'\])]{0,2}+ *+(?:\|\||\?\?|or) *+""", _quoted),
    Join(rb"\$\{" + _NAME, rb""":[-=](?P<value>[^\s{}"']{1,400}+)\}""", _stated),
    Join(rb"(?:\b|\.)(?:(?:set|with)\w++|(?-i:PASSWORD))", rb"\(", _quoted),
    Join(rb"set password", rb" for \S{1,100}+ *+= *+", _quoted),
    Join(b"", rb" (?:&?str|string) *+= *+", _quoted),
    Join(b"", rb"""(?: *+= *+[ne](?=')|(?: [ne]?|\t)(?=\\?["']))(?:'\\'(?='))?""", _told),
    Join(rb"""\bset(?: -\S++)*+ ["'][\w.:/-]++""", rb"""["'] ++""", _quoted),
    Join(
        rb"(?:\bset(?:env|x)?|\benv|config(?: --\w++)?) [\w/:@-]*[_.:][\w./:@-]++",
        rb""" ++(?P<value>[^\s"';&|]{5,400}+)(?= *+(?:[\r\n;&|]|--|\Z))""",
        _stated,
    ),
    Join(rb"login \S++ password", rb""" ++(?P<value>[^\s"']{1,400}+)""" + _LINE_END, _no_quality),
    Join(b"", rb""":[ \t]*+(?:[|>][-+]?)?\r?\n[ \t]++(?P<value>[^\s"',;]{1,400}+)""" + _LINE_END, _unlike_a_word),
    Join(
        b"",
        rb"(?:(?: (?:for|of|on|to) [\w@. -]{1,40}?)? (?:is|was|to|as|ist)(?: now| \w++ to)?:?"
        rb"|'s| ->?| <-| for [\w -]{1,40}+:) ++",
        _told,
    ),
    Join(
        rb"\b(?:my|our|the|his|her|their)(?: \w++)? pass(?:word|phrase)",
        rb" is:? (?P<value>[a-z]{4,}+|\d{4,}+)(?=[.,;]?(?:[\r\n]|\Z)|[.,;] | and )",
        _no_quality,
    ),
    Join(b"", rb"[ \t]*+\|[ \t]*+|[ \t]++", _unlike_a_name),
)
_JOINS = [
    (Pattern(rb"(?:%b)\Z" % row.before, re.IGNORECASE), Pattern(row.after, re.IGNORECASE), row.counts) for row in JOINS
]


def find(data: bytes, mentions: list[Mention]) -> list[Span]:
    spans, position = [], 0
    for end, name in mentions:
        if end > position and (span := _after_name(data, end, name)):
            spans.append(span)
            position = max(position, span[1] - 200)  # a long value is read once; its end may be the next name
    return spans


def _after_name(data: bytes, end: int, name: bytes) -> Span | None:
    if name.lower() == b"pass" and not data.startswith((b" is ", b"="), end):
        return None
    behind = data[max(end - 100, 0) : end]
    assigns = _ASSIGNS.match(data, end)
    if assigns and named.ends_rarely(name) and (span := named.assigned(data, assigns.end())):
        return span
    if data.startswith(b'"', end) and (first := _VALUE_FIRST.search(behind)) and named.is_secret(name, first[1]):
        return end - len(behind) + first.start(1), end - len(behind) + first.end(1)
    for before, after, counts in _JOINS:
        if not (joint := after.match(data, end)):
            continue
        value = Value(*joint.span(1), joint[1], False) if joint.re.groups else value_at(data, joint.end())
        if value and counts(name, value) and named.is_secret(name, value.text) and before.search(behind):
            return span_of(data, value)
    return None
