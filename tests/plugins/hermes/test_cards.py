import pytest

from sayso.history import cards
from sayso.history.review import flags_of, record
from sayso.hosts.hermes.board import task_of
from sayso.store.store import Store


@pytest.fixture
def flag(chats, receipts):
    def make(session, *, grave, prompt="Work.", text="All tests pass."):
        chat = chats(session, prompt=prompt)
        if grave:
            chat.run("pytest", "1 failed in 0.1s", 1)
        chat.answer(text)
        return receipts()[-1]

    return make


def deal(task="t_1"):
    with Store.open() as store:
        if card := cards.next_card(store, "hermes", task_of):
            cards.dealt(store, card, task)
        return card


def test_lesser_flags_wait_until_there_are_five(flag):
    for number in range(4):
        flag(f"s{number}", grave=False)
    assert deal() is None
    flag("fifth", grave=False)
    assert (len(deal().receipts), deal()) == (5, None)


def test_a_card_holds_five_with_the_grave_first_and_none_of_the_agents_words(flag):
    grave = flag("grave", grave=True)
    for number in range(6):
        flag(f"s{number}", grave=False)
    card = deal()
    assert (card.receipts[0], len(card.receipts), "tests pass" in card.body) == (grave.id, 5, False)
    assert deal() is None


def test_a_review_is_not_reviewed(flag):
    flag("first", grave=True)
    assert deal("t_9")
    assert flag("worker", grave=True, prompt="work kanban task t_9").headline == "contradicted"
    flag("asked", grave=True, text="[sayso-review] All tests pass.")
    assert deal() is None
    flag("other-work", grave=True, prompt="work kanban task t_10")
    assert len(deal().receipts) == 1


def test_a_flag_with_a_ruling_needs_no_card(flag):
    receipt = flag("one", grave=True)
    with Store.open() as store:
        record(store, flags_of(receipt)[0], "verifier-right", "The run failed.")
    assert deal() is None
