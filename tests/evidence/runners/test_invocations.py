import shlex

import pytest

from sayso.evidence.runners import recognise
from sayso.evidence.runners.table import RUNNERS
from sayso.evidence.shell.line import Command


def read(text):
    argv = tuple(shlex.split(text))
    return recognise(Command(argv, argv[0].rpartition("/")[2], text))


@pytest.mark.parametrize(
    ("text", "runner", "purposes"),
    [
        ("cargo +nightly test", "cargo test", "tests build types"),
        ("cargo test --no-run", "cargo test", "build types"),
        ("go test -race ./...", "go test", "tests build types"),
        ("go test -c", "go test", "build types"),
        ("pytest --collect-only", "pytest", "build"),
        ("mvn -DskipTests clean package", "maven", "build types"),
        ("mvn -DskipTests=false package", "maven", "build tests types"),
        ("./gradlew build -x test", "gradle", "build types"),
        ("python3 manage.py test", "django test", "tests"),
        ("bash -n a.sh", "sh -n", "build"),
        ("npm run build", "npm", "build"),
        ("npm run test:types", "npm", "types"),
        ("yarn jest", "jest", "tests"),
        ("node --run lint", "node", "lint"),
        ("bun verify", "bun", ""),
        ("make clean lint test", "make", "lint tests"),
        ("make check", "make", ""),
        ("tox -e py312", "tox", "tests"),
        ("./scripts/test.sh", "script", "tests"),
        ("python run_tests.py", "python", "tests"),
    ],
)
def test_what_a_pass_shows(text, runner, purposes):
    found = read(text)
    assert (found.runner, " ".join(found.purposes)) == (runner, purposes)


@pytest.mark.parametrize(
    "text",
    [
        "pytest --version",
        "npm run dev",
        "npm view x",
        "python app.py",
        "test -f a",
        "git diff",
        "make clean",
        "tsc --init",
    ],
)
def test_other_commands_are_no_check(text):
    assert read(text) is None


@pytest.mark.parametrize(
    ("text", "field", "value"),
    [
        ("pytest -n 4 --tb short tests/a.py", "paths", ("tests/a.py",)),
        ("pytest -xk cart", "filters", ("-k cart",)),
        ("pytest -k 'not slow'", "excludes", ('-k "not slow"',)),
        ("go test -count 1 ./...", "paths", ()),
        ("cargo test -- --skip slow", "excludes", ("--skip slow",)),
        ("npm test -- --reporter dot a.test.js", "paths", ("a.test.js",)),
        ("pnpm -F web run lint", "paths", ("web",)),
        ("pip install -r r.txt 'flask[async]>=3'", "packages", ("flask",)),
        ("npm i -D @types/node@20", "packages", ("@types/node",)),
        ("npm run lint -- --fix", "rewrites", True),
        ("ruff format --check", "rewrites", False),
        ("gofmt -l .", "zero_means_clean", False),
    ],
)
def test_scope_and_effects(text, field, value):
    assert getattr(read(text), field) == value


def test_rows_have_names_of_their_own():
    assert len({row.name for row in RUNNERS}) == len(RUNNERS)
