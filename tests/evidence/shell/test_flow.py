"""What the reader says of exit codes, checked against real bash."""

import os
import shutil
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sayso.evidence.shell.parse import parse

STEP = "STEP"
# Step N notes that it ran, and fails with the code N + 10 if bit N of FAILS is set.
PRELUDE = 'step() { echo "$1" >&3; return $(( (FAILS >> $1 & 1) * ($1 + 10) )); }; export -f step\n'
SHAPES = [
    "{} && {}",
    "{} || {}",
    "{}; {}",
    "{}\n{}",
    "{} | {}",
    "{} 2>&1 | {}",
    "{} >/dev/null && {}",
    "( {} ) && {}",
    "{{ {}; }} || {}",
    "{{ {}; }} 2>&1 | {}",
    "{} || {{ {}; exit 1; }}",
    "if {}; then {}; fi",
    "if {}; then {}; else STEP; fi",
    "if {}; then STEP; elif {}; then exit 0; fi",
    "for i in 1 2; do {}; done; {}",
    "for i in 1 2; do {} || break; {}; done",
    "while {}; do {}; break; done",
    "case x in y) {};; *) {};; esac",
    "{}; rc=$?; ( {} ); exit $rc",
    "{}; [ $? -eq 0 ] && {}",
    "{}; if [ $? -ne 0 ]; then {}; exit 1; fi",
    "out=$( {} ) && {}",
    'echo "$( {} )" && {}',
    "{{ ! {{ {}; }}; }} && {}",
    "( set -e; {}; {} )",
    "( set -o pipefail; {} | {} )",
    "{} | {}; exit ${{PIPESTATUS[0]}}",
]
leaves = st.sampled_from([STEP] * 8 + ["true", "false", "exit", "{ ! STEP; }", "bash -ec 'STEP; STEP'", "eval STEP"])
scripts = st.recursive(leaves, lambda inner: st.builds(str.format, st.sampled_from(SHAPES), inner, inner), max_leaves=5)
options = st.sampled_from(["", "", "set -e; ", "set -o pipefail; ", "set -euo pipefail\n"])


def numbered(script):
    first, *rest = script.split(STEP)
    return first + "".join(f"step {number}{text}" for number, text in enumerate(rest))


def runs_in_bash(script, failures):
    """For each choice of failing steps, the steps that ran and the exit code."""
    loop = 'for FAILS in $CHOICES; do ( eval "$SCRIPT" ) 3>&1 >/dev/null 2>&1; echo "=$?"; done'
    env = {**os.environ, "SCRIPT": script, "CHOICES": " ".join(map(str, failures)), "FAILS": "0"}
    words = subprocess.run(["bash", "-c", PRELUDE + loop], env=env, capture_output=True, text=True).stdout.split()
    ran = set()
    for word in words:
        if word.startswith("="):
            yield ran, int(word[1:])
            ran = set()
        else:
            ran.add(int(word))


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
@settings(max_examples=int(os.environ.get("FLOW_EXAMPLES", "120")))
@given(options, scripts, st.lists(st.integers(0, 2**12), min_size=3, max_size=3))
def test_what_is_said_of_a_line_holds_in_real_bash(prefix, script, random_failures):
    text = numbered(prefix + script)
    line = parse(text)
    assert not line.problem
    steps = {n: int(command.argv[1]) for n, command in enumerate(line.commands) if command.program == "step"}
    failures = [0, *(1 << step for step in steps.values()), *random_failures]
    for fails, (ran, code) in zip(failures, runs_in_bash(text, failures), strict=True):
        succeeded = {step for step in ran if not fails >> step & 1}
        assert ran <= set(steps.values())
        for place, step in steps.items():
            command = line.commands[place]
            assert step in ran or not command.always_runs
            assert step in succeeded or not (code == 0 and command.proved_by_zero)
            assert command.may_set_exit or code != step + 10
            if step in ran:
                assert {steps[n] for n in command.after_success if n in steps} <= succeeded
                if command.after_failure and set(command.after_failure) <= set(steps):
                    assert {steps[n] for n in command.after_failure} & (ran - succeeded)


@pytest.mark.parametrize(
    ("text", "proved", "blamed"),
    [
        ("a", "a", "a"),
        ("a && b", "a b", "a b"),
        ("a; b", "b", "b"),
        ("a || b", "", "b"),
        ("a || true", "", ""),
        ("a | b", "b", "b"),
        ("a && b 2>&1 | c", "a c", "a c"),
        ("a | b > f && c | d 2>&1", "b d", "b d"),
        ("a && echo ok || echo failed", "", ""),
        ("a && echo ok", "a", "a"),
        ("set -o pipefail; a | b", "a b", "a b"),
        ("set -o pipefail; set +o pipefail; a | b", "b", "b"),
        ("set -e; a; b", "a b", "a b"),
        ("set -e; a && b; c", "c", "b c"),
        ("(set -e; a); b; c", "c", "c"),
        ("bash -eo pipefail -c 'a | b; c'", "a b c", "a b c"),
        ("set -e; bash -c 'a; b'", "b", "b"),
        ("a; exit 0", "", ""),
        ("a; exit $?", "a", "a"),
        ("a; rc=$?; b; exit $rc", "a", "a"),
        ("a | b; exit ${PIPESTATUS[0]}", "a", "a"),
        ("a || exit 1; b", "a b", "a b"),
        ("if ! a; then exit 1; fi", "a", "a"),
        ("a; if [ $? -ne 0 ]; then exit 1; fi", "a", "a"),
        ("! a", "", "a"),
        ("a &", "", ""),
        ("out=$(a)", "a", "a"),
        ("export out=$(a)", "", ""),
        ("b $(a)", "b", "b"),
        ("for x in 1 2; do a; done", "", "a"),
        ("for x in 1 2; do a || exit 1; done", "a", "a"),
        ("for x in $LIST; do a || exit 1; done", "", "a"),
        ("f() { a || return 1; b; }; f", "a b", "a b"),
        ("docker run -d image a", "", "a"),
        ("find . -exec a {} \\;", "", ""),
        ("exec a", "a", "a"),
    ],
)
def test_whose_exit_code_the_host_sees(text, proved, blamed):
    commands = [command for command in parse(text).commands if command.program in "abcd"]
    assert " ".join(command.program for command in commands if command.proved_by_zero) == proved
    assert " ".join(command.program for command in commands if command.may_set_exit) == blamed


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("a; echo $?", "a"),
        ('cd x && a; echo "exit: $?"', "a"),
        ("a | b; echo $?", "b"),
        ("a | b; echo ${PIPESTATUS[0]}", "a"),
        ("a | b; echo $pipestatus[1]", "a"),
        ("cd x && a | b; echo ${PIPESTATUS[0]}", "a"),
        ("set -o pipefail; a | b; echo $?", "a"),
        ("a; rc=$?; b; echo rc=$rc", "a"),
        ("a || echo $?", "a"),
        ("a || b; echo $?", None),
        ("a; x=1; echo $?", None),
        ("a; echo '$?'", None),
    ],
)
def test_whose_exit_code_is_printed(text, shown):
    commands = parse(text).commands
    status_of = commands[-1].status_of
    assert (None if status_of is None else commands[status_of].program) == shown


def test_conditions_name_the_nearest_commands():
    _, _, third, fourth = parse("a && b && c || d").commands
    assert (third.after_success, third.after_failure) == ((1,), ())
    assert (fourth.after_success, fourth.after_failure) == ((), (0, 1, 2))
