import sqlite3
from contextlib import closing

import msgspec
import pytest

from sayso.checks.fences import CommandLine, Fences

OPEN = CommandLine(connection_vars=("ORDERS_DB",))
ROWS = "CREATE TABLE m (id int, sent boolean); INSERT INTO m VALUES (1, true), (2, false);"
COUNTING = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n {}) SELECT i FROM n"
SCHEMA = """
CREATE TABLE people (id integer PRIMARY KEY, mail text UNIQUE);
CREATE TABLE orders (
  person integer REFERENCES people (id) ON DELETE CASCADE,
  total integer NOT NULL CHECK (total > 0),
  state text DEFAULT 'new'
);
CREATE INDEX by_state ON orders (state) WHERE total > 5;
CREATE VIEW large AS SELECT person FROM orders WHERE total > 100;
"""


def write_sqlite(path, script):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(f"PRAGMA synchronous = off; {script}")


@pytest.fixture(params=["sqlite", "postgres"])
def query(request, check, root):
    if request.param == "sqlite":
        write_sqlite(root / "o ?#.db", ROWS)
        return lambda sql, **more: check("sqlite_query", path="o ?#.db", query=sql.replace("$1", "?"), **more)
    request.getfixturevalue("postgres").execute(ROWS)
    return lambda sql, **more: check("postgres_query", OPEN, connection_var="ORDERS_DB", query=sql, **more)


def test_rows_and_the_first_cell_are_read_back(query):
    sent = "-- a note\n/* and another */ select sent FROM m WHERE id = $1 AND 'a;' LIKE '%;';"
    assert query(sent, params=[1], expect={"rows": 1, "equals": True}).state == "pass"
    assert query(sent, params=[2], expect={"equals": True}).state == "fail"
    assert "no row" in query(sent, params=[3], expect={"equals": None}).reason
    assert query(COUNTING.format("WHERE i < 500"), expect={"rows": 500, "min_rows": 500}).state == "pass"
    assert query("SELECT 1").state == "not-run"
    assert query("SELECT * FROM absent", expect={"rows": 0}).state == "fail"


def test_nothing_but_one_reading_statement_runs(query):
    for sql in (
        "DELETE FROM m",
        "SELECT 1; DELETE FROM m",
        "SELECT 1; COMMIT; DELETE FROM m",
        "/* SELECT */ ATTACH 'other.db' AS other",
        "WITH x AS (SELECT 1) DELETE FROM m",
        "WITH x AS (DELETE FROM m RETURNING id) SELECT * FROM x",
    ):
        result = query(sql, expect={"rows": 0})
        assert result.state == "not-run" or "syntax error" in result.reason, sql
    assert query("SELECT * FROM m", expect={"rows": 2}).state == "pass"


def test_only_the_cell_that_a_check_is_about_is_kept_as_evidence(query):
    sql = f"SELECT '{'x' * 900}', 'plum-otter'"
    assert query(sql, expect={"rows": 1}).evidence["observed"] == {"rows": 1, "first_row": []}
    result = query(sql, expect={"equals": "y"})
    assert list(map(len, result.evidence["observed"]["first_row"])) == [500]
    assert "plum" not in repr(result)


@pytest.mark.parametrize(
    ("sql", "wanted", "state"),
    [
        ("0.1 + 0.2", 0.3, "pass"),
        ("0.1 + 0.2 - 0.3", 0, "pass"),
        (f"sum(0.1) FROM ({COUNTING.format('WHERE i < 100000')})", 10_000, "pass"),
        ("0.3001", 0.3, "fail"),
        ("900000000.01", 900_000_000, "fail"),
        ("9007199254740993", 9007199254740992, "fail"),
    ],
)
def test_rounding_in_a_sum_is_no_difference_and_a_cent_is(check, root, sql, wanted, state):
    write_sqlite(root / "a.db", ROWS)
    assert check("sqlite_query", path="a.db", query=f"SELECT {sql}", expect={"equals": wanted}).state == state


@pytest.mark.parametrize(
    ("condition", "unknown"),
    [
        ("""  "staus" = 'failed' """, "staus"),
        ("""  'failed' = "outcome" """, "outcome"),
        ("""  "Due Day" IS NULL """, "Due Day"),
        ("""  lower("outcome") = 'failed' """, "outcome"),
        ("""  id = "staus" """, "staus"),
        ("""  id IN (SELECT "job" FROM jobs) """, "job"),
        ("""  "status" = 'failed' AND "due date" IS NULL -- "what" """, ""),
        ("""  status = "failed" AND status IN ("lost", "failed") AND status LIKE "f%" """, ""),
        ("""  coalesce("due date", "") <> '"none"' """, ""),
    ],
)
def test_a_quoted_name_that_is_no_column_is_an_error_unless_it_stands_for_text(check, root, condition, unknown):
    write_sqlite(
        root / "a.db", "CREATE TABLE jobs (id, status, [due date]); INSERT INTO jobs VALUES (1, 'failed', NULL)"
    )
    sql = f"SELECT count(*) FROM jobs WHERE {condition}"
    result = check("sqlite_query", path="a.db", query=sql, expect={"equals": 0 if unknown else 1})
    assert (f"no such column: {unknown};" in result.reason) if unknown else result.state == "pass"


