"""Whether a seal holds.

valid       a signature matches the content, and its key is the one given, or is known here
tampered    no signature matches the content, or none is by the key given
needs-key   the signature is by a key that is not known here
unsealed    there is no signature, or no receipt
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from msgspec import Struct

from sayso.errors import SaysoError
from sayso.receipts.envelope import Envelope, Signature, from_base64, read_envelope, receipt_in, signed_bytes
from sayso.receipts.keys import PublicKey, known_keys, read_public_keys
from sayso.receipts.receipt import Receipt

SealStatus = Literal["valid", "tampered", "unsealed", "needs-key"]
BROKEN = ("tampered", "unsealed")  # nobody vouches for what such a receipt says
MAX_SIGNATURES = 100  # each may be tried with every known key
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
    def is_broken(self) -> bool:
        return self.status in BROKEN

    @property
    def exit_code(self) -> int:
        return {"valid": 0, "tampered": 1}.get(self.status, 2)


def check_seal(envelope: bytes, key: Path | None = None) -> Verification:
    """With `key`, only that key counts. Raises only if `key` cannot be read."""
    keys = dict.fromkeys(read_public_keys(key), "the key given") if key else known_keys()
    return check_seal_with(envelope, keys, only=key is not None)


def check_seal_with(envelope: bytes, keys: Mapping[PublicKey, str], *, only: bool = False) -> Verification:
    """`keys` says what each key is. With `only`, a seal by any other key is a broken one."""
    try:
        opened = read_envelope(envelope)
    except SaysoError as error:
        return Verification("unsealed", str(error))
    status, reason, keyid = _judge(opened, keys, only=only)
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
        return "unsealed", f"the envelope has over {MAX_SIGNATURES} signatures, so none was checked", ""
    message = signed_bytes(envelope.payload_type, _bytes(envelope.payload))
    strangers = []
    for signature in signatures:
        proof = _bytes(signature.sig)
        if signer := next((key for key in keys if key.signed(message, proof)), None):
            return "valid", f"signed by {keys[signer]}, and unchanged since", signer.keyid
        if (stranger := _stranger(signature, keys, message)) is not None:
            strangers.append(stranger)
    if not strangers:
        return "tampered", "the receipt was changed after it was signed", signatures[0].keyid or ""
    if only:
        return "tampered", "the receipt was not signed by the key given", strangers[0]
    advice = "get its public key from the signer, then pass it with --key or to `sayso key trust`"
    return "needs-key", f"signed by a key that is neither this machine's nor trusted; {advice}", strangers[0]


def _stranger(signature: Signature, keys: Mapping[PublicKey, str], message: bytes) -> str | None:
    """The id of the unknown key that may have made a signature which no known key did. None if it is surely broken."""
    if any(key.keyid == signature.keyid for key in keys):
        return None
    if not signature.public_key:
        return signature.keyid or ""
    signer = PublicKey(_bytes(signature.public_key))
    return signer.keyid if signer.signed(message, _bytes(signature.sig)) else None


def _bytes(text: str) -> bytes:
    """Broken base64 is an edit like any other: it gives bytes that nobody signed."""
    try:
        return from_base64(text)
    except ValueError:
        return b""
