"""Reads a delimited table in one pass and flat memory.

The header is the first row that is not blank. Blank rows are not data, space around a cell is not part of it, and a
missing cell is blank.
"""

import csv
import hashlib
import io
import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice, zip_longest
from typing import NamedTuple

from sayso.checks.fences import Failed, Refused
from sayso.checks.fences.paths import MIB, File, within_cap

MAX_ROWS = 5_000_000
MAX_TABLE = 4096 * MIB
MAX_LINE = 4 * MIB
DELIMITER_BY_SUFFIX = {".csv": ",", ".tsv": "\t"}
DELIMITER_NAMES = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}

_BATCH = 128  # rows; column-wise work on a batch runs in C, and a small batch stays in the cache
_SAMPLE = 30
_BLANK_LINE = re.compile(rb"\n[ \t\r,;|]*+(?=\n)")
_RESPELT = re.compile(r"\0(?:-?[0-9]++\.[0-9]++(?<=0)|TRUE|True|FALSE|False)(?=\0)")


class Layout(NamedTuple):
    delimiter: str = ","
    skip_rows: int = 0  # rows above the header, blank ones aside
    encoding: str = "utf-8"


class Summary(NamedTuple):
    columns: list[str]
    rows: int
    blanks: list[int]  # by column; empty unless asked for
    content_sha256: str  # empty unless asked for


def summarise(file: File, layout: Layout, *, blanks: bool = False, digest: bool = False) -> Summary:
    _refuse_oversize(file, layout)
    with _reader(file, layout) as reader:
        columns = _trimmed(next(islice(_filled(reader), layout.skip_rows, None), []))
        rows, filled, total = 0, [0] * len(columns) if blanks else [], 0
        while batch := list(islice(reader, _BATCH)):
            full_column = False
            for index, cells in zip(range(len(filled)), zip_longest(*batch, fillvalue=""), strict=False):
                count = len([*filter(str.strip, cells)])
                filled[index] += count
                full_column |= count == len(batch)
            if not full_column:  # else no row can be blank
                batch = [row for row in batch if row and (row[0].strip() or "".join(row).strip())]
            rows += len(batch)
            if rows > MAX_ROWS:
                raise _too_long(file)
            if digest:
                total += sum(map(_row_number, batch))
    # A sum forgets the order of the rows and, unlike XOR, still counts a row that is there twice.
    content = hashlib.sha256(f"{_row_number(columns):x} {rows} {total:x}".encode()).hexdigest() if digest else ""
    return Summary(columns, rows, [rows - count for count in filled], content)


def apparent_layout(file: File, assumed: Layout) -> Layout:
    """The layout that the first rows suggest. It is for hints and for drafting a plan; a check never guesses."""
    best, best_fit = assumed, (0, 0)
    for delimiter in dict.fromkeys((assumed.delimiter, *DELIMITER_NAMES)):
        sample = first_rows(file, assumed._replace(delimiter=delimiter))
        top = next((index for index, row in enumerate(sample) if _is_header(row, sample[index + 1 :])), None)
        if top is None:
            continue
        fit = sum(len(row) == len(sample[top]) for row in sample[top:]), len(sample[top])
        if fit > best_fit and 2 * fit[0] >= len(sample) - 2:
            best, best_fit = assumed._replace(delimiter=delimiter, skip_rows=top), fit
    return best


def first_rows(file: File, layout: Layout) -> list[list[str]]:
    with _reader(file, layout) as reader:
        return list(islice(_filled(reader), _SAMPLE))


def _is_header(row: list[str], below: list[list[str]]) -> bool:
    """A title, a `key,value` line and Excel's `sep=` line are all far narrower than most rows below them."""
    width = len(_trimmed(row))
    far_wider = 3 if width == 2 else 2 * width
    return width > 1 and 2 * sum(len(_trimmed(other)) >= far_wider for other in below) <= len(below)


@contextmanager
def _reader(file: File, layout: Layout) -> Iterator[Iterator[list[str]]]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))
    encoding = "utf-8-sig" if layout.encoding.lower() in ("utf-8", "utf8") else layout.encoding
    with file.open() as stream:
        try:
            text = io.TextIOWrapper(stream, encoding)
            reader = csv.reader(text, delimiter=layout.delimiter, skipinitialspace=layout.delimiter != " ")
        except (LookupError, ValueError) as error:
            raise Refused(f"`encoding` or `delimiter` cannot be used ({error})") from error
        try:
            yield reader
        except UnicodeError as error:
            raise Failed(
                f"{file.name} is not {layout.encoding} text; save it as that, or set `encoding` (cp1252, utf-16, ...)"
            ) from error
        except csv.Error as error:
            raise Failed(f"{file.name}, line {reader.line_num}: {error}; is a quote left open?") from error


def _refuse_oversize(file: File, layout: Layout) -> None:
    """Counting line ends is many times quicker than parsing, so most tables past a cap are turned away here."""
    within_cap(file.name, file.size, MAX_TABLE)
    if file.size < min(MAX_LINE, MAX_ROWS):
        return
    lines = 0
    for piece in _pieces(file):
        lines += piece.count(b"\n")
        if len(piece) == MAX_LINE and b"\n" not in piece and b"\r" not in piece:
            raise Refused(f"{file.name} has a line of over {MAX_LINE // MIB} MiB, which is more than a check reads")
    if lines <= MAX_ROWS + layout.skip_rows + 1:
        return
    rows, blank, quoted = 0, 0, 0
    for piece in _pieces(file):
        parts = piece.split(b'"')
        unquoted = b'"'.join(parts[quoted::2])
        rows += unquoted.count(b"\n")
        blank += _BLANK_LINE.subn(b"", unquoted)[1]
        quoted = (quoted + len(parts) - 1) % 2
        if max(rows - blank - layout.skip_rows - 1, blank) > MAX_ROWS:
            raise _too_long(file)


def _pieces(file: File) -> Iterator[bytes]:
    with file.open() as stream:
        yield from iter(partial(stream.read, MAX_LINE), b"")


def _too_long(file: File) -> Refused:
    return Refused(f"{file.name} has more than {MAX_ROWS:,} rows, which is the most that a check reads")


def _filled(rows: Iterable[list[str]]) -> Iterator[list[str]]:
    return (row for row in rows if "".join(row).strip())


def _trimmed(row: list[str]) -> list[str]:
    cells = [cell.strip() for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _row_number(row: list[str]) -> int:
    """The row's hash, less what saving again changes: padding, empty cells at the end, 1.50 for 1.5, TRUE for true."""
    cells = "\0".join(map(str.strip, row))
    if cells.count("\0") >= len(row):  # a cell holds the separator itself
        text = repr(_trimmed(row))
    else:
        text = _RESPELT.sub(_plainly_spelt, "\0" + cells.rstrip("\0") + "\0")
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).replace("\xa0", " ")
    return int.from_bytes(hashlib.blake2b(text.encode(errors="surrogatepass")).digest())


def _plainly_spelt(cell: re.Match[str]) -> str:
    return cell[0].rstrip("0").rstrip(".").lower()
