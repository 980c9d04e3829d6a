"""Secrets known by their names: `DB_PASSWORD=x`, `token: x`, `"apiKey": "x"`.

The judge reads redacted text, so code and prose must survive. The value decides:

- A placeholder, a path or a constant is never a secret.
- Under a name that code also uses for other things (`sort_key`), only a value that looks generated is.
- Otherwise a quoted value is, and so is a bare one unless it reads as code (`get_token()`, `str`) or as prose.
"""

import re

from sayso.store.secrets.values import Span, Value, is_stand_in, looks_generated, span_of, value_at

_SURE = re.compile(
    rb"""(?i:pass(?:word|wd|phrase)|secret|token|authorization|credentials?|[_.-](?:pass|pwd|dsn)
          |(?:api|access|secret|private|signing|encryption|master|account|license|auth)[_ -]?key)\Z
      | _(?:KEY|PAT|SESSION|AUTH)\Z | _auth\Z | (?:PASSWORD|SECRET|TOKEN|API_KEY)_?(?:\d|KEY_BASE|PROD|DEV)\Z""",
    re.VERBOSE,
)
_DOUBTFUL = re.compile(rb"(?i:[_.-](?:key|pat|session)|\A(?:pwd|dsn|auth|cookie|sessionid))\Z|[a-z]Key\Z|\Apass\Z")
_PASSWORD = re.compile(rb"pass|pwd|secret", re.IGNORECASE)  # chosen by people, so it may be a word or several

# How those names end, in folded text. The scan stops at each separator and looks back past up to two closers.
_ENDINGS = b"word|sswd|rase|cret|oken|tion|ials|tial|pass|.pwd|.dsn|.key|.pat|sion|auth|okie|onid|base|prod|_dev"
_NUMBERED = rb"(?:ord|ret|ken|key|rd_|et_|en_|ey_)\d"
_SEPARATOR = re.compile(
    rb"=(?:(?<=(?:%b|%b)=)|(?<= =)(?:(?<=(?:%b) =)|(?<=  =)(?:(?<=(?:%b)  =)|(?<=   =))))"
    % (_ENDINGS, _NUMBERED, _ENDINGS, _ENDINGS)
)
_NAME_BACKWARDS = re.compile(rb"""([ \t]*+)([\]"'\\*`]{0,9}+)((?:yek ipa|yek IPA|yeK IPA|[\w.-]){3,}+)""")
_OPERATOR = re.compile(rb"(?::=|=>|=(?![=~])|:(?!:)(?:\*\*)?(?: ?[\w.|\[\] &]{1,30}= *+(?=[\"']))?)([ \t]*+)")
_SCHEME = re.compile(rb"""(?:\\*+["'`])?(?:bearer|basic|token|bot|apikey|negotiate) ++""", re.IGNORECASE)

_CODE = re.compile(
    rb"""[!&*@:]*+[A-Za-z_][\w]*+(?:(?:\??\.|::|->)[A-Za-z_]\w*+)*+(?:[(\[]|!\()  # a call or an index
      | [!&*@]*+[A-Za-z_][A-Za-z_]*+\d{0,2}(?:(?:\??\.|::|->)[A-Za-z_]++\d{0,2})++[!?]?\Z  # an attribute
      | [\[{(] | -{1,2}[a-z-]++\Z | https?://[^@]*+\Z""",
    re.VERBOSE,
)
_NAME_LIKE = re.compile(rb"[!&*@]*+(?:[A-Za-z_-]|(?:8|16|32|64|256)(?!\d))++[?!]?")
_ABOUT_SECRETS = re.compile(rb"pass|pwd|secret|token|key|cred|auth|session|dsn", re.IGNORECASE)
_COMMON_WORDS = frozenset(
    b"""str string text bytes int integer number bool boolean any object unknown optional required value data self
    ok pass passed fail failed error skipped missing invalid expired empty unset set hidden redacted read write
    include omit inherit await new not""".split()
)
_LINE_END = re.compile(rb"""[ \t]*+(?:[\r\n\#]|\\n|["']|\Z)""")
_LINE_START = re.compile(rb"(?:\A|\n|\\n|\xe2\x86\x92|\d:)[\s\d+>-]*+\Z")  # past indentation and line numbers


