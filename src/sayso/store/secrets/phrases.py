"""Secrets with no name of their own, known by the statement, command, call or address that they stand in."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

from sayso.store.secrets.named import is_secret
from sayso.store.secrets.values import Span, is_odd, is_stand_in, looks_generated, span_of, value_at


def _token_like(text: bytes) -> bool:
    return len(text) >= 10 and looks_generated(text) and is_odd(text)


class Phrase(NamedTuple):
    """The pattern reads text in lower case, and is tried only if the text holds the cue. Each cue costs a pass
    over the text, so rows share them.

    It ends where the secret starts, or has the secret as its one group.
    """

    cue: bytes
    pattern: bytes
    counts: Callable[[bytes], object] = bool


_ARGUMENTS = rb"(?:[^\n;|&]|(?<=\\)\n){0,300}?"
_PRINTERS = (rb"""echo(?: -n)? ["']?""", rb"""printf(?: ["']?%s["']?)? ["']?""")
_PIPED = rb"""([^\n"'|]{1,200}?)["']? *+\| *+"""
_STDIN = rb"(?:sudo -s\b|[^\n;|&]{0,200}?(?:--password-stdin|--with-token|secret (?:set|put|create) ))"
PHRASES = (
    Phrase(b"identified ", rb"""identified (?:with \w++ )?by (?=\\?["'])"""),
    Phrase(b"identified ", rb"identified by (?=\w++;)", is_odd),
    Phrase(b":5432:", rb":5432:[\w*-]++:[\w*-]++:(\S++)"),  # a line of .pgpass
    Phrase(b"auth", rb"""auth(?: *+= *+|(?<=basicauth)|(?<=digestauth))\([^(),\n]{1,100}+, *+(?=["'])"""),
    Phrase(b"auth", rb"redis-cli" + _ARGUMENTS + rb" auth "),
    Phrase(b"login", rb"""login(?<=\.login)\([^(),\n]{1,100}+, *+(?=["'])""", is_odd),
    Phrase(b"login", rb"login(?<=vault login) (?!-)", is_odd),
    Phrase(b"?", rb"=(?:(?<=[?&](?:key|sig)=)|(?<=[?&]code=)|(?<=[?&-]signature=))([\w%.~+/=-]++)", _token_like),
    Phrase(b"@", rb"://([\w-]{16,200}+)(?::x-oauth-basic)?@", looks_generated),
    Phrase(b"@", rb"://\w{1,64}+:(?!\d++/)([^\s@/]{1,64}+/[^\s@/]{0,64}+)@\w"),
    Phrase(b" / ", rb"(?:login|credentials|creds)(?::| are| is) [\w.@-]++ / ", is_odd),
    Phrase(b"cred", rb"cred(?:entials|s)(?::| are) [\w.@-]++[:/]", is_odd),
    Phrase(b"sqlplus", rb"sqlplus (?:-\w++ )*+\w++/([^\s@]++)"),
    Phrase(b"secret", rb"secret(?: (?:set|put|create) " + _ARGUMENTS + rb"(?:--body|--value|-b)|-string)[ =](?!-)"),
    Phrase(b" --", rb"put-parameter " + _ARGUMENTS + rb"--value[ =]"),
    Phrase(b" --", rb"""from-literal[ =]["']?[\w.-]++=""", is_odd),
    Phrase(b"-asplaintext", rb"convertto-securestring (?:-string )?(?!-)"),
    *(Phrase(b"|", printer + _PIPED + _STDIN) for printer in _PRINTERS),
    Phrase(b"passwd", _PRINTERS[0] + rb"[\w-]++:" + _PIPED + rb"(?:sudo )?chpasswd"),
    Phrase(b"passwd", rb"htpasswd(?= (?:-\w++ ){0,4}-\w*b)(?: -\w++){1,5}+ \S++ \S++ "),
    Phrase(b"pass", rb"""pass(?:(?:in|out|word)? ["']?pass:|(?:(?<=-storepass)|(?<=-keypass)) (?!-))"""),
    Phrase(b"rabbitmqctl", rb"rabbitmqctl (?:add_user|change_password) \S++ "),
    Phrase(b"pass", rb"passe(?<=mot de passe) est:? ", is_odd),
    Phrase("ñ".encode()[1:], "contraseña es:? ".encode(), is_odd),
    Phrase("码".encode()[:1], "密码(?:是|为|：|:| )++([!-~]++)".encode(), is_odd),
)
_BY_CUE = {cue: [row for row in PHRASES if row.cue == cue] for cue in {row.cue for row in PHRASES}}

_COOKIES = [
    re.compile(lead + rb"""["']?([^\n"']{1,8192}+)""")
    for lead in (rb"""cookie(?:["']?: *+|(?<=--cookie) )""", rb"curl [^\n]{0,200}?-b ")
]
_COOKIE = re.compile(rb"=([^\s;]++)")
_INSERT = re.compile(rb"insert into \S{1,100}? ?\(([^()]{1,1000}+)\)\s*+values\s*+\(")
_CELL = re.compile(rb"\s*+(?:'((?:[^']|''){0,4096}+)'|[^,'()]{0,200}+(?:\([^()]{0,200}+\))?)\s*+[,)]")

_compiled = cache(re.compile)


def find(data: bytes, lowered: bytes) -> list[Span]:
    rows = [row for cue, rows in _BY_CUE.items() if cue in lowered for row in rows]
    spans = [span for row in rows for span in _spans(row, data, lowered)]
    for scan in _COOKIES:
        for header in scan.finditer(lowered):
            spans += (each.span(1) for each in _COOKIE.finditer(data, *header.span(1)) if _is_session(each[1]))
    return [*spans, *_inserted(data, lowered)]


def _inserted(data: bytes, lowered: bytes) -> Iterator[Span]:
    """The values of a first row whose columns have a secret's name."""
    for statement in _INSERT.finditer(lowered):
        position = statement.end()
        for column in statement[1].split(b","):
            if not (cell := _CELL.match(data, position)):
                break
            position = cell.end()
            if cell[1] and is_secret(column.strip(b' \r\n\t"`[]'), cell[1]):
                yield cell.span(1)


def _is_session(cookie: bytes) -> bool:
    return is_odd(cookie) and len(cookie) >= 8 and not is_stand_in(cookie)


def _spans(row: Phrase, data: bytes, lowered: bytes) -> Iterator[Span]:
    pattern, position = _compiled(row.pattern), 0
    while found := pattern.search(lowered, position):
        position = found.end()
        value = None if pattern.groups else value_at(data, position)
        text = value.text if value else data[slice(*found.span(1))] if pattern.groups else b""
        if not is_stand_in(text) and row.counts(text):
            span = span_of(data, value) if value else found.span(1)
            position = max(position, span[1])
            yield span
