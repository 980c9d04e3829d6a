"""Whether a change can matter to a result, and whether a result speaks for a change.

These cannot matter: docs, comments and layout; another language's files; another checkout; a package that the one
tested does not use; a change that was undone; tests, for a build; a script or example, or a new file that nothing
imports yet, for tests.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from enum import IntEnum

from sayso.evidence import source
from sayso.evidence.files import Change
from sayso.evidence.paths import is_temporary, is_within, relative
from sayso.evidence.runners.records import Purpose
from sayso.evidence.runners.rows import word_set
from sayso.evidence.runs import Run
from sayso.evidence.source import Role
from sayso.evidence.timeline import Timeline
from sayso.evidence.units import APART, Observation, Unit

# Whether a file (or, with no file named, the project's code) holds some text; None where nobody can look.
Holds = Callable[[str, str], bool | None]

_BESIDE_THE_CODE = word_set("scripts script examples example bench benches benchmarks tools tmp")
_STYLE_SETTINGS = re.compile(r"eslint|prettier|ruff|biome|golangci|rubocop|flake8|pylint|clippy|rustfmt")
_NOT_FOR_A_RUN = re.compile(r"docker|compose|\.lock|-lock\.|\.sum|\.example|^\.env|pre-commit|^sayso\.toml")
_WHOLE_PACKAGE = ("go", "jvm", "dotnet", "swift")  # every file of a package is compiled, imported or not
_PROGRAM_DATA = (".css", ".scss", ".less", ".html", ".sql", ".prisma", ".graphql", ".proto")
_WORKSPACE = re.compile(
    r"(?:(?!src/)[^/]+/)?(?:packages|apps|crates|libs|services|modules|plugins)/(?:@[^/]+/)?[^/]+(?=/)"
)
_SHARED = re.compile(r"core|shared|common|lib|util|types")
_LOOK_UPWARD = ("cargo", "mise", "just", "task")  # for their project, from whichever folder they start in
_BY_FILE = (Purpose.LINT, Purpose.FORMAT)
_MANIFESTS = {"javascript": "package.json", "rust": "Cargo.toml", "python": "pyproject.toml", "go": "go.mod"}


class Reach(IntEnum):
    NO = 0
    MAYBE = 1
    YES = 2


class Cover(IntEnum):
    """How far a test run speaks for a changed file."""

    NONE = 0
    SOME = 1  # some tests that could reach it
    ALL = 2  # every test of its package


class CodeLayout:
    """The layout of the code, as far as the record shows it."""

    def __init__(self, timeline: Timeline, holds: Holds | None = None) -> None:
        self._timeline, self._holds = timeline, holds or (lambda *_: None)
        self.checkout = timeline.roots.finder(timeline.root)  # the root of the one that holds a path
        self._packages: dict[str, str] = {}
        self._roles: dict[str, Role] = {}
        self._near: dict[tuple[str, str, bool], dict[str, bool]] = {}
        self._used: dict[tuple[str, str], bool] = {}
        self._users: dict[str, set[str]] = {}  # the files that hold some words

    def inner(self, path: str) -> str:
        """From the root of its checkout."""
        return relative(path, self.checkout(path))

    def role(self, path: str) -> Role:
        if path not in self._roles:
            self._roles[path] = source.role(self.inner(path))
        return self._roles[path]

    def is_code(self, path: str) -> bool:
        """Part of a program, and no scratch file."""
        if not self.checkout(path) and self._timeline.root and (is_temporary(path) or path.startswith("~")):
            return False
        if (role := self.role(path)).is_source:
            return True
        name = path.rpartition("/")[2].lower()
        if role is Role.CONFIG:
            return bool(source.language(path)) and not (_STYLE_SETTINGS.search(name) or _NOT_FOR_A_RUN.search(name))
        return role is Role.DATA and name.endswith(_PROGRAM_DATA)

    def package(self, path: str) -> str:
        """The folder of the package that a file is in: a member of a workspace, or else the whole checkout."""
        if path not in self._packages:
            member = _WORKSPACE.match(inner := self.inner(path))
            own = path[: len(path) - len(inner)] + member[0] if member else self.checkout(path)
            self._packages[path] = path.rpartition("/")[0] if path.endswith(".go") else own
        return self._packages[path]

    def is_beside_the_code(self, path: str) -> bool:
        return self.inner(path).partition("/")[0] in _BESIDE_THE_CODE

    def is_member(self, unit: Unit) -> bool:
        return bool(_WORKSPACE.match(f"{self.inner(unit.place)}/"))

    def could_reach(self, run: Run, changes: Iterable[Change]) -> Iterator[Change]:
        """Without docs, and what is in another language or checkout."""
        known = self._near.setdefault((run.language, run.cwd, run.container), {})
        for change in changes:
            if (near := known.get(path := change.path)) is None:
                near = known[path] = self.role(path).can_affect_a_run and not self._apart(run, path)
            if near:
                yield change

    def cover(self, seen: Observation, path: str) -> Cover:
        run, unit, language = seen.run, seen.unit, source.language(path)
        if self._apart(run, path) or (language == "shell" and path.rpartition("/")[2] not in run.command):
            return Cover.NONE
        if self._behind_a_tag(run, path):
            return Cover.NONE
        if self.role(path) is Role.TEST and _picked_by_runners(path):
            held = unit.holds_file(path) or (unit.whole and not unit.shallow and is_within(path, unit.folder))
            return Cover.NONE if not held else Cover.SOME if unit.tests else Cover.ALL
        return self._cover_of_code(seen, path)

    def _cover_of_code(self, seen: Observation, path: str) -> Cover:
        run, unit = seen.run, seen.unit
        inside = is_within(path, unit.folder) or self.role(f"{unit.folder}/_.py") is Role.TEST
        inside = inside or (run.invocation.runner.startswith(_LOOK_UPWARD) and not self.is_member(unit))
        whole = unit.whole and inside and not unit.shallow
        if whole or unit.holds_file(f"{self.package(path)}/_") or unit.holds_file(path):
            return Cover.SOME if unit.tests or source.language(unit.path) else Cover.ALL
        if source.language(path) == "go" and self.role(path) is not Role.CONFIG:
            return Cover.NONE
        package = self.package(path)
        within = is_within(unit.place, package) and inside and self.package(f"{unit.place}/_") == package
        return Cover.SOME if within or (inside and package == self.checkout(path)) else Cover.NONE

    def reach(self, change: Change, seen: Observation) -> Reach:
        path, run = change.path, seen.run
        role, name = self.role(path), path.rpartition("/")[2].lower()
        if not role.can_affect_a_run or self._apart(run, path):
            return Reach.NO
        if role in (Role.CONFIG, Role.CODE) and self._builds_the_docs(path, seen):
            return Reach.NO
        if role is Role.CONFIG:
            return self._of_settings(change, seen, name)
        if role is Role.DATA:
            return min(self._of_data(change, seen), self._across_packages(path, seen))
        if source.language(path) in ("", "shell") and run.language != "shell" and name not in run.command:
            return _if(role is Role.TEST and run.purpose is Purpose.TESTS and not run.language)
        if run.purpose in _BY_FILE:
            return _if(change.action != "delete" and seen.unit.holds_file(path))
        if role is Role.TEST and run.purpose is not Purpose.TYPES:
            return _if(run.purpose is not Purpose.BUILD and change.action != "delete" and self._selects(seen, path))
        return min(self._of_code(change, seen), self._across_packages(path, seen))

    def _builds_the_docs(self, path: str, seen: Observation) -> bool:
        """As `docs/conf.py` does, and these tests are neither run from there nor pointed at it."""
        top, _, rest = self.inner(path).partition("/")
        if top not in ("doc", "docs") or "/" in rest or seen.run.purpose is not Purpose.TESTS:
            return False
        return top not in seen.run.command and not is_within(seen.unit.place, path.removesuffix(f"/{rest}"))

    def _of_settings(self, change: Change, seen: Observation, name: str) -> Reach:
        path, run = change.path, seen.run
        if _STYLE_SETTINGS.search(name):
            return _if(run.purpose in _BY_FILE)
        matters = not _NOT_FOR_A_RUN.search(name) and (source.language(path) or run.invocation.script)
        wrote = [text.text for text in self._timeline.written.items if text.event == change.event]
        only_scripts = name == "package.json" and wrote and not re.search(r'": "[\^~]?\d', "".join(wrote))
        return min(_if(matters), Reach.MAYBE if only_scripts else Reach.YES, self._across_packages(path, seen))

    def may_mend(self, change: Change, red: Observation) -> bool:
        """More can end a failure than can spoil a pass: a new file, a deleted test, a setting."""
        if not self.is_code(change.path) or self._apart(red.run, change.path) or red.run.purpose in _BY_FILE:
            return False
        return change.path.endswith(".go") or self._across_packages(change.path, red) is not Reach.NO

    def _behind_a_tag(self, run: Run, path: str) -> bool:
        """A package of Go's integration or end-to-end tests that the run neither asks for nor lists."""
        folder = self.inner(path).rpartition("/")[0] if path.endswith(".go") else ""
        kind = APART.search(folder)
        if not kind or kind[0] in run.command or not run.report or run.cut or not run.report.passing:
            return False
        return not any(name.endswith(folder) for name in (*run.report.passing, *run.report.failing))

    def _apart(self, run: Run, path: str) -> bool:
        language = source.language(path)
        if language and run.language and language != run.language:
            return True
        return bool(run.cwd.strip(".")) and self.checkout(path) != self.checkout(run.cwd) and not run.container

    def _of_code(self, change: Change, seen: Observation) -> Reach:
        path, purpose, language = change.path, seen.run.purpose, source.language(change.path)
        if self.is_beside_the_code(path) and language != "go":
            return Reach.MAYBE if purpose is Purpose.TYPES else Reach.NO
        if purpose in (Purpose.TESTS, None) and change.action in ("create", "write"):
            return _if(language in _WHOLE_PACKAGE and not self.is_scratch(path))
        return _if(not self.is_scratch(path))

    def _of_data(self, change: Change, seen: Observation) -> Reach:
        timeline, name = self._timeline, change.path.rpartition("/")[2]
        new = change.action in ("create", "write")
        if (
            seen.run.purpose not in (Purpose.TESTS, Purpose.BUILD, None)
            or (new and change.before != "?")
            or "." not in name
        ):
            return Reach.NO
        holders = (*timeline.seen.holding(name, "read"), *timeline.written.holding(name, "written"))
        if any(text.source != change.path and source.role(text.source).is_source for text in holders):
            return Reach.YES
        if new or change.action == "delete" or name.endswith((".css", ".scss")):
            return Reach.NO
        if re.search(r"test|fixture|snap|golden|templates/|migrations/|^src/", inner := self.inner(change.path)):
            return Reach.YES
        used = self._holds(name, "")
        return Reach.YES if used else Reach.MAYBE if "/" in inner and used is None else Reach.NO

    def _across_packages(self, path: str, seen: Observation) -> Reach:
        """A change in one package reaches another's results only if that one uses it."""
        unit, package = seen.unit, self.package(path)
        name = package.rpartition("/")[2]
        if unit.holds_file(path) or package == self.checkout(path):
            return Reach.YES
        if path.endswith(".go"):
            imported = None if "/cmd/" in path else self._holds(f'/{name}"', "")
            return _if(imported or (imported is None and self._used_in(unit.place, f'/{name}"')))
        tested = self.package(f"{unit.place}/_")
        if tested == package or (not self.is_member(unit) and not unit.path.startswith("@")):
            return Reach.YES
        manifest = _MANIFESTS.get(source.language(path) or seen.run.language)
        uses = self._holds(name, f"{tested}/{manifest}") if manifest and self.is_member(unit) else None
        if uses is None and not self._used_in(tested, f"/{name}"):
            return Reach.MAYBE if _SHARED.search(name) else Reach.NO
        return _if(uses is not False)

    def _used_in(self, folder: str, words: str) -> bool:
        if words not in self._users:
            texts = (*self._timeline.seen.holding(words, "read"), *self._timeline.written.holding(words, "written"))
            self._users[words] = {text.source for text in texts}
        if (folder, words) not in self._used:
            self._used[folder, words] = any(is_within(path, folder) for path in self._users[words])
        return self._used[folder, words]

    def _selects(self, seen: Observation, path: str) -> bool:
        """A test file matters to a run that could include it. Shared helpers matter to all of their package."""
        if not _picked_by_runners(path):
            return self._across_packages(path, seen) is Reach.YES
        if seen.run.language == "go" and APART.search(self.inner(path)) and not APART.search(seen.run.command):
            return False  # it may be behind a build tag
        return self.cover(seen, path) is not Cover.NONE

    def is_scratch(self, path: str) -> bool:
        """A program that the agent wrote and ran by itself, and that no other file names."""
        timeline, name = self._timeline, path.rpartition("/")[2]
        if not timeline.files.is_new(path) or not any(act.opaque and name in act.command for act in timeline.commands):
            return False
        stem = name.partition(".")[0]
        users = (*timeline.written.holding(stem, "written"), *timeline.seen.holding(stem, "read"))
        return not any(text.source != path and source.language(text.source) for text in users)


def _picked_by_runners(path: str) -> bool:
    name = path.rpartition("/")[2].lower()
    return ("test" in name or "spec" in name) and not re.search(r"conftest|util|helper|setup", name)


def _if(matters: object) -> Reach:
    return Reach.YES if matters else Reach.NO
