import pytest

from sayso.checks.plans.lint import lint
from sayso.checks.plans.load import load_plan

STATUS = {"type": "http_status", "path": "/", "expect": 200}
EXISTS = {"type": "file_exists", "path": "a"}
ROWS = {"type": "csv_stats", "path": "a", "expect": {"rows": 1940}}
QUERY = {"type": "sqlite_query", "path": "a", "query": "SELECT count(*) FROM m", "expect": {"min_rows": 1}}


@pytest.mark.parametrize(
    ("check", "proves", "rules"),
    [
        (STATUS, "The service is healthy", ["health"]),
        (STATUS, "/ready answers, not that it is healthy", []),
        (EXISTS, "The export is complete and correct", ["content", "completeness"]),
        (EXISTS, "complete.csv exists", []),
        (EXISTS, "The log is not empty", ["size"]),
        (EXISTS | {"min_bytes": 1}, "The log is not empty", []),
        (ROWS, "All 1,940 rows are there", []),
        (ROWS, "194 rows, with no blanks", ["blanks", "number"]),
        (ROWS | {"expect": {"content_sha256": "0"}}, "The data is unchanged", []),
        (QUERY, "The digest reached the inbox", ["delivery", "cannot-fail"]),
        ({"type": "junit_report", "path": "a"}, "All tests pass", ["shards"]),
        ({"type": "command_exit", "command": "make && make test"}, "It builds", ["no-shell"]),
        ({"type": "pdf_pages", "path": "a"}, "It has pages", ["never-runs"]),
    ],
)
def test_a_check_that_asserts_less_than_it_says_gets_a_warning(write_plan, check, proves, rules):
    plan = load_plan(write_plan(check | {"proves": proves}, allowed_origins=["https://shop.test"]))
    assert [remark.rule for remark in lint(plan)] == rules
