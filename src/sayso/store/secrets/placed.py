"""Secrets known by where they stand: after a flag, in a URL, or after the name of an HTTP scheme."""

import re
from typing import NamedTuple

from sayso.store.secrets.patterns import Pattern
from sayso.store.secrets.values import Span, is_stand_in, looks_generated, span_of, value_at


class ShortFlag(NamedTuple):
    """A flag that takes a secret only in certain programs."""

    programs: bytes
    flag: bytes  # up to where the secret starts


SHORT_FLAGS = (
    ShortFlag(rb"sshpass(?: -[a-z])*(?= \Z)", rb"-p *"),
    ShortFlag(rb"mysql\w*|mariadb[\w-]*", rb"-p"),  # with a space, what follows is a database
    ShortFlag(rb"(?:docker|podman|az|oc|registry) login|mongo(?:sh|dump|restore)?", rb"-p +"),
    ShortFlag(rb"redis-cli", rb"-a +"),
    ShortFlag(rb"sqlcmd|bcp|mosquitto_[ps]ub|(?:un)?zip", rb"-P +"),
    ShortFlag(rb"7za?|(?:un)?rar", rb"-p"),
    ShortFlag(rb"ssh-keygen", rb"-[NP] +"),
    ShortFlag(rb"openssl (?:enc|aes[\w-]+)", rb"-k +"),
    ShortFlag(rb"useradd|usermod", rb"-p +"),
    ShortFlag(rb"ldap[a-z]+", rb"-w +"),
    ShortFlag(rb"smbclient", rb"""-U +["']?[^\s%]{1,100}+%"""),
    ShortFlag(rb"https?(?= )", rb"""-a +["']?[^\s:"']{1,100}+:"""),
    ShortFlag(rb"curl", rb"""(?:-u|--user)[ =]*+["']?[^\s:"']{0,100}+:"""),
)
_SHORT_FLAGS = [(Pattern(rb"\b(?:%b) ?[^\n;|&]*+\Z" % row.programs), Pattern(row.flag)) for row in SHORT_FLAGS]
_PROGRAM = Pattern(
    rb"sshpass|mysql|mariadb|login|mongo|redis-cli|curl|sqlcmd|bcp|mosquitto|zip|7z|rar |ldap|smbclient|https? "
    rb"|ssh-keygen|openssl|useradd|usermod"
)
_FLAG = Pattern(
    rb"""-(?<![^ \n(]-)(?=[pauwnk-])(?:(?P<short>[pauwnk]|-user\b)
        |-(?:[a-z]{1,20}+-){0,3}(?:pass(?:word|wd|phrase)?|secret|token|pat|apikey
                                  |(?<=api-|ess-|ret-|ate-|uth-|unt-)key)(?=\ ))""",
    re.VERBOSE,
)
_AFTER_FLAG = Pattern(rb"""\\?["'], ?| ++""")
_SENTENCE = Pattern(rb"[a-z]{1,11}+(?:[.,]| [A-Za-z])")
# What follows a flag in a sentence or a usage text.
_NOT_A_VALUE = Pattern(
    rb"""-|[\[(]|[A-Z_]++\Z|(?:a|an|and|arg|argument|are|as|flag|for|from|if|in|instead|is|now|options?|or|parameter
    |password|string|str|text|the|to|token|value|was|when|will|with)\Z""",
    re.VERBOSE,
)

_URL = Pattern(
    rb""":(?://(?:[^\s/:@"'<>]{0,200}+:(?!\d{1,5}[/?])(?P<password>[^\s/"'`]{1,400})@
            | hooks\.slack\.com/(?:services|workflows|triggers)/(?P<slack>[\w/-]{12,}+)
            | (?:\w{1,10}\.)?discord(?:app)?\.com/api/(?:v\d++/)?webhooks/(?P<discord>\d++/[\w-]++))
        | (?<=\d{8}:)(?P<telegram>AA[\w-]{30,}+|[\w-]{35}(?![\w-])))  # a bot's id, then its token""",
    re.VERBOSE,
)
# Each starts at the rarest letter of its word.
_SCHEMES = {
    b"bearer": Pattern(rb"bearer (?=[\w+/.~=-]{8})"),
    b"basic": Pattern(rb"basic (?=[\w+/.~=-]{8})"),
    b"token": Pattern(rb"k(?<=\btok)en (?=[\w+/.~=-]{12})"),
}
CUES = tuple(_SCHEMES)
_CREDENTIAL = Pattern(rb"[\w+/~-]++(?:\.[\w+/~-]++)*+=*+(?![(\w])")


def find(data: bytes, folded: bytes, cues: set[bytes]) -> list[Span]:
    spans: list[Span] = []
    position = 0
    while flag := _FLAG.search(folded, position):
        span = _after_short_flag(data, flag.start()) if flag["short"] else _after_long_flag(data, flag)
        spans += [span] if span else []
        position = span[1] if span else flag.end()
    for url in _URL.finditer(data):
        group = url.lastgroup or 0
        if group != "password" or not is_stand_in(url[group]):
            spans.append(url.span(group))
    for cue in cues.intersection(CUES):
        for scheme in _SCHEMES[cue].finditer(folded):
            value = _CREDENTIAL.match(data, scheme.end())
            if value and looks_generated(value[0]) and not is_stand_in(value[0]):
                spans.append(value.span())
    return spans


def _after_long_flag(data: bytes, flag: re.Match[bytes]) -> Span | None:
    gap = _AFTER_FLAG.match(data, flag.end())
    if not gap or not (value := value_at(data, gap.end())) or is_stand_in(value.text):
        return None
    if not value.quoted:
        in_sentence = b"pass" not in flag[0] and _SENTENCE.match(data, value.start)
        if in_sentence or b"," in gap[0] or _NOT_A_VALUE.match(value.text):
            return None
    return span_of(data, value)


def _after_short_flag(data: bytes, start: int) -> Span | None:
    before = data[max(start - 300, 0) : start].replace(b"\\\n", b" ")
    if not _PROGRAM.search(before):
        return None
    for programs, form in _SHORT_FLAGS:
        flag = form.match(data, start)
        if flag and programs.search(before) and (value := value_at(data, flag.end())):
            return None if is_stand_in(value.text) else span_of(data, value)
    return None
