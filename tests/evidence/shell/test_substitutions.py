import pytest

from sayso.evidence.shell.substitutions import substitution


@pytest.mark.parametrize(
    ("script", "old", "new"),
    [
        ("s/f(1)/f(2)/", "f(1)", "f(2)"),
        (r"3s|a\[0\]|a\&b|g; s/x/y/", "a[0]\nx", "a&b\ny"),
        ("s/a.*/b/", None, "b"),
        (r"s/\(a\)/\1b/", None, r"\1b"),
        ("s/a/&b/", None, "&b"),
        ("s/a/b/; 4d", None, "b"),
        ("3a import os", "", "import os"),
    ],
)
def test_the_old_text_is_known_only_where_the_script_spells_it_out(script, old, new):
    assert substitution((script,)) == (old, new)
