import json

import pytest

from sayso.errors import SaysoError
from sayso.issuing.issue import issue
from sayso.issuing.verification import verify
from sayso.model.events import Prompted, Session
from sayso.receipts.receipt import Capture, Receipt
from sayso.store.retention import collect
from sayso.store.store import Store, store_path


@pytest.fixture
def exported(tmp_path):
    """The file of a receipt over four events, the first of them old, in a session that then went on."""
    with Store.open() as store:
        key = store.session_key(Session("host", "s-1"))
        count, link = store.append(key, [Prompted("old", at=1.0), *map(Prompted, "abc")])
        fields = {"host": "host", "session": "s-1", "capture": Capture("live", "", count, link)}
        issue(Receipt(id="a1b2", kind="turn", headline="\x1b]0;x\x07", claimable=False, **fields), store)
        store.append(key, [Prompted("later")])
        (file := tmp_path / "receipt.json").write_bytes(store.envelope("a1b2"))
    return file


def test_a_receipt_verifies_by_file_id_or_session(exported):
    for name in (exported, str(exported), "a1", "s-1"):
        result = verify(name)
        assert (result.status, result.chain, result.receipt.id) == ("valid", "whole", "a1b2")


@pytest.mark.parametrize("after_gc", [False, True])
@pytest.mark.parametrize(
    ("statements", "fault"),
    [
        (["UPDATE events SET body = (SELECT body FROM events WHERE number = 2) WHERE number = 3"], "3 was edited"),
        (["UPDATE events SET digest = x'00', body = NULL WHERE number = 3"], "3 was removed"),
        (["UPDATE events SET (digest, body) = (SELECT digest, body FROM events WHERE number = 2)"], "replaced"),
        (["DELETE FROM events WHERE number = 1"], "1 was removed"),
        (["DELETE FROM events WHERE number > 3", "UPDATE sessions SET count = 3"], "4 was removed"),
        (
            ["UPDATE events SET number = number - 5 WHERE number IN (2, 3)", "UPDATE events SET number = abs(number)"],
            "reordered",
        ),
        (["DELETE FROM sessions"], "session was removed"),
    ],
)
def test_a_changed_record_fails(exported, statements, fault, after_gc):
    with Store.open() as store:
        if after_gc:
            assert collect(store, older_than=3600, max_bytes=None).events == 1
        assert verify(exported).chain == "whole"
        for statement in statements:
            store.rows(statement)
    result = verify(exported)
    assert (result.status, result.chain, result.exit_code) == ("tampered", "broken", 1)
    assert fault in result.chain_reason


@pytest.mark.parametrize("content", [b"", b"not a database" * 100], ids=["empty", "corrupt"])
def test_without_its_store_the_seal_alone_is_checked(exported, content):
    store_path().write_bytes(content)
    result = verify(exported)
    assert (result.status, result.chain) == ("valid", "not-checked")


@pytest.mark.parametrize("name", ["", "ffff", "missing.json", ".", "a\0b.json"])
def test_what_cannot_be_found_is_an_error(exported, name):
    with pytest.raises(SaysoError):
        verify(name)


def test_the_command_always_says_what_a_seal_does_not(exported, sayso):
    valid = sayso("verify", exported)
    assert (valid.returncode, valid.stdout.split(":")[0]) == (0, "valid")
    assert "can forge a receipt" in valid.stdout
    assert "\x1b" not in valid.stdout
    exported.write_text(exported.read_text().replace('"payload":"e', '"payload":"f'))
    tampered = sayso("verify", exported, "--json")
    report = json.loads(tampered.stdout)
    assert (tampered.returncode, report["status"], report["receipt"]) == (1, "tampered", None)
    assert report["does_not_prove"]
