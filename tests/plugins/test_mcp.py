"""`sayso mcp`, spoken to by the official client."""

import json
import os
import subprocess
import sys
from contextlib import asynccontextmanager

import anyio
import pytest
from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client

from sayso.plugins.tools import TOOLS
from tests.plugins.test_tools import PLAN


@pytest.fixture(scope="module", params=["installed", pytest.param("1.26.0", marks=pytest.mark.install)])
def sdk(request, tmp_path_factory):
    """The server's environment for one version of the SDK. The old one is Hermes's pin, and has another interface."""
    if request.param == "installed":
        return {}
    folder = tmp_path_factory.mktemp("sdk")
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-compile", "--target", folder]
    subprocess.run([*install, f"mcp=={request.param}"], check=True, capture_output=True)
    assert (folder / f"mcp-{request.param}.dist-info").is_dir()
    return {"PYTHONPATH": str(folder)}


@pytest.fixture
def talk(repo, sdk):
    """Runs a conversation, which is given a function that calls a tool, and the client."""
    (repo / "plan.json").write_text(json.dumps(PLAN))
    server = StdioServerParameters(command=sys.executable, args=["-m", "sayso", "mcp"], env=os.environ | sdk, cwd=repo)

    @asynccontextmanager
    async def connected():
        async with stdio_client(server, errlog=sys.__stderr__) as streams, ClientSession(*streams) as client:
            await client.initialize()
            yield client

    async def run(conversation):
        with anyio.fail_after(120):
            async with connected() as client:

                async def call(name, **arguments):
                    result = (await client.call_tool(name, arguments)).model_dump(by_alias=True)
                    answer = json.loads(result["content"][0]["text"])
                    assert result["isError"] == ("refused" in answer)
                    return answer

                await conversation(call, client)

    return lambda conversation: anyio.run(run, conversation)


def open_fence(home, folder):
    (home / ".sayso").mkdir(exist_ok=True)
    (home / ".sayso/config.toml").write_text(f"[fences]\nallowed_paths = [{json.dumps(str(folder))}]\n")


def test_a_client_finds_a_plan_runs_it_and_verifies_its_receipt(talk, home, repo, sayso):
    open_fence(home, repo)

    async def conversation(call, client):
        listed = (await client.list_tools()).model_dump(by_alias=True)["tools"]
        assert {tool["name"]: tool["inputSchema"] for tool in listed} == {tool.name: tool.schema for tool in TOOLS}
        [plan] = (await call("sayso_plans"))["plans"]
        ran = await call("sayso_run_plan", plan=plan["file"])
        assert (ran["claimable"], ran["verified_claims"]) == (True, ["app.py exists"])
        assert (await call("sayso_verify", receipt=ran["id"]))["status"] == "valid"
        assert (await call("sayso_receipt"))["report_line"] == ran["report_line"]
        assert sayso("verify", ran["id"]).returncode == 0

    talk(conversation)


def test_only_the_operator_opens_the_fence_and_only_so_far(talk, home, repo, tmp_path):
    (tmp_path / "outside.json").write_text(json.dumps(PLAN))

    async def conversation(call, client):
        unset = await call("sayso_run_plan", plan="plan.json")
        assert not unset["ran"]
        assert f"`allowed_paths` in the [fences] table of {home}" in unset["refused"]
        assert "unknown field" in (await call("sayso_run_plan", plan="plan.json", allowed_paths=["."]))["refused"]
        open_fence(home, repo)
        assert (await call("sayso_run_plan", plan="plan.json"))["claimable"]
        assert "is outside" in (await call("sayso_run_plan", plan="../outside.json"))["refused"]
        assert "sayso_plans" in (await call("sayso_key"))["refused"]

    talk(conversation)
