"""Reads a JUnit XML report. Test cases are counted, since a suite's own totals are often absent or wrong."""

from collections import Counter
from typing import NamedTuple
from xml.etree import ElementTree


class Report(NamedTuple):
    totals: Counter[str]  # tests, failures, errors and skipped
    red: list[str]  # the names of the tests that failed


class NotAReport(ValueError):
    """The text completes a sentence about the file."""


def read_report(content: bytes) -> Report:
    try:
        root = ElementTree.fromstring(content)
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise NotAReport(f"is not well-formed XML ({error})") from error
    if root.tag not in ("testsuites", "testsuite"):
        raise NotAReport("is not a JUnit report")
    totals: Counter[str] = Counter()
    red = []
    for case in root.iter("testcase"):
        totals["tests"] += 1
        marks = {child.tag for child in case}
        if marks & {"failure", "error"}:
            totals["failures" if "failure" in marks else "errors"] += 1
            red.append(".".join(filter(None, (case.get("classname"), case.get("name")))))
        elif "skipped" in marks or case.get("status") in ("notrun", "disabled", "skipped"):
            totals["skipped"] += 1
    if not red:
        # A suite that crashed in its set-up says so in its own totals and in no test case.
        for name in ("failures", "errors"):
            declared = [suite.get(name, "") for suite in (root, *root.iter("testsuite"))]
            totals[name] = max((int(text) for text in declared if text.isdecimal() and len(text) < 10), default=0)
    return Report(totals, red)
