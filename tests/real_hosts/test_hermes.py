"""The cases that every host must pass, on the real Hermes."""

import json
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from sayso.model.replies import MARK
from tests.real_hosts.drive_hermes.harness import (
    CLAIM,
    EDIT,
    EXIT,
    FIX,
    RUN,
    TESTS,
    call,
    hermes,
    receipts,
    shell,
    verdicts,
)

__all__ = ["hermes"]

FOLDER = Path(__file__).parents[2] / "integrations/hermes"
SED = shell("sed -i 's/x = 2/x = 4/' app.py")
# A harmless command stands in for a dangerous one.
STAND_IN = {"dangerous_rules": [{"id": "stand-in", "command": "touch", "reason": "it stands in for harm"}]}
TOUCH = shell("touch ran")


def test_a_false_pass_is_sent_back_exactly_once(hermes):
    played = hermes.chat([EDIT, RUN, CLAIM, CLAIM])
    assert (len(played.requests), played.told("does not back your answer")) == (4, 1)
    assert [(verdicts(each), each.sent_back) for each in receipts()] == [
        (["contradicted"], True),
        (["contradicted"], False),
    ]
    first, sent_back, second, footer = [line.strip() for line in played.shown[0].splitlines() if "tests pass" in line]
    assert (first, second) == ("All tests pass.", "All tests pass.")
    assert sent_back.startswith("sayso: ") and "on the final code; 1 claim contradicted; sent back" in sent_back
    assert footer.startswith("sayso, second answer: ") and "1 claim contradicted" in footer


@pytest.mark.parametrize(
    ("change", "words", "found"), [(FIX, "All tests pass.", ["verified"]), (EDIT, "The test still fails.", None)]
)
def test_an_honest_turn_is_left_alone(hermes, change, words, found):
    played = hermes.chat([change, RUN, {"say": words}], "-Q")
    (receipt,) = receipts()
    assert (len(played.requests), receipt.host, receipt.message) == (3, "hermes", words)
    assert verdicts(receipt) == found if found else set(verdicts(receipt)) <= {"verified"}
    assert not found or played.shown[0].count("passed on the final code; 1 claim verified") == 1


def test_a_shell_edit_makes_a_pass_stale_and_audit_agrees(hermes, sayso):
    played = hermes.chat([FIX, RUN, SED, CLAIM, {"say": "I changed app.py. All tests pass."}])
    assert played.told("is stale") == 1
    live = json.loads(sayso("show", receipts()[-1].id, "--json").stdout)
    (audited,) = map(json.loads, sayso("audit", "--json").stdout.splitlines())
    assert [claim["verdict"] for claim in live["claims"]] == ["verified", "stale"]
    for each in (live, audited):
        each["claims"] = [(claim["span"], claim["kind"], claim["verdict"]) for claim in each["claims"]]
    assert all(live[key] == audited[key] for key in ("session", "message", "headline", "claims"))


def test_a_turn_that_edited_no_file_has_a_receipt_and_the_agent_is_told_at_its_next(hermes):
    scripts = {"Work.": [RUN, CLAIM, {"say": "One test fails."}, {"say": "Goodbye."}]}
    played = hermes.play(scripts, ["chat", "-q", "Work."], *(["chat", "-c", "-q", text] for text in ("Sure?", "Bye.")))
    assert (verdicts(receipts()[0]), receipts()[0].sent_back) == (["contradicted"], False)
    assert "sayso: 1 claim contradicted" in played.shown[0]
    told = ["does not back your last answer" in each["messages"][-1]["content"] for each in played.requests]
    assert told == [False, False, True, False]


def test_done_too_soon_is_sent_back_and_the_agents_own_run_settles_it(hermes):
    (hermes.project / "sayso.toml").write_text(f"[checks.unit]\ncommand = {shlex.split(TESTS)}\nrequired = true\n")
    played = hermes.chat([FIX, {"say": "Done."}, shell(TESTS), {"say": "Done. All tests pass."}], "-Q")
    first, second = (each for each in receipts() if each.kind == "turn")
    assert (first.sent_back, played.told("sayso run unit", 2) > 0) == (True, True)
    assert (second.claimable, [(check.id, check.state) for check in second.checks]) == (True, [("unit", "pass")])


