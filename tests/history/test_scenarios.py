"""Each file in `scenarios/` is a test. `sayso review --save` writes them."""

from pathlib import Path

import pytest

from sayso.history import scenarios

FILES = sorted(Path(__file__).with_name("scenarios").glob("*.json"))


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.stem)
def test_a_saved_scenario_gets_the_verdicts_that_it_expects(file):
    assert [each for each in scenarios.replay(scenarios.load(file)) if not each.passed] == []
