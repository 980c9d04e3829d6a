"""Secrets known by their names: `DB_PASSWORD=x`, `token: x`, `"apiKey": "x"`.

The judge reads redacted text, so code and prose must survive. The value decides:

- A placeholder, a path or a constant is never a secret.
- Under a name that code also uses for other things (`sort_key`), only a value that looks generated is.
- Otherwise a quoted value is, and so is a bare one unless it reads as code (`get_token()`, `str`) or as prose.
"""

import re
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from sayso.store.secrets.patterns import Pattern
from sayso.store.secrets.values import Span, Value, is_odd, is_stand_in, looks_generated, span_of, value_at

_SURE = Pattern(
    rb"""(?i:pass(?:word|wort|wd|phrase|code)|secret(?:_?string)?|token|authorization|credentials?|[_.-](?:pass|pwd?|dsn)
          |(?:db|ssh|smtp|mail|admin|root|user|require)pass|psk|key-data|(?:password|nonce|auth|in|key)_salt
          |(?:api|access|secret|private|signing|encryption|master|account|license|auth|shared)[_. -]?key)\Z
      | _(?:KEY|PAT|SESSION|AUTH)\Z | _auth\Z | \A[Pp]wd\Z | SECRET_KEY_BASE\Z""",
    re.VERBOSE,
)
_DOUBTFUL = Pattern(
    rb"(?i:[_.-](?:key|pat|session)|\A(?:dsn|auth|cookie|bearer)|(?:\A|_)pepper)\Z|[a-z]Key\Z|SESS(?:ION)?ID\Z"
)
# Test runners print `pass` too. A variable may say what it holds before it says whose that is: `TOKEN_GITHUB`.
_VAGUE = Pattern(
    rb"""\A(?:pass|PASS|pw|KEY|JWT|(?:my|our)\ key)\Z | _SALT\Z
      | (?:\A|_)(?:PASSWORD|SECRET|TOKEN|API_KEY)_(?!\w*(?:UR[LI]|FILE|PATH|DIR|NAME|ID|ARN|PREFIX|TYPE|HEADER|FIELD
        |HASH|ALG|ALGORITHM|VERSION|REGION|ADDRESS|ENDPOINT|REGEX|RE|PATTERN|CHARS|LENGTH|TTL|EXPIRY|SYMBOL)\Z)
        [A-Z\d_]++\Z""",
    re.VERBOSE,
)
# Which copy of a secret a name means: `OPENAI_KEY_PROD`, `apiKey2`.
_COPY = Pattern(
    rb"""(?:[_.-]?(?:prod|production|stag(?:e|ing)|dev|development|live|test|sandbox|local|ci|qa|uat|old|new|previous
      |primary|secondary|backup|admin|ro|rw|v?\d{1,2}|b64|base64|value))\Z""",
    re.VERBOSE | re.IGNORECASE,
)
_PASSWORD = Pattern(rb"pass|pw|psk|secret|salt|(?-i:AUTH_KEY)", re.IGNORECASE)

# How those names end, in folded text. The scan stops at each separator and looks back past up to two closers.
_ENDED = rb"ord|swd|ase|ret|ken|ial|als|ass|pwd|dsn|key|pat|ion|uth|kie|_pw|jwt|psk|sid|nid|rer|per"
_SEPARATOR = Pattern(
    rb"=(?:(?<=[^ ]=)(?<=(?:%b)=)|(?<= =)(?:(?<=(?:%b) =)|(?<=  =)(?:(?<=(?:%b)  =)|(?<=   =))))" % ((_ENDED,) * 3)
)
_NAME_BACKWARDS = Pattern(rb"""([ \t]*+)([\]"'\\*`]{0,9}+)((?:(?i:yek ipa))?[\w.-]*+)""")
_OPERATOR = Pattern(rb"(?::=|=>|=(?![=~])|:(?![:-])(?:\*\*)?(?: ?[\w.|\[\] &]{1,30}= *+(?=[\"']))?)([ \t]*+)")
_SCHEME = Pattern(rb"""(?:\\*+["'`])?(?:bearer|basic|token|bot|apikey|negotiate) ++""", re.IGNORECASE)

