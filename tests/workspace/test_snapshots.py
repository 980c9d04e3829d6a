import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from sayso.errors import SaysoError
from sayso.workspace import objects
from sayso.workspace.git import Repository
from sayso.workspace.snapshots import Snapshots


def take(folder):
    return Snapshots(Repository.find(folder)).take()


def changed(folder, before):
    return [one.path for one in Snapshots(Repository.find(folder)).differences(before, take(folder))]


def as_git_would(folder, git):
    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copytree(folder, Path(scratch, "copy"), symlinks=True)
        git(copy, "add", "-A")
        return git(copy, "write-tree")


def commit(folder, git):
    git(folder, "add", "-A")
    git(folder, "commit", "-q", "--allow-empty", "-m", "More")


def fingerprint(folder):
    return {path: (path.stat().st_mtime_ns, path.read_bytes()) for path in folder.rglob("*") if path.is_file()}


def clear(path):
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    path.unlink(missing_ok=True)


def make_room(root, name):
    path = root / name
    if path.parent != root and (path.parent.is_symlink() or not path.parent.is_dir()):
        clear(path.parent)
        path.parent.mkdir()
    clear(path)
    return path


def act(root, git, action, name, word):
    path = root / name
    with contextlib.suppress(OSError, subprocess.CalledProcessError):
        match action:
            case "write":
                make_room(root, name).write_text(word)
            case "delete":
                clear(path)
            case "rename":
                path.rename(root / "moved")
            case "chmod":
                path.chmod(path.stat().st_mode ^ (0o111 if path.is_file() else 0))
            case "link":
                make_room(root, name).symlink_to("e")
            case "ignore":
                make_room(root, ".gitignore").write_text(word)
            case "ignore below":
                make_room(root, "d/.gitignore").write_text(word)
            case "exclude":
                (root / ".git/info/exclude").write_text(word)
            case "force":
                git(root, "add", "-f", name)
            case "untrack":
                git(root, "rm", "-rqf", "--cached", name)
            case "commit":
                commit(root, git)
            case "revert":
                git(root, "checkout", "HEAD", "--", ".")


ACTIONS = ("write",) * 4 + ("delete", "rename", "chmod", "link", "ignore", "ignore below", "exclude")
STEPS = st.tuples(
    st.sampled_from((*ACTIONS, "force", "untrack", "commit", "revert")),
    st.sampled_from(("a", "d", "d/a", "d/é b", "e/a")),
    st.sampled_from(("a", "d", "*", "")),
)


@settings(max_examples=25)
@given(st.lists(STEPS, min_size=4, max_size=9))
@example([("write", "d/a", "a"), ("ignore below", "a", "*"), ("delete", "d", "")])
@example([("write", "a", "a"), ("force", "a", ""), ("ignore", "a", "a"), ("delete", "a", ""), ("write", "a", "d")])
@example([("write", "d/a", "a"), ("write", "e/a", "a"), ("commit", "a", ""), ("link", "d", ""), ("write", "d", "")])
def test_a_snapshot_is_what_git_would_commit_after_any_steps(git, steps):
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch).resolve()
        git(root, "init", "-q")
        taker = Snapshots(Repository.find(root))
        for step in steps:
            act(root, git, *step)
            assert taker.take() == as_git_would(root, git), step


def test_it_changes_with_one_byte_survives_a_commit_and_returns_on_a_revert(repo, git):
    first = take(repo)
    (repo / "app.py").write_text("x = 2\n")
    second = take(repo)
    assert changed(repo, first) == ["app.py"]
    commit(repo, git)
    assert take(repo) == second
    (repo / "app.py").write_text("x = 1\n")
    assert take(repo) == first


def test_the_users_repository_is_never_written_and_no_content_is_kept(repo, home):
    (repo / "new.py").write_text("a secret\n")
    (repo / "app.py").touch()
    before = fingerprint(repo / ".git")
    take(repo)
    Repository.find(repo).status("--untracked-files=normal")
    assert fingerprint(repo / ".git") == before
    assert not any(b"a secret" in content for _, content in fingerprint(home).values())


