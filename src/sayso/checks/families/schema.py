"""One database's schema against another's. Equal table counts prove little, so every part is compared."""

from fnmatch import fnmatchcase
from typing import Any

from msgspec import UNSET, Struct, UnsetType

from sayso.checks.families.base import Check, Measurement, Seconds, Variable
from sayso.checks.families.catalogs import Catalog, postgres_catalog, sqlite_catalog
from sayso.checks.fences import Refused, postgres, sqlite
from sayso.checks.fences.world import World
from sayso.model.text import clipped

_LISTED = 200


class Database(Struct, frozen=True):
    path: str | UnsetType = UNSET
    connection_var: Variable | UnsetType = UNSET
    schema: str = "public"

    def __post_init__(self) -> None:
        if (self.path is UNSET) == (self.connection_var is UNSET):
            raise ValueError("give either `path` (SQLite) or `connection_var` (Postgres)")

    def __str__(self) -> str:
        return f"schema {self.schema} in ${self.connection_var}" if self.path is UNSET else self.path


class SchemaMatches(Check, frozen=True, tag="schema_matches"):
    """`database` has the tables, columns, types, defaults, constraints, indexes, views and triggers of `reference`."""

    database: Database
    reference: Database
    ignore: tuple[str, ...] = ()
    timeout: Seconds = 15

    def expected(self) -> dict[str, Any]:
        return {"schema_of": str(self.reference)}

    def connection_vars(self) -> list[str]:
        return [each.connection_var for each in (self.database, self.reference) if each.connection_var is not UNSET]

    def observe(self, world: World) -> Measurement:
        if (self.database.path is UNSET) != (self.reference.path is UNSET):
            raise Refused("a SQLite schema cannot be compared with a Postgres one, whose types and defaults differ")
        if self.database == self.reference:
            raise Refused("`database` and `reference` are the same, so the check asserts nothing")
        wanted, found = self._catalog(self.reference, world), self._catalog(self.database, world)
        if not wanted:
            raise Refused(f"{self.reference} has no table to compare with")
        drifts = _drifts(wanted, found)
        rest = [f"and {len(drifts) - _LISTED} more"] if len(drifts) > _LISTED else []
        return Measurement({"objects": len(found), "drifts": len(drifts)}, drifts[:_LISTED] + rest)

    def _catalog(self, database: Database, world: World) -> Catalog:
        if database.path is UNSET:
            with postgres.connect(world.fences, str(database.connection_var), self.timeout) as server:
                catalog = postgres_catalog(server, database.schema)
        else:
            with sqlite.connect(world.paths.file(database.path), self.timeout) as file:
                catalog = sqlite_catalog(file)
        return {
            owner: parts
            for owner, parts in catalog.items()
            if not any(fnmatchcase(owner.partition(" ")[2], pattern) for pattern in self.ignore)
        }


def _drifts(wanted: Catalog, found: Catalog) -> list[str]:
    drifts = _unpaired("", wanted.keys() - found.keys(), found.keys() - wanted.keys())
    for owner in sorted(wanted.keys() & found.keys()):
        theirs, ours = wanted[owner], found[owner]
        drifts += _unpaired(f"{owner}: ", theirs.keys() - ours.keys(), ours.keys() - theirs.keys())
        drifts += [
            f"{owner}: {part} is `{ours[part]}`, expected `{theirs[part]}`"
            for part in sorted(theirs.keys() & ours.keys())
            if ours[part] != theirs[part]
        ]
    return [clipped(drift, 500) for drift in drifts]


def _unpaired(prefix: str, missing: set[str], extra: set[str]) -> list[str]:
    return [f"{prefix}{name} is missing" for name in sorted(missing)] + [
        f"{prefix}{name} is not in the reference" for name in sorted(extra)
    ]
