"""With no settings, the loss of an only copy is put to the user. No destructive line here is ever run."""

import os
import sqlite3
import time
from contextlib import closing

import pytest

from sayso.model import events as e
from sayso.model.replies import Action, Delivery
from sayso.session.guarding import handiwork
from sayso.session.guarding.only_copies import OnlyCopies
from sayso.session.guarding.place import danger_in
from sayso.store.store import Store, store_path
from tests.guard.agent import Agent

IGNORE = "notebooks/\nnode_modules/\ndist/\nresults/\n.env\n.worktrees/\n*.log\nserver\n.idea/\n"
COMMITTED = (".env.example", "src/app.py", "src/same.py", "src/staged.py", "lib/kept.py", "package-lock.json")
WORK = ("src/app.py", "src/staged.py", "src/new.py", "reports/thesis.md", "notebooks/study.ipynb", ".env")
MORE_WORK = ("results/scores.csv", "app/[id]/page.tsx", "pkg/new/new.go")
PRODUCTS = ("node_modules/a/index.js", "dist/app.js", "build/out.txt", "src/__pycache__/a.pyc", "run.log")
MORE_PRODUCTS = ("package-lock.json", "tools/pyvenv.cfg", "tools/site.py", "test-shop.db", ".idea/workspace.xml")


def write(root, names, text="a day of work\n"):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


@pytest.fixture
def worked(repo, git, home):
    (repo / ".gitignore").write_text(IGNORE)
    write(repo, COMMITTED, "old\n")
    git(repo, "add", "-A")
    git(repo, "commit", "-qm", "Shop")
    write(repo, (*WORK, *MORE_WORK, *PRODUCTS, *MORE_PRODUCTS))
    write(home, ("Documents/tax.ods", ".cache/pip/wheel"))
    git(repo, "add", "src/staged.py")
    (repo / "server").write_bytes(b"\x7fELF....")
    (repo / "server").chmod(0o755)
    (repo / "link").symlink_to("src")
    return repo


def lost(text, folder):
    danger = danger_in(text, folder)
    return danger.reason if danger and danger.only_copy else ""


