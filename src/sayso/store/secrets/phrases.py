"""Secrets with no name of their own, known by the statement, command, call or address that they stand in."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from sayso.store.secrets.named import is_secret
from sayso.store.secrets.patterns import Pattern
from sayso.store.secrets.values import Span, is_odd, is_stand_in, looks_generated, span_of, value_at

_METHOD = Pattern(rb"[a-z]++\d?(?:[_./-][a-z]*+\d{0,3}+)++|[a-z]++\d")


def _token_like(text: bytes) -> bool:
    return len(text) >= 10 and looks_generated(text) and is_odd(text)


def _no_method(text: bytes) -> bool:
    """`--auth` takes a credential in some programs, and in others the name of a method."""
    return is_odd(text) and b":" not in text and not _METHOD.fullmatch(text)


class Phrase(NamedTuple):
    """The pattern reads text in lower case, and is tried only if the text holds the cue, and the mark if it has one.

    It ends where the secret starts, or has the secret as its one group.
    """

    cue: bytes
    pattern: bytes
    counts: Callable[[bytes], object] = bool
    mark: bytes = b""  # one byte, which is far cheaper to look for than a word


_ARGUMENTS = rb"(?:[^\n;|&]|(?<=\\)\n){0,300}?"
_PRINTERS = {b"echo ": rb"""echo(?: -n)? ["']?""", b"printf ": rb"""printf(?: ["']?%s["']?)? ["']?"""}
_PIPED = rb"""([^\n"'|]{1,200}?)(?<!\[redacted\])(?<!\[redacted\] )["']? *+\| *+"""
_STDIN = rb"(?:sudo -s\b|[^\n;|&]{0,200}?(?:--password-stdin|--with-token|secret (?:set|put|create) ))"
PHRASES = (
    Phrase(b"identified ", rb"""identified (?:with \w++ )?by (?=\\?["'])"""),
    Phrase(b"identified ", rb"identified by (?=\w++;)", is_odd),
    Phrase(b"", rb"5432:(?<=:5432:)[\w*-]++:[\w*-]++:(\S++)", mark=b"5"),  # a line of .pgpass
    Phrase(b"auth", rb"""auth(?: *+= *+|(?<=basicauth)|(?<=digestauth))\([^(),\n]{1,100}+, *+(?=["'])"""),
    Phrase(b"--auth", rb"""--auth[ =]["']?[\w.@+-]{1,100}+:(?!//)"""),
    Phrase(b"--auth", rb"--auth[ =]", _no_method),
    Phrase(b"redis-cli", rb"redis-cli" + _ARGUMENTS + rb" auth "),
    Phrase(b"login", rb"""login(?<=\.login)\([^(),\n]{1,100}+, *+(?=["'])""", is_odd),
    Phrase(b"login", rb"login(?<=vault login) (?!-)", is_odd),
    Phrase(b"", rb"=(?:(?<=[?&](?:key|sig)=)|(?<=[?&]code=)|(?<=[?&-]signature=))([\w%.~+/=-]++)", _token_like, b"?"),
    Phrase(b"", rb"://([\w-]{16,200}+)(?::x-oauth-basic)?@", looks_generated, b"@"),
    Phrase(b"", rb"://\w{1,64}+:(?!\d++/)([^\s@/]{1,64}+/[^\s@/]{0,64}+)@\w", mark=b"@"),
    *(Phrase(word, word + rb"(?::| are| is) [\w.@-]++ / ", is_odd) for word in (b"login", b"credentials", b"creds")),
    Phrase(b"cred", rb"cred(?:entials|s)(?::| are) [\w.@-]++[:/]", is_odd),
    Phrase(b"sqlplus", rb"sqlplus (?:-\w++ )*+\w++/([^\s@]++)"),
    Phrase(b"secret", rb"secret(?: (?:set|put|create) " + _ARGUMENTS + rb"(?:--body|--value|-b)|-string)[ =](?!-)"),
    Phrase(b"put-parameter", rb"put-parameter " + _ARGUMENTS + rb"--value[ =]"),
    Phrase(b"--from-literal", rb"""from-literal[ =]["']?[\w.-]++=""", is_odd),
    Phrase(b"-asplaintext", rb"convertto-securestring (?:-string )?(?!-)"),
    *(Phrase(cue, printer + _PIPED + _STDIN, mark=b"|") for cue, printer in _PRINTERS.items()),
    Phrase(b"chpasswd", _PRINTERS[b"echo "] + rb"[\w-]++:" + _PIPED + rb"(?:sudo )?chpasswd"),
    Phrase(b"htpasswd", rb"htpasswd(?= (?:-\w++ ){0,4}-\w*b)(?: -\w++){1,5}+ \S++ \S++ "),
    Phrase(b"pass", rb"""pass(?:(?:in|out|word)? ["']?pass:|(?:(?<=-storepass)|(?<=-keypass)) (?!-))"""),
    Phrase(b"pass", rb"user(?:name)?:? [\w.@-]{1,100}+(?:,| and| /)? pass:? ", is_odd),
    Phrase(b"pin", rb"pin(?<!\wpin)(?: code)?(?: is:?|:) (\d{4,8}+)(?![\w:-]|\.\w)"),
    Phrase(b"net user ", rb"net user [\w.-]++ (?![/*])", is_odd),
    Phrase(b"rabbitmqctl", rb"rabbitmqctl (?:add_user|change_password) \S++ "),
    Phrase(b"mot de passe", rb"passe(?<=mot de passe) est:? ", is_odd),
    Phrase(b"", "contraseña es:? ".encode(), is_odd, "ñ".encode()[1:]),
    Phrase(b"", "密码(?:是|为|：|:| )++([!-~]++)".encode(), is_odd, "码".encode()[:1]),
)
_BY_CUE = {
    cue: [(row, Pattern(row.pattern)) for row in PHRASES if row.cue == cue] for cue in {row.cue for row in PHRASES}
}

