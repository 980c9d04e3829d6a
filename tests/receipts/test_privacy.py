import re

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import inspect
from msgspec.structs import replace

from sayso.model.findings import Activity, CheckResult, Excerpt, Finding, Kind, State, Verdict
from sayso.receipts.privacy import at_level
from sayso.receipts.receipt import Receipt

# Ids, times, digests, and words of sayso's own or of the host's. A field is listed here only if no user writes it.
KEPT = """id headline started ended host model session tree notices.kind checks.type excerpts.kind excerpts.state
plan.revision plan.target_kind capture.chain_head capture.key_custody inspector.name inspector.version inspector.rules
inspector.python"""
NAMES = ["machine", "activity.tools", "activity.remote_hosts"]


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
    assert leaks("summary", "/home/MARK_{}/file.py") == {*KEPT.split(), *NAMES}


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


def test_summary_shrinks_commands_and_paths_wherever_they_stand():
    message = "Ran `make check ENV=prod` on shop/cart.py. 7/7 tests pass. See https://ann@example.com/a?b"
    reason = "pytest -k billing_secret passed, then shop/cart.py changed"
    shrunk = at_level(turn(message, "7/7 tests pass", reason), "summary")
    (claim,), (excerpt,) = shrunk.claims, shrunk.excerpts
    shown = [shrunk.message, claim.reason, excerpt.title, excerpt.line, *shrunk.activity.remote_commands]
    assert [re.sub("#[0-9a-f]{8}", "#", text) for text in shown] == [
        "Ran `make #` on cart.py. 7/7 tests pass. See https://example.com",
        "pytest # passed, then cart.py changed",
        "pytest #",
        "FAILED test_a.py::test_x",
        "ssh #",
    ]
    assert shrunk.activity.files_read == ("a.py",)
    assert shrunk.message[slice(*claim.span)] == claim.text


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
