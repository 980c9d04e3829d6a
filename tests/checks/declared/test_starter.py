import pytest

from sayso.checks.declared import starter
from sayso.checks.declared.project import load
from sayso.errors import SaysoError


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, {}),
        ({"pyproject.toml": "[tool.ruff]", "uv.lock": ""}, {"test": "uv run pytest", "lint": "uv run ruff check ."}),
        ({"package.json": '{"scripts": {"test": "jest"}}'}, {"test": "npm test"}),
        ({"package.json": '{"test": "echo no", "build": "tsc"}', "yarn.lock": ""}, {"build": "yarn run build"}),
        (
            {"Makefile": "test: a\n", "go.mod": ""},
            {"test": "make test", "build": "go build ./...", "lint": "go vet ./..."},
        ),
        ({"pytest.ini": "", "package.json": '"test": "a"'}, {"test": "pytest", "test-node": "npm test"}),
    ],
)
def test_the_starter_follows_the_project_and_loads(tmp_path, files, expected):
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    starter.write(tmp_path)
    checks = load(tmp_path).checks
    assert {check.id: " ".join(check.argv) for check in checks} == expected
    assert all(check.required == (check.id != "lint") for check in checks)


@pytest.mark.parametrize("name", ["sayso.toml", ".proofrun.yml"])
def test_it_never_overwrites_or_shadows(tmp_path, name):
    (tmp_path / name).write_text("# mine")
    with pytest.raises(SaysoError, match="already exists"):
        starter.write(tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["# mine"]
