"""Ed25519 keys: the one that signs here, and the ones whose seals count.

    $SAYSO_HOME/keys/signing.pem           this machine's key, made on first use
    $SAYSO_HOME/keys/trusted/KEYID.pem     public keys that the operator trusts

`custody` says which of these files may be believed.
"""

import contextlib
import hashlib
import os
import re
import tempfile
from collections.abc import Callable
from pathlib import Path

from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization as forms
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from msgspec import Struct

from sayso.config import home, private_folder
from sayso.errors import SaysoError
from sayso.receipts import custody

KEY_VARIABLE = "SAYSO_SIGNING_KEY"
_MAX_KEY_BYTES = 1 << 20
# A PEM block, even one that is cut off, or a key as `authorized_keys` and `allowed_signers` list it.
_KEY = re.compile(
    r"-----BEGIN (?:(?!-----(?:BEGIN|END) ).)*+(?:-----END [^\n-]*+-----)?|(?<!\S)(?:ssh|ecdsa|sk)-\S++[ \t]++AAAA\S*+",
    re.DOTALL,
)


class PublicKey(Struct, frozen=True):
    raw: bytes

    @property
    def keyid(self) -> str:
        """The id that in-toto's and TUF's libraries give this key, so that they match it to a signature unaided."""
        described = f'{{"keytype":"ed25519","keyval":{{"public":"{self.raw.hex()}"}},"scheme":"ed25519"}}'
        return hashlib.sha256(described.encode()).hexdigest()

    @property
    def pem(self) -> str:
        key = Ed25519PublicKey.from_public_bytes(self.raw)
        return key.public_bytes(forms.Encoding.PEM, forms.PublicFormat.SubjectPublicKeyInfo).decode()

    def signed(self, message: bytes, signature: bytes) -> bool:
        try:
            Ed25519PublicKey.from_public_bytes(self.raw).verify(signature, message)
        except (InvalidSignature, ValueError):
            return False
        return True


class SigningKey:
    def __init__(self, private: Ed25519PrivateKey, source: str = "", custody: str = "") -> None:
        self.sign = private.sign
        self.public = PublicKey(private.public_key().public_bytes_raw())
        self.keyid = self.public.keyid
        self.source = source  # its file, or the variable that holds it
        self.custody = custody  # who could read it

    @property
    def public_pem(self) -> str:
        return self.public.pem


def machine_key_path() -> Path:
    return home() / "keys" / "signing.pem"


def signing_key(key_file: Path | None = None) -> SigningKey:
    """The key in `key_file`, else the one in $SAYSO_SIGNING_KEY, else this machine's."""
    if key_file:
        return _given_key(key_file, str(key_file))
    if key := _environment_key():
        return key
    path = _own(machine_key_path())
    if not os.path.exists(path):
        _write(path, _new_private_pem(), os.link)
    return _machine_key(path)


def local_secret() -> bytes | None:
    """32 bytes that only the holder of the signing key can work out. Makes no key."""
    try:
        key = _environment_key() or _machine_key(_own(machine_key_path()))
    except SaysoError:
        return None
    # An Ed25519 signature is the same every time, and this text is never one that a seal signs.
    return hashlib.sha256(key.sign(b"sayso-local-secret-v1")).digest()


def new_key() -> tuple[SigningKey, PublicKey | None]:
    """Replace this machine's key. Also gives the old public key, which stays trusted if it could be read."""
    path = _own(machine_key_path())
    try:
        old = _machine_key(path).public
    except SaysoError:
        old = None
    if old:
        trust(old)
    _write(path, _new_private_pem(), os.replace)
    return _machine_key(path), old


def known_keys() -> dict[PublicKey, str]:
    """Every key whose seal counts here, and what it is. Makes no key."""
    known = dict.fromkeys(trusted_keys(), "a trusted key")
    with contextlib.suppress(SaysoError):
        if key := _environment_key():
            known[key.public] = f"the key in ${KEY_VARIABLE}"
    with contextlib.suppress(SaysoError):
        known[_machine_key(_own(machine_key_path())).public] = "this machine's key"
    return known


def trusted_keys() -> dict[PublicKey, Path]:
    keys: dict[PublicKey, Path] = {}
    for path in sorted(_trusted_folder().glob("*.pem")):
        with contextlib.suppress(SaysoError):
            keys |= dict.fromkeys(read_public_keys(_own(path)), path)
    return keys


def trust(key: PublicKey) -> None:
    _write(_own(_trusted_folder() / f"{key.keyid}.pem"), key.pem.encode(), os.replace)


