"""PowerShell lines that name no cmdlet, beside POSIX lines that look like them."""

import pytest

from sayso.evidence.shell.parse import parse
from sayso.evidence.shell.windows import is_powershell


@pytest.mark.parametrize(
    ("text", "last"),
    [
        ("git add .; git commit -m @'\nFix the cart's total\n'@; git push", ("git", "push")),
        ("git commit -m @'\nFix the cart\n'@", ("git", "commit", "-m", "Fix the cart")),
        ("$out = go test ./...", ("go", "test", "./...")),
        ("cd D:\\shop; $out = pytest tests\\unit", ("pytest", "tests\\unit")),
    ],
)
def test_a_here_string_or_an_assignment_shows_powershell(text, last):
    line = parse(text)
    assert (bool(line.problem), tuple(line.commands[-1].argv)) == (False, last)


@pytest.mark.parametrize(
    "text",
    ["curl -d @'body.json' localhost", "[[ -n $a && $a = b ]]", "cat > a.ps1 <<'END'\n$a = @'\nx\n'@\nEND"],
)
def test_their_likes_in_a_posix_line_do_not(text):
    assert not is_powershell(text)
