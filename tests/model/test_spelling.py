import pytest

from sayso.model.spelling import near_miss

KNOWN = ("command", "required", "timeout", "done", "checks", "min_rows")


@pytest.mark.parametrize(
    ("word", "meant"),
    [
        ("requird", "required"),
        ("require", "required"),
        ("dnoe", "done"),
        ("check", "checks"),
        ("Time-Out", "timeout"),
        ("minRows", "min_rows"),
        ("comment", ""),
        ("description", ""),
        ("", ""),
    ],
)
def test_a_slip_finds_its_word_and_another_word_finds_none(word: str, meant: str) -> None:
    assert near_miss(word, KNOWN) == meant
