"""The SQLite file: opening it, keeping its layout current, and saying what to do when it fails.

- A store from a newer version is refused before anything is written to it.
- A corrupt store is set aside by the first writer that meets it, and never overwritten.
- Every failure is a `StoreError` that names the cause and the cure.
"""

import contextlib
import os
import sqlite3
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Self

from sayso.config import home, private_folder
from sayso.errors import SaysoError
from sayso.store.migrations import MIGRATIONS

WAIT_SECONDS = 5.0  # for another process's write

_CORRUPT = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_UNWRITABLE = (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN)
_CORRUPT_CURE = "It is corrupt; `sayso gc`, or the first hook to meet the damage, sets it aside and starts a new one"
_CURES = {
    sqlite3.SQLITE_BUSY: "Another process holds it locked; close any program that has it open",
    sqlite3.SQLITE_FULL: "Free some disk space, then run `sayso gc`",
    sqlite3.SQLITE_IOERR: "Check that its disk is working and not full",
    **dict.fromkeys(_UNWRITABLE, "Make it and its folder writable, or set SAYSO_HOME to a folder that is"),
    **dict.fromkeys(_CORRUPT, _CORRUPT_CURE),
}


class StoreError(SaysoError):
    """The store failed. Close it; opening it again may work, but session keys from before may no longer hold."""


class StoreLocked(StoreError):
    """Another process held the store for all of the wait."""


def store_path() -> Path:
    return home() / "store.db"


def stores_set_aside() -> list[Path]:
    """The corrupt stores that were moved out of the way, oldest first."""
    return sorted(home().glob("store.corrupt-*.db"))


