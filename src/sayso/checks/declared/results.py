"""The state of a declared check: when its run ends, and at any time after.

The exit code decides, except that a run in which no test ran is no pass. A result holds only for the argv that is
declared and for the tree it ran on, less the check's `ignore` globs and the reports that its own run left behind.
When in doubt, the state is never `pass`.
"""

import glob
import hashlib
import os
import shlex
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from sayso.checks.declared import counts, globs
from sayso.checks.declared.project import DeclaredCheck, DeclaredProject
from sayso.checks.declared.runs import CheckRun
from sayso.model.findings import CheckResult, State
from sayso.receipts.receipt import timestamp
from sayso.workspace.git import displayed
from sayso.workspace.snapshots import Snapshots

MAX_CHANGED = 200
_NAMED = 3
# Reports, logs and caches, as in a `.gitignore`.
_BY_PRODUCTS = """__pycache__/ *.pyc .pytest_cache/ .mypy_cache/ .ruff_cache/ .hypothesis/ .eslintcache *.tsbuildinfo
*.log .coverage .coverage.* coverage*.xml coverage*.json coverage*.html coverage.txt cover*.out cobertura*.xml lcov.info
*.lcov htmlcov/ lcov-report/ .nyc_output/ *.gcda *.gcov *.profraw junit*.xml TEST-*.xml *report.xml *report.html
*results.xml *.sarif *.trx *.tap test-results/ test-reports/ playwright-report/ allure-results/"""

LIMITS = (
    "That the checks are good ones, or that the code is right.",
    "Anything about ignored files, installed dependencies or environment variables, which a snapshot leaves out.",
)


def is_by_product(path: str) -> bool:
    return not globs.not_ignored([path], _BY_PRODUCTS.split(), ".")