def untrust(keyid: str) -> PublicKey:
    """Stop trusting the one key whose id begins so."""
    prefix = keyid.strip().lower()
    matches = {key: path for key, path in trusted_keys().items() if prefix and key.keyid.startswith(prefix)}
    if len(matches) != 1:
        found = "more than one trusted key has" if matches else "no trusted key has"
        raise SaysoError(f"{found} an id that begins {keyid!r}; `sayso key` lists them")
    key, path = matches.popitem()
    others = [each for each in read_public_keys(path) if each != key]
    path.unlink()
    for other in others:
        trust(other)
    return key


def read_public_keys(path: Path) -> list[PublicKey]:
    """Every public key in a file, with the public half of each private one. One that cannot be used refuses all."""
    text = re.sub(r"(?m)^[ \t]*+#.*", "", _read(path, str(path)))
    parts = _KEY.findall(text) or [text]
    keys = (_parse(part, f"key {n} of {path}" if parts[1:] else str(path)) for n, part in enumerate(parts, 1))
    halves = (key.public_key() if isinstance(key, Ed25519PrivateKey) else key for key in keys)
    return list(dict.fromkeys(PublicKey(half.public_bytes_raw()) for half in halves))


def _trusted_folder() -> Path:
    return home() / "keys" / "trusted"


def _own(path: Path) -> Path:
    custody.refuse_planted(path, home())
    return path


def _machine_key(path: Path) -> SigningKey:
    try:
        return SigningKey(_private(_read(path, str(path)), str(path)), str(path), custody.of_machine_key(path))
    except SaysoError as error:
        raise SaysoError(f"{error}. `sayso key new` replaces this machine's key") from None


def _environment_key() -> SigningKey | None:
    value, name = os.environ.get(KEY_VARIABLE, "").strip(), f"${KEY_VARIABLE}"
    if "-----BEGIN" in value:
        # CI settings pages often hold a secret on one line, with its line breaks spelt out.
        return SigningKey(_private(value.replace("\\n", "\n"), name), name, custody.OF_VARIABLE)
    # The value is never repeated in a message, since it may be a key in a form that is not read.
    return _given_key(Path(os.path.expanduser(value)), f"the file that {name} names") if value else None


def _given_key(path: Path, name: str) -> SigningKey:
    private = _private(_read(path, name), name)
    custody.refuse_tracked(path.resolve())
    return SigningKey(private, str(path), custody.OF_GIVEN_FILE)


def _read(path: Path, name: str) -> str:
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            text = file.read(_MAX_KEY_BYTES + 1)
    except OSError as error:
        raise SaysoError(f"cannot read the key in {name}: {error.strerror}") from None
    if len(text) > _MAX_KEY_BYTES:
        raise SaysoError(f"{name} is over 1 MB, which no file of keys is")
    return text


def _private(text: str, name: str) -> Ed25519PrivateKey:
    key = _parse(text, name)
    if isinstance(key, Ed25519PublicKey):
        raise SaysoError(f"{name} holds a public key, and signing needs the private one")
    return key


def _parse(text: str, name: str) -> Ed25519PrivateKey | Ed25519PublicKey:
    data = text.strip().encode(errors="replace")
    key: object
    try:
        if b"OPENSSH PRIVATE KEY" in data:
            key = forms.load_ssh_private_key(data, None)
        elif b"PRIVATE KEY" in data:
            key = forms.load_pem_private_key(data, None)
        elif data.startswith(b"ssh-"):
            key = forms.load_ssh_public_key(data)
        else:
            key = forms.load_pem_public_key(data)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, Ed25519PrivateKey | Ed25519PublicKey):
        raise SaysoError(f"{name} is not an Ed25519 key in PEM or OpenSSH form, with no passphrase")
    return key


def _new_private_pem() -> bytes:
    return Ed25519PrivateKey.generate().private_bytes(
        forms.Encoding.PEM, forms.PrivateFormat.PKCS8, forms.NoEncryption()
    )


def _write(path: Path, content: bytes, publish: Callable[[str, Path], None]) -> None:
    """The file appears whole or not at all, and only its owner can ever read it."""
    try:
        handle, draft = tempfile.mkstemp(dir=private_folder(*path.parent.relative_to(home()).parts))
        try:
            with open(handle, "wb") as file:
                file.write(content)
                file.flush()
                os.fsync(handle)
            publish(draft, path)
        finally:
            Path(draft).unlink(missing_ok=True)
    except OSError as error:
        if publish is os.link and os.path.isfile(path):
            return  # a racing process made the key first, and its key stands
        raise SaysoError(f"cannot write {path}: {error.strerror}. Set SAYSO_HOME to a folder you can write") from None
