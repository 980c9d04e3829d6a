import msgspec
import pytest

from sayso.config import private_folder, settings_path
from sayso.issuing.issue import issue
from sayso.model.findings import CheckResult, State
from sayso.receipts.receipt import PlanRun, Receipt
from sayso.receipts.verify import check_seal
from sayso.store.store import Store

EVIDENCE = {"argv": ["tool", "--password", "hunter2"], "output": "TOKEN=hunter2 \udcff", "exit_code": 1}
RECEIPT = Receipt(
    id="a1",
    kind="plan",
    headline="fail",
    claimable=False,
    project="/work/shop",
    checks=(CheckResult("login", State.FAIL, reason="refused password=hunter2", evidence=EVIDENCE),),
    plan=PlanRun("smoke", "r1", "https://ann:hunter2@shop.example", "url", {"headers": {"X-Api-Key": "hunter2"}}),
)


def test_what_is_stored_is_redacted_signed_and_given_back():
    with Store.open() as store:
        issued = issue(RECEIPT, store)
        stored = store.receipt("a1")
    assert b"hunter2" not in msgspec.json.encode(issued)
    assert issued.machine
    assert "the account that the agent runs as" in issued.capture.key_custody
    assert (stored.receipt, check_seal(stored.envelope).status) == (issued, "valid")


@pytest.mark.parametrize("level", ["full", "summary", "hashes"])
def test_the_index_works_at_every_privacy_level(level):
    with Store.open() as store:
        settings_path().write_text(f'privacy = "{level}"')
        issued = issue(RECEIPT, store, label="smoke")
        assert issued.privacy == level
        assert store.latest("plan", "/work/shop", "smoke").receipt == issued
        assert [stored.receipt for stored in store.receipts(project="/work/shop", flagged=True)] == [issued]


def test_with_no_key_the_receipt_is_kept_unsealed():
    (private_folder("keys") / "signing.pem").write_text("damaged")
    with Store.open() as store:
        assert "unsealed" in issue(RECEIPT, store).capture.key_custody
        assert check_seal(store.receipt(None).envelope).status == "unsealed"
