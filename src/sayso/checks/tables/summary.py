"""Counts a table's rows and blanks, takes its digest, and finds what is broken in it."""

from collections.abc import Iterator
from itertools import islice, zip_longest
from typing import NamedTuple

from sayso.checks.tables import digest, table
from sayso.checks.tables.table import Layout, Row, Table, filled, trimmed

_BATCH = 128  # rows; column-wise work on a batch runs in C, and a small batch stays in the cache
_LAST = 6  # rows


class TableSummary(NamedTuple):
    columns: Row
    rows: int
    blanks: list[int]  # by column; empty unless asked for
    content_sha256: str  # empty unless asked for
    numeric_sha256: str  # the same with versions read as numbers, which is how some plans have it
    skipped_sha256: str  # of the rows that the layout leaves out below the header
    last_rows: list[Row]
    ragged: str  # says which row does not fit the header, if one does not
    is_cut_off: bool


class _Pass:
    """One reading of a table. The header is known from the first batch on."""

    def __init__(self, source: Table, layout: Layout) -> None:
        self._source, self._layout = source, layout
        self.header: Row = []
        self.skipped: list[Row] = []
        self.is_cut_off = False

    def batches(self) -> Iterator[list[Row]]:
        """The data rows. The first batch is empty."""
        layout, held = self._layout, list[Row]()
        with self._source.rows(layout.delimiter) as rows:
            self.header = next(islice(filled(rows), layout.skip_rows, None), [])
            self.skipped = list(islice(filled(rows), layout.skip_below_header))
            self.is_cut_off = bool(self.header) and len(self.skipped) == layout.skip_below_header
            yield []
            while batch := list(islice(rows, _BATCH)):
                self.is_cut_off = bool(batch[-1])
                batch = [row for row in batch if row and (row[0].strip() or "".join(row).strip())]
                if layout.skip_footer:
                    batch = held + batch
                    batch, held = batch[: -layout.skip_footer], batch[-layout.skip_footer :]
                yield batch
        self.skipped += held


def summarise(source: Table, layout: Layout, *, blanks: bool = False, content: bool = False) -> TableSummary:
    source.refuse_oversize(1 + layout.skip_rows + layout.skip_below_header + layout.skip_footer)
    reading = _Pass(source, layout)
    batches = reading.batches()
    next(batches)
    columns, width = trimmed(reading.header), len(reading.header)
    versions, full = digest.VersionColumns(columns), [0] * len(columns) if blanks else []
    rows, total, shifted, last = 0, 0, "", list[Row]()
    for batch in filter(None, batches):
        # A sheet has no delimiter that could shift a cell.
        if source.delimiters and not shifted and max(map(len, batch)) > width:
            shifted = _first_shifted(batch, rows, width)
        rows, last = rows + len(batch), (last + batch[-_LAST:])[-_LAST:]
        if rows > table.MAX_ROWS:
            raise table.too_long(source.name)
        for index, cells in zip(range(len(full)), zip_longest(*batch, fillvalue=""), strict=False):
            full[index] += len([*filter(str.strip, cells)])
        if content:
            total += sum(map(digest.row_number, batch))
            versions.see(batch)
    numeric = exact = digest.of_table(columns, rows, total) if content else ""
    if content and (found := versions.found()):
        again = (digest.with_versions(row, found) for batch in _Pass(source, layout).batches() for row in batch)
        exact = digest.of_table(columns, rows, sum(map(digest.row_number, again)), found)
    skipped = digest.of_table([], len(reading.skipped), sum(map(digest.row_number, reading.skipped)))
    empty = [rows - count for count in full]
    return TableSummary(
        columns,
        rows,
        empty,
        exact,
        numeric,
        skipped,
        last,
        shifted or _cut_short(source, last, len(columns)),
        reading.is_cut_off,
    )


def _first_shifted(batch: list[Row], before: int, width: int) -> str:
    for number, row in enumerate(batch, before + 1):
        if "".join(row[width:]).strip():
            cells = len(trimmed(row))
            return f"data row {number:,} has {cells} cells under a header of {width}: a cell may lack its quotes"
    return ""


def _cut_short(source: Table, last: list[Row], width: int) -> str:
    """A writer that leaves out blank cells at the end of a row still ends its line."""
    if last and len(last[-1]) < width and all(len(row) >= width for row in last[:-1]) and source.ends_mid_line():
        return f"the last row has {len(last[-1])} of {width} cells and no line end: the file may be cut off"
    return ""
