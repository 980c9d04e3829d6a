"""A whole proof: copy the tree, run the variants, make sure that the copy is what ran, and compare."""

import os
import shutil
from pathlib import Path

from msgspec.structs import replace

from sayso.errors import SaysoError
from sayso.model.findings import CheckResult, State
from sayso.proof.kept import KeptResults
from sayso.proof.records import CHECKS, EVERY_CHANGE_NOTICED, HUNK_SECONDS, Base, Proof, Suite, check
from sayso.proof.results.records import Trial
from sayso.proof.running import Progress, Trials
from sayso.proof.scratch import pythons
from sayso.proof.scratch.copy import ScratchCopy
from sayso.proof.scratch.variables import anchored
from sayso.proof.trees.files import changed_files
from sayso.proof.trees.variants import Variants
from sayso.proof.verdicts.comparing import Comparisons, differ
from sayso.proof.verdicts.fails_without import fails_without
from sayso.proof.verdicts.nothing_broken import nothing_broken
from sayso.proof.verdicts.noticing import Noticing
from sayso.proof.verdicts.passes_now import passes_now
from sayso.proof.verdicts.phrases import listed
from sayso.proof.verdicts.trusting import CopyCheck
from sayso.workspace.git import displayed
from sayso.workspace.snapshots import Snapshots

# These differ from one shell or call to the next, and no test result depends on them.
_FLEETING = ("_", "OLDPWD", "PWD", "SHLVL", "TERM", "COLUMNS", "LINES", "SSH_", "TMUX", "WINDOWID", "CLAUDE", "CODEX_")
_SLOWER, _AT_LEAST = 20, 120.0  # a variant that takes so many times as long, and so many seconds, hangs


def prove(
    snapshots: Snapshots,
    scratch: Path,
    base: Base,
    suite: Suite,
    *,
    budget: float = HUNK_SECONDS,
    kept: Path | None = None,
    progress: Progress = lambda _: None,
    if_broken: bool = False,
) -> Proof:
    """Proves the working tree. `scratch` is an empty folder outside it, and `kept` holds results on bases.

    With `if_broken`, the base's tests are tried on this code first, and if they pass the proof ends with no checks.
    """
    tree = snapshots.take()
    files, paths = changed_files(snapshots, base.tree, tree), snapshots.modes(tree)
    if not files:
        return Proof(tree, base, suite, _not_run(f"not proven: nothing differs from {base.name}"))
    progress("copying the project")
    given, argv = suite, anchored(suite.argv, suite.folder, snapshots.repository.root)
    env = pythons.with_managed_environment(argv, suite.folder, suite.env or os.environ)
    suite = replace(suite, argv=tuple(argv), env=env)
    programs = _programs(suite)
    copy = ScratchCopy(snapshots.repository, scratch, paths, {file.path: file.after for file in files}, programs)
    if snapshots.take() != tree:
        raise SaysoError("The working tree changed while it was being copied. Run the proof again.")
    settings = sorted(item for item in (suite.env or os.environ).items() if not item[0].startswith(_FLEETING))
    key = (base.tree, suite.argv, suite.folder, suite.junit, settings, copy.installed())
    cache = KeptResults(kept, *key) if kept else None
    trials, change = Trials(copy, suite, progress), Variants(files, paths)
    if if_broken and trials.once(change.old_tests, f"the tests of {base.name} on this code").exit_code == 0:
        return Proof(tree, base, suite, ())
    checks = _checks(trials, change, base.name, cache, budget, suite)
    remarks = [f"too large to copy, or unreadable, and absent from every run: {listed(copy.left_out)}"]
    return Proof(tree, base, given, checks, tuple(map(displayed, remarks * bool(copy.left_out))))


def _programs(suite: Suite) -> list[str]:
    """Whatever may lead to a Python environment."""
    named = [(suite.env or os.environ).get(name, "") for name in ("VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT")]
    words = [part for word in suite.argv for part in (word, *word.replace("=", " ").replace(":", " ").split())]
    found = shutil.which(suite.argv[0]) or ""
    return [*named, *os.get_exec_path(), found, *words]


def _not_run(reason: str) -> tuple[CheckResult, ...]:
    return tuple(check(name, State.NOT_RUN, reason) for name in CHECKS)


def _checks(
    trials: Trials, change: Variants, name: str, cache: KeptResults | None, budget: float, suite: Suite
) -> tuple[CheckResult, ...]:
    now = trials.working_tree()
    if now.stopped:
        return _not_run(f"the tests did not end in {suite.timeout:g} s. Give a longer --timeout")
    if now.last.empty:
        return _not_run("the command runs no test")
    trials.limit = min(suite.timeout, max(_AT_LEAST, _SLOWER * now.runs[0].seconds))
    old_tests = trials.twice(change.old_tests, f"the tests of {name} on this code")
    base = _base(trials, change, name, cache, old_tests)
    same = change.old_code == change.base
    old_code = base if same else trials.twice(change.old_code, f"the new tests on the code of {name}")
    compared = Comparisons(change, name, now, base, old_code, old_tests)
    noticing = Noticing(trials, compared)
    checks = (passes_now(compared), fails_without(compared), nothing_broken(compared))
    if not compared.passing and not now.last.passed:
        return *checks, check(EVERY_CHANGE_NOTICED, State.NOT_RUN, "no test passes on this code")
    copy_check = CopyCheck(compared, noticing)
    if copy_check.objection:
        return _not_run(copy_check.objection)
    return *map(copy_check.weigh, checks), noticing.every_change(change.hunks(), budget)


def _base(trials: Trials, change: Variants, name: str, cache: KeptResults | None, old_tests: Trial) -> Trial:
    """Kept results may be out of date, as when a server has been started since. Where they decide, one run checks."""
    kept = cache and cache.get()
    if kept and not differ(kept, old_tests):
        return kept
    if known := trials.known(change.base):
        trial = known
    else:
        first = trials.once(change.base, name)
        if kept and first.exit_code is not None and not differ(kept, Trial((first,))):
            return kept
        trial = trials.again(change.base, name, first)
    if cache and not trial.stopped:
        cache.put(trial)
    return trial
