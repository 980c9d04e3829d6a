"""SQLite: opened read-only, with nothing attached, under a time limit."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager

from sayso.checks.fences.paths import MIB, File
from sayso.checks.fences.sql import ONE_STATEMENT, READ_ONLY, Rows, require_select
from sayso.checks.fences.stops import Failed, Refused

_MAGIC = b"SQLite format 3\0"
_MAX_CELL = 64 * MIB


def is_database(file: File) -> bool:
    return _header(file).startswith(_MAGIC)


@contextmanager
def connect(file: File, seconds: float) -> Iterator[sqlite3.Connection]:
    header = _header(file)
    if not header.startswith(_MAGIC):
        raise Failed(f"{file.name} is not a SQLite database")
    # A read-only connection would leave -wal and -shm files beside a WAL database that nobody has open.
    at_rest = header[18:19] == b"\2" and not file.path.with_name(f"{file.path.name}-wal").exists()
    uri = f"{file.path.as_uri()}?mode=ro{'&immutable=1' if at_rest else ''}"
    try:
        with closing(sqlite3.connect(uri, uri=True, timeout=seconds)) as database, _time_limit(database, seconds):
            database.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
            database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _MAX_CELL)
            database.text_factory = lambda raw: raw.decode(errors="replace")
            database.execute("SELECT count(*) FROM sqlite_master")  # `SELECT 1` alone never reads the file
            yield database
    except (sqlite3.ProgrammingError, OverflowError) as error:
        raise Refused(ONE_STATEMENT if "one statement" in str(error) else f"the query cannot run: {error}") from error
    except sqlite3.Error as error:
        match getattr(error, "sqlite_errorcode", None):
            case sqlite3.SQLITE_READONLY:
                raise Refused(READ_ONLY) from error
            case sqlite3.SQLITE_TOOBIG:
                raise Refused(f"the query handles a value of over {_MAX_CELL // MIB} MiB") from error
            case sqlite3.SQLITE_INTERRUPT:
                raise Failed(f"the query did not end in {seconds:g} s") from error
        raise Failed(f"{file.name}: {error}") from error


def select(file: File, query: str, params: Sequence[object], seconds: float) -> Rows:
    require_select(query)
    with connect(file, seconds) as database:
        cursor = database.execute(query, params)
        first = cursor.fetchone()
        return Rows(1 + sum(1 for _ in cursor), first) if first else Rows(0, ())


@contextmanager
def _time_limit(database: sqlite3.Connection, seconds: float) -> Iterator[None]:
    done = threading.Event()

    def watch() -> None:
        wait = seconds
        while not done.wait(wait):
            database.interrupt()
            wait = 0.01  # an interrupt that falls between two statements is lost

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()


def _header(file: File) -> bytes:
    with file.open() as stream:
        return stream.read(20)
