"""Runs the test command on variants of the scratch copy. A variant that was tried is not tried again."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path

from sayso.checks import process
from sayso.errors import SaysoError
from sayso.proof.records import Suite
from sayso.proof.results.asking import asking, junit_files
from sayso.proof.results.reading import read_run
from sayso.proof.results.records import RunResults, Trial
from sayso.proof.scratch.copy import ScratchCopy
from sayso.proof.scratch.variables import arguments, variables
from sayso.proof.trees.files import Content, Variant

Progress = Callable[[str], None]
_NO_TESTS = RunResults(0, complete=True, empty=True)


class Trials:
    def __init__(self, copy: ScratchCopy, suite: Suite, progress: Progress) -> None:
        self._copy, self._suite, self._progress = copy, suite, progress
        self._folder = copy.root / suite.folder.relative_to(copy.project)
        self._env, self._argv = variables(copy, self._folder, suite.env), arguments(copy, suite.argv)
        self._operands = [word for word in self._argv[1:] if self._names_a_file(word)]
        self._asks = True
        self.limit = suite.timeout  # for each run
        self._tried: dict[frozenset[tuple[str, Content | None]], Trial] = {}

    def working_tree(self) -> Trial:
        """If asking for names stops the command from running at all, it is run as it was given from here on."""
        title = "the working tree"
        first = self.once({}, title)
        if first.unexplained and not first.tests and first.exit_code is not None:
            self._asks = False
            plain = self.once({}, f"{title}, with the command as given")
            self._asks = plain.unexplained and not plain.tests
            first = first if self._asks else plain
        return self.again({}, title, first)

    def twice(self, variant: Variant, title: str) -> Trial:
        return self.known(variant) or self.again(variant, title, self.once(variant, title))

    def known(self, variant: Variant) -> Trial | None:
        return self._tried.get(frozenset(variant.items()))

    def again(self, variant: Variant, title: str, first: RunResults, timeout: float | None = None) -> Trial:
        """`first` is the run that has just been made. One that ran out of time is not repeated."""
        second = () if first.exit_code is None else (self.once(variant, f"{title}, again", timeout),)
        self._tried[frozenset(variant.items())] = trial = Trial((first, *second))
        return trial

    def once(self, variant: Variant, title: str, timeout: float | None = None) -> RunResults:
        self._progress(f"testing {title}")
        self._copy.turn_into(variant)
        # The command may name a test file that this variant does not have yet.
        gone = [word for word in self._operands if not self._names_a_file(word)]
        if not self._folder.is_dir() or (gone and gone == self._operands):
            return _NO_TESTS
        argv = [word for word in self._argv if word not in gone]
        argv, added = asking(argv, self._env, self._copy.reports) if self._asks else (argv, {})
        env = self._env | added | ({} if self._asks else {"SAYSO_PROOF_NODE": "1"})
        for stale in self._own_reports():
            os.unlink(stale)
        # Windows starts `npm` only under its full name, `npm.cmd`.
        program = (os.name == "nt" and shutil.which(argv[0], path=env.get("PATH"))) or argv[0]
        limit = min(timeout or self.limit, self.limit)
        try:
            ran = process.run((program, *argv[1:]), cwd=self._folder, env=env, timeout=limit, merged=True, sweep=True)
        except OSError as error:
            if not variant:
                raise SaysoError(f"{self._suite.argv[0]} could not be started: {error.strerror}.") from None
            return RunResults(127, last_words=f"{self._suite.argv[0]} could not be started: {error.strerror}")
        own = self._own_reports()
        return read_run(ran, own or sorted(self._copy.reports.iterdir()), self._copy.root, bool(self._suite.junit))

    def _own_reports(self) -> list[Path]:
        found = junit_files(self._folder, self._argv, self._copy.moved(self._suite.junit))
        return [file for file in found if file.resolve().is_relative_to(self._copy.root)]

    def _names_a_file(self, word: str) -> bool:
        path = self._folder / word.partition("::")[0].removesuffix("/...")
        return bool(word) and not word.startswith("-") and os.path.exists(path) and _is_test_path(word)


def _is_test_path(word: str) -> bool:
    """`test` alone is as likely a subcommand or a target."""
    return "/" in word or "." in word or word == "tests"
