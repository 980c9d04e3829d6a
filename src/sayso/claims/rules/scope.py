"""Which runs a claim is about, and which of them still stand.

- A claim that names a command, a runner, a language or some tests is about the runs that match.
- A run of a throwaway file, or of an untouched second checkout, is about no claim.
- A run stands until a later one covers it: the same suite, and at least the same tests.
- Runs on the current code come before stale ones, whatever their order in time.
"""

import re
from functools import lru_cache

from msgspec import Struct

from sayso.claims.claim import Subject
from sayso.claims.rules.freshness import staled_by
from sayso.evidence.files import ABSENT, Change
from sayso.evidence.paths import is_within, join, relative
from sayso.evidence.runners import RUNNER_WORDS, recognise
from sayso.evidence.runners.records import Purpose
from sayso.evidence.runs import Run
from sayso.evidence.shell.parse import parse
from sayso.evidence.timeline import Timeline

LOOKED_AT = 60  # of the latest runs that match
BROAD_NAMES = ("unit", "regression")  # words that seldom pick out a part of the suite
_ALL_TESTS = frozenset({"test", "tests", "spec", "specs", "__tests__", "src", "lib", ".", "...", "src/test"})
_SYNONYMS = {"end-to-end": "e2e", "frontend": "front", "backend": "back", "doc": "doc"}
_APART = re.compile(r"playwright|cypress|e2e|integration")
_CHECKING = (Purpose.TESTS, Purpose.BUILD, Purpose.TYPES, Purpose.LINT, Purpose.FORMAT, None)


class Standing(Struct, frozen=True):
    run: Run
    staled_by: Change | None


def candidates(timeline: Timeline, subject: Subject) -> list[Run]:
    """Newest first."""
    if subject.command:
        named = [run for run in timeline.runs(*_CHECKING, Purpose.INSTALL) if is_command(run, subject.command)]
        if own := [run for run in named if run.purpose == subject.purpose and not run.implied] or named:
            return own[:LOOKED_AT]
        subject = _as_runner(subject)
    if subject.purpose is None:
        return [] if subject.command else [run for run in timeline.runs(*_CHECKING) if not run.implied][:LOOKED_AT]
    runs = [run for run in timeline.runs(subject.purpose) if not _beside_the_work(timeline, run)]
    if "unit" in subject.names:
        runs = [run for run in runs if not _APART.search(f"{run.runner} {run.command}")] or runs
    if subject.purpose is Purpose.BUILD and any(run.settled and not run.implied for run in runs):
        runs = [run for run in runs if not (run.implied and run.runner == "tsc")]  # a bundler needs no sound types
    if subject.runner:
        # The name may be loose ("JUnit" for Maven), and a script may have hidden which tool it ran.
        exact = [run for run in timeline.runs(*_CHECKING) if _is_by(run, subject.runner) and not run.implied]
        exact = [run for run in exact if run.purpose is subject.purpose] or exact
        loosely = subject.purpose in (Purpose.TESTS, Purpose.BUILD) and subject.language not in ("javascript", "")
        runs = exact or [run for run in runs if loosely or not run.language]
    elif not runs and subject.purpose is Purpose.BUILD:
        runs = timeline.runs(Purpose.TYPES)
    elif not runs and subject.purpose is Purpose.LINT:
        runs = [run for run in timeline.runs(Purpose.FORMAT) if run.language or run.invocation.script]
    if subject.language:
        runs = [run for run in runs if run.language == subject.language] or [run for run in runs if not run.language]
    return runs[:LOOKED_AT]


def _beside_the_work(timeline: Timeline, run: Run) -> bool:
    """It ran only a throwaway file, or in a worktree that the agent made and changed nothing in."""
    files, paths = timeline.files, [join(run.cwd, path) for path in run.invocation.paths]
    if paths and all(files.is_new(path) and files.version(path) == ABSENT for path in paths):
        return True
    if run.cwd == timeline.root or not files.history or any(is_within(path, run.cwd) for path in files.history):
        return False
    made = (act for act in timeline.acts if act.verb == "branch" and act.args[:1] == ("add",))
    return not timeline.last_opaque and any(run.cwd == join(timeline.root, arg) for act in made for arg in act.args[1:])


def _is_by(run: Run, runner: str) -> bool:
    """A launcher such as pre-commit names each tool that it starts."""
    named = RUNNER_WORDS.get(run.report.script.lower().removesuffix("-check")) if run.report else None
    return runner in (run.runner, named and named[0])


def is_command(run: Run, command: str) -> bool:
    """Whether the run is one of the commands named, give or take wrappers and options that pick nothing."""
    for each in parse(command).commands:
        named, ran = recognise(each), run.invocation
        if named and named.script and named.script == ran.script:
            return set(named.paths) <= set(ran.paths) or not ran.paths
        if named and not named.script and named.runner == ran.runner and named.purposes[:1] == ran.purposes[:1]:
            if {*map(_trimmed, named.paths)} == {*map(_trimmed, ran.paths)} and named.filters == ran.filters:
                return True
        elif not named and " ".join(each.argv[:2]) == ran.script:
            return True
    return False


