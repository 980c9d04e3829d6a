import pytest

from sayso.model import events as e
from tests.guard.agent import EACH, FAILED, PASSED, STRICT


def test_phase_and_status_follow_the_work(begin):
    agent, seen = begin(), []
    for step in (
        lambda: None,
        lambda: agent.read("app.py"),
        lambda: agent.write("app.py"),
        lambda: agent.pretend("pytest", PASSED),
        lambda: agent.run("git commit -qam Round"),
        lambda: agent.run("rm cart.py"),
    ):
        step()
        seen.append((agent.state()["phase"], agent.state()["status"]))
    assert seen == [
        ("observe", "needs_evidence"),
        ("execute", "ready_to_execute"),
        ("review", "needs_validation"),
        ("execute", "validated"),
        ("execute", "validated"),
        ("review", "changed_without_validation"),
    ]


@pytest.mark.parametrize(
    ("look", "blocked"),
    [
        (lambda agent: None, "missing_evidence"),
        (lambda agent: agent.read("absent.py"), "missing_evidence"),
        (lambda agent: agent.run("echo app.py"), "missing_evidence"),
        (lambda agent: agent.search("x", "app.py:1:x = 1"), "broad_evidence"),
        (lambda agent: agent.read("cart.py"), "broad_evidence"),
        (lambda agent: agent.run("ls; grep -r x ."), "broad_evidence"),
        (lambda agent: agent.read("app.py"), ""),
        (lambda agent: agent.run("cd .git && head -3 ../app.py"), ""),
        (lambda agent: agent.run("cat *.py"), ""),
    ],
)
@pytest.mark.parametrize(
    "change", [lambda agent: agent.write("app.py"), lambda agent: agent.run("sed -i s/1/2/ app.py")]
)
def test_a_change_needs_evidence_of_its_own_target(begin, look, blocked, change):
    agent = begin(**STRICT)
    look(agent)
    assert change(agent).blocked == blocked


def test_source_in_a_folder_with_a_products_name_is_guarded(begin):
    agent = begin(**STRICT)
    for folder in ("reports", "node_modules"):
        (agent.root / folder).mkdir()
        (agent.root / folder / "view.py").write_text("x = 1\n")
    assert agent.run("sed -i s/1/2/ reports/view.py").blocked == "missing_evidence"
    assert agent.run("rm -rf node_modules").ran


def test_a_mutation_with_no_target_needs_some_evidence_and_is_then_only_recorded(begin):
    agent = begin(**STRICT)
    assert agent.pretend("pip install rich").blocked == "missing_evidence"
    agent.read("app.py")
    assert agent.pretend("pip install rich").ran
    assert [row["reason"] for row in agent.audit("advisory")] == ["unknown_target_mutation"]
    assert agent.state()["pending"] == ["`pip install rich`"]
    agent.pretend("pip show rich", "Name: rich")
    assert agent.state()["pending"] == []


def test_a_failed_command_changed_nothing(begin):
    agent = begin(**EACH)
    agent.read("app.py")
    agent.run("cp absent.py copy.py")
    assert agent.state()["mutations"]["count"] == 0


def test_what_a_script_changes_is_seen_in_the_working_tree(begin):
    agent = begin()
    (agent.root / ".git/codemod.sh").write_text("echo 'y = 3' > cart.py\n")
    agent.run("sh .git/codemod.sh")
    assert agent.state()["pending"] == ["cart.py"]


@pytest.mark.parametrize(
    ("settings", "allowed"),
    [
        (STRICT, 5),
        (STRICT | {"mutation_batch_max": 2}, 2),
        (EACH, 1),
        (STRICT | {"validation_policy": "off"}, 7),
        ({"enforcement_mode": "guarded"}, 7),
        ({"enforcement_mode": "off"}, 7),
    ],
)
def test_how_many_changes_may_wait_for_a_check(begin, settings, allowed):
    agent = begin(**settings)
    assert sum(agent.write(f"new{number}.py").ran for number in range(7)) == allowed
    agent.pretend("pytest", PASSED)
    assert agent.write("last.py").ran


