import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayso.hosts.codex.script import invocations


@pytest.mark.parametrize(
    ("script", "commands"),
    [
        ("await tools.exec_command({cmd: 'a \\'b\\'', env: {cmd: 'no'}})", ["a 'b'"]),
        ("Promise.all([tools.exec_command({cmd: `a\nb`}), tools.exec_command({'cmd': \"c\",})])", ["a\nb", "c"]),
        ("const cmd = 'a'\nawait tools.exec_command({cmd, tty: true})", ["a"]),
        ("tools.exec_command({cmd: String.raw`grep \\d`})", ["grep \\d"]),
        ("tools.exec_command({cmd: `echo \\${HOME}`})", ["echo ${HOME}"]),
        ("tools.exec_command({cmd: `pytest ${file}`})", [None]),
        ("tools.exec_command({cmd: 'pytest ' + file})", [None]),
        ("const cmd = 'a'; for (const cmd of all) await tools.exec_command({cmd})", [None]),
        ("// tools.exec_command({cmd: 'a'})\ntext(\"tools.exec_command({cmd: 'b'})\")", []),
        ("tools.exec_command({cmd: 'cut off", []),
    ],
)
def test_only_literal_commands_are_read(script, commands):
    assert [each.fields.get("cmd") for each in invocations(script)] == commands


@given(st.text())
def test_any_string_survives_its_escapes(text):
    assert invocations(f"const p = {json.dumps(text)}; tools.apply_patch(p)")[0].text == text


@given(st.lists(st.sampled_from([*"({[]}),:;'\"`\\=", "tools.a(", "const ", "x", "String.raw", "/*", "\\u{"])))
def test_broken_scripts_name_no_other_tool(pieces):
    assert {each.name for each in invocations(" ".join(pieces))} <= {"a"}
