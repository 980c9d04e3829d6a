"""The sheets of an Excel workbook, read with openpyxl. A cell is its value, spelt as a CSV file would have it."""

import io
import warnings
import zipfile
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from datetime import date, datetime, time
from functools import cached_property
from typing import Any

from sayso.checks.families.base import shown
from sayso.checks.fences import Failed, Refused
from sayso.checks.fences.paths import File, within_cap
from sayso.checks.tables import table
from sayso.checks.tables.table import Row
from sayso.errors import SaysoError

SUFFIXES = (".xlsx", ".xlsm")
UNREAD_SUFFIXES = (".xls", ".xlsb", ".ods", ".numbers")
MAX_CELLS = 25_000_000  # blank ones too: one value in the last column makes a row 16,384 cells long

_LOCKED = b"\xd0\xcf\x11\xe0"  # the container of an encrypted workbook, and of Excel 97's


class Workbook:
    def __init__(self, file: File) -> None:
        self.name, self._data = file.name, file.read()
        if self._data.startswith(_LOCKED):
            raise Refused(f"{file.name} has a password, or is in Excel 97's format; save it as a plain .xlsx")
        with self.reading(), zipfile.ZipFile(io.BytesIO(self._data)) as archive:
            sizes = {part.filename: part.file_size for part in archive.infolist()}
        # Sheets are streamed, and the rest is held in memory.
        sheets = sum(size for name, size in sizes.items() if name.startswith("xl/worksheets/"))
        within_cap(f"{file.name}, unpacked,", sheets, table.MAX_TABLE)
        within_cap(f"{file.name}, unpacked and apart from its sheets,", sum(sizes.values()) - sheets)
        self.as_written = self._load(data_only=False)

    @cached_property
    def as_calculated(self) -> Any:
        return self._load(data_only=True)

    def titles(self) -> list[str]:
        """Hidden sheets come last."""
        return [each.title for each in sorted(self.as_written.worksheets, key=lambda s: s.sheet_state != "visible")]

    def sheet(self, title: str = "") -> "Sheet":
        """The first, unless one is named. As in Excel, letter case does not count."""
        for each in self.titles():
            if title.strip().casefold() in ("", each.strip().casefold()):
                return Sheet(self, each)
        raise Failed(f"{self.name} has no sheet {shown(title)}; it has {shown(self.titles())}")

    @contextmanager
    def reading(self) -> Iterator[None]:
        try:
            with warnings.catch_warnings(action="ignore"):  # of styles and extensions that it passes over
                yield
        except (SaysoError, MemoryError):
            raise
        except Exception as error:  # openpyxl lets through whatever its zip and XML readers raise
            raise Failed(f"{self.name} is corrupt, or no workbook ({error})") from error

    def _load(self, *, data_only: bool) -> Any:
        from openpyxl import load_workbook

        with self.reading():
            return load_workbook(io.BytesIO(self._data), read_only=True, data_only=data_only, keep_links=False)


class Sheet:
    delimiters: tuple[str, ...] = ()

    def __init__(self, book: Workbook, title: str) -> None:
        self.name, self._book, self._title = book.name, book, title

    @contextmanager
    def rows(self, delimiter: str) -> Iterator[Iterator[Row]]:
        with self._book.reading(), closing(self._rows()) as rows:
            yield rows

    def ends_mid_line(self) -> bool:
        return False

    def refuse_oversize(self, spare_rows: int) -> None:
        """The workbook's size was checked when it was opened."""

    def _rows(self) -> Generator[Row]:
        """A formula counts by its saved result. A program that writes a workbook saves none, and then by its text."""
        results, cells = self._results(), 0
        for number, row in enumerate(self._cells(self._book.as_written)):
            cells += len(row)
            if number > 2 * table.MAX_ROWS or cells > MAX_CELLS:
                raise Refused(f"{self.name} has a sheet of over {MAX_CELLS:,} cells or {table.MAX_ROWS:,} rows")
            texts = [_text(cell.value) for cell in row]
            if any(cell.data_type == "f" for cell in row):
                saved = next(each for at, each in results if at == number)
                texts = [
                    _text(cell.value) if _has_result(cell) else text for text, cell in zip(texts, saved, strict=True)
                ]
            yield texts
        yield []

    def _results(self) -> Iterator[tuple[int, tuple[Any, ...]]]:
        yield from enumerate(self._cells(self._book.as_calculated))

    def _cells(self, book: Any) -> Iterator[tuple[Any, ...]]:
        sheet = book[self._title]
        sheet.reset_dimensions()  # some programs state them wrongly, and rows would be lost
        yield from sheet.iter_rows()


def _has_result(cell: Any) -> bool:
    return cell.value is not None or cell.data_type == "str"  # a formula may come to the empty text


def _text(value: object) -> str:
    match value:
        case None:
            return ""
        case str():
            return value
        case bool():
            return str(value).lower()
        case float():
            return f"{value:.15g}"  # all that Excel keeps
        case datetime():
            return value.isoformat(" ").removesuffix(" 00:00:00")
        case date() | time():
            return value.isoformat()
    return str(getattr(value, "text", None) or ("=TABLE()" if hasattr(value, "ref") else value))