def test_a_run_in_the_background_validates_when_it_ends(begin):
    agent = begin(**EACH)
    agent.write("new.py")
    agent.call(e.Tool.SHELL, "Bash", lambda: e.Result(e.Status.RUNNING), command="pytest")
    call_id = f"call-{next(agent.numbers) - 1}"
    assert agent.write("other.py").blocked == "pending_verification"
    agent.deliver(e.CallUpdated(call_id, e.Result(e.Status.OK, 0, PASSED)))
    assert agent.write("other.py").ran


def test_subagents_do_not_wait_for_each_other_and_leave_no_mode_behind(begin):
    agent = begin(**EACH)
    for agent.name in ("one", "two"):
        assert agent.write(f"{agent.name}.py").ran
    agent.name = ""
    agent.answer("Both are written.")
    assert (agent.state()["mode"], agent.state()["pending"]) == (None, ["one.py", "two.py"])


@pytest.mark.parametrize(
    "probe",
    [lambda agent, word: agent.search(word), lambda agent, word: agent.run(f"grep -rn {word} .  --include=*.py")],
)
def test_an_empty_probe_is_not_repeated_for_ever(begin, probe):
    agent = begin(**STRICT)
    assert [probe(agent, "absent").blocked for _ in range(3)] == ["", "", "low_signal_repeat"]
    assert agent.state()["mode"] == "change_strategy"
    assert probe(agent, "missing").ran
    assert "you can go on" in agent.read("app.py").told
    assert probe(agent, "absent").ran


@pytest.mark.parametrize("command", ["sleep 5; cat server.log", "tsc --noEmit", "./notify.sh"])
def test_waiting_and_quiet_programs_are_no_empty_probes(begin, command):
    agent = begin(**STRICT)
    assert all(agent.pretend(command).ran for _ in range(4))


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("a.py", "python -m py_compile a.py"),
        ("a.sh", "bash -n a.sh"),
        ("a.json", "python -m json.tool a.json"),
        ("a.go", "go test ./..."),
        ("a.rs", "cargo check"),
    ],
)
def test_a_suggested_check_does_clear_the_change(begin, name, command):
    agent = begin(**EACH)
    agent.write(name)
    assert command in agent.write("b.py").reason
    agent.pretend(command)
    assert agent.state()["pending"] == []


def test_declared_checks_are_suggested_first_and_clear_the_change(begin, repo):
    (repo / "sayso.toml").write_text('[checks.unit]\ncommand = ["pytest", "-q"]\n')
    agent = begin(**EACH)
    assert "(try: sayso run unit; pytest)" in agent.write("new.py").told
    assert agent.state()["suggestions"][0] == "sayso run unit"
    agent.pretend("sayso run unit", "pass  unit")
    assert agent.write("other.py").ran


def test_an_alias_puts_an_unknown_tool_under_the_rules(begin):
    aliases = {"Peek": "read", "put": "WRITE", "sh": "exec"}
    agent = begin(**EACH, dangerous_command_action="block", tool_aliases=aliases)

    def use(name, arguments, output="x = 1"):
        return agent.tool(e.Tool.OTHER, name, arguments, output)

    assert use("put", '{"path": "app.py"}').blocked == "missing_evidence"
    use("peek", '{"file": "app.py"}', '{"error": "denied"}')
    assert not use("put", '{"path": "app.py"}').ran
    use("peek", '{"file": "app.py"}')
    assert use("put", '{"path": "app.py"}').ran
    use("sh", '{"cmd": "pytest"}', f'{{"exit_code": 1, "output": "{FAILED}"}}')
    assert agent.state()["touched"] == {"app.py": "failing"}
    assert use("sh", '{"args": ["git", "push", "-f"]}').blocked == "git.force-push"
    assert use("mcp__box__run_command", '{"command": "git push -f"}').blocked == "git.force-push"


def test_a_line_that_cannot_be_parsed_is_recorded_and_blocks_nothing(begin):
    agent = begin(**EACH, dangerous_command_action="block")
    assert agent.pretend("echo 'open ; ((( \x00 \ud800", "syntax error", 2).ran
    assert agent.state()["calls"] == 1
