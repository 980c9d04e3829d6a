"""The receipts that were issued here, and the reviews kept beside them.

Order is that of insertion, since clocks get set back. A receipt is always read from its envelope; the columns
beside it only find it.
"""

import contextlib
import time
import zlib
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Literal, TypedDict, Unpack

import msgspec
from msgspec import Struct

from sayso.errors import SaysoError
from sayso.model.findings import Finding
from sayso.receipts.envelope import open_envelope
from sayso.receipts.receipt import Receipt
from sayso.store.database import StoreFile

Ruling = Literal["verifier-right", "false-flag", "undecided"]
SHELF = 64  # places in the order of insertion, whose receipts are checked together
_PAGE = 50
_LAST = 2**63 - 1
_ENVELOPE = "SELECT CAST(envelope AS BLOB) FROM receipts"


class Stored(Struct, frozen=True):
    receipt: Receipt
    envelope: bytes


class Only(TypedDict, total=False):
    """Which receipts are wanted."""

    flagged: bool
    project: str | Path | None
    host: str | None
    kind: str | None
    session: str | None
    since: float | None
    up_to: int  # a place


class Shelf(Struct, frozen=True):
    number: int
    envelopes: list[bytes]  # all that it holds, still packed, newest first
    matching: list[int]  # which of those are wanted
    is_full: bool


class Review(Struct, frozen=True):
    """A ruling on one flagged claim."""

    receipt: str
    claim: int  # its place in the receipt's claims, from 0
    ruling: Ruling
    why: str = ""
    by: str = ""
    opinion: bool = False  # a model's, and not the operator's
    rule: str = ""  # for a false flag, the rule that should have matched
    at: float = 0.0


