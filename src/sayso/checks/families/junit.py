"""Totals of JUnit XML reports. Test cases are counted, since a suite's own totals are often absent or wrong."""

import io
from collections import Counter
from fnmatch import fnmatchcase
from typing import Any

from msgspec import UNSET, Struct, UnsetType

from sayso.checks.families.base import Check, Count, Observation, clipped, compare, stated
from sayso.checks.fences import Failed
from sayso.checks.fences.paths import File, within_cap
from sayso.checks.fences.world import World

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

    def observe(self, world: World) -> Observation:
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
        for file in files:
            totals.update(_count(file, red))
        mismatches = compare(self.expected(), totals)
        if totals["tests"] == totals["skipped"] and self.expect.tests != 0:
            mismatches.append("no test ran")
        details = {"reports": [file.name for file in files[:_LISTED]], "failed_tests": red[:_LISTED]}
        return Observation(dict(totals), mismatches, details)


def _count(file: File, red: list[str]) -> Counter[str]:
    """One report's totals. The names of its failed tests are added to `red`."""
    from xml.etree import ElementTree

    try:
        root = ElementTree.parse(io.BytesIO(file.read())).getroot()
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise Failed(f"{file.name} is not well-formed XML ({error})") from error
    if root.tag not in ("testsuites", "testsuite"):
        raise Failed(f"{file.name} is not a JUnit report; narrow `pattern` if it is not meant to be one")
    totals: Counter[str] = Counter()
    for case in root.iter("testcase"):
        totals["tests"] += 1
        marks = {child.tag for child in case}
        if marks & {"failure", "error"}:
            totals["failures" if "failure" in marks else "errors"] += 1
            red.append(clipped(".".join(filter(None, (case.get("classname"), case.get("name")))), 200))
        elif "skipped" in marks or case.get("status") in ("notrun", "disabled", "skipped"):
            totals["skipped"] += 1
    if not totals["failures"] + totals["errors"]:
        # A suite that crashed in its set-up says so in its own totals and in no test case.
        for name in ("failures", "errors"):
            declared = [suite.get(name, "") for suite in (root, *root.iter("testsuite"))]
            totals[name] = max((int(text) for text in declared if text.isdecimal() and len(text) < 10), default=0)
    return totals