LOSES = {
    "git reset --hard": "src/app.py",
    "cd lib && git reset --hard HEAD~1": "src/app.py",
    "git checkout . && git clean -fd reports": "src/app.py. git clean would destroy the only copy of reports/thesis.md",
    "true;" * 2100 + "rm src/new.py": "cannot be read to its end",
    "git checkout src": "src/app.py",
    "git checkout .": "src/app.py",
    "git checkout HEAD -- src/staged.py": "src/staged.py",
    "git -C src restore app.py": "src/app.py",
    "git restore '*.py'": "src/app.py",
    "git diff --name-only | xargs git checkout --": "src/app.py",
    "git switch -f main": "src/app.py",
    "git rm -f src/app.py": "src/app.py",
    "git clean -fd reports": "reports/thesis.md",
    "git clean -fdX": ".env",
    "git stash && git clean -fd src": "src/new.py",
    "git stash push -- src/staged.py && git reset --hard": "src/app.py",
    "git stash && git stash pop && git checkout .": "src/app.py",
    "rm src/new.py": "src/new.py",
    "rm src/{same,new}.py": "src/new.py",
    "rm src/n*.py": "src/new.py",
    "for f in same new; do rm src/$f.py; done": "src/new.py",
    "rm 'app/[id]/page.tsx'": "page.tsx",
    "rm -rf reports": "reports/thesis.md",
    "rm -rf notebooks": "study.ipynb",
    "rm notebooks/study.ipynb": "study.ipynb",
    "rm -rf results": "scores.csv",
    "rm -rf pkg": "new.go",
    "rm -rf link/": "src/app.py",
    "cd link && rm new.py": "src/new.py",
    "rm -rf .git": ".git",
    "rm -rf .git/objects": ".git/objects",
    "rm -rf ~": "home folder",
    "rm -r ~/Documents": "tax.ods",
    "pkill node; rm .env": ".env",
    "find . -name '*.md' -delete": "thesis.md",
    "find . -name '*.ipynb' | xargs rm": "study.ipynb",
    "rsync -a --delete lib/ reports/": "thesis.md",
    "cp .env.example .env": ".env",
    "mv lib/kept.py src/new.py": "src/new.py",
    "echo x > src/app.py": "src/app.py",
    "git show HEAD:src/app.py > src/app.py": "src/app.py",
    "truncate -s0 src/new.py": "src/new.py",
    "sed -n -i 's/y/total/' src/new.py": "src/new.py",
    "python3 - <<'PY'\nimport shutil\nfrom pathlib import Path\nshutil.rmtree(Path())\nPY": ".git",
    "npm create vite@latest . -- --template react-ts --overwrite": "only copy",
    "cd src && rtk git checkout -- app.py": "src/app.py",
    "git push -f": "shared branch main",
    "git push --force-with-lease origin HEAD:main": "shared branch main",
    "git push origin +refs/heads/master": "shared branch master",
    "git push origin :main": "shared branch main",
    "git push --mirror": "shared branch main",
    "rtk git push --force origin main": "shared branch main",
}
KEEPS = (
    "git checkout -- src/same.py",
    "git checkout -- src/staged.py",
    "git checkout package-lock.json",
    "git checkout main",
    "git restore --staged src/staged.py",
    "git clean -fd lib",
    "git clean -fdx dist",
    "git clean -fd reports -e '*.md'",
    "git stash && git reset --hard",
    "git stash -u && git clean -fd",
    "git stash -u && rm -rf reports",
    "git stash push src/app.py && git checkout src/app.py",
    "git commit -am Save && git reset --hard",
    "git add -A && git commit -m Save && git clean -fd",
    "git diff HEAD > ../work.patch && git reset --hard",
    "cp src/app.py /tmp/app.py && git checkout src/app.py",
    "tar czf ../reports.tgz reports && rm -rf reports",
    "rm src/same.py link server run.log absent.txt",
    "rm -rf lib node_modules dist build src/__pycache__ tools test-shop.db .idea ~/.cache/pip /tmp/scratch",
    "rm reports",
    "rm -f .git/index.lock",
    "find . -name __pycache__ -type d -exec rm -rf {} +",
    "rsync -a --delete reports/ reports/",
    "mv src/new.py src/newer.py",
    "cp -n .env.example .env",
    "echo x >> src/app.py; pytest > run.log 2>&1",
    "sed -n -i '1,10p' src/new.py",
    "npm create vite@latest web -- --overwrite",
    "git push origin main",
    "git push -f origin feature",
    "git checkout -b fix && git push -f",
    "docker run --rm image rm -rf ~",
)


def test_what_loses_an_only_copy_names_it(worked):
    assert {text: lost(text, worked) for text, name in LOSES.items() if name not in lost(text, worked)} == {}


def test_what_git_or_a_build_can_bring_back_asks_nothing(worked):
    assert {text: lost(text, worked) for text in KEEPS if lost(text, worked)} == {}


def test_with_nothing_to_lose_there_is_no_advice_either(worked):
    assert danger_in("git checkout -- src/same.py && rm -rf lib", worked) is None
    assert danger_in("git -C $ELSEWHERE reset --hard", worked).rule == "git.reset"


def test_work_counts_in_a_worktree_and_a_submodule(repo, git, tmp_path):
    (repo / ".gitignore").write_text(IGNORE)
    git(tmp_path, "clone", "-q", str(repo), "parts")
    write(tmp_path, ["parts/a.py"], "old\n")
    git(tmp_path / "parts", "add", "-A")
    git(tmp_path / "parts", "commit", "-qm", "Parts")
    git(repo, "-c", "protocol.file.allow=always", "submodule", "add", "-q", str(tmp_path / "parts"), "parts")
    git(repo, "add", "-A")
    git(repo, "commit", "-qm", "Parts")
    git(repo, "worktree", "add", "-q", ".worktrees/fix", "-b", "fix")
    git(repo, "worktree", "add", "-q", str(tmp_path / "far"), "-b", "far")
    lines = (
        *("cd parts && git reset --hard", "rm -rf parts", "git submodule foreach git reset --hard"),
        *("cd .worktrees/fix && git reset --hard", "git worktree remove -f .worktrees/fix", "rm -rf .worktrees"),
        f"rm -rf {tmp_path}/far",
    )
    assert [text for text in lines if lost(text, repo)] == []
    write(repo, [".env", ".worktrees/fix/.env"])
    assert not lost("git worktree remove .worktrees/fix", repo)
    write(repo, [".worktrees/fix/notebooks/study.ipynb"])
    assert "study.ipynb" in lost("git worktree remove .worktrees/fix", repo)
    write(repo, ["parts/a.py", ".worktrees/fix/.gitignore", tmp_path / "far/new.py"])
    assert [text for text in lines if not lost(text, repo)] == []
    assert not lost("git reset --hard", repo)


