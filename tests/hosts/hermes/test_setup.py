import venv

import pytest
from ruamel.yaml import YAML

from sayso.errors import SaysoError
from sayso.hosts.hermes import setup

LAYOUTS = [
    "",
    "# mine\nmodel: x  # the best",
    "plugins:\n",
    "plugins: {}\n",
    "plugins: null\n",
    "plugins:\n    enabled: []  # none yet\n",
    "plugins:\n  enabled:\n  - other  # keep\nmodel: x\n",
    "plugins:\n  enabled: [other]\n  disabled: [sayso, old]\n",
    "plugins:\n  entries:\n    sayso:\n      footer: off\n",
    '{"plugins": {"enabled": ["other"]}}',
    "\ufeff# café\r\nplugins:\r\n  enabled:\r\n    - other\r\n",
]


@pytest.fixture
def config(home):
    (home / ".hermes").mkdir()
    return home / ".hermes/config.yaml"


def enabled(path):
    return ((YAML(typ="safe").load(path) or {}).get("plugins") or {}).get("enabled") or []


@pytest.mark.parametrize("text", LAYOUTS)
def test_any_layout_is_wired_once_keeps_its_comments_and_is_restored(home, config, text):
    config.write_bytes(text.encode())
    before, wiring = enabled(config), setup.wiring(home)
    assert (wiring.add(dry_run=True).action, config.read_bytes()) == ("updated", text.encode())
    assert [wiring.add().action, wiring.add().action] == ["updated", "unchanged"]
    assert (enabled(config), wiring.installed().wired) == (["sayso", *before], True)
    assert "sayso" not in wiring.settings()["plugins"].get("disabled", [])
    assert config.read_bytes().count(b"#") == text.count("#")
    wiring.remove()
    assert config.read_bytes() == text.encode()


def test_removal_keeps_what_the_user_changed_since(home, config):
    config.write_text("plugins:\n  enabled:\n    - other\n")
    setup.wiring(home).add()
    config.write_text(config.read_text() + "model: x  # new\n")
    setup.wiring(home).remove()
    assert config.read_text() == "plugins:\n  enabled:\n    - other\nmodel: x  # new\n"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("api_key: [hunter2\n", "not valid YAML"),
        ("- a\n", "not a mapping"),
        ("plugins:\n  enabled: other\n", "not a list"),
        ("shared: &names [other]\nplugins:\n  enabled: *names\n", "hermes plugins enable sayso"),
    ],
)
def test_a_file_that_cannot_be_edited_is_left_alone_and_not_quoted(home, config, text, cause):
    config.write_text(text)
    with pytest.raises(SaysoError, match=cause) as raised:
        setup.wiring(home).add()
    assert (config.read_text(), "hunter2" in str(raised.value)) == (text, False)


def test_init_follows_hermes_home_and_says_where_to_install_the_package(sayso, tmp_path, monkeypatch):
    monkeypatch.setenv("HERMES_HOME", str(tmp_path / "profile"))
    monkeypatch.setenv("PATH", "")
    done = sayso("init", "hermes")
    assert (done.returncode, enabled(tmp_path / "profile/config.yaml")) == (0, ["sayso"])
    assert "Python environment that Hermes runs in" in " ".join(done.stdout.split())
    assert sayso("init", "hermes", "--remove").returncode == 0
    assert not (tmp_path / "profile/config.yaml").exists()


def test_an_environment_without_sayso_is_a_problem_with_a_cure(home, config, monkeypatch):
    monkeypatch.setenv("PATH", "")
    venv.create(home / ".hermes/hermes-agent/venv", symlinks=True)
    (problem,) = setup.problems(home)
    assert "No module named 'sayso'" in problem.cause
    assert "hermes-agent/venv/bin/python -m pip install" in problem.cure