class CheckResults:
    """For the checks of one project."""

    def __init__(
        self, project: DeclaredProject, snapshots: Snapshots, may_write: Callable[[str], bool] = is_by_product
    ) -> None:
        """`may_write` says which files, by their path from the repository's root, a check may leave behind."""
        self.project, self.snapshots, self._may_write = project, snapshots, may_write
        self._folder = Path(os.path.relpath(project.folder, snapshots.repository.root)).as_posix()
        self._differences: dict[tuple[str, str], list[str] | None] = {}

    def label(self, name: str) -> str:
        """What a result is filed under. Two projects in one repository may each have a `test`."""
        return name if self._folder == "." else f"{self._folder}\t{name}"

    def name(self, label: str) -> str | None:
        name = label.rpartition("\t")[2]
        return name if self.label(name) == label else None

    def of_run(self, run: CheckRun) -> CheckResult:
        check = self.project.check(run.name)
        if check is None or check.argv != run.argv:
            check = DeclaredCheck(run.name, run.argv)
        tests = counts.from_junit(Path(self.project.folder, check.junit), run.started) if check.junit else None
        tests = tests or counts.from_output(run.output)
        evidence = {
            "exit_code": run.exit_code,
            "timed_out": run.timed_out,
            "duration_ms": max(0, round((run.ended - run.started) * 1000)),
            "started_at": timestamp(run.started),
            "by": run.by,
            "tree": run.before,
            "after_tree": run.after,
            **self._bindings(check),
        }
        if tests:
            evidence |= {"tests_passed": tests.passed, "tests_failed": tests.failed, "tests_skipped": tests.skipped}
        if run.trouble or (run.exit_code is None and not run.timed_out):
            return _result(check, State.NOT_RUN, run.trouble or "its exit code is not known", evidence)
        if run.exit_code == 0 and tests and tests.none_ran:
            return _result(check, State.NOT_RUN, "it exited 0, but no test ran", evidence)
        return self._on_tree(check, evidence, run.before)

    def now(self, name: str, stored: CheckResult, tree: str) -> CheckResult:
        """What a stored result, whose signature holds, says about `tree`."""
        evidence = dict(stored.evidence)
        check = self.project.check(name)
        if evidence.get("check_digest") != self._identity(name):
            return self.not_run(name, "the stored result is that of another check or project")
        if check and evidence.get("argv_digest") != _digest(check.argv):
            ran = f"`{evidence['command']}`" if evidence.get("command") else "another command"
            return self.not_run(name, f"the last run was {ran}, and the check is `{shlex.join(check.argv)}`")
        check = check or DeclaredCheck(name, tuple(evidence.get("argv") or ()))
        if stored.state is State.NOT_RUN:
            withheld = stored.reason.startswith("sha256:")
            return _result(check, State.NOT_RUN, "the last run gave no result" if withheld else stored.reason, evidence)
        if evidence.get("ignore_digest") != self._bindings(check)["ignore_digest"]:
            # Or a glob added afterwards could bring a stale pass back.
            check = DeclaredCheck(check.id, check.argv, check.required)
        return self._on_tree(check, evidence, tree)

    def not_run(self, name: str, reason: str) -> CheckResult:
        return _result(self.project.check(name) or DeclaredCheck(name, ()), State.NOT_RUN, reason, {})

    def _identity(self, name: str) -> str:
        return _digest((str(self.snapshots.repository.root), self.label(name)))

    def _bindings(self, check: DeclaredCheck) -> dict[str, str]:
        """Digests, because they outlast redaction and every privacy level."""
        return {
            "check_digest": self._identity(check.id),
            "argv_digest": _digest(check.argv),
            "ignore_digest": _digest((check.junit, *check.ignore)),
        }

    def _on_tree(self, check: DeclaredCheck, evidence: dict[str, Any], tree: str) -> CheckResult:
        state = State.PASS if evidence.get("exit_code") == 0 else State.FAIL
        did = "passed" if state is State.PASS else f"failed ({_ending(evidence)})"
        ran_on, ended_on = evidence.get("tree", ""), evidence.get("after_tree", "")
        left_behind = set(filter(self._may_write, self._changed(check, ran_on, ended_on) or ()))
        for other, sentence in (
            (ended_on, "{did}, but {files} changed while it ran"),
            (tree, "{did}, then {files} changed"),
        ):
            changed = self._changed(check, ran_on, other)
            changed = changed and [path for path in changed if path not in left_behind]
            if changed is None or changed:
                reason = sentence.format(did=did, files=_some(changed) if changed else "the code")
                return _result(check, State.STALE, reason, evidence | {"changed": (changed or [])[:MAX_CHANGED]})
        tests = (f"{evidence[key]:,} {key[6:]}" for key in sorted(evidence) if key[:6] == "tests_" and evidence[key])
        details = (_ending(evidence), f"{evidence.get('duration_ms', 0)}ms", *tests)
        return _result(check, state, ", ".join(details), evidence)

    def _changed(self, check: DeclaredCheck, before: str, after: str) -> list[str] | None:
        if (before, after) not in self._differences:
            found = self.snapshots.differences(before, after) if (before and after) or before == after else None
            self._differences[before, after] = None if found is None else [displayed(one.path) for one in found]
        paths = self._differences[before, after]
        if paths is None:
            return None
        junit = os.path.relpath(Path(self.project.folder, check.junit), self.project.folder)
        own = [f"/{glob.escape(junit)}"] if check.junit and not os.path.isdir(Path(self.project.folder, junit)) else []
        return globs.not_ignored(paths, [*check.ignore, *own], self._folder)


def _result(check: DeclaredCheck, state: State, reason: str, evidence: Mapping[str, Any]) -> CheckResult:
    command = shlex.join(check.argv)
    proves = f"`{command}` exits 0 on this code" if command else ""
    evidence = {**evidence, "command": command, "argv": list(check.argv)}
    return CheckResult(check.id, state, "declared", proves, reason, check.required, evidence)


def _ending(evidence: Mapping[str, Any]) -> str:
    code = evidence.get("exit_code")
    return "timed out" if code is None else f"killed by signal {-code}" if code < 0 else f"exit {code}"


def _some(paths: Sequence[str]) -> str:
    named = [*paths[:_NAMED], f"{len(paths) - _NAMED:,} more"] if len(paths) > _NAMED + 1 else paths
    return " and ".join(filter(None, (", ".join(named[:-1]), named[-1])))


def _digest(parts: Sequence[str]) -> str:
    return hashlib.sha256(ascii(tuple(parts)).encode()).hexdigest()
