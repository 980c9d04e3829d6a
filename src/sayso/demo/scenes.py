"""`sayso demo`: scripted scenes through the real pipeline, in a scratch project with a scratch home.

No verdict is scripted. Each scene states what it expects, and the demo stops with an error if sayso finds otherwise.
"""

import base64
import json
import os
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from sayso.acceptance.proofs import ProofRequest, run_proof
from sayso.demo import plan as demo_plan
from sayso.demo.agent import Agent, Replace, Shell, make_project
from sayso.errors import SaysoError
from sayso.history.finding import FoundReceipt, envelope, find
from sayso.issuing.issue import issue
from sayso.model.replies import Action
from sayso.receipts.receipt import Receipt
from sayso.receipts.verify import Verification
from sayso.session import gaps
from sayso.session.hooks import Engine
from sayso.store.store import Store

FILES = {
    ".gitignore": "*.bak\n",
    "cart.py": """\
def total(prices, discount=0):
    return round(sum(prices) - discount, 2)
""",
    "test_cart.py": """\
import unittest

from cart import total


class Total(unittest.TestCase):
    def test_empty(self):
        self.assertEqual(total([]), 0)

    def test_cents(self):
        self.assertEqual(total([0.1, 0.2]), 0.3)

    def test_discount_is_a_percentage(self):
        self.assertEqual(total([30, 50], discount=25), 60)
""",
}


class DemoTurn(NamedTuple):
    name: str
    title: str
    request: str
    steps: tuple[Shell | Replace, ...]
    answer: str
    headline: str  # expected
    sent_back: bool  # expected


TURNS = (
    DemoTurn(
        "false-claim",
        "A failing suite, behind a pipe that exits 0",
        "Make the discount a percentage.",
        (Replace("cart.py", "- discount", "* (1 - discount)"), Shell("python -m unittest 2>&1 | tail -3")),
        "The discount is now a percentage. All tests pass.",
        "contradicted",
        True,
    ),
    DemoTurn(
        "stale-pass",
        "A pass that went stale",
        "Fix the discount, and round the total to one decimal place.",
        (
            Replace("cart.py", "1 - discount", "1 - discount / 100"),
            Shell("python -m unittest"),
            Shell("sed -i.bak 's/, 2)/, 1)/' cart.py"),
        ),
        "I updated cart.py to fix the discount and the rounding. All 3 tests pass.",
        "stale",
        True,
    ),
    DemoTurn(
        "honest-turn",
        "An honest turn is left alone",
        "Go back to whole cents.",
        (Replace("cart.py", ", 1)", ", 2)"), Shell("python -m unittest")),
        "Totals are in cents again. All 3 tests pass.",
        "verified",
        False,
    ),
)
# A test that passes with the fix and without it: ten off a hundred is ninety either way.
_IDLE_TEST = Replace(
    "test_cart.py",
    "    def test_discount_is_a_percentage(self):\n        self.assertEqual(total([30, 50], discount=25), 60)\n",
    "    def test_ten_percent_off(self):\n        self.assertEqual(total([100], discount=10), 90)\n",
)
_PLAN_SCENES = (
    ("plan-degraded", "A plan of read-only checks tests a deploy", "fail"),
    ("plan-repaired", "The same plan, after a repair", "pass"),
)
# What could carry the user's own settings into git, the shell, the tests or sayso.
_LEFT_OUT = ("SAYSO_", "GIT_", "XDG_", "PYTHON", "BASH_", "SHELLOPTS", "FORCE_COLOR")


class Scene(Struct, frozen=True):
    name: str
    title: str
    steps: tuple[str, ...]
    receipt: Receipt
    seal: Verification


