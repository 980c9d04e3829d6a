"""Results of checks that are slow to repeat, each locked to the very bytes that were checked.

- A memo opens only with the secret and the inputs that it was made with: they are AES-GCM's key and associated data.
  So once a byte of either, or of the memo, has changed, there is no memo, and the check is made again.
- Memos are only a cache. Losing one, or being unable to save one, costs time and nothing else.
"""

import os
from collections.abc import Callable

import msgspec
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from sayso.store.database import StoreError, StoreFile
from sayso.store.retention import MEMO

_HEAD = 13  # bytes: a length, then the nonce


class Memos:
    def __init__(self, store: StoreFile, secret: bytes | None) -> None:
        """With no secret, nothing is recalled or kept."""
        self._store, self._cipher = store, AESGCM(secret) if secret else None
        self._unsaved: dict[str, bytes] = {}
        self._can_save = True

    def recall(self, name: str, inputs: Callable[[int], object]) -> bytes | None:
        """`inputs` gives them as they are now, for the length that the memo was kept with."""
        found = self._store.row("SELECT CAST(value AS BLOB) FROM state WHERE name = ?", MEMO + name)
        if not (self._cipher and found and len(memo := found[0]) > _HEAD):
            return None
        try:
            return self._cipher.decrypt(memo[1:_HEAD], memo[_HEAD:], msgspec.msgpack.encode((name, inputs(memo[0]))))
        except InvalidTag:
            return None

    def keep(self, name: str, inputs: object, result: bytes, length: int = 0) -> None:
        """Until `save`, only in memory. `length`, under 256, says how far the inputs went."""
        if self._cipher and self._can_save:
            nonce = os.urandom(_HEAD - 1)
            locked = self._cipher.encrypt(nonce, result, msgspec.msgpack.encode((name, inputs)))
            self._unsaved[MEMO + name] = bytes([length]) + nonce + locked

    def save(self) -> None:
        if not self._unsaved:
            return
        try:
            with self._store.writing():
                for name, memo in self._unsaved.items():
                    self._store.rows("INSERT OR REPLACE INTO state VALUES (?, ?)", name, memo)
        except StoreError:
            self._can_save = False  # so that a locked store is waited for only once
        self._unsaved.clear()
