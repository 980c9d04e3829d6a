"""A session's observations, each with the state of the code that it is about."""

import re
from collections.abc import Iterable
from functools import cache, cached_property

from msgspec import Struct

from sayso.evidence.files import ABSENT, Change
from sayso.evidence.paths import join
from sayso.evidence.reach import CodeLayout, Holds, Reach
from sayso.evidence.runners.records import Purpose
from sayso.evidence.runs import Aside, Outcome, Run
from sayso.evidence.source import Role
from sayso.evidence.timeline import Timeline
from sayso.evidence.units import Observation, covers, same_suite, unfold

LOOKED_AT = 60  # of the latest runs that match
CHECKING = (Purpose.TESTS, Purpose.BUILD, Purpose.TYPES, Purpose.LINT, Purpose.FORMAT, None)
_BUILDS_NOTHING = re.compile(r"--no-build\b|test-without-building|--skip-build\b|^ctest\b")
_COMPOSE_FILES = ("compose.yaml", "compose.yml", "docker-compose.yml", "docker-compose.yaml")
_MOUNTS = ("- .:", "- ./", '- ".', "- '.", "type: bind", "action: sync")
_Place = tuple[object, ...]


class Age(Struct, frozen=True):
    """What has changed since the code that a result is about."""

    change: Change | None = None  # the latest that reaches it
    sure: bool = True
    why: str = ""  # where the run came after that change, and still did not see it


