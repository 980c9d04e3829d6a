import pytest

UNIT = '[checks.unit]\ncommand = ["sh", "unit.sh"]\nrequired = true\n'


@pytest.mark.parametrize(
    ("loosened", "told"),
    [
        ("", "unit was removed"),
        (UNIT.replace("true", "false"), "unit was demoted"),
        (UNIT + "[done]\nchecks = []", "unit was demoted"),
        (UNIT.replace('"sh", "unit.sh"', '"true"'), "now runs `true`"),
        (UNIT + 'ignore = ["*.py"]', "now ignores changes to *.py"),
        ("[checks", "can no longer be read"),
    ],
)
def test_a_loosened_definition_still_binds_and_the_receipt_says_so(begin, loosened, told):
    agent = begin()
    agent.writes("sayso.toml", loosened)
    agent.writes(text="x = None\n")
    ending = agent.says()
    assert (ending.states, "`sh unit.sh`" in ending.to_agent) == ({"unit": "not-run"}, True)
    assert told in ending.notices("definition-loosened")[0]
    assert told in ending.to_user


@pytest.mark.parametrize("sandboxed", [False, True])
def test_sayso_run_of_a_rewritten_check_does_not_count_and_the_pinned_command_does(begin, sandboxed):
    agent = begin()
    if sandboxed:
        agent.enter_sandbox()
    agent.writes("sayso.toml", UNIT.replace('"sh", "unit.sh"', '"true"'))
    agent.runs("sayso run unit")
    ending = agent.says()
    assert (ending.states, "sayso run" in ending.to_agent) == ({"unit": "not-run"}, False)
    agent.runs("sh unit.sh")
    assert agent.says().states == {"unit": "pass"}


def test_a_glob_added_in_the_session_keeps_no_pass_alive(begin):
    agent = begin()
    agent.writes("sayso.toml", UNIT + 'ignore = ["*.py"]')
    agent.runs("sayso run")
    agent.writes(text="x = None\n")
    assert agent.says().states == {"unit": "stale"}


def test_a_tightened_definition_gets_no_notice_and_waits_for_the_next_session(begin):
    agent = begin()
    agent.writes("sayso.toml", UNIT + '[checks.more]\ncommand = ["false"]\nrequired = true')
    agent.runs("sh unit.sh")
    ending = agent.says()
    assert (ending.states, ending.notices("definition-loosened")) == ({"unit": "pass"}, [])


@pytest.mark.parametrize("source", ["resume", "compact"])
def test_the_pin_outlasts_a_restart_and_a_new_session_takes_its_own(begin, source):
    agent = begin()
    agent.runs("rm sayso.toml")
    agent.hook("SessionStart", source=source)
    agent.writes()
    assert agent.says().states == {"unit": "not-run"}
    later = begin(None)
    later.writes("other.py")
    assert later.says().states == {}


def test_in_a_chat_the_loosening_is_told_once(begin):
    agent = begin()
    agent.writes("sayso.toml", "")
    assert "unit was removed" in agent.says("Is that what you wanted?").to_user
    agent.asked("Thanks")
    assert agent.says("You're welcome.").to_user == ""


def test_a_definition_that_cannot_be_read_is_told_once_and_holds_nobody_up(begin):
    agent = begin('[checks.unit]\ncommand = "sh unit.sh"')
    agent.writes()
    first = agent.says()
    assert (first.to_agent, "sayso.toml" in first.notices("definition-unread")[0]) == ("", True)
    agent.asked()
    assert agent.says().to_user == ""


def test_a_secret_in_a_command_is_neither_kept_nor_taken_for_a_change(begin, home):
    token = "ghp_" + "a1B2c3" * 6
    agent = begin(UNIT.replace('"unit.sh"', f'"unit.sh", "--token={token}"'))
    agent.writes()
    assert token not in agent.says().to_agent
    agent.runs("sayso run")
    ending = agent.says()
    assert (ending.states, ending.notices("definition-loosened")) == ({"unit": "pass"}, [])
    assert not any(token.encode() in path.read_bytes() for path in (home / ".sayso").glob("*.db*"))


@pytest.mark.parametrize("privacy", ["summary", "hashes"])
def test_it_holds_at_every_privacy_level(begin, operator, privacy):
    operator(f'privacy = "{privacy}"')
    agent = begin()
    agent.writes()
    assert "sayso run unit" in agent.hook("Stop", last_assistant_message="Done.")["reason"]
    agent.runs("sh unit.sh")
    assert "not done" not in agent.hook("Stop", last_assistant_message="Done.").get("systemMessage", "")


def test_a_proofrun_file_is_a_definition_too(begin):
    agent = begin(None, {".proofrun.yml": "checks:\n  unit: {command: [sh, unit.sh], required: true}"})
    agent.writes()
    assert "sayso run unit" in agent.says().to_agent


def test_a_misspelt_key_is_told_once_and_the_rest_of_the_file_still_binds(begin):
    agent = begin(UNIT + '[checks.lint]\ncommand = ["true"]\nrequird = true')
    agent.writes()
    ending = agent.says()
    assert "checks.lint.requird is unknown. Did you mean `required`?" in ending.to_user
    assert (ending.states, "sayso run" in ending.to_agent) == ({"unit": "not-run"}, False)
    assert "requird" not in agent.says().to_user
