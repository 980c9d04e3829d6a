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
_OF_DATA = frozenset({"fixtures", "snapshots", "golden"})
_AMBIGUOUS = _OF_DATA | {"test", "testing", "spec", "specs"}
_SURELY = re.compile(
    r"(?:^|/)conftest\.py$|_test\.go$|\.(?:test|spec|test-d)\.[cm]?[jt]sx?$|\.(?:snap|snapshot|golden)$"
)
_NAMED_AS_TEST = re.compile(
    r"(?:^|/)(?:test_|tests\.|conftest\.)[^/]*$|[._-](?:tests?|spec)\.\w+$|(?:Tests?|Spec|IT)\.\w+$"
)


def is_setting(path: str) -> bool:
    name = posixpath.basename(path).lower()
    return any(fnmatchcase(name, pattern) for pattern in _SETTINGS)


def is_of_tests(file: ChangedFile, paths: Collection[str]) -> bool:
    """`paths` are all the files of both trees."""
    path = file.path
    if is_setting(path) or _SURELY.search(path):
        return True
    *above, _ = path.split("/")
    depth = next((depth for depth, name in enumerate(above) if name.lower() in _FOLDERS), None)
    named = source.role(path) is Role.TEST
    holds_tests = named and any(source.tests_in(path, text) for text in file.texts)
    if depth is None:
        # `OpenApiSpec.ts` and a package's `test.py` or `test_utils.py` are modules that users import.
        imported = posixpath.join(*above, "__init__.py") in paths or "spec" in posixpath.basename(path).lower()
        return holds_tests or (named and not imported)
    name = above[depth].lower()
    if not depth or name not in _AMBIGUOUS or (name in _OF_DATA and not source.language(path)):
        return True
    parent, folder = "/".join(above[:depth]), "/".join(above[: depth + 1]) + "/"
    if f"{parent}/__init__.py" not in paths and (name == "test" or holds_tests):
        return True
    return any(each.startswith(folder) and _NAMED_AS_TEST.search(each) for each in paths)
