"""Results from the files that a runner wrote: JUnit XML, and the JSON of Jest and Vitest."""

import os
from pathlib import Path

import msgspec
from msgspec import Struct

from sayso.checks.junit import NotAReport, read_cases
from sayso.proof.results.causes import cause_in
from sayso.proof.results.records import Cause, Ended
from sayso.proof.results.sheet import ResultSheet

_MARKS = {"": Ended.PASSED, "skipped": Ended.SKIPPED, "failure": Ended.FAILED, "error": Ended.FAILED}
_STATUSES = {"passed": Ended.PASSED, "failed": Ended.FAILED}


class _JestTest(Struct, rename="camel"):
    title: str
    status: str
    ancestor_titles: list[str] = []
    failure_messages: list[str] | None = None


class _JestFile(Struct, rename="camel"):
    name: str
    status: str
    assertion_results: list[_JestTest]
    message: str = ""


class _JestReport(Struct, rename="camel"):
    test_results: list[_JestFile]


def read_file(file: Path, root: Path, sheet: ResultSheet) -> bool:
    """False if it is no report, as when its runner died while writing it."""
    try:
        content = file.read_bytes().replace(os.fsencode(root), b".")
        if file.suffix == ".json":
            _jest(msgspec.json.decode(content, type=_JestReport), sheet)
        else:
            _junit(content, sheet, loaders=file.name.startswith(("pytest-", "unittest-")))
    except (OSError, NotAReport, msgspec.DecodeError, UnicodeDecodeError):
        return False
    return True


def _junit(content: bytes, sheet: ResultSheet, loaders: bool) -> None:
    """Python's `loaders` report a module that they could not load as a case with no class name."""
    for case in read_cases(content):
        ended, cause = _MARKS[case.mark], cause_in(case.text)
        if loaders and not case.classname:
            if case.name and case.mark:
                sheet.place(case.name, ended, cause if cause is not Cause.ASSERTION else Cause.ERROR)
        else:
            sheet.test("::".join(filter(None, (case.classname, case.name))), ended, cause, case.classname)


def _jest(report: _JestReport, sheet: ResultSheet) -> None:
    for file in report.test_results:
        place = file.name.removeprefix("./")
        for test in file.assertion_results:
            name = "::".join((place, " > ".join(filter(None, (*test.ancestor_titles, test.title)))))
            cause = cause_in("\n".join(test.failure_messages or ()))
            sheet.test(name, _STATUSES.get(test.status, Ended.SKIPPED), cause, place)
        if file.status == "failed" and all(test.status != "failed" for test in file.assertion_results):
            sheet.place(place, Ended.FAILED, cause_in(file.message) or Cause.ERROR)
