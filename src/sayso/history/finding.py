"""Finds receipts for the verbs that show them."""

import functools
import os
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path, PureWindowsPath

from msgspec import Struct

from sayso.config import Privacy
from sayso.errors import SaysoError
from sayso.issuing.checked import Checked, checked
from sayso.issuing.verification import Verification, verify
from sayso.model.findings import Work
from sayso.receipts.keys import signing_key
from sayso.receipts.privacy import at_level
from sayso.receipts.receipt import Receipt
from sayso.store.store import Store
from sayso.workspace.identity import real


class Filters(Struct, frozen=True):
    flagged: bool = False
    project: str | None = None  # a folder, or only its name
    host: str | None = None
    kind: str | None = None
    since: datetime | None = None  # in UTC
    work: Work | None = None
    session: str | None = None  # the start of its id

    def in_words(self) -> str:
        """Completes "Only receipts ..."."""
        project = os.path.abspath(self.project) if self.project in (".", "..") else self.project
        parts = (
            self.kind and f"of kind {self.kind}",
            project and f"of the project {project}",
            self.session and f"of the session {self.session}",
            self.host and f"from {self.host}",
            self.since and f"since {self.since:%Y-%m-%d}",
            self.work and f"whose work is {self.work}",
            self.flagged and "with a flag or a notice",
        )
        return ", ".join(part for part in parts if isinstance(part, str))


class FoundReceipt(Struct, frozen=True):
    name: str  # the file or id that led to it
    receipt: Receipt
    seal: Verification


def find(name: str | None) -> FoundReceipt:
    """A receipt by its file or id, or else this project's latest, with its seal checked."""
    if not name:
        with Store.open(writer=False) as store:
            latest, here = store.latest_by_project(), Path.cwd()
            name = _of_this_project(latest, here)
            if latest and not name:
                raise SaysoError(
                    f"there is no receipt of {here}. To see another project's, give its id from `sayso list`"
                )
            name = name or store.receipt().receipt.id  # which says how to get a first one
    seal = verify(name)
    if not seal.receipt:
        raise SaysoError(f"cannot show {name}: {seal.reason}")
    return FoundReceipt(name, seal.receipt, seal)


def latest_session(store: Store, folder: Path) -> str | None:
    """The id of the session last active in the folder's project, if there is one."""
    return _of_this_project(store.last_active_by_root(), folder)


def _of_this_project(latest: Sequence[tuple[str, str]], folder: Path) -> str | None:
    """The first id of the folder's checkout, or failing that of another worktree of its repository."""
    here = _checkout(folder)
    known = [(_checkout(Path(project)), id) for project, id in latest if os.path.isabs(project)]
    found = next((id for checkout, id in known if checkout == here), None)
    return found or next((id for checkout, id in known if _repository(checkout) == _repository(here)), None)


def _checkout(folder: Path) -> Path:
    """The top of its working tree. A folder that is outside git, or gone, is a project of its own."""
    folder = Path(real(folder))
    above = (folder, *folder.parents) if os.path.isdir(folder) else ()
    return next((each for each in above if os.path.lexists(each / ".git")), folder)


def _repository(checkout: Path) -> str:
    """What all worktrees of a repository share. Read from the files, since there may be hundreds of projects."""
    try:
        own = checkout / (checkout / ".git").read_text(encoding="utf-8").removeprefix("gitdir:").strip()
        return real(own / (own / "commondir").read_text(encoding="utf-8").strip())
    except (OSError, ValueError):
        return real(checkout / ".git")


def select(store: Store, filters: Filters) -> Iterator[Checked]:
    """Newest first, each with its seal checked."""
    project = filters.project
    by_name = bool(project) and project != ".." and Path(project or "").name == project
    found = checked(
        store,
        session=_session(store, filters.session) if filters.session else None,
        project=Path(project).expanduser().resolve() if project and not by_name else None,
        host=filters.host,
        kind=filters.kind,
        since=filters.since.replace(tzinfo=UTC).timestamp() if filters.since else None,
    )
    if project and by_name:  # a Windows path splits at either kind of slash
        is_named = functools.cache(lambda path: PureWindowsPath(path).name.lower() == project.lower())
        found = (each for each in found if is_named(each.brief.project))
    if filters.flagged:
        found = (each for each in found if each.brief.flagged or each.brief.notices)
    if filters.work:
        found = (each for each in found if each.brief.work == filters.work)
    return found


def _session(store: Store, prefix: str) -> str:
    found = store.find_session(prefix)
    return found[1].id if found else prefix


def envelope(found: FoundReceipt, privacy: Privacy = "full") -> bytes:
    """The envelope as it was signed, or a reduced copy signed anew."""
    from sayso.issuing.issue import sealed  # loads the redactor, which finding a receipt does without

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
