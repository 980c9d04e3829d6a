import json
from contextlib import suppress
from pathlib import Path

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayso.checks.families import CHECK_TYPES
from sayso.checks.plans.lint import lint
from sayso.checks.plans.load import load_plan
from sayso.checks.plans.schema import plan_schema
from sayso.errors import SaysoError

EXISTS = {"type": "file_exists", "path": "a"}
SPELLINGS = {
    "p.json": '\ufeff{"name":"é","target_kind":"local","allowed_origins":[],"allowed_paths":["."],"_note":1,'
    '"checks":[{"id":"a","type":"file_exists","path":"a","proves":"p"}],"does_not_prove":["n"]}',
    "p.YML": "name: é\ntarget_kind: local\nallowed_origins: []\nallowed_paths: [.]\ndoes_not_prove: [n]\n"
    "checks:\n- {id: a, type: file_exists, path: a, proves: p}",
    "p.toml": 'name="é"\ntarget_kind="local"\nallowed_origins=[]\nallowed_paths=["."]\ndoes_not_prove=["n"]\n'
    '[[checks]]\nid="a"\ntype="file_exists"\npath="a"\nproves="p"',
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_the_revision_is_proofops_own_in_every_format(tmp_path, name):
    (tmp_path / name).write_text(SPELLINGS[name], encoding="utf-8")
    assert load_plan(tmp_path / name).revision == "sha256:c8a6f5906bd3029a"


@pytest.mark.parametrize(
    ("checks", "outline", "message"),
    [
        ([{"type": "file_exist"}], {}, "check 'c0': unknown `type` 'file_exist'; did you mean `file_exists`?"),
        ([EXISTS | {"min_bytes": "lots"}], {}, "check 'c0': `min_bytes`: expected a whole number, got text"),
        ([{"type": "csv_stats", "path": "a", "expect": {"rows": -1}}], {}, "`expect.rows`"),
        ([EXISTS | {"id": "a"}] * 2, {}, "`id` is used twice"),
        ([EXISTS | {"proves": " "}], {}, "`proves` is empty"),
        ([{"Type": "file_exists"}], {}, "`type` is missing; is `Type` meant"),
        ([], {}, "`checks`: must not be empty"),
        ([EXISTS], {"does_not_prove": []}, "`does_not_prove`: must not be empty"),
        ([EXISTS], {"allowed_origins": ["shop.test"]}, "`allowed_origins[0]` must start with http"),
        ([{"type": "http_status"}], {}, "`allowed_origins`, which is empty"),
        ([{"type": "command_exit", "command": "make x"}], {"allowed_commands": ["make"]}, "`allowed_commands`"),
        ([{"type": "postgres_query", "dsn": "postgresql://me:secret@db"}], {}, "never goes in a plan"),
        ([{"type": "postgres_query", "query": "", "connection_var": "host=db"}], {}, "never goes in a plan"),
    ],
)
def test_a_bad_plan_is_refused_with_its_file_check_and_field(write_plan, checks, outline, message):
    with pytest.raises(SaysoError, match=r"plan\.json: ") as refusal:
        load_plan(write_plan(*checks, **outline))
    assert message in str(refusal.value)


@pytest.mark.parametrize(
    ("suffix", "text", "message"),
    [
        ("json", '{"a": 1,}', "comma"),
        ("json", '{// why\n"a": 1}', "comment"),
        ("json", '{"a": 1, "a": 2}', "twice"),
        ("json", '{"a": NaN}', "not a number"),
        ("json", "[" * 100_000, "nested"),
        ("json", " " * 2_000_000, "1 MiB"),
        ("yaml", "a: [", "line 1"),
        ("yaml", "a: &a [*a]", "nested"),
        (
            "yaml",
            f"a0: &a0 {'x' * 999}\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(30)),
            "expands",
        ),
        ("toml", "a =", "TOML"),
        ("json", "```json\n{}\n```", "code fence"),
        ("json", "\n", "empty"),
    ],
    ids=lambda value: value[:12],
)
def test_a_file_that_cannot_be_read_names_the_cause(tmp_path, suffix, text, message):
    (tmp_path / f"p.{suffix}").write_text(text)
    with pytest.raises(SaysoError) as refusal:
        load_plan(tmp_path / f"p.{suffix}")
    assert message in str(refusal.value).removeprefix(str(tmp_path))


def test_unknown_keys_load_with_a_warning(write_plan):
    plan = load_plan(write_plan({"type": "file_exists", "path": "a", "comment": "Why"}, owner="me", target="prod"))
    assert plan.warnings == (
        "unknown key `owner` is ignored",
        "unknown key `target` is ignored",
        "check 'c0': unknown key `comment` is ignored",
    )


@pytest.mark.parametrize(
    ("check", "outline", "error"),
    [
        ({"expect": {"row": 2, "columns": ["a"]}}, {}, "check 'c0': unknown key `expect.row`; did you mean `rows`?"),
        ({"expect": {"rows": 2, "count": 2}}, {}, "unknown key `expect.count`; the keys there are rows, columns"),
        ({"expect": {"columns": ["a"]}, "rows": 2}, {}, "unknown key `rows`; `rows` belongs inside `expect`"),
        ({"Skip-Rows": 1}, {}, "unknown key `Skip-Rows`; did you mean `skip_rows`?"),
        ({}, {"allowed_command": []}, "unknown key `allowed_command`; did you mean `allowed_commands`?"),
    ],
)
def test_a_near_miss_of_a_key_is_an_error_that_names_both(write_plan, check, outline, error):
    with pytest.raises(SaysoError) as raised:
        load_plan(write_plan({"type": "csv_stats", "path": "a", **check}, **outline))
    assert error in str(raised.value)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_plan_loads_as_windows_saves_it(write_plan, encoding):
    path = write_plan({"type": "file_exists", "path": "a"})
    path.write_bytes(path.read_text().replace("It holds", "Zoë’s").encode(encoding))
    assert load_plan(path).steps[0].proves == "Zoë’s"


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["rows", "path", "x"]), inner),
    max_leaves=3,
)


@given(st.sampled_from(list(CHECK_TYPES)), st.data())
def test_any_parameters_either_load_and_lint_or_are_refused(write_plan, type, data):
    names = [name for name in CHECK_TYPES[type].__struct_fields__ if name not in ("id", "proves")]
    path = write_plan({"type": type, **data.draw(st.fixed_dictionaries({}, optional=dict.fromkeys(names, VALUES)))})
    with suppress(SaysoError):
        plan = load_plan(path)
        assert plan.steps[0].check or any(remark.rule == "never-runs" for remark in lint(plan))


def test_the_published_schema_is_current_and_tells_good_from_bad(write_plan):
    published = json.loads((Path(__file__).parents[3] / "docs/schemas/plan.json").read_text())
    assert published == json.loads(json.dumps(plan_schema())), "run: sayso plan schema > docs/schemas/plan.json"
    validator = jsonschema.Draft202012Validator(published)
    assert validator.is_valid(json.loads(write_plan(EXISTS).read_text()))
    assert not validator.is_valid(json.loads(write_plan({"type": "file_exists"}).read_text()))