class StoreFile:
    def __init__(self, *, writer: bool, wait: float) -> None:
        self.path = store_path()
        self._writer, self._wait = writer, wait
        self._identity: tuple[int, int] | None = None
        self._db = sqlite3.connect(":memory:", check_same_thread=False)  # until the file is attached

    @classmethod
    def open(cls, *, writer: bool = True, wait: float = WAIT_SECONDS) -> Self:
        """Open the store, making it if need be. With `writer=False` it is neither made nor set aside.

        `wait` is how many seconds any one write waits for another process's.
        """
        store = cls(writer=writer, wait=wait)
        try:
            store._connect()
        except StoreError:
            if store._identity is None or not store.replaced:
                raise
        if store.replaced:  # it was corrupt, and this process or a racing one has set it aside
            store._connect()
        return store

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._db.close()

    @property
    def replaced(self) -> bool:
        """The file was set aside or deleted since it was opened, so that what is written here would be lost."""
        return _identity(self.path) != self._identity

    def size(self) -> int:
        """Bytes on disk, with SQLite's log."""
        return sum(os.path.getsize(file) for file in (self.path, f"{self.path}-wal") if os.path.exists(file))

    def examine(self) -> None:
        """Read every page and take the write lock, so that any failure that awaits a hook is raised now."""
        if (found := self.row("PRAGMA quick_check(1)")[0]) != "ok":
            raise StoreError(f"cannot use the store {self.path} ({' '.join(found.split())}). {_CORRUPT_CURE}")
        with self.writing():
            pass

    def rows(self, sql: str, *values: object) -> list[Any]:
        with self._advising():
            return self._db.execute(sql, _bindable(values)).fetchall()

    def row(self, sql: str, *values: object) -> Any:
        return next(iter(self.rows(sql, *values)), None)

    @contextlib.contextmanager
    def writing(self) -> Iterator[None]:
        """One transaction. It takes the write lock first, so that what it reads stays true."""
        if self._identity is None:
            raise StoreError(f"the store {self.path} was opened only to read")
        if self.replaced:
            raise StoreError(f"the store {self.path} was moved or deleted while in use; the next hook starts a new one")
        with self._advising(), self._db:
            self._db.execute("BEGIN IMMEDIATE")
            yield

    def _connect(self) -> None:
        try:
            with self._advising():
                self._make_and_attach()
        except StoreError:
            self.close()
            raise

    def _make_and_attach(self) -> None:
        if self._writer and not os.path.lexists(self.path):
            private_folder()
            # SQLite would make the file readable by all, and gives its side files the same mode.
            with contextlib.suppress(FileExistsError):
                self.path.touch(0o600, exist_ok=False)
        self._identity = _identity(self.path)
        try:
            version = self._attach("mode=rw" if self._writer or self._identity else "mode=memory")
        except sqlite3.OperationalError as error:
            # A sandbox may forbid the side files that even reading needs. With no log, the main file is all there is.
            if _code(error) not in _UNWRITABLE or os.path.exists(f"{self.path}-wal"):
                raise
            version = self._attach("immutable=1&mode=ro")
        if version < len(MIGRATIONS):
            self._migrate()

    def _attach(self, mode: str) -> int:
        self.close()
        self._db = sqlite3.connect(
            f"{self.path.as_uri()}?{mode}", timeout=self._wait, isolation_level=None, check_same_thread=False, uri=True
        )
        version = self._version()
        # In WAL mode this survives any crash of a process; a power cut may cost the last commits, not the file.
        self._db.execute("PRAGMA synchronous = NORMAL")
        self._db.execute("PRAGMA journal_size_limit = 8388608")
        self._db.execute("PRAGMA secure_delete = ON")  # so that erased text is gone without a rewrite of the file
        return version

    def _version(self) -> int:
        version: int = self._db.execute("PRAGMA user_version").fetchone()[0]
        if version > len(MIGRATIONS):
            raise StoreError(f"a newer sayso wrote the store {self.path}, which is left as it is. Upgrade sayso")
        return version

    def _migrate(self) -> None:
        deadline = time.monotonic() + self._wait
        while True:
            try:
                self._db.execute("PRAGMA journal_mode = WAL")
                break
            except sqlite3.OperationalError as error:  # SQLite does not wait for this lock as it does for others
                if _code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.005)
        with self._db:
            self._db.execute("BEGIN IMMEDIATE")
            for statements in MIGRATIONS[self._version() :]:  # a racing process may have got here first
                for statement in statements:
                    self._db.execute(statement)
            self._db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")

    @contextlib.contextmanager
    def _advising(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            if self._writer and _code(error) in _CORRUPT:
                self._set_aside()
                raise StoreError(f"the store {self.path} was corrupt and has been set aside; try again") from error
            cure = _CURES.get(_code(error), "If this goes on, move it away and sayso will start a new one")
            kind = StoreLocked if _code(error) == sqlite3.SQLITE_BUSY else StoreError
            raise kind(f"cannot use the store {self.path} ({error}). {cure}") from error
        except OSError as error:
            cure = "Set SAYSO_HOME to a folder that you can write, on a disk with room"
            raise StoreError(f"cannot use the store {self.path} ({error.strerror}). {cure}") from error

    def _set_aside(self) -> None:
        from filelock import FileLock  # slow to import, and seldom needed

        aside = self.path.with_name(f"store.corrupt-{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}.db")
        if os.name == "nt":
            self._db.close()  # Windows cannot rename an open file; elsewhere, closing first would discard the log
        try:
            with FileLock(f"{self.path}.lock", timeout=self._wait, mode=0o600):
                if self.replaced:
                    return  # by a racing process, and the file there now is the new store
                for suffix in ("-wal", "-shm", ""):
                    with contextlib.suppress(FileNotFoundError):
                        os.rename(f"{self.path}{suffix}", f"{aside}{suffix}")
        except OSError as error:
            raise StoreError(f"the store {self.path} is corrupt and cannot be moved ({error}). Move it away") from error


def _identity(path: Path) -> tuple[int, int] | None:
    try:
        status = os.stat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    return status.st_dev, status.st_ino


def _code(error: sqlite3.Error) -> int:
    """The primary result code, without the extended part."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def _bindable(values: Sequence[object]) -> list[object]:
    """SQLite refuses lone surrogates, which is how Python spells a path that is not UTF-8."""
    return [value.encode(errors="backslashreplace").decode() if isinstance(value, str) else value for value in values]