class Archive(StoreFile):
    def add_receipt(self, receipt: Receipt, envelope: bytes, label: str = "") -> int:
        """Keep the envelope and give its place. The fields of `receipt` find it, and may say more than it does."""
        packed = zlib.compress(envelope, 1)
        columns = (receipt.id, receipt.kind, receipt.host, receipt.session, receipt.project, label, receipt.flagged)
        with self.writing():
            # The very same receipt moves to the front. A different one never takes another's place.
            self.rows("DELETE FROM receipts WHERE id = ? AND label = ? AND envelope = ?", receipt.id, label, packed)
            self.rows("INSERT INTO receipts VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)", *columns, _time(receipt), packed)
            return int(self.row("SELECT last_insert_rowid()")[0])

    def receipt(self, id_or_prefix: str | None = None) -> Stored:
        """The receipt with this id, or the latest of this session; with neither, the latest of all."""
        envelope = self.envelope(id_or_prefix)
        try:
            return Stored(open_envelope(envelope), envelope)
        except SaysoError:
            raise SaysoError("that receipt is damaged in the store; `sayso list` shows the others") from None

    def envelope(self, id_or_prefix: str | None = None) -> bytes:
        """As `receipt`, but unopened, so that a damaged one can still be verified."""
        if wanted := (id_or_prefix or "").strip():
            column, value = self._resolve(wanted)
            found = self.row(f"{_ENVELOPE} WHERE {column} = ? ORDER BY seq DESC LIMIT 1", value)
        else:
            found = self.row(f"{_ENVELOPE} ORDER BY seq DESC LIMIT 1")
        if not found:
            raise SaysoError("there are no receipts yet. `sayso init` wires your agents, and each turn then gets one")
        return unpacked(found[0])

    def latest_by_project(self) -> list[tuple[str, str]]:
        """Each project and the id of its latest receipt, newest first."""
        return [
            row[:2] for row in self.rows("SELECT project, id, max(seq) FROM receipts GROUP BY project ORDER BY 3 DESC")
        ]

    def has_receipt(self, receipt_id: str) -> bool:
        return self.row("SELECT 1 FROM receipts WHERE id = ?", receipt_id) is not None

    def receipts(self, *, limit: int | None = None, **only: Unpack[Only]) -> Iterator[Stored]:
        """Newest first, passing over any that is damaged."""
        test, values = _test(only)
        sql = f"SELECT seq, CAST(envelope AS BLOB) FROM receipts WHERE {test} AND seq <= ? ORDER BY seq DESC LIMIT ?"
        last, left = only.get("up_to", _LAST), _LAST if limit is None else limit
        while left > 0 and (rows := self.rows(sql, *values, last, min(left, _PAGE))):
            last = rows[-1][0] - 1
            for _, packed in rows:
                if stored := _opened(packed):
                    left -= 1
                    yield stored

    def shelves(self, **only: Unpack[Only]) -> Iterator[Shelf]:
        """Those that hold any such receipt, newest first."""
        test, values = _test(only)
        newest = f"SELECT seq FROM receipts WHERE {test} AND seq <= ? ORDER BY seq DESC LIMIT 1"
        whole = f"SELECT CAST(envelope AS BLOB), {test} FROM receipts WHERE seq BETWEEN ? AND ? ORDER BY seq DESC"
        last, end = only.get("up_to", _LAST), self.row("SELECT max(seq) FROM receipts")[0]
        while last >= -_LAST and (found := self.row(newest, *values, last)):
            first = found[0] - found[0] % SHELF
            rows = self.rows(whole, *values, first, first + SHELF - 1)
            matching = [place for place, row in enumerate(rows) if row[1]]
            yield Shelf(first // SHELF, [row[0] for row in rows], matching, first + SHELF - 1 <= (end or 0))
            last = first - 1

    def latest(self, kind: str, project: str | Path, label: str) -> Stored | None:
        """None also if it is damaged: an earlier result never stands in for it."""
        found = self.row(
            f"{_ENVELOPE} WHERE kind = ? AND project = ? AND label = ? ORDER BY seq DESC LIMIT 1",
            *(kind, str(project), label),
        )
        return _opened(found[0]) if found else None

    def labels(self, kind: str, project: str | Path) -> list[str]:
        sql = "SELECT DISTINCT label FROM receipts WHERE kind = ? AND project = ? AND label != '' ORDER BY label"
        return [label for (label,) in self.rows(sql, kind, str(project))]

    def add_review(self, review: Review) -> None:
        from sayso.store.redact import redact  # its patterns take a while to compile, and `sayso status` needs none

        review = msgspec.structs.replace(
            review, why=redact(review.why), by=redact(review.by), rule=redact(review.rule), at=review.at or time.time()
        )
        with self.writing():
            self.rows("INSERT INTO reviews VALUES (NULL, ?, ?)", review.receipt, msgspec.json.encode(review))

    def reviews(self, receipt_id: str | None = None) -> list[Review]:
        """Oldest first, so that of two rulings on a claim the later one comes last."""
        if receipt_id is None:
            rows = self.rows("SELECT body FROM reviews ORDER BY seq")
        else:
            rows = self.rows("SELECT body FROM reviews WHERE receipt = ? ORDER BY seq", receipt_id)
        found = []
        for (body,) in rows:
            with contextlib.suppress(msgspec.DecodeError, ValueError):
                found.append(msgspec.json.decode(body, type=Review))
        return found

    def standing_flags(self, receipt: Receipt) -> list[Finding]:
        """Those that no person has ruled false."""
        rulings = {each.claim: each.ruling for each in self.reviews(receipt.id) if not each.opinion}
        claims = enumerate(receipt.all_claims)
        return [claim for place, claim in claims if claim.verdict.is_flag and rulings.get(place) != "false-flag"]

    def _resolve(self, wanted: str) -> tuple[str, str]:
        """The column and the value that were meant: a whole id before a prefix, and a receipt before a session."""
        for test in ("{} = ?1", "substr({}, 1, length(?1)) = ?1 COLLATE NOCASE"):
            for column in ("id", "session"):
                found = self.rows(f"SELECT DISTINCT {column} FROM receipts WHERE {test.format(column)} LIMIT 4", wanted)
                if len(found) == 1:
                    return column, found[0][0]
                if found:
                    some = ", ".join(value for (value,) in found)
                    raise SaysoError(f"more than one id begins {wanted!r} ({some}); give more of it")
        raise SaysoError(f"no receipt or session has the id {wanted!r}; `sayso list` shows them")


def _test(only: Only) -> tuple[str, list[object]]:
    """As SQL, with its values."""
    project = only.get("project")
    tests = {
        "flagged = ?": only.get("flagged") or None,
        "project = ?": None if project is None else str(project),
        "host = ?": only.get("host"),
        "session = ?": only.get("session"),
        "+kind = ?": only.get("kind"),  # the plus keeps SQLite reading in order, instead of sorting for every page
        "at >= ?": only.get("since"),
    }
    used: dict[str, object] = {test: value for test, value in tests.items() if value is not None}
    return " AND ".join(used) or "1", list(used.values())


def unpacked(packed: bytes) -> bytes:
    try:
        return zlib.decompress(packed)
    except zlib.error:
        return packed


def _opened(packed: bytes) -> Stored | None:
    envelope = unpacked(packed)
    try:
        return Stored(open_envelope(envelope), envelope)
    except SaysoError:
        return None


def _time(receipt: Receipt) -> float:
    try:
        return datetime.fromisoformat(receipt.ended or receipt.started).timestamp()
    except ValueError:
        return time.time()
