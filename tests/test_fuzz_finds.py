"""What `make fuzz` has found. The long inputs once took quadratic time, and at this size would not have ended."""

import pytest

from sayso.evidence.fates import Fate, fates
from sayso.evidence.shell.parse import parse
from sayso.guard.dangerous import Place, assess
from sayso.model.events import Result, Status
from sayso.store.redact import redact

LONG = 900_000


@pytest.mark.parametrize("piece", ["|}$", "|.", "{)"])
def test_a_run_of_operators_is_refused_before_the_grammar_sees_it(piece):
    assert "5,000 operators" in parse("echo " + piece * 8000).problem


def test_the_end_of_a_long_chain_proves_all_of_it():
    line = parse("a && " * 990 + "pytest")
    assert set(fates(line, Result(Status.FAILED, 1), {990: False})[:-1]) == {Fate.SUCCEEDED}


def test_a_long_name_hides_no_danger():
    assert assess("gcloud sql instances delete " + "x" * LONG, Place())


def test_a_token_is_found_after_a_long_run_of_json_in_base64():
    run, token = "eyJhbGciOiJub25lIn0" * (LONG // 19), "eyJqd2siOiAgeyJhIjoxfX0.eyJhIjoxfQ.bWFkZXVw"
    assert redact(f"{run} {token}") == f"{run} [REDACTED]"
