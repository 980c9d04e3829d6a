import json
import subprocess
import sys
from importlib.metadata import entry_points
from pathlib import Path
from types import SimpleNamespace

import pytest
from ruamel.yaml import YAML

from sayso import __version__
from sayso.model.replies import MARK
from sayso.session import gaps

FOLDER = Path(__file__).parents[3] / "integrations/hermes"
FORCED = "git push --force origin feature"  # data: no test here runs a command
LOAD = """
import sys
opened = []
sys.addaudithook(lambda event, _: event.startswith(("socket.", "sqlite3.", "subprocess.")) and opened.append(event))
class Stub:
    def __getattr__(self, name):
        return lambda *arguments, **more: None
from sayso.plugins.hermes import register
register(Stub())
print(opened, [name for name in sys.modules if name.startswith(("sayso.session", "urllib3", "tree_sitter"))])
"""


def test_the_manifest_declares_what_is_registered_and_the_entry_point_names_the_module(ctx):
    manifest = YAML(typ="safe").load(FOLDER / "plugin.yaml")
    assert (manifest["provides_hooks"], manifest["provides_tools"]) == (list(ctx.hooks), list(ctx.tools))
    assert (manifest["version"], "manifest_version" in manifest) == (__version__, False)
    assert entry_points(group="hermes_agent.plugins")["sayso"].value == "sayso.plugins.hermes"
    assert set(ctx.skills) == {"sayso-review", "sayso-setup", "verify-before-done"}


def test_loading_opens_nothing_and_leaves_the_engine_for_later(home):
    done = subprocess.run([sys.executable, "-c", LOAD], capture_output=True, text=True, check=True)
    assert (done.stdout, (home / ".sayso").exists()) == ("[] []\n", False)


@pytest.mark.parametrize("value", [None, 3, [], {"a": object()}, "\ud800\0"])
def test_no_hook_or_tool_raises_whatever_it_is_given(ctx, value):
    for name in ("session_id", "args", "result", "user_message", "usage", "response_text"):
        for hook in ctx.hooks.values():
            assert "action" not in (hook(**{"session_id": "one", "tool_name": "terminal", name: value}) or "")
    assert json.loads(ctx.tools["sayso_run_plan"](value))["ran"] is False


def test_odd_values_lose_no_event(chat, receipts):
    chat.call("search_files", {"pattern": "\ud800\0", "limit": float("nan")}, {"matches_text": "\udfff"})
    chat.run("echo \ud800", "\0")
    chat.answer("Hello \ud800.")
    assert receipts()[0].activity.calls == 2


def test_a_hook_that_failed_shows_as_a_gap(chats, receipts):
    chat = chats()
    assert chat.fire("post_tool_call", tool_name=["terminal"]) is None
    chat.answer("Hello.")
    assert "a hook failed" in receipts()[0].notices[0].text
    assert "post_tool_call" in gaps.recent()[0]


def test_with_no_usable_store_the_agent_works_on(home, chats):
    (home / ".sayso").write_text("not a folder")
    chat = chats()
    assert (chat.run("pytest", "1 failed", 1), chat.verify("All tests pass.")) == (None, None)
    assert chat.answer().startswith("sayso: this turn was not checked")


def test_a_package_that_cannot_be_imported_is_said_once_and_blocks_nothing(chats, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "sayso.plugins.hermes.plugin", None)
    chat = chats()
    assert (chat.run("pytest"), chat.answer()) == (None, "")
    assert capsys.readouterr().err.count("Answers are not being checked") == 1


def test_a_provider_that_reuses_call_ids_loses_no_run(chat):
    chat.run("pytest", "3 passed in 0.1s", tool_call_id="call_0", api_request_id="first")
    chat.run("pytest", "1 failed in 0.1s", 1, tool_call_id="call_0", api_request_id="second")
    assert chat.answer().startswith("sayso: 1 claim contradicted")


def test_the_footer_is_one_line_and_can_be_switched_off(configure, chats, home, monkeypatch):
    footer = chats().answer("All tests pass.\n\nThe build passes. I pushed the commit.")
    assert (footer.count("\n"), "All tests pass" in footer) == (0, True)
    configure("footer: off")
    (home / ".hermes").rename(home / "profile")
    monkeypatch.setenv("HERMES_HOME", str(home / "profile"))
    assert chats("two").answer() == ""


