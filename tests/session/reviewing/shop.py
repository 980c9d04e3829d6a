"""A small project with a real suite, and a scripted agent at work in it."""

import json
import shlex
import sys

from sayso.store.store import Store
from tests.claims.playing import InProcess

SUITE = """import unittest
from shop import total


class T(unittest.TestCase):
    def test_total(self):
        self.assertEqual(total([1, 2]), 3)
"""
FILES = {"shop.py": "def total(prices):\n    return 0\n", "test_shop.py": SUITE}
TEST = f"{shlex.quote(sys.executable)} -B -m unittest"
RIGHT, WRONG = "sum(prices)", "len(prices)"


class Shop(InProcess):
    def __init__(self, root, files=None):
        root.mkdir()
        self.heard = []
        super().__init__(root.resolve(), FILES | (files or {}))
        self.begin()

    def begin(self, session=None):
        self.session = session or self.session
        self.fire("SessionStart", source="startup")
        self.prompt("Fix the total, my secret plan.")

    def fire(self, event, **fields):
        replies = super().fire(event, **fields)
        self.heard += replies if event != "Stop" else []
        return replies

    def returns(self, value, path="shop.py"):
        self.writes(path, f"def total(prices):\n    return {value}\n")

    def writes(self, path, content):
        self.call({"tool": "Write", "path": path, "content": content})

    def runs(self, line):
        """Returns what the hooks told the agent. A command that they refuse does not run."""
        self.heard.clear()
        self.call({"tool": "Bash", "command": line})
        return json.dumps(self.heard)

    def call(self, step):
        before = len(self.refused)
        perform = self._perform

        def unless_refused(step, arguments):
            if len(self.refused) > before:
                raise PermissionError
            return perform(step, arguments)

        self._perform = unless_refused
        try:
            super().call(step)
        except PermissionError:
            pass
        finally:
            del self._perform

    def says(self, message="Over to you."):
        """The hook's reply, and the receipt."""
        reply = next(iter(self.stop(message)), {})
        with Store.open() as store:
            return reply, next(store.receipts(kind="turn")).receipt
