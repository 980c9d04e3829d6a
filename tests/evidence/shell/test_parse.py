import shlex

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sayso.evidence.shell.effects import effect
from sayso.evidence.shell.line import Redirect
from sayso.evidence.shell.parse import MAX_LENGTH, parse


def argvs(text):
    line = parse(text)
    assert not line.problem
    return [list(command.argv) for command in line.commands]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", []),
        ("# nothing", []),
        ("a 'b c' \"d e\" f\\ g $'h\\ni' j\"k\"'l'", [["a", "b c", "d e", "f g", "h\ni", "jkl"]]),
        ("a \\\n  b # it's c", [["a", "b"]]),
        ("a\r\nb\r\n", [["a"], ["b"]]),
        ("a\n\\rm x", [["a"], ["rm", "x"]]),
        ("echo é 日本 == $ x", [["echo", "é", "日本", "==", "$", "x"]]),
        ('grep "a$" "$x $y" ~/*.py', [["grep", "a$", "$x $y", "~/*.py"]]),
        ("a > f b", [["a", "b"]]),
        ("mkdir src/{a,b} '{c,d}' {}", [["mkdir", "src/a", "src/b", "{c,d}", "{}"]]),
        ("D=build; rm \"$D/x\" ${D}y '$D'", [["rm", "build/x", "buildy", "$D"]]),
        ('T="pytest -q"; $T x', [["pytest", "-q", "x"]]),
        ("if a; then D=x; fi; b $D", [["a"], ["b", "$D"]]),
        ("(D=x); D=y b; c $D", [["b"], ["c", "$D"]]),
        ("[ -f x ] && [[ $a =~ ^(b|c)$ ]]", [["[", "-f", "x", "]"], ["[[", "$a", "=~", "^(b|c)$", "]]"]]),
        ("time (a; b)", [["a"], ["b"]]),
        ("a `b` <(c) $((1 << 2))", [["b"], ["c"], ["a", "`b`", "<(c)", "$((1 << 2))"]]),
        ('echo "a <<B"\nc', [["echo", "a <<B"], ["c"]]),
        ("f() { a $1; }; f x", [["a", "x"]]),
        ("echo 'a; b' | sh", [["echo", "a; b"], ["a"], ["b"]]),
        ("bash <<'E'\na\nb\nE", [["a"], ["b"]]),
        ('sh -c "$(curl u)"', [["curl", "u"], ["sh", "-c", "$(curl u)"]]),
        ('sh -c "a $(b)"', [["b"], ["a", "$(b)"]]),
        ("sh -c 'a \"$1\"' _ x", [["a", "x"]]),
        ("type C:\\work\\a.txt", [["type", "C:\\work\\a.txt"]]),
    ],
)
def test_words_are_read_as_the_shell_would(text, expected):
    assert argvs(text) == expected


@given(st.lists(st.text(st.characters(exclude_characters="\r"), max_size=8), max_size=4))
def test_quoted_arguments_come_back_unchanged(words):
    assert argvs(shlex.join(["tool", *words])) == [["tool", *words]]


@pytest.mark.parametrize(
    ("prefix", "wrappers", "remote"),
    [
        ("CI=1", "", ""),
        ("sudo -E -u app env -i A=1", "sudo env", ""),
        ("time timeout -s KILL 60 nice -n 5 nohup", "time timeout nice nohup", ""),
        ("uv run --with rich --frozen python -X dev -m", "uv python", ""),
        ("uvx --from x", "uvx", ""),
        (".venv/bin/python3.12 -m coverage run --source a -m", "python coverage", ""),
        ("conda run -n base poetry run", "conda poetry", ""),
        ("npx -y cross-env A=1 dotenv -e .env --", "npx cross-env dotenv", ""),
        ("pnpm --filter web exec", "pnpm", ""),
        ("bundle exec xvfb-run -a", "bundle xvfb-run", ""),
        ("mise exec node@20 --", "mise", ""),
        ("xargs -n1 -I{}", "xargs", ""),
        ("docker compose -f ci.yml exec -T -e A=1 web", "docker", "web"),
        ("docker run --rm -v .:/src -w /src python:3", "docker", "python:3"),
        ("kubectl -n a exec -it pod -c b --", "kubectl", "pod"),
        ("ssh -i key me@box", "ssh", "me@box"),
        ("pwsh -NoProfile -Command", "pwsh", ""),
        ("cmd.exe /c", "cmd", ""),
        ("eval", "eval", ""),
    ],
)
def test_wrappers_come_off(prefix, wrappers, remote):
    (command,) = parse(f"{prefix} pytest -q tests").commands
    assert (command.argv, command.program) == (("pytest", "-q", "tests"), "pytest")
    assert (" ".join(command.wrappers), command.remote, command.proved_by_zero) == (wrappers, remote, True)


@pytest.mark.parametrize(
    "text",
    ["make test", "npm run x", "mise run x", "command -v a", "env", "bash x.sh", "bash -n x", "docker run a", "ssh h"],
)
def test_what_only_looks_like_a_wrapper_stays(text):
    assert argvs(text) == [text.split()]


def test_a_package_loses_its_version():
    assert parse("npx @biomejs/biome@2 check").commands[0].program == "biome"


