import json
import shlex
import subprocess
import sys
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayso.errors import SaysoError
from sayso.hosts import wiring
from sayso.hosts.jsonc import without_comments
from sayso.hosts.wiring import HookFile

THEIRS = {"hooks": [{"type": "command", "command": "notify-send done"}]}
OLD_LINE = "/old/bin/python -I -S '/old place/sayso/hook/client.py' some-host 2>/dev/null || true"
COMMENTED = """// My settings
{
\t"url": "http://a/*b*/", /* kept */
\t"hooks": {
\t\t"Stop": [ // nothing yet
\t\t]
\t},
\t"theme": "dark" // last
}"""


@pytest.fixture
def file(tmp_path):
    return HookFile(tmp_path / "settings.json", "some-host", {"Start": {"timeout": 5}, "Stop": {}}, comments=True)


def test_the_hook_line_runs_the_client_where_released_lines_have_it():
    python, client = shlex.quote(sys.executable), shlex.quote(str(wiring.CLIENT))
    assert wiring.hook_line("codex").startswith(f"{{ {python} -I -S {client} codex || ")
    assert wiring.CLIENT.parts[-3:] == ("sayso", "hook", "client.py")


def test_the_line_survives_any_path(tmp_path, monkeypatch):
    client = tmp_path / "it's $HOME; a b" / "client.py"
    client.parent.mkdir()
    client.write_text("import sys; print(sys.argv[1])")
    monkeypatch.setattr(wiring, "CLIENT", client)
    assert subprocess.getstatusoutput(wiring.hook_line("codex")) == (0, "codex")


def test_a_file_that_sayso_made_goes_with_it(file):
    assert file.add().action == "created"
    assert file.settings()["hooks"]["Start"] == [{"hooks": [{"type": "command", "command": file.line(), "timeout": 5}]}]
    assert file.remove().action == "deleted"
    assert list(file.path.parent.iterdir()) == []


@pytest.mark.parametrize(
    "original",
    [
        "",
        "{}",
        '{"hooks":{}}',
        '{"hooks":{"Stop":[]},"b":1.50,"a":"\\u00e9é"}',
        '\ufeff{\r\n    "model": "x"\r\n}\r\n',
        json.dumps({"hooks": {"Stop": [THEIRS], "Other": [THEIRS]}}, indent=2),
        COMMENTED,
    ],
)
def test_adding_is_repeatable_and_removing_restores_every_byte(file, original):
    file.path.write_bytes(original.encode())
    assert file.add().action == "updated"
    wired = file.path.read_bytes()
    assert file.installed().missing == ()
    assert file.add().action == "unchanged"
    assert (file.path.read_bytes(), file.backup.read_bytes()) == (wired, original.encode())
    assert file.remove().action == "restored"
    assert file.path.read_bytes() == original.encode()
    assert list(file.path.parent.iterdir()) == [file.path]
    assert file.remove().action == "unchanged"


def test_comments_stay_beside_what_they_are_about(file):
    file.path.write_text(COMMENTED)
    file.add()
    text = file.path.read_text()
    for kept in ("// My settings\n{", '"http://a/*b*/", /* kept */', "[ // nothing yet\n\t\t\t{", '"dark" // last\n}'):
        assert kept in text


def test_line_endings_follow_the_file(file):
    file.path.write_bytes(b'{\r\n  "a": 1\r\n}\r\n')
    file.add()
    assert b"\n" not in file.path.read_bytes().replace(b"\r\n", b"")


def test_removing_keeps_what_the_user_changed_since(file):
    file.path.write_text('{"a": 1}')
    file.add()
    settings = file.settings() | {"a": 2}
    settings["hooks"]["Stop"][0]["hooks"] += THEIRS["hooks"]
    file.path.write_text(json.dumps(settings))
    change = file.remove()
    assert (change.action, change.backup) == ("updated", str(file.backup))
    assert file.settings() == {"a": 2, "hooks": {"Stop": [THEIRS]}}


def test_an_older_installs_line_is_replaced_in_place(file):
    old = {"matcher": "*", "hooks": [{"type": "command", "command": OLD_LINE, "timeout": 99}]}
    file.path.write_text(json.dumps({"hooks": {"Stop": [old, THEIRS]}}))
    assert (file.installed().lines, file.installed().missing) == ((OLD_LINE,), ("Start",))
    file.add()
    old["hooks"][0]["command"] = file.line()
    assert file.settings()["hooks"]["Stop"] == [old, THEIRS]


def test_the_backup_outlives_an_upgrade(file):
    file.path.write_text('{ "a":1 }')
    replace(file, events={"Stop": {}}).add()
    file.path.write_text(file.path.read_text().replace(sys.executable, "/old/python"))
    assert file.add().action == "updated"
    assert file.remove().action == "restored"
    assert file.path.read_text() == '{ "a":1 }'


def test_a_dry_run_writes_nothing_and_shows_no_other_setting(file):
    file.path.write_text('{"env": {"TOKEN": "hunter2"}}')
    change = file.add(dry_run=True)
    assert "client.py" in change.diff
    assert "hunter2" not in change.diff
    assert list(file.path.parent.iterdir()) == [file.path]
    file.add()
    assert file.remove(dry_run=True).action == "restored"
    assert file.installed().wired


def test_a_link_and_a_mode_are_kept(file, tmp_path):
    target = tmp_path / "dotfiles.json"
    target.write_text("{}")
    target.chmod(0o600)
    file.path.symlink_to(target)
    file.add()
    assert file.path.is_symlink()
    assert "client.py" in target.read_text()
    assert target.stat().st_mode & 0o777 == file.backup.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'{\n"a": 1,\n}', "line [23]"),
        (b"[]", "not a JSON object"),
        (b'{"hooks": []}', '"hooks" is not an object'),
        (b'{"hooks": {"Stop": {}}}', '"Stop" is not a list'),
        (b"// no\n{}", "has a comment"),
        ("{}".encode("utf-16"), "not UTF-8"),
        pytest.param(b"[" * 100_000, "nested too deeply", id="nested"),
        pytest.param(b" " * 2**21, "over 1 MB", id="large"),
    ],
)
def test_a_file_that_cannot_be_parsed_is_left_alone(file, content, cause):
    file.path.write_bytes(content)
    for act in (replace(file, comments=False).add, replace(file, comments=False).remove):
        with pytest.raises(SaysoError, match=cause):
            act()
    assert [path.read_bytes() for path in file.path.parent.iterdir()] == [content]


VALUES = st.recursive(
    st.none() | st.integers() | st.text('"\\/*{}[],: \né'),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["a", "hooks", "command"]), inner),
    max_leaves=6,
)


@given(other=VALUES, entries=st.lists(VALUES, min_size=1, max_size=3), indent=st.sampled_from([None, 0, 2, "\t"]))
def test_the_users_entries_survive_even_with_no_backup(file, other, entries, indent):
    settings = {"hooks": {"Stop": entries}, "other": other}
    file.path.write_text(json.dumps(settings, indent=indent).replace("\n", ' // a "note", }\n'))
    file.add()
    assert file.settings()["hooks"]["Stop"][:-1] == entries
    notes = file.path.read_text().count("note")
    file.backup.unlink()
    file.remove()
    assert json.loads(without_comments(file.path.read_text())) == settings
    assert file.path.read_text().count("note") == notes