class Results:
    """For one moment of a timeline."""

    def __init__(self, timeline: Timeline, holds: Holds | None = None) -> None:
        self.timeline, self.project = timeline, CodeLayout(timeline, holds)
        self._holds = holds or (lambda *_: None)
        self._changes: dict[int, list[Change]] = {}
        self._whole_histories: dict[str, Change | None] = {}
        self._unfolded: dict[int, list[Observation]] = {}
        self._ages: dict[_Place, Age] = {}

    @cached_property
    def every_run(self) -> list[Run]:
        """Newest first, without those of a throwaway file."""
        runs = sorted(self.timeline.every_run(), key=lambda run: -run.tick)
        return [run for run in runs if not self._is_throwaway(run) and not _is_a_linters_refusal(run)]

    def runs(self, *purposes: Purpose | None) -> list[Run]:
        """Of the agent's work: not of the code under a stash, or of a worktree made to compare with."""
        return [run for run in self._of_the_work if run.purpose in purposes]

    @cached_property
    def _of_the_work(self) -> list[Run]:
        return [run for run in self.every_run if not self._is_comparison(run)]

    def observations(self, runs: Iterable[Run]) -> list[Observation]:
        found = []
        for run in runs:
            if id(run) not in self._unfolded:
                self._unfolded[id(run)] = unfold(run)
            found += self._unfolded[id(run)]
        return found

    def changed_since(self, tick: int) -> list[Change]:
        if tick not in self._changes:
            self._changes[tick] = list(self.timeline.files.changed_since(tick, self._whole_histories))
        return self._changes[tick]

    @cached_property
    def changed_code(self) -> list[Change]:
        """The last change to each file of code that the agent has changed in the session."""
        history, project = self.timeline.files.history, self.project
        found = (
            next((each for each in reversed(history[path]) if each.by_agent and not each.harmless), None)
            for path in (change.path for change in self.changed_since(0))
            if project.is_code(path) and not project.is_scratch(path)
        )
        return [change for change in found if change]

    @cached_property
    def latest_work(self) -> list[Change]:
        """Those of `changed_code` from the last turn that changed any."""
        last = max((change.tick for change in self.changed_code), default=0)
        began = max((tick for tick in self.timeline.turn_ticks if tick < last), default=0)
        return [change for change in self.changed_code if change.tick > began]

    def age(self, seen: Observation) -> Age:
        if (place := _place(seen)) not in self._ages:
            self._ages[place] = self._age(seen)
        return self._ages[place]

    def _age(self, seen: Observation) -> Age:
        tick, why, sure = self._code_of(seen.run)
        age = Age()
        for change in self.project.could_reach(seen.run, self.changed_since(tick)):
            reach = self.project.reach(change, seen)
            if seen.outcome is Outcome.FAILED and self.project.may_mend(change, seen):
                reach = Reach.YES
            unseen = why if change.tick < seen.run.tick else ""
            if reach is Reach.YES and (sure or not unseen):
                return Age(change, why=unseen)
            if reach and not age.change:
                age = Age(change, sure=False, why=unseen)
        return age

    def _code_of(self, run: Run) -> tuple[int, str, bool]:
        """When the code that ran was taken; why that is before the run, if it is; and whether that is sure."""
        earlier = (each for each in self.every_run if each.tick < run.tick and each.outcome is Outcome.PASSED)
        if run.replayed:
            real = next((each for each in earlier if not each.replayed and each.invocation.script), None)
            return (real.tick if real else 0), "its output was replayed from a cache", bool(real)
        if run.purpose is Purpose.TESTS and _BUILDS_NOTHING.search(run.command):
            built = next((each for each in earlier if each.purpose is Purpose.BUILD), None)
            unread = any(each.outcome is Outcome.UNREAD for each in self.runs(Purpose.BUILD, None))
            sure = not unread and self.timeline.last_opaque < (built.tick if built else 1)
            return (built.tick if built else 0), "it ran what had been built earlier", sure
        if run.container and not re.search(r" (?:-v|--volume|--mount|--build)\b", run.command):
            return self._code_of_an_image(run)
        return run.tick, "", True

    def _code_of_an_image(self, run: Run) -> tuple[int, str, bool]:
        acts = (act for act in reversed(self.timeline.commands) if act.tick < run.tick and act.ok is not False)
        built_at = next((act.tick for act in acts if re.match(r"(?:docker|podman).*[ -]build\b", act.command)), 0)
        mounted = self._mounts_the_code(run) if "compose" in run.command else False if " run " in run.command else None
        if mounted is False or (built_at and mounted is None):
            return built_at, "it ran in an image that was built earlier", mounted is False and bool(built_at)
        return run.tick, "", True

    def _mounts_the_code(self, run: Run) -> bool | None:
        for name in _COMPOSE_FILES:
            if self._holds("services", path := join(run.cwd, name)):
                return {self._holds(sign, path) for sign in _MOUNTS} != {False}
        return None

    def standing(self, runs: list[Run], outcome: Outcome | None = None) -> list[Observation]:
        """The results that no other covers: those on the current code first, then the newest first.

        Asking for one `outcome` spares comparing the others with each other, and working out their age.
        """
        settled = self.observations(run for run in runs[:LOOKED_AT] if run.settled)
        places: dict[_Place, list[int]] = {}
        for at, seen in enumerate(settled):
            places.setdefault(_place(seen), []).append(at)
        known: dict[int, bool] = {}

        @cache
        def rank(at: int) -> tuple[bool, int]:
            return self.age(settled[at]).change is not None, at

        @cache
        def rivals(first: int) -> list[int]:
            """Of all the results of one place."""
            seen = settled[first]
            return [at for each in places.values() if _bears_on(settled[each[0]], seen) for at in each]

        def stands(at: int) -> bool:
            if at not in known:
                seen = settled[at]
                known[at] = not any(
                    self._replaces(settled[other], seen) and rank(other) < rank(at) and stands(other)
                    for other in rivals(places[_place(seen)][0])
                    if known.get(other, True) and (other < at or rank(at)[0])
                )
            return known[at]

        asked = sorted((at for at, seen in enumerate(settled) if outcome in (None, seen.outcome)), key=rank)
        return [settled[at] for at in asked if stands(at)]

    def _replaces(self, later: Observation, seen: Observation) -> bool:
        """A run that failed speaks for all that it ran, and one that failed before any test did is soon redone."""
        run, old = later.run, seen.run
        if run is old:
            return False
        again = run.tick > old.tick and run.cwd == old.cwd and run.invocation == old.invocation
        if (again and run.outcome is Outcome.PASSED and old.invocation.purposes) or covers(later, seen):
            return True
        if later.outcome is Outcome.FAILED and _repeats(run, old):
            return True
        false_start = not seen.named and not seen.unit.tests and seen.outcome is Outcome.FAILED
        counted = old.report and (old.report.passed or old.report.failed)
        return false_start and not counted and run.tick > old.tick and same_suite(run, old)

    def on_base(self, run: Run) -> bool:
        """It ran the code as it was before the agent's change, whatever tests the agent had written by then."""
        if run.aside or self._is_comparison(run):
            return run.aside is not Aside.ALTERED
        if any(blind.tick < run.tick and blind.kind != "switch" for blind in self.timeline.blind[:5]):
            return False
        for path, changes in self.timeline.files.history.items():
            before = [each for each in changes if each.tick < run.tick and each.by_agent and not each.harmless]
            if before and before[0].before != before[-1].after and self._is_product(path):
                return False
        return True

    def base_runs(self, purpose: Purpose | None) -> list[Run]:
        runs = sorted((*self.every_run, *self.timeline.asides), key=lambda run: -run.tick)
        return [run for run in runs if run.purpose is purpose and run.settled and self.on_base(run)][:LOOKED_AT]

    def _is_product(self, path: str) -> bool:
        return self.project.is_code(path) and self.project.role(path) is not Role.TEST

    def _is_comparison(self, run: Run) -> bool:
        if run.aside:
            return not self.timeline.stashed
        checkout = self.project.checkout(run.cwd)
        if checkout not in self.timeline.roots.trees or checkout == self.project.checkout(self.timeline.root):
            return False
        return bool(self._worked_in) and checkout not in self._worked_in

    @cached_property
    def _worked_in(self) -> set[str]:
        """The checkouts of the changed code; an empty name for what lies in none."""
        return {self.project.checkout(each.path) for each in self.changed_code}

    def _is_throwaway(self, run: Run) -> bool:
        files, paths = self.timeline.files, [join(run.cwd, path) for path in run.invocation.paths]
        if run.cwd.strip(".") and self.timeline.root and not self.project.checkout(run.cwd) and not run.container:
            return bool(self._worked_in) and "" not in self._worked_in
        return bool(paths) and all(files.is_new(path) and files.version(path) == ABSENT for path in paths)


