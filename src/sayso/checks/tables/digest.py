"""A table's content digest. Plans store it, so a digest that once matched a table matches it for good."""

import hashlib
import re
import unicodedata
from collections.abc import Collection, Iterable
from itertools import zip_longest

from sayso.checks.tables.table import Row, trimmed

_RESPELT = re.compile(r"\0(?:-?[0-9]++\.[0-9]++(?<=0)|TRUE|True|FALSE|False)(?=\0)")
_VERSION_HEADER = re.compile(r"(?i:version|release|revision|firmware|(?<![a-z])(?:ver|rev|section|chapter)(?![a-z]))")
# A column is one of versions if it has a cell of the first kind, or cells of both the others, as 3.9 and 3.10 are.
_DOTTED = re.compile(r"\0 *+(?:v[0-9]++\.[0-9]|[0-9]++\.[0-9]++(?:\.[0-9x*]|-?(?:rc|alpha|beta|dev)))")
_TENS = re.compile(r"\0 *+[0-9]++\.[1-9]0 *+(?=\0)")
_UNITS = re.compile(r"\0 *+[0-9]++\.[1-9] *+(?=\0)")


class VersionColumns:
    """Finds the columns in which 3.10 is not 3.1, whatever the order of the rows."""

    def __init__(self, header: Row) -> None:
        self._width = len(header)
        self._named = {index for index, name in enumerate(header) if _VERSION_HEADER.search(name)}
        self._having: dict[re.Pattern[str], set[int]] = {_DOTTED: set(), _TENS: set(), _UNITS: set()}

    def see(self, rows: list[Row]) -> None:
        for index, cells in zip(range(self._width), zip_longest(*rows, fillvalue=""), strict=False):
            if "." in (text := "\0".join(("", *cells, ""))):
                for pattern, columns in self._having.items():
                    if index not in columns and pattern.search(text):
                        columns.add(index)

    def found(self) -> set[int]:
        return self._named | self._having[_DOTTED] | (self._having[_TENS] & self._having[_UNITS])


def row_number(row: Row) -> int:
    """The row's hash, less what saving again changes: padding, empty cells at the end, 1.50 for 1.5, TRUE for true."""
    cells = "\0".join(map(str.strip, row))
    if cells.count("\0") >= len(row):  # a cell holds the separator itself
        text = repr(trimmed(row))
    else:
        text = _RESPELT.sub(_plainly_spelt, "\0" + cells.rstrip("\0") + "\0")
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).replace("\xa0", " ")
    return int.from_bytes(hashlib.blake2b(text.encode(errors="surrogatepass")).digest())


def with_versions(row: Row, columns: Collection[int]) -> Row:
    """The row with those cells made to look like no number, so that they count as they are written."""
    return [f"v{cell.strip()}" if index in columns and "." in cell else cell for index, cell in enumerate(row)]


def of_table(header: Row, rows: int, total: int, versions: Iterable[int] = ()) -> str:
    """`total` is the sum of the rows' numbers. It forgets their order and, unlike XOR, counts a doubled row."""
    parts = [f"{row_number(header):x} {rows} {total:x}", *map(str, sorted(versions))]
    return hashlib.sha256(" ".join(parts).encode()).hexdigest()


def _plainly_spelt(cell: re.Match[str]) -> str:
    return cell[0].rstrip("0").rstrip(".").lower()
