import csv
import io
import re
import zipfile
from datetime import datetime

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sayso.checks.tables import table as limits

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
        CLEAN.encode("cp1252"),
        CLEAN.encode("utf-16"),
        f"\ufeff{CLEAN}".encode("utf-16-be"),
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
        (f"{CLEAN}Total,,17.5\n", "a row of totals follows the data", {"skip_footer": 1}),
        (f"{CLEAN}\nSource: the ledger\n", "a note follows the data", {"skip_footer": 1}),
        (CLEAN.replace("fee\n", "fee\n,,EUR\n"), "a row of units", {"skip_below_header": 1}),
        (f"```csv\n{CLEAN}```\n", "a code fence", {"skip_rows": 1, "skip_footer": 1}),
        (CLEAN.encode("cp850"), "digest differs", {"encoding": "cp850"}),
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
        ("id,name", ",id,name", "further right"),
        ("fee", "cost", 'lacks ["fee"] and also has ["cost"]'),
        ("7.50", " ", 'blanks in "fee": expected 1, found 2'),
        ("10", "1", "digest differs"),
        ("7.50", '"7,50"', '"fee" has numbers with a decimal comma'),
        ("10", "01/02/2026", '"fee" has dates in a local spelling'),
        ("3,Z", "03,Z", "digest differs"),
        ("10\n", "10,more\n", "digest differs"),
        ("10\n", '"10', "cut off"),
    ],
)
def test_a_defect_fails(table, exact, old, new, reason):
    assert reason in table(CLEAN.replace(old, new), exact).reason


def test_the_digest_ignores_what_a_spreadsheet_respells_without_loss(digest):
    assert digest("a,b,c,d\ntrue,100,0,Zoë B") == digest("a,b,c,d\nTRUE,100.00,0.0,Zoe\u0308\xa0B")


@pytest.mark.parametrize("content", [",value\n0,a\n1,b\n", "a,b,c\n0,1,2,3\n0,1,2,3\n", "name\nAnn\nBo\n"])
def test_a_narrow_header_is_not_taken_for_a_title(table, content):
    assert table(content, {"rows": 9}).reason == "rows: expected 9, found 2"


def test_a_check_that_asserts_nothing_is_not_run(table):
    assert table(CLEAN, {"nulls": {}}).state == "not-run"


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ("name,city\nLi,Oslo\nSmith, Zoë,Köln\n", "data row 2 has 3 cells under a header of 2"),
        ('name,city\nZoë,Köln\nLi,"Os', "cut off"),
        ('name,city\nZoë,Köln\nLi,"Os\n\n', "cut off"),
        ('name,city\nZoë,Köln,,\nLi,"Oslo" \n', ""),
        ("name,city\nZoë,Köln\nL", "1 of 2 cells and no line end"),
        ("name,city\nZoë,Köln\nLi\n", ""),
        ("name,city,\nZoë,Köln,a note\nLi,Oslo,\n", ""),
        ("name;fee\nZoë;1,5\nLi;2,5\n", ""),
    ],
)
def test_a_broken_table_fails_though_its_count_is_right(table, content, reason):
    result = table(content, {"rows": 2})
    assert (result.state, reason in result.reason) == ("fail" if reason else "pass", True)


@pytest.mark.parametrize(
    "content", ["version\n3.10\n", "python\n3.10\n20.11.1\n", "python\n3.9\n3.10\n", "tag\nv2.0\n3.10\n"]
)
def test_in_a_column_of_versions_a_last_zero_counts(table, digest, content):
    expect = {"content_sha256": digest(content)}
    assert table(content, expect).state == "pass"
    assert table(content.replace("3.10", "3.1"), expect).state == "fail"


def test_a_version_that_gains_a_zero_is_a_change_too(table, digest):
    assert table("version\n3.10\n", {"content_sha256": digest("version\n3.1\n")}).state == "fail"


def test_a_digest_that_the_first_release_took_of_versions_still_matches(table):
    assert (
        table(
            "tool,version\npython,3.10\n",
            {"content_sha256": "b9c7a60d0e63d9d6d8ebb0f8d8d1307655db2a1018d36eb296e000fc6cc98342"},
        ).state
        == "pass"
    )


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_an_encoding_is_told_from_a_letter_far_down(table, digest, encoding):
    content = "name\n" + "Li\n" * 21_843 + "Zoë Köhler\n" * 9000
    assert table(content.encode(encoding), {"content_sha256": digest(content)}).state == "pass"


@settings(derandomize=True)
@given(st.text(st.characters(codec="utf-8", categories=["L", "S", "N"]), min_size=1, max_size=12))
def test_sound_utf8_is_never_read_as_anything_else(table, name):
    assert table(f"{name}\n", {"columns": [name]}).state == "pass"


def save_workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)


def test_a_sheet_reads_as_the_same_table_in_text(check, root, digest):
    fees = [["day", "fee", "paid"], [datetime(2026, 3, 1), 0.1 + 0.2, True], [], [None, 10]]
    save_workbook(root / "b.xlsx", Cover=[["Fees"]], Fees=fees)
    expect = {"rows": 2, "nulls": {"day": 1}, "content_sha256": digest("day,fee,paid\n2026-03-01,0.30,TRUE\n,10\n")}
    assert check("csv_stats", path="b.xlsx", sheet="fees", expect=expect).state == "pass"
    assert check("csv_stats", path="b.xlsx", expect={"columns": ["Fees"]}).state == "pass"
    assert 'it has ["Cover", "Fees"]' in check("csv_stats", path="b.xlsx", sheet="Fee", expect=expect).reason


def test_a_formula_counts_by_its_result_or_else_by_its_text(check, root, digest):
    save_workbook(root / "b.xlsx", Sums=[["sum"], ["=1+1"]])
    assert check("csv_stats", path="b.xlsx", expect={"content_sha256": digest("sum\n=1+1")}).state == "pass"
    with zipfile.ZipFile(root / "b.xlsx") as written, zipfile.ZipFile(root / "c.xlsx", "w") as calculated:
        for name in written.namelist():
            calculated.writestr(name, re.sub(rb"<v ?/>|<v></v>", b"<v>2</v>", written.read(name)))
    assert check("csv_stats", path="c.xlsx", expect={"content_sha256": digest("sum\n2")}).state == "pass"


def test_a_workbook_that_is_corrupt_fails_and_one_past_a_cap_or_locked_is_not_run(check, root, monkeypatch):
    save_workbook(root / "b.xlsx", Rows=[["n"], [1], [2], [3]])
    (root / "cut.xlsx").write_bytes((root / "b.xlsx").read_bytes()[:-50])
    (root / "locked.xlsx").write_bytes(b"\xd0\xcf\x11\xe0\0")
    (root / "old.xls").write_bytes(b"\xd0\xcf\x11\xe0\0")
    monkeypatch.setattr(limits, "MAX_ROWS", 2)
    names = ("cut.xlsx", "b.xlsx", "locked.xlsx", "old.xls")
    assert [check("csv_stats", path=name, expect={"rows": 3}).state for name in names] == ["fail", *["not-run"] * 3]


def test_an_unknown_column_fails(table):
    assert table(CLEAN, {"nulls": {"age": 0}}).state == "fail"


def test_the_cap_counts_rows_and_not_lines(table, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 3)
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