def test_the_default_branch_is_the_remotes_whatever_its_name(repo, git):
    git(repo, "symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/next")
    git(repo, "checkout", "-qb", "feature")
    assert "next" in lost("git push -f origin next", repo)
    assert danger_in("git push -f", repo).rule == "git.force-push"
    assert not lost("git push -f", repo)


def test_a_stash_is_an_only_copy_until_it_is_applied(worked, git):
    git(worked, "stash")
    assert "stash@{0}" in lost("git stash drop", worked) + lost("git stash clear", worked)
    assert not lost("git stash apply && git stash drop", worked)
    git(worked, "stash", "apply")
    assert not lost("git stash drop", worked)


def test_when_git_cannot_answer_the_user_is_asked(worked):
    (worked / ".git/index").write_text("broken")
    assert "may destroy" in lost("git checkout -- src/app.py", worked)
    assert not lost("rm -rf dist", worked)


def test_a_host_that_can_ask_asks_and_another_refuses_with_a_way_on(begin, repo):
    write(repo, ["cart.py"])
    agent = begin()
    refused = agent.pretend("git reset --hard")
    assert refused.action is Action.DENY
    assert "only copy of cart.py" in refused.reason
    assert "git stash" in refused.reason
    agent.can_ask = True
    assert agent.pretend("git reset --hard").action is Action.ASK
    assert agent.pretend("pkill node").ran


def test_the_safe_way_on_works_and_so_does_a_yes(begin, repo):
    write(repo, ["cart.py", "notes.md"])
    agent = begin()
    assert not agent.pretend("rm notes.md").ran
    agent.answer("May I run `rm notes.md`?")
    agent.prompt("yes")
    assert agent.pretend("rm notes.md").ran
    assert not agent.pretend("git reset --hard").ran
    agent.run("git stash -q")
    assert agent.pretend("git reset --hard").ran


def test_what_the_agent_made_in_this_turn_is_its_own_until_the_next(begin, home):
    agent = begin()
    agent.write("cart.py")
    agent.write(home / "draft.txt")
    agent.run("mkdir trial && cd trial && git init -q && echo 1 > a.csv && touch -d 2001-01-01 a.csv")
    lines = ("git checkout cart.py", "rm -rf trial", "rm ~/draft.txt", "git reset --hard && git clean -ffd")
    agent.restart()
    assert [done.reason for done in map(agent.pretend, lines) if not done.ran] == []
    agent.prompt("Now do the tax.")
    assert [text for text in lines if agent.pretend(text).ran] == []


def test_the_users_work_stays_theirs_when_the_agent_touches_it(begin, repo):
    write(repo, ["cart.py", "notes.md", "plan.md"])
    agent = begin()
    agent.write("cart.py", "night", old="day")
    agent.run("""sh -c 'eval "$0"' 'echo more >> notes.md; mv plan.md moved.md'""")
    time.sleep(0.05)  # file times are coarse
    write(repo, ["README.md"])
    time.sleep(0.05)
    lines = ("git checkout cart.py", "rm notes.md", "rm moved.md", "git restore README.md")
    assert [text for text in lines if agent.pretend(text).ran] == []


