import pytest

from sayso.guard.dangerous import Place, assess
from sayso.guard.settings import GuardSettings, read


@pytest.mark.parametrize(
    ("key", "given", "value"),
    [
        ("enforcement_mode", False, "off"),
        ("enforcement_mode", " Strict ", "strict"),
        ("validation_policy", "immediate", "after_each_mutation"),
        ("mutation_batch_max", "3", 3),
        ("audit_enabled", "No", False),
        ("llm_classifier_enabled", 1, True),
        ("llm_classifier_model", None, ""),
    ],
)
def test_proofrails_spellings_are_taken(key, given, value):
    for table in ({key: given}, {"settings": {key: given}}):
        settings, warnings = read(table)
        assert (getattr(settings, key), warnings) == (value, [])


@pytest.mark.parametrize(
    ("key", "given", "value"),
    [
        ("enforcement_mode", "paranoid", "advisory"),
        ("dangerous_command_action", ["block"], "protect"),
        ("mutation_batch_max", 99, 20),
        ("summary_threshold_chars", -1, 1000),
        ("llm_classifier_timeout", float("nan"), 0.1),
        ("tool_aliases", "read", {}),
    ],
)
def test_a_bad_value_warns_and_costs_no_other_setting(key, given, value):
    settings, (warning,) = read({key: given, "advisory_injection": "full"})
    assert (getattr(settings, key), settings.advisory_injection, key in warning) == (value, "full", True)


def test_unknown_keys_and_categories_warn():
    settings, warnings = read({"enforcment_mode": "strict", "tool_aliases": {"x": "teleport"}})
    assert (settings, len(warnings)) == (GuardSettings(), 2)


def test_a_project_can_tighten_the_guard():
    rows = [{"id": "team.ship", "command": "shipit"}]
    settings, warnings = read({}, {"enforcement_mode": "strict", "mutation_batch_max": 2, "dangerous_rules": rows})
    assert (settings.strict, settings.batch_limit, warnings) == (True, 2, [])
    assert assess("shipit", Place(), settings.rules).rule == "team.ship"


@pytest.mark.parametrize(
    "project",
    [
        {"enforcement_mode": "off"},
        {"dangerous_command_action": "allow"},
        {"mutation_batch_max": 20},
        {"dangerous_off": ["git"]},
        {"tool_aliases": {"bash": "other"}},
        {"audit_log_path": "/tmp/x"},
        {"llm_classifier_enabled": True},
    ],
)
def test_a_project_cannot_loosen_it(project):
    settings, (warning,) = read({}, project)
    assert (settings, "can only tighten" in warning) == (GuardSettings(), True)


@pytest.mark.parametrize("project", [{"enforcement_mode": "strict"}, {"dangerous_command_action": "approve"}])
def test_a_project_cannot_undo_the_block_of_guarded_mode(project):
    assert read({"enforcement_mode": "guarded"}, project)[0].on_danger == "block"


def test_a_projects_bad_value_changes_nothing():
    own = {"enforcement_mode": "off", "dangerous_command_action": "allow"}
    settings, (warning,) = read(own, {"enforcement_mode": "paranoid"})
    assert (settings, "enforcement_mode" in warning) == (read(own)[0], True)


def test_the_user_is_told_of_a_bad_setting_once(begin):
    agent = begin(enforcement_mode="paranoid")
    assert "enforcement_mode keeps its default" in agent.greeting.notice
    agent.restart()
    outcome = agent.write("new.py")
    assert (outcome.ran, outcome.notice) == (True, "")


def test_the_user_is_told_when_the_settings_file_cannot_be_read(begin, home):
    (home / ".sayso").mkdir()
    (home / ".sayso/config.toml").write_text("[guard]\nenforcement_mode = strict\n")
    assert "config.toml cannot be read" in begin().greeting.notice


def test_the_projects_table_is_pinned_when_the_session_starts(begin, repo):
    (repo / "sayso.toml").write_text('[guard]\nenforcement_mode = "strict"\n')
    agent = begin()
    (repo / "sayso.toml").unlink()
    agent.restart()
    assert agent.write("app.py").blocked == "missing_evidence"
