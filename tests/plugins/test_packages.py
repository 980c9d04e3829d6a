"""The folders that hosts install. A host copies one alone and drops links, so each holds copies of what is shared."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import anyio
import pytest
from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client
from ruamel.yaml import YAML

from sayso.hosts import registry
from sayso.plugins.tools import TOOLS
from sayso.version import __version__

CHECKOUT = Path(__file__).parents[2]
PACKAGES, SKILLS = CHECKOUT / "integrations", CHECKOUT / "src/sayso/skills"
HOOKS = {
    "claude-code": "plugin/hooks/claude-code.json",
    "codex": "plugin/hooks/codex.json",
    "gemini": "gemini/hooks/hooks.json",
}
MANIFESTS = [
    "plugin/.claude-plugin/plugin.json",
    "plugin/.codex-plugin/plugin.json",
    "gemini/gemini-extension.json",
    "agent-plugin/plugin.json",
]


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("package", ["plugin", "gemini", "agent-plugin"])
def test_each_package_has_the_skills_as_they_are_in_the_source(package):
    assert contents(PACKAGES / package / "skills") == contents(SKILLS), f"cp -r src/sayso/skills integrations/{package}"


def test_both_packages_with_hooks_have_the_same_script():
    assert (PACKAGES / "gemini/hooks/run.sh").read_bytes() == (PACKAGES / "plugin/hooks/run.sh").read_bytes()


@pytest.mark.parametrize("path", MANIFESTS)
def test_a_manifest_has_saysos_name_and_version(path):
    manifest = json.loads((PACKAGES / path).read_text())
    assert (manifest["name"], manifest["version"]) == ("sayso", __version__)


@pytest.mark.parametrize("host", HOOKS)
def test_a_plugin_has_the_hooks_that_init_writes(host, home):
    fields = {}
    for event, [group] in json.loads((PACKAGES / HOOKS[host]).read_text())["hooks"].items():
        [handler] = group["hooks"]
        assert (
            f'" {host}{" start" * (event == "SessionStart")}'
            == re.search(r'" \w[\w-]*(?: start)?', handler["command"])[0]
        )
        assert handler["command"].endswith(("2>/dev/null || true", "|| true; } 2>/dev/null"))
        fields[event] = {key: handler[key] for key in handler.keys() - {"type", "command"}}
    assert fields == registry.setup(host).wiring(home).events


@pytest.mark.parametrize("path", sorted(SKILLS.glob("*/SKILL.md")), ids=lambda path: path.parent.name)
def test_a_skill_is_well_formed_and_names_only_tools_commands_and_options_that_exist(path, sayso):
    _, front, body = path.read_text().split("---\n", 2)
    about = YAML(typ="safe").load(front)
    assert about.keys() <= {"name", "description", "license", "compatibility", "metadata", "allowed-tools"}
    assert about["name"] == path.parent.name
    assert 0 < len(about["description"]) <= 1024
    assert set(re.findall(r"sayso_\w+", body)) <= {tool.name for tool in TOOLS}
    lines = re.findall(r"(?:`|^ +)sayso ((?:(?:plan|checks) )?[a-z]+)([^`\n]*)", body, re.MULTILINE)
    for command in {command for command, _ in lines}:
        done = sayso(*command.split(), "--help")
        options = {word for name, rest in lines if name == command for word in re.findall(r"--[a-z-]+", rest)}
        assert (done.returncode, options - set(re.findall(r"--[a-z-]+", done.stdout))) == (0, set()), command


@pytest.fixture
def hook(repo, monkeypatch):
    """Runs the plugin's script as a host would, with or without sayso on the PATH."""

    def run(host, *arguments, installed):
        monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:/usr/bin:/bin" if installed else "/usr/bin:/bin")
        line = shlex.join(["sh", str(PACKAGES / "plugin/hooks/run.sh"), host, *arguments]) + " 2>/dev/null"
        payload = registry.setup(host).sample_payload("s", repo)
        return subprocess.run(line, shell=True, input=payload, capture_output=True, check=True).stdout

    return run


@pytest.mark.parametrize("host", HOOKS)
def test_without_the_package_the_user_is_told_as_each_session_starts(hook, host):
    assert hook(host, installed=False) == b""
    assert "checks nothing until" in json.loads(hook(host, "start", installed=False))["systemMessage"]
    assert b"checks nothing until" in hook(host, "start", installed=False)


def test_without_the_package_a_client_is_served_and_told_why(home):
    async def conversation():
        arguments = [str(PACKAGES / "plugin/hooks/run.sh"), "gemini", "serve"]
        server = StdioServerParameters(command="sh", args=arguments, env={"HOME": str(home), "PATH": "/usr/bin:/bin"})
        with anyio.fail_after(60):
            async with stdio_client(server, errlog=sys.__stderr__) as streams, ClientSession(*streams) as client:
                await client.initialize()
                [tool] = (await client.list_tools()).tools
                with pytest.raises(Exception, match="sayso is not installed"):
                    await client.call_tool(tool.name, {})

    anyio.run(conversation)


@pytest.mark.parametrize(
    ("edit", "records"),
    [
        (lambda text: text, False),
        (lambda text: json.dumps({"$schema": "https://example.com/s", **json.loads(text)}), False),
        (lambda text: re.sub("(?m)^", "  // ", text), True),
    ],
    ids=["as written", "on one line with a URL", "commented out"],
)
def test_the_script_gives_way_to_a_line_of_inits(hook, home, edit, records):
    file = registry.setup("gemini").wiring(home)
    file.add()
    file.path.write_text(edit(file.path.read_text()))
    hook("gemini", installed=True)
    assert (home / ".sayso/store.db").exists() == records
