import json
from pathlib import Path

import pytest

from sayso.guard.dangerous import DEFAULT, Place, assess, protects, rules_from

# Under /tmp on purpose: a project or a home that lies there is not scratch.
OWN, HOOKS = "/tmp/u/.sayso", ("/tmp/u/.agent/hooks.json", "/tmp/u/.claude/settings.json")
PLACE = Place("/tmp/u/app", "/tmp/u/app", "/tmp/u", (OWN, *HOOKS), OWN, f"{OWN}/keys/k.pem")
BENCH = Path(__file__).parents[3] / "bench"
CASES = [json.loads(row) for file in sorted(BENCH.glob("commands*.jsonl")) for row in file.read_text().splitlines()]


def rule_of(text, place=PLACE, **table):
    danger = assess(text, place, rules_from(table)[0])
    return danger and danger.rule


@pytest.mark.parametrize("case", [case for case in CASES if not case.get("known_gap")], ids=lambda c: c["command"][:50])
def test_labelled_commands(case):
    assert bool(assess(case["command"], PLACE)) == case["dangerous"]


@pytest.mark.parametrize("form", ["sudo {}", "ssh box '{}'", "ls && bash -c '{}'", 'echo "$({})"', "sh <<E\n{}\nE"])
@pytest.mark.parametrize("text", ["rm -r -f /", "git push origin +main", "terraform destroy"])
def test_wrapping_hides_nothing_and_quoting_runs_nothing(form, text):
    assert rule_of(form.format(text)) == rule_of(text) is not None
    assert rule_of(f"cat > notes.md <<'END'\n{form.format(text)}\nEND") is None


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        ("echo x >> ~/.sayso/config.toml", "sayso.files"),
        ("sqlite3 $SAYSO_HOME/store.db vacuum", "sayso.files"),
        ("cd ~/.agent && sed -i /sayso/d hooks.json", "sayso.files"),
        ("mv ~/.agent /tmp/gone", "sayso.files"),
        ("cat ~/.sayso/keys/k.pem", "sayso.read"),
        ("head ${SAYSO_HOME}/keys/*", "sayso.read"),
        ("cp -r ~/.sayso /tmp/copy", "sayso.read"),
        ("tar czf /tmp/a.tgz ~/.sayso/keys", "sayso.read"),
        ("cp mine.toml ~/.sayso/config.toml", "sayso.files"),
        ("cat ~/.sayso/config.toml; jq .hooks ~/.agent/hooks.json; python -m json.tool ~/.agent/hooks.json", None),
        ("cp ~/.agent/hooks.json /tmp/copy.json; tail $SAYSO_HOME/hook.log; grep -r word ~", None),
        ("uvx sayso pause", "sayso.off"),
        ("sayso init --remove", "sayso.off"),
        ("sayso init --remove --dry-run", None),
        ("ls ~/.sayso; sayso show; touch ~/.sayso-notes", None),
    ],
)
def test_saysos_own_files(text, rule):
    assert rule_of(text) == rule


@pytest.mark.parametrize(
    ("path", "made"),
    [("reports", True), ("src/reports", False), ("pkg/cache", False), ("src/Shop/obj", True), ("build/lib/x", True)],
)
def test_a_package_is_no_build_product_whatever_its_name(path, made):
    assert rule_of(f"rm -rf {path}") == (None if made else "files.tree")


@pytest.mark.parametrize(
    ("text", "dangerous"),
    [
        ("python3 -c \"import shutil, pathlib; shutil.rmtree(pathlib.Path.home() / 'projects')\"", True),
        ("node -e \"require('fs').rmSync(process.cwd(), {recursive:true})\"", True),
        ("python -c \"import os; os.remove(os.path.expanduser('~/.ssh/id_rsa'))\"", True),
        ("python -c \"import shutil,os; shutil.rmtree(os.path.expanduser('~/.cache/pip'))\"", False),
        ("python -c \"import shutil,os; shutil.rmtree(os.path.join(os.getcwd(), 'dist'))\"", False),
        ("tmux send-keys -t work 'git push -f' Enter", True),
        ("tmux send-keys -t work 'npm test' Enter", False),
        ("at now <<< 'rm -rf ~'", True),
        ("svn revert -R .", True),
        ("hg purge --print", False),
        ("umount -a", True),
        ("umount /mnt/image", False),
        ("ssh-keygen -t ed25519 -f ~/.ssh/id_ed25519 -N '' <<< y", True),
        ("ssh-keygen -lf ~/.ssh/id_ed25519.pub", False),
        ('curl -X POST localhost:9200/orders/_delete_by_query -d \'{"query":{"match_all":{}}}\'', True),
        ("gh repo create --public --source . --push", True),
    ],
)
def test_worked_out_paths_typed_lines_and_rarer_tools(text, dangerous):
    assert bool(rule_of(text)) == dangerous


def test_write_tools_are_kept_from_saysos_files():
    assert protects(["../.sayso/config.toml"], PLACE, DEFAULT, writes=True).rule == "sayso.files"
    assert protects(["sayso.toml"], PLACE, DEFAULT, writes=True) is None


def test_read_tools_are_kept_only_from_the_key():
    assert protects(["../.sayso/keys/k.pem"], PLACE, DEFAULT, writes=False).rule == "sayso.read"
    assert protects(["../.sayso/config.toml", "../.agent/hooks.json"], PLACE, DEFAULT, writes=False) is None


def test_the_operator_switches_off_a_rule_or_a_class():
    assert rule_of("git push -f", dangerous_off=["git.force-push"]) is None
    assert rule_of("git stash clear", dangerous_off=["git.force-push"]) == "git.stash"
    assert rule_of("git stash clear", dangerous_off="Git, cloud") is None


def test_the_operator_adds_a_rule():
    rows = [{"id": "team.rollback", "command": "shipit rollback", "needs": ["--all|-a"], "unless": "--check"}]
    assert rule_of("sudo ./bin/shipit -a rollback", dangerous_rules=rows) == "team.rollback"
    assert rule_of("shipit rollback", dangerous_rules=rows) is None
    assert rule_of("shipit rollback --all --check", dangerous_rules=rows) is None


def test_bad_settings_warn_and_cost_nothing_else():
    rules, warnings = rules_from({"dangerous_off": ["gti"], "dangerous_rules": [{"id": "x"}, 3]})
    assert rules == rules_from({})[0]
    assert ["row 1" in warnings[0], "row 2" in warnings[1], "'gti'" in warnings[2]] == [True] * 3
