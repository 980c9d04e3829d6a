import json
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayso.proof.trees.files import ChangedFile, Content
from sayso.proof.trees.grafts import graft, parted
from sayso.proof.trees.hunks import hunks_of
from sayso.proof.trees.sides import is_of_tests
from sayso.proof.trees.written import written_tests


def changed(path, before, after):
    return ChangedFile(path, *(None if text is None else Content(text.encode()) for text in (before, after)))


@pytest.mark.parametrize(
    ("path", "beside", "expected"),
    [
        ("tests/helpers.py", "", True),
        ("tests/data/input.md", "", True),
        ("pkg/cart_test.go", "", True),
        ("pkg/testdata/a.txt", "", True),
        ("src/__snapshots__/a.test.js.snap", "", True),
        ("jest.config.js", "", True),
        ("packages/a/test/util.js", "", True),
        ("shop/test/util.py", "shop/__init__.py shop/test/test_a.py", True),
        ("shop/test/client.py", "shop/__init__.py", False),
        ("shop/test.py", "shop/__init__.py", False),
        ("src/testing/fakes.ts", "", False),
        ("src/OpenApiSpec.ts", "", False),
        ("shop/ignore_spec.py", "shop/__init__.py", False),
        ("src/spec/schema.json", "", False),
        ("shop/cart.py", "", False),
        ("pyproject.toml", "", False),
    ],
)
def test_a_file_is_of_the_tests_or_of_the_code(path, beside, expected):
    assert is_of_tests(changed(path, "", "x"), {path, *beside.split()}) is expected


RUST = (
    "pub fn a() -> u8 {{\n    {}\n}}\n\n"
    '#[cfg(test)]\nmod tests {{\n    const S: &str = r"\n}}\n";\n    {}\n}}\n\npub fn z() {{}}\n'
)


def test_the_tests_of_a_rust_file_go_without_its_code():
    mixed = graft("src/lib.rs", RUST.format("old_code", "old_test!();"), RUST.format("new_code", "new_test!();"))
    assert [word in mixed for word in ("old_code", "new_test", "new_code", "old_test")] == [True, True, False, False]
    assert "fn z" in parted("src/lib.rs", mixed)[0]


def test_test_settings_go_with_the_tests():
    toml = '[tool.pytest.ini_options]\naddopts = "{0}"\n[project]\nversion = "{0}"\n'
    mixed = tomllib.loads(graft("pyproject.toml", toml.format("new"), toml.format("old")))
    assert (mixed["project"]["version"], mixed["tool"]["pytest"]["ini_options"]["addopts"]) == ("new", "old")
    new = {"main": "new", "jest": {}, "scripts": {"test": "new", "build": "new"}}
    old = {"main": "old", "scripts": {"test": "old"}}
    mixed = json.loads(graft("a/package.json", json.dumps(new), json.dumps(old)))
    assert mixed == {"main": "new", "scripts": {"test": "old", "build": "new"}}


def test_a_module_that_only_the_new_tests_need_is_given_to_the_old_code():
    old, new = "module m\nrequire a.io/x v1.0.0\n", "module m\nrequire (\n\ta.io/x v2.0.0\n\ta.io/assert v1.2.0\n)\n"
    assert graft("go.mod", old, new) == f"{old}\nrequire a.io/assert v1.2.0\n"


PYTHON = "import a, b\n\n@mark(\n    [1],\n)\ndef test_a(x):\n    assert x\n\ndef test_b():\n    assert b\n"


@pytest.mark.parametrize(
    ("path", "before", "after", "tests", "more"),
    [
        ("test_a.py", PYTHON, PYTHON.replace("[1]", "[1, 2]"), {"test_a": False}, False),
        ("test_a.py", PYTHON, PYTHON + "def test_c():\n    pass\n", {"test_c": True}, False),
        ("test_a.py", PYTHON, PYTHON.replace("assert b", "assert b  # why"), {}, False),
        ("test_a.py", PYTHON, PYTHON.replace(", b", "").partition("def test_b")[0], {}, False),
        ("test_a.py", PYTHON, PYTHON.replace("a, b", "a, b, c"), {}, True),
        ("a.test.js", "it('a', () => {\n  f(1)\n})\n", "it('a', () => {\n  f(2)\n})\n", {"a": False}, False),
        ("a_test.go", "package a\n", "package a\nfunc TestA(t *T) {\n}\n", {"TestA": True}, False),
    ],
)
def test_new_and_changed_tests_are_found_in_the_source(path, before, after, tests, more):
    found, rest = written_tests(path, before, after)
    assert ({test.name: test.is_new for test in found}, rest) == (tests, more)


@pytest.mark.parametrize(
    ("path", "before", "after", "places"),
    [
        ("a.py", "a = 1\nb = 1\nc = 1\n", "a = 2\nb = 1\nc = 2\nd = 2\n", ["a.py:1", "a.py:3-4"]),
        ("a.py", "a = f(1)\nb = 1\n", '"""Doc."""\na = f(\n    1,\n)\nb = 1  # one\n', []),
        ("a.py", "a = 1\nb = 1\n", "a = 1\n", ["the deletion after a.py:1"]),
        ("a.py", None, "a = 1\n", ["a.py"]),
        ("a.rs", RUST.format(1, "a!();"), RUST.format(2, "b!();"), ["a.rs:2"]),
    ],
)
def test_comments_layout_and_tests_make_no_hunk(path, before, after, places):
    assert [hunk.place for hunk in hunks_of(changed(path, before, after))] == places


PIECES = [
    "#[cfg(test)]",
    "#[test]",
    "mod t {",
    "}",
    "fn a() {",
    '"',
    "  x;",
    "",
    "def test_a():",
    "@a(",
    ")",
    "[a]",
    "\r",
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=12).map("\n".join)


@given(st.sampled_from(["a.rs", "test_a.py", "Cargo.toml", "package.json", "Makefile", "go.mod"]), TEXTS, TEXTS)
def test_any_text_can_be_parted_and_loses_nothing(path, before, after):
    assert graft(path, after, after) == after
    assert sorted("\n".join(parted(path, after)).split()) == sorted(after.split())
    assert written_tests(path, after, after) == ([], False)
    assert all(hunk.without.text != after for hunk in hunks_of(changed(path, before, after)))
