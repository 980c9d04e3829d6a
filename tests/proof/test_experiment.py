"""Whole proofs. Most use a shell script that prints TAP, which starts far faster than an interpreter."""

import os
import signal
import subprocess
import sys
import time

import pytest

from sayso.errors import SaysoError
from sayso.receipts.envelope import from_base64, read_envelope
from sayso.store.store import Store

RUN = """\
. ./shop.sh
is() { n=$((n + 1)); if [ "$2" = "$3" ]; then echo "ok $n - $1"; else echo "not ok $n - $1"; bad=1; fi; }
for file in ${*:-tests/*.sh}; do . ./$file; done
echo "1..$n"; exit $bad
"""
CODE = "total() { echo $(($1 + $2)); }\n\n\n\noff() { echo $(($1 - $2)); }\n"
FIXED = CODE.replace("$1 - $2", "$1 * (100 - $2) / 100")
OLD, NEW = "is total $(total 1 2) 3\n", "is off $(off 200 10) 180\n"
BASE = {"tests/run": RUN, "shop.sh": CODE, "tests/a.sh": OLD}
FIX = {"shop.sh": FIXED, "tests/a.sh": OLD + NEW}
TAP = "sh tests/run"
FLAKY = "echo >> ~/runs; is chance $(($(wc -l < ~/runs) % 2)) 1\n"
BENT = {"shop.sh": FIXED.replace("$1 + $2", "$2")}


@pytest.mark.parametrize(
    ("base", "change", "states", "code", "told"),
    [
        ({}, FIX, "pass pass pass", 0, "1 new test fails without the change: off"),
        ({}, FIX | {"tests/a.sh": OLD + "is off $(off 100 10) 90\n"}, "pass fail pass", 1, "passes without the change"),
        ({}, BENT | {"tests/a.sh": OLD.replace(") 3", ") 2") + NEW}, "pass pass fail", 1, "skips or deletes it"),
        ({}, BENT | {"tests/a.sh": None, "tests/b.sh": NEW}, "pass pass fail", 1, "no longer passes: total"),
        ({}, FIX | BENT, "fail pass fail", 1, "1 test fails on this code, and not on HEAD: total"),
        ({"tests/b.sh": "is mail no yes\n"}, FIX, "pass pass pass", 0, "mail failed on HEAD too"),
        ({"tests/b.sh": NEW}, {"shop.sh": FIXED}, "pass pass pass", 0, "1 old test fails without the change: off"),
        (
            {"tests/b.sh": NEW},
            {"shop.sh": FIXED, "tests/c.sh": NEW.replace("is off", "is cut")},
            "pass pass pass",
            0,
            "2 tests fail without",
        ),
        ({}, {"shop.sh": FIXED}, "pass not-run pass", 2, "not proven: no test is new or changed"),
        ({}, {"shop.sh": FIXED, "tests/a.sh": f"# sums\n{OLD}"}, "pass not-run pass", 2, "no test is new or changed"),
        ({}, FIX | {"tests/a.sh": OLD + FLAKY}, "pass not-run pass", 2, "chance is flaky"),
        ({"tests/b.sh": FLAKY}, FIX, "pass pass pass", 0, "flaky, and not counted: chance"),
        ({}, {"other.sh": "x=1\n", "tests/b.sh": OLD}, "not-run not-run not-run", 2, "other.sh is broken in the copy"),
        ({}, {"shop.sh": FIXED, "tests/more/b.sh": NEW}, "pass not-run pass", 2, "does not read tests/more/b.sh"),
        ({}, {"shop.d.ts": "type A = 1", "docs/conf.py": "a = 1"}, "pass not-run pass", 2, "no test is new"),
        ({"shop.sh": "((("}, {"shop.sh": "(((("}, "not-run not-run not-run", 2, "tests of HEAD do not run there"),
        ({}, {"shop.sh": "((("}, "fail not-run fail", 1, "the command exits 2"),
        ({}, {}, "not-run not-run not-run", 2, "nothing differs from HEAD"),
    ],
)
def test_each_kind_of_change_gets_its_answer(shop, base, change, states, code, told):
    proof = shop.commit(BASE | base).write(change).prove(TAP)
    assert (proof.states, proof.exit_code) == (states, code), proof
    assert told in repr(proof)


