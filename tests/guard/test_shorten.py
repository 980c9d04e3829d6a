import re
import shlex

import pytest

from sayso.guard.shorten import shortened
from sayso.model import events as e

NOISE = [f"step {number} of the long build went by" for number in range(600)]
LOG = "\n".join([*NOISE[:300], "ValueError: bad total", "== 1 failed, 40 passed in 2.00s ==", *NOISE[300:]])


def short(command, output=LOG, threshold=8000, tool=e.Tool.SHELL):
    call = e.Call("c", tool, "Bash", command=command)
    return shortened(call, e.Result(e.Status.FAILED, 3, output), threshold, "show-it")


def test_the_ends_the_exit_code_the_errors_and_the_summary_are_kept():
    text = short("make check")
    assert len(text) < 4000
    for part in (NOISE[0], NOISE[-1], "Exit code 3", "ValueError: bad total", "1 failed, 40 passed"):
        assert part in text


def test_error_lines_are_few_and_short_and_do_not_crowd_out_the_summary():
    errors = [f"error: number {number} {'x' * 900}" for number in range(30)]
    text = short("make", "\n".join([*NOISE, "0 errors so far", *errors, "== 5 passed in 1.00s ==", *NOISE]))
    assert [len(line) for line in text.splitlines() if line.startswith("error: ")] == [500] * 8
    assert ("5 passed" in text, "0 errors" in text) == (True, False)


def test_a_failing_summary_is_not_crowded_out_by_passing_ones():
    result = "test result: {}. 3 passed; {} failed; 0 ignored; 0 measured; 0 filtered out"
    errors = [f"error: number {number}" for number in range(9)]
    lines = [*NOISE, *errors, result.format("FAILED", 2), *[result.format("ok", 0)] * 12, *NOISE]
    assert "2 failed" in short("cargo test --no-fail-fast", "\n".join(lines))


def test_a_lower_threshold_keeps_less_and_one_long_line_is_cut_too():
    assert len(short("make", "x" * 5000, 1000)) < 700
    assert short("make", "x" * 8000) is None


@pytest.mark.parametrize(
    "command",
    [
        "cat big.log",
        "sed -n 1,900p a.py",
        "git diff",
        "git show HEAD:a.py",
        "make | tail -700",
        "ls; nl a.py",
        "echo '",
    ],
)
def test_what_the_agent_asked_to_read_is_left_whole(command):
    assert short(command) is None


def test_a_read_tool_is_left_whole():
    assert short("", tool=e.Tool.READ) is None


def test_nothing_is_shortened_unless_the_operator_asks(begin):
    assert begin().pretend("terraform plan", LOG).output is None


def test_the_whole_output_is_recorded_and_the_note_says_how_to_get_the_rest(begin, sayso):
    agent = begin(summary_threshold_chars=8000)
    text = agent.pretend("make check", LOG).output
    command, first, last = re.search(r"To see them: .*sayso (ledger .*) \| sed -n (\d+),(\d+)p", text).groups()
    whole = sayso(*shlex.split(command)).stdout.splitlines()
    assert whole == LOG.splitlines()
    assert {*text.splitlines(), *whole[int(first) - 1 : int(last)]} >= set(whole)
    assert agent.pretend(f"sayso {command} | sed -n {first},{last}p", LOG).output is None
    assert len(agent.audit("tool_result_summarized")) == 1
