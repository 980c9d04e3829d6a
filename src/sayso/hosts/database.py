"""Opens a host's SQLite file so that nothing is written to it, or beside it."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

MAGIC = b"SQLite format 3\0"


@contextmanager
def read_only(path: Path) -> Iterator[sqlite3.Connection]:
    """Raises `sqlite3.Error`."""
    # With no log beside it, even a read-only connection would make one.
    mode = "mode=ro" if Path(f"{path.resolve()}-wal").exists() else "immutable=1"
    with closing(sqlite3.connect(f"{path.resolve().as_uri()}?{mode}", uri=True)) as database:
        database.row_factory = sqlite3.Row
        database.text_factory = lambda data: data.decode(errors="replace")
        yield database


def schema(path: Path) -> bytes | None:
    """What a database is known by. Its first pages need not show it: it may lie anywhere, or still be in the log."""
    try:
        with read_only(path) as database:
            return (
                MAGIC + "\n".join(str(row["sql"]) for row in database.execute("SELECT sql FROM sqlite_master")).encode()
            )
    except sqlite3.Error:
        return None
