"""Payloads past a limit are cut or refused, under a cap on memory, and the receipt says so."""

import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sayso.hook import oversize
from sayso.issuing.verification import verify
from sayso.model.events import CallEnded, CallStarted
from sayso.model.text import CUT
from sayso.store.redact import MESSAGE_LIMIT, OUTPUT_LIMIT
from tests.hook.rig import CLAIM, PASSING

FAILING = "==== 1 failed, 6 passed in 0.10s ===="


@pytest.fixture
def agent(agent):
    agent.argv = ["prlimit", f"--as={512 << 20}", *agent.argv]
    return agent


@pytest.mark.parametrize(
    ("output", "says"),
    [
        (lambda: "[%s0]" % ('"x",' * (10 << 20)), "over the limit of 32 MB"),
        (lambda: "[" * 1_000_000 + "]" * 1_000_000, "nested too deeply"),
        (lambda: '"cut off', "could not be read"),
    ],
    ids=["large", "deep", "broken"],
)
def test_a_payload_past_a_limit_is_refused_under_a_memory_cap(agent, output, says):
    agent.prompt()
    agent.run_tests()
    assert agent.send(agent.hooks_of("pytest", "OUTPUT")[1].replace('"OUTPUT"', output())) == {}
    assert agent.verdict() == "unchecked"
    assert says in agent.gaps()[0]


@pytest.mark.parametrize(
    ("megabytes", "summary", "verdict"),
    [(3, FAILING, "contradicted"), (25, FAILING, "contradicted"), (50, PASSING, "verified")],
    ids=["to the worker", "in-process", "shortened as it is read"],
)
def test_long_output_is_cut_with_a_notice_and_judged_by_its_end(agent, megabytes, summary, verdict):
    line = 'a "line" of a log\n'
    agent.prompt()
    agent.shell("pytest | cat", "the start\n" + line * ((megabytes << 20) // len(line)) + summary)
    assert (agent.verdict(), agent.gaps()) == (verdict, [])
    assert "cut" in [notice.kind for notice in agent.receipt().notices]
    (kept,) = (event.result.output for event in agent.events() if isinstance(event, CallEnded))
    assert (kept.startswith("the start"), kept.endswith(summary), kept.count(CUT)) == (True, True, 1)
    assert len(kept) < sum(OUTPUT_LIMIT) + 100


@pytest.mark.parametrize("size", [1_000_000, 1 << 20])
def test_a_long_message_is_judged_at_both_ends_with_a_notice(agent, size):
    agent.prompt()
    agent.shell("pytest | cat", FAILING)
    opening, closing = "I pushed the branch.\n\n", f"\n\n{CLAIM}"
    middle = ("The cart holds items.\n\n" * (size // 20))[: size - len(opening + closing)]
    assert agent.stop(opening + middle + closing)["decision"] == "block"
    receipt = agent.receipt()
    assert [claim.kind for claim in receipt.claims] == ["git", "tests"]
    assert (receipt.message[slice(*receipt.claims[1].span)], receipt.headline) == (CLAIM[:-1], "contradicted")
    assert "cut" in [notice.kind for notice in receipt.notices]
    assert len(receipt.message) < sum(MESSAGE_LIMIT) + 100
    assert verify(receipt.id).status == "valid"


@pytest.mark.parametrize("command", ["$(" * 100_000, "a | " * 500_000], ids=["deep", "long"])
def test_a_command_past_a_limit_is_still_recorded(agent, command):
    agent.shell(command, name="one")
    assert (agent.calls(), agent.gaps()) == ({"one": 1}, [])
    assert all(len(event.call.command) < 300_000 for event in agent.events() if isinstance(event, CallStarted))


TEXTS = st.lists(st.text('a"\\\n\x01é漢😀', max_size=3) | st.sampled_from(["\\" * 90, "漢" * 50, "\n" * 70])).map(
    "".join
)


@settings(max_examples=200)
@given(texts=st.lists(TEXTS, max_size=3), escaped=st.booleans(), read=st.integers(0, 99))
def test_shortening_leaves_json_with_both_ends_of_every_string(monkeypatch, texts, escaped, read):
    monkeypatch.setattr(oversize, "BLOCK", 32)
    payload = json.dumps(texts, ensure_ascii=escaped).encode()
    kept = json.loads(oversize.shortened(payload[:read], io.BytesIO(payload[read:]).read, len(payload) + 1000))
    for whole, short in zip(texts, kept, strict=True):
        start, joint, end = short.partition(f" {CUT} text here] ")
        # A cut may part the two halves of an escaped emoji.
        assert (whole.startswith(start[:-1]) and whole.endswith(end[1:])) if joint else short == whole
        assert len(short) < 400
