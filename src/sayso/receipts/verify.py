"""Whether a seal holds.

valid       a signature matches the content, and its key is the one given, or is known here
tampered    no signature matches the content, or none is by the key given
needs-key   the signature is by a key that is not known here
unsealed    there is no signature, or no receipt
"""

import base64
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from msgspec import Struct

from sayso.errors import SaysoError
from sayso.receipts.envelope import Envelope, Signature, read_envelope, receipt_in, signed_bytes
from sayso.receipts.keys import PublicKey, known_keys, read_public_key
from sayso.receipts.receipt import Receipt

SealStatus = Literal["valid", "tampered", "unsealed", "needs-key"]
MAX_SIGNATURES = 8
SEAL_LIMITS = (
    "A seal shows only that the receipt is unchanged since this key signed it.",
    "It does not say that the checks were honest, the plan adequate or the observer truthful.",
    "Whoever can read the signing key, which may include the agent, can forge a receipt.",
)


class Verification(Struct, frozen=True):
    status: SealStatus
    reason: str
    keyid: str = ""
    receipt: Receipt | None = None  # what the envelope says, to be believed only if the status is `valid`
    chain: Literal["whole", "broken", "not-checked"] = "not-checked"  # the session's events in this machine's store
    chain_reason: str = ""

    @property
    def exit_code(self) -> int:
        return {"valid": 0, "tampered": 1}.get(self.status, 2)


def check_seal(envelope: bytes, key: Path | None = None) -> Verification:
    """With `key`, only that key counts. Raises only if `key` cannot be read."""
    keys = {read_public_key(key): "the key given"} if key else known_keys()
    try:
        opened = read_envelope(envelope)
    except SaysoError as error:
        return Verification("unsealed", str(error))
    status, reason, keyid = _judge(opened, keys, only=key is not None)
    try:
        return Verification(status, reason, keyid, receipt_in(opened))
    except SaysoError as error:
        if status == "tampered":
            return Verification(status, reason, keyid)
        return Verification("unsealed", str(error), keyid)


def _judge(envelope: Envelope, keys: Mapping[PublicKey, str], *, only: bool) -> tuple[SealStatus, str, str]:
    signatures = [signature for signature in envelope.signatures or () if signature.sig]
    if not signatures:
        return "unsealed", "the receipt has no signature, so anyone could have written it", ""
    if len(signatures) > MAX_SIGNATURES:
        return "tampered", f"the envelope has over {MAX_SIGNATURES} signatures, and sayso gives it one", ""
    message = signed_bytes(envelope.payload_type, _bytes(envelope.payload))
    by_id = {key.keyid: key for key in keys}
    strangers = []
    for signature in signatures:
        signer = PublicKey(_bytes(signature.public_key)) if signature.public_key else by_id.get(signature.keyid)
        if signer is None:
            strangers.append(signature.keyid)
        elif _holds(signature, signer, message):
            if signer in keys:
                return "valid", f"signed by {keys[signer]}, and unchanged since", signer.keyid
            strangers.append(signer.keyid)
    if not strangers:
        return "tampered", "the receipt was changed after it was signed", signatures[0].keyid
    if only:
        return "tampered", "the receipt was not signed by the key given", strangers[0]
    advice = "get its public key from the signer, then pass it with --key or to `sayso key trust`"
    return "needs-key", f"signed by a key that is neither this machine's nor trusted; {advice}", strangers[0]


def _holds(signature: Signature, signer: PublicKey, message: bytes) -> bool:
    return signature.keyid == signer.keyid and signer.signed(message, _bytes(signature.sig))


def _bytes(text: str) -> bytes:
    """Broken base64 is an edit like any other: it gives bytes that nobody signed."""
    try:
        return base64.b64decode(text, validate=True)
    except ValueError:
        return b""
