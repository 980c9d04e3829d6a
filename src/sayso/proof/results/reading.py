"""One finished run into a `Reading`: by its report files, else by its output, else by its exit code alone."""

from collections.abc import Sequence
from pathlib import Path

from sayso.checks.process import Finished
from sayso.evidence.runners import Purpose, Report, read_output
from sayso.model.text import clipped
from sayso.proof.results.causes import cause_in
from sayso.proof.results.files import read_file
from sayso.proof.results.output import read_lines, without_codes
from sayso.proof.results.records import Ended, Reading
from sayso.proof.results.sheet import Sheet

# Whose output tells nothing that the files do not. Others may have run beside them, under one `make test`.
_WRITE_FILES = ("python", "jvm", "jest", "vitest", "mocha", "tests")


def read_run(finished: Finished, files: Sequence[Path], root: Path, declared: bool = False) -> Reading:
    """With `declared`, the project itself says that the files hold the results."""
    text = without_codes(finished.stdout).replace(str(root), ".")
    reports = [each for each in read_output(text) if each.purpose is Purpose.TESTS]
    sheet = Sheet()
    read = [file for file in files if read_file(file, root, sheet)]
    printed = [] if read and declared else [each for each in reports if not (read and _writes_files(each))]
    from_files = sheet.counts[Ended.PASSED]
    runners = list(dict.fromkeys(each.runner for each in printed))
    for runner in runners:
        read_lines(runner, text, sheet)
    if finished.exit_code == 0 and not _says_failed(reports) and not read:
        # What looks like a failure in a run that passed was printed by a test.
        sheet.tests = {name: each for name, each in sheet.tests.items() if each.ended is not Ended.FAILED}
        sheet.places.clear()
    counted, named = sum(each.passed or 0 for each in printed), sheet.counts[Ended.PASSED] - from_files
    # Totals may count suites too, so only a gross lack of names shows that passes have none.
    unnamed = 2 * named < counted or (not named and any(each.ok and each.passed is None for each in printed))
    results = bool(sheet.tests or sheet.places)
    said_empty = all(each.empty for each in reports) and bool(reports or read)
    return Reading(
        finished.exit_code,
        sheet.tests,
        sheet.places,
        complete=results and not unnamed and not (finished.cut and bool(printed)),
        by_assertion="tap" in runners,
        passed=from_files + (counted if unnamed else named),
        empty=not results and said_empty and cause_in(text) is None,
        cause=cause_in(text) if finished.exit_code else None,
        read_from=" and ".join(["the runner's report"] * bool(read) + [f"{each}'s output" for each in runners]),
        last_words=_last_words(text) if finished.exit_code else "",
        seconds=finished.seconds,
    )


def _writes_files(report: Report) -> bool:
    return report.language in _WRITE_FILES or report.runner in _WRITE_FILES


def _says_failed(reports: Sequence[Report]) -> bool:
    """A pipe or a script can swallow the exit code, but the last total is the run's own."""
    return bool(reports) and reports[-1].ok is False


def _last_words(text: str) -> str:
    lines = [line.strip() for line in text[-4000:].splitlines() if any(map(str.isalpha, line))]
    telling = [line for line in lines if "error" in line.lower() and not line.startswith("npm ")]
    return clipped((telling or lines or [""])[-1], 200)
