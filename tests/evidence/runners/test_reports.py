from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayso.evidence.runners import RUNNER_WORDS, read_output
from sayso.evidence.runners.table import RUNNERS

# Printed by the real tools. The name's last word says how the run went.
OUTPUTS = {path.stem: path.read_text("utf-8") for path in sorted((Path(__file__).parent / "outputs").iterdir())}
CUES = sorted({cue for row in RUNNERS for sign in row.signs for cue in sign.cue.split("|")})


def gist(text):
    return [(report.runner, report.ok, report.passed, report.failed) for report in read_output(text)]


@pytest.mark.parametrize("name", OUTPUTS)
def test_real_output_is_read_as_it_went(name):
    report, went = read_output(OUTPUTS[name])[-1], name.rpartition("-")[2]
    assert report.empty is (went == "empty")
    assert report.empty or report.ok is (went in ("pass", "warn"))


@pytest.mark.parametrize("tool", ["pytest", "jest", "vitest", "mocha", "node", "bun", "playwright", "deno"])
def test_counts_and_failing_names(tool):
    (report,) = read_output(OUTPUTS[f"{tool}-fail"])
    assert (report.passed, report.failed) == (2, 1)
    assert "total" in report.failing[-1]


@pytest.mark.parametrize("name", ["pytest-fail", "vitest-unhandled", "go_test-pass", "cargo_test-fail", "tsc-fail"])
@pytest.mark.parametrize(
    "dress",
    ["web:test: {}", "web-1  | {}", "[test] {}", "12:{}", "\x1b[31m{}\x1b[0m\r", "ci\tRun\t2025-01-02T03:04:05.6Z {}"],
)
def test_prefixes_colours_and_line_ends_change_nothing(name, dress):
    assert gist("\n".join(map(dress.format, OUTPUTS[name].split("\n")))) == gist(OUTPUTS[name])


@pytest.mark.parametrize("tool", ["pytest", "jest", "vitest", "node", "bun", "cargo_test", "go_test", "unittest"])
def test_two_runs_are_two_reports(tool):
    red, green = OUTPUTS[f"{tool}-fail"], OUTPUTS[f"{tool}-pass"]
    assert gist(red + green) == gist(red) + gist(green)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "Tests run: 2, Failures: 0, Errors: 0, Skipped: 0, Time elapsed: 1 s\n[INFO] Tests run: 5, Failures: 1, "
            "Errors: 0, Skipped: 1",
            ("surefire", False, 3, 1),
        ),
        ("5 tests completed, 2 failed", ("junit", False, 3, 2)),
        ("BUILD SUCCESSFUL in 3s", ("gradle", True, None, None)),
        ("Failed!  - Failed:     1, Passed:     4, Skipped:     0, Total:     5", ("dotnet test", False, 4, 1)),
        ("1 doctest, 4 tests, 1 failure", ("exunit", False, 4, 1)),
        ("00:02 +4 -1: Some tests failed.", ("dart test", False, 4, 1)),
        ("Executed 2 tests, with 0 failures\nExecuted 5 tests, with 0 failures", ("swift test", True, 5, 0)),
        ("[  PASSED  ] 4 tests.\n[  FAILED  ] 1 test, listed below:", ("gtest", False, 4, 1)),
        ("3 files inspected, 2 offenses detected", ("rubocop", False, None, 2)),
        ("Results: 12 passed, 0 failed", ("tests", True, 12, 0)),
        ("11/12 tests passed", ("tests", False, 11, 1)),
        ("=== RUN   TestTotal", ("go test", None, None, None)),
    ],
)
def test_composed_summaries(text, expected):
    assert gist(text) == [expected]


def test_a_failure_in_detail_lines_alone_is_not_whole():
    (report,) = read_output("FAILED tests/x.py::t - assert 0")
    assert (report.ok, report.whole, report.failing) == (False, False, ("tests/x.py::t",))


def test_the_tail_of_a_cargo_run_does_not_say_that_no_test_ran():
    (report,) = read_output("test result: ok. 0 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out")
    assert (report.empty, report.whole) == (False, False)


@pytest.mark.parametrize(
    "text", ["", "OK", 'print("3 passed, 0 failed")', "a1b2c3d Fix: 3 passed, 1 failed", "+7 passed in 0.1s"]
)
def test_other_text_is_no_report(text):
    assert read_output(text) == ()


def test_the_end_of_a_huge_output_is_read():
    assert gist("x" * 3_000_000 + "\n7 passed in 0.1s") == [("pytest", True, 7, None)]


@given(st.lists(st.sampled_from(CUES + "\n".join(OUTPUTS.values()).split("\n")), max_size=30))
def test_any_mix_of_lines_is_read_and_no_pass_has_failures(lines):
    assert not any(report.ok and (report.failed or report.failing) for report in read_output("\n".join(lines)))


def test_prose_names_lead_to_rows():
    assert RUNNER_WORDS["clippy"] == ("cargo clippy", "lint", "rust")
