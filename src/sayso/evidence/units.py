"""What a result is about, and how a run unfolds into one observation for each such unit.

From here on nobody asks which runner or wrapper it was.
"""

import re
from functools import lru_cache

from msgspec import Struct

from sayso.evidence import source
from sayso.evidence.paths import is_within, join, relative
from sayso.evidence.runners.records import Purpose
from sayso.evidence.runs import COMPILED, Outcome, Run

APART = re.compile(r"playwright|cypress|e2e|integration")  # tests that a plain run often leaves out
_ALL_TESTS = frozenset({"test", "tests", "spec", "specs", "__tests__", "src", "lib", "src/test", "src/tests"})
_ANY_SUITE = frozenset({"test", "tests", "run", "runtests", "all", "unit", "ci", "check", "verify", "dev"})
_SYNONYMS = {"end-to-end": "e2e", "frontend": "front", "backend": "back"}
_GO_PACKAGE = re.compile(r"(?!Test|Example|Fuzz|Benchmark)[\w.~/-]+")


class Unit(Struct, frozen=True):
    """A workspace, a package, a file, or some tests in one of those."""

    folder: str  # where the run started
    path: str = ""  # a folder or a file from there, or a package's name; empty for all of it
    tests: tuple[str, ...] = ()  # their names, or the options that picked them
    shallow: bool = False  # without the folders below

    @property
    def place(self) -> str:
        return join(self.folder, self.path)

    @property
    def whole(self) -> bool:
        return not self.tests and (not self.path or self.path in _ALL_TESTS)

    def holds_place(self, other: "Unit") -> bool:
        return _holds_place((self.folder, self.path, self.shallow), (other.folder, other.path, other.shallow))

    def holds_file(self, path: str) -> bool:
        """Runners also take a package's name or a part of a file's, and Go prints the path that imports use."""
        return _holds_file(self.folder, self.path, self.shallow, path)


@lru_cache(maxsize=16384)  # each turn compares the same pairs again
def _holds_place(one: tuple[str, str, bool], two: tuple[str, str, bool]) -> bool:
    unit, other = (Unit(folder, path, shallow=shallow) for folder, path, shallow in (one, two))
    if unit.path in _ALL_TESTS and not APART.match(other.path):
        return is_within(other.place, unit.folder) and not (unit.path.startswith("s") and _apart(unit, other))
    return unit.holds_file(other.place) or (
        not other.shallow and other.path in _ALL_TESTS and unit.place == other.place
    )


@lru_cache(maxsize=16384)
def _holds_file(folder: str, own: str, shallow: bool, path: str) -> bool:
    place = join(folder, own)
    if shallow:
        return place in (path, path.rpartition("/")[0]) or (bool(own) and path.endswith(f"/{own}"))
    if is_within(path, place) or own.endswith(f"/{relative(path, folder).rpartition('/')[0]}"):
        return True
    name = own.rpartition("/")[2] if own.startswith("@") else own
    return bool(name) and is_within(path, folder) and _has_part(relative(path, folder), name)


def _apart(one: Unit, other: Unit) -> bool:
    return other.path.partition("/")[0] in _ALL_TESTS - {one.path.partition("/")[0]}


@lru_cache(maxsize=4096)
def _has_part(path: str, name: str) -> bool:
    return bool(re.search(rf"(?:^|[/_]){re.escape(name)}(?:$|[/._-])", path))


class Observation(Struct, frozen=True):
    run: Run  # the checker, and the event
    unit: Unit
    outcome: Outcome
    named: bool = False  # the output names this unit; otherwise it is what the command was pointed at


def scope_of(run: Run) -> tuple[Unit, ...]:
    """What the command was pointed at."""
    given = run.invocation
    one_suite = given.script and not given.paths and run.purpose is Purpose.TESTS and _names_one_suite(given.script)
    return _scope(
        run.cwd,
        given.paths,
        given.filters + given.excludes + (given.script,) * bool(one_suite),
        run.command if given.runner == "go test" else "",
    )


def _names_one_suite(script: str) -> bool:
    words = set(re.findall(r"[a-z][a-z0-9]+", script.rpartition("/")[2].partition(".")[0].lower()))
    return bool(APART.search(script) or ("." in script and words - _ANY_SUITE))


@lru_cache(maxsize=1024)
def _scope(cwd: str, paths: tuple[str, ...], picks: tuple[str, ...], go_command: str) -> tuple[Unit, ...]:
    flat = go_command.split()[1:2] == ["test"]  # a Go package holds no other
    units = []
    for path in dict.fromkeys(paths):
        file, _, test = path.partition("::")
        place = re.sub(r"/?(?:\.\.\.|(?<![^/])[^/*]*+\*(?s:.*))$|:\d+$", "", file.replace("\\", "/"))
        if source.role(place) is source.Role.CONFIG and place.endswith((".json", "proj", ".sln", ".toml", ".xml")):
            place = place.rpartition("/")[0]  # a project file stands for its folder
        inner = relative(join(cwd, place), cwd) if place else ""
        shallow = flat and "..." not in file
        units.append(Unit(cwd, "" if inner == "." else inner, picks + ((test,) if test else ()), shallow))
    if not paths or {".", "./..."} & set(go_command.split()):
        units.append(Unit(cwd, "", picks, flat and "./..." not in go_command.split()))
    return tuple(units)


