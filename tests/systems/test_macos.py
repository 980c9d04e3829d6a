"""What differs on a Mac, imitated.

Letter case is in `tests/workspace/test_identity.py`, and a Python that has moved in `tests/hook/test_line.py`.
"""

import os
import shutil
import subprocess
import sys
import unicodedata

import pytest

from tests.hook.rig import Agent

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="these need links and a POSIX shell")


def verdict_after(agent, command, change):
    agent.prompt()
    agent.run_tests()
    before, after = agent.hooks_of(command)
    agent.send(before)
    change()
    agent.send(after)
    return agent.verdict()


def test_a_project_behind_a_link_is_the_same_project(project, tmp_path, sayso):
    (link := tmp_path / "tmp").symlink_to(project)
    assert verdict_after(Agent(link), "python generate.py", lambda: (link / "src/cart.py").write_text("y\n")) == "stale"
    assert all("stale" in sayso("show", cwd=folder).stdout for folder in (project, link))


def test_what_finder_leaves_is_no_change_to_the_code(project):
    def browse():
        for name in (".DS_Store", "src/.DS_Store"):
            (project / name).write_bytes(b"\0\0\0\1Bud1")

    assert verdict_after(Agent(project), "python browse.py", browse) == "verified"


def test_a_file_with_a_decomposed_name_is_seen_to_change(project):
    file = project / unicodedata.normalize("NFD", "src/café.py")
    file.write_text("x = 1\n")
    assert verdict_after(Agent(project), "python generate.py", lambda: file.write_text("x = 22\n")) == "stale"


@pytest.mark.parametrize("command", ["sed -i '' 's/1/2/' src/cart.py", "sed -i '' -e 's/1/2/' src/cart.py"])
def test_bsd_sed_edits_its_file_and_no_other(project, command):
    shutil.rmtree(project / ".git")  # so that only the command's text tells
    agent = Agent(project)
    assert verdict_after(agent, command, lambda: None) == "stale"
    assert [path.rpartition("shop/")[2] for path in agent.receipt().activity.files_written] == ["src/cart.py"]


def test_the_line_names_python_by_the_link_that_an_upgrade_keeps(tmp_path):
    (link := tmp_path / "python3").symlink_to(sys.executable)
    script = "from sayso.hosts.wiring import hook_line; print(hook_line('codex'))"
    env = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    assert subprocess.check_output([link, "-c", script], env=env, text=True).startswith(f"{{ {link} -I")
