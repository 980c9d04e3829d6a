"""Each folder of `formats/` is what some version wrote. Add one when a format grows; never write one again."""

import shutil
from pathlib import Path

import pytest

from sayso.config import private_folder
from sayso.engine.verification import verify
from sayso.model.events import Answered, Gap, Prompted
from sayso.store.store import Store, store_path


@pytest.mark.parametrize("folder", sorted((Path(__file__).parent / "formats").iterdir()), ids=lambda path: path.name)
def test_what_any_version_wrote_still_opens_and_verifies(folder):
    private_folder()
    shutil.copyfile(folder / "store.db", store_path())
    with Store.open() as store:
        key, _ = store.find_session("s-1")
        events = list(store.events(key))
        assert [event.reason for event in events if isinstance(event, Gap)] == [
            "an old event was dropped by `sayso gc`",
            "a hook failed",
        ]
        assert [event.text for event in events if isinstance(event, Answered)] == ["All 7 tests pass."]
        assert [stored.receipt.headline for stored in store.receipts()] == ["pass", "stale"]
        assert [review.ruling for review in store.reviews()] == ["verifier-right"]
        store.append(key, [Prompted("and it can be added to")])
    turn, plan = (verify(folder / name, key=folder / "signer.pub") for name in ("turn.json", "plan.json"))
    assert (turn.status, turn.chain, plan.status) == ("valid", "whole", "valid")
