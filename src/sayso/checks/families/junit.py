"""Totals of JUnit XML reports."""

from collections import Counter
from fnmatch import fnmatchcase
from typing import Any

from msgspec import UNSET, Struct, UnsetType

from sayso.checks.families.base import Check, Count, Measurement, compare, stated
from sayso.checks.fences import Failed
from sayso.checks.fences.paths import File, within_cap
from sayso.checks.fences.world import World
from sayso.checks.junit import JunitResults, NotAReport, read_report
from sayso.model.text import clipped

_LISTED = 20


class Totals(Struct, frozen=True):
    files: Count | UnsetType = UNSET
    tests: Count | UnsetType = UNSET
    min_tests: Count | UnsetType = UNSET
    failures: Count = 0
    errors: Count = 0
    skipped: Count | UnsetType = UNSET
    max_skipped: Count | UnsetType = UNSET


class JunitReport(Check, frozen=True, tag="junit_report"):
    """A report, or those under a folder, have these totals. Unless stated, a test ran and none failed."""

    path: str
    pattern: str = "*.xml"
    expect: Totals = Totals()

    def expected(self) -> dict[str, Any]:
        return stated(self.expect)

    def observe(self, world: World) -> Measurement:
        if world.paths.resolve(self.path).is_dir():
            files = [
                file
                for file in world.paths.files(self.path, deep=True)
                if fnmatchcase(file.name, self.pattern) or fnmatchcase(file.name, f"*/{self.pattern}")
            ]
        else:
            files = [world.paths.file(self.path)]
        if not files:
            raise Failed(f"{self.path} holds no report that matches {self.pattern}")
        within_cap(self.path, sum(file.size for file in files))
        totals = Counter(files=len(files), tests=0, failures=0, errors=0, skipped=0)
        red: list[str] = []
        for report in map(self._read, files):
            totals.update(report.totals)
            red += [clipped(name, 200) for name in report.red[:_LISTED]]
        mismatches = compare(self.expected(), totals)
        if totals["tests"] == totals["skipped"] and self.expect.tests != 0:
            mismatches.append("no test ran")
        details = {"reports": [file.name for file in files[:_LISTED]], "failed_tests": red[:_LISTED]}
        return Measurement(dict(totals), mismatches, details)

    def _read(self, file: File) -> JunitResults:
        try:
            return read_report(file.read())
        except NotAReport as error:
            advice = "" if file.name == self.path else "; narrow `pattern` if it is not meant to be one"
            raise Failed(f"{file.name} {error}{advice}") from error
