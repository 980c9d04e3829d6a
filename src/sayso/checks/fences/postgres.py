"""Postgres: a read-only transaction that is never committed, under a time limit.

The connection string comes from a variable that the operator named. No part of it may enter a message.
"""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Any

from sayso.checks.fences.settings import Fences
from sayso.checks.fences.sql import ONE_STATEMENT, READ_ONLY, Rows, require_select
from sayso.checks.fences.stops import Failed, Refused
from sayso.errors import install_hint

if TYPE_CHECKING:
    from psycopg import Connection, Error

# libpq's own messages quote the host, the user, and whatever it could not parse, a password included.
_CONNECTION_FAULTS = {
    "authentication failed": "the server refused the login",
    "no password supplied": "the server wants a password",
    "pg_hba.conf": "the server does not admit this client",
    "does not exist": "the role or the database does not exist",
    "refused": "the connection was refused",
    "timeout": "the server did not answer in time",
    "resolve": "the host name cannot be resolved",
    "ssl": "TLS could not be agreed",
}
_QUERY_CANCELED, _READ_ONLY_TRANSACTION = "57014", "25006"


@contextmanager
def connect(fences: Fences, variable: str, seconds: float) -> Iterator["Connection[Any]"]:
    if variable not in fences.connection_vars:
        raise Refused(f"${variable} is not opened to checks; {fences.to_open('connection_vars', variable)}")
    if not os.environ.get(variable):
        raise Refused(f"${variable} is not set; put the connection string in it")
    try:
        import psycopg
    except ImportError as error:
        raise Refused(f"Postgres checks need an extra: {install_hint('postgres')}") from error

    try:
        database = psycopg.connect(
            os.environ[variable],
            connect_timeout=max(2, min(int(seconds), 15)),
            client_encoding="utf8",
            application_name="sayso",
            cursor_factory=psycopg.RawCursor,
        )
    except (psycopg.ProgrammingError, UnicodeError):
        raise Refused(f"${variable} does not hold a Postgres connection string") from None
    except psycopg.Error as error:
        said = str(error).lower()
        fault = next((text for sign, text in _CONNECTION_FAULTS.items() if sign in said), "the connection failed")
        raise Failed(f"the database in ${variable} cannot be reached: {fault}") from None
    with closing(database):
        try:
            database.read_only = True
            _limit(database, seconds)
            yield database
        except psycopg.Error as error:
            raise _stop(error, seconds) from None


def select(fences: Fences, variable: str, query: str, params: Sequence[object], seconds: float) -> Rows:
    require_select(query)
    with connect(fences, variable, seconds) as database:
        deadline = time.monotonic() + seconds
        # The server's grammar lets a cursor hold only a query that reads, and `binary` picks the protocol that takes
        # only one statement. The rows are then counted where they are.
        database.execute(f"DECLARE answer NO SCROLL CURSOR FOR {query}".encode(), params, binary=True)
        _limit(database, deadline - time.monotonic())
        first = database.execute("FETCH 1 FROM answer").fetchone()
        if first is None:
            return Rows(0, ())
        _limit(database, deadline - time.monotonic())  # again, since the query may have called set_config
        return Rows(1 + database.execute("MOVE ALL IN answer").rowcount, first)


def _limit(database: "Connection[Any]", seconds: float) -> None:
    database.execute("SELECT pg_catalog.set_config('statement_timeout', $1, true)", [str(max(1, int(seconds * 1000)))])


def _stop(error: "Error", seconds: float) -> Failed | Refused:
    said = error.diag.message_primary or type(error).__name__
    if error.sqlstate == _QUERY_CANCELED:
        return Failed(f"the query did not end in {seconds:g} s")
    if error.sqlstate == _READ_ONLY_TRANSACTION or "data-modifying" in said or "INTO is not allowed" in said:
        return Refused(READ_ONLY)
    if "multiple commands" in said:
        return Refused(ONE_STATEMENT)
    return Failed(f"Postgres says: {said}")
