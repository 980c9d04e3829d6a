import os

import pytest

from sayso.checks.fences import Fences, Refused

EXISTS = {"type": "file_exists", "path": "a"}


@pytest.fixture(autouse=True)
def tree(root):
    (root / "a").write_text("a")
    (root.parent / "root-twin").mkdir()
    (root.parent / "root-twin/b").write_text("b")
    (root / "link").symlink_to("../root-twin/b")


@pytest.mark.parametrize("path", ["../root-twin/b", "link", "../gone", "{root}/a", "a\0"])
def test_a_path_out_of_the_root_is_not_run(check, root, path):
    assert check("file_exists", path=path.format(root=root)).state == "not-run"


def test_a_second_root_opens_what_leads_into_it(run):
    checks = [EXISTS | {"path": path} for path in ("link", "../root-twin/b", "b")]
    assert [each.state for each in run(*checks, allowed_paths=["root", "root-twin"])] == ["pass", "pass", "fail"]


def test_a_symlink_loop_does_not_hide_the_link_after_it(check, root):
    (root / "loop").symlink_to("loop")
    assert check("file_exists", path="loop/../link").state != "pass"


def test_the_entries_of_a_folder_are_fenced(check):
    result = check("dir_manifest", path=".", expect={"files": 2})
    assert (result.state, "link" in result.reason) == ("not-run", True)


def test_a_plan_with_no_root_reads_nothing(run):
    assert run(EXISTS, allowed_paths=[])[0].state == "not-run"


@pytest.mark.skipif(os.name != "posix", reason="needs a FIFO")
def test_a_fifo_fails_without_being_opened(check, root):
    os.mkfifo(root / "pipe")
    assert "not a regular file" in check("file_sha256", path="pipe", equals="0").reason


@pytest.mark.skipif(os.name != "posix", reason="needs a device")
def test_a_device_fails_even_inside_a_root(run):
    (result,) = run({"type": "file_sha256", "path": "null", "equals": "0"}, allowed_paths=["/dev"])
    assert (result.state, "not a regular file" in result.reason) == ("fail", True)


@pytest.mark.parametrize(
    "reading",
    [
        {"type": "file_sha256", "path": "big/a", "equals": "0"},
        {"type": "dir_manifest", "path": "big", "expect": {"sha256": "0"}},
        {"type": "pdf_pages", "path": "big/a", "equals": 1},
        {"type": "json_field", "path": "big/a", "field": "a", "equals": 1},
        {"type": "junit_report", "path": "big/a"},
    ],
)
def test_a_file_past_the_cap_is_not_read(run, root, reading):
    (root / "big").mkdir()
    with (root / "big/a").open("wb") as file:
        file.truncate(257 * 2**20)
    (result,) = run(reading)
    assert (result.state, "reads at most" in result.reason) == ("not-run", True)


@pytest.mark.parametrize("opened", [(), ("root-twin",), ("root/sub",), ("",)])
def test_an_agents_roots_must_lie_in_the_operators(run, opened):
    with pytest.raises(Refused, match="`allowed_paths` in the"):
        run(EXISTS, fences=Fences(allowed_paths=opened))


def test_the_operator_opens_a_root_and_a_link_does_not_widen_it(run, root):
    fences = Fences(allowed_paths=(str(root),))
    assert run(EXISTS, fences=fences)[0].state == "pass"
    (root / "up").symlink_to("..")
    with pytest.raises(Refused):
        run(EXISTS, fences=fences, allowed_paths=["root/up"])


def test_settings_that_are_not_lists_count_as_unset_and_none_opens_every_command():
    fences, warnings = Fences.read({"allowed_paths": "/", "allow_commands": True}, "host settings")
    assert (fences.allowed_paths, fences.allows_command("make"), len(warnings)) == ((), False, 2)
    assert fences.to_open("allowed_paths").endswith("in host settings")