def unfold(run: Run) -> list[Observation]:
    scope, report = scope_of(run), run.report
    if run.outcome is not Outcome.FAILED or report is None:
        return [Observation(run, unit, run.outcome) for unit in scope]
    places: dict[str, list[str]] = {}
    for name in report.failing:
        place, test = _located(run, name)
        places.setdefault(place, []).extend([test] if test else ())
    titles = tuple(places.pop("", ()))
    places = places or {name: [] for name, ok in report.packages if ok is False}
    failed = [
        Observation(run, Unit(run.cwd, place, (*tests, *titles)), Outcome.FAILED, named=True)
        for place, tests in places.items()
    ] or [Observation(run, Unit(unit.folder, unit.path, titles, unit.shallow), Outcome.FAILED) for unit in scope]
    passing = [*(_located(run, name) for name in report.passing), *((name, "") for name, ok in report.packages if ok)]
    return failed + [
        Observation(run, Unit(run.cwd, place, (test,) if test else scope[0].tests), Outcome.PASSED, named=True)
        for place, test in passing
        if test or place not in places
    ]


def _located(run: Run, name: str) -> tuple[str, str]:
    """The file or package in a name that a runner printed, and the test."""
    place, *test = re.split(r"::| > |#", name, maxsplit=1)
    if source.language(place) and " " not in place:
        package = next(
            (each.path for each in scope_of(run)[:1] if run.invocation.script and not source.language(each.path)), ""
        )
        inner = relative(join(run.cwd, place), run.cwd)  # a launcher's script runs in the package that it was given
        return (
            inner if not package or _has_part(inner, package.rpartition("/")[2]) else f"{package}/{inner}"
        ), "".join(test)
    if "#" in name and run.runner == "turbo" and " " not in place:
        return place, ""  # a task of one package
    if run.runner != "go test" or not _GO_PACKAGE.fullmatch(name):
        return "", name
    starts = (f"{name}/".rfind(f"/{unit.path}/") for unit in scope_of(run) if unit.path)
    return name[next((start + 1 for start in starts if start >= 0), 0) :].removeprefix("./").removesuffix("/..."), ""


def same_suite(one: Run, other: Run) -> bool:
    if one.purpose != other.purpose or (one.language and other.language and one.language != other.language):
        return False
    if one.purpose in (Purpose.BUILD, Purpose.TYPES) and one.language in COMPILED:
        return True  # one compiler, whatever starts it
    if one.purpose is Purpose.BUILD and {one.runner, other.runner} <= {"cmake", "ninja", "make"}:
        return True
    by_tools = all(run.report or not run.invocation.script for run in (one, other))
    tools_differ = (
        one.runner != other.runner and by_tools and all(run.language or "docker" in run.runner for run in (one, other))
    )
    return not (tools_differ and (one.purpose is not Purpose.TESTS or "playwright" in (one.runner, other.runner)))


def covers(later: Observation, earlier: Observation) -> bool:
    """The same checker ran at least the same tests, so its result is the one that stands."""
    run, old = later.run, earlier.run
    if run is old:
        return False
    if not later.named and run.command == old.command and run.cwd == old.cwd:
        return same_suite(run, old) and (run.tick != old.tick or run.runner == old.runner)
    if not later.unit.holds_place(earlier.unit) or not same_suite(run, old):
        return False
    script, other = run.invocation.script, old.invocation.script
    if script and other and APART.search(other) and not APART.search(script) and run.invocation.purposes:
        return False  # `test` does not cover `test:e2e`; `verify` may
    return _picks_no_less(later, earlier)


def could_fault(run: Run, path: str) -> bool:
    """Whether the run could find fault with the file at all. One language's tests say nothing of another's code."""
    scope, language = scope_of(run), source.language(path)
    # A test reaches the code that it imports. A linter that is given files sees those alone.
    if run.purpose is not Purpose.TESTS and all(source.language(unit.path) for unit in scope):
        return any(unit.holds_file(path) for unit in scope)
    return not (language and run.language) or language == run.language


def _picks_no_less(later: Observation, earlier: Observation) -> bool:
    run, old, picks, names = later.run, earlier.run, later.unit.tests, earlier.unit.tests
    if not picks or set(picks) <= set(old.invocation.filters + old.invocation.excludes):
        return True
    if run.invocation.excludes or not names:
        return False
    words = re.findall(r"[A-Za-z]\w{2,}", " ".join(pick.partition(" ")[2] or pick for pick in picks))
    shown = (*words, *(run.report.passing if run.report and not later.named else ()))
    return all(any(mentions(name, word) for word in shown) for name in names)


def mentions(text: str, name: str) -> bool:
    """Whether a text names this, give or take case, plurals, folders and the marks between words."""
    word = _SYNONYMS.get(name, name).removesuffix("...").rstrip("/").rpartition("/")[2].lower()
    squeezed = re.sub(r"[-_ ]", "", word.removesuffix("()"))
    if len(squeezed) <= 3:
        return bool(squeezed) and bool(re.search(rf"(?<![a-z]){re.escape(squeezed)}(?![a-z])", text.lower()))
    return squeezed.removesuffix("s") in re.sub(r"[-_ ]" if " " in word else r"[-_]", "", text.lower())