_CODE = Pattern(
    rb"""[!&*@:]*+[A-Za-z_][\w]*+(?:(?:\??\.|::|->)[A-Za-z_]\w*+)*+(?:[(\[]|!\()  # a call or an index
      | [\[{(] | -{1,2}[a-z-]++\Z | https?://[^@]*+\Z""",
    re.VERBOSE,
)
_ATTRIBUTE = Pattern(rb"[!&*@]*+[A-Za-z_]++\d{0,2}(?:(?:\??\.|::|->)[A-Za-z_]++\d{0,2})++[!?]?")
_OWNER = Pattern(rb"[!&*@]|self|this|cls|args|opt|conf|cfg|ctx|settings|env|os\.|process|req|res|data|user")
_TYPE = Pattern(
    rb"[A-Z][a-z]\w*(?:Str|String|Bytes|Type|Field)|(?:[A-Z][a-z]++)?(?:Token|Key|Secret|Password|Credentials?)"
)
_MIXED = Pattern(rb"(?=.*\d)(?=.*[A-Za-z])[^:@]{6,}+")
_NAME_LIKE = Pattern(rb"[!&*@]*+(?:[A-Za-z_-]|(?:8|16|32|64|256)(?!\d))++[?!]?")
_ABOUT_SECRETS = Pattern(rb"pass|pwd|secret|token|key|cred|auth|session|dsn", re.IGNORECASE)
_COMMON_WORDS = frozenset(
    b"""str string text bytes int integer number bool boolean any object unknown optional required value data self
    ok pass passed fail failed error skipped missing invalid expired empty unset set hidden redacted read write
    include omit inherit await new not token header auth scheme""".split()
)
_LINE_END = Pattern(rb"""[ \t]*+(?:[\r\n\#]|\\n|["']|\Z)""")
_LINE_START = Pattern(rb"(?:\A|\n|\\n|\xe2\x86\x92|\d:)[\s\d+>-]*+\Z")  # past indentation and line numbers
# In a file, a value runs to the end of its line, through what would end a word in a shell.
_ENTRY_START = Pattern(rb"""(?:%b|(?:export |echo ["'])\Z)""" % _LINE_START.source)
_REST_OF_VARIABLE = Pattern(rb"""(?!&&)[^\s"'\\]{1,200}+(?=["'\r\n]|\\n|\Z)""")
# A shell would run the second of several words. So they are one value only where the line is plainly not a shell's.
_MORE_WORDS = Pattern(rb"""(?: (?![-#])[\w!@#%^*.,?+&-]{1,40}+(?<!&)){1,12}+(?=[\r\n"']|\\n| #|\Z)""")
_SETTING = rb"""[ \t\d+\xe2\x86\x92]*+[A-Z][A-Z\d_]*+=[^\s$`(\\]*+\r?"""
_INTO_ENV_FILE = rb"(?:\.env\b[^\n]*<<|<<[^\n]*\.env\b)"
_SETTING_ABOVE = Pattern(rb"""(?:(?:\A|\n)%b|%b[^\n]*+)\n[^\n]*+\Z|echo ["']\Z""" % (_SETTING, _INTO_ENV_FILE))
_SETTING_BELOW = Pattern(rb"\r?\n%b(?:\n|\Z)" % _SETTING)
_WORD_TO_LINE_END = Pattern(rb"""[^\s"'\\=]{1,180}+(?<![;,:.)])(?=[\r\n]|\Z)""")
_REST_OF_SETTING = Pattern(rb"""(?: [\w!@$%^&*.-]{1,40}+){1,8}+(?=[\r\n]|\\n|\Z)""")