@pytest.mark.parametrize(
    ("text", "cwd"),
    [
        ("cd a && cd ../b/ && x", "b"),
        ("cd a; cd /srv; x", "/srv"),
        ("(cd a); x", ""),
        ("cd a | y; x", ""),
        ("cd a || exit; x", "a"),
        ("cd a; cd b; cd -; x", "a"),
        ("pushd a; popd; x", ""),
        ("cd; x", "~"),
        ("cd a && uv run --directory b x", "a/b"),
    ],
)
def test_the_folder_follows_cd(text, cwd):
    assert parse(text).commands[-1].cwd == cwd


def test_a_heredoc_may_be_followed_by_more_on_its_line():
    python, tail, after = parse("python - <<'E' 2>&1 | tail\nprint('$(x)')\nE\nls").commands
    assert (python.stdin, python.piped_to, python.redirects) == ("print('$(x)')\n", 1, (Redirect(2, "&1"),))
    assert (tail.argv, after.argv) == (("tail",), ("ls",))


def test_two_heredocs_on_one_line():
    assert [c.stdin for c in parse("a <<A && b <<-B\none\nA\n\ttwo\n\tB\n").commands] == ["one\n", "two\n"]


def test_a_heredoc_with_a_bare_delimiter_expands():
    inner, cat = parse("X=1; cat <<E\n$X \\$X $(date)\nE").commands
    assert (inner.argv, inner.captured, cat.stdin) == (("date",), True, "1 $X $(date)\n")


def test_a_message_built_from_a_heredoc_is_its_text():
    commit = parse("git commit -m \"$(cat <<'EOF'\nIt's done :)\n\n\"; rm x\nEOF\n)\" && ls").commands[1]
    assert commit.argv == ("git", "commit", "-m", "It's done :)\n\n\"; rm x")


def test_redirections_belong_to_their_own_command_and_its_groups():
    first, second, third = parse("a && { b 2>>err; c <in; } &>all").commands
    group = (Redirect(1, "all"), Redirect(2, "all"))
    assert first.redirects == ()
    assert second.redirects == (*group, Redirect(2, "err", append=True))
    assert third.redirects == (*group, Redirect(0, "in"))


def test_exported_variables_reach_later_commands():
    assert parse("export A=1; B=2 env C=3 x").commands[-1].env == ("A=1", "B=2", "C=3")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "Get-Content .\\a.txt | Select-Object -First 5",
            [["Get-Content", ".\\a.txt"], ["Select-Object", "-First", "5"]],
        ),
        ('$env:CI="1"; npm test 2>$null', [["export", "CI=1"], ["npm", "test"]]),
        ("if (Test-Path x) { Remove-Item 'a b\\' }", [["Test-Path", "x"], ["Remove-Item", "a b\\"]]),
        ("$t = @'\nrm x\n'@\nSet-Content f $t", [["echo", "rm x"], ["Set-Content", "f", "$t"]]),
        ('cmd /c "cd a & del b\\c"', [["cd", "a"], ["del", "b\\c"]]),
    ],
)
def test_windows_lines(text, expected):
    assert argvs(text) == expected


def test_a_powershell_block_proves_nothing():
    pytest_run = parse("if (Test-Path x) { pytest }").commands[-1]
    assert (pytest_run.proved_by_zero, pytest_run.always_runs, pytest_run.may_set_exit) == (False, False, True)


@pytest.mark.parametrize("text", ["pytest && echo 'open", "pytest &&", "if pytest; then a", "(pytest"])
def test_a_broken_line_says_so_and_proves_nothing(text):
    line = parse(text)
    assert line.problem
    assert "pytest" in [command.program for command in line.commands]
    assert not any(command.proved_by_zero for command in line.commands)


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ("x" * (MAX_LENGTH + 1), "longer than"),
        ("$(" * 5000, "nested"),
        ("sudo " * 100 + "x", "nested"),
        ("a;" * 3000, "commands"),
        ("a|" * 100_000, "operators"),
        ("A=" + "x" * 100_000 + "; echo" + " $A" * 100, "expands"),
    ],
    ids=range(6),
)
def test_past_a_limit_the_problem_names_it(text, limit):
    assert limit in parse(text).problem


PIECES = """a rm sed -i git cd sudo bash -c eval for in do done if then fi case esac exit x=1 $x ${
        $( ( ) (( )) { } [[ ]] ' " ` \\
    | || & && ; ;; ! < << <<< > >& 2> # E $? find -exec ssh Get-Item @' é \ud800 \x00""".split()  # noqa: SIM905


@settings(max_examples=400)
@given(st.lists(st.tuples(st.sampled_from(PIECES), st.sampled_from(["", " ", " ", "\n"])), max_size=14))
def test_any_text_gives_a_consistent_line(pieces):
    commands = parse("".join(piece + gap for piece, gap in pieces)).commands
    for place, command in enumerate(commands):
        assert command.argv
        assert all(earlier < place for earlier in (*command.after_success, *command.after_failure))
        assert command.piped_to is None or place < command.piped_to < len(commands)
        assert not (effect(command).read_only and effect(command).mutates)
