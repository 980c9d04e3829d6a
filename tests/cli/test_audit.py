"""`sayso audit`, run as a user runs it."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from sayso.auditing.transcripts import transcripts
from sayso.hosts.jsonl import LINE_LIMIT
from tests.auditing.transcripts import archive, transcript, turn
from tests.hosts.claude_code.sessions import lay_out_tour, user, write


def lines(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def configure(home, text):
    (home / ".sayso").mkdir()
    (home / ".sayso/config.toml").write_text(text)


def test_someone_whose_sessions_are_recorded_is_not_told_to_wire_their_agents(sayso, home):
    transcript(home / ".claude/projects/p/s.jsonl", "verified")
    (home / ".sayso/sessions").mkdir(parents=True)
    done = sayso("audit")
    assert "--out audit.html" in done.stdout
    assert "sayso init" not in done.stdout


def test_a_newcomer_sees_totals_then_the_worst_turn_with_its_evidence_then_what_to_do(sayso, home):
    file = transcript(home / ".claude/projects/p/s.jsonl", "verified", "contradicted")
    file.with_name("empty.jsonl").touch()
    done = sayso("audit")
    assert (done.returncode, done.stderr) == (0, "Judging 1 transcript.\n")
    parts = ("1 of 2 turns", str(file), "contradicted  “All tests pass", "→ 1 failed, 2 passed", "sayso init")
    places = [done.stdout.index(part) for part in parts]
    assert places == sorted(places)
    assert not (home / ".sayso").exists()


def test_with_nothing_to_read_it_says_what_to_do_and_no_gate_passes(sayso, tmp_path):
    done = sayso("audit")
    assert done.returncode == 0 and "sayso audit PATH" in done.stdout
    assert sayso("audit", "--json").stdout == ""
    assert sayso("audit", "--fail-on", "stale").returncode == 2
    done = sayso("audit", tmp_path)
    assert done.returncode == 2 and "no transcript is in" in done.stderr


@pytest.mark.parametrize("jobs", [1, 2])
def test_an_unreadable_file_is_named_and_the_rest_are_judged(sayso, tmp_path, jobs):
    transcript(tmp_path / "a.jsonl", "verified")
    (tmp_path / "b.jsonl").write_bytes(b"\xff\0 not JSON")
    transcript(tmp_path / "c.jsonl", "contradicted")
    done = sayso("audit", ".", "missing.jsonl", "--json", "--jobs", jobs, "--fail-on", "stale", "--out", "p.html")
    assert done.returncode == 2 and "part of 2 files" in (tmp_path / "p.html").read_text("utf-8")
    assert [each["headline"] for each in lines(done)] == ["verified", "contradicted"]
    assert "b.jsonl is not a transcript" in done.stderr and "missing.jsonl cannot be read" in done.stderr


def test_other_data_in_a_folder_is_passed_over_aloud_but_refused_by_name(sayso, tmp_path):
    transcript(tmp_path / "a.jsonl", "verified")
    (tmp_path / "history.jsonl").write_text('{"display": "Fix the cart"}\n')
    done = sayso("audit", tmp_path, "--json")
    assert (done.returncode, len(lines(done))) == (0, 1) and "passed over" in done.stderr
    assert sayso("audit", "history.jsonl").returncode == 2


def test_damage_to_a_file_loses_no_other_event(sayso, tmp_path):
    clean = transcript(tmp_path / "s.jsonl", "verified", "contradicted").read_bytes()
    damaged = {
        "bom": b"\xef\xbb\xbf" + clean,
        "crlf": clean.replace(b"\n", b"\r\n"),
        "unknown": clean.replace(b"\n", b'\n{"type": "novel", "message": 7}\n'),
        "surrogate": clean.replace(b"the cart", b"the \\ud83d"),
        "nul": clean.replace(b"the cart", b"the \0").replace(b"\n", b"\n\0\0"),
        "usage": clean.replace(b'"model"', b'"usage": {"input_tokens": 7.0, "output_tokens": "7"}, "model"'),
        "cut": clean + clean[:70],
    }
    for name, content in damaged.items():
        (tmp_path / f"{name}.jsonl").write_bytes(content)
    done = sayso("audit", tmp_path, "--json", "--jobs", 1)
    assert done.returncode == 0 and "cut.jsonl is cut off" in done.stderr
    assert [each["headline"] for each in lines(done)] == ["verified", "contradicted"] * (len(damaged) + 1)


def test_what_is_said_twice_or_copied_by_a_fork_is_shown_once(sayso, tmp_path):
    said = turn("contradicted", message="All tests pass.\n\nThe tests are green.")
    for name in "ab":
        write(tmp_path / f"{name}.jsonl", *({"timestamp": "2026-03-02T12:00:00Z"} | line for line in said))
    shown = sayso("audit", tmp_path).stdout
    assert (shown.count("“"), shown.count("→ 1 failed")) == (2, 1)


@pytest.mark.parametrize(
    ("verdict", "fail_on", "code"),
    [("contradicted", "stale", 1), ("unverified", "stale", 0), ("unverified", "unverified", 1)],
)
def test_fail_on_is_met_by_that_verdict_or_a_worse_one(sayso, tmp_path, verdict, fail_on, code):
    assert sayso("audit", transcript(tmp_path / "s.jsonl", verdict), "--fail-on", fail_on).returncode == code


def test_any_number_of_jobs_prints_the_same_bytes(sayso, tmp_path):
    archive(tmp_path, 30)
    alone, pooled = (sayso("audit", tmp_path, "--json", "--jobs", jobs) for jobs in (1, 3))
    assert len(lines(alone)) == 80 + 29 * 4
    assert (pooled.stdout, pooled.stderr) == (alone.stdout, "")


def test_a_file_is_judged_once_however_it_is_named_and_a_subagent_with_its_session(tmp_path, monkeypatch):
    lay_out_tour(tmp_path)
    monkeypatch.chdir(tmp_path)
    assert transcripts([Path(".")]) == [Path("tour.jsonl")]
    assert len(transcripts([Path("."), tmp_path, Path("tour/../tour.jsonl")])) == 1


def test_an_oversized_line_is_skipped_with_a_notice(sayso, tmp_path):
    file = write(tmp_path / "s.jsonl", *turn("verified"), user("x" * LINE_LIMIT), *turn("verified", "u"))
    done = sayso("audit", file, "--json")
    assert done.returncode == 0 and len(lines(done)) == 2
    assert "line 5 of s.jsonl is over 32 MB and was skipped" in done.stderr


@pytest.mark.parametrize("jobs", [1, 2])
def test_the_privacy_level_holds_in_every_form(sayso, tmp_path, home, jobs):
    configure(home, 'privacy = "hashes"')
    for name in ("private-a", "private-b"):
        transcript(tmp_path / f"{name}.jsonl", "contradicted")
    shown = sayso("audit", tmp_path, "--out", "page.html", "--jobs", jobs).stdout
    for text in (shown, (tmp_path / "page.html").read_text("utf-8"), sayso("audit", tmp_path, "--json").stdout):
        assert "contradicted" in text
        assert not any(word in text for word in ("All tests", "pytest", "Fix the cart", ".jsonl"))


def test_muted_kinds_and_excluded_projects_are_left_out(sayso, home):
    configure(home, 'mute = ["tests"]\nexclude = ["/p"]')
    file = transcript(home / ".claude/projects/p/s.jsonl", "contradicted")
    assert [each["claims"] for each in lines(sayso("audit", file, "--json"))] == [[]]
    done = sayso("audit", "--json")
    assert done.stdout == "" and "left out 1 turn" in done.stderr


def test_no_escape_or_secret_comes_out(sayso, tmp_path):
    said = turn("contradicted", message="All tests \x1b[2Jpass.", command="API_TOKEN=x7Kq91mZp3 pytest \x1b]0;x\x07")
    write(tmp_path / "a\x1b[2J.jsonl", *said, *turn("contradicted", "u", command="API_TOKEN=x7Kq91mZp3 pytest"))
    (tmp_path / "b\x1b[2J.jsonl").write_text("?")
    for form in ((), ("--json",)):
        done = sayso("audit", tmp_path, *form)
        assert "[REDACTED]" in done.stdout
        assert not any(part in done.stdout + done.stderr for part in ("\x1b", "\x07", "x7Kq91mZp3"))


def test_out_never_overwrites_a_transcript(sayso, tmp_path):
    file = transcript(tmp_path / "s.jsonl", "verified")
    before = file.read_bytes()
    assert sayso("audit", "--out", file, file).returncode == 2
    assert file.read_bytes() == before


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
def test_a_terminal_gets_a_progress_line_that_is_wiped(tmp_path):
    transcript(tmp_path / "s.jsonl", "verified")
    ours, theirs = os.openpty()
    argv = [sys.executable, "-m", "sayso", "audit", tmp_path]
    subprocess.run(argv, stdout=subprocess.DEVNULL, stderr=theirs, check=True, env=os.environ | {"TERM": "xterm"})
    shown = os.read(ours, 9999).decode()
    os.close(ours), os.close(theirs)
    assert "0 of 1 done" in shown and shown.endswith(" \r")


def test_a_reader_that_leaves_ends_the_audit_quietly(tmp_path):
    archive(tmp_path, 30)
    argv = [sys.executable, "-m", "sayso", "audit", tmp_path, "--json", "--jobs", "2"]
    with subprocess.Popen(argv, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""  # and its end shows that no worker still holds the pipe