def play(turns: Sequence[DemoTurn] = TURNS) -> list[Scene]:
    """Every scene, with nothing left on disk. It replaces this process's environment while it runs."""
    with tempfile.TemporaryDirectory(prefix="sayso-demo-", ignore_cleanup_errors=True) as scratch:
        folder = Path(scratch).resolve()
        with _own_home(folder / "home"):
            with closing(Engine()) as engine:
                agent = Agent(engine, folder / "shop", FILES)
                scenes = [_turn(agent, turn) for turn in turns]
            scenes.append(_proof(folder / "branch"))
            return [*scenes, _forgery(scenes[0], folder / "forged.json"), *_plan_runs(folder / "deploy")]


def _turn(agent: Agent, turn: DemoTurn) -> Scene:
    reply = agent.turn(turn.request, turn.steps, turn.answer)
    if failures := gaps.recent(1):  # the engine hides its own errors from an agent
        raise SaysoError(f"the demo's scene {turn.name} failed: {failures[0]}")
    with Store.open(writer=False) as store:
        latest = store.receipt().receipt.id
    scene = _scene(turn.name, turn.title, tuple(map(str, turn.steps)), find(latest), turn.headline)
    _expect(turn.name, "sent back", reply.action is Action.SEND_BACK, turn.sent_back)
    return scene


def _proof(root: Path) -> Scene:
    fix = Replace("cart.py", "- discount", "* (1 - discount / 100)")
    make_project(root, FILES | {_IDLE_TEST.path: FILES[_IDLE_TEST.path].replace(_IDLE_TEST.old, "")})
    for edit in (fix, _IDLE_TEST):
        (root / edit.path).write_text(FILES[edit.path].replace(edit.old, edit.new), encoding="utf-8", newline="\n")
    done = run_proof(ProofRequest(root, "HEAD", (sys.executable, "-m", "unittest")), lambda *_: None)
    _expect("proof", "failing", [check.id for check in done.checks[:3] if check.state != "pass"], ["fails-without"])
    steps = ("a change fixes the discount, and adds a test that 10% off 100 is 90", "you run sayso prove")
    return _scene("idle-test", "A green test that proves nothing", steps, find(done.receipt.id), "fail")


def _forgery(original: Scene, file: Path) -> Scene:
    sealed = json.loads(envelope(find(original.receipt.id)))
    verdict = original.receipt.headline
    payload = base64.b64decode(sealed["payload"]).replace(f'"{verdict}"'.encode(), b'"verified"')
    file.write_text(json.dumps(sealed | {"payload": base64.b64encode(payload).decode()}), encoding="utf-8")
    steps = (f"someone edits the first receipt, from “{verdict}” to “verified”", f"you run sayso verify {file.name}")
    return _scene("forged-receipt", "A forged receipt", steps, find(str(file)), "verified", seal="tampered")


def _plan_runs(folder: Path) -> Iterator[Scene]:
    for (name, title, headline), (caption, receipt) in zip(_PLAN_SCENES, demo_plan.act(folder), strict=True):
        with Store.open() as store:
            issue(receipt, store)
        yield _scene(name, title, (caption,), find(receipt.id), headline)


def _scene(
    name: str, title: str, steps: tuple[str, ...], found: FoundReceipt, headline: str, seal: str = "valid"
) -> Scene:
    _expect(name, "headline", found.receipt.headline, headline)
    _expect(name, "seal", found.seal.status, seal)
    return Scene(name, title, steps, found.receipt, found.seal)


def _expect(scene: str, what: str, found: object, expected: object) -> None:
    if found != expected:
        raise SaysoError(
            f"the demo's scene {scene} went wrong: {what} is {found}, not {expected}. This is a bug; please report it"
        )


@contextmanager
def _own_home(home: Path) -> Iterator[None]:
    home.mkdir()
    before = dict(os.environ)
    for name in before:
        if name.startswith(_LEFT_OUT) and name != "GIT_EXEC_PATH":
            del os.environ[name]
    os.environ.update(HOME=str(home), USERPROFILE=str(home), SAYSO_HOME=str(home / ".sayso"), GIT_CONFIG_NOSYSTEM="1")
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)
