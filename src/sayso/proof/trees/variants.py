"""One change, and the variants of the tree that a proof runs."""

import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property

from sayso.evidence import source
from sayso.evidence.source import Role
from sayso.proof.trees import grafts, sides, written
from sayso.proof.trees.files import ChangedFile, Content, Variant
from sayso.proof.trees.hunks import UndoneHunk, hunks_of
from sayso.proof.trees.written import WrittenTest
from sayso.workspace.snapshots import SYMLINK

_BROKEN = b"sayso broke this file in its scratch copy, to see whether the run notices ((( '\n"
_MANIFESTS = ("pyproject.toml", "setup.py", "package.json", "Cargo.toml", "go.mod", "pom.xml", "build.gradle")
_BESIDE_THE_PRODUCT = frozenset({"doc", "docs", "example", "examples", "bench", "benches", "benchmarks", "scripts"})
_DECLARATIONS = (".d.ts", ".d.mts", ".d.cts", ".pyi")  # no run loads these
_MAX_BROKEN = 200


class Variants:
    def __init__(self, files: Sequence[ChangedFile], paths: Collection[str]) -> None:
        """`paths` are the files of the working tree."""
        self.files, self._paths = files, paths
        both = {*paths, *(file.path for file in files)}
        of_tests = {file.path for file in files if sides.is_of_tests(file, both)}
        self._tests = [file for file in files if file.path in of_tests]
        self._code = [file for file in files if file.path not in of_tests]
        self.written: list[WrittenTest] = []
        self.support: list[str] = []  # files in which the tests' helpers, tables or data changed
        self.inseparable: list[str] = []  # source files whose changed tests cannot be parted from their code
        self.examples: list[str] = []  # nor can these, which are tests only if the command runs them
        for file in self._tests:
            if file.after and not sides.is_setting(file.path) and source.role(file.path) is not Role.CONFIG:
                self._note_tests(file.path, *file.texts)
        for file in self._source:
            old, new = (grafts.parted(file.path, text)[1] for text in file.texts)
            if old != new and file.before and file.after:
                self._note_tests(file.path, old, new)
            elif old != new:
                self.inseparable.append(file.path)
            if written.embedded_tests_differ(file.path, *file.texts):
                self.examples.append(file.path)

    def _note_tests(self, path: str, before: str, after: str) -> None:
        tests, more = written.written_tests(path, before, after)
        self.written += tests
        self.support += [path] * more

    @cached_property
    def _source(self) -> list[ChangedFile]:
        return [file for file in self._code if source.role(file.path).is_source and not _is_link(file)]

    @property
    def changes_code(self) -> bool:
        return any(source.role(path) is not Role.DOCS for path in self._differing(self.old_code))

    def _differing(self, variant: Variant) -> list[str]:
        return [file.path for file in self.files if variant.get(file.path, file.after) != file.after]

    @property
    def base_has_tests(self) -> bool:
        new = {file.path for file in self.files if not file.before}
        paths = (*(path for path in self._paths if path not in new), *(file.path for file in self.files if file.before))
        return any(source.role(path) is Role.TEST or path.endswith(".rs") for path in paths)

    @cached_property
    def base(self) -> Variant:
        return {file.path: file.before for file in self.files}

    @cached_property
    def old_code(self) -> Variant:
        """The base's code under the new tests."""
        return self._only_changes({file.path: _grafted(file.path, file.before, file.after) for file in self._code})

    @cached_property
    def old_tests(self) -> Variant:
        """The new code under the base's tests and test settings."""
        mixed = {file.path: _grafted(file.path, file.after, file.before) for file in self._code}
        return self._only_changes(mixed | {file.path: file.before for file in self._tests})

    def _only_changes(self, variant: Variant) -> Variant:
        return {path: variant[path] for path in self._differing(variant)}

    def hunks(self) -> Iterator[UndoneHunk]:
        return (hunk for file in self._source for hunk in hunks_of(file))

    def broken_code(self) -> list[Variant]:
        """For each package and language, the tree with its changed source files broken. The likeliest come first."""
        groups: dict[tuple[bool, str, str], list[str]] = defaultdict(list)
        for path in (file.path for file in self._source if file.after and not file.path.endswith(_DECLARATIONS)):
            groups[is_beside_the_product(path), self._package_of(path), source.language(path)].append(path)
        found = [_broken(groups[key]) for key in sorted(groups)]
        return (
            found if any(not beside for beside, _, _ in groups) or not self.changes_code else found + self._any_code()
        )

    def _any_code(self) -> list[Variant]:
        """With only data, settings, examples or deletions to go by, any source file of the project will do."""
        changed = [file.path for file in self._code]
        others = [path for path in self._paths if source.role(path) is Role.CODE]
        others.sort(key=lambda path: -max(len(posixpath.commonpath((path, each))) for each in changed[:20]))
        data = [file.path for file in self._code if file.after and source.role(file.path) is Role.DATA]
        return [_broken(paths)] if (paths := [*data, *others[:_MAX_BROKEN]]) else []

    def broken_tests(self) -> Variant:
        return _broken({*self.support, *(test.path for test in self.written)})

    def _package_of(self, path: str) -> str:
        while path := posixpath.dirname(path):
            if any(f"{path}/{name}" in self._paths for name in _MANIFESTS):
                break
        return path


def is_beside_the_product(path: str) -> bool:
    return not _BESIDE_THE_PRODUCT.isdisjoint(path.split("/")[:-1])


def _is_link(file: ChangedFile) -> bool:
    return any(side and side.mode == SYMLINK for side in (file.before, file.after))


def _grafted(path: str, code: Content | None, tests: Content | None) -> Content | None:
    if code is None or tests is None or SYMLINK in (code.mode, tests.mode):
        return code
    return code.with_text(grafts.graft(path, code.text, tests.text))


def _broken(paths: Iterable[str]) -> Variant:
    return dict.fromkeys(sorted(paths), Content(_BROKEN))
