"""`sayso status`: where the work stands, for the tree as it is now."""

import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec import Struct, structs

from sayso.acceptance import declared
from sayso.checks.declared.results import is_by_product
from sayso.model.findings import Finding, Outlook, State, Work
from sayso.receipts.verify import check_seal
from sayso.store.store import Store
from sayso.workspace.git import Repository, displayed

SESSIONS_READ = 4
TURNS_READ = 50


class OpenFlag(Struct, frozen=True):
    receipt: str
    claim: Finding


class ProjectStatus(declared.ChecksStatus, frozen=True, kw_only=True):
    """What `status --json` prints. `ok` is about the declared checks alone."""

    work: Work
    work_reason: str
    tests: Outlook
    uncommitted: tuple[str, ...]
    unpushed: int | None  # commits that no remote branch has; None where there is no remote
    flags: tuple[OpenFlag, ...]
    next: str  # a command; empty if there is nothing left to run


def status(folder: Path) -> ProjectStatus:
    checks, repository = declared.status(folder), declared.repository_at(folder)
    listed = map(displayed, repository.status("--untracked-files=all"))
    uncommitted = tuple(path for path in listed if not is_by_product(path))
    with Store.open(writer=False) as store:
        sessions = store.sessions_in(repository.worktrees(), SESSIONS_READ)
        work, reason, tests = Work.UNCHANGED, "no session is recorded here, and no code is uncommitted", Outlook()
        if sessions or any(map(_needs_a_test, uncommitted)):
            from sayso.session.outlook import outlook  # slow to import, and a project with only checks does without

            work, reason, tests = outlook(store, list(sessions), repository, checks.project, checks.checks)
        flags = tuple(flag for each in sessions.values() for flag in _open_flags(store, each.id, checks.tree))
    unpushed = _unpushed(repository)
    return ProjectStatus(
        **structs.asdict(checks),
        work=work,
        work_reason=reason,
        tests=tests,
        uncommitted=uncommitted,
        unpushed=unpushed,
        flags=tuple({each.claim.text: each for each in flags}.values()),
        next=_to_test(checks, work, tests) or _to_share(repository, work, uncommitted, unpushed),
    )


def _needs_a_test(path: str) -> bool:
    from sayso.evidence.source import Role, role

    return role(path) not in (Role.DOCS, Role.OTHER, Role.CONFIG)


def _unpushed(repository: Repository) -> int | None:
    found = repository.line("remote") and repository.line("rev-list", "--count", "HEAD", "--not", "--remotes", "--")
    return int(found) if found else None


def _open_flags(store: Store, session: str, tree: str) -> Iterator[OpenFlag]:
    """Those on this very tree that nobody has ruled false. A send-back corrects an answer, not what was published."""
    for stored in store.receipts(session=session, kind="turn", flagged=True, limit=TURNS_READ):
        receipt = stored.receipt
        if receipt.tree != tree or check_seal(stored.envelope).status != "valid":
            continue
        flags = (claim for claim in store.standing_flags(receipt) if not receipt.sent_back or receipt.source_of(claim))
        yield from (OpenFlag(receipt.id, claim) for claim in flags)


def _to_test(checks: declared.ChecksStatus, work: Work, tests: Outlook) -> str:
    if due := [check.id for check in checks.checks if check.required and check.state is not State.PASS]:
        return shlex.join(["sayso", "run", *due])
    if not work.is_sound:
        return tests.rerun or ("sayso run" if checks.checks else _first_test(Path(checks.project)))
    return ""


def _to_share(repository: Repository, work: Work, uncommitted: Sequence[str], unpushed: int | None) -> str:
    """Stray notes are no reason to commit everything."""
    if work is not Work.UNCHANGED and any(map(_needs_a_test, uncommitted)):
        return "git add -A && git commit"
    if not unpushed or not repository.line("symbolic-ref", "--quiet", "HEAD"):
        return ""
    if repository.line("rev-parse", "--symbolic-full-name", "@{push}"):
        return "git push"
    remotes = (repository.line("remote") or "").split()
    return shlex.join(["git", "push", "-u", "origin" if "origin" in remotes else remotes[0], "HEAD"])


def _first_test(folder: Path) -> str:
    from sayso.checks.declared.starter import detect

    command = next((shlex.join(check.argv) for check in detect(folder) if check.id == "test"), "")
    return f"sayso run test -- {command}" if command else "sayso checks init"
