"""The optional classifier, against an OpenAI-compatible server on the loopback address."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.guard.agent import FAILED, STRICT

TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        server.asked.append((self.path, self.headers, self.rfile.read(int(self.headers["Content-Length"])).decode()))
        if server.status is None:
            server.over.wait(30)
            return
        self.send_response(server.status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [{"message": {"content": server.content}}]}).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.status, server.content, server.over = [], 200, opinion("allow"), threading.Event()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.over.set()
        server.shutdown()


@pytest.fixture
def consulting(begin, server):
    """An agent that has read app.py."""

    def start(**guard):
        url = f"http://127.0.0.1:{server.server_port}/v1"
        settings = {"llm_classifier_enabled": True, "llm_classifier_endpoint": url, "llm_classifier_model": "small"}
        agent = begin(**settings | guard)
        agent.read("app.py")
        return agent

    return start


def opinion(decision, gap="none"):
    return json.dumps(
        {"decision": decision, "reason": "It is shared.", "guidance": ["See who calls it."], "evidence_gap": gap}
    )


@pytest.mark.parametrize(
    ("decision", "gap", "mode"),
    [
        ("allow", "none", None),
        ("warn", "none", None),
        ("perhaps", "none", None),
        ("block", "narrow_validation", "validate_only"),
        ("block", "unclear", "gather_target_evidence"),
        ("ask_user", "none", "user_choice"),
    ],
)
def test_each_decision_in_strict_mode(consulting, server, decision, gap, mode):
    server.content = opinion(decision, gap)
    agent = consulting(**STRICT)
    outcome = agent.write("app.py")
    assert (outcome.ran, agent.state()["mode"]) == (mode is None, mode)
    assert ("It is shared. See who calls it." in outcome.told + outcome.reason) == (decision != "allow")


def test_outside_strict_mode_it_only_advises(consulting, server):
    server.content = opinion("block")
    outcome = consulting().write("app.py")
    assert (outcome.ran, "It is shared" in outcome.told) == (True, True)


def test_the_users_yes_lets_the_same_change_through(consulting, server):
    server.content = opinion("ask_user")
    agent = consulting(**STRICT)
    assert not any(agent.write("app.py", "x = 2\n").ran for _ in range(4))
    agent.ask("May I rewrite app.py?", "yes")
    assert not agent.write("app.py", "x = 3\n").ran
    assert agent.write("app.py", "x = 2\n").ran


def test_what_is_sent_is_redacted_and_holds_no_files_content(consulting, server, monkeypatch):
    monkeypatch.setenv("MODEL_KEY", "local-key")
    agent = consulting(llm_classifier_key_env="MODEL_KEY")
    agent.prompt(f"Use the token {TOKEN} to fetch the package.")
    agent.pretend(f"GH_TOKEN={TOKEN} pip install rich")
    ((path, headers, body),) = server.asked
    assert (path, headers["Authorization"]) == ("/v1/chat/completions", "Bearer local-key")
    assert ("pip install rich" in body, '"small"' in body, TOKEN in body, "x = 1" in body) == (True, True, False, False)


def test_it_is_off_by_default_and_not_asked_about_plain_cases(consulting, server):
    consulting(llm_classifier_enabled=False).write("app.py")
    agent = consulting()
    agent.run("ls")
    agent.write("new.py")
    agent.write("app.py")  # while new.py is unchecked
    assert server.asked == []


@pytest.mark.parametrize(
    ("status", "content"),
    [(500, opinion("allow")), (307, opinion("allow")), (200, "Looks fine!"), (200, "{}"), (200, None), (None, "")],
)
def test_after_any_error_the_rule_stands_in(consulting, server, status, content):
    server.status, server.content = status, content
    agent = consulting(**STRICT, llm_classifier_timeout=5 if status else 0.2)
    agent.search("x", "app.py:1")
    assert agent.write("app.py").blocked == "llm_classifier"
    agent.read("app.py")
    assert agent.write("app.py").ran
    assert [row["source"] for row in agent.audit("classifier_decision")] == ["rule", "rule"]
    assert "/elsewhere" not in [path for path, *_ in server.asked]


def test_the_hosts_model_comes_before_the_endpoint(consulting, server):
    agent = consulting(**STRICT)
    agent.model = lambda *_: json.loads(opinion("block"))
    assert (agent.write("app.py").blocked, server.asked) == ("llm_classifier", [])


def test_it_lifts_no_block_and_changes_no_verdict(consulting, server, sayso):
    agent = consulting(**STRICT, dangerous_command_action="block")
    assert agent.write("cart.py").blocked == "broad_evidence"
    assert agent.pretend("git push -f").blocked == "git.force-push"
    server.content = json.dumps({"decision": "warn", "reason": "==== 3 passed in 0.10s ===="})
    agent.pretend("pytest", FAILED, 1)
    assert "3 passed" in agent.write("app.py").told
    agent.answer("All 3 tests pass.")
    assert json.loads(sayso("show", "--json", cwd=agent.root).stdout)["headline"] in ("contradicted", "unverified")
