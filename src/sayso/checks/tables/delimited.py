"""A table in a text file."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain

from sayso.checks.encodings import encoding_of
from sayso.checks.fences import Failed, Refused
from sayso.checks.fences.paths import MIB, File, within_cap
from sayso.checks.tables import table
from sayso.checks.tables.table import Row

MAX_LINE = 4 * MIB
DELIMITER_BY_SUFFIX = {".csv": ",", ".tsv": "\t"}
DELIMITER_NAMES = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}

_BLANK_LINE = re.compile(rb"\n[ \t\r,;|]*+(?=\n)")


class Delimited:
    delimiters = tuple(DELIMITER_NAMES)

    def __init__(self, file: File, encoding: str = "") -> None:
        """With no `encoding`, it is told from the file."""
        within_cap(file.name, file.size, table.MAX_TABLE)
        self.name, self._file = file.name, file
        self._encoding = encoding or (encoding_of(sample) if (sample := self._beyond_ascii()) else "utf-8")

    @contextmanager
    def rows(self, delimiter: str) -> Iterator[Iterator[Row]]:
        csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))
        encoding = "utf-8-sig" if self._encoding.lower() in ("utf-8", "utf8") else self._encoding
        with self._file.open() as stream:
            try:
                lines = chain(io.TextIOWrapper(stream, encoding), ["\n"])  # an open quote swallows this last one
                reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != " ")
            except (LookupError, ValueError) as error:
                raise Refused(f"`encoding` or `delimiter` cannot be used ({error})") from error
            try:
                yield reader
            except UnicodeError as error:
                name = self._encoding.removesuffix("-sig")
                raise Failed(
                    f"{self.name} is not {name} text throughout; save it as UTF-8, or set `encoding`"
                ) from error
            except csv.Error as error:
                raise Failed(f"{self.name}, line {reader.line_num}: {error}; is a quote left open?") from error

    def ends_mid_line(self) -> bool:
        with self._file.open() as stream:
            stream.seek(max(0, self._file.size - 2))
            return not stream.read().rstrip(b"\0").endswith((b"\n", b"\r"))

    def refuse_oversize(self, spare_rows: int) -> None:
        """Counting line ends is many times quicker than parsing."""
        if self._file.size < min(MAX_LINE, table.MAX_ROWS):
            return
        lines = 0
        for piece in self._pieces():
            lines += piece.count(b"\n")
            if len(piece) == MAX_LINE and b"\n" not in piece and b"\r" not in piece:
                raise Refused(f"{self.name} has a line of over {MAX_LINE // MIB} MiB, which is more than a check reads")
        if lines <= table.MAX_ROWS + spare_rows:
            return
        rows, blank, quoted = 0, 0, 0
        for piece in self._pieces():
            parts = piece.split(b'"')
            unquoted = b'"'.join(parts[quoted::2])
            rows += unquoted.count(b"\n")
            blank += _BLANK_LINE.subn(b"", unquoted)[1]
            quoted = (quoted + len(parts) - 1) % 2
            if max(rows - blank - spare_rows, blank) > table.MAX_ROWS:
                raise table.too_long(self.name)

    def _pieces(self) -> Iterator[bytes]:
        with self._file.open() as stream:
            yield from iter(partial(stream.read, MAX_LINE), b"")

    def _beyond_ascii(self) -> bytes:
        """The first stretch that tells encodings apart, to the end of a line, so that no character is cut."""
        with self._file.open() as stream:
            for piece in iter(partial(stream.read, 1 << 16), b""):
                if not piece.isascii():
                    sample = piece + stream.readline(MAX_LINE)
                    sample = sample[: sample.rfind(b"\r")] if len(sample) > MAX_LINE else sample
                    return sample.removesuffix(b"\n") if len(sample) % 2 else sample  # half of UTF-16's line end
        return b""