@pytest.mark.parametrize("name", ["é.txt", "a\nb", '"q"', "-x", ":(glob)*", os.fsdecode(b"\xff")])
def test_an_edit_shows_whatever_the_files_name(repo, name):
    (repo / name).write_text("1")
    before = take(repo)
    (repo / name).write_text("2")
    assert changed(repo, before) == [name]


def test_from_a_subfolder_it_covers_the_whole_repository(repo):
    (repo / "sub").mkdir()
    before = take(repo / "sub")
    (repo / "elsewhere").write_text("1")
    assert changed(repo / "sub", before) == ["elsewhere"]


@pytest.mark.parametrize(
    "hide",
    [
        ("update-index", "--assume-unchanged", "app.py"),
        ("update-index", "--skip-worktree", "app.py"),
        ("update-index", "--split-index"),
        ("config", "diff.external", "true"),
        ("config", "core.ignoreStat", "true"),
    ],
)
def test_nothing_hides_an_edit(repo, git, hide):
    git(repo, *hide)
    for text in ("x = 2\n", "x = 3\n"):
        before = take(repo)
        (repo / "app.py").write_text(text)
        assert changed(repo, before) == ["app.py"]


def test_the_repositorys_config_runs_no_command(repo, git, tmp_path):
    script = tmp_path / "post-index-change"
    script.write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\ncat\n")
    script.chmod(0o755)
    (repo / ".gitattributes").write_text("* filter=a=b\n")
    for key, value in (("core.fsmonitor", script), ("core.hooksPath", tmp_path), ("filter.a=b.clean", script)):
        git(repo, "config", key, str(value))
    git(repo, "config", "filter.a=b.required", "true")
    (repo / "app.py").write_text("x = 2\n")
    assert changed(repo, "HEAD") == [".gitattributes", "app.py"]
    assert Repository.find(repo).uncommitted() == ["app.py"]
    assert not (tmp_path / "ran").exists()


def test_edits_in_a_submodule_that_is_already_dirty_are_named(repo, git, tmp_path):
    library = shutil.copytree(repo, tmp_path / "library")
    git(repo, "-c", "protocol.file.allow=always", "submodule", "add", "-q", str(library), "lib")
    commit(repo, git)
    clean = take(repo)
    assert clean == git(repo, "rev-parse", "HEAD^{tree}")
    for text in ("x = 2\n", "x = 3\n"):
        before = take(repo)
        (repo / "lib/app.py").write_text(text)
        assert changed(repo, before) == ["lib/app.py"]
    (repo / "lib/app.py").write_text("x = 1\n")
    assert take(repo) == clean
    shutil.rmtree(repo / "lib")
    assert changed(repo, clean) == ["lib"]


def test_a_repository_made_inside_is_followed_and_so_is_its_end(repo, git):
    (repo / "inner").mkdir()
    git(repo / "inner", "init", "-q")
    (repo / "inner/a").write_text("1")
    before = take(repo)
    (repo / "inner/a").write_text("2")
    assert changed(repo, before) == ["inner/a"]
    shutil.rmtree(repo / "inner/.git")
    assert take(repo) == as_git_would(repo, git)


def test_a_linked_worktree_has_snapshots_of_its_own(repo, git, tmp_path):
    other = tmp_path / "other: tree"
    git(repo, "worktree", "add", "-q", "--detach", str(other))
    first = take(repo)
    (other / "app.py").write_text("x = 2\n")
    assert changed(other, first) == ["app.py"]
    assert take(repo) == first


def test_a_sparse_checkout_keeps_the_files_that_are_not_here(repo, git):
    for name in ("in", "out"):
        (repo / name).mkdir()
        (repo / name / "a").write_text(name)
    commit(repo, git)
    git(repo, "sparse-checkout", "set", "--cone", "--sparse-index", "in")
    assert take(repo) == git(repo, "rev-parse", "HEAD^{tree}")
    (repo / "out").mkdir()
    assert changed(repo, git(repo, "rev-parse", "HEAD")) == []
    (repo / "out/a").write_text("written from outside the cone")
    assert changed(repo, git(repo, "rev-parse", "HEAD")) == ["out/a"]


