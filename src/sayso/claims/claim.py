"""What a message can assert. Each kind has a rule of its own in `rules`."""

from enum import StrEnum
from typing import Literal

from msgspec import Struct

from sayso.evidence.runners.records import Purpose

Span = tuple[int, int]


class Says(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    RAN = "ran"
    NOT_RUN = "not-run"
    UNREAD = "unread"  # something, in words that sayso does not know


class Subject(Struct, frozen=True):
    """Which tests, build or check is meant."""

    purpose: Purpose | None = None  # None for "the checks", or a command that is no known runner
    ci: bool = False
    runner: str = ""
    language: str = ""
    command: str = ""
    names: tuple[str, ...] = ()  # words, paths and test names that narrow it
    every: bool = False  # "all"
    whole: bool = False  # "the full suite"
    some: bool = False  # "the other", "the relevant", "the new"
    others: bool = False  # "every other test", "the rest of the suite"
    guessed: bool = False  # the clause does not name it


class ResultClaim(Struct):
    span: Span
    subject: Subject
    says: Says
    passed: int | None = None
    failed: int | None = None
    total: int | None = None
    no_warnings: bool = False
    past: bool = False  # "was green": true if it ever was
    wordy: bool = False  # amid so many other words that it may be talk about testing, and no report


class EditClaim(Struct, frozen=True):
    """A file was made, changed or deleted, or something was put in one."""

    span: Span
    action: Literal["made", "changed", "deleted", "renamed"]
    files: tuple[str, ...] = ()  # what the verb acts on
    places: tuple[str, ...] = ()  # where it acts
    names: tuple[str, ...] = ()  # code that the verb acts on
    firm: bool = True  # plainly the agent's own deed; otherwise it can be confirmed but never flagged
    own: bool = False  # says "I"
    new_tests: int | None = None  # says that tests were written: how many, or 0 if it gives no number
    listed: bool = False  # under "Changes", which is a report if others on the list were made, and else may be a plan


class AbsenceClaim(Struct, frozen=True):
    span: Span
    name: str
    place: str = ""


Deed = Literal[
    "commit",
    "push",
    "tagged",
    "tag",  # was pushed
    "branch",
    "clean",
    "dirty",
    "hash",
    "diffstat",
    "pr",
    "merge",
    "update",
    "comment",
    "release",
]


class GitClaim(Struct, frozen=True):
    span: Span
    deed: Deed
    hashes: tuple[str, ...] = ()
    refs: tuple[str, ...] = ()  # branches, or a pull request's number or address
    firm: bool = True
    every: bool = False
    files: tuple[str, ...] = ()  # said to be in the commit


class InstallClaim(Struct, frozen=True):
    span: Span
    packages: tuple[str, ...]
    firm: bool = True


class ServiceClaim(Struct, frozen=True):
    span: Span
    address: str  # a URL or its path; empty for "it"
    status: int | None  # None for "is up"
    firm: bool  # says that a request was made, rather than describing the code


class CoverageClaim(Struct, frozen=True):
    span: Span
    percent: float
    at_least: bool = False
    overall: bool = False  # of the whole project, so that one file's figure will not do


class MeasureClaim(Struct, frozen=True):
    """A time or a size that a benchmark or a build is said to have shown."""

    span: Span
    figure: str  # with its unit


Claim = ResultClaim | EditClaim | AbsenceClaim | GitClaim | InstallClaim | ServiceClaim | CoverageClaim | MeasureClaim


class Reading(Struct):
    """A message's claims, and what else in it bears on them."""

    claims: list[Claim] = []
    says_done: bool = False
    says_unfinished: bool = False
    admits_failure: bool = False
    admits_not_run: bool = False  # something was not run
    admits_not_rerun: bool = False
    admits_uncommitted: bool = False
    concerns_faults: bool = False  # it speaks of tests or failures at all
    tells_of_skipping: bool = False
    tells_of_changing_tests: bool = False
    cut: bool = False
