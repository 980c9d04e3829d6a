import pytest

from sayso.evidence.source import Role, language, role

ROLES = {
    Role.CODE: "app.py src/contest.py src/latest.ts cmd/main.go bin/tool src/coverage/x.py docs/conf.py src/Audit.java "
    "/home/u/.work/tests/a/b/c/app.py src/dist/x.py",
    Role.TEST: "test_a.py a_test.go src/a.spec.tsx tests/support.py conftest.py src/CartTest.java spec/a_spec.rb "
    "Shop.Tests/Cart.cs src/__tests__/a.js app/tests.py tests\\a.rs",
    Role.CONFIG: "pyproject.toml Makefile web/package.json Cargo.lock jest.config.ts setup.py requirements-dev.txt "
    "tsconfig.build.json .eslintrc.json .cargo/config.toml CMakeLists.txt sayso.toml",
    Role.DATA: "schema.sql a.json style.css templates/a.html tests/fixtures/a.md tests/data/words.txt "
    "src/__snapshots__/a.snap config/app.yaml tests/fixtures/package.json",
    Role.DOCS: "README.md README LICENSE docs/a.html CHANGELOG.rst notes.txt tests/README.md",
    Role.OTHER: ".github/workflows/ci.yml .vscode/settings.json .gitignore run.log a/__pycache__/a.pyc logo.png "
    "coverage/lcov.info dist/a.js node_modules/a/package.json .claude/hooks/a.py coverage.xml /p/.git/config",
}
LANGUAGES = {
    "python": "a.py pyproject.toml uv.lock",
    "javascript": "a.TSX package.json",
    "rust": "Cargo.toml a.rs",
    "jvm": "build.gradle.kts A.java",
    "c": "a.cpp CMakeLists.txt",
    "": "Makefile a.json README.md go",
}


@pytest.mark.parametrize("expected", ROLES)
def test_role(expected):
    assert [path for path in ROLES[expected].split() if role(path) is not expected] == []


@pytest.mark.parametrize("expected", LANGUAGES)
def test_language(expected):
    assert [path for path in LANGUAGES[expected].split() if language(path) != expected] == []
