"""A receipt as it travels: an in-toto Statement v1 in a DSSE envelope."""

import base64
import hashlib
import json
from typing import TYPE_CHECKING

import msgspec
from msgspec import Struct

from sayso.errors import SaysoError
from sayso.model.nesting import MAX_DEPTH, is_too_deep
from sayso.receipts.receipt import Receipt

if TYPE_CHECKING:  # reading a receipt should not cost the import of `cryptography`
    from sayso.receipts.keys import SigningKey

PAYLOAD_TYPE = "application/vnd.in-toto+json"
STATEMENT_TYPE = "https://in-toto.io/Statement/v1"
PREDICATE_TYPE = "urn:sayso:receipt:v1"
MAX_BYTES = 32 * 2**20


class Signature(Struct, frozen=True, rename="camel"):
    keyid: str | None = ""  # only a hint
    sig: str = ""
    # Not part of DSSE, whose readers ignore it. It tells a stranger's seal from a broken one, and earns no trust.
    public_key: str = ""


class Envelope(Struct, frozen=True, rename="camel"):
    payload: str
    payload_type: str = ""
    signatures: tuple[Signature, ...] | None = None


class StatementSubject(Struct, frozen=True):
    name: str
    digest: dict[str, str]


class Statement(Struct, frozen=True, rename={"type": "_type", "predicate_type": "predicateType"}):
    type: str
    subject: tuple[StatementSubject, ...]
    predicate_type: str
    predicate: Receipt


def seal(receipt: Receipt, key: "SigningKey | None") -> bytes:
    """The receipt in its envelope, which has no signature if there is no key."""
    base = [StatementSubject("base-tree", {"gitTree": receipt.base_tree})] if receipt.base_tree else []
    payload = msgspec.json.encode(Statement(STATEMENT_TYPE, (_subject(receipt), *base), PREDICATE_TYPE, receipt))
    signatures = []
    if key:
        signature = key.sign(signed_bytes(PAYLOAD_TYPE, payload))
        signatures.append(Signature(key.keyid, _base64(signature), _base64(key.public.raw)))
    return msgspec.json.encode(Envelope(_base64(payload), PAYLOAD_TYPE, tuple(signatures))) + b"\n"


def open_envelope(data: bytes) -> Receipt:
    """The receipt inside, with no look at the seal."""
    return receipt_in(read_envelope(data))


def read_envelope(data: bytes) -> Envelope:
    if len(data) > MAX_BYTES:
        raise SaysoError(f"this is over {MAX_BYTES // 2**20} MB, which no receipt is")
    try:
        return msgspec.json.decode(data.decode(json.detect_encoding(data)), type=Envelope)
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        raise SaysoError(f"this is not a receipt's envelope ({error}); `sayso export` writes one") from None


def receipt_in(envelope: Envelope) -> Receipt:
    try:
        statement = msgspec.json.decode(from_base64(envelope.payload), type=Statement)
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        raise SaysoError(f"the envelope holds no receipt that this version of sayso can read ({error})") from None
    types = (envelope.payload_type, statement.type, statement.predicate_type)
    if types != (PAYLOAD_TYPE, STATEMENT_TYPE, PREDICATE_TYPE):
        raise SaysoError(f"the envelope holds another kind of statement than {PREDICATE_TYPE}")
    receipt = statement.predicate
    if is_too_deep([receipt.plan and receipt.plan.body, *(check.evidence for check in receipt.checks)]):
        raise SaysoError(f"the envelope holds data nested over {MAX_DEPTH} deep, which no receipt does")
    return receipt


def signed_bytes(payload_type: str, payload: bytes) -> bytes:
    """DSSE's pre-authentication encoding."""
    kind = payload_type.encode()
    return b"DSSEv1 %d %b %d %b" % (len(kind), kind, len(payload), payload)


def from_base64(text: str) -> bytes:
    """DSSE allows the standard and the URL-safe alphabet. Writers differ on padding and line breaks too."""
    bare = text.replace("\r", "").replace("\n", "").rstrip("=")
    return base64.b64decode(bare + "=" * (-len(bare) % 4), altchars=b"-_", validate=True)


def _subject(receipt: Receipt) -> StatementSubject:
    if receipt.tree:
        return StatementSubject("working-tree", {"gitTree": receipt.tree})
    if receipt.plan:
        name, content = "plan", msgspec.json.encode(receipt.plan)
    elif receipt.checks and not receipt.message:
        name, content = "checks", msgspec.json.encode(receipt.checks)
    else:
        name, content = "message", receipt.message.encode()
    return StatementSubject(name, {"sha256": hashlib.sha256(content).hexdigest()})


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()
