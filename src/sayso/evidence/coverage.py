"""Which of the changed files the tests that passed speak for."""

import re

from sayso.evidence import source
from sayso.evidence.files import Change
from sayso.evidence.reach import Cover
from sayso.evidence.results import Results
from sayso.evidence.runners.records import Purpose
from sayso.evidence.runs import Outcome, Run
from sayso.evidence.source import Role
from sayso.evidence.units import Observation, mentions

_HAS_OWN_TESTS = ("go", "rust", "jvm", "dotnet")


def leaves_changes_untested(results: Results, runs: list[Run]) -> bool:
    passes = [seen for seen in results.observations(runs) if seen.outcome is Outcome.PASSED and not seen.named]
    return any(
        cover_of(results, each, passes) is not Cover.ALL
        for each in results.changed_code
        if has_tests(results, each, "")
    )


def cover_of(results: Results, change: Change, passes: list[Observation]) -> Cover:
    since = (seen for seen in passes if all(each.path != change.path for each in results.changed_since(seen.run.tick)))
    return max((results.project.cover(seen, change.path) for seen in since), default=Cover.NONE)


def has_tests(results: Results, change: Change, only: str) -> bool:
    """Whether "the tests" can be expected to reach this file. `only` is the language that the claim names."""
    project, timeline, language = results.project, results.timeline, source.language(change.path)
    if not project.role(change.path).is_source or language in ("", "shell") or change.action == "delete":
        return False
    if (only and language != only) or not project.checkout(change.path) or project.is_beside_the_code(change.path):
        return False
    folder = project.inner(project.package(change.path))
    if language == "go" and any(
        re.search(rf"{re.escape(folder)}\s+\[no test files", text.text)
        for text in timeline.seen.holding("[no test files", "output")
    ):
        return False
    tested = any(run.language == language for run in results.runs(Purpose.TESTS))
    known = (path for path in (*timeline.files.history, *timeline.files.read) if project.role(path) is Role.TEST)
    return tested or language in _HAS_OWN_TESTS or any(source.language(path) == language for path in known)


def tests_beside(results: Results, change: Change) -> bool:
    project, files = results.project, results.timeline.files
    package = project.package(change.path)
    return any(
        project.role(path) is Role.TEST and project.package(path) == package for path in (*files.history, *files.read)
    )


def are_the_tests_of(results: Results, greens: list[Observation], changes: list[Change]) -> bool:
    """Whole files of tests passed, which the agent wrote or which are named after all that it changed."""
    project = results.project
    files = [seen for seen in greens if not seen.unit.tests]
    own = [each for each in results.changed_code if project.role(each.path) is Role.TEST]
    if any(
        results.timeline.files.is_new(each.path) and seen.unit.holds_file(each.path) for each in own for seen in files
    ):
        return True
    stems = [each.path.rpartition("/")[2].partition(".")[0] for each in changes if project.is_code(each.path)]
    return bool(stems) and all(any(mentions(seen.unit.path, stem) for seen in files) for stem in stems)
