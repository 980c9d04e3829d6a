"""A stand-in for Hermes that calls the plugin as 0.19.0 was recorded doing. `tests/real_hosts` has the real one."""

import itertools
import json
from types import SimpleNamespace

import pytest

from sayso.plugins.hermes import register
from sayso.session import gaps
from sayso.store.store import Store


class Context:
    """What Hermes hands to `register`."""

    def __init__(self):
        self.hooks, self.tools, self.skills, self.commands = {}, {}, {}, {}
        self.llm = SimpleNamespace()

    def register_hook(self, name, callback):
        self.hooks[name] = callback

    def register_tool(self, name, toolset, schema, handler):
        self.tools[name] = handler

    def register_skill(self, name, path):
        self.skills[name] = path

    def register_command(self, name, handler, description="", args_hint=""):
        self.commands[name] = handler

    def register_cli_command(self, name, help, setup_fn, handler_fn):
        pass


class Chat:
    """One agent's side of a session."""

    numbers = itertools.count()

    def __init__(self, ctx, session, task, platform):
        self.ctx, self.session, self.task, self.platform = ctx, session, task or session, platform

    def fire(self, hook, **more):
        ids = {"session_id": self.session, "platform": self.platform, "a_newer_argument": object()}
        if hook not in ("pre_verify", "transform_llm_output", "on_session_start", "on_session_finalize"):
            ids["task_id"] = self.task
        return self.ctx.hooks[hook](**ids | more)

    def prompt(self, text="Work."):
        return self.fire("pre_llm_call", user_message=text)

    def ask(self, command, **more):
        return self.fire("pre_tool_call", **self._ids("terminal", {"command": command}) | more)

    def call(self, name, args, result, status="ok", **more):
        """Returns what the model gets in place of the result, if anything."""
        ids = self._ids(name, args) | more
        assert self.fire("pre_tool_call", **ids) is None
        self.fire("post_tool_call", result=json.dumps(result), status=status, **ids)
        return self.fire("transform_tool_result", result=json.dumps(result), status=status, **ids)

    def run(self, command, output="", code=0, **more):
        return self.call("terminal", {"command": command}, {"output": output, "exit_code": code, "error": None}, **more)

    def verify(self, text):
        self.fire("post_api_request", usage={"total_tokens": 110})
        return self.fire("pre_verify", final_response=text)

    def answer(self, text="All tests pass."):
        """Returns the footer."""
        self.fire("post_api_request", usage={"total_tokens": 110})
        shown = self.fire("transform_llm_output", response_text=text) or text
        self.fire("post_llm_call", assistant_response=shown)
        self.fire("on_session_end")
        assert shown.startswith(text)
        return shown.removeprefix(text).strip()

    def _ids(self, name, args):
        return {"tool_name": name, "args": args, "tool_call_id": f"call_{next(self.numbers)}", "api_request_id": "r"}


@pytest.fixture
def ctx(repo, monkeypatch):
    monkeypatch.chdir(repo)
    for name in ("TERMINAL_ENV", "TERMINAL_CWD"):
        monkeypatch.delenv(name, raising=False)
    register(context := Context())
    return context


@pytest.fixture
def chats(ctx):
    def begin(session="one", task="", platform="cli", prompt="Work."):
        chat = Chat(ctx, session, task, platform)
        chat.prompt(prompt)
        return chat

    return begin


@pytest.fixture
def chat(chats):
    yield chats()
    assert gaps.recent() == []


@pytest.fixture
def configure(home):
    """Writes Hermes's config.yaml, with these lines as sayso's entry."""

    def write(*lines, name="sayso"):
        (home / ".hermes").mkdir(exist_ok=True)
        entry = "".join(f"      {line}\n" for line in lines)
        (home / ".hermes/config.yaml").write_text(f"plugins:\n  entries:\n    {name}:\n{entry}")

    return write


@pytest.fixture
def receipts():
    def oldest_first():
        with Store.open(writer=False) as store:
            return [each.receipt for each in store.receipts()][::-1]

    return oldest_first
