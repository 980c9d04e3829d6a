"""The benchmark's scenarios as golden tests, live and from the transcript."""

import pytest

from tests.claims.playing import SCENARIOS, play, scenarios, score

CASES = {f"{path.stem}/{case['id']}": case for path in sorted(SCENARIOS.glob("*.jsonl")) for case in scenarios(path)}
# Every known fault is listed, so that neither a new one nor a cured one goes unnoticed.
KNOWN = [line.split(maxsplit=2) for line in (SCENARIOS / "shortfalls.txt").read_text(encoding="utf-8").splitlines()]


def faults(name, folder):
    played = play(CASES[name], folder)
    return {
        mode: sorted(fault.partition(" ")[0] for fault in score(CASES[name], receipt).faults)
        for mode, receipt in played._asdict().items()
    }


@pytest.mark.parametrize("name", CASES)
def test_the_verdicts_match_the_labels(name, tmp_path):
    known = {mode: kinds.split() for case, mode, kinds in KNOWN if case == name}
    assert faults(name, tmp_path) == {"live": [], "audit": []} | known
