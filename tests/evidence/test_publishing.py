import json
import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayso.evidence.publishing import words_of
from sayso.model.events import Call, Tool

ON_DISK = {"/shop/body.md": "From disk", "/shop/api/msg": "From api"}


def words(line):
    return words_of(Call("1", Tool.SHELL, "Bash", "/shop", line), lambda path: ON_DISK.get(path, ""))


@pytest.mark.parametrize(
    ("line", "medium", "text"),
    [
        ("git commit -qam Title -m Body", "commit", "Title\n\nBody"),
        ("git commit --message='Title'", "commit", "Title"),
        ("git commit -m \"$(cat <<'EOF'\nTitle\n\nBody\nEOF\n)\"", "commit", "Title\n\nBody"),
        ("git commit -F - <<'EOF'\nTitle\nEOF", "commit", "Title"),
        ("printf 'Title\\n\\nBody' | git commit -F -", "commit", "Title\n\nBody"),
        ("git -C api commit -F msg", "commit", "From api"),
        ("cd api && git commit -F - < msg", "commit", "From api"),
        ("gh pr create -t Title --body-file body.md", "pull-request", "Title\n\nFrom disk"),
        ('gh pr edit 7 --body "$(cat body.md)"', "pull-request", "From disk"),
        ("cat body.md | gh pr create -F -", "pull-request", "From disk"),
        ("cat > body.md <<'EOF'\nNewer\nEOF\ngh pr create -F body.md", "pull-request", "Newer"),
        ("gh pr merge 7 --squash --subject Title", "commit", "Title"),
        ("glab mr create -t Title -d Body", "pull-request", "Title\n\nBody"),
    ],
)
def test_a_text_is_found_inline_in_a_heredoc_or_in_a_file(line, medium, text):
    assert [(each.medium, each.text) for each in words(line)] == [(medium, text)]


@pytest.mark.parametrize(
    "line",
    [
        "git commit --amend --no-edit",
        "git commit --dry-run -m Title",
        "gh pr view 7",
        "gh pr create --fill",
        "echo 'git commit -m Title'",
        "git stash push -m 'before the commit'",
        "./describe > body.md && gh pr create -F body.md",
    ],
)
def test_a_line_that_publishes_no_known_text_gives_none(line):
    assert words(line) == []


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("git add -A && git commit -m T && git push", (False, False)),
        ("pytest -q && git commit -m T", (True, False)),
        ("./check.sh; git commit -m T", (True, False)),
        ("git commit -m T && git checkout main", (False, True)),
    ],
)
def test_the_rest_of_the_line_is_noted(line, expected):
    assert [(each.after_a_check, each.before_a_change) for each in words(line)] == [expected]


@pytest.mark.parametrize(
    ("name", "arguments", "expected"),
    [
        ("mcp__github__create_pull_request", json.dumps({"title": "T", "body": "B", "head": "x"}), ["T\n\nB"]),
        ("mcp__gitlab__create_merge_request", json.dumps({"title": "T", "description": "B"}), ["T\n\nB"]),
        ("mcp__github__push_files", json.dumps({"message": "T", "files": []}), ["T"]),
        ("mcp__github__get_pull_request", json.dumps({"title": "T"}), []),
        ("mcp__github__create_pull_request", '{"title": 7, "bo', []),
    ],
)
def test_a_forges_tool_is_read(name, arguments, expected):
    assert [each.text for each in words_of(Call("1", Tool.OTHER, name, arguments=arguments), str)] == expected


@given(st.text("abc \n'\"`\\;&|-#é", min_size=1, max_size=40).filter(str.strip))
def test_any_quoted_message_comes_back_as_written(message):
    assert [each.text for each in words(f"git commit -m {shlex.quote(message)}")] == [message.strip()]
