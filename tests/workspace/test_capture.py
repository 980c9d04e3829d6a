import os

import msgspec
import pytest

from sayso.model.events import FileFacts
from sayso.workspace.capture import MAX_CHANGES, MAX_FILE_BYTES, TreeCapture
from sayso.workspace.git import Repository

unknown = {}.get


@pytest.fixture
def capture(repo):
    return TreeCapture(Repository.find(repo))


def test_the_first_look_is_against_head_with_facts_from_git(repo, capture):
    (repo / "app.py").write_text("x = 1  # one\n")
    (repo / "test_app.py").write_text("def test_x():\n    assert x\n")
    edited, made = capture.look("", unknown).changes
    assert (edited.action, edited.before) == ("modify", edited.after)
    assert (made.action, made.before, made.after.tests) == ("create", None, ("test_x",))


def test_a_later_look_takes_what_was_known_or_admits_that_it_is_not(repo, capture):
    (repo / "app.py").write_text("x = 2\n")
    first = capture.look("", unknown)
    assert capture.look(first.id, unknown).changes == ()
    (repo / "app.py").unlink()
    assert capture.look(first.id, unknown).changes[0].before is None
    (change,) = capture.look(first.id, {"app.py": FileFacts("known")}.get).changes
    assert (change.action, change.before, change.after) == ("delete", FileFacts("known"), None)


def test_a_long_list_is_cut_with_code_first(repo, capture):
    for number in range(MAX_CHANGES + 4):
        (repo / f"{number}.md").write_text("")
    (repo / "zoo.py").write_text("")
    tree = capture.look("", unknown)
    assert (tree.changes[0].path, len(tree.changes), tree.more) == ("zoo.py", MAX_CHANGES, 5)


@pytest.mark.parametrize("tail", [b"\0", b"#" * MAX_FILE_BYTES], ids=["binary", "big"])
def test_big_and_binary_files_get_only_a_digest_on_both_sides(repo, capture, tail):
    (repo / "app.py").write_bytes(b"def test_x(): pass\n" + tail)
    (change,) = capture.look("", {"app.py": FileFacts("known", tests=("test_x",))}.get).changes
    assert change.before.code != change.after.code
    assert change.before.tests == change.after.tests == ()


def test_a_lost_snapshot_counts_as_an_unknown_change(capture):
    tree = capture.look("1" * 40, unknown)
    assert (tree.changes, tree.more) == ((), 1)


def test_links_are_not_followed_and_any_name_can_be_stored(repo, capture, tmp_path):
    (tmp_path / "outside").write_text("def private(): pass\n")
    (repo / "\udcff.py").symlink_to(tmp_path / "outside")
    stored = msgspec.json.encode(capture.look("", unknown))
    assert b"xff.py" in stored
    assert b"private" not in stored


@pytest.mark.parametrize("when_expected", ["x = 1\n", "x = 5\n"], ids=["committed", "known to nobody"])
@pytest.mark.parametrize("when_seen", ["x = 1\n", "x = 5\n"], ids=["clean", "dirty"])
def test_preparing_for_an_edit_changes_nothing_that_a_look_finds(repo, capture, when_seen, when_expected):
    (repo / "app.py").write_text(when_seen)
    first = capture.look("", unknown)
    (repo / "app.py").write_text(when_expected)
    capture.expect([str(repo / "app.py"), str(repo / "new.py"), "/elsewhere/app.py"], unknown)
    (repo / "app.py").write_text("x = 2\n")
    capture.prepare()
    assert capture.look(first.id, unknown) == TreeCapture(capture.repository).look(first.id, unknown)


@pytest.mark.parametrize("name", ["app.py", "untracked.py", "ignored.py", "a [b]*.py", "link.py"])
@pytest.mark.parametrize("text", ["x = 2\n", None], ids=["changed", "deleted"])
def test_a_look_at_an_expected_file_alone_finds_what_a_scan_does(repo, capture, name, text):
    (repo / ".gitignore").write_text("ignored.py\n")
    for each in ("untracked.py", "ignored.py", "a [b]*.py"):
        (repo / each).write_text("x = 1\n")
    (repo / "link.py").symlink_to("app.py")
    first = capture.look("", unknown).id
    capture.expect([str(repo / name)], unknown)
    capture.prepare()
    (repo / name).unlink()
    if text:
        (repo / name).write_text(text)
    alone = capture.look(first, unknown, [str(repo / name)])
    assert [change.path for change in alone.changes] == [name] * (name != "ignored.py")
    assert alone == capture.look(first, unknown)


def test_an_edit_that_fails_is_no_change_to_a_filtered_file(repo, git, capture):
    git(repo, "config", "filter.shout.clean", "tr a-z A-Z")
    (repo / ".gitattributes").write_text("vault.py filter=shout\n")
    (vault := repo / "vault.py").write_text("x = 1\n")
    os.utime(vault, (1e9, 1e9))
    git(repo, "add", "-A")
    first = capture.look("", unknown).id
    capture.expect([str(vault)], unknown)
    capture.prepare()
    assert capture.look(first, unknown, [str(vault)]).id == first
