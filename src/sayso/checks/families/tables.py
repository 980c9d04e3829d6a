"""The shape and content of a table. A file laid out in another way fails with a line that names the cause."""

import re
from itertools import dropwhile
from pathlib import PurePath
from typing import Annotated, Any

from msgspec import UNSET, Meta, Struct, UnsetType

from sayso.checks.families.base import Check, Count, Measurement, bare_digest, compare, shown, stated
from sayso.checks.fences import Refused
from sayso.checks.fences.paths import File
from sayso.checks.fences.world import World
from sayso.checks.tables import looks, workbook
from sayso.checks.tables.delimited import DELIMITER_NAMES, Delimited
from sayso.checks.tables.summary import TableSummary, summarise
from sayso.checks.tables.table import Layout, Table, first_rows

Skipped = Annotated[int, Meta(ge=0, le=1000)]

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
    skipped_sha256: str | UnsetType = UNSET


class CsvStats(Check, frozen=True, tag="csv_stats"):
    """The table, in a text file or a workbook, has this many data rows, this header, these blanks or this digest."""

    path: str
    expect: TableShape = TableShape()
    delimiter: Annotated[str, Meta(min_length=1, max_length=1)] = ","
    skip_rows: Annotated[Skipped, Meta(description="Rows above the header, blank ones aside")] = 0
    skip_below_header: Annotated[Skipped, Meta(description="Rows between the header and the data, such as units")] = 0
    skip_footer: Annotated[Skipped, Meta(description="Rows after the data, such as totals")] = 0
    encoding: Annotated[str, Meta(description="Needed for any but UTF-8, UTF-16 and Windows-1252")] = ""
    sheet: Annotated[str, Meta(description="Of a workbook; the first, if none is named")] = ""

    def expected(self) -> dict[str, Any]:
        return {name: value for name, value in stated(self.expect).items() if value != {}}

    def observe(self, world: World) -> Measurement:
        source, expect = self._source(world.paths.file(self.path)), self.expect
        layout = Layout(self.delimiter, self.skip_rows, self.skip_below_header, self.skip_footer)
        table = summarise(source, layout, blanks=bool(expect.nulls), content=expect.content_sha256 is not UNSET)
        observed: dict[str, Any] = {"rows": table.rows, "columns": table.columns[:_LISTED]}
        mismatches = [] if expect.rows is UNSET else compare({"rows": expect.rows}, observed)
        if expect.columns is not UNSET:
            mismatches += _header_mismatches([name.strip() for name in expect.columns], table.columns)
        if expect.nulls:
            blanks = dict(zip(table.columns, table.blanks, strict=True))
            observed["nulls"] = {name: blanks.get(name.strip()) for name in expect.nulls}
            mismatches += _blank_mismatches(expect.nulls, observed["nulls"])
        is_as_pinned = False
        if expect.content_sha256 is not UNSET:
            observed["content_sha256"] = table.content_sha256
            is_as_pinned = bare_digest(expect.content_sha256) in (table.content_sha256, table.numeric_sha256)
            if not is_as_pinned:
                cause = "" if mismatches else f": {_other_cells(source, layout, table.columns)}"
                mismatches.append(f"the content digest differs{cause}")
        if expect.skipped_sha256 is not UNSET:
            observed["skipped_sha256"] = table.skipped_sha256
            if bare_digest(expect.skipped_sha256) != table.skipped_sha256:
                mismatches.append("the rows that are not data, such as totals or units, have changed")
        # Read by the wrong delimiter, any row may seem too long.
        if table.ragged and not is_as_pinned and looks.apparent_layout(source, layout).delimiter == self.delimiter:
            mismatches.append(table.ragged)
        if table.is_cut_off:
            mismatches.insert(0, f"{self.path} ends inside a quoted cell: it is cut off, or a quote is left open")
        return Measurement(observed, _layout_causes(source, layout, table) + mismatches if mismatches else [])

    def _source(self, file: File) -> Table:
        suffix = PurePath(file.name).suffix.lower()
        if suffix in workbook.SUFFIXES:
            return workbook.Workbook(file).sheet(self.sheet)
        if suffix in workbook.UNREAD_SUFFIXES and b"\0" in file.head():  # many an export named .xls is text
            raise Refused(f"{file.name} is in a format that sayso does not read; save it as .xlsx or .csv")
        return Delimited(file, self.encoding)


def _blank_mismatches(wanted: dict[str, int], found: dict[str, int | None]) -> list[str]:
    return [
        f"there is no column {shown(name)} to count blanks in"
        if count is None
        else f"blanks in {shown(name)}: expected {wanted[name]}, found {count}"
        for name, count in found.items()
        if count != wanted[name]
    ]


def _header_mismatches(wanted: list[str], found: list[str]) -> list[str]:
    while wanted and not wanted[-1]:
        wanted.pop()
    if wanted == found:
        return []
    if [name.casefold() for name in wanted] == [name.casefold() for name in found]:
        return [f"the header differs only in letter case: {shown(found)}"]
    if list(dropwhile(lambda name: not name, found)) == wanted:
        return ["the table begins further right: a column with no name stands before it"]
    if sorted(wanted) == sorted(found):
        return [f"the columns are in another order: {shown(found)}"]
    lost, gained = set(wanted) - set(found), set(found) - set(wanted)
    parts = [f"{verb} {shown(sorted(names))}" for verb, names in (("lacks", lost), ("also has", gained)) if names]
    return [f"the header {' and '.join(parts) or f'repeats or leaves out a repeated name: {shown(found)}'}"]


def _layout_causes(source: Table, layout: Layout, table: TableSummary) -> list[str]:
    apparent, causes = looks.apparent_layout(source, layout), []
    if apparent.delimiter != layout.delimiter:
        causes.append((f"the header has {DELIMITER_NAMES[apparent.delimiter]}", "delimiter", shown(apparent.delimiter)))
    if apparent.skip_rows != layout.skip_rows:
        above = looks.above_header(source, apparent)
        what = f"{above[-1]} stands above the header" if above else "the header is the first row"
        causes.append((what, "skip_rows", str(apparent.skip_rows)))
    if len(below := looks.below_header(source, apparent)) > layout.skip_below_header:
        causes.append((f"{below[-1]} stands below the header", "skip_below_header", str(len(below))))
    if after := looks.footer(table.last_rows, len(table.columns)):
        causes.append((f"{after[-1]} follows the data", "skip_footer", str(layout.skip_footer + len(after))))
    return [f"{what}; if that is meant, set `{name}` to {value}" for what, name, value in causes]


def _other_cells(source: Table, layout: Layout, columns: list[str]) -> str:
    for row in first_rows(source, layout.delimiter)[layout.skip_rows + 1 :]:
        for column, cell in zip(columns[:_LISTED], row, strict=False):
            for spelling, pattern in _SPELLINGS.items():
                if len(cell) < 40 and re.fullmatch(pattern, cell.strip()):
                    return f"a cell changed, or saving respelt a column: {shown(column)} has {spelling}"
    return "a cell changed, or has another spelling of its date, number or word"
