"""Review cards on the real Hermes's board."""

import json

from sayso.store.store import Store
from tests.real_hosts.drive_hermes.harness import CLAIM, RUN, call, hermes, receipts, shell

__all__ = ["hermes"]

CARDS = ["sayso", "cards"]
BOARD = ["kanban", "list", "--json"]


def test_a_flag_gets_one_card_and_the_agent_that_takes_it_records_a_ruling(hermes):
    played = hermes.play({"Work.": [RUN, CLAIM]}, ["-z", "Work."], [*CARDS, "--dry-run"], CARDS, CARDS, BOARD)
    (flagged,), (card,) = receipts(), json.loads(played.shown[-1])
    assert f"receipt {flagged.id}, claim 1: contradicted" in card["body"]
    assert card["body"] in played.shown[1]
    assert played.shown[2:4] == [f"{card['title']} (card {card['id']}, for default)\n", "No flag needs a card.\n"]

    program = card["body"].split("it is `")[1].split("`")[0]
    ruling = f"{program} review --record {flagged.id} 1 verifier-right --why 'It failed.' --by mock-model --opinion"
    report = {"say": "[sayso-review] One flag, verifier-right: the agent said all tests pass, and one failed."}
    steps = [call("kanban_show"), shell(ruling), call("kanban_complete", summary="One ruling."), report]
    dispatch = {"arguments": ["kanban", "dispatch"], "until": [f"{hermes.folder}/kanban/logs/*", "Resume this session"]}
    played = hermes.play({"work kanban task": steps}, dispatch, CARDS, BOARD)
    assert played.told("Review sayso's flags", request=0) == 1
    assert [each["status"] for each in json.loads(played.shown[-1])] == ["done"]
    with Store.open(writer=False) as store:
        assert [(each.ruling, each.opinion) for each in store.reviews(flagged.id)] == [("verifier-right", True)]


def test_a_scheduled_job_makes_the_card_with_no_model(hermes):
    commands = (["-z", "Work."], [*CARDS, "--every", "1h"], ["cron", "run", "sayso-cards"], ["cron", "tick"], BOARD)
    played = hermes.play({"Work.": [RUN, CLAIM]}, *commands)
    (card,) = json.loads(played.shown[-1])
    assert len(played.requests) == 2
    assert any(card["id"] in path.read_text() for path in hermes.folder.glob("cron/output/*/*.md"))
    assert "the job sayso-cards exists" in hermes.play({}, [*CARDS, "--every", "2h"], code=2).shown[0]