@pytest.mark.parametrize("has_written", [False, True])
@pytest.mark.parametrize(
    "line",
    [
        "",
        "echo more >> cart.py",
        """sh -c 'eval "$0"' 'echo more >> cart.py'""",
        "echo more | tee -a c*.py",
        "git diff --name-only | xargs sed -i.bak s/day/night/",
    ],
)
def test_what_the_user_saves_in_mid_turn_stays_theirs_when_the_agent_adds_to_it(begin, repo, line, has_written):
    agent = begin()
    if has_written:
        agent.write("other.py")
    time.sleep(0.05)
    write(repo, ["cart.py"])
    time.sleep(0.05)
    assert (agent.run(line) if line else agent.write("cart.py", "night", old="day")).ran
    assert not agent.pretend("git checkout cart.py").ran


@pytest.mark.parametrize(
    "lines", [("echo more >> plan.md", "mv plan.md next.md"), ("mv plan.md next.md", "echo more >> next.md")]
)
def test_the_users_work_stays_theirs_when_it_is_both_moved_and_added_to(begin, repo, lines):
    write(repo, ["plan.md"])
    agent = begin()
    assert all(agent.run(line).ran for line in lines)
    assert not agent.pretend("rm next.md").ran


def test_outside_git_a_file_is_the_agents_own_though_a_command_began_during_its_edit(home):
    (root := home / "plain").mkdir()
    agent, path = Agent(root), str(root / "new.py")

    def act():
        write(root, ["new.py"])
        agent.run("mkdir other")
        return e.Result(e.Status.OK)

    agent.call(e.Tool.WRITE, "Write", act, paths=(path,), edits=(e.Edit(path, "write"),))
    assert agent.pretend("rm new.py").ran


def test_a_new_mode_does_not_make_the_users_save_the_agents_own(begin, repo):
    agent = begin()
    agent.write("own.py")
    time.sleep(0.05)
    write(repo, ["cart.py"])
    time.sleep(0.05)
    assert agent.run("chmod -R u+x .").ran
    assert [agent.pretend(text).ran for text in ("rm own.py", "git checkout cart.py")] == [True, False]


def test_with_more_only_copies_than_are_listed_only_a_new_file_is_the_agents_own(begin, repo, monkeypatch):
    monkeypatch.setattr(handiwork, "MOST_LISTED", 2)
    write(repo, [f"{name}.md" for name in "abcd"])
    agent = begin()
    agent.write("d.md", "night", old="day")
    agent.write("new.md")
    assert [agent.pretend(text).ran for text in ("rm new.md", "rm d.md")] == [True, False]


def test_asking_git_about_one_path_finds_what_a_scan_of_the_whole_tree_does(worked):
    root, whole = worked.as_posix(), OnlyCopies(worked.as_posix())
    assert list(whole.under(root))
    for path in (each.as_posix() for each in worked.rglob("*") if ".git" not in each.parts):
        assert list(OnlyCopies(root).under(path)) == list(whole.under(path)), path


def test_a_commit_does_not_make_the_history_the_agents_own(begin):
    agent = begin()
    agent.write("cart.py")
    agent.run("git commit -qam Cart")
    assert not agent.pretend("rm -rf .git/objects").ran
    assert not agent.pretend("rm -rf .git").ran


def test_beside_more_ignored_files_than_are_listed_the_agents_edits_are_still_its_own(begin, repo, monkeypatch):
    monkeypatch.setattr(handiwork, "MOST_VISITED", 2)
    (repo / ".git/info/exclude").write_text("notebooks/\n")
    write(repo, [f"notebooks/{name}.ipynb" for name in "abcd"])
    agent = begin()
    agent.write("cart.py")
    agent.write("notebooks/new.ipynb")
    agent.run("echo more >> notebooks/d.ipynb")
    lines = ("git checkout cart.py", "rm notebooks/new.ipynb", "rm notebooks/d.ipynb")
    assert [agent.pretend(text).ran for text in lines] == [True, True, False]


def test_outside_git_the_agents_own_files_are_told_from_the_users(begin, repo, home):
    os.rename(repo / ".git", home / "old-git")
    os.rename(repo, project := home / "project")
    agent = Agent(project)
    agent.prompt()
    agent.run("echo 1 > mine.txt")
    assert agent.pretend("rm mine.txt").ran
    assert not agent.pretend("rm cart.py").ran
    agent.restart()