def find(data: bytes, folded: bytes) -> list[Span]:
    spans: list[Span] = []
    position = 0
    if b"=" in folded[:4] and data[:4].lower() in (b"pwd=", b"dsn="):  # too near the start to look back from
        spans += _assigned(data, 3)
    while separator := _SEPARATOR.search(folded, position):
        found = _assigned(data, separator.start())
        spans += found
        position = found[0][1] if found else separator.end()
    return spans


def is_secret(name: bytes, text: bytes) -> bool:
    """Whether this string is a secret when it is given this name."""
    tail = name[-24:]
    if _SURE.search(tail):
        scheme = _SCHEME.match(text)
        text = text[scheme.end() :] if scheme else text
        return not is_stand_in(text) and (b" " not in text or bool(_PASSWORD.search(tail) or b"PRIVATE" in text))
    return bool(_DOUBTFUL.search(tail)) and not is_stand_in(text) and looks_generated(text)


def _assigned(data: bytes, separator: int) -> list[Span]:
    """The secret, if any, that the separator at this position assigns."""
    behind = _NAME_BACKWARDS.match(data[max(separator - 80, 0) : separator][::-1])
    if not behind:
        return []
    name = behind[3][::-1]
    sure = _SURE.search(name[-24:])
    if not (sure or _DOUBTFUL.search(name[-24:])) or not (operator := _OPERATOR.match(data, separator)):
        return []
    scheme = _SCHEME.match(data, operator.end())
    value = value_at(data, (scheme or operator).end())
    if not value or not is_secret(name, value.text):
        return []
    if not value.quoted:
        if _CODE.match(value.text):
            return []
        is_shell = operator[0] == b"=" and not behind[1]
        if scheme:
            secret = name.lower().endswith(b"authorization") or looks_generated(value.text)
            secret = secret and value.text.lower() not in (b"token", b"header", b"auth", b"scheme")
        elif is_shell:
            secret = name.isupper() or not _is_argument(data, name, value)
        elif operator[0] == b":":  # as in `file:12:` and `scope:read`
            secret = looks_generated(value.text) and b":" not in value.text
        else:
            secret = _is_setting(data, name, separator - behind.end(), value)
        if not secret:
            return []
    return [span_of(data, value)]


def _is_argument(data: bytes, name: bytes, value: Value) -> bool:
    """`connect(token=token)`, which has the form of a shell's assignment."""
    if not _NAME_LIKE.fullmatch(value.text):
        return False
    return data[value.end : value.end + 1] in (b",", b")") or value.text == name.rpartition(b".")[2]


def _is_setting(data: bytes, name: bytes, name_start: int, value: Value) -> bool:
    """`name: value` or `name = value`, as in a settings file rather than in code or a sentence."""
    text = value.text
    if not text.isascii() and not _PASSWORD.search(name):
        return False
    if not _NAME_LIKE.fullmatch(text):
        return len(text) >= 4 and (text.isascii() or not text[:1] >= b"\x80")
    if len(text) >= 16 and looks_generated(text):
        return True
    # A plain word is a secret only on a line of its own, and not if it could be a type or a variable.
    if text.lower() in _COMMON_WORDS or not _LINE_END.match(data, value.end):
        return False
    if _ABOUT_SECRETS.search(text) and (b"_" in text or not text.islower()) and b"-" not in text:
        return False
    if not (name.isupper() or _PASSWORD.search(name) or b"-" in text or len(text) >= 12):
        return False
    return bool(_LINE_START.search(data[max(name_start - 40, 0) : name_start]))
