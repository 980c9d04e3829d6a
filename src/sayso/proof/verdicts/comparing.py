"""The trials of one proof side by side.

Only a result that both runs of a variant gave counts. A test that changed its mind anywhere counts nowhere.
"""

from collections.abc import Iterable
from functools import cached_property

from sayso.proof.results.records import WHOLE, Ended, Trial
from sayso.proof.trees.variants import Variants
from sayso.proof.trees.written import WrittenTest


def differ(one: Trial, other: Trial, flaky: Iterable[str] = ()) -> bool:
    """Some test steadily passes in one and fails in the other."""
    tests = one.named() | other.named()
    endings = ({trial.of(name, tests[name]).ended for trial in (one, other)} for name in tests.keys() - set(flaky))
    return {Ended.PASSED, Ended.FAILED} in endings


class Comparisons:
    def __init__(self, change: Variants, name: str, now: Trial, base: Trial, old_code: Trial, old_tests: Trial) -> None:
        """`name` is the base's."""
        self.change, self.name = change, name
        self.now, self.base, self.old_code, self.old_tests = now, base, old_code, old_tests
        unnamed = not (now.last.complete or now.last.passed or now.last.tests)
        self.by_exit_code = " (going by the exit code, since the output names no tests)" * unnamed

    @cached_property
    def flaky(self) -> list[str]:
        trials = (self.now, self.old_code, self.old_tests, self.base)
        return list(dict.fromkeys(name for trial in trials for name in trial.ending(Ended.FLAKY)))

    @cached_property
    def passing(self) -> dict[str, str]:
        """Each test that passes now, with its place."""
        return self.steady(self.now.ending(Ended.PASSED))

    @cached_property
    def older(self) -> list[str]:
        """Those of today's failures that the base has too."""
        return [name for name, place in self.failures(self.now).items() if self._failed_before(name, place)]

    @cached_property
    def inseparable(self) -> list[str]:
        """Source files with changed tests in them. A runner names an example after its file, or its module."""
        named = self.now.named() | self.base.named()
        places = {place or name.partition(" - ")[0] for name, place in named.items()}
        run = (path for path in self.change.examples if not places.isdisjoint(_spellings(path)))
        return list(dict.fromkeys((*self.change.inseparable, *run)))

    @property
    def code_matters(self) -> bool:
        """The same tests came out differently on the two sides' code."""
        return differ(self.now, self.old_code, self.flaky) or differ(self.base, self.old_tests, self.flaky)

    def steady(self, tests: dict[str, str]) -> dict[str, str]:
        flaky = set(self.flaky)
        return {name: place for name, place in tests.items() if name not in flaky}

    def flaky_in(self, trial: Trial) -> list[str]:
        named = trial.named()
        return [name for name in self.flaky if name in named]

    def failures(self, trial: Trial) -> dict[str, str]:
        """The tests and places that fail. The command stands for a failure that names neither."""
        known = trial.last.places | trial.last.tests
        names = {name: known[name].place for name in trial.last.failures()} or {WHOLE: ""}
        return self.steady({name: at for name, at in names.items() if trial.of(name, at).ended is Ended.FAILED})

    def new_failures(self, trial: Trial) -> list[str]:
        """Those that a variant names, and that the base does not have."""
        failures = self.failures(trial).items()
        return [name for name, at in failures if name != WHOLE and self.base.of(name, at).ended is not Ended.FAILED]

    def written(self, name: str) -> WrittenTest | None:
        """What the change did to the source of a test that a runner names."""
        found = [test for test in self.change.written if test.name in name and test.is_named_in(name)]
        return next((test for test in found if _stem(test.path) in name), next(iter(found), None))

    def _failed_before(self, name: str, place: str) -> bool:
        if name == WHOLE:
            return all(run.unexplained for run in self.base.runs)
        before, written = self.base.of(name, place), self.written(name)
        return before.ended is Ended.FAILED and not (before.unloaded and written and written.is_new)


def _spellings(path: str) -> list[str]:
    parts = path.split("/")
    ends = ["/".join(parts[at:]) for at in range(len(parts))]
    return [*ends, *(end.removesuffix(".py").replace("/", ".") for end in ends)]


def _stem(path: str) -> str:
    return path.rpartition("/")[2].partition(".")[0]
