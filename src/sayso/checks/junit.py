"""Reads a JUnit XML report. Test cases are counted, since a suite's own totals are often absent or wrong."""

from collections import Counter
from typing import Literal, NamedTuple
from xml.etree import ElementTree


class JunitResults(NamedTuple):
    totals: Counter[str]  # tests, failures, errors and skipped
    red: list[str]  # the names of the tests that failed


class JUnitCase(NamedTuple):
    classname: str
    name: str
    mark: Literal["failure", "error", "skipped", ""]  # none for a pass
    text: str  # the type, message and body of its failure or error


class NotAReport(ValueError):
    """The text completes a sentence about the file."""


def read_cases(content: bytes) -> list[JUnitCase]:
    return [_case(case) for case in _root(content).iter("testcase")]


def _root(content: bytes) -> ElementTree.Element:
    try:
        root = ElementTree.fromstring(content)
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise NotAReport(f"is not well-formed XML ({error})") from error
    if root.tag not in ("testsuites", "testsuite"):
        raise NotAReport("is not a JUnit report")
    return root


def _case(case: ElementTree.Element) -> JUnitCase:
    names = case.get("classname", ""), case.get("name", "")
    for mark in ("failure", "error"):
        if (red := case.find(mark)) is not None:
            return JUnitCase(*names, mark, "\n".join(filter(None, (red.get("type"), red.get("message"), red.text))))
    skipped = case.find("skipped") is not None or case.get("status") in ("notrun", "disabled", "skipped")
    return JUnitCase(*names, "skipped" if skipped else "", "")


def read_report(content: bytes) -> JunitResults:
    root = _root(content)
    totals: Counter[str] = Counter()
    red = []
    for case in map(_case, root.iter("testcase")):
        totals["tests"] += 1
        if case.mark in ("failure", "error"):
            totals[f"{case.mark}s"] += 1
            red.append(".".join(filter(None, (case.classname, case.name))))
        elif case.mark:
            totals["skipped"] += 1
    if not red:
        # A suite that crashed in its set-up says so in its own totals and in no test case.
        for name in ("failures", "errors"):
            declared = [suite.get(name, "") for suite in (root, *root.iter("testsuite"))]
            totals[name] = max((int(text) for text in declared if text.isdecimal() and len(text) < 10), default=0)
    return JunitResults(totals, red)