_COOKIES = {
    cue: Pattern(cue + lead + rb"""["']?([^\n"']{1,8192}+)""")
    for cue, lead in ((b"cookie", rb"""(?:["']?: *+|(?<=--cookie) )"""), (b"curl ", rb"[^\n]{0,200}?-b "))
}
_COOKIE = Pattern(rb"=([^\s;]++)")
_INSERT = Pattern(rb"insert into \S{1,100}? ?\(([^()]{1,1000}+)\)\s*+values\s*+\(")
_CELL = Pattern(rb"\s*+(?:'((?:[^']|''){0,4096}+)'|[^,'()]{0,200}+(?:\([^()]{0,200}+\))?)\s*+[,)]")

CUES = (*filter(None, _BY_CUE), *_COOKIES, b"insert into ")


def find(data: bytes, lowered: bytes, cues: set[bytes]) -> list[Span]:
    spans: list[Span] = []
    for cue in (b"", *cues):
        for row, pattern in _BY_CUE.get(cue, ()):
            if not row.mark or row.mark[0] in data:
                spans += _spans(row, pattern, data, lowered)
        for header in _COOKIES[cue].finditer(lowered) if cue in _COOKIES else ():
            spans += (each.span(1) for each in _COOKIE.finditer(data, *header.span(1)) if _is_session(each[1]))
    return [*spans, *_inserted(data, lowered)] if b"insert into " in cues else spans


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


def _spans(row: Phrase, pattern: Pattern, data: bytes, lowered: bytes) -> Iterator[Span]:
    position = 0
    while found := pattern.search(lowered, position):
        position = found.end()
        value = None if found.re.groups else value_at(data, position)
        text = value.text if value else data[slice(*found.span(1))] if found.re.groups else b""
        if not is_stand_in(text) and row.counts(text):
            span = span_of(data, value) if value else found.span(1)
            position = max(position, span[1])
            yield span
