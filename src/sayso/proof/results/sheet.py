"""Collects the results of one run."""

from collections import Counter

from sayso.proof.results.records import Cause, Ended, TestResult

_WORST_FIRST = (Ended.FAILED, Ended.PASSED, Ended.SKIPPED)


class ResultSheet:
    def __init__(self) -> None:
        self.tests: dict[str, TestResult] = {}
        self.places: dict[str, TestResult] = {}
        self.counts: Counter[Ended] = Counter()
        self._failures: Counter[str] = Counter()

    def test(self, name: str, ended: Ended, cause: Cause | None = None, place: str = "") -> None:
        """Of tests that share a name, a second failure gets a name of its own, so that the first does not hide it."""
        self.counts[ended] += 1
        if ended is Ended.FAILED:
            self._failures[name] += 1
            name += f" ({self._failures[name]})" * (self._failures[name] > 1)
        known = self.tests.get(name)
        if known is None or _WORST_FIRST.index(ended) < _WORST_FIRST.index(known.ended):
            self.tests[name] = TestResult(ended, (cause or Cause.ERROR) if ended is Ended.FAILED else None, place)

    @property
    def has_results(self) -> bool:
        return bool(self.tests or self.places)

    def drop_failures(self) -> None:
        self.tests = {name: each for name, each in self.tests.items() if each.ended is not Ended.FAILED}
        self.places.clear()

    def place(self, name: str, ended: Ended, cause: Cause | None = None) -> None:
        self.places[name] = TestResult(ended, cause, name)
