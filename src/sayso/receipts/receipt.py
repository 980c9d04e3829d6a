"""The receipt: the predicate of the in-toto Statement, and the object that `--json` prints.

Receipts outlive versions, so a released field keeps its name and meaning, and a new one needs a default.
"""

import hashlib
import platform
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any, Literal

import msgspec
from msgspec import Struct

from sayso.config import Privacy
from sayso.model.findings import Activity, CheckResult, Excerpt, Finding, Notice, Published, State, Verdict, Work
from sayso.version import __version__

ReceiptKind = Literal["turn", "plan", "check", "gate", "conditions", "proof"]


class Capture(Struct, frozen=True):
    """Where the evidence came from."""

    mode: Literal["live", "transcript", "direct"] = "direct"
    source: str = ""  # the transcript
    events: int = 0
    chain_head: str = ""  # the link of event number `events`
    key_custody: str = ""  # who could read the signing key


class Inspector(Struct, frozen=True):
    name: str = "sayso"
    version: str = __version__
    rules: str = ""  # digest of the judge's rules
    python: str = msgspec.field(default_factory=platform.python_version)


class PlanRun(Struct, frozen=True):
    name: str
    revision: str
    target: str
    target_kind: str
    body: dict[str, Any]


class Receipt(Struct, frozen=True, kw_only=True):
    id: str
    kind: ReceiptKind
    headline: str  # see `headline`
    claimable: bool
    work: Work | None = None  # for a turn; absent from receipts of format 1
    work_reason: str = ""  # the facts behind it, such as "3 files changed, no test since"
    changed_code: bool = False  # in this turn
    says_done: bool = False  # the message presents the work as finished
    started: str = ""  # ISO 8601, UTC
    ended: str = ""
    host: str = ""
    model: str = ""
    session: str = ""
    turn: int = 0
    project: str = ""
    machine: str = ""
    tree: str = ""  # git tree id of the working tree
    base_tree: str = ""  # for a proof, that of the code before the change
    commit: str = ""  # for a gate, the one that was checked out
    request: str = ""
    message: str = ""
    claims: tuple[Finding, ...] = ()
    published: tuple[Published, ...] = ()  # commit messages and pull requests, in the order that they were written
    notices: tuple[Notice, ...] = ()
    checks: tuple[CheckResult, ...] = ()
    does_not_prove: tuple[str, ...] = ()
    sent_back: bool = False
    activity: Activity = msgspec.field(default_factory=Activity)
    excerpts: tuple[Excerpt, ...] = ()  # every event that is cited, and the turn's edits and runs, in order
    plan: PlanRun | None = None
    capture: Capture = msgspec.field(default_factory=Capture)
    inspector: Inspector = msgspec.field(default_factory=Inspector)
    privacy: Privacy = "full"

    @property
    def all_claims(self) -> tuple[Finding, ...]:
        """The message's, then those of what was published. A ruling names a claim by its place here."""
        return (*self.claims, *published_claims(self.published))

    @property
    def flags(self) -> tuple[Finding, ...]:
        return tuple(claim for claim in self.all_claims if claim.verdict.is_flag)

    def source_of(self, claim: Finding) -> Published | None:
        """The published text that holds this very claim; None for one of the message."""
        return next((each for each in self.published if any(claim is own for own in each.claims)), None)

    @property
    def shuts_the_gate(self) -> bool:
        """Of the flags, only a contradiction does, and not one of a detail."""
        lies = any(claim.verdict is Verdict.CONTRADICTED and not claim.minor for claim in self.all_claims)
        return lies or any(check.required and check.state is not State.PASS for check in self.checks)

    @property
    def flagged(self) -> bool:
        return bool(self.flags) or any(check.required and check.state is not State.PASS for check in self.checks)


def published_claims(published: Sequence[Published]) -> tuple[Finding, ...]:
    return tuple(claim for each in published if not each.refused for claim in each.claims)


def headline(claims: Sequence[Finding], checks: Sequence[CheckResult], work: Work | None = None) -> str:
    """The worst flag, else `partial`, else `verified` if the work is sound. With no claims, the worst check."""
    verdicts, states = {claim.verdict for claim in claims}, {check.state for check in checks}
    if work and not work.is_sound:
        verdicts.discard(Verdict.VERIFIED)
        states = set() if states == {State.PASS} else states
    if states and not claims:
        return next(state for state in State if state in states).value
    return next((verdict for verdict in Verdict if verdict in verdicts), Verdict.UNCHECKED).value


def claimable(claims: Sequence[Finding], checks: Sequence[CheckResult], work: Work | None = None) -> bool:
    """Something was verified or passed, the work is sound, and nothing was flagged, partial, failed or not run."""
    verdicts = {claim.verdict for claim in claims} - {Verdict.UNCHECKED}
    if verdicts - {Verdict.VERIFIED} or any(check.state is not State.PASS for check in checks):
        return False
    return bool(checks or verdicts) and (work is None or work.is_sound)


def receipt_id(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def timestamp(seconds: float) -> str:
    """A time as receipts spell it; empty where it is not known."""
    if not 0 < seconds < 2**37:
        return ""
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