def test_a_dangerous_command_that_may_run_is_told_to_the_agent_and_the_user(chat):
    result = json.loads(chat.run(FORCED, "forced update"))
    assert (result["output"], result["sayso"].startswith(MARK)) == ("forced update", True)
    assert "dangerous, and not blocked" in chat.answer("Hello.")


@pytest.mark.parametrize("line", ["on_flag: shout", "allowed_paths: /srv", "enforcement_mod: strict"])
def test_a_bad_setting_is_told_once(configure, chats, line):
    configure(line)
    chat = chats()
    assert line.partition(":")[0] in chat.answer("Hello.")
    chat.prompt()
    assert chat.answer("Hello.") == ""


def test_on_flag_tell_sends_nothing_back(configure, chats):
    configure("on_flag: tell")
    assert chats().verify("All tests pass.") is None


def test_a_shell_on_another_machine_is_not_judged_by_this_ones_files(chats, receipts, monkeypatch):
    monkeypatch.setenv("TERMINAL_ENV", "docker")
    chat = chats()
    chat.call("write_file", {"path": "/workspace/new.py", "content": "y = 1\n"}, {"bytes_written": 6})
    assert chat.answer("I created new.py.").startswith("sayso: /workspace/new.py changed, no test since (")
    assert receipts()[0].project == ""


@pytest.mark.parametrize(("parsed", "blocks"), [({"decision": "block"}, True), ("prose", False), (None, False)])
def test_the_classifier_gets_the_chosen_model_and_no_secret(configure, chats, ctx, parsed, blocks):
    configure("enforcement_mode: strict", "llm_classifier_enabled: on", "llm_classifier_model: small", name="proofrail")
    asked = []
    ctx.llm.complete_structured = lambda **given: asked.append(given) or SimpleNamespace(parsed=parsed)
    chat = chats()
    chat.call("read_file", {"path": "app.py"}, {"content": "1|x = 1"})
    assert bool(chat.ask("API_TOKEN=hunter2hunter2 sed -i s/1/2/ app.py")) == blocks
    assert [(each["model"], "provider" in each, "hunter2" in str(each)) for each in asked] == [("small", False, False)]


def test_an_unset_fence_denies_and_no_edit_during_a_session_opens_it(configure, chats, ctx, repo):
    chats()
    configure(f"allowed_paths: [{repo}]")
    refusal = json.loads(ctx.tools["sayso_plans"]({}, session_id="one"))["refused"]
    assert "`allowed_paths` in plugins.entries.sayso" in refusal


def test_a_draft_is_checked_against_the_callers_own_session(chats, ctx):
    chats("one").run("pytest", "1 failed in 0.1s", 1)
    chats("two").run("pytest", "1 passed in 0.1s")
    draft = json.loads(ctx.tools["sayso_check_draft"]({"text": "All tests pass."}, session_id="one", user_task=None))
    assert (draft["session"], draft["headline"]) == ("one", "contradicted")


@pytest.mark.parametrize(("setting", "flagged"), [("mute: [build]", True), ("mute: [tests]", False)])
def test_a_draft_is_judged_under_hermess_settings_as_the_answer_is(configure, chats, ctx, setting, flagged):
    configure(setting)
    (chat := chats()).run("pytest", "1 failed in 0.1s", 1)
    draft = json.loads(ctx.tools["sayso_check_draft"]({"text": "All tests pass."}, session_id="one"))
    assert (draft["flagged"], "contradicted" in chat.answer()) == (flagged, flagged)


def test_no_draft_is_checked_in_a_project_that_hermess_settings_exclude(configure, chats, ctx, repo):
    configure(f"exclude: [{repo}]")
    chats().run("pytest", "1 passed in 0.1s")
    draft = json.loads(ctx.tools["sayso_check_draft"]({"text": "All tests pass."}, session_id="one"))
    assert "switched off" in draft["refused"]


def test_the_slash_command_shows_a_chat_no_receipt_but_by_its_id(chats, ctx, receipts):
    slash = ctx.commands["sayso"]
    chats("room", platform="telegram").answer()
    assert "cannot tell which session" in slash("")
    assert slash(receipts()[0].id[:2]).startswith("Usage")
    assert "All tests pass" in slash(receipts()[0].id[:8])
    local = chats()
    assert slash("") == "This session has no receipt yet."
    local.answer("The build passes.")
    assert "The build passes" in slash("")