def _place(seen: Observation) -> _Place:
    """The same for all the tests of one file or package that a run saw end alike, of which there may be hundreds."""
    unit = seen.unit
    return id(seen.run), unit.folder, unit.path, unit.shallow, seen.outcome, seen.named, bool(unit.tests)


def _bears_on(other: Observation, seen: Observation) -> bool:
    """A first sieve for `Results._replaces`, by run and place alone."""
    run, old = other.run, seen.run
    if run is old:
        return False
    alike = run.cwd == old.cwd and (run.invocation.paths == old.invocation.paths or run.command == old.command)
    return alike or other.unit.holds_place(seen.unit) or (not seen.named and seen.outcome is Outcome.FAILED)


def _is_a_linters_refusal(run: Run) -> bool:
    """A linter that treats warnings as errors words them as a failure to compile."""
    by_linter = run.invocation.purposes[:1] == (Purpose.LINT,) and not run.invocation.script
    return by_linter and run.outcome is Outcome.FAILED and run.purpose in (Purpose.BUILD, Purpose.TYPES)


def _repeats(one: Run, other: Run) -> bool:
    given = [(run.cwd, run.invocation.paths, run.invocation.filters, run.invocation.script) for run in (one, other)]
    return given[0] == given[1] and same_suite(one, other)
