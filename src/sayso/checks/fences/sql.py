"""What the two database fences share: a query is one statement that starts with SELECT or WITH."""

import re
from typing import Any, NamedTuple

from sayso.checks.fences.stops import Refused

ONE_STATEMENT = "the query holds more than one statement; give each a check of its own"
READ_ONLY = "the query writes, and checks only read"

_FIRST_WORD = re.compile(r"(?:\s|--[^\n]*+|/\*.*?\*/)*+(\w*)", re.DOTALL)


class Rows(NamedTuple):
    total: int
    first: tuple[Any, ...]  # empty when there is no row


def require_select(query: str) -> None:
    """Gives the clear message. It is the database, opened read-only, that keeps a write out."""
    found = _FIRST_WORD.match(query)
    if not found or found[1].upper() not in ("SELECT", "WITH"):
        raise Refused("the query must start with SELECT or WITH")
    if "\0" in query:
        raise Refused("the query holds a NUL")
