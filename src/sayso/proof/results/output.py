"""Results from what a runner printed. The table of runners finds the lines; this puts each test in its place."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from sayso.evidence import source
from sayso.evidence.runners.lines import TAIL, Hit, find_hits, plain
from sayso.evidence.runners.rows import FAILED, PART, PASSED, SKIPPED, STEP, TOTAL
from sayso.evidence.runners.table import RUNNERS
from sayso.proof.results.causes import cause_in
from sayso.proof.results.records import Cause, Ended
from sayso.proof.results.sheet import ResultSheet

_ENDINGS = {PASSED: Ended.PASSED, FAILED: Ended.FAILED, SKIPPED: Ended.SKIPPED}
_UNSTEADY = re.compile(r" \(line \d+\)| - should panic$")  # what is no part of a test's name
_SWITCHED_OFF = re.compile(r" # (?:SKIP|TODO)")


class LineOrder(NamedTuple):
    nested: bool = False  # a suite's result follows those of its tests, and is indented less
    packages: bool = False  # a package's result follows those of its tests
    repeats: bool = False  # it lists a failure again, with the details
    crash: str = ""  # it words an assertion's failure in no fixed way, so a failure without this is one


_ORDERS = {
    "go test": LineOrder(packages=True, crash="panic: "),
    "node:test": LineOrder(nested=True),
    "tap": LineOrder(),
}


class _Line(NamedTuple):
    name: str
    ended: Ended
    details: str
    indent: int


def without_codes(output: str) -> str:
    """As `plain`, which would drop the middle of a long output."""
    pieces, start = [], 0
    while start < len(output):
        end = output.rfind("\n", start, start + TAIL) + 1 or start + TAIL
        pieces.append(plain(output[start:end])[:-1])
        start = end
    return "".join(pieces) + "\n"


def read_lines(runner: str, text: str, sheet: ResultSheet) -> None:
    row = next(row for row in RUNNERS if row.name == runner)
    order = _ORDERS.get(runner, LineOrder(repeats=True))
    hits = [hit for _, hit in sorted(find_hits(text, row.signs, set()).items())]
    by_source = defaultdict(list)  # a launcher interleaves the lines of its packages
    for hit in hits:
        by_source[hit.source].append(hit)
    overall = cache(lambda: cause_in(text))
    for own in by_source.values():
        _read_run(_once(own) if order.nested else own, text, order, sheet, overall)


def _read_run(
    hits: Sequence[Hit], text: str, order: LineOrder, sheet: ResultSheet, overall: Callable[[], Cause | None]
) -> None:
    pending: list[_Line] = []
    for hit, details in _with_details(hits, text, order):
        name, role = _UNSTEADY.sub("", hit.groups.get("name", "")).strip(), hit.sign.role
        if role is PART and name and order.packages:
            _enter(pending, order, sheet, name)
            if "bad" in hit.groups and all(line.ended is not Ended.FAILED for line in pending):
                sheet.place(name, Ended.FAILED, (None if pending else overall()) or Cause.ERROR)
            pending = []
        elif role in _ENDINGS and name:
            line = text[hit.start : hit.end]
            ended = Ended.SKIPPED if _SWITCHED_OFF.search(line) else _ENDINGS[role]
            _add(pending, _Line(name, ended, details, line.find(hit.line)), order)
    _enter(pending, order, sheet, "")


def _once(hits: Sequence[Hit]) -> list[Hit]:
    """Without the failures that are listed again after the totals."""
    kept, failed, ended = [], set(), False
    for hit in hits:
        name, role = hit.groups.get("name"), hit.sign.role
        if not (ended and role is FAILED and name in failed):
            kept.append(hit)
            ended = role is TOTAL or (ended and role not in (*_ENDINGS, STEP))
        if role is FAILED:
            failed.add(name)
    return kept


def _with_details(hits: Sequence[Hit], text: str, order: LineOrder) -> Iterator[tuple[Hit, str]]:
    """What follows a failure's line tells of it."""
    for hit, following in zip(hits, [*hits[1:], None], strict=False):
        end = (following.end if order.crash else following.start) if following else len(text)
        details = text[hit.end : end] if hit.sign.role is FAILED else ""
        if order.nested and hit.sign.role is FAILED and cause_in(details) is None:
            # A file that cannot be loaded prints why before its result, and one reporter tells of all at the end.
            again = text.rfind(hit.line)
            details += text[again : again + 2000] if again > hit.end else text[max(0, hit.start - 4000) : hit.start]
        yield hit, details


def _add(pending: list[_Line], line: _Line, order: LineOrder) -> None:
    first = len(pending)
    while order.nested and first and pending[first - 1].indent > line.indent:
        first -= 1
    inner = pending[first:]
    pending[first:] = [each._replace(name=f"{line.name} > {each.name}", indent=line.indent) for each in inner]
    if not inner or (line.ended is Ended.FAILED and all(each.ended is not Ended.FAILED for each in inner)):
        pending.append(line)


def _enter(lines: Sequence[_Line], order: LineOrder, sheet: ResultSheet, place: str) -> None:
    details: dict[str, str] = {}
    for line in lines:
        details[line.name] = details.get(line.name, "") + line.details
    entered = set()
    for name, ended, own, _ in lines:
        if order.repeats and ended is Ended.FAILED and name in entered:
            continue
        entered.update([name] * (ended is Ended.FAILED))
        text = details[name] if order.repeats else own
        cause = (Cause.ERROR if order.crash in text else Cause.ASSERTION) if order.crash else cause_in(text)
        if " " not in name and "::" not in name and not place and source.role(name) is source.Role.TEST:
            if ended is Ended.FAILED and not order.repeats:
                sheet.place(name.removeprefix("./"), ended, cause or Cause.ERROR)
                continue
            if not order.nested:
                continue  # a file's own line, beside those of its tests
        sheet.test("::".join(filter(None, (place, name))), ended, cause, place)
