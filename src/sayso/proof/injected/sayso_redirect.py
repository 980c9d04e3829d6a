"""Makes a Python process import the scratch copy of a project, and makes unittest report each test in JUnit XML.

It runs under the project's own interpreter, so it keeps to old syntax and imports little.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_REPORTING = "SAYSO_PROOF_UNITTEST"  # set during a run, whose tests may start runs of their own

with open(os.path.join(os.path.dirname(__file__), "places"), "rb") as _file:
    REPORTS, PROJECT, COPY, *INSTALLED = os.fsdecode(_file.read()).split("\0")


def _moved(value: Any) -> Any:
    if isinstance(value, list):
        return [_moved(each) for each in value]
    if not isinstance(value, str) or not os.path.isabs(value):
        return value
    real = os.path.realpath(value) + os.sep
    if not real.startswith(PROJECT + os.sep) or any(real.startswith(each + os.sep) for each in INSTALLED):
        return value
    return COPY + real[len(PROJECT) : -1]


def redirect() -> None:
    """An editable install is a folder on the path, or a finder with a table of modules."""
    sys.path[:] = _moved(sys.path)
    holders: list[Any] = [module for name, module in list(sys.modules.items()) if "editable" in name]
    holders += [finder for finder in sys.meta_path if "editable" in getattr(finder, "__module__", "")]
    for holder in holders:
        for name, table in list(getattr(holder, "__dict__", {}).items()):
            if isinstance(table, dict) and not name.startswith("__"):
                table.update({key: _moved(value) for key, value in table.items()})


class _WhenUnittestLoads:
    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name != "unittest.runner":
            return None
        from importlib.machinery import PathFinder

        spec: Any = PathFinder.find_spec(name, path)
        if spec is not None:
            load = spec.loader.exec_module

            def exec_module(module: Any) -> None:
                load(module)
                _report_from(module.TextTestRunner)

            spec.loader.exec_module = exec_module
        return spec


def _report_from(runner: Any) -> None:
    plain_run = runner.run

    def run(self: Any, suite: Any) -> Any:
        if _REPORTING in os.environ or "PYTEST_CURRENT_TEST" in os.environ:
            return plain_run(self, suite)
        started, make = [], self._makeResult

        def make_result() -> Any:
            result = make()
            start = result.startTest

            def start_test(test: Any) -> None:
                started.append(test.id())
                start(test)

            result.startTest = start_test
            return result

        self._makeResult, self.failfast = make_result, False
        os.environ[_REPORTING] = "1"
        try:
            result = plain_run(self, suite)
        finally:
            os.environ.pop(_REPORTING, None)
        _write(started, result)
        return result

    runner.run = run


def _write(started: list[str], result: Any) -> None:
    import re
    from xml.etree import ElementTree

    marks = dict.fromkeys(started, ("", ""))
    surprises = [(test, "AssertionError: unexpected success") for test in result.unexpectedSuccesses]
    for mark, entries in (
        ("skipped", [each for each in result.skipped + result.expectedFailures if not hasattr(each[0], "test_case")]),
        ("error", result.errors),
        ("failure", result.failures + surprises),
    ):
        for test, text in entries:
            marks[test.id()] = mark, text
            if hasattr(test, "test_case"):  # a subtest
                marks[test.test_case.id()] = mark, text
    suite = ElementTree.Element("testsuite")
    for name, (mark, text) in marks.items():
        # As pytest does, a module or class that could not be set up is a case with no class name.
        whole = re.fullmatch(r"unittest\.loader\.(?:_FailedTest|ModuleSkipped)\.(.+)|setUp\w+ \((.+)\)", name)
        parts = re.fullmatch(r"([\w.]+)\.(.+)", name, re.DOTALL)
        owner, own = (
            ("", whole.group(1) or whole.group(2)) if whole else parts.groups() if parts else ("unittest", name)
        )
        case = ElementTree.SubElement(suite, "testcase", classname=owner, name=ascii(own)[1:-1])
        if mark:
            ElementTree.SubElement(case, mark).text = re.sub(r"[^\n -~]", "?", text[-4000:])
    file = os.path.join(REPORTS, "unittest-" + os.urandom(6).hex() + ".xml")
    ElementTree.ElementTree(suite).write(file, encoding="utf-8")


os.environ["SAYSO_PROOF_PID"] = str(os.getpid())  # pytest expands it in the name of its report
sys.meta_path.insert(0, _WhenUnittestLoads())
