"""The operator's `config.toml`, as a whole."""

import json

import pytest

from sayso import config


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
