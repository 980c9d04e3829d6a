"""Rulings on flags. They are kept beside the receipt, which never changes."""

from collections.abc import Iterator

from msgspec import Struct

from sayso.errors import SaysoError
from sayso.model.findings import Finding
from sayso.receipts.receipt import Receipt
from sayso.store.store import Review, Ruling, Store

WHY_KEPT = 4000


class BadRuling(SaysoError):
    """Its author can put it right."""


class Flag(Struct, frozen=True):
    receipt: Receipt
    number: int  # its place among the receipt's claims, from 1

    @property
    def claim(self) -> Finding:
        return self.receipt.all_claims[self.number - 1]

    @property
    def text(self) -> str:
        """What its span indexes."""
        source = self.receipt.source_of(self.claim)
        return source.text if source else self.receipt.message


def flags_of(receipt: Receipt) -> list[Flag]:
    return [Flag(receipt, number) for number, claim in enumerate(receipt.all_claims, 1) if claim.verdict.is_flag]


def find_flag(store: Store, name: str, number: int) -> Flag:
    if not name.strip():  # the store would take that for the latest
        raise SaysoError("no receipt was named; `sayso review` lists the flags")
    receipt = store.receipt(name).receipt
    flags = {flag.number: flag for flag in flags_of(receipt)}
    if number not in flags:
        others = f"its flags are claims {', '.join(map(str, flags))}" if flags else "it has none"
        raise SaysoError(f"claim {number} of receipt {receipt.id[:8]} is not a flag; {others}")
    return flags[number]


def unruled(store: Store, name: str | None = None, *, opinion: bool = False) -> Iterator[Flag]:
    """Flags with no person's ruling, newest first; with `opinion`, those with no model's either.

    Of a receipt that is named, every flag, so that a ruling can be changed.
    """
    if name:
        yield from flags_of(store.receipt(name).receipt)
        return
    ruled = {(each.receipt, each.claim + 1) for each in store.reviews() if opinion or not each.opinion}
    for stored in store.receipts(flagged=True, kind="turn"):
        yield from (flag for flag in flags_of(stored.receipt) if (flag.receipt.id, flag.number) not in ruled)


def rulings_on(store: Store, flag: Flag) -> list[Review]:
    """The latest by a person, and the latest by a model."""
    reviews = (each for each in store.reviews(flag.receipt.id) if each.claim + 1 == flag.number)
    return list({each.opinion: each for each in reviews}.values())


def record(
    store: Store, flag: Flag, ruling: Ruling, why: str, *, by: str = "", opinion: bool = False, rule: str = ""
) -> Review:
    """Returns the ruling as it was stored, which is redacted."""
    if not why.strip():
        raise BadRuling("a ruling needs a reason (--why) that points at what the record shows")
    if max(len(why), len(by), len(rule)) > WHY_KEPT:
        raise BadRuling(f"a ruling's texts may have {WHY_KEPT:,} characters each; shorten it")
    store.add_review(Review(flag.receipt.id, flag.number - 1, ruling, why.strip(), by, opinion, rule.strip()))
    return next(each for each in rulings_on(store, flag) if each.opinion == opinion)
