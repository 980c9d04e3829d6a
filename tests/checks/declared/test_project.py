import contextlib
import json

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayso.checks.declared.project import DeclaredCheck, DeclaredProject, Done, PlanUse, find, load, weakenings
from sayso.errors import SaysoError

TOML, YAML = "sayso.toml", ".proofrun.yml"
UNIT = '[checks.unit]\ncommand = ["a"]\nrequired = true\n'


def declare(folder, text, name=TOML):
    (folder / name).write_text(text, encoding="utf-8", newline="")
    return load(folder)


def test_everything_is_read_and_survives_json(tmp_path):
    project = declare(
        tmp_path,
        UNIT + 'timeout = "2m"\nignore = "*.md"\njunit = "r.xml"\n[checks.lint]\ncommand = ["b", ""]\n'
        '[done]\nplans = ["p.json", {path = "q.json", target = "t"}]\nconditions = ["a exists"]\n'
        "[guard]\nsince = 2020-01-01\n",
    )
    assert project.checks == (
        DeclaredCheck("lint", ("b", "")),
        DeclaredCheck("unit", ("a",), True, 120, ("*.md",), "r.xml"),
    )
    assert project.done == Done(("unit",), (PlanUse("p.json"), PlanUse("q.json", "t")), ("a exists",))
    assert project.warnings == ()
    assert msgspec.json.decode(msgspec.json.encode(project), type=DeclaredProject) == project


@pytest.mark.parametrize(
    "text",
    [
        "checks:\n  unit: {command: [sleep, 1, true, 010, null], required: true}\n",
        "\ufeff---\r\nChecks:\r\n  unit:\r\n    Command: [sleep, '1', true, 010, null]\r\n    REQUIRED: Yes\r\n",
        "x: &all {required: on}\nchecks:\n  unit:\n    <<: *all\n    command: [sleep, 1, true, 010, null]\n",
    ],
)
def test_proofrun_files_keep_scalars_as_written(tmp_path, text):
    assert declare(tmp_path, text, YAML).checks == (DeclaredCheck("unit", ("sleep", "1", "true", "010", "null"), True),)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        (TOML, '\n[checks.unit]\ncommand = "go test"', r'line 3: checks.unit.command must be a list, such as \["go"'),
        (TOML, "[checks]\n\nunit = {command = []}", "line 3: checks.unit.command needs a program"),
        (TOML, '[checks."a b"]\ncommand = ["sleep", 1]', "line 2: checks.a b.command must hold only text"),
        (TOML, UNIT + "timeout = -1", "line 4: checks.unit.timeout must be seconds"),
        (TOML, UNIT + "Required = false", "checks.unit.required is given twice"),
        (TOML, UNIT + '[done]\nchecks = ["unt"]', "line 5: done.checks names 'unt'"),
        (TOML, UNIT + "[done]\nplans = [{}]", "line 5: done.plans needs a path"),
        (TOML, "[[checks]]\n", "line 1: checks must be a table"),
        (TOML, "\n[checks", "not valid TOML"),
        (TOML, f"```toml\n{UNIT}```", "Line 1 is a Markdown code fence"),
        (TOML, UNIT.replace("required = ", "required =\xa0"), "Line 3 has a no-break space"),
        (TOML, UNIT.replace('"a"', "\u201ca\u201d"), "Line 2 has curly quotes"),
        (YAML, "checks:\n  unit:\n    command: [a]\n    required:\xa0true\n", "Line 4 has a no-break space"),
        (TOML, "a = " + "[" * 5000, "nested too deeply"),
        (TOML, "#" * 300_000, "too large"),
        (YAML, "checks:\n  unit:\n    command: [' ']", "line 3: checks.unit.command needs a program"),
        (YAML, "checks:\n  unit: {command: [a], required: maybe}", "line 2: checks.unit.required must be true or"),
        (YAML, "checks:\n  a: {}\n  a: {}", "line 3: checks.a is given twice"),
        (YAML, "checks:\n\ta: 1", "line 2: not valid YAML"),
        (YAML, "- a", "line 1: the file must be a map"),
        (YAML, "checks: &a {b: *a}", "nested too deeply"),
        (YAML, "guard:\n  0: &0 x\n" + "".join(f"  {n + 1}: &{n + 1} [*{n}, *{n}]\n" for n in range(21)), "aliases"),
    ],
    ids=lambda value: value[:30],
)
def test_an_error_names_the_file_line_and_key(tmp_path, name, text, message):
    with pytest.raises(SaysoError, match=f"{name}.*{message}"):
        declare(tmp_path, text, name)


