"""`sayso init --mcp`."""

import json
import sys
import tomllib

import pytest

from sayso.errors import SaysoError
from sayso.hosts import registry

THEIRS = {"other": {"command": "x"}}
TOML = 'model = "m"  # mine\n\n[mcp_servers.other]\ncommand = "x"\n'
FILES = [
    ("claude-code", None),
    ("claude-code", json.dumps({"numStartups": 3, "mcpServers": THEIRS}, indent=2)),
    ("claude-code", json.dumps({"mcpServers": {}})),
    ("gemini", '{\r\n\t// mine\r\n\t"theme": "x"\r\n}'),
    ("cursor", "\ufeff" + json.dumps({"mcpServers": THEIRS})),
    ("copilot", None),
    ("opencode", None),
    ("opencode", '{"mcp": {"other": {"command": ["x"]}}} // mine'),
    ("codex", None),
    ("codex", TOML),
    ("codex", "\ufeff" + TOML.replace("\n", "\r\n")),
    ("codex", TOML.rstrip()),
    ("codex", 'mcp_servers = { other = { command = "x" } }\n'),
    ("codex", '[mcp_servers.a]\ncommand = "x"\n[features]\nb = true\n[mcp_servers.c]\ncommand = "y"\n'),
]


def saved(host, home, text):
    file = registry.setup(host).server(home)
    if text is not None:
        file.path.parent.mkdir(parents=True, exist_ok=True)
        file.path.write_bytes(text.encode())
    return file


def text_of(file):
    return file.path.read_bytes().decode() if file.path.exists() else None


@pytest.mark.parametrize(("host", "text"), FILES)
def test_adding_is_repeatable_and_removing_restores_every_byte(home, host, text):
    file = saved(host, home, text)
    assert "-m sayso mcp" in file.add(dry_run=True).diff
    assert text_of(file) == text
    file.add()
    assert (file.installed().wired, file.add().action) == (True, "unchanged")
    file.remove()
    assert (text_of(file), file.backup.exists()) == (text, False)


@pytest.mark.parametrize(("host", "text"), FILES)
def test_an_older_installs_python_is_replaced_in_place(home, host, text):
    file = saved(host, home, text)
    file.add()
    current = text_of(file)
    saved(host, home, current.replace(sys.executable, "/old/python"))
    assert (file.add().action, text_of(file)) == ("updated", current)


def test_removing_from_toml_takes_its_own_tables_and_keeps_what_codex_added_since(home):
    file = saved("codex", home, TOML)
    file.add()
    later = '\n[mcp_servers.sayso.tools.sayso_run_plan]\napproval_mode = "approve"\n\n[projects."/p"]\ntrust = "y"\n'
    saved("codex", home, text_of(file) + later)
    file.remove()
    assert tomllib.loads(text_of(file)) == {"model": "m", "mcp_servers": THEIRS, "projects": {"/p": {"trust": "y"}}}
    assert "# mine" in text_of(file)


@pytest.mark.parametrize(
    ("host", "text", "says"),
    [
        ("cursor", '{"mcpServers": {"sayso": {"command": "theirs"}}}', "already has a server named sayso"),
        ("cursor", '{"mcpServers": []}', "is not an object"),
        ("codex", "model = ", "cannot be parsed"),
        ("codex", "mcp_servers = 1", "is not a table"),
        ("codex", 'mcp_servers.other.command = "x"\nmodel = "m"\n', "Run `codex mcp add sayso"),
    ],
)
def test_a_file_that_cannot_be_edited_safely_is_left_alone(home, host, text, says):
    file = saved(host, home, text)
    with pytest.raises(SaysoError, match=says):
        file.add()
    assert text_of(file) == text


@pytest.mark.parametrize("steps", [[["--mcp"]], [[], ["--mcp"]]], ids=["together", "in turn"])
@pytest.mark.parametrize("text", [None, '{"theme": "x"} // mine'])
def test_remove_restores_a_file_that_holds_both_hooks_and_server(sayso, home, steps, text):
    file = saved("gemini", home, text)
    for options in steps:
        done = sayso("init", "gemini", *options)
    assert "registered the MCP server" in done.stdout
    assert sayso("init", "--remove", "gemini").returncode == 0
    assert text_of(file) == text
    assert not list(file.path.parent.glob("*backup"))


def test_a_comment_on_the_next_table_outlasts_the_server(home):
    file = saved("codex", home, TOML)
    file.add()
    saved("codex", home, text_of(file) + "\n# why this is on\n[features]\nb = true\n")
    file.remove()
    assert text_of(file) == TOML + "\n# why this is on\n[features]\nb = true\n"


def test_the_server_comes_only_with_the_flag_and_can_go_alone(sayso, home):
    sayso("init", "codex")
    assert [path.name for path in (home / ".codex").iterdir()] == ["hooks.json"]
    sayso("init", "codex", "--mcp")
    assert (home / ".codex/config.toml").exists()
    assert "took the MCP server out" in sayso("init", "codex", "--remove", "--mcp").stdout
    assert [path.name for path in (home / ".codex").iterdir()] == ["hooks.json"]