def test_a_conflict_is_taken_as_it_stands_in_the_files(repo, git):
    git(repo, "checkout", "-qb", "side")
    for branch in ("side", "main"):
        git(repo, "checkout", "-q", branch)
        (repo / "app.py").write_text(branch)
        commit(repo, git)
    with pytest.raises(subprocess.CalledProcessError):
        git(repo, "merge", "side")
    assert take(repo) == as_git_would(repo, git)


def test_sha256_repositories_work(tmp_path, git):
    git(tmp_path, "init", "-q", "--object-format=sha256")
    (tmp_path / "a").write_text("1")
    assert take(tmp_path) == as_git_would(tmp_path, git)
    assert changed(tmp_path, "") == ["a"]


def test_a_home_inside_the_repository_is_left_out(repo, git, monkeypatch):
    monkeypatch.setenv("SAYSO_HOME", str(repo / "my [home]"))
    assert take(repo) == take(repo) == git(repo, "rev-parse", "HEAD^{tree}")


def test_a_huge_file_is_not_read_and_its_edits_still_show(repo):
    before = take(repo)
    for size in (100 << 30, 101 << 30):
        with (repo / "huge").open("wb") as file:
            file.truncate(size)
        assert changed(repo, before) == ["huge"]
        before = take(repo)
        assert changed(repo, before) == []


def test_a_huge_tracked_file_is_not_read_when_it_is_rewritten_at_the_same_size(repo, git, monkeypatch):
    monkeypatch.setattr(objects, "MAX_FILE_BYTES", 10)
    (repo / "weights").write_text("a" * 11)
    commit(repo, git)
    taker = Snapshots(Repository.find(repo))
    before = taker.take()
    for letter in "bc":
        (repo / "weights").write_text(letter * 11)
        assert changed(repo, before) == ["weights"]
        before = taker.take()
        assert taker.unseen == ["weights"]


def test_an_unreadable_file_does_not_cost_the_rest(repo):
    program = """
from pathlib import Path
from sayso.workspace.snapshots import Repository, Snapshots
taker = Snapshots(Repository.find(Path.cwd()))
print([one.path for one in taker.differences("HEAD", taker.take())], taker.unseen)
"""
    (repo / "app.py").write_text("x = 2\n")
    (repo / "locked").touch(0)
    as_user = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.geteuid() == 0 else []
    if as_user and subprocess.run([*as_user, "cat", "locked"], cwd=repo, capture_output=True).returncode != 1:
        pytest.skip("root reads every file here")
    printed = subprocess.check_output([*as_user, sys.executable, "-c", program], cwd=repo, text=True)
    assert printed == "['app.py', 'locked'] ['locked']\n"


def test_a_file_that_became_a_pipe_is_gone(repo):
    (repo / "app.py").unlink()
    os.mkfifo(repo / "app.py")
    assert changed(repo, "HEAD") == ["app.py"]


def test_a_damaged_repository_inside_does_not_cost_the_rest(repo, git):
    git(repo, "init", "-q", "inner")
    (repo / "inner/.git/index").write_text("junk")
    (repo / "app.py").write_text("x = 2\n")
    taker = Snapshots(Repository.find(repo))
    assert [one.path for one in taker.differences("HEAD", taker.take())] == ["app.py"]
    assert taker.unseen == ["inner"]


def test_a_worktree_that_lies_inside_is_left_out(repo, git):
    before = take(repo)
    git(repo, "worktree", "add", "-q", "trees/fix")
    (repo / "trees/fix/app.py").write_text("x = 2\n")
    assert take(repo) == take(repo) == before


LFS = """f=$(mktemp); cat >"$f"; printf 'version https://git-lfs.github.com/spec/v1\\noid sha256:%s\\nsize %s\\n' \\
  $(sha256sum <"$f" | cut -c-64) $(wc -c <"$f")"""


