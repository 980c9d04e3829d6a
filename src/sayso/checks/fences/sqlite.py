"""SQLite: opened read-only, with nothing attached, under a time limit."""

import re
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress

from sayso.checks.fences.paths import MIB, File
from sayso.checks.fences.sql import ONE_STATEMENT, READ_ONLY, Rows, require_select
from sayso.checks.fences.stops import Failed, Refused
from sayso.model.spelling import near_miss

_MAGIC = b"SQLite format 3\0"
_MAX_CELL = 64 * MIB
_TOKEN = re.compile(
    r"""--[^\n]*+|/\*.*?(?:\*/|$)|'(?:[^']|'')*+'?|"(?:[^"]|"")*+"?|`[^`]*+`?|\[[^\]]*+\]?|\w++|[<>=!]++|\|\||\S""",
    re.DOTALL,
)
_BEFORE_A_VALUE = frozenset(("=", "==", "<>", "!=", "<", ">", "<=", ">=", "||", "LIKE", "GLOB", "IS", "THEN", "ELSE"))


def is_database(file: File) -> bool:
    return file.head().startswith(_MAGIC)


@contextmanager
def connect(file: File, seconds: float) -> Iterator[sqlite3.Connection]:
    header = file.head()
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
        advice = "; if text is meant, put it in single quotes" if str(error).startswith("no such column") else ""
        raise Failed(f"{file.name}: {error}{advice}") from error


def select(file: File, query: str, params: Sequence[object], seconds: float) -> Rows:
    require_select(query)
    with connect(file, seconds) as database:
        cursor = database.execute(_with_strict_names(query, database), params)
        first = cursor.fetchone()
        return Rows(1 + sum(1 for _ in cursor), first) if first else Rows(0, ())


def _with_strict_names(query: str, database: sqlite3.Connection) -> str:
    """SQLite reads a double-quoted name that it does not know as text. In backticks, such a name is an error.

    Double quotes stay where text is plainly meant, as in `status = "failed"`, unless it is close to a column's name.
    """
    if '"' not in query:
        return query
    tokens = [token for token in _TOKEN.finditer(query) if not token[0].startswith(("--", "/*"))]
    columns = _columns(database, {token[0].strip('"`[]').casefold() for token in tokens})
    parts, end, earlier, in_list = [], 0, ["", ""], False
    for token in tokens:
        word = token[0]
        in_list = earlier[-1] == "IN" if word == "(" else in_list and word.upper() not in (")", "SELECT")
        if len(word) > 1 and word[0] == word[-1] == '"':
            name = word[1:-1].replace('""', '"')
            is_compared = earlier[-1] in _BEFORE_A_VALUE and not re.match(r"['\d?]", earlier[-2])
            if not (in_list or is_compared or not name[:1].isalpha()) or near_miss(name, columns):
                parts += [query[end : token.start()], f"`{name.replace('`', '``')}`"]
                end = token.end()
        earlier = [earlier[-1], word.upper()]
    return "".join(parts) + query[end:]


def _columns(database: sqlite3.Connection, words: set[str]) -> set[str]:
    """Of the tables and views that are among the words."""
    names: set[str] = set()
    for (table,) in database.execute("SELECT name FROM sqlite_master WHERE type IN ('table', 'view')").fetchall():
        if table.casefold() in words:
            with suppress(sqlite3.OperationalError):  # the query will say what is wrong with it
                names.update(row[0] for row in database.execute("SELECT name FROM pragma_table_info(?)", [table]))
    return names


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