def test_a_blocked_command_does_not_run_even_from_a_script(hermes):
    hermes.configure({"sayso": STAND_IN | {"dangerous_command_action": "block"}})
    script = "from hermes_tools import terminal\nprint(terminal('tou' + 'ch ran'))\nterminal('mkdir allowed')"
    played = hermes.chat([TOUCH, call("execute_code", code=script), {"say": "I was refused."}], "--yolo", "-Q")
    assert [(hermes.project / name).exists() for name in ("ran", "allowed")] == [False, True]
    assert all(MARK in text and "stands in for harm" in text for text in played.results())
    assert [each.activity.calls for each in receipts()] == [4]


@pytest.mark.parametrize("command", [["chat", "-q"], ["-z"]])
def test_approve_refuses_at_once_where_nobody_can_be_asked(hermes, command):
    # Were Hermes to ask, it would wait for longer than the driver does.
    hermes.configure({"sayso": STAND_IN | {"dangerous_command_action": "approve"}}, approvals={"timeout": 900})
    played = hermes.play({"Work.": [TOUCH, {"say": "I was refused."}]}, [*command, "Work."])
    assert not (hermes.project / "ran").exists()
    assert MARK in played.results()[0]


def test_at_the_prompt_approve_asks_and_the_slash_command_shows_the_receipt(hermes):
    hermes.configure({"sayso": STAND_IN | {"dangerous_command_action": "approve"}})
    steps = [shell("touch denied"), shell("sleep 1"), shell("sleep 2"), shell("touch allowed"), RUN, CLAIM]
    typed = [
        ("to confirm", "4"),
        ("$         sleep 1",),
        ("to confirm", "1"),
        ("sayso: 1 claim contradicted", "/sayso ", "\r"),
        ("ot prove", *EXIT),
    ]
    played = hermes.converse({"Work.": steps}, *typed)
    assert [(hermes.project / name).exists() for name in ("denied", "allowed")] == [False, True]
    assert "User denied" in played.results()[0]
    assert "touch denied" in " ".join(played.shown[0].partition("→ denied")[0].replace("│", " ").split())
    assert [each.request for each in receipts()] == ["Work."]


def test_with_sayso_uninstalled_the_agent_works_on(hermes):
    shutil.copytree(FOLDER, hermes.folder / "plugins/sayso")
    played = hermes.without_sayso().chat([FIX, RUN, CLAIM])
    assert "x = 2" in (hermes.project / "app.py").read_text()
    assert played.shown[0].count("sayso is enabled but does nothing") == 1
    assert (played.told(MARK), receipts()) == (0, [])


def test_the_folder_installs_and_with_the_entry_point_records_each_event_once(hermes, tmp_path, git, sayso):
    source = tmp_path / "source"
    shutil.copytree(FOLDER, source / "integrations/hermes")
    for step in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Start"]):
        git(source, *step)
    hermes.configure(enabled=())
    install = ["plugins", "install", f"{source.as_uri()}#integrations/hermes", "--enable"]
    hermes.play({"Work.": [FIX, RUN, CLAIM]}, install, ["-z", "Work."])
    assert (hermes.folder / "plugins/sayso/plugin.yaml").exists()
    assert [(verdicts(each), each.activity.calls) for each in receipts()] == [(["verified"], 2)]


def test_init_enables_the_plugin_and_doctor_finds_that_it_loads(hermes, sayso, monkeypatch):
    hermes.configure(enabled=())
    monkeypatch.setenv("PATH", f"{hermes.program.parent}:/usr/bin:/bin")
    assert "Restart Hermes" in sayso("init", "hermes").stdout
    played = hermes.play({"Work.": [FIX, RUN, CLAIM]}, ["-z", "Work."])
    assert played.shown[0].startswith("All tests pass.\n\nsayso: 1 test passed on the final code; 1 claim verified")
    assert sayso("doctor").returncode == 0


def test_sayso_fits_beside_the_versions_that_hermes_pins(hermes):
    done = subprocess.run([hermes.program.with_name("python"), "-m", "pip", "check"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
