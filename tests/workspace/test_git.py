import os

import pytest

from sayso.errors import SaysoError
from sayso.workspace.git import Repository, meanwhile, rationed


def test_it_finds_the_root_whatever_a_git_hook_left_in_the_environment(repo, monkeypatch):
    (repo / "sub").mkdir()
    monkeypatch.setenv("GIT_DIR", "/nowhere")
    monkeypatch.setenv("GIT_INDEX_FILE", "/nowhere")
    found = Repository.find(repo / "sub")
    assert found.root == repo
    assert not found.status("--untracked-files=normal")
    (repo / "new").write_text("")
    assert found.status("--untracked-files=normal")


def test_there_is_none_outside_a_working_tree(repo, tmp_path):
    assert [Repository.find(folder) for folder in (tmp_path, tmp_path / "gone", repo / ".git")] == [None] * 3


def test_a_missing_git_is_named(repo, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(SaysoError, match="Install git"):
        Repository.find(repo)


def test_a_hanging_git_is_given_up(repo, monkeypatch, tmp_path):
    (tmp_path / "git").write_text("#!/bin/sh\nexec sleep 60\n")
    (tmp_path / "git").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    with pytest.raises(SaysoError, match="no answer"):
        Repository.find(repo, time_limit=0.2)


def test_work_done_meanwhile_has_the_same_ration_and_its_faults_are_raised(repo):
    found = Repository.find(repo)
    with rationed(30) as ration, meanwhile(lambda: found.resolve("HEAD")) as head:
        pass
    assert head.result() == found.resolve("HEAD")
    assert ration.seconds < 30
    with pytest.raises(SaysoError, match="no answer in time"), rationed(0), meanwhile(lambda: found.resolve("HEAD")):
        pass
