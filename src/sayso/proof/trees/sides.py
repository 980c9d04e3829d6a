"""Which changed files belong to the tests, and which to the code."""

import posixpath
import re
from collections.abc import Collection
from fnmatch import fnmatchcase

from sayso.evidence import source
from sayso.evidence.source import Role
from sayso.proof.trees.files import ChangedFile

_SETTINGS = (
    *("pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml", "tox.ini", "noxfile.py", ".coveragerc"),
    *("jest.config.*", "jest.setup.*", "vitest.*", "setuptests.*", ".mocharc*", "mocha.opts", "ava.config.*"),
    *("karma.conf.*", "playwright.config.*", "cypress.config.*", ".nycrc*", ".c8rc*", ".taprc", "tsconfig.test.json"),
    *("tsconfig.spec.json", "nextest.toml", ".rspec", "phpunit.xml*", "testng.xml", "*.runsettings"),
)
_FOLDERS = frozenset(
    {"test", "tests", "__tests__", "spec", "specs", "e2e", "testing", "testdata", "test_data", "test-data"}
    | {"fixtures", "__fixtures__", "__mocks__", "__snapshots__", "snapshots", "golden", "cassettes"}
)
# The product may have a folder of one of these names too: `django/test`, `numpy/testing`, `openapi/spec`.
_AMBIGUOUS = frozenset({"test", "testing", "spec", "specs", "fixtures", "snapshots", "golden"})
_NAMED_AS_TEST = re.compile(r"(?:^|/)(?:test_|conftest\.)[^/]*$|[._-](?:tests?|spec)\.\w+$|(?:Tests?|Spec|IT)\.\w+$")


def is_setting(path: str) -> bool:
    name = posixpath.basename(path).lower()
    return any(fnmatchcase(name, pattern) for pattern in _SETTINGS)


def is_of_tests(file: ChangedFile, paths: Collection[str]) -> bool:
    """`paths` are all the files of both trees."""
    path = file.path
    if is_setting(path) or path.endswith((".snap", ".snapshot", ".golden")) or _NAMED_AS_TEST.search(path):
        return is_setting(path) or source.role(path) is not Role.DOCS
    *above, _ = path.split("/")
    depth = next((depth for depth, name in enumerate(above) if name.lower() in _FOLDERS), None)
    if depth is None and source.role(path) is not Role.TEST:
        return False
    if source.role(path) is Role.TEST and any(source.tests_in(path, text) for text in file.texts):
        return True
    if depth is None:
        return posixpath.join(*above, "__init__.py") not in paths  # or it is a module that users import
    if not depth or above[depth].lower() not in _AMBIGUOUS or not source.language(path):
        return True
    parent, folder = "/".join(above[:depth]), "/".join(above[: depth + 1]) + "/"
    in_product = f"{parent}/__init__.py" in paths or above[depth] != "test"
    return not in_product or any(each.startswith(folder) and _NAMED_AS_TEST.search(each) for each in paths)
