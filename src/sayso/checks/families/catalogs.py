"""Reads a schema into a form that can be compared. Column order, layout and constraint names are left out."""

import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from psycopg import Connection

Catalog = dict[str, dict[str, str]]  # "table orders" -> "column total" -> "numeric not null"

_POSTGRES_PARTS = """
WITH owners AS (
  SELECT oid, relkind, relrowsecurity,
         CASE WHEN relkind IN ('v', 'm') THEN 'view ' ELSE 'table ' END || relname AS owner
  FROM pg_class
  WHERE relkind IN ('r', 'p', 'f', 'v', 'm') AND relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = $1)
)
SELECT owner, 'row security', relrowsecurity::text FROM owners
UNION ALL
SELECT owner, 'column ' || attname, concat_ws(' ', format_type(atttypid, atttypmod),
         CASE WHEN attnotnull THEN 'not null' END,
         CASE attidentity WHEN 'a' THEN 'identity always' WHEN 'd' THEN 'identity by default' END,
         CASE WHEN attgenerated = '' THEN 'default ' ELSE 'generated ' END || pg_get_expr(adbin, adrelid, true),
         (SELECT 'collate ' || collname FROM pg_collation WHERE oid = attcollation AND collname <> 'default'))
FROM owners JOIN pg_attribute ON attrelid = owners.oid AND attnum > 0 AND NOT attisdropped
LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
UNION ALL
SELECT owner, 'constraint ' || pg_get_constraintdef(c.oid, true), ''
FROM owners JOIN pg_constraint c ON conrelid = owners.oid AND contype NOT IN ('n', 't')
UNION ALL
SELECT owner, 'index ' || i.relname, concat_ws(' ', CASE WHEN indisunique THEN 'unique' END,
         substring(pg_get_indexdef(indexrelid, 0, true) FROM ' USING (.*)$'),
         CASE WHEN NOT indisvalid THEN 'invalid' END)
FROM owners JOIN pg_index ON indrelid = owners.oid JOIN pg_class i ON i.oid = indexrelid
WHERE NOT EXISTS (SELECT FROM pg_constraint WHERE conindid = indexrelid AND contype IN ('p', 'u', 'x'))
UNION ALL
SELECT owner, 'trigger ' || tgname,
       pg_get_triggerdef(t.oid, true) || CASE WHEN tgenabled = 'D' THEN ' disabled' ELSE '' END
FROM owners JOIN pg_trigger t ON tgrelid = owners.oid AND NOT tgisinternal
UNION ALL
SELECT owner, 'definition', pg_get_viewdef(oid, true) FROM owners WHERE relkind IN ('v', 'm')
UNION ALL
SELECT 'type ' || typname, 'labels', string_agg(enumlabel, ', ' ORDER BY enumsortorder)
FROM pg_type t JOIN pg_enum ON enumtypid = t.oid
WHERE typnamespace = (SELECT oid FROM pg_namespace WHERE nspname = $1) GROUP BY typname
"""

_TOKEN = re.compile(
    r"""--[^\n]*+|/\*.*?(?:\*/|\Z)|('(?:[^']|'')*+'|"(?:[^"]|"")*+"|`[^`]*+`|\[[^\]]*+\]|\w++|[<>=!|]++|\S)""",
    re.DOTALL,
)


def postgres_catalog(database: "Connection[Any]", schema: str) -> Catalog:
    # With the schema on the search path, Postgres leaves its name out of definitions, so two schemas can be compared.
    database.execute("SELECT set_config('search_path', quote_ident($1), true)", [schema])
    catalog: Catalog = defaultdict(dict)
    for owner, part, definition in database.execute(_POSTGRES_PARTS, [schema]):
        catalog[owner][part] = definition
    return catalog


def sqlite_catalog(database: sqlite3.Connection) -> Catalog:
    catalog: Catalog = defaultdict(dict)
    objects = database.execute(
        "SELECT type, lower(name), lower(tbl_name), sql FROM sqlite_master"
        " WHERE sql IS NOT NULL AND name NOT LIKE 'sqlite!_%' ESCAPE '!'"
    ).fetchall()
    views = {name for kind, name, _, _ in objects if kind == "view"}
    for kind, name, table, sql in objects:
        parts, tokens = catalog[f"{'view' if table in views else 'table'} {table}"], _tokens(sql)
        if kind in ("index", "trigger"):
            parts[f"{kind} {name}"] = _spelt(tokens[1:])
        elif kind == "view" or tokens[1] == "virtual":
            parts["definition"] = _spelt(tokens[1:])
        else:
            declared = _declarations(tokens)
            parts.update(_columns(database, name, declared))
            constraints = [*_keys(database, name), *_written_constraints(tokens, declared)]
            parts.update({f"constraint {constraint}": "" for constraint in constraints})
    return catalog


