"""What a live session records of the trees that its agent works in."""

import os
import shutil
import subprocess
import time

import pytest

from sayso.model.events import CallEnded, CallStarted, TreeSeen
from sayso.workspace.objects import MAX_FILE_BYTES
from tests.hook.rig import PASSING, InThisProcess

BREAK = "sed -i s/1/2/ app.py"


class Worker(InThisProcess):
    def run(self, line):
        """The trees recorded for a call that really runs, in order: when, the root's name and the changed paths."""
        known = len(self.events())
        started, ended = self.hooks_of(line)
        self.send(started)
        subprocess.run(line, shell=True, cwd=self.project, check=True, capture_output=True)
        self.send(ended)
        return [_told(event) for event in self.events()[known:] if isinstance(event, TreeSeen | CallEnded)]


def _told(event):
    when = "call" if isinstance(event, CallEnded) else "after" if event.by_call else "before"
    if event.tree is None:
        return when, None
    return when, event.tree.root.rpartition("/")[2], *(change.path for change in event.tree.changes)


@pytest.fixture
def agent(repo):
    (repo / ".git/info/exclude").write_text("ignored/\n")
    worker = Worker(repo)
    worker.prompt()
    return worker


@pytest.mark.parametrize("place", ["../fix", "ignored/fix", "trees/fix"])
def test_a_new_worktree_is_followed_wherever_it_lies(agent, place):
    assert agent.run(f"git worktree add -q {place}") == [("call", "project"), ("after", "fix")]
    assert agent.run(f"cd {place} && {BREAK}") == [("call", "fix", "app.py")]
    assert agent.run(f"cd {place} && echo 3 > new.py") == [("call", "fix", "new.py")]
    assert agent.run("python3 -V") == [("call", "project")]


def test_a_worktree_whose_path_is_computed_is_followed(agent):
    assert agent.run('git worktree add -q "$(dirname "$PWD")/fix"') == [("call", "project"), ("after", "fix")]


def test_a_worktree_that_the_host_entered_is_seen_before_the_first_call_in_it(agent, repo, git):
    git(repo, "worktree", "add", "-q", ".claude/worktrees/fix")
    agent.project = repo / ".claude/worktrees/fix"
    (agent.project / "theirs.py").write_text("")
    assert agent.run(BREAK) == [("before", "fix", "theirs.py"), ("call", "fix", "app.py")]


def test_another_checkout_that_a_call_changed_is_recorded_right_after_it(agent, repo, tmp_path):
    shutil.copytree(repo, tmp_path / "other")
    (repo / "tool.sh").write_text(f"cd $1 && {BREAK}")
    assert agent.run("sh tool.sh ../other") == [
        ("before", "project", "tool.sh"),
        ("before", "other"),
        ("call", "project"),
        ("after", "other", "app.py"),
    ]


@pytest.mark.parametrize("line", ["sed -i s/1/2/ ../other/app.py", "git -C ../other rm -q app.py"])
def test_a_call_works_where_it_writes(agent, repo, git, tmp_path, line):
    git(tmp_path, "clone", "-q", str(repo), "other")
    assert agent.run(line) == [("before", "other"), ("call", "other", "app.py")]


def test_a_submodule_is_part_of_its_project_and_its_old_code_is_known(agent, repo, git, tmp_path):
    git(repo, "-c", "protocol.file.allow=always", "submodule", "add", "-q", str(repo), "lib")
    agent.prompt()
    assert agent.run(f"cd lib && {BREAK}") == [("call", "project", "lib/app.py")]
    (change,) = [event for event in agent.events() if isinstance(event, CallEnded)][-1].tree.changes
    assert change.before.code != change.after.code


def test_an_ignored_clone_is_a_checkout_of_its_own(agent, repo, git):
    git(repo, "clone", "-q", ".", "ignored/lib")
    assert agent.run(f"cd ignored/lib && {BREAK}") == [("before", "lib"), ("call", "lib", "app.py")]


def test_a_removed_worktree_is_no_gap(agent):
    agent.run("git worktree add -q ../fix")
    assert agent.run("git worktree remove ../fix") == [("call", "project")]
    agent.stop()
    assert agent.gaps() == []


