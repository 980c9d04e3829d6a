import subprocess
import sys
import time

import pytest

from sayso.checks.process import MAX_OUTPUT, run


def python(program, **options):
    return run([sys.executable, "-c", program], **{"cwd": None, "env": None, "timeout": 60, **options})


def is_alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout.strip()
    return state[:1] not in ("", "Z")


def test_it_keeps_and_relays_both_streams():
    seen = {"stdout": b"", "stderr": b""}

    def note(stream, chunk):
        seen[stream] += chunk

    done = python("import os; os.write(1, b'a\\xff'); os.write(2, b'b'); exit(3)", on_output=note)
    assert (done.exit_code, done.stdout, done.stderr, done.cut) == (3, "a\ufffd", "b", False)
    assert seen == {"stdout": b"a\xff", "stderr": b"b"}


def test_a_slow_watcher_loses_no_output():
    seen = []

    def note(_, chunk):
        time.sleep(0 if seen else 1.3)
        seen.append(chunk)

    done = python("import os, time; os.write(1, b'a'); time.sleep(.1); os.write(1, b'end')", on_output=note)
    assert (done.stdout, b"".join(seen)) == ("aend", b"aend")


def test_only_the_end_of_a_flood_is_kept():
    done = python(f"print('x' * {MAX_OUTPUT + 5}, end='end')")
    assert (len(done.stdout), done.stdout[-3:], done.cut) == (MAX_OUTPUT, "end", True)


def test_a_timeout_ends_descendants_even_in_another_session():
    program = """
import subprocess, time
print(*(subprocess.Popen(["sleep", "60"], start_new_session=new).pid for new in (False, True)), flush=True)
time.sleep(60)
"""
    done = python(program, timeout=1.5)
    assert (done.exit_code, done.timed_out) == (None, True)
    assert [is_alive(pid) for pid in done.stdout.split()] == [False, False]


def test_a_program_that_cannot_start_raises():
    with pytest.raises(OSError, match="no-such-program"):
        run(["no-such-program"], cwd=None, env=None, timeout=None)
