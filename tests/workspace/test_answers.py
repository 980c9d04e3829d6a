import shutil

import pytest

from sayso.model.events import Ask, Question
from sayso.workspace.answers import answer


@pytest.fixture(params=["in git", "outside git"])
def project(request, repo, tmp_path):
    (repo / "src/shop").mkdir(parents=True)
    (repo / "src/shop/cart.py").write_text("def total_price():\n    run('--force')\n")
    (repo / "node_modules").mkdir()
    (repo / "node_modules/left.js").write_text("installed")
    (repo / ".gitignore").write_text("node_modules/\n")
    (tmp_path / "outside").write_text("private")
    (repo / "link").symlink_to(tmp_path / "outside")
    if request.param == "outside git":
        shutil.rmtree(repo / ".git")
    return repo


def test_exists(project):
    expected = {
        "cart.py": "src/shop/cart.py",
        "shop/cart.py": "src/shop/cart.py",
        "./src/shop/": "src/shop",
        "left.js": "node_modules/left.js",
        str(project / "app.py"): str(project / "app.py"),
        "art.py": "",
        "*.py": "",
        "/no/such/cart.py": "",
        "": None,
        "a\0": None,
    }
    assert {subject: answer(project, Question(Ask.EXISTS, subject)) for subject in expected} == expected


def test_contains(project, tmp_path):
    expected = {
        ("total_price", ""): "src/shop/cart.py",
        ("--force", ""): "src/shop/cart.py",
        ("total", ""): "",
        ("t.*e", ""): "",
        ("installed", ""): "",
        ("private", ""): "",
        ("total", "cart.py"): "src/shop/cart.py",
        ("total", "app.py"): "",
        ("total", "missing.py"): None,
        ("private", "link"): None,
        ("private", "../outside"): None,
        ("private", str(tmp_path / "outside")): None,
    }
    assert {asked: answer(project, Question(Ask.CONTAINS, *asked)) for asked in expected} == expected


def test_contains_stays_in_a_project_that_is_part_of_a_repository(project):
    assert answer(project / "src", Question(Ask.CONTAINS, "total_price")) == "shop/cart.py"
    assert answer(project / "src", Question(Ask.CONTAINS, "x = 1")) == ""
    assert answer(project / "node_modules", Question(Ask.CONTAINS, "installed")) == "left.js"


def test_commits_and_branches(repo, git):
    head = git(repo, "rev-parse", "HEAD")
    assert answer(repo, Question(Ask.COMMIT, head[:7])) == "Start"
    assert answer(repo, Question(Ask.COMMIT, "abcdef1")) == ""
    assert answer(repo, Question(Ask.COMMIT, "--all")) is None
    assert [answer(repo, Question(Ask.BRANCH, name)) for name in ("main", "m*", "main~0", "--all")] == [
        head,
        "",
        "",
        "",
    ]


def test_uncommitted_lists_tracked_files_only(repo):
    (repo / "new.py").write_text("")
    assert answer(repo, Question(Ask.UNCOMMITTED)) == ""
    (repo / "app.py").write_text("x = 2\n")
    assert answer(repo, Question(Ask.UNCOMMITTED)) == "app.py"


def test_unpushed_needs_a_remote(repo, git, tmp_path):
    assert answer(repo, Question(Ask.UNPUSHED)) is None
    git(tmp_path, "init", "-q", "--bare", "remote")
    git(repo, "remote", "add", "origin", str(tmp_path / "remote"))
    assert answer(repo, Question(Ask.UNPUSHED)) == "1"
    git(repo, "push", "-q", "origin", "main")
    assert answer(repo, Question(Ask.UNPUSHED, "main")) == "0"
    assert answer(repo, Question(Ask.UNPUSHED, "--all")) is None


def test_git_questions_have_no_answer_outside_git(tmp_path):
    assert answer(tmp_path, Question(Ask.UNCOMMITTED)) is None