def test_a_tree_that_is_out_of_sight_is_left_out_and_is_no_gap(agent):
    assert agent.run(f"for n in $(seq 20); do truncate -s {MAX_FILE_BYTES} part$n; done") == [("call", None)]
    agent.stop()
    assert agent.gaps() == []


@pytest.mark.skipif(os.name != "posix" or os.geteuid() != 0, reason="only root can give a folder away")
def test_another_users_checkout_has_no_tree_and_the_project_is_still_seen(agent, repo, tmp_path):
    os.chown(shutil.copytree(repo, tmp_path / "theirs"), 12345, 12345)
    assert agent.run(f"{BREAK} && cd ../theirs && python3 -c pass") == [("call", None), ("after", "project", "app.py")]
    agent.stop()
    assert agent.gaps() == []


def test_an_empty_git_folder_is_no_checkout(agent, repo):
    (repo / "lib/.git").mkdir(parents=True)
    assert agent.run("cd lib && touch new.py") == [("call", "project", "lib/new.py")]


def test_what_changed_out_of_sight_is_not_laid_to_a_later_call(agent):
    agent.run(f"{BREAK}; for n in $(seq 20); do truncate -s {MAX_FILE_BYTES} part$n; done")
    assert agent.run("rm part*") == [("call", "project")]
    assert [event for event in agent.events() if isinstance(event, CallEnded)][-1].tree.more == 1
    assert agent.run("touch new.py") == [("call", "project", "new.py")]


def test_work_outside_every_checkout_has_no_tree(agent):
    assert agent.run(f"cd .. && sh -c 'cd project; {BREAK}' && python3 -c pass") == [
        ("call", None),
        ("after", "project", "app.py"),
    ]


def test_a_huge_file_changes_with_no_facts(agent):
    agent.run(f"truncate -s {MAX_FILE_BYTES + 1} data.py && {BREAK}")
    tree = [event for event in agent.events() if isinstance(event, CallEnded)][-1].tree
    assert tree.unseen == ("data.py",)
    assert [(change.path, bool(change.after)) for change in tree.changes] == [("app.py", True), ("data.py", False)]


def test_neither_an_excluded_project_nor_the_home_folder_is_watched(agent, repo, git, home, tmp_path):
    git(home, "init", "-q")
    shutil.copytree(repo, tmp_path / "private")
    (home / ".sayso/config.toml").write_text(f'exclude = ["{tmp_path}/private"]\n')
    assert agent.run("echo 1 > ../private/a.py; echo 1 > ~/a.py") == [("call", "project")]


def test_paths_reach_the_record_in_one_spelling(repo, tmp_path):
    (tmp_path / "link").symlink_to(repo)
    agent = Worker(tmp_path / "link")
    agent.prompt()
    agent.fire("PreToolUse", tool_name="Write", tool_input={"file_path": "app.py", "content": ""}, tool_use_id="1")
    (call,) = [event.call for event in agent.events() if isinstance(event, CallStarted)]
    assert (call.cwd, call.paths, call.edits[0].path) == (str(repo), (f"{repo}/app.py",), f"{repo}/app.py")


def test_a_run_under_another_name_of_the_project_is_the_projects(agent, repo, tmp_path):
    (tmp_path / "link").symlink_to(repo)
    agent.shell(f"cd {tmp_path}/link && pytest", PASSING)
    assert agent.verdict() == "verified"
    agent.run(BREAK)
    assert agent.verdict() == "stale"


def test_a_tree_with_too_many_files_is_not_listed_again_until_something_is_ignored(agent, repo, monkeypatch):
    monkeypatch.setattr("sayso.workspace.snapshots.MAX_CHANGED_FILES", 10)
    monkeypatch.setattr(time, "time", lambda: 1_800_000_000.0)  # within one hour
    assert agent.run("mkdir many && cd many && touch $(seq 20)") == [("call", None)]
    assert agent.run("rm -r many") == [("call", None)]
    assert agent.run("echo many >> .git/info/exclude") == [("call", "project")]
