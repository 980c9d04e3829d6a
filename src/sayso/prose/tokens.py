"""A line of a message as words, each with the parts that it can play and its place in the message."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache, lru_cache

from msgspec import Struct
from msgspec.structs import replace

from sayso.evidence.runners import RUNNER_WORDS
from sayso.evidence.runners.rows import word_set
from sayso.prose.english import ENGLISH
from sayso.prose.others import OTHERS
from sayso.prose.tags import Language, Tag

_LETTER = r"[A-Za-z0-9_À-ÖØ-öø-ɏ]"
SCRIPT = re.compile(r"(?:test|lint|build|tsc|check|typecheck|format|fmt)(?::[a-z][\w-]{1,30}){1,3}")
_TOKEN = re.compile(
    rf"""(?P<plain>[a-z]++(?![^ ,]))  # most words, ahead of the costlier rest
    |(?=\S)(?:(?P<code>``[^\n]{{1,400}}?``|`[^`\n]{{1,400}}`)
    |(?P<script>{SCRIPT.pattern})
    |(?P<link>\]\([^()\s]{{1,500}}\))
    |(?P<url>https?://[^\s<>()\[\]`*，。]{{1,500}}(?<![.,:;!?]))
    |(?P<quoted>"[^"\n]{{1,300}}"|“[^”\n]{{1,300}}”|「[^」\n]{{1,300}}」|«[^»\n]{{1,300}}»|~~[^~\n]{{1,300}}~~
        |(?<![\w])'[^'\n]{{3,200}}'(?!\w))
    |(?P<number>(?:\d{{1,3}}(?:,\d{{3}}){{1,3}}|\d{{1,9}})(?:\.\d{{1,4}})?(?:[ ]?%)?(?!{_LETTER}|[.-]{_LETTER}))
    |(?P<word>(?:(?<![\w.])(?:~?/|\.{{1,2}}/|[.@](?=[a-z])))?{_LETTER}+(?:(?:[-'’.]|/\.?|::){_LETTER}+){{0,40}}(?:\(\)|(?<=\D)/(?=\s))?)
    |(?P<sign>->|=>|--|\.\.\.|[^\s*_\[\]\\\ufe0f\#~]))""",
    re.VERBOSE,
)
_EXTENSIONS = word_set(
    """py pyi ipynb js jsx ts tsx mjs cjs mts vue svelte astro go mod rs java kt kts scala gradle cs csproj fs rb erb
    php c h cc cpp hpp swift m dart ex exs lua pl r sh bash zsh ps1 bat sql prisma proto graphql html css scss
    less json jsonl yaml yml toml ini cfg conf xml env lock md mdx rst txt csv tsv tf hcl properties cmake mk j2
    snap svg png pdf log example"""
)
_COPIES = ("orig", "bak", "old", "tmp", "rej", "dist", "sample", "template", "in", "gz")
_BARE_FILES = frozenset(
    {"Makefile", "Dockerfile", "Gemfile", "Rakefile", "Procfile", "Justfile", "LICENSE", "CODEOWNERS"}
)
_PRODUCTS = frozenset(
    {"node.js", "next.js", "vue.js", "react.js", "three.js", "chart.js", "express.js", "d3.js", "nuxt.js"}
)
_PATH = re.compile(r"([\w@~.*\[\]/\\+-]{1,300}|[A-Za-z]:[\w.\\/-]{1,300})(?::\d[\d,:-]{0,20}|#L\d[\dL-]{0,20})?")
_HASH = re.compile(r"(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7,40}(?![\w-])")
_TEST_CLASS = re.compile(r"(?!Unit|Doc|Py|Mini|Google)[A-Z][a-z]\w{1,80}Tests?|[Tt]est[A-Z][a-z]\w{1,80}")
_COUNTED = frozenset({Tag.PASS, Tag.FAIL, Tag.TROUBLE, Tag.SKIPPED, Tag.TESTS})
_BREAKS = frozenset({Tag.COMMA, Tag.STOP, Tag.LABEL, Tag.BRACKET, Tag.BUT})
_NONE: frozenset[Tag] = frozenset()


class Token(Struct):
    text: str  # a word in lower case; code, a path or an address as written
    start: int
    end: int
    tags: frozenset[Tag]
    number: float | None = None
    capital: bool = False

    def __contains__(self, tag: Tag) -> bool:
        return tag in self.tags


class Lexicon(Struct, frozen=True):
    language: Language
    phrases: dict[tuple[str, ...], frozenset[Tag]]
    longest: dict[str, dict[str, int]]  # by first word, then by second
    numbers: dict[str, int]


def lexicon_for(message: str) -> Lexicon:
    """By the script or the common words of its prose."""
    prose = re.sub(r"`[^`]{0,2000}`", " ", message[:6000])
    words, is_ascii = Counter(prose.lower().split()), prose.isascii()
    english = sum(words.get(word, 0) for word in ("the", "and", "is", "to", "of", "with", "it", "are", "for", "that"))
    best, most = ENGLISH, max(english, 1)
    for language in OTHERS:
        if " " not in language.signs:
            if not is_ascii and len(re.findall(f"[{language.signs}]", prose)) > max(english, 1):
                return _lexicon(language.name)
        elif (count := sum(map(words.__getitem__, words.keys() & language.signs.split()))) > most:
            best, most = language, count
    if best is ENGLISH and english <= 1:  # a terse list has few common words, so its claim words must tell
        terms = set(re.findall(r"[\w'-]{4,}", prose.lower()))
        language = max(OTHERS, key=lambda each: len(terms & _own_words(each.name)))
        telling = terms & _own_words(language.name)
        best = language if len(telling) > 1 or not "".join(telling).isascii() else best
    return _lexicon(best.name)


@cache
def _own_words(name: str) -> frozenset[str]:
    language = next(each for each in OTHERS if each.name == name)
    entries = ",".join(language.words.values()).split(",") if " " in language.signs else ()
    english = _lexicon(ENGLISH.name).longest
    return frozenset(word for entry in entries for phrase in _expand(entry) if (word := phrase.strip()) not in english)


@cache
def _lexicon(name: str) -> Lexicon:
    language = next(each for each in (ENGLISH, *OTHERS) if each.name == name)
    phrases: dict[tuple[str, ...], frozenset[Tag]] = {}
    for tag, listing in language.words.items():
        for entry in listing.split(","):
            for phrase in _expand(entry):
                key = tuple(phrase.split() if phrase.isascii() else (m[0] for m in _TOKEN.finditer(phrase)))
                phrases[key] = phrases.get(key, _NONE) | {tag}
    if language is ENGLISH:
        phrases |= {(comma,): frozenset({Tag.COMMA}) for comma in ",，、"}
        phrases |= {
            key: phrases.get(key, _NONE) | {Tag.RUNNER} for key in (tuple(word.split()) for word in RUNNER_WORDS)
        }
    else:
        phrases = _lexicon(ENGLISH.name).phrases | phrases
    longest: dict[str, dict[str, int]] = {}
    for key in sorted(phrases, key=len):
        longest.setdefault(key[0], {})[key[1] if key[1:] else ""] = len(key)
    return Lexicon(language, phrases, longest, {word: n for n, word in enumerate(language.numbers.split())})


def _expand(entry: str) -> Iterator[str]:
    head, brace, rest = entry.partition("{")
    if not brace:
        yield entry
        return
    choices, _, tail = rest.partition("}")
    for choice in choices.split("|"):
        yield from _expand(head + choice + tail)


def tokenise(message: str, start: int, end: int, lexicon: Lexicon) -> list[Token]:
    raw: list[Token] = []
    for match in _TOKEN.finditer(message, start, end):
        kind, text = match.lastgroup, match[0]
        if kind == "plain" or kind == "sign":
            raw.append(Token(text, match.start(), match.end(), _NONE))
        elif kind == "word" and "est" in text and _TEST_CLASS.fullmatch(text):
            raw.append(Token(text, *match.span(), frozenset({Tag.CODE})))
        elif kind == "word" and text.isalpha() and text not in _BARE_FILES:
            raw.append(Token(text.lower(), *match.span(), _NONE, capital=text[0].isupper()))
        elif kind == "link":
            if "://" in text:
                raw.append(Token(text[2:-1], *match.span(), frozenset({Tag.URL})))
        else:
            raw.append(_token(kind, text, *match.span()))
    return _numbers_first(_tagged(raw, lexicon))


def _numbers_first(tokens: list[Token]) -> list[Token]:
    """ "Failures: 0" says what "0 failures" does."""
    result: list[Token] = []
    for at, token in enumerate(tokens):
        if (
            token.number is not None
            and len(result) > 1
            and result[-1].text in ":=："
            and not result[-2].tags.isdisjoint(_COUNTED)
            and (len(result) == 2 or not result[-3].tags.isdisjoint(_BREAKS))
            and all(not each.tags.isdisjoint(_BREAKS) for each in tokens[at + 1 : at + 2])
        ):
            word = result[-2]
            result[-2:] = (
                replace(token, start=word.start, end=word.end),
                replace(word, start=token.start, end=token.end),
            )
        else:
            result.append(token)
    return result


def _token(kind: str | None, text: str, start: int, end: int) -> Token:
    if kind == "number":
        value = float(text.replace(",", "").rstrip(" %"))
        return Token(text.replace(" ", ""), start, end, frozenset({Tag.NUMBER}), value)
    if kind == "quoted" and text[1:-1] in ("errors", "failures", "error", "failure"):  # played down, but told
        return Token(text[1:-1], start, end, _NONE)
    if kind in ("url", "quoted"):
        return Token(text, start, end, frozenset({Tag.URL if kind == "url" else Tag.QUOTED}))
    text, tags = _word(text, kind in ("code", "script"))
    return Token(text, start, end, tags)


@lru_cache(maxsize=4096)
def _word(text: str, is_code: bool) -> tuple[str, frozenset[Tag]]:
    tags = {Tag.CODE} if is_code else set()
    text = text.strip("` ") if tags else text.strip("_") or text
    if path := _as_path(text, bool(tags)):
        text, tags = path, tags | {Tag.PATH}
    elif _HASH.match(text) or (tags and text.isdigit() and 7 <= len(text) <= 8):
        tags.add(Tag.HASH)
    elif not tags and (
        "_" in text or text.endswith("()") or "/" in text[:1] or text.startswith(("origin/", "feat", "fix/"))
    ):
        tags = {Tag.CODE} if not text.replace("-", "").isalpha() else set()
    return text if tags else text.lower().replace("’", "'"), frozenset(tags)


def _as_path(text: str, is_code: bool) -> str:
    """The file or folder that the text names, less any line number; empty if it is not surely one."""
    match = _PATH.fullmatch(text)
    if not match or (text.lower() in _PRODUCTS and not is_code):
        return ""
    path = match[1].replace("\\", "/")
    name = path.rpartition("/")[2]
    stem, dot, extension = name.rpartition(".")
    if dot and extension.lower() in _EXTENSIONS and (stem or "/" in path or extension == "env"):
        attribute = "/" not in path and extension in ("log", "env", "lock", "mod", "m", "r") and stem in _OBJECTS
        return "" if attribute else path
    return path if _is_an_odd_path(path, is_code) else ""


def _is_an_odd_path(path: str, is_code: bool) -> bool:
    """One with no known extension."""
    name = path.rpartition("/")[2]
    stem, dot, extension = name.rpartition(".")
    copy = stem.rpartition(".")[2].lower() in _EXTENSIONS and "." in stem and extension in _COPIES
    if copy or (is_code and "/" in path.strip("/") and dot and stem and extension.isalpha() and extension.islower()):
        return copy or not path.startswith(("@", "/"))
    dotfile = name.startswith(".") and name.endswith(("rc", "ignore", "config", "attributes"))
    return dotfile or name in _BARE_FILES or (path.endswith("/") and len(path) > 2)


_OBJECTS = frozenset({"console", "process", "self", "this", "os", "math", "Math", "import.meta", "logger"})


def _tagged(raw: list[Token], lexicon: Lexicon) -> list[Token]:
    """Join the words of each known phrase into one token."""
    tokens, texts, taken = [], [token.text for token in raw] + [" "], 0
    longest, phrases, numbers = lexicon.longest, lexicon.phrases, lexicon.numbers
    for index, token in enumerate(raw):
        if index < taken:
            continue
        text = token.text
        if (followers := longest.get(text)) and not (token.tags and Tag.CODE in token.tags):
            size = min(followers.get(texts[index + 1], 1), len(raw) - index)
            while size > 1 and tuple(texts[index : index + size]) not in phrases:
                size -= 1
            if size > 1:
                words, taken = tuple(each.text for each in raw[index : index + size]), index + size
                token = Token(text := " ".join(words), token.start, raw[taken - 1].end, phrases[words])
            elif tags := phrases.get((text,)):
                token.tags, token.capital = tags | token.tags if token.tags else tags, False
        if text in numbers and Tag.CODE not in token.tags:
            token.tags, token.number = token.tags | {Tag.NUMBER}, numbers[text]
        tokens.append(token)
    return tokens