@pytest.mark.parametrize(("name", "clean"), [("lfs", LFS), ("crypt", "tr a-z A-Z")], ids=["lfs", "other"])
def test_the_users_own_filter_is_not_run_and_a_commit_is_no_change(repo, git, tmp_path, name, clean):
    git(repo, "config", "--global", f"filter.{name}.clean", f"touch {tmp_path}/ran; {clean}")
    (repo / ".gitattributes").write_text(f"*.bin filter={name}\n")
    for text in ("one", "two"):
        before = take(repo)
        (repo / "model.bin").write_text(text)
        assert changed(repo, before) == ["model.bin"]
    before = take(repo)
    assert not (tmp_path / "ran").exists()
    commit(repo, git)
    assert take(repo) == before


def test_a_file_of_git_lfs_that_was_only_touched_is_unchanged(repo, git):
    git(repo, "config", "--global", "filter.lfs.clean", LFS)
    (repo / ".gitattributes").write_text("*.bin filter=lfs\n")
    (repo / "model.bin").write_text("one")
    commit(repo, git)
    os.utime(repo / "model.bin", (1, 1))
    assert take(repo) == git(repo, "rev-parse", "HEAD^{tree}")
    assert not Repository.find(repo).status("--untracked-files=normal")
    (repo / "model.bin").write_text("two")
    assert Repository.find(repo).uncommitted() == ["model.bin"]


def test_too_much_that_is_new_is_refused(repo):
    for number in range(20):
        with (repo / f"part{number}").open("wb") as file:
            file.truncate(objects.MAX_FILE_BYTES)
    with pytest.raises(SaysoError, match="gitignore"):
        take(repo)


@pytest.mark.parametrize("name", ["index", "state", "index.lock"])
def test_damaged_private_files_are_made_again(repo, git, home, name):
    take(repo)
    (next(home.glob(".sayso/trees/*")) / name).write_text("junk")
    (repo / "app.py").write_text("x = 2\n")
    assert take(repo) == as_git_would(repo, git)


def test_processes_that_race_each_see_their_own_edit(repo, git):
    program = """
import sys; from pathlib import Path
from sayso.workspace.snapshots import Repository, Snapshots
taker = Snapshots(Repository.find(Path.cwd()))
for turn in range(6):
    Path(name := f"{sys.argv[1]}-{turn}").write_text("1")
    assert name in [one.path for one in taker.differences("", taker.take())]
"""
    racers = [subprocess.Popen([sys.executable, "-c", program, str(number)], cwd=repo) for number in range(3)]
    assert [racer.wait() for racer in racers] == [0, 0, 0]
    assert take(repo) == as_git_would(repo, git)


def test_old_trees_are_dropped_and_the_latest_can_still_be_compared(repo, git, home, monkeypatch):
    monkeypatch.setattr("sayso.workspace.snapshots.MAX_GENERATION_BYTES", 20_000)
    (repo / "lib").mkdir()
    (repo / "lib/kept.py").write_text("kept = 1\n")
    trees = [take(repo)]
    for number in range(24):
        (repo / "app.py").write_text(f"x = {number + 2}\n")
        git(repo, "add", "app.py")
        assert changed(repo, trees[-1]) == ["app.py"]
        trees.append(take(repo))
    snapshots = Snapshots(Repository.find(repo))
    assert "lib/kept.py" in snapshots.modes(trees[-1])
    assert snapshots.differences(trees[0], trees[-1]) is None
    assert len(list(home.glob(".sayso/trees/*/o*/*/*"))) <= 12


def test_a_look_at_named_files_leaves_the_others_for_the_next_whole_one(repo, git):
    snapshots = Snapshots(Repository.find(repo))
    first = snapshots.take()
    for name in ("app.py", "a[1].py", "a1.py"):
        (repo / name).write_text("x = 2\n")
    assert [one.path for one in snapshots.differences(first, snapshots.take(["a[1].py"]))] == ["a[1].py"]
    assert snapshots.take() == as_git_would(repo, git)
