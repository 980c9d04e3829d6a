"""What every kind of table gives: rows of text.

The header is the first row that is not blank. Blank rows are not data, space around a cell is not part of it, and a
missing cell is blank.
"""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from itertools import islice
from typing import NamedTuple, Protocol

from sayso.checks.fences import Refused
from sayso.checks.fences.paths import MIB

MAX_ROWS = 5_000_000
MAX_TABLE = 4096 * MIB
SAMPLE = 30  # rows

Row = list[str]


class Layout(NamedTuple):
    """Each count leaves blank rows aside."""

    delimiter: str = ","
    skip_rows: int = 0  # above the header
    skip_below_header: int = 0
    skip_footer: int = 0


class Table(Protocol):
    name: str
    delimiters: tuple[str, ...]  # that are worth a try

    def rows(self, delimiter: str) -> AbstractContextManager[Iterator[Row]]:
        """The last row is empty, unless the table is cut off inside a cell."""

    def ends_mid_line(self) -> bool: ...

    def refuse_oversize(self, spare_rows: int) -> None:
        """Turn a table past a cap away quickly, where that can be done."""


def first_rows(table: Table, delimiter: str) -> list[Row]:
    with table.rows(delimiter) as rows:
        return list(islice(filled(rows), SAMPLE))


def filled(rows: Iterable[Row]) -> Iterator[Row]:
    return (row for row in rows if "".join(row).strip())


def trimmed(row: Row) -> Row:
    cells = [cell.strip() for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def too_long(name: str) -> Refused:
    return Refused(f"{name} has more than {MAX_ROWS:,} rows, which is the most that a check reads")
