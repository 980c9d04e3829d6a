"""Plays scripted turns as `make bench` does, but hands each payload to the engine in this process."""

import json
from pathlib import Path
from typing import NamedTuple

import msgspec

from bench.measure.player import Player
from bench.measure.tally import Label, Tally
from sayso.auditing.transcripts import turns
from sayso.receipts.receipt import Receipt
from sayso.session.hooks import Engine
from sayso.store.store import Store

SCENARIOS = Path(__file__).parents[2] / "bench/scenarios"


class InProcess(Player):
    def __init__(self, root, files):
        super().__init__(root, files)
        self.engine = Engine()

    def fire(self, event, **fields):
        payload = {
            "session_id": self.session,
            "transcript_path": str(self.transcript),
            "cwd": str(self.repo),
            "hook_event_name": event,
            **fields,
        }
        reply = self.engine.respond("claude-code", json.dumps(payload).encode(), {"CLAUDE_PROJECT_DIR": str(self.repo)})
        return [json.loads(reply)] if reply.strip() else []


class Played(NamedTuple):
    live: Receipt
    audit: Receipt


def play(scenario, folder):
    player = InProcess(Path(folder).resolve(), scenario["files"])
    player.play(scenario)
    player.engine.close()
    assert not player.refused
    store = Store.open()
    try:
        live = store.receipt().receipt
    finally:
        store.close()
    assert live.session == player.session
    return Played(live, list(turns(player.transcript))[-1])


def scenarios(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line.strip()]


def score(scenario, receipt, tally=None):
    message, tally = scenario["message"].strip(), tally or Tally()
    labels = [
        Label((start := message.index(each["quote"]), start + len(each["quote"])), frozenset(each["verdict"]))
        for each in scenario["expect"]
    ]
    assert receipt.message == message
    tally.add(scenario["id"], message, labels, msgspec.to_builtins(receipt.claims), receipt.sent_back)
    return tally