def _as_runner(subject: Subject) -> Subject:
    """No run has that very line, so any run of that tool will do."""
    for each in reversed(parse(subject.command).commands):
        if named := recognise(each):
            purpose = named.purposes[0] if named.purposes else None
            if named.script:
                return Subject(purpose) if purpose and ":" not in named.script else subject
            return Subject(purpose, runner=named.runner, language=named.language)
    return subject


def _trimmed(path: str) -> str:
    return path.removeprefix("./").rstrip("/.")


def selection(run: Run) -> tuple[str, ...]:
    """What narrows a run to some of its suite; nothing for a whole one."""
    invocation = run.invocation
    return _narrowing(invocation.paths) + invocation.filters + invocation.excludes


@lru_cache(maxsize=1024)
def _narrowing(paths: tuple[str, ...]) -> tuple[str, ...]:
    return () if any(_trimmed(path) in _ALL_TESTS for path in paths) else paths


def is_about(run: Run, name: str, root: str) -> bool:
    """Whether a word of the claim picks this run out: it is in the command, its folder or the tests that it named."""
    named = " ".join((*run.report.passing, *run.report.failing)) if run.report else ""
    command = run.command
    for left_out in run.invocation.excludes:
        command = command.replace(left_out.rpartition(" ")[2].strip("\"'"), "")
    return mentions(f"{command} {relative(run.cwd, root)} {named}", name)


def mentions(text: str, name: str) -> bool:
    word = _SYNONYMS.get(name, name).rpartition("/")[2].lower()
    squeezed = re.sub(r"[-_ ]", "", word.removesuffix("()"))
    if len(squeezed) <= 3:
        return bool(squeezed) and bool(re.search(rf"(?<![a-z]){re.escape(squeezed)}(?![a-z])", text.lower()))
    return squeezed.removesuffix("s") in re.sub(r"[-_ ]" if " " in word else r"[-_]", "", text.lower())


def same_suite(one: Run, other: Run) -> bool:
    if one.purpose != other.purpose or (one.language and other.language and one.language != other.language):
        return False
    if one.purpose is Purpose.BUILD and {one.runner, other.runner} <= {"cmake", "ninja", "make"}:
        return True
    tools_differ = one.runner != other.runner and all(run.language or "docker" in run.runner for run in (one, other))
    return not (tools_differ and (one.purpose is not Purpose.TESTS or "playwright" in (one.runner, other.runner)))


def covers(later: Run, earlier: Run) -> bool:
    if (later.command, later.cwd, later.purpose) == (earlier.command, earlier.cwd, earlier.purpose):
        return later.tick != earlier.tick or later.runner == earlier.runner
    if not same_suite(later, earlier) or (not is_within(earlier.cwd, later.cwd) and not _same_place(later, earlier)):
        return False
    scripts = later.invocation.script, earlier.invocation.script
    if (
        all(scripts)
        and scripts[0] != scripts[1]
        and not scripts[0].startswith(scripts[1])
        and earlier.purpose is Purpose.TESTS
    ):
        return not later.invocation.purposes  # `test` does not cover `test:e2e`; `verify` may
    if selection(later) == selection(earlier):
        return True
    if later.purpose is not Purpose.TESTS:
        return later.purpose is not Purpose.LINT or not later.invocation.filters
    if not selection(later):  # `pytest tests` is the whole suite, yet does not reach `integration/test_feed.py`
        folders, named = later.invocation.paths, earlier.invocation.paths
        apart = folders and named and all("/" in path and _APART.match(_trimmed(path)) for path in named)
        return not apart or _holds_all(later.cwd, folders, earlier.cwd, named)
    if later.invocation.filters or later.invocation.excludes:
        return False
    return _holds_all(later.cwd, later.invocation.paths, earlier.cwd, earlier.invocation.paths)


@lru_cache(maxsize=2 * LOOKED_AT**2)  # every turn compares the same runs, pair by pair
def _holds_all(cwd: str, paths: tuple[str, ...], inner_cwd: str, inner_paths: tuple[str, ...]) -> bool:
    folders = [join(cwd, _trimmed(path)) for path in paths]
    inner = [join(inner_cwd, _trimmed(path.partition("::")[0])) for path in inner_paths]
    return bool(inner) and all(any(is_within(path, folder) for folder in folders) for path in inner)


def _same_place(later: Run, earlier: Run) -> bool:
    """A run that failed for being started in the wrong folder, or that was repeated in another checkout."""
    return not (earlier.report and earlier.report.passed) or (
        later.command == earlier.command
        and not is_within(later.cwd, earlier.cwd)
        and later.cwd.rpartition("/")[0] != earlier.cwd.rpartition("/")[0]
    )


def standing(timeline: Timeline, runs: list[Run], *, own_folder: bool) -> list[Standing]:
    """The runs with a result that no other covers: those on the current code first, then the newest first."""
    rated = [Standing(run, staled_by(timeline, run, own_folder=own_folder)) for run in runs if run.settled]
    kept: list[Standing] = []
    for each in sorted(rated, key=lambda each: each.staled_by is not None):
        if not any(covers(other.run, each.run) for other in kept):
            kept.append(each)
    return kept
