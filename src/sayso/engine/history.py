"""Finds receipts for the verbs that show them."""

import itertools
import os
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path, PureWindowsPath

from msgspec import Struct

from sayso.config import Privacy
from sayso.engine.issue import sealed
from sayso.engine.verification import Verification, verify
from sayso.errors import SaysoError
from sayso.receipts.keys import signing_key
from sayso.receipts.privacy import at_level
from sayso.receipts.receipt import Receipt
from sayso.store.store import Store


class Filters(Struct, frozen=True):
    flagged: bool = False
    project: str | None = None  # a folder, or only its name
    host: str | None = None
    kind: str | None = None
    since: datetime | None = None  # in UTC


class Found(Struct, frozen=True):
    name: str  # the file or id that led to it
    receipt: Receipt
    seal: Verification


def find(name: str | None) -> Found:
    """A receipt by its file or id, or else the latest, with its seal checked."""
    if not name:
        with Store.open(writer=False) as store:
            name = store.receipt().receipt.id
    seal = verify(name)
    if not seal.receipt:
        raise SaysoError(f"cannot show {name}: {seal.reason}")
    return Found(name, seal.receipt, seal)


def select(store: Store, filters: Filters, limit: int | None = None) -> Iterator[Receipt]:
    """Newest first."""
    project = filters.project
    by_name = bool(project) and project != ".." and Path(project or "").name == project
    stored = store.receipts(
        flagged=filters.flagged,
        project=Path(project).expanduser().resolve() if project and not by_name else None,
        host=filters.host,
        kind=filters.kind,
        since=filters.since.replace(tzinfo=UTC).timestamp() if filters.since else None,
    )
    receipts = (each.receipt for each in stored)
    if project and by_name:  # a Windows path splits at either kind of slash
        receipts = (each for each in receipts if PureWindowsPath(each.project).name.lower() == project.lower())
    return itertools.islice(receipts, limit)


def envelope(found: Found, privacy: Privacy = "full") -> bytes:
    """The envelope as it was signed, or a reduced copy signed anew."""
    reduced = at_level(found.receipt, privacy)
    if reduced.privacy != found.receipt.privacy:
        if found.seal.status != "valid":  # a fresh signature would vouch for what nobody has vouched for
            raise SaysoError(
                f"will not sign a reduced copy, since the seal is {found.seal.status}: {found.seal.reason}"
            )
        return sealed(reduced, signing_key())[1]
    if os.path.isfile(found.name):
        return Path(found.name).read_bytes()
    with Store.open(writer=False) as store:
        return store.envelope(found.name)