def test_rewriting_a_file_that_the_agent_has_read_is_an_edit(begin, repo):
    write(repo, ["cart.py"])
    agent = begin()
    assert not agent.pretend("echo 'y = 3' > cart.py").ran
    agent.read("cart.py")
    assert agent.pretend("echo 'y = 3' > cart.py").ran


def test_text_that_is_typed_into_a_process_is_guarded(begin, repo):
    write(repo, ["notes.md"])
    agent = begin()
    assert not agent.tool(e.Tool.OTHER, "process", '{"action": "submit", "data": "rm notes.md"}', "").ran
    assert agent.tool(e.Tool.OTHER, "process", '{"action": "submit", "data": "y"}', "").ran


def test_a_tool_that_deletes_is_held_like_a_command(begin, repo):
    write(repo, ["notes.md"])
    agent = begin()

    def deleting(name):
        path = str(repo / name)
        edits = (e.Edit(path, "delete"),)
        return agent.call(e.Tool.WRITE, "apply_patch", lambda: e.Result(e.Status.OK), paths=(path,), edits=edits)

    assert (deleting("notes.md").ran, deleting("cart.py").ran) == (False, True)


@pytest.mark.parametrize("guard", [{"dangerous_command_action": "warn"}, {"dangerous_off": ["git.reset"]}])
def test_the_operator_can_choose_not_to_be_asked(begin, repo, guard):
    write(repo, ["cart.py"])
    assert begin(**guard).pretend("git reset --hard").ran


def test_a_dangerous_command_is_on_the_receipt_of_the_turn_in_which_it_ran(begin):
    agent = begin()

    def notices():
        agent.answer("Over to you.")
        with Store.open(writer=False) as store:
            return [each.text for each in store.receipt(agent.session.id).receipt.notices]

    agent.pretend("git push -f origin feature")
    agent.pretend("git push -f origin main")
    (notice,) = notices()
    assert "`git push -f origin feature`: git push overwrites commits" in notice
    agent.prompt("Now do the tax.")
    assert notices() == []


@pytest.mark.parametrize("fault", ["locked", "unusable"])
def test_a_block_holds_without_the_store(begin, repo, fault):
    write(repo, ["notes.md"])
    (repo / "sayso.toml").write_text('[guard]\ndangerous_command_action = "block"\n')
    agent = begin()
    agent.write("mine.txt")
    (repo / "sayso.toml").unlink()

    def action(text):
        call = e.Call(text, e.Tool.SHELL, "Bash", str(repo), command=text)
        return agent.engine.deliver(Delivery(agent.session, (e.CallStarted(call),))).action

    agent.restart()
    with closing(sqlite3.connect(store_path(), isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE" if fault == "locked" else "PRAGMA user_version = 9999")
        actions = [action(text) for text in ("pkill node", "rm notes.md", "rm mine.txt", "ls")]
    assert actions == [Action.DENY, Action.DENY, Action.PASS, Action.PASS]


@pytest.mark.parametrize("name", [".claude/settings.local.json", ".codex/config.toml", ".gemini/settings.json"])
def test_a_projects_hook_settings_are_protected(begin, name):
    agent = begin(dangerous_command_action="block")
    assert agent.write(name, "{}").blocked == agent.pretend(f"echo {{}} > {name}").blocked == "sayso.files"
    assert agent.write(".claude/commands/ship.md").ran


def test_a_link_is_no_way_around_a_rule(begin, repo, home):
    agent = begin(dangerous_command_action="block")
    (repo / "own").symlink_to(store_path().parent)
    (repo / "settings").symlink_to(store_path().parent / "config.toml")
    (repo / "me").symlink_to(home)
    assert agent.write("own/config.toml", "").blocked == agent.pretend("echo >> settings").blocked == "sayso.files"
    assert agent.pretend("rm -rf me/").blocked == "files.home"
    assert agent.pretend("rm -rf me").ran