@pytest.mark.parametrize(
    ("text", "told"),
    [
        (UNIT.replace("required", "requierd"), "line 3: checks.unit.requierd is unknown. Did you mean `required`?"),
        (UNIT.replace("checks", "check"), "line 1: check is unknown. Did you mean `checks`?"),
        ('[dnoe]\nconditions = ["a exists"]', "dnoe is unknown. Did you mean `done`?"),
        ('[done]\ncondition = ["a exists"]', "done.condition is unknown. Did you mean `conditions`?"),
        ('[done]\nplans = [{path = "a", traget = "b"}]', "traget is unknown. Did you mean `target`?"),
        ('[guard]\nenforcement-mode = "strict"', "is unknown. Did you mean `enforcement_mode`?"),
    ],
)
def test_a_misspelt_key_is_an_error_that_names_both(tmp_path, text, told):
    with pytest.raises(SaysoError) as refusal:
        declare(tmp_path, text)
    assert told in str(refusal.value)


def test_a_key_that_is_like_no_other_is_warned_about(tmp_path):
    (warning,) = declare(tmp_path, UNIT + 'comment = "fast"').warnings
    assert "checks.unit.comment is ignored" in warning


def test_an_empty_value_is_warned_about(tmp_path):
    (warning,) = declare(tmp_path, "checks:\n  unit:\n    command: [a]\n    required:\n", YAML).warnings
    assert "line 4: checks.unit.required has no value" in warning


def test_the_search_goes_up_to_the_root_and_no_further(repo):
    (repo / "sub").mkdir()
    declare(repo.parent, UNIT)
    assert load(repo / "sub") == DeclaredProject(str(repo))
    assert declare(repo, UNIT) == load(repo / "sub")


def test_proofruns_checks_serve_until_sayso_toml_has_its_own(tmp_path):
    declare(tmp_path, "checks: {old: {command: [a]}}", YAML)
    assert declare(tmp_path, '[done]\nchecks = ["old"]').done.checks == ("old",)
    both = declare(tmp_path, UNIT)
    assert ([check.id for check in both.checks], len(both.warnings)) == (["unit"], 1)


@pytest.mark.parametrize(
    ("before", "after", "word"),
    [
        (UNIT, "", "removed"),
        (UNIT, UNIT.replace("true", "false"), "demoted"),
        (UNIT, UNIT + "[done]\nchecks = []", "demoted"),
        (UNIT, UNIT.replace('"a"', '"a", "-k"'), "altered"),
        (UNIT, UNIT + 'ignore = ["*"]', "altered"),
        (UNIT + 'ignore = ["*", "!*.py"]', UNIT + 'ignore = ["*"]', "altered"),
        (UNIT + 'junit = "r.xml"', UNIT, "altered"),
        ('[done]\nplans = ["p"]', "", "removed"),
        ('[done]\nconditions = ["a exists"]', "", "removed"),
    ],
)
def test_weakenings_go_one_way(tmp_path, before, after, word):
    strong, weak = declare(tmp_path, before), declare(tmp_path, after)
    (sentence,) = weakenings(strong, weak)
    assert word in sentence
    assert weakenings(strong, strong) == []
    assert word == "altered" or weakenings(weak, strong) == []


KEYS = st.sampled_from(["checks", "done", "command", "required", "timeout", "plans", "path", "guard"])
VALUES = st.recursive(st.none() | st.booleans() | st.text(max_size=3), lambda x: st.lists(x) | st.dictionaries(KEYS, x))


@given(VALUES, st.text("[]{}:&*!-%\n a'", max_size=12))
def test_any_file_is_read_or_refused(tmp_path, value, junk):
    for text in (json.dumps({"checks": {"a": value}}), json.dumps({"done": value}), junk):
        with contextlib.suppress(SaysoError):
            assert find(tmp_path, tmp_path, {tmp_path / YAML: text.encode()}.get).file == YAML