def test_each_hunk_is_taken_back_and_one_that_goes_unnoticed_only_informs(shop):
    shop.commit(BASE).write(FIX | {"shop.sh": FIXED.replace("$1 + $2", "$2 + $1") + "\n\n\n# The end\n"})
    proof = shop.prove(TAP, budget=60)
    assert (proof.exit_code, proof.done.receipt.headline, proof.hunks.state) == (0, "pass", "fail")
    assert proof.hunks.evidence == {"noticed": 1, "unnoticed": ["shop.sh:1"]}
    assert "2 hunks not reached" in shop.prove(TAP, budget=0).hunks.reason


def test_with_no_names_in_the_output_it_goes_by_the_exit_code_and_says_so(shop):
    proof = shop.commit(BASE).write(FIX).prove(f"sh -c '{TAP} > /dev/null'")
    assert proof.states == "pass pass pass"
    assert all("exit code" in check.reason for check in proof.done.checks[:3])


def test_a_command_may_name_a_test_file_that_the_base_lacks(shop):
    shop.commit(BASE).write(BENT | {"tests/a.sh": OLD.replace(") 3", ") 2"), "tests/b.sh": NEW})
    assert shop.prove("sh -e tests/run tests/a.sh tests/b.sh").before.evidence["broken"] == ["total"]


def test_results_on_the_base_are_kept_by_tree_and_command(shop, home):
    shop.commit(BASE | {"tests/log.sh": "echo $(off 200 10) $n >> ~/log\n"}).write(FIX)

    def runs_of_the_base(command):
        (home / "log").write_text("")
        assert shop.prove(command).exit_code == 0
        return (home / "log").read_text().count("190 1\n")

    assert [runs_of_the_base(command) for command in (TAP, TAP, f"env {TAP}")] == [2, 0, 2]


def test_a_kept_failure_that_has_since_gone_away_proves_nothing(shop, home):
    shop.commit(BASE | {"tests/b.sh": "is mail $(cat ~/server) up\n"}).write({"shop.sh": FIXED})
    for server in ("down", "up"):
        (home / "server").write_text(server)
        assert shop.prove(TAP).states == "pass not-run pass"


def test_a_run_writes_through_no_link_and_leaves_nothing_for_the_next(shop):
    vandal = (
        'is fresh "$(cat left data.txt 2>&-)" kept; is packages $(readlink node_modules/bin) dep\n'
        "touch left node_modules/cache inner/made; echo x > data.txt; git add -A; git commit -qm x; git tag -f v1\n"
    )
    shop.commit(BASE | {"tests/b.sh": vandal.replace("git add -A; ", ""), "data.txt": "kept", ".gitignore": "built/\n"})
    shop.write(FIX | {"../packages/dep": "1", "built/x": ""})
    (shop.root / "node_modules").symlink_to(shop.root.parent / "packages")
    (shop.root / "node_modules/bin").symlink_to("dep")
    (shop.root / "inner").symlink_to(shop.root / "built")
    proof = shop.prove(TAP)
    assert (proof.states, proof.now.evidence["passed"]) == ("pass pass pass", 4), proof


def test_a_run_that_reads_the_users_folder_gets_no_verdict(shop):
    shop.commit(BASE | {"tests/run": RUN.replace("./shop.sh", f"{shop.root}/shop.sh")}).write(FIX)
    assert shop.prove(TAP).states == "not-run not-run not-run"


def test_a_package_that_runs_from_its_build_is_not_said_to_have_useless_tests(shop):
    files = {
        "a/package.json": "{}",
        "a/a.sh": "a=1\n",
        "b/package.json": "{}",
        "b/b.sh": "b=1\n",
        ".gitignore": "built",
    }
    shop.commit(BASE | files | {"shop.sh": f"{CODE}. a/a.sh; . ./built\n"})
    shop.write({"a/a.sh": "a=2\n", "b/b.sh": "b=2\n", "built": "b=2\n", "tests/b.sh": "is b $b 2\n"})
    assert "b/b.sh is broken" in shop.prove(TAP).without.reason


def test_a_program_beside_the_project_is_found_from_the_copy_and_the_receipt_is_shown_as_a_pass(shop, sayso):
    shop.commit(BASE).write(FIX | {"../run": RUN}).prove("sh ../run")
    shown = sayso("show", cwd=shop.root).stdout
    assert "PASS" in shown.splitlines()[0] and "may be claimed" not in shown
    assert "off: passed now, failed without the change" in shown


def test_a_run_is_bounded(shop):
    proof = shop.commit(BASE).write(FIX).prove("sleep 60", timeout=0.1)
    assert (proof.exit_code, "--timeout" in proof.now.reason) == (2, True)


