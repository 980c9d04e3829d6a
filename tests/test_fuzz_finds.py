"""What `make fuzz` has found. A reader may refuse its input with a `SaysoError`, and may fail in no other way."""

import pytest

from sayso.evidence.shell.parse import parse


@pytest.mark.parametrize("piece", ["|}$", "|.", "{)"])
def test_a_run_of_operators_is_refused_before_the_grammar_sees_it(piece):
    assert "5,000 operators" in parse("echo " + piece * 8000).problem
