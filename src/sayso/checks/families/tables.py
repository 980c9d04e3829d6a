"""The shape and content of a delimited table. A file saved in another way fails with a line that names the cause."""

import re
from typing import Annotated, Any

from msgspec import UNSET, Meta, Struct, UnsetType

from sayso.checks.families.base import Check, Count, Observation, bare_digest, compare, shown, stated
from sayso.checks.families.csv_reading import DELIMITER_NAMES, Layout, apparent_layout, first_rows, summarise
from sayso.checks.fences.paths import File
from sayso.checks.fences.world import World

_LISTED = 200
# What a spreadsheet makes of a value. Reading 01/02/2026 or 1.234 back would be a guess, so these are only named.
_SPELLINGS = {
    "dates in a local spelling": r"\d{1,4}([/.])\d{1,2}\1\d{1,4}",
    "dates with the month's name": r"\d{1,2}[ -][A-Za-z]{3,9}[ -]\d{2,4}|[A-Za-z]{3,9} \d{1,2}, \d{4}",
    "numbers with a decimal comma or grouped digits": r"-?\d{1,3}([,.\s]\d{3})+([.,]\d+)|-?\d+,\d+",
    "numbers with an exponent": r"-?\d(\.\d+)?[eE][+-]?\d+",
}


class TableShape(Struct, frozen=True):
    rows: Count | UnsetType = UNSET
    columns: list[str] | UnsetType = UNSET
    nulls: dict[str, Count] | UnsetType = UNSET
    content_sha256: str | UnsetType = UNSET


class CsvStats(Check, frozen=True, tag="csv_stats"):
    """The table has this many data rows, this header, these blank counts or this content digest."""

    path: str
    expect: TableShape = TableShape()
    delimiter: Annotated[str, Meta(min_length=1, max_length=1)] = ","
    skip_rows: Annotated[int, Meta(ge=0, le=1000, description="Rows above the header, blank ones aside")] = 0
    encoding: str = "utf-8"

    def expected(self) -> dict[str, Any]:
        return {name: value for name, value in stated(self.expect).items() if value != {}}

    def observe(self, world: World) -> Observation:
        file, expect = world.paths.file(self.path), self.expect
        layout = Layout(self.delimiter, self.skip_rows, self.encoding)
        table = summarise(file, layout, blanks=bool(expect.nulls), digest=expect.content_sha256 is not UNSET)
        observed: dict[str, Any] = {"rows": table.rows, "columns": table.columns[:_LISTED]}
        mismatches = [] if expect.rows is UNSET else compare({"rows": expect.rows}, observed)
        if expect.columns is not UNSET:
            mismatches += _header_mismatches([name.strip() for name in expect.columns], table.columns)
        if expect.nulls:
            blanks = dict(zip(table.columns, table.blanks, strict=True))
            observed["nulls"] = {name: blanks.get(name.strip()) for name in expect.nulls}
            for name, count in observed["nulls"].items():
                if count is None:
                    mismatches.append(f"there is no column {shown(name)} to count blanks in")
                elif count != expect.nulls[name]:
                    mismatches.append(f"blanks in {shown(name)}: expected {expect.nulls[name]}, found {count}")
        if expect.content_sha256 is not UNSET:
            observed["content_sha256"] = table.content_sha256
            if bare_digest(expect.content_sha256) != table.content_sha256:
                cause = "" if mismatches else f": {_other_cells(file, layout, table.columns)}"
                mismatches.append(f"the content digest differs{cause}")
        return Observation(observed, _layout_causes(file, layout) + mismatches if mismatches else [])


def _header_mismatches(wanted: list[str], found: list[str]) -> list[str]:
    while wanted and not wanted[-1]:
        wanted.pop()
    if wanted == found:
        return []
    if [name.casefold() for name in wanted] == [name.casefold() for name in found]:
        return [f"the header differs only in letter case: {shown(found)}"]
    if sorted(wanted) == sorted(found):
        return [f"the columns are in another order: {shown(found)}"]
    lost, gained = set(wanted) - set(found), set(found) - set(wanted)
    parts = [f"{verb} {shown(sorted(names))}" for verb, names in (("lacks", lost), ("also has", gained)) if names]
    return [f"the header {' and '.join(parts) or f'repeats or leaves out a repeated name: {shown(found)}'}"]


def _layout_causes(file: File, layout: Layout) -> list[str]:
    apparent, causes = apparent_layout(file, layout), []
    if apparent.delimiter != layout.delimiter:
        name = DELIMITER_NAMES[apparent.delimiter]
        causes.append(f"the header has {name}; if that is meant, set `delimiter` to {shown(apparent.delimiter)}")
    if apparent.skip_rows != layout.skip_rows:
        what = "a title stands above the header" if apparent.skip_rows else "the header is the first row"
        causes.append(f"{what}; if that is meant, set `skip_rows` to {apparent.skip_rows}")
    return causes


def _other_cells(file: File, layout: Layout, columns: list[str]) -> str:
    for row in first_rows(file, layout)[layout.skip_rows + 1 :]:
        for column, cell in zip(columns[:_LISTED], row, strict=False):
            for spelling, pattern in _SPELLINGS.items():
                if len(cell) < 40 and re.fullmatch(pattern, cell.strip()):
                    return f"a cell changed, or saving respelt a column: {shown(column)} has {spelling}"
    return "a cell changed, or has another spelling of its date, number or word"
