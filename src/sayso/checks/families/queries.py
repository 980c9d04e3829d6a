"""Reads records back from a database."""

from datetime import date, time
from decimal import Decimal
from typing import Any

from msgspec import UNSET, Struct, UnsetType

from sayso.checks.families.base import Check, Count, Measurement, Seconds, Variable, compare, shown, stated
from sayso.checks.families.fields import same_json
from sayso.checks.fences import postgres, sqlite
from sayso.checks.fences.sql import Rows
from sayso.checks.fences.world import World
from sayso.model.text import clipped

_CELL_LENGTH = 500


class Answer(Struct, frozen=True):
    rows: Count | UnsetType = UNSET
    min_rows: Count | UnsetType = UNSET
    equals: Any = UNSET


class QueryCheck(Check, frozen=True, kw_only=True):
    query: str
    params: tuple[str | int | float | bool | None, ...] = ()
    expect: Answer = Answer()
    timeout: Seconds = 15

    def expected(self) -> dict[str, Any]:
        return {name: value for name, value in stated(self.expect).items() if (name, value) != ("min_rows", 0)}

    def _examine(self, rows: Rows, wanted: object) -> Measurement:
        # A receipt is made to be passed on, so it holds only the cell that the check is about.
        cells = [] if wanted is UNSET else [_as_json(cell) for cell in rows.first[:1]]
        observed = {"rows": rows.total, "first_row": [_clipped_cell(cell) for cell in cells]}
        mismatches = compare({name: value for name, value in self.expected().items() if name != "equals"}, observed)
        if wanted is not UNSET and not (cells and same_json(cells[0], wanted)):
            found = shown(cells[0]) if cells else "no row"
            mismatches.append(f"first cell: expected {shown(wanted)}, found {found}")
        return Measurement(observed, mismatches)


class SqliteQuery(QueryCheck, frozen=True, tag="sqlite_query"):
    """One SELECT on a SQLite file gives this many rows, or this first cell. Parameters are written `?`."""

    path: str

    def observe(self, world: World) -> Measurement:
        rows = sqlite.select(world.paths.file(self.path), self.query, self.params, self.timeout)
        wanted = self.expect.equals
        return self._examine(rows, int(wanted) if isinstance(wanted, bool) else wanted)  # SQLite's true is 1


class PostgresQuery(QueryCheck, frozen=True, tag="postgres_query"):
    """One SELECT on a Postgres database gives this many rows, or this first cell. Parameters are written `$1`."""

    connection_var: Variable

    def connection_vars(self) -> list[str]:
        return [self.connection_var]

    def observe(self, world: World) -> Measurement:
        rows = postgres.select(world.fences, self.connection_var, self.query, self.params, self.timeout)
        return self._examine(rows, self.expect.equals)


def _as_json(cell: object) -> object:
    match cell:
        case None | bool() | int() | float() | str() | dict():
            return cell
        case list() | tuple():
            return [_as_json(item) for item in cell]
        case Decimal():
            return int(cell) if cell.is_finite() and cell == cell.to_integral_value() else float(cell)
        case date() | time():
            return cell.isoformat()
        case bytes():
            return cell.hex()
    return str(cell)


def _clipped_cell(cell: object) -> object:
    if isinstance(cell, str):
        return clipped(cell, _CELL_LENGTH)
    return shown(cell, _CELL_LENGTH) if isinstance(cell, list | dict) else cell
