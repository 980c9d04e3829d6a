"""The operator's `config.toml`, as a whole."""

import json
import re
from pathlib import Path

import pytest

from sayso import config
from sayso.checks.fences.settings import Fences
from sayso.guard import settings as guard
from sayso.history.opinion import Reviewer
from sayso.model.findings import Kind

PAGE = (Path(__file__).parents[1] / "docs/reference/settings.md").read_text(encoding="utf-8")


def save(text):
    (config.private_folder() / "config.toml").write_text(text, encoding="utf-8")


@pytest.mark.parametrize("table", ["", "[guard]", "[fences]", "[review]"])
def test_doctor_names_a_misspelt_key_in_any_table(sayso, table):
    save(f"{table}\nmisspelt = true\n")
    done = sayso("doctor", "--json")
    assert "'misspelt'" in json.dumps(json.loads(done.stdout))
    assert done.returncode == 1


def test_a_choice_may_be_in_any_case_and_a_wrong_one_lists_the_others():
    save('\ufeffprivacy = " Summary"\r\non_flag = "warn"\r\n')
    settings, (warning,) = config.load_settings()
    assert settings == config.Settings(privacy="summary")
    assert "'warn' is none of send-back, tell" in warning


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('```toml\nprivacy = "hashes"\n```\n', "Line 1 is a Markdown code fence"),
        ('\nprivacy =\xa0"hashes"\n', "Line 2 has a no-break space"),
        ("privacy = \u201chashes\u201d\n", "Line 1 has curly quotes"),
    ],
)
def test_what_pasting_left_is_named(text, cause):
    save(text)
    assert cause in config.load_settings()[1][0]


FAULTS = [
    ("on_flag = tell", "line 1"),
    ('privacy = "sumary"', "must be one of full, summary, hashes"),
    ('exlude = ["~/clients"]', "did you mean 'exclude'?"),
    ('exclude = "~/clients"', "must be a list of full paths"),
    ('[guard]\nprivacy = "hashes"', "move it above the first table"),
    *(
        (f"exclude = {json.dumps([each])}", "full paths")
        for each in ("", "code/shop", "$HOME/shop", "~nobody-0/a", "/a\0")
    ),
]


@pytest.mark.parametrize(("text", "cause"), FAULTS)
def test_a_fault_that_could_give_something_away_fails_closed(text, cause):
    save(text)
    settings, (warning,) = config.load_settings()
    assert settings is config.CLOSED and cause in warning
    save('exclude = ["~/clients"]')
    good = config.load_settings()[0]
    save(text)
    settings, (warning,) = config.load_settings()
    assert (settings, good.exclude) == (good, ("~/clients",))
    assert cause in warning and "last good copy" in warning


def test_a_file_that_was_deleted_leaves_no_copy_to_fall_back_on():
    save('privacy = "full"')
    config.load_settings()
    config.settings_path().unlink()
    assert config.load_settings() == (config.Settings(), [])
    save("[")
    assert config.load_settings()[0] is config.CLOSED


def test_audit_refuses_while_it_cannot_know_what_is_excluded(sayso):
    save('exclude = ["~/clients"')
    done = sayso("audit")
    assert (done.returncode, "config.toml cannot be read" in done.stderr) == (2, True)


def test_the_manual_names_every_setting():
    shapes = (config.Settings, Fences, Reviewer, guard.Options)
    names = {name for shape in shapes for name in shape.__struct_fields__} - {"source"}
    assert names | set(Kind) <= set(re.findall(r"`\[?(\w+)\]?`", PAGE))


def test_the_manuals_example_is_read_without_a_warning():
    save(re.search(r"```toml\n(.*?)```", PAGE, re.DOTALL)[1])
    settings, warnings = config.load_settings()
    assert settings.on_flag == "tell"
    assert warnings + guard.read(settings.guard)[1] + Fences.read(settings.fences, "fences")[1] == []
