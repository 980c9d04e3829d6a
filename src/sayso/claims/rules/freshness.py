"""Whether a run still speaks for the code.

Only a change that can matter to it makes a run stale. These cannot: docs, comments and layout; another language's
files; a change that was undone; tests, for a build; a script or example, or a new file that nothing imports yet,
for tests; a file outside the project.
"""

from sayso.evidence import source
from sayso.evidence.files import Change
from sayso.evidence.paths import is_within, relative
from sayso.evidence.runners.records import Purpose
from sayso.evidence.runs import Run
from sayso.evidence.source import Role
from sayso.evidence.timeline import Timeline

_BESIDE_THE_CODE = frozenset(
    {"scripts", "script", "examples", "example", "bench", "benches", "benchmarks", "tools", "tmp"}
)
_STYLE_SETTINGS = (
    "eslint",
    "prettier",
    "ruff",
    "biome",
    "golangci",
    "rubocop",
    "flake8",
    "pylint",
    "clippy",
    "rustfmt",
)
_NOT_FOR_A_RUN = ("docker", "compose", ".lock", "-lock.", ".sum", ".example")
_WHOLE_PACKAGE = ("go", "jvm", "dotnet", "swift")  # every file of a package is compiled, imported or not
_NOT_PROGRAMS = ("", "shell")


def staled_by(timeline: Timeline, run: Run, *, own_folder: bool = False) -> Change | None:
    """The latest change that matters to the run. With `own_folder`, only one inside the folder that it ran in."""
    project = timeline.tree_root or timeline.root
    base = project if is_within(run.cwd, project) and "worktree" not in relative(run.cwd, project) else run.cwd
    for change in timeline.files.changed_since(run.tick):
        inside = is_within(change.path, run.cwd if own_folder else base) or not base.strip(".")
        if inside and _matters(timeline, change, relative(change.path, base), run):
            return change
    return None


def _matters(timeline: Timeline, change: Change, path: str, run: Run) -> bool:
    role, language = source.role(path), source.language(path)
    name, new = path.rpartition("/")[2].lower(), change.action in ("create", "write")
    if role in (Role.DOCS, Role.OTHER) or (language and run.language and language != run.language):
        return False
    if role is Role.CONFIG:
        style = any(word in name for word in _STYLE_SETTINGS)
        if style or any(word in name for word in _NOT_FOR_A_RUN):
            return style and run.purpose in (Purpose.LINT, Purpose.FORMAT)
        return bool(language) or bool(run.invocation.script)
    if role is Role.DATA:
        if run.purpose not in (Purpose.TESTS, Purpose.BUILD, None) or (new and change.before != "?"):
            return False
        holders = (*timeline.seen.holding(name, "read"), *timeline.written.holding(name, "written"))
        used = any(
            text.source != change.path and source.role(text.source) in (Role.CODE, Role.TEST) for text in holders
        )
        return used or (not new and "/" in path and not name.endswith((".css", ".scss", ".svg")))
    if language in _NOT_PROGRAMS and language != run.language and name not in run.command:
        return role is Role.TEST and run.purpose is Purpose.TESTS
    if run.purpose is Purpose.BUILD:
        return role is Role.CODE and (path.partition("/")[0] not in _BESIDE_THE_CODE or language == "go")
    if run.purpose in (Purpose.TESTS, None):
        if role is Role.TEST:
            return change.action != "delete" and _could_select(run, path)
        if path.partition("/")[0] in _BESIDE_THE_CODE or _is_scratch(timeline, change):
            return False
        return not new or language in _WHOLE_PACKAGE
    targets = [target.strip("./") for target in run.invocation.paths]
    return change.action != "delete" and (not targets or any(target.rstrip("*/.") in path for target in targets))


def _is_scratch(timeline: Timeline, change: Change) -> bool:
    """A program that the agent wrote and ran by itself, and that no other file names."""
    name = change.path.rpartition("/")[2]
    if not timeline.files.is_new(change.path):
        return False
    if not any(act.opaque and name in act.command for act in timeline.commands):
        return False
    stem = name.partition(".")[0]
    users = (*timeline.written.holding(stem, "written"), *timeline.seen.holding(stem, "read"))
    return not any(text.source != change.path and source.language(text.source) for text in users)


def _could_select(run: Run, path: str) -> bool:
    """A test file matters to a run that could include it. Shared helpers matter to all."""
    name = path.rpartition("/")[2].lower()
    if not any(word in name for word in ("test", "spec")) or "conftest" in name:
        return True
    if (
        any(kind in path.lower() and kind not in run.command.lower() for kind in ("integration", "e2e"))
        and run.language == "go"
    ):
        return False  # behind a build tag
    targets = [target.partition("::")[0].removeprefix("./").rstrip("./*") for target in run.invocation.paths]
    return not targets or any(target in path or name.rpartition(".")[0] in target.lower() for target in targets)