def _columns(database: sqlite3.Connection, table: str, declared: list[list[str]]) -> Iterator[tuple[str, str]]:
    by_name = {declaration[0]: declaration[1:] for declaration in reversed(declared) if declaration}
    query = 'SELECT lower(name), type, "notnull", dflt_value, hidden FROM pragma_table_xinfo(?)'
    for name, kind, required, default, generated in database.execute(query, [table]):
        words, declaration = _tokens(kind) or ["untyped"], by_name.get(name, [])
        if required:
            words.append("not null")
        if default is not None and default.lower() != "null":
            words += ["default", *_tokens(default)]
        if "collate" in declaration:
            words += declaration[declaration.index("collate") :][:2]
        if generated and "as" in declaration:
            words += ["generated", *_bracketed(declaration, declaration.index("as") + 1)]
        yield f"column {name}", _spelt(words)


def _keys(database: sqlite3.Connection, table: str) -> Iterator[str]:
    primary = database.execute("SELECT lower(name) FROM pragma_table_info(?) WHERE pk ORDER BY pk", [table]).fetchall()
    if primary:
        yield f"primary key ({', '.join(name for (name,) in primary)})"
    unique = database.execute(
        "SELECT list.name, lower(info.name) FROM pragma_index_list(?) list, pragma_index_info(list.name) info"
        " WHERE origin = 'u' ORDER BY list.name, seqno",
        [table],
    )
    for _, columns in groupby(unique, key=lambda row: row[0]):
        yield f"unique ({', '.join(name for _, name in columns)})"
    # A key that names no column refers to the parent's primary key.
    foreign = database.execute(
        'SELECT id, lower("table"), lower(on_update), lower(on_delete), lower("from"), lower(coalesce("to",'
        " (SELECT name FROM pragma_table_info(\"table\") WHERE pk = seq + 1), ''))"
        " FROM pragma_foreign_key_list(?) ORDER BY id, seq",
        [table],
    )
    for (_, parent, on_update, on_delete), rows in groupby(foreign, key=lambda row: row[:4]):
        here, there = (", ".join(names) for names in zip(*(row[4:] for row in rows), strict=True))
        actions = {"update": on_update, "delete": on_delete}
        yield f"foreign key ({here}) references {parent} ({there})" + "".join(
            f" on {event} {action}" for event, action in actions.items() if action != "no action"
        )


def _written_constraints(tokens: list[str], declared: list[list[str]]) -> Iterator[str]:
    """What no pragma reports, and so has to be read from the CREATE statement."""
    for declaration in declared:
        for index, token in enumerate(declaration):
            if token == "check" and declaration[index + 1 : index + 2] == ["("]:
                yield _spelt(["check", *_bracketed(declaration, index + 1)])
            elif token == "autoincrement":
                yield token
    start = tokens.index("(")
    options = tokens[start + len(_bracketed(tokens, start)) :]
    yield from (text for word, text in (("strict", "strict"), ("rowid", "without rowid")) if word in options)


def _tokens(sql: str) -> list[str]:
    """Without comments, and with names unquoted and in lower case. A string stays as it is."""
    found = filter(None, _TOKEN.findall(sql))
    return [token if token[0] == "'" else (token[1:-1] if token[0] in '"`[' else token).lower() for token in found]


def _bracketed(tokens: list[str], start: int) -> list[str]:
    depth = 0
    for end in range(start, len(tokens)):
        depth += (tokens[end] == "(") - (tokens[end] == ")")
        if depth == 0:
            return tokens[start : end + 1]
    return tokens[start:]


def _declarations(tokens: list[str]) -> list[list[str]]:
    """The columns and table constraints of a CREATE TABLE."""
    declarations: list[list[str]] = [[]]
    depth = 0
    for token in _bracketed(tokens, tokens.index("("))[1:-1]:
        depth += (token == "(") - (token == ")")
        if token == "," and depth == 0:
            declarations.append([])
        else:
            declarations[-1].append(token)
    return declarations


def _spelt(tokens: list[str]) -> str:
    pieces = []
    for before, token in zip(["(", *tokens], tokens, strict=False):
        pieces.append(token if before in ("(", ".") or token in (")", ",", ".") else f" {token}")
    return "".join(pieces)
