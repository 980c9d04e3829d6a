import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayso.checks.families import csv_reading

CLEAN = 'id,name,fee\n1,"Lee, A",7.50\n2,"two\nlines",\n3,Zoë,10\n'


@pytest.fixture
def table(check, root):
    def stats(content, expect, **parameters):
        (root / "t.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        return check("csv_stats", path="t.csv", expect=expect, **parameters)

    return stats


@pytest.fixture
def digest(table):
    return lambda content: table(content, {"content_sha256": ""}).evidence["observed"]["content_sha256"]


@pytest.fixture
def exact(digest):
    return {"rows": 3, "columns": ["id", "name", "fee"], "nulls": {"fee": 1, "id": 0}, "content_sha256": digest(CLEAN)}


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        f"\n,,\n{CLEAN} , ,\n\n",
        'id, name, fee,\n3, Zoë ,10.0,\n"2","two\nlines"\n1, "Lee, A",7.5',
    ],
)
def test_another_saving_of_the_same_table_passes(table, exact, content):
    assert table(content, exact).state == "pass"


@pytest.mark.parametrize(
    ("content", "cause", "remedy"),
    [
        (CLEAN.replace(",", ";").replace("; ", ", "), "has semicolons", {"delimiter": ";"}),
        (f"Fees for May\n\n{CLEAN}", "`skip_rows` to 1", {"skip_rows": 1}),
        (f"Fees,,\nExported,today,\n{CLEAN}", "`skip_rows` to 2", {"skip_rows": 2}),
        (CLEAN.encode("cp1252"), "set `encoding`", {"encoding": "cp1252"}),
    ],
)
def test_another_layout_fails_with_its_cause_and_the_remedy_works(table, exact, content, cause, remedy):
    result = table(content, exact)
    assert (result.state, cause in result.reason) == ("fail", True)
    assert table(content, exact, **remedy).state == "pass"


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("name", "Name", "letter case"),
        ("name,fee", "fee,name", "another order"),
        ("fee", "cost", 'lacks ["fee"] and also has ["cost"]'),
        ("7.50", " ", 'blanks in "fee": expected 1, found 2'),
        ("10", "1", "digest differs"),
        ("7.50", '"7,50"', '"fee" has numbers with a decimal comma'),
        ("10", "01/02/2026", '"fee" has dates in a local spelling'),
        ("3,Z", "03,Z", "digest differs"),
        ("10\n", "10,more\n", "digest differs"),
    ],
)
def test_a_defect_fails(table, exact, old, new, reason):
    assert reason in table(CLEAN.replace(old, new), exact).reason


def test_the_digest_ignores_what_a_spreadsheet_respells_without_loss(digest):
    assert digest("a,b,c,d\ntrue,100,0,Zoë B") == digest("a,b,c,d\nTRUE,100.00,0.0,Zoe\u0308\xa0B")


@pytest.mark.parametrize("content", [",value\n0,a\n1,b\n", "a,b,c\n0,1,2,3\n0,1,2,3\n", "name\nAnn\nBo\n"])
def test_a_narrow_header_is_not_taken_for_a_title(table, content):
    assert table(content, {"rows": 9}).evidence["mismatches"] == ["rows: expected 9, found 2"]


def test_a_check_that_asserts_nothing_is_not_run(table):
    assert table(CLEAN, {"nulls": {}}, rows=3).state == "not-run"


def test_an_unknown_column_fails(table):
    assert table(CLEAN, {"nulls": {"age": 0}}).state == "fail"


def test_the_cap_counts_rows_and_not_lines(table, monkeypatch):
    monkeypatch.setattr(csv_reading, "MAX_ROWS", 3)
    assert table(CLEAN + "\n", {"rows": 3}).state == "pass"
    assert table(CLEAN + "4,x,1", {"rows": 4}).state == table(CLEAN * 3, {"rows": 11}).state == "not-run"


def test_the_digest_never_changes_because_plans_store_it(digest):
    assert digest(CLEAN) == "c5351e3d1ce5f1d0244ff48247a77b77b4f0ac3be0d49435849b7f642e5f6104"


@given(st.lists(st.lists(st.text('ab,"\n', min_size=1).map("x{}x".format), min_size=1), min_size=1), st.randoms())
def test_the_digest_ignores_order_and_quoting_but_not_a_doubled_row(digest, rows, dice):
    def saved(rows, **dialect):
        text = io.StringIO()
        csv.writer(text, **dialect).writerows([["head"], *rows])
        return digest(text.getvalue())

    assert saved(rows) == saved(dice.sample(rows, len(rows)), quoting=csv.QUOTE_ALL) != saved(rows + rows[:1] * 2)
