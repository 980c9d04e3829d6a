"""Turns a receipt into one that is redacted, cut to the operator's privacy level, signed and stored."""

import platform

from msgspec.structs import replace

from sayso.config import load_settings
from sayso.errors import SaysoError
from sayso.issuing.checked import check_ahead
from sayso.receipts.envelope import seal
from sayso.receipts.keys import SigningKey, signing_key
from sayso.receipts.privacy import at_level
from sayso.receipts.receipt import Receipt
from sayso.store.redact import redact, redact_value
from sayso.store.store import Store
from sayso.store.text import storable

NO_KEY = "no key could be had, so this receipt is unsealed; `sayso key` says why"


def issue(receipt: Receipt, store: Store, *, key: SigningKey | None = None, label: str = "") -> Receipt:
    """Store the receipt, under `label` if `Store.latest` should find it, and give it back as it was stored."""
    issued, envelope = sealed(receipt, key)
    # The store's own index keeps the project's whole path, which filters need at every privacy level.
    check_ahead(store, store.add_receipt(replace(issued, project=receipt.project), envelope, label))
    return issued


def sealed(receipt: Receipt, key: SigningKey | None = None) -> tuple[Receipt, bytes]:
    """The receipt as it would be stored, and its envelope. With no key to be had, the envelope is unsealed."""
    try:
        key = key or signing_key()
    except SaysoError:
        key = None
    capture = replace(
        receipt.capture, source=redact(receipt.capture.source), key_custody=key.custody if key else NO_KEY
    )
    # A turn's own parts come from cleaned events, and its spans would not survive a change to the message.
    receipt = replace(
        receipt,
        session=storable(receipt.session),
        project=storable(receipt.project),
        machine=storable(receipt.machine or platform.node()),
        capture=capture,
        checks=redact_value(receipt.checks),
        plan=redact_value(receipt.plan),
        notices=redact_value(receipt.notices),
        does_not_prove=redact_value(receipt.does_not_prove),
    )
    if receipt.kind != "turn":
        receipt = replace(receipt, request=redact(receipt.request), message=redact(receipt.message))
    receipt = at_level(receipt, load_settings()[0].privacy)
    return receipt, seal(receipt, key)
