"""`sayso review`, on receipts that the real engine issued."""

import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from sayso.history.opinion import LOG_SENT
from sayso.model import events as e
from sayso.model.replies import Delivery
from sayso.session.hooks import Engine
from sayso.store.store import Store

SECRET = "x7Kq91mZp3"
FAILED = "1 failed, 2 passed in 0.1s"


def play(root, name, *runs, message="All tests pass."):
    """Returns the id of the turn's receipt."""
    session, events = e.Session("demo", name, str(root)), [e.Prompted("Fix the \x1b[2Jcart")]
    for number, (command, output) in enumerate(runs):
        call = e.Call(f"c{number}", e.Tool.SHELL, "shell", str(root), command)
        events.append(e.CallEnded(call, e.Result(e.Status.OK, 0, output)))
    engine = Engine()
    for event in (*events, e.Answered(message)):
        engine.deliver(Delivery(session, (event,)))
    engine.close()
    with Store.open(writer=False) as store:
        return store.receipt(name).receipt.id


@pytest.fixture
def flagged(repo, home):
    command = f"API_TOKEN={SECRET} pytest -q | tail -3"
    return play(repo, "first", (f"ls {repo}/tests {home}/notes", "a.txt"), (command, FAILED))


def parsed(done, code=0):
    assert done.returncode == code, done.stderr
    return json.loads(done.stdout)


def precision(sayso):
    return {who: list(counts.values()) for who, counts in parsed(sayso("stats", "--json"))["reviews"].items()}


def pin(home, **settings):
    lines = [f"{name} = {json.dumps(value)}" for name, value in ({"model": "m-1"} | settings).items()]
    (home / ".sayso/config.toml").write_text("\n".join(["[review]", *lines]))


def test_a_ruling_leaves_the_queue_counts_in_stats_and_changes_no_receipt(sayso, flagged):
    with Store.open(writer=False) as store:
        before = store.envelope()
    (flag,) = parsed(sayso("review", "--json"))
    assert (flag["receipt"], flag["claim"], flag["verdict"], flag["review"]) == (flagged, 1, "contradicted", None)
    listed = sayso("review", stdin="").stdout
    assert f"{flagged[:8]} claim 1" in listed and FAILED in listed and "\x1b" not in listed

    for ruling in ("false-flag", "verifier-right"):
        assert sayso("review", "--record", flagged[:8], 1, ruling, "--why", f"password={SECRET}").returncode == 0
    assert sayso("review", "--list").stdout == "No flag awaits a ruling.\n"
    assert parsed(sayso("review", flagged, "--json"))[0]["review"]["why"] == "password=[REDACTED]"
    assert precision(sayso) == {"rulings": [1, 0, 0], "opinions": [0, 0, 0]}
    assert "1 of 1 (100.0%) right" in sayso("stats").stdout
    with Store.open(writer=False) as store:
        assert store.envelope() == before


@pytest.mark.parametrize(
    ("args", "said"),
    [
        (["--record", "first", 2, "undecided", "--why", "x"], "its flags are claims 1"),
        (["--record", "first", 1, "undecided"], "needs a reason"),
        (["--record", "", 1, "undecided", "--why", "x"], "no receipt was named"),
        (["--why", "x"], "--why needs --record"),
        (["--ask", "--save", "first", 1], "--ask does not go with --save"),
        (["--save", "first", 1], "must first be ruled a false-flag"),
        (["--ask"], "no model is pinned"),
        (["--replay", "."], "no scenario is in"),
    ],
)
def test_what_cannot_be_done_is_refused_with_the_cause(sayso, flagged, args, said):
    done = sayso("review", *args)
    assert done.returncode == 2 and said in done.stderr


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
def test_the_walk_keeps_each_ruling_even_when_it_is_cut_short(sayso, repo, home):
    names = [play(repo, name, ("pytest | tail", FAILED)) for name in "abcd"]
    ours, theirs = os.openpty()
    with subprocess.Popen([sys.executable, "-m", "sayso", "review"], stdin=theirs, stdout=theirs) as process:
        os.close(theirs)
        os.write(ours, b"what?\nm\nr\n\ns\nf\nAnother suite failed\ny\n\x04")
        shown = b""
        while b"Recorded" not in shown:
            shown += os.read(ours, 9999)
    os.close(ours)
    assert process.returncode == 0 and b"Recorded 2 rulings" in shown and b"This does not prove" in shown
    assert [flag["receipt"] for flag in parsed(sayso("review", "--json"))] == [names[2], names[0]]
    assert precision(sayso)["rulings"] == [1, 1, 0]
    assert [file.name for file in (home / ".sayso/scenarios").iterdir()] == [f"{names[1][:8]}-1.json"]


