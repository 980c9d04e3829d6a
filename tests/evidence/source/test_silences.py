import pytest

from sayso.evidence.source import silences


@pytest.mark.parametrize("mark", ["# pylint: skip-file", "# pyright: basic", '"no-undef": "off"'])
def test_a_mark_for_a_whole_file_counts_when_it_is_the_only_one(mark):
    assert silences(f"{mark}\nx = 1\n") == (1, 0)
