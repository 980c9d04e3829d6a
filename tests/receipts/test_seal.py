import base64
import hashlib
import json

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import load_pem_public_key
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace
from securesystemslib.dsse import Envelope
from securesystemslib.signer import SSlibKey

from sayso.config import home
from sayso.model.findings import CheckResult, State
from sayso.receipts.envelope import MAX_BYTES, PAYLOAD_TYPE, open_envelope, seal, signed_bytes
from sayso.receipts.keys import SigningKey, signing_key, trust
from sayso.receipts.receipt import Receipt
from sayso.receipts.verify import check_seal

RECEIPT = Receipt(id="a1", kind="turn", headline="stale", claimable=False, message="All 7 tests pass. é")
STRANGER = SigningKey(Ed25519PrivateKey.from_private_bytes(bytes(32)))


def statement(envelope):
    return json.loads(base64.b64decode(json.loads(envelope)["payload"]))


def edited(envelope, **fields):
    return json.dumps(json.loads(envelope) | fields).encode()


def forged(envelope):
    payload = json.dumps(statement(envelope)).replace("stale", "verified").encode()
    return edited(envelope, payload=base64.b64encode(payload).decode())


def test_an_independent_reader_verifies_the_envelope():
    key = signing_key()
    public = SSlibKey.from_crypto(load_pem_public_key(key.public_pem.encode()))
    assert list(Envelope.from_dict(json.loads(seal(RECEIPT, key))).verify([public], 1)) == [key.keyid]


def test_the_subject_is_the_tree_or_else_the_message():
    plain = statement(seal(RECEIPT, None))
    assert plain["_type"] == "https://in-toto.io/Statement/v1"
    assert plain["subject"][0]["digest"] == {"sha256": hashlib.sha256(RECEIPT.message.encode()).hexdigest()}
    assert statement(seal(replace(RECEIPT, tree="f" * 40), None))["subject"][0]["digest"] == {"gitTree": "f" * 40}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_envelope_stays_valid_however_it_is_saved(encoding):
    saved = json.dumps(json.loads(seal(RECEIPT, signing_key())), indent=2).replace("\n", "\r\n").encode(encoding)
    result = check_seal(saved)
    assert (result.status, result.exit_code, result.receipt, open_envelope(saved)) == ("valid", 0, RECEIPT, RECEIPT)


@pytest.mark.parametrize("own", [True, False])
def test_an_edit_is_tampering_whoever_signed(own):
    envelope = seal(RECEIPT, signing_key() if own else STRANGER)
    for changed in (forged(envelope), edited(envelope, payloadType="text/plain"), edited(envelope, payload="!")):
        result = check_seal(changed)
        assert (result.status, result.exit_code) == ("tampered", 1)


@pytest.mark.parametrize("signatures", [[], None, [{"keyid": "a", "sig": ""}]])
def test_a_receipt_stripped_of_its_signature_is_unsealed(signatures):
    result = check_seal(edited(seal(RECEIPT, signing_key()), signatures=signatures))
    assert (result.status, result.exit_code, result.receipt) == ("unsealed", 2, RECEIPT)


def test_a_strangers_seal_counts_only_once_given_or_trusted(tmp_path):
    envelope, public = seal(RECEIPT, STRANGER), tmp_path / "stranger.pub"
    public.write_text(STRANGER.public_pem)
    result = check_seal(envelope)
    assert (result.status, result.exit_code, result.keyid) == ("needs-key", 2, STRANGER.keyid)
    assert not home().exists()
    assert check_seal(envelope, public).status == "valid"
    assert check_seal(seal(RECEIPT, signing_key()), public).status == "tampered"
    trust(STRANGER.public)
    assert check_seal(envelope).status == "valid"


@pytest.mark.parametrize("dropped", ["", "publicKey"])
def test_a_stranger_cannot_borrow_this_machines_key_id(dropped):
    envelope = seal(RECEIPT, STRANGER)
    signature = json.loads(envelope)["signatures"][0] | {"keyid": signing_key().keyid}
    signature.pop(dropped, None)
    assert check_seal(edited(envelope, signatures=[signature])).status == "tampered"


def test_another_statement_by_the_same_key_is_no_receipt():
    envelope = seal(RECEIPT, key := signing_key())
    payload = json.dumps(statement(envelope) | {"predicateType": "urn:other"}).encode()
    signature = {"keyid": key.keyid, "sig": base64.b64encode(key.sign(signed_bytes(PAYLOAD_TYPE, payload))).decode()}
    result = check_seal(edited(envelope, payload=base64.b64encode(payload).decode(), signatures=[signature]))
    assert (result.status, result.receipt) == ("unsealed", None)


@pytest.mark.parametrize(
    "data",
    [b"", b"\xff\xfe\x00", b"[]", b'{"id": "a1"}', b'{"x":' + b"[" * 200_000, b" " * (MAX_BYTES + 1)],
    ids=["empty", "binary", "list", "bare receipt", "deep", "huge"],
)
def test_what_is_no_envelope_is_unsealed(data):
    assert check_seal(data).status == "unsealed"


def test_evidence_nested_past_the_limit_is_refused():
    def nested(depth):
        check = CheckResult("c", State.PASS, evidence={"a": json.loads("[" * depth + "]" * depth)})
        return seal(replace(RECEIPT, checks=(check,)), signing_key())

    assert check_seal(nested(90)).status == "valid"
    assert "nested over 100 deep" in check_seal(nested(110)).reason


@given(place=st.floats(0, 1, exclude_max=True), byte=st.integers(0, 255))
def test_no_change_of_a_byte_gives_another_valid_receipt(place, byte):
    envelope = bytearray(seal(RECEIPT, signing_key()))
    envelope[int(place * len(envelope))] = byte
    result = check_seal(bytes(envelope))
    assert result.status != "valid" or result.receipt == RECEIPT


def url_safe(text):
    return text.replace("+", "-").replace("/", "_")


@pytest.mark.parametrize("spell", [str, url_safe, lambda text: url_safe(text).rstrip("="), lambda text: f"{text}\n"])
@pytest.mark.parametrize("hint", [{}, {"keyid": ""}, {"keyid": None}, {"keyid": "SHA256:another-tools-id"}])
def test_any_spelling_that_dsse_allows_is_valid(spell, hint):
    receipt = replace(RECEIPT, message="???>>>~~~" * 3)
    envelope = json.loads(seal(receipt, signing_key()))
    assert {"+", "/"} <= set(envelope["payload"])
    others = [{"keyid": f"cosigner-{number}", "sig": "AAAA"} for number in range(12)]
    signatures = [*others, {"sig": spell(envelope["signatures"][0]["sig"]), **hint}]
    result = check_seal(
        json.dumps(envelope | {"payload": spell(envelope["payload"]), "signatures": signatures}).encode()
    )
    assert (result.status, result.keyid, result.receipt) == ("valid", signing_key().keyid, receipt)


def test_an_edit_under_a_signature_that_names_no_key_is_not_valid():
    envelope = seal(RECEIPT, signing_key())
    bare = [{"sig": json.loads(envelope)["signatures"][0]["sig"]}]
    assert check_seal(edited(forged(envelope), signatures=bare)).status == "needs-key"
