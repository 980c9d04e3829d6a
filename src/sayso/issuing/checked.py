"""A store's receipts in bulk, each with its seal and its chain checked.

Every byte of a receipt, and of the events that it rests on, is read each time. Only the signatures, the unpacking and
the hashing are spared, and only where a memo shows that these same bytes have been through them.
"""

import contextlib
import functools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Unpack

import msgspec

from sayso.receipts.brief import Brief, brief_of
from sayso.receipts.envelope import open_envelope
from sayso.receipts.keys import PublicKey, known_keys, local_secret
from sayso.receipts.receipt import Receipt
from sayso.receipts.verify import SealStatus, Verification, check_seal_with
from sayso.store import chain
from sayso.store.archive import SHELF, Only, unpacked
from sayso.store.log import PAGE
from sayso.store.memos import Memos
from sayso.store.store import Store, StoreError
from sayso.version import __version__

_SESSIONS_KEPT = 256
_Seals = list[tuple[SealStatus, Brief] | None]  # None where no receipt can be read
_decode_seals = msgspec.msgpack.Decoder(_Seals).decode
_decode_links = msgspec.msgpack.Decoder(dict[int, str]).decode


class Checked:
    """A receipt that is unpacked only if more than its brief is asked for."""

    def __init__(self, seal: SealStatus, brief: Brief, packed: bytes) -> None:
        self.seal, self.brief, self._packed = seal, brief, packed

    @functools.cached_property
    def receipt(self) -> Receipt:
        return open_envelope(unpacked(self._packed))

    @property
    def verification(self) -> Verification:
        return Verification(self.seal, "`sayso verify` gives the reason", receipt=self.receipt)


def checked(store: Store, **only: Unpack[Only]) -> Iterator[Checked]:
    """Newest first, passing over any that is damaged."""
    memos, keys = Memos(store, local_secret()), known_keys()
    chain_of = functools.lru_cache(_SESSIONS_KEPT)(functools.partial(_Chain, store, memos))
    for shelf in store.shelves(**only):
        seals = _seals(memos, keys, f"seals.{shelf.number}", shelf.envelopes)
        found = [Checked(*sealed, shelf.envelopes[place]) for place in shelf.matching if (sealed := seals[place])]
        for session, resting in _by_session(found).items():
            links = chain_of(*session).links_at({each.brief.events for each in resting})
            for each in resting:
                if links.get(each.brief.events) != each.brief.chain_head:
                    each.seal = "tampered"
        if shelf.is_full:  # so a small store is never written to by a reader
            memos.save()
        yield from found


def check_ahead(store: Store, place: int) -> None:
    """If the receipt at `place` fills its shelf, make the shelf's memos, so that no reader has to."""
    if place % SHELF == SHELF - 1:
        with contextlib.suppress(StoreError):  # the receipt is stored, and that stands
            next(checked(store, up_to=place), None)


def _seals(memos: Memos, keys: Mapping[PublicKey, str], name: str, envelopes: Sequence[bytes]) -> _Seals:
    inputs = (__version__, Brief.__struct_fields__, sorted(key.raw for key in keys), envelopes)
    if known := memos.recall(name, lambda _: inputs):
        return _decode_seals(known)
    results = (check_seal_with(unpacked(packed), keys) for packed in envelopes)
    seals: _Seals = [(each.status, brief_of(each.receipt)) if each.receipt else None for each in results]
    memos.keep(name, inputs, msgspec.msgpack.encode(seals))
    return seals


def _by_session(found: Iterable[Checked]) -> dict[tuple[str, str], list[Checked]]:
    """Those that are valid if their session's chain is whole."""
    sessions = defaultdict(list)
    for each in found:
        if each.seal == "valid" and each.brief.chain_head:
            sessions[each.brief.host, each.brief.session].append(each)
    return sessions


class _Chain:
    """The links that a session's events lead to, worked out a page at a time and only as far as they are asked for."""

    def __init__(self, store: Store, memos: Memos, host: str, session: str) -> None:
        self._store, self._memos = store, memos
        self._key, self._dropped = store.recorded(host, session) or (0, 0)
        self._links = {0: chain.first_link(host, session).hex()} if self._key else {}

    def links_at(self, numbers: set[int]) -> Mapping[int, str]:
        """By number, and with none past a break."""
        start, last = (min(numbers) - 1) // PAGE * PAGE, max(numbers)
        start = start if start in self._links else 0
        while start < last and start in self._links:
            end = min(start + PAGE, last)
            wanted = {end, *(number for number in numbers if start < number < end)}
            if not wanted <= self._links.keys():
                self._follow(start, wanted)
            start = end
        return self._links

    def _follow(self, start: int, wanted: set[int]) -> None:
        name = f"chain.{self._key}.{start}"
        # A memo is of the events as far as they then went, so that a session's going on does not spoil it.
        if known := self._memos.recall(name, lambda length: self._inputs(start, start + length)):
            self._links |= _decode_links(known)
            if wanted <= self._links.keys():
                return
        wanted |= self._links.keys() & range(start + 1, start + PAGE + 1)
        inputs = self._inputs(start, end := max(wanted))
        links, fault = chain.follow(bytes.fromhex(self._links[start]), start, end, inputs[-1], self._dropped)
        found = {number: link.hex() for number, link in enumerate(links, start + 1) if number in wanted}
        self._links |= found
        if not fault:
            self._memos.keep(name, inputs, msgspec.msgpack.encode(found), end - start)

    def _inputs(self, start: int, end: int) -> tuple[str, int, list[chain.EventRow]]:
        return self._links[start], self._dropped, self._store.event_rows(self._key, start, end)
