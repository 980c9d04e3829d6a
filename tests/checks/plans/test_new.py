import json
import shutil
import sqlite3
from contextlib import closing

import openpyxl
import pytest

from bench.plans import write_corpus
from sayso.acceptance.plans import execute
from sayso.checks.fences import CommandLine
from sayso.checks.plans.lint import lint
from sayso.checks.plans.load import load_plan
from sayso.checks.plans.new import draft_plan


def test_a_draft_of_an_untidy_folder_passes_at_once_and_lists_the_rest(root, tmp_path):
    write_corpus(root)
    (root / "images/raw").mkdir()
    (root / "a b.csv").write_text("sep=;\nx;x;\n1;;\n")
    (root / "a_b.CSV").write_text("x\ty\n1\t\n")
    (root / "windows.csv").write_bytes("Zoë".encode("cp1252"))
    (root / "wide.csv").write_text(",".join(f"column {n}" for n in range(20_000)))
    (root / "empty.csv").touch()
    (root / "away.csv").symlink_to("../plan.json")
    body, skipped, _ = draft_plan(root)
    (tmp_path / "plan.json").write_text(json.dumps(body, indent=2))
    plan = load_plan(tmp_path / "plan.json")
    assert execute(plan, "local", CommandLine(), cwd=tmp_path).claimable
    assert lint(plan) == []
    assert [each.name for each in skipped] == ["away.csv", "empty.csv", "images/raw", "wide.csv"]
    assert [(check["delimiter"], check["expect"]["rows"]) for check in body["checks"][:2]] == [(";", 1), ("\t", 1)]


ROWS = "day,payee,amount\n2026-03-01,Shop,10\n2026-03-02,Cafe,4\n"


@pytest.mark.parametrize(
    ("content", "named"),
    [
        (ROWS.replace("Cafe", "Café").replace(",", ";").encode("cp1252"), ""),
        (ROWS.replace(",", "\t").encode("utf-16"), ""),
        (ROWS.replace("Shop,10", "Shop,n/a"), ""),
        (ROWS.replace("Cafe", "Total Recall"), ""),
        (f"Account,12345\nPeriod,March\nOwner,Li\nBank,North\nPage,1\n\n{ROWS}", "a title above the header"),
        ("Who,,What,\nfirst,last,fee,tax\nA,B,1,2\nC,D,3,4\n", "a title above the header"),
        (f"{ROWS}TOTAL:,,14\n", "a row of totals at the end"),
        (f"{ROWS},,14\n", "a row of totals at the end"),
        (ROWS.replace("amount\n", "amount\n,,(EUR)\n"), "a row of units below the header"),
        (f"Here it is:\n```csv\n{ROWS}```\nAnything else?", "a code fence above the header"),
        ("```\nname\nAnn\nLi\n```\n", "a code fence at the end"),
    ],
)
def test_only_data_is_counted_and_the_rest_is_named(root, run, content, named):
    (root / "a.csv").write_bytes(content.encode() if isinstance(content, str) else content)
    body, _, notes = draft_plan(root)
    assert [check["expect"]["rows"] for check in body["checks"]] == [2]
    assert (named in notes[0]) if named else notes == []
    assert run(*body["checks"])[0].state == "pass"


def test_a_total_that_changes_fails_the_draft(root, run):
    (root / "a.csv").write_text(f"{ROWS}Total,,14\n")
    checks = draft_plan(root).body["checks"]
    (root / "a.csv").write_text(f"{ROWS}Total,,15\n")
    assert "such as totals" in run(*checks)[0].reason


def test_workbooks_and_json_are_drafted_and_a_plan_is_not(root, run, write_plan):
    book = openpyxl.Workbook()
    for row in (["March"], [], ["payee", "amount"], ["Shop", 10], ["Cafe", 4], ["Total", "=SUM(B4:B5)"]):
        book.active.append(row)
    book.create_sheet("Empty")
    book.save(root / "a.xlsx")
    (root / "~$a.xlsx").touch()
    (root / "b.json").write_text('{"a": 1, "b": [2]}')
    shutil.copy(write_plan(), root)
    body, skipped, _ = draft_plan(root)
    assert (body["checks"][0]["expect"]["rows"], skipped) == (2, [("plan.json", "is a plan or a receipt")])
    (root / "b.json").write_text('{\n"b": [2], "a": 1}')
    assert [each.state for each in run(*body["checks"])] == ["pass", "pass"]
    (root / "b.json").write_text('{"a": 1, "b": [3]}')
    book.active["B4"] = 11
    book.save(root / "a.xlsx")
    assert [each.state for each in run(*body["checks"])] == ["fail", "fail"]


@pytest.mark.parametrize(
    ("change", "passes"),
    [
        ('DELETE FROM "or""ders"', False),
        ('DELETE FROM "or""ders" WHERE id = 1', False),
        ('INSERT INTO "or""ders" VALUES (3)', True),
    ],
)
def test_a_drafted_database_may_gain_rows_and_not_lose_them(root, run, change, passes):
    with closing(sqlite3.connect(root / "app.db")) as database:
        database.executescript('CREATE TABLE "or""ders" (id); INSERT INTO "or""ders" VALUES (1), (2)')
        checks = draft_plan(root).body["checks"]
        database.executescript(change)
    assert all(each.state == "pass" for each in run(*checks)) == passes


@pytest.mark.parametrize("out", ["root/sayso-plan.json", "plans/root.json"])
def test_a_draft_is_about_its_own_folder_wherever_it_is_run_from(root, tmp_path, sayso, out):
    (root / "a.csv").write_text(ROWS)
    assert sayso("plan", "new", "--dir", "root", "--out", out).returncode == 0
    other = shutil.copytree(root, tmp_path / "other/root").parent

    def ends():
        return {execute(tmp_path / out, "local", CommandLine(), cwd=cwd).headline for cwd in (tmp_path, root, other)}

    assert ends() == {"pass"}
    (root / "a.csv").write_text("day\n")
    assert ends() == {"fail"}
