"""What is known of a runner from its command line (`Invocation`) and from what it printed (`Report`)."""

from enum import StrEnum

from msgspec import Struct


class Purpose(StrEnum):
    TESTS = "tests"
    BUILD = "build"
    TYPES = "types"
    LINT = "lint"
    FORMAT = "format"
    INSTALL = "install"


class Invocation(Struct, frozen=True):
    runner: str  # the row's name, such as `pytest` or `cargo test`; for a script, its launcher, such as `npm`
    purposes: tuple[Purpose, ...]  # what a pass shows, the main one first; empty for a script that could be anything
    language: str = ""  # a language of `evidence.source`; empty if it could be any
    script: str = ""  # the package script, make target or file that it hides behind; `purposes` go by this name
    paths: tuple[str, ...] = ()  # the files, folders, packages or targets it was limited to; none for `.` or `./...`
    filters: tuple[str, ...] = ()  # options that pick some tests (`-k x`, `--lib`, `-run X`, `--lf`), as written
    excludes: tuple[str, ...] = ()  # options that leave some out (`--deselect x`, `-k "not x"`, `--skip x`)
    packages: tuple[str, ...] = ()  # what an installer was asked for, without versions
    rewrites: bool = False  # it may change source files (`--fix`, `--write`, a formatter, updated snapshots)
    zero_means_clean: bool = True  # false for `gofmt -l`, `--exit-zero`, `-Dmaven.test.failure.ignore`
    quiet_when_clean: bool = False  # it prints nothing when all is well, and something when not


class Report(Struct, frozen=True):
    """One runner's own account of one run. Counts are None where it printed none."""

    runner: str
    purpose: Purpose | None  # None only for a launcher whose script has a name that says nothing
    language: str
    ok: bool | None  # None if it began and shows no result
    line: str  # the line that says so
    passed: int | None = None
    failed: int | None = None  # tests that failed or could not be collected; for other purposes, errors
    skipped: int | None = None
    deselected: int | None = None
    warnings: int | None = None
    empty: bool = False  # it says that no test ran
    parts: tuple[int, ...] = ()  # other counts of passes that it shows: per binary, file or suite, or with subtests
    failing: tuple[str, ...] = ()  # the tests, or the files with errors
    passing: tuple[str, ...] = ()  # the tests, files and packages that it names as passed
    whole: bool = True  # false if these are lines from the middle or the end, and failures could have been cut off
    script: str = ""  # the script, target or hook that a launcher names
    scattered: bool = False  # a filter can let its passes through and hold its failures back
    source: str = ""  # the package that a launcher names at the start of each line
    packages: tuple[tuple[str, bool | None], ...] = ()  # of several such reports as one: each package, and its `ok`
