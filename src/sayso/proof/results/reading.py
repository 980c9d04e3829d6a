"""One finished run into a `RunResults`: by its report files, else by its output, else by its exit code alone."""

from collections.abc import Sequence
from pathlib import Path

from sayso.checks.process import EndedProcess
from sayso.evidence.runners import Purpose, Report, read_output
from sayso.model.text import clipped
from sayso.proof.results.causes import cause_in
from sayso.proof.results.files import read_file
from sayso.proof.results.output import read_lines, without_codes
from sayso.proof.results.records import Ended, RunResults
from sayso.proof.results.sheet import ResultSheet

# Whose output tells nothing that the files do not. Others may have run beside them, under one `make test`.
_WRITE_FILES = ("python", "jvm", "jest", "vitest", "mocha", "tests")


def read_run(finished: EndedProcess, files: Sequence[Path], root: Path, declared: bool = False) -> RunResults:
    """With `declared`, the project itself says that the files hold the results."""
    text = without_codes(finished.stdout).replace(str(root), ".")
    reports = [each for each in read_output(text) if each.purpose is Purpose.TESTS]
    sheet = ResultSheet()
    from_files = sum(read_file(file, root, sheet) for file in files) > 0
    printed = [each for each in reports if not (from_files and (declared or _writes_files(each)))]
    runners = list(dict.fromkeys(each.runner for each in printed))
    unnamed = _read_printed(printed, runners, text, sheet)
    if finished.exit_code == 0 and not from_files and not _says_failed(reports):
        sheet.drop_failures()  # a test printed them
    results, cause = sheet.has_results, cause_in(text) if finished.exit_code else None
    return RunResults(
        finished.exit_code,
        sheet.tests,
        sheet.places,
        complete=results and unnamed is None and not (finished.cut and bool(printed)),
        by_assertion="tap" in runners,
        passed=sheet.counts[Ended.PASSED] + (unnamed or 0),
        empty=not results and cause is None and _says_empty(reports, from_files),
        cause=cause,
        read_from=" and ".join(["the runner's report"] * from_files + list(map("{}'s output".format, runners))),
        last_words=_last_words(text) if finished.exit_code else "",
        seconds=finished.seconds,
    )


def _read_printed(printed: Sequence[Report], runners: Sequence[str], text: str, sheet: ResultSheet) -> int | None:
    """Gives the number of passes that are counted and not named; None if every pass has its name."""
    before = sheet.counts[Ended.PASSED]
    for runner in runners:
        read_lines(runner, text, sheet)
    counted, named = sum(each.passed or 0 for each in printed), sheet.counts[Ended.PASSED] - before
    # Totals may count suites too, so only a gross lack of names shows that passes have none.
    unnamed = 2 * named < counted or (not named and any(each.ok and each.passed is None for each in printed))
    return counted - named if unnamed else None


def _says_empty(reports: Sequence[Report], from_files: bool) -> bool:
    return all(each.empty for each in reports) if reports else from_files


def _writes_files(report: Report) -> bool:
    return report.language in _WRITE_FILES or report.runner in _WRITE_FILES


def _says_failed(reports: Sequence[Report]) -> bool:
    """A pipe or a script can swallow the exit code, but the last total is the run's own."""
    return bool(reports) and reports[-1].ok is False


def _last_words(text: str) -> str:
    lines = [line.strip() for line in text[-4000:].splitlines() if any(map(str.isalpha, line))]
    telling = [line for line in lines if "error" in line.lower() and not line.startswith("npm ")]
    return clipped((telling or lines or [""])[-1], 200)
