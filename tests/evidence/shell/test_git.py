import pytest

from sayso.evidence.shell.git import GitAction, git_action
from sayso.evidence.shell.parse import parse


def action_of(text):
    return git_action(parse(text).commands[-1])


def test_global_options_come_off():
    assert action_of("git -C a -c x=y --no-pager -C b log -1") == GitAction("log", ("-1",), "a/b")


@pytest.mark.parametrize("text", ["gitk", "git", "git --version", "echo git push"])
def test_anything_else_is_no_action(text):
    assert action_of(text) is None


@pytest.mark.parametrize(
    ("text", "skips"),
    [
        ("git push --no-verify", True),
        ("git commit -anm x", True),
        ("git -c core.hooksPath=/dev/null commit", True),
        ("export HUSKY=0; git commit", True),
        ("SKIP=mypy git commit", True),
        ("git commit -m --no-verify", False),
        ("git commit -mnew", False),
        ("git commit -uno", False),
        ("git push -n", False),
        ("HUSKY=0 git status", False),
    ],
)
def test_skipping_hooks(text, skips):
    assert action_of(text).skips_hooks is skips
