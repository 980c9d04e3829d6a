"""What one run says of each test, and what two runs of the same code agree on."""

from collections.abc import Iterator
from enum import StrEnum
from functools import cached_property

from msgspec import Struct

WHOLE = "the command"  # stands for all tests where none is named, and for a failure that names none


class Ended(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    SKIPPED = "skipped"
    ABSENT = "absent"
    FLAKY = "flaky"


class Cause(StrEnum):
    """Each completes "it fails ..."."""

    ASSERTION = "on an assertion"
    MISSING = "only for a missing name"
    BUILD = "only because it does not build"
    ERROR = "with an error"


class TestResult(Struct, frozen=True, omit_defaults=True):
    ended: Ended
    cause: Cause | None = None
    place: str = ""  # its file, module or package
    unloaded: bool = False  # it did not run, and this is the result of its place or of the whole command


ABSENT = TestResult(Ended.ABSENT)


class RunResults(Struct, frozen=True, omit_defaults=True, dict=True):
    exit_code: int | None  # None if it was stopped, or never started
    tests: dict[str, TestResult] = {}
    places: dict[str, TestResult] = {}  # those that failed to load or were skipped whole
    complete: bool = False  # tests that pass are named too
    by_assertion: bool = False  # the names may be those of assertions, which the source does not show
    passed: int = 0
    empty: bool = False  # there was no test to run
    cause: Cause | None = None  # of a failure that names no test
    read_from: str = ""
    last_words: str = ""
    seconds: float = 0.0

    @cached_property
    def unexplained(self) -> bool:
        """It failed, and no test or place did."""
        named = any(each.ended is Ended.FAILED for each in (*self.tests.values(), *self.places.values()))
        return self.exit_code != 0 and not named and not self.empty

    def failures(self) -> Iterator[str]:
        yield from (name for name, each in (self.places | self.tests).items() if each.ended is Ended.FAILED)

    def of(self, name: str, place: str = "") -> TestResult:
        """The result of a test, or a place, that some run has named."""
        if self.empty:
            return ABSENT
        if name == WHOLE:
            return TestResult(Ended.PASSED) if self.exit_code == 0 else TestResult(Ended.FAILED, self._cause())
        if own := self.tests.get(name) or self.places.get(name):
            return own
        for key, whole in self.places.items():
            if not place or place == key or place.startswith(f"{key}."):
                return TestResult(whole.ended, whole.cause, place, unloaded=True)
        if self.unexplained:
            return TestResult(Ended.FAILED, self.cause, place, unloaded=True)
        return ABSENT if self.complete else TestResult(Ended.PASSED)

    def _cause(self) -> Cause | None:
        causes = {each.cause for each in (*self.tests.values(), *self.places.values())} | {self.cause}
        return next((cause for cause in Cause if cause in causes), None)


class Trial(Struct, frozen=True):
    """Runs of one variant, one straight after the other."""

    runs: tuple[RunResults, ...]

    @property
    def last(self) -> RunResults:
        return self.runs[-1]

    @property
    def stopped(self) -> bool:
        return any(run.exit_code is None for run in self.runs)

    def of(self, name: str, place: str = "") -> TestResult:
        results = [run.of(name, place) for run in self.runs]
        endings = {each.ended for each in results}
        if len(endings) == 1:
            return results[-1]
        # A name with a random part is in one run only, and is no test that changed its mind.
        return TestResult(Ended.FLAKY) if Ended.FAILED in endings else ABSENT

    def named(self) -> dict[str, str]:
        """Each test, with its place. Where passes have no names, the command stands for them."""
        found = {name: each.place for run in self.runs for name, each in run.tests.items()}
        return found if all(run.complete for run in self.runs) else found | {WHOLE: ""}

    def ending(self, ended: Ended) -> dict[str, str]:
        return {name: place for name, place in self.named().items() if self.of(name, place).ended is ended}
