"""What a summary may say of a text: plain words about checking, counts, and the base names of files.

Nothing is recognised as private and cut. A word is shown only if it is known to be safe, and `OMITTED` stands for
each stretch of the others.
"""

import re
from collections.abc import Collection

OMITTED = "[…]"

_WORDS = """a about add added adds admits after again against agent agent's ago alike all alone already also altered
among an and another answer any anything approval approved approves are aren't as asked assertion assertions at
automatically back base base's be bear bears because been before being beside beyond both branch broke broken build
builds built but by bypassed call calls came can can't cannot case cases change changed changes check checked checker
checks ci ci's claim clause clean cleanly code come command commands comment commit commits committed compare compile
compiled compiles complete condition conditions conflict could couldn't count counted cover coverage covers create
created current date declared definition delete deleted deletion demanded demands demoted did didn't differs do does
doesn't don't done each earlier edit edited edits either else empty end error errors ever every everything except
exist existing exists exit exited exits fail failed failing fails failure failures fault few file file_exists files
final finds finish finished first fix fixed fixes folder followed for format formatted formatting found from full gap
gate gate_resolved git gone got green had has hasn't have haven't here hidden hold holds hook hooks i i've if ignored
implemented in include install installed installer into is isn't issue issues it it's its job judged just keep killed
known knows lacks last later left like line lines lint linted linter linting lists long longer look lost made mark
marks matter may meant merge merged message met missing more most must name named names neither never new no none nor
not note nothing now number of off ok old older on once one only opened or other others out output outside over own
part partly pass passed passes passing pending person picks plan pr pre-existing printed project proven pull push
pushed quite ran reach reaches read ready record red refused regression regressions remain remaining remains remote
removed renamed reply report reported repository's request required rerun resolved rest result results review rewrote
rule run running runs said same say says sayso search seen session settle settled settles show showed shown shows
signal since skip skipped so some stale start started status still stopped stub succeed succeeded succeeds success
successful successfully such suite suites tag tell test tested tests than that the their them then there these they
this those though three time timed to too took total tracked tree turn two type typecheck types unchanged uncommitted
unit unknown unrelated unresolved untested until up update updated uses verified warning warnings was wasn't we
weakened went were weren't what when where whether which while whole whose will with without won't work working works
would write written wrote yet zero browser cache checkout cut ended follows forge goes how image local plain please
rebase release replayed send sent set sets short sync task tool used variable"""
_KNOWN = frozenset(_WORDS.split())
_ENDINGS = """c cc cfg cpp cs css csv dart ex exs go h hpp html ini ipynb java js json jsx kt lock lua md mjs pdf php
png py rb rs rst scala scss sh sql svelte swift tf toml ts tsx txt vue xlsx xml yaml yml zig"""
# One dot, so that hardly any host can pass for a file.
_FILE = re.compile(rf"[\w-]{{1,80}}(?:\.(?:test|spec|config|d))?\.(?:{'|'.join(_ENDINGS.split())})")
_COUNT = re.compile(r"(?:\d{1,3},\d{3}|\d{1,4}(?:\.\d{1,2})?|\d\d:\d\d)(?:%|m?s)?")
_PIECE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]*+`|[^\s`]++|`", re.DOTALL)
_OPENERS, _CLOSERS = "(\"'“‘*_", ")\"'”’*_.,:;!?"


def plain(text: str, programs: Collection[str] = ()) -> str:
    """On one line. `programs` are names that may be shown too."""
    shown: list[str] = []
    for piece in _PIECE.findall(text):
        word = _code(piece.strip("`"), programs) if piece.startswith("`") else _word(piece, programs)
        if shown and shown[-1].endswith(OMITTED) and word.startswith(OMITTED):
            shown[-1] += word.removeprefix(OMITTED)
        else:
            shown.append(word)
    return re.sub(r" (?=[.,:;](?: |$))", "", " ".join(shown))


def _code(code: str, programs: Collection[str]) -> str:
    first, *rest = code.split(maxsplit=1) or [""]
    if first in programs:
        return f"`{first} {OMITTED}`" if rest else f"`{first}`"
    return f"`{name}`" if not rest and (name := _file(first)) else OMITTED


def _word(piece: str, programs: Collection[str]) -> str:
    start = len(piece) - len(piece.lstrip(_OPENERS))
    core = piece[start:].rstrip(_CLOSERS)
    before, after = piece[:start], piece[start + len(core) :]
    parts = core.replace("’", "'").lower().split("/")
    # "7/7" and "passed/1" are counts. Plain words alone with a slash between them may be a path.
    is_plain = all(part in _KNOWN or _COUNT.fullmatch(part) for part in parts)
    if not core or core in programs or (is_plain and (not parts[1:] or any(map(_COUNT.fullmatch, parts)))):
        return piece
    if name := _file(core):
        return before + name + after
    return OMITTED + "".join(mark for mark in after if mark in ".,:;")[:1]


def _file(word: str) -> str:
    folder, _, name = word.replace("\\", "/").rpartition("/")
    if "//" in word or not _FILE.fullmatch(name):
        return ""
    return f"…/{name}" if folder else name