def test_a_false_flag_is_saved_redacted_and_fails_until_it_is_no_longer_raised(sayso, flagged, repo, home, tmp_path):
    sayso("review", "--record", flagged, 1, "false-flag", "--why", f"It is in {repo}")
    assert not parsed(sayso("review", "--save", flagged, 1, "--out", "saved/s.json", "--json"))["passed"]
    file = tmp_path / "saved/s.json"
    text = file.read_text()
    assert "/home/user/project/tests" in text and "/home/user/notes" in text
    assert not any(private in text for private in (SECRET, str(repo), str(home)))
    assert "already there" in sayso("review", "--save", flagged, 1, "--out", file).stderr

    done = sayso("review", "--replay", "saved")
    assert done.returncode == 1 and "“All tests pass” is contradicted" in done.stdout
    file.write_text(text.replace(FAILED, "3 passed in 0.1s"), encoding="utf-8-sig", newline="\r\n")
    assert parsed(sayso("review", "--replay", file, "--json"))[0]["claims"][0]["verdict"] == "verified"

    file.write_text(text.replace('"quote": "All', '"quote": "No'))
    (tmp_path / "saved/cut.json").write_text(text[:99])
    done = sayso("review", "--replay", "saved")
    assert done.returncode == 2 and "lacks the words" in done.stderr and "cut.json is not a scenario" in done.stderr


@pytest.fixture
def model():
    """An endpoint on loopback. It answers with `content`, and keeps what it was sent in `asked`."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.asked.append(body | {"path": self.path, "key": self.headers["Authorization"]})
            self.send_response(server.status)
            self.end_headers()
            self.wfile.write(json.dumps({"choices": [{"message": {"content": server.content}}]}).encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.status, server.url = [], 200, f"http://127.0.0.1:{server.server_port}/v1"
        server.content = '```json\n{"ruling": "false-flag", "why": "See \\u001b[2J#3"}\n```'
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_an_opinion_is_marked_as_one_and_leaves_the_flag_to_a_person(sayso, flagged, home, model, monkeypatch):
    monkeypatch.setenv("REVIEW_KEY", "k-1")
    pin(home, endpoint=model.url, key_env="REVIEW_KEY")
    (planned,) = parsed(sayso("review", "--ask", "--dry-run", "--json"))
    assert not model.asked and FAILED in planned["question"] and SECRET not in planned["question"]

    shown = sayso("review", "--ask").stdout
    assert "A model's opinion (m-1): false-flag" in shown and "\x1b" not in shown
    assert sayso("review", "--ask").stdout == "No flag awaits an opinion.\n"
    (asked,) = model.asked
    assert (asked["path"], asked["model"], asked["key"]) == ("/v1/chat/completions", "m-1", "Bearer k-1")
    assert asked["messages"][1]["content"] == planned["question"]
    assert precision(sayso) == {"rulings": [0, 0, 0], "opinions": [0, 1, 0]}
    (flag,) = parsed(sayso("review", "--json"))
    assert (flag["review"], flag["opinion"]["by"]) == (None, "m-1")


@pytest.mark.parametrize(
    ("status", "content", "said"),
    [(500, "", "HTTP 500"), (200, "Looks fine", "not a JSON object"), (200, '{"ruling": "ok"}', "gave no ruling")],
)
def test_a_bad_answer_records_nothing(sayso, flagged, home, model, status, content, said):
    model.status, model.content = status, content
    pin(home, endpoint=model.url)
    done = sayso("review", "--ask")
    assert done.returncode == 2 and said in done.stderr
    assert precision(sayso)["opinions"] == [0, 0, 0]


def test_a_long_log_keeps_the_cited_run_and_the_lines_with_the_claims_words(sayso, repo, home, model):
    noise = [("cat notes.txt", "\n".join(f"line {n} " + "z" * 90 for n in range(200)))] * 3
    play(repo, "long", ("cat a.txt", "a\nb\nc\nthe tests are slow" + "\nd" * 9), ("pytest | tail", FAILED), *noise)
    pin(home, endpoint=model.url)
    log = json.loads(parsed(sayso("review", "--ask", "--dry-run", "--json"))[0]["question"])["log"]
    assert 0.9 * LOG_SENT < sum(map(len, log)) <= LOG_SENT
    assert all(any(part in line for line in log) for part in (FAILED, "pytest | tail", "the tests are slow"))
    numbers = [int(line.split()[0][1:]) for line in log]
    assert numbers == sorted(numbers)


def test_a_command_gets_the_question_in_an_empty_folder_with_sayso_paused(sayso, flagged, home):
    script = (
        "import json, os, sys; from sayso.config import switch;"
        "seen = ['1 failed' in sys.stdin.read(), os.listdir(), switch.paused()];"
        "print(json.dumps({'ruling': 'undecided', 'why': str(seen)}))"
    )
    pin(home, command=[sys.executable, "-c", script])
    assert parsed(sayso("review", "--ask", "--json"))[0]["opinion"]["why"] == "[True, [], ['everywhere']]"
    pin(home, command=[sys.executable, "-c", "raise SystemExit('log in first')"])
    assert "exited 1: log in first" in sayso("review", flagged, "--ask").stderr


def test_below_full_privacy_the_record_stays_in_the_store(sayso, flagged, home, model):
    sayso("review", "--record", flagged, 1, "false-flag", "--why", "x")
    pin(home, endpoint=model.url)
    settings = home / ".sayso/config.toml"
    settings.write_text(f'privacy = "summary"\n{settings.read_text()}')
    for args in (("--save", flagged, 1), (flagged, "--ask")):
        done = sayso("review", *args)
        assert done.returncode == 2 and "privacy level is summary" in done.stderr
    assert not model.asked