def test_a_query_that_never_ends_is_stopped(query):
    assert query(COUNTING.format(""), expect={"min_rows": 1}, timeout=1e-9).state == "fail"
    assert "did not end" in query(COUNTING.format(""), expect={"min_rows": 1}, timeout=0.2).reason


@pytest.mark.parametrize("content", [b"", b"not a database" * 99, b"SQLite format 3\0" + b"x" * 999])
def test_a_file_that_is_no_database_never_passes(check, root, content):
    (root / "o.db").write_bytes(content)
    assert check("sqlite_query", path="o.db", query="select 1", expect={"rows": 1}).state == "fail"


def test_a_wal_database_is_read_whole_and_nothing_is_left_beside_it(check, root):
    write_sqlite(root / "o.db", f"PRAGMA journal_mode = wal; {ROWS}")
    assert check("sqlite_query", path="o.db", query="select * from m", expect={"rows": 2}).state == "pass"
    assert [file.name for file in root.iterdir()] == ["o.db"]
    with closing(sqlite3.connect(root / "o.db")) as writer:
        writer.executescript("DELETE FROM m")
        assert check("sqlite_query", path="o.db", query="select * from m", expect={"rows": 0}).state == "pass"


def test_a_function_cannot_write_in_postgres(postgres, check):
    postgres.execute("CREATE SEQUENCE s")
    result = check("postgres_query", OPEN, connection_var="ORDERS_DB", query="SELECT nextval('s')", expect={"rows": 1})
    assert (result.state, "writes" in result.reason) == ("not-run", True)


def test_only_the_operator_opens_a_connection_and_no_part_of_it_is_shown(postgres_port, check, monkeypatch, root):
    def attempt(fences, text):
        monkeypatch.setenv("ORDERS_DB", text)
        result = check("postgres_query", fences, connection_var="ORDERS_DB", query="SELECT 1", expect={"rows": 1})
        assert b"hunter2" not in msgspec.json.encode(result)
        return f"{result.state}: {result.reason}"

    url = f"postgresql://hunter2:hunter2@127.0.0.1:{postgres_port}/hunter2"
    assert "--connection-var ORDERS_DB" in attempt(CommandLine(env_vars=("ORDERS_DB",)), url)
    assert "`connection_vars`" in attempt(Fences(allowed_paths=(str(root),)), url)
    assert attempt(OPEN, url).startswith("fail")
    assert attempt(OPEN, "hunter2 hunter2").startswith("not-run")
    assert "is not set" in attempt(OPEN, "")


@pytest.fixture(params=["sqlite", "postgres"])
def drifts(request, check, root):
    def compare(script, **more):
        sides = {"reference": SCHEMA, "database": script}
        for side, text in sides.items():
            if request.param == "sqlite":
                (root / side).unlink(missing_ok=True)
                write_sqlite(root / side, text)
                sides[side] = {"path": side}
            else:
                fresh = f"DROP SCHEMA IF EXISTS {side} CASCADE; CREATE SCHEMA {side}; SET search_path = {side};"
                request.getfixturevalue("postgres").execute(fresh + text)
                sides[side] = {"connection_var": "ORDERS_DB", "schema": side}
        return check("schema_matches", OPEN, **sides, **more).evidence["mismatches"]

    return compare


def test_the_same_schema_spelt_otherwise_matches(drifts):
    respelt = SCHEMA.replace("(total > 0)", '( "total">0 /* check (x) */ )').replace("people (id)", "PEOPLE")
    assert drifts(respelt + "CREATE TABLE tmp_1 (a int);", ignore=["tmp_*"]) == []


def test_each_drift_is_listed(drifts):
    for old, new, words in [
        ("mail text", "mail varchar(9)", "people: column mail is"),
        (" UNIQUE", "", "unique (mail) is missing"),
        (" NOT NULL", "", "column total is"),
        ("'new'", "'New'", "column state is"),
        ("total > 0", "total >= 0", "check (total > 0) is missing"),
        (" ON DELETE CASCADE", "", "on delete cascade is missing"),
        ("total > 5", "total > 6", "index by_state is"),
        ("> 100", "> 200", "view large: definition is"),
        ("CREATE INDEX", "CREATE TABLE extra (a int); CREATE INDEX", "table extra is not in the reference"),
    ]:
        assert words in "\n".join(drifts(SCHEMA.replace(old, new))).lower()
