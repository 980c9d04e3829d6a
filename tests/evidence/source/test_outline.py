import pytest

from sayso.evidence.source import facts
from sayso.evidence.source import tests_in as names_of_tests
from sayso.evidence.source.outline import MAX_TESTS

# A file with one test that has one assertion, the test's name, and marks that could stand at the `§`.
TESTS = [
    (
        "test_a.py",
        "§\ndef test_a():\n    assert f() == 1\n",
        "test_a",
        ["@pytest.mark.skip", "@pytest.mark.xfail(strict=False)", "@unittest.skip('x')", "pytest.skip()"],
    ),
    ("a.test.ts", "it§('adds', () => {\n  expect(f())\n    .toBe(1);\n});", "adds", [".skip", ".only", ".todo"]),
    ("a.test.js", "§it('adds', () => { assert.equal(f(), 1) })", "adds", ["x", "f"]),
    ("a.test.mjs", "test('adds', § () => { assert.equal(f(), 1) })", "adds", ["{ skip: true },"]),
    ("a_test.go", "func TestA(t *testing.T) {\n§\nassert.Equal(t, f(), 1)\n}", "TestA", ["t.Skip()", "t.SkipNow()"]),
    ("a_test.go", 'func TestA(t *T) {\n§\nif f() != 1 {\n t.Errorf("bad")\n}\n}', "TestA", ['t.Skipf("x")']),
    ("src/lib.rs", "#[test]\n§\nfn adds() { assert_eq!(f(), 1); }", "adds", ["#[ignore]", '#[ignore = "slow"]']),
    ("ATest.java", "@Test §\nvoid adds() { assertEquals(f(), 1); }", "adds", ["@Disabled", '@Ignore("x")']),
    ("ATests.cs", "[Fact§]\npublic void Adds() { Assert.Equal(f(), 1); }", "Adds", ['(Skip = "x")', ", Ignore"]),
    ("a_spec.rb", "it 'adds' do\n§\n  expect(f).to eq 1\nend", "adds", ["skip", "pending 'x'"]),
    ("ATest.php", "function testA() { § $this->assertSame(f(), 1); }", "testA", ["$this->markTestSkipped();"]),
    ("a_test.cc", "TEST(A, Adds) { § EXPECT_EQ(f(), 1); }", "Adds", ["GTEST_SKIP();"]),
    ("ATests.swift", "func testA() {\n§\nXCTAssertEqual(f(), 1)\n}", "testA", ["throw XCTSkip()"]),
    ("a_test.exs", '§\ntest "adds" do\n  assert f() == 1\nend', "adds", ["@tag :skip"]),
    ("a_test.dart", "test('adds', () { expect(f(), 1); }§);", "adds", [", skip: true"]),
]


@pytest.mark.parametrize(("path", "text", "name", "marks"), TESTS)
def test_tests_assertions_and_skips(path, text, name, marks):
    plain = facts(path, text.replace("§", ""))
    assert (plain.tests, len(plain.assertions), plain.skips) == ((name,), 1, 0)
    assert facts(path, text.replace("§", "").replace("1", "2")).assertions != plain.assertions
    for mark in marks:
        marked = facts(path, text.replace("§", mark))
        assert (marked.tests, marked.skips) == (plain.tests, 1), mark


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("test_a.py", "# @pytest.mark.skip\nx = 'def test_a(): pytest.skip()'"),
        ("a.js", "// it.skip('a')\n/a/.test('b'); model.fit('c'); query.skip(3)"),
        ("queue.js", "class Queue { next() { return this.only || this.todo || this.skip(1) } }"),
        ("a.rb", "skip = 1\norder.pending\n"),
        ("order.rb", "def pending\n  skip\nend"),
        ("A.java", "class A { boolean enabled = false; }"),
        ("Makefile", "lint:\n\truff check --ignore E501"),
    ],
)
def test_look_alikes_are_neither_tests_nor_skips(path, text):
    assert (facts(path, text).tests, facts(path, text).skips) == ((), 0)


@pytest.mark.parametrize(
    ("path", "text", "skips"),
    [
        ("pyproject.toml", 'addopts = "--deselect a.py::test_a --ignore=tests/b.py"\n# --deselect c', 2),
        ("pytest.ini", 'addopts = -k "not slow"', 1),
        ("package.json", '{"jest": {"testPathIgnorePatterns": ["/node_modules/", "a.test.js", "b"]}}', 2),
        ("vitest.config.ts", "export default {test: {exclude: ['a.test.ts']}}", 1),
        ("conftest.py", "collect_ignore = ['a.py']", 1),
    ],
)
def test_settings_that_leave_tests_out(path, text, skips):
    assert facts(path, text).skips == skips


@pytest.mark.parametrize(
    ("path", "text", "names"),
    [
        ("a.py", "LIMIT = 1\nclass A:\n    async def b(self): f(X_Y=1)", ("LIMIT", "A", "b")),
        ("a.ts", "export const a = 1\nconst b = (x) => x\nclass C { d(x: T): U { if (x) {} } }", ("a", "b", "C", "d")),
        ("a.go", "type A struct{}\nfunc (a *A) B() {}\nfunc c[T any]() {}", ("A", "B", "c")),
        ("a.rs", "pub struct A;\nconst fn b() {}", ("A", "b")),
        ("A.java", "class A { List<B> c(int d) throws E { if (d) {} } }", ("A", "c")),
        ("a.sh", "build() {\n :\n}\nfunction clean {\n :\n}", ("build", "clean")),
    ],
)
def test_names(path, text, names):
    assert facts(path, text).names == names


def test_lists_are_capped():
    assert len(facts("test_a.py", "def test_a(): pass\n" * (MAX_TESTS + 1)).tests) == MAX_TESTS


@pytest.mark.parametrize(("path", "text", "name", "_"), TESTS)
def test_the_tests_can_be_had_without_the_other_facts(path, text, name, _):
    assert names_of_tests(path, text.replace("§", "")) == (name,)
