"""Verifies a receipt: its seal, and the chain of its session where that was recorded here."""

import os
from pathlib import Path

from msgspec.structs import replace

from sayso.errors import SaysoError
from sayso.receipts.envelope import MAX_BYTES
from sayso.receipts.receipt import Receipt
from sayso.receipts.verify import Verification, check_seal
from sayso.store.store import Store, StoreError

__all__ = ["Verification", "verify"]


def verify(receipt: str | Path, *, key: str | Path | None = None) -> Verification:
    """Check a receipt, given as a file or as an id in this machine's store.

    With `key`, a public key's file, only that key's seal counts. Raises `SaysoError` if either cannot be found.
    """
    result = check_seal(_envelope(receipt), None if key is None else Path(key))
    if result.status != "valid" or not result.receipt:
        return result
    try:
        with Store.open(writer=False) as store:
            return _with_chain(store, result, result.receipt, is_stored=_is_an_id(receipt))
    except StoreError as error:
        return replace(result, chain_reason=str(error))


def _envelope(receipt: str | Path) -> bytes:
    name = str(receipt)
    if not name.strip() or "\0" in name:
        raise SaysoError("name a receipt: its file, or its id from `sayso list`")
    if _is_an_id(receipt):
        with Store.open(writer=False) as store:
            return store.envelope(name)
    try:
        with open(receipt, "rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        raise SaysoError(f"cannot read {receipt}: {error.strerror}. Give a receipt's file or its id") from None


def _is_an_id(receipt: str | Path) -> bool:
    return isinstance(receipt, str) and not os.path.isfile(receipt) and Path(receipt).stem == receipt


def _with_chain(store: Store, result: Verification, receipt: Receipt, *, is_stored: bool) -> Verification:
    count, link = receipt.capture.events, receipt.capture.chain_head
    if not link:
        return replace(result, chain_reason="this receipt rests on no recorded session")
    state = store.check_chain(receipt.host, receipt.session, count, link)
    if state and not state.fault:
        dropped = f" ({state.dropped:,} kept only as digests)" if state.dropped else ""
        return replace(result, chain="whole", chain_reason=f"{count:,} events lead to the receipt's head{dropped}")
    if not (is_stored or store.has_receipt(receipt.id)):  # another machine's, or from before this store was started
        return replace(result, chain_reason="its session was not recorded in this store")
    fault = state.fault if state else "its session was removed"
    reason = "the seal holds, but the record that the receipt rests on was changed"
    return replace(result, status="tampered", reason=reason, chain="broken", chain_reason=fault)