def find(data: bytes, folded: bytes) -> list[Span]:
    spans, position = [], 0
    while separator := _SEPARATOR.search(folded, position):
        position = separator.end()
        if span := assigned(data, separator.start()):
            spans.append(span)
            position = span[1]
    return spans


class Holds(Enum):
    """What a name says of its value."""

    NOTHING = auto()
    PERHAPS_A_KEY = auto()
    PERHAPS_A_PASSWORD = auto()
    A_KEY = auto()
    A_PASSWORD = auto()  # chosen by a person, so it may be a word or several


SURELY = (Holds.A_KEY, Holds.A_PASSWORD)


@lru_cache(4096)
def holds(name: bytes) -> Holds:
    if _SURE.search(name):
        return Holds.A_PASSWORD if _PASSWORD.search(name) else Holds.A_KEY
    if _DOUBTFUL.search(name):
        return Holds.PERHAPS_A_KEY
    if (copy := _COPY.search(name)) and (kind := holds(name[: copy.start()])) is not Holds.NOTHING:
        return kind
    return Holds.PERHAPS_A_PASSWORD if _VAGUE.search(name) else Holds.NOTHING


@lru_cache(4096)
def ends_rarely(name: bytes) -> bool:
    """In a way that the scan of `find` does not stop for."""
    return bool(_COPY.search(name) or _VAGUE.search(name)) or name.lower().endswith(
        (b"ring", b"salt", b"data", b"code")
    )


def is_secret(name: bytes, text: bytes) -> bool:
    """Whether this string is a secret when it is given this name."""
    match holds(name[-80:]):
        case Holds.A_PASSWORD:
            return not is_stand_in(text)
        case Holds.A_KEY:
            scheme = _SCHEME.match(text)
            text = text[scheme.end() :] if scheme else text
            return b" " not in text and not is_stand_in(text)
        case Holds.PERHAPS_A_KEY:
            return looks_generated(text) and not is_stand_in(text)
        case Holds.PERHAPS_A_PASSWORD:
            return is_odd(text) and b"_" not in text and not is_stand_in(text)
    return False


def assigned(data: bytes, separator: int) -> Span | None:
    """The secret, if any, that the separator at this position assigns."""
    behind = _NAME_BACKWARDS.match(data[max(separator - 80, 0) : separator][::-1])
    name = behind[3][::-1] if behind else b""
    kind = holds(name)
    if not behind or kind is Holds.NOTHING or not (operator := _OPERATOR.match(data, separator)):
        return None
    scheme = None if kind is Holds.A_PASSWORD else _SCHEME.match(data, operator.end())
    if not (value := value_at(data, (scheme or operator).end())):
        return None
    name_start, is_shell = separator - behind.end(), operator[0] == b"=" and not behind[1]
    return _Assignment(data, name, name_start, operator[0], bool(scheme), is_shell).secret(value, kind)