@pytest.mark.parametrize(
    ("given", "told"), [({"base": "nowhere"}, "nowhere is no commit"), ({"command": "no-such-program"}, "be started")]
)
def test_bad_input_gets_a_clear_error(shop, given, told):
    with pytest.raises(SaysoError, match=told):
        shop.commit(BASE).write(FIX).prove(**{"command": TAP} | given)


def test_the_base_is_the_fork_and_the_command_the_declared_check(shop, git):
    shop.commit(BASE | {"sayso.toml": '[checks.a]\ncommand = ["true"]\n[checks.test]\ncommand = ["sh", "tests/run"]\n'})
    fork = git(shop.root, "rev-parse", "HEAD^{tree}")
    shop.commit({"shop.sh": "broken on main"}).run("git checkout -qb fix HEAD~1")
    proof = shop.commit(FIX).prove(base="", folder="tests")
    assert (proof.states, proof.now.evidence["base"], proof.now.evidence["command"]) == ("pass pass pass", "main", TAP)
    with Store.open() as store:
        statement = from_base64(read_envelope(store.envelope()).payload).decode()
    subjects = statement[: statement.index("predicateType")]
    assert fork in subjects and git(shop.root, "rev-parse", "HEAD^{tree}") in subjects


PYTHON = {"src/shop/__init__.py": "def off(price, percent):\n    return price - percent\n", ".gitignore": ".venv\n"}
SUITE = "import unittest\nfrom shop import off\nclass T(unittest.TestCase):\n    def test_zero(self): off(0, 0)\n"
FINDER = """\
import sys, importlib.util
MAPPING = {{"shop": "{root}/src/shop/__init__.py"}}
class Finder:
    @staticmethod
    def find_spec(name, path=None, target=None):
        return importlib.util.spec_from_file_location(name, MAPPING[name]) if name in MAPPING else None
sys.meta_path.append(Finder)
"""


@pytest.mark.parametrize("line", ["{root}/src", "import __editable___shop_finder"])
def test_an_editable_install_runs_the_copy_and_each_new_test_is_told_apart(shop, line):
    shop.commit(PYTHON | {"test_a.py": SUITE}).run(f"{sys.executable} -m venv --without-pip .venv")
    site = next(shop.root.glob(".venv/lib/*/site-packages"))
    (site / "shop.pth").write_text(line.format(root=shop.root))
    (site / "__editable___shop_finder.py").write_text(FINDER.format(root=shop.root))
    more = (
        "    def test_off(self):\n        self.assertEqual(off(200, 10), 180)\n    def test_idle(self):\n        pass\n"
    )
    fixed = "def off(price, percent):\n    return price * (100 - percent) / 100\ndef tax(): ...\n"
    shop.write({"src/shop/__init__.py": fixed, "test_a.py": SUITE + more})
    proof = shop.write({"test_b.py": SUITE.replace("import off", "import off, tax").replace("zero", "tax")}).prove(
        ".venv/bin/python -m unittest"
    )
    assert proof.states == "pass pass pass", proof
    assert {each["name"]: (each["kind"], each.get("cause")) for each in proof.without.evidence["tests"]} == {
        "test_a.T::test_off": ("new", "assertion"),
        "test_a.T::test_idle": ("new", None),
        "test_b.T::test_tax": ("new", "missing"),
    }


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_proof_that_is_stopped_harms_nothing_and_its_copy_does_not_stay(
    shop, home, tmp_path_factory, sayso, monkeypatch, request, how
):
    monkeypatch.setenv("TMPDIR", str(scratch := tmp_path_factory.mktemp("scratch")))
    before = shop.commit(BASE).write(FIX).everything()
    argv = [sys.executable, "-m", "sayso", "prove", "--", "sh", "-c", "echo $$ > ~/new; mv ~/new ~/pid; exec sleep 60"]
    ignored = signal.signal(signal.SIGINT, signal.default_int_handler)  # a suite in the background would hand that on
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, ignored))
    with subprocess.Popen(argv, cwd=shop.root, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as proof:
        while not (home / "pid").exists() and proof.poll() is None:
            time.sleep(0.02)
        proof.send_signal(how)
        said = proof.communicate(timeout=50)[1]
    if how == signal.SIGKILL:
        os.kill(int((home / "pid").read_text()), how)
        assert "pass  fails-without" in sayso("prove", "--budget", "9", "--", *TAP.split(), cwd=shop.root).stdout
    else:
        assert (proof.returncode, "interrupted" in said) == (2, True)
    assert (shop.everything(), list(scratch.iterdir())) == (before, [])
