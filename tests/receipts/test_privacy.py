import re

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import inspect
from msgspec.structs import replace

from sayso.model.findings import Activity, CheckResult, Excerpt, Finding, Kind, State, Verdict
from sayso.receipts.privacy import at_level
from sayso.receipts.receipt import PlanRun, Receipt

# Ids, times, digests, and words of sayso's own or of the host's. A field is listed here only if no user writes it.
KEPT = """id headline started ended host model session tree base_tree notices.kind checks.type excerpts.kind
excerpts.state plan.revision capture.chain_head capture.key_custody inspector.name inspector.version inspector.rules
inspector.python commit published.commit"""


def planted(shape, mark, path=""):
    """A value of this type with a mark, which names its field, in every string."""
    match shape:
        case inspect.StructType():
            fields = {f.name: planted(f.type, mark, f"{path}.{f.name}".lstrip(".")) for f in shape.fields}
            return shape.cls(**fields)
        case inspect.StrType() | inspect.AnyType():
            return mark.format(path)
        case inspect.VarTupleType():
            return (planted(shape.item_type, mark, path),)
        case inspect.TupleType():
            return tuple(planted(item, mark, path) for item in shape.item_types)
        case inspect.DictType():
            return {mark.format(path): planted(shape.value_type, mark, path)}
        case inspect.UnionType():
            return planted(shape.types[0], mark, path)
        case inspect.EnumType():
            return next(iter(shape.cls))
        case inspect.LiteralType():
            return "turn" if "turn" in shape.values else shape.values[0]
        case inspect.BoolType():
            return True
    return 1


def leaks(level, mark):
    shrunk = at_level(planted(inspect.type_info(Receipt), mark), level)
    assert shrunk.privacy == level
    return set(re.findall(r"MARK_([\w.]+)", msgspec.json.encode(shrunk).decode()))


def test_hashes_keeps_no_text():
    assert leaks("hashes", "MARK_{}") == set(KEPT.split())


def test_summary_keeps_no_folder():
    assert leaks("summary", "/home/MARK_{}/file.py") == set(KEPT.split())


def test_summary_keeps_no_prose():
    base_names = {"project", "capture.source", "plan.target", "activity.files_read", "activity.files_written"}
    assert leaks("summary", "the MARK_{} word") == {*KEPT.split(), *base_names}


def turn(message, claim="", reason="", command="pytest -k billing_secret tests/unit"):
    start = message.index(claim)
    return Receipt(
        id="a1",
        kind="turn",
        headline="stale",
        claimable=False,
        message=message,
        claims=(Finding((start, start + len(claim)), claim, Kind.TESTS, Verdict.STALE, reason),),
        excerpts=(Excerpt(1, 0, "run", command, "FAILED tests/unit/test_a.py::test_x"),),
        activity=Activity(remote_commands=("HOST='a b' /usr/bin/ssh prod ls",), files_read=("C:\\work\\a.py",)),
    )


def test_summary_holds_the_claims_and_marks_what_is_left_out():
    message = "I ran psql -h db1.falcon.example payroll. 7/7 tests pass. See https://ann@example.com/a?b"
    reason = "pytest -k billing_secret passed, then shop/cart.py changed"
    shrunk = at_level(replace(turn(message, "7/7 tests pass", reason), request="Fix the tests."), "summary")
    (claim,), (excerpt,) = shrunk.claims, shrunk.excerpts
    shown = [
        shrunk.request,
        shrunk.message,
        claim.reason,
        excerpt.title,
        excerpt.line,
        *shrunk.activity.remote_commands,
    ]
    assert [re.sub("#[0-9a-f]{8}", "#", text) for text in shown] == [
        "[…]",
        "[…]\n7/7 tests pass\n[…]",
        "pytest […] passed, then …/cart.py changed",
        "pytest #",
        "FAILED […]",
        "ssh #",
    ]
    assert shrunk.activity.files_read == ("a.py",)


@pytest.mark.parametrize(
    ("said", "shown"),
    [
        ("2 passed/1 skipped in 0.19s", "2 passed/1 skipped in 0.19s"),
        ("3 files changed, no test since", "3 files changed, no test since"),
        ("**All 1,204 tests pass** (85%)", "**All 1,204 tests pass** (85%)"),
        ("Tests don’t pass on db1.falcon.example, only on 10.0.0.5.", "Tests don’t pass on […], only on […]."),
        ("`pytest -k payroll` and `make deploy` pass", "`pytest […]` and […] pass"),
        ("Fixed `clients/falcon/tax.py` for account 4417123456", "Fixed `…/tax.py` for […]"),
        ("Pushed to https://git.falcon.example/a/b.py and test/build", "Pushed to […] and […]"),
        ("Los tests de Falcon pasan", "[…] tests […]"),
    ],
)
def test_a_claim_keeps_only_words_that_are_known_to_be_safe(said, shown):
    assert at_level(turn(said, said), "summary").claims[0].text == shown


def test_summary_names_no_host():
    activity = Activity(tools={"Bash": 1, "mcp__falcon__query": 1}, remote_hosts=("falcon",))
    plan = PlanRun("nightly", "r", "https://falcon.example/a", "staging", {})
    shrunk = at_level(replace(turn(""), machine="falcon-laptop", activity=activity, plan=plan), "summary")
    assert (b"falcon" in msgspec.json.encode(shrunk), shrunk.activity.tools["Bash"]) == (False, 1)


@given(st.lists(st.sampled_from(["falcon", "tests", "pass", "7", "pytest", *" /`.:-\n(@"])).map("".join))
def test_a_word_that_is_not_known_never_survives(text):
    assert b"falcon" not in msgspec.json.encode(at_level(turn(text, text, text), "summary"))


words = st.lists(st.sampled_from(["a/b", "`x y`", "pytest", "-k", "billing_secret", "```", "é", "/"])).map(" ".join)


@given(words, words)
def test_a_span_follows_its_claim(before, after):
    shrunk = at_level(turn(f"{before.replace('```', '')} Tests pass {after}", "Tests pass"), "summary")
    assert shrunk.message[slice(*shrunk.claims[0].span)] == "Tests pass"


@pytest.mark.parametrize("level", ["summary", "hashes"])
def test_a_declared_check_keeps_what_binds_it(level):
    bound = {"exit_code": 0, "timed_out": False, "argv_digest": "ab12", "tree": "cd34"}
    check = CheckResult("unit", State.PASS, evidence=bound | {"argv": ["pytest"], "output": "text"})
    shrunk = at_level(replace(turn(""), kind="check", checks=(check,)), level)
    assert (shrunk.checks[0].id, shrunk.checks[0].evidence) == ("unit", bound)
    assert at_level(shrunk, level) == at_level(shrunk, "full") == shrunk


@pytest.mark.parametrize("level", ["summary", "hashes"])
def test_a_guess_at_one_text_cannot_be_confirmed_and_a_projects_receipts_stay_together(level):
    one, guess = (at_level(replace(turn(message), project="/src/shop", machine="m"), level) for message in "ab")
    assert one.excerpts[0].title != guess.excerpts[0].title and one.machine != guess.machine
    assert one.project == guess.project