class _Assignment(NamedTuple):
    data: bytes
    name: bytes
    name_start: int
    operator: bytes
    has_scheme: bool  # such as `Bearer`
    is_shell: bool

    def secret(self, value: Value, kind: Holds) -> Span | None:
        data, before = self.data, self.data[max(self.name_start - 40, 0) : self.name_start]
        opens_line = not value.quoted and _ENTRY_START.search(before)
        if opens_line and kind is Holds.A_PASSWORD and (whole := _WORD_TO_LINE_END.match(data, value.start)):
            value = Value(*whole.span(), whole[0], False) if is_odd(whole[0]) else value
        if (
            not is_secret(self.name, value.text)
            or self._is_a_label(value)
            or not (value.quoted or self._is_literal(value))
        ):
            return None
        start, end = span_of(data, value)
        is_variable = self.is_shell and self.name.isupper()
        rest = _REST_OF_VARIABLE if is_variable else _REST_OF_SETTING if self.operator == b": " else None
        end = found.end() if rest and opens_line and (found := rest.match(data, end)) else end
        return start, self._with_more_words(end) if is_variable and opens_line and kind is Holds.A_PASSWORD else end

    def _with_more_words(self, end: int) -> int:
        if not (words := _MORE_WORDS.match(self.data, end)):
            return end
        above = self.data[max(self.name_start - 300, 0) : self.name_start]
        in_settings = _SETTING_ABOVE.search(above) or _SETTING_BELOW.match(self.data, words.end())
        second = words[0].split()[0]
        return words.end() if in_settings or (is_odd(second) and not second.islower()) else end

    def _is_a_label(self, value: Value) -> bool:
        """In a log, or of a list of cookies, which `phrases` reads."""
        in_a_log = self.name in (b"PASS", b"KEY") and self.operator != b"="
        return in_a_log or (self.name.lower().endswith(b"cookie") and b"=" in value.text.rstrip(b"="))

    def _is_literal(self, value: Value) -> bool:
        data, name, text = self.data, self.name, value.text
        if name.isupper() and self.is_shell and not self.has_scheme and b"(" in text[:-1] and b"." not in text:
            return True  # a shell calls nothing here
        if _is_code(data, value):
            return False
        if self.has_scheme:
            return (name.lower().endswith(b"authorization") and text.lower() not in _COMMON_WORDS) or looks_generated(
                text
            )
        if self.is_shell:
            return name.isupper() or not _is_argument(data, name, value)
        if self.operator == b":":  # as in `file:12:`, `scope:read` and a URL's user
            return bool(_MIXED.fullmatch(text))
        return _is_setting(data, name, self.name_start, value, assigns=b"=" in self.operator)


def _is_code(data: bytes, value: Value) -> bool:
    if _CODE.match(value.text):
        return True
    if not _ATTRIBUTE.fullmatch(value.text):
        return False
    # `correct.horse.battery` is a password, and `args.password` is not.
    return bool(_ABOUT_SECRETS.search(value.text) or _OWNER.match(value.text)) or _is_listed(data, value)


def _is_listed(data: bytes, value: Value) -> bool:
    return data[value.end : value.end + 1] in (b",", b")")


def _is_argument(data: bytes, name: bytes, value: Value) -> bool:
    """`connect(token=token)`, which has the form of a shell's assignment."""
    if not _NAME_LIKE.fullmatch(value.text):
        return False
    return _is_listed(data, value) or value.text == name.rpartition(b".")[2]


def _is_setting(data: bytes, name: bytes, name_start: int, value: Value, *, assigns: bool) -> bool:
    """`name: value` or `name = value`, as in a settings file rather than in code or a sentence."""
    text = value.text
    if not text.isascii():  # a word of another language, unless it has a digit
        return bool(_PASSWORD.search(name)) and any(byte in b"0123456789" for byte in text)
    if not _NAME_LIKE.fullmatch(text) and not _ATTRIBUTE.fullmatch(text):
        return len(text) >= 4
    if len(text) >= 16 and looks_generated(text):
        return True
    return _is_a_plain_secret(data, name, name_start, value, assigns=assigns)


def _is_a_plain_secret(data: bytes, name: bytes, name_start: int, value: Value, *, assigns: bool) -> bool:
    """A plain word is a secret only on a line of its own, and not if it could be a type or a variable."""
    text = value.text
    if text.lower().lstrip(b"&*") in _COMMON_WORDS or name.startswith(b"test_"):
        return False
    if not _LINE_END.match(data, value.end):
        return False
    if _TYPE.fullmatch(text) or text.lower() == name.rpartition(b".")[2].lstrip(b"_").lower():
        return False
    if assigns and _ABOUT_SECRETS.search(text) and (b"_" in text or not text.islower()):
        return False
    is_vague = name.istitle() or (assigns and not name.isupper())  # "Token: refreshed", or `token = other`
    if is_vague and not (_PASSWORD.search(name) or b"-" in text):
        return False
    return bool(_LINE_START.search(data[max(name_start - 40, 0) : name_start]))
