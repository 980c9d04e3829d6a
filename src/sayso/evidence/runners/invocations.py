"""Which runner a command is, and how much of the project it covers."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache

from msgspec.structs import replace

from sayso.evidence.runners.arguments import Argument, read_arguments
from sayso.evidence.runners.names import means_everything, suggested_purposes, suggests_rewriting
from sayso.evidence.runners.records import Invocation, Purpose
from sayso.evidence.runners.rows import BUILD, INSTALL, TESTS, Operands, Runner
from sayso.evidence.runners.table import RUNNERS
from sayso.evidence.runners.table.launchers import BUILT_INS, INTERPRETERS, SCRIPT_LANGUAGES, SCRIPT_OPTIONS
from sayso.evidence.shell.line import Command

_ASKS_ONLY = frozenset({"--help", "-help", "-h", "--version", "-version", "-V"})
_WHOLE_PROJECT = frozenset({"", ".", "./", "./...", "...", "//...", ".\\", "-", "*"})
_NEGATED = r"!|~|not\b"
_TASK = re.compile(r"(?:[\w-]*:)?(?:tests?|lint|build|compile|typecheck|check)(?::[\w:-]+)?")
_ONE_TEST_FILE = r"test_.+|.+[._](test|spec)\.\w+"


@lru_cache(maxsize=256)
def recognise(command: Command) -> Invocation | None:
    """How a command checks, builds or installs; None if it does none of these."""
    if not command.argv or not _ASKS_ONLY.isdisjoint(command.argv):
        return None
    return _recognise(command.program, command.argv)


def guess(command: Command) -> Invocation | None:
    """For a program of which nothing is known: a wrapper of a known runner, or a task runner with a telling task."""
    program, *args = command.argv or [""]
    if not args or not _ASKS_ONLY.isdisjoint(args) or command.program.rstrip("0123456789.") in INTERPRETERS:
        return None
    args = args[1:] if args[0] in ("run", "exec", "task", "proxy", "--") and args[1:] else args
    if inner := _recognise(_file_name(args[0]), args):
        return inner if "/" not in program else None  # the project's own program may take any word
    if not _TASK.fullmatch(args[0]) or "/" in program:
        return None
    return _with_script_arguments(_named(Invocation(command.program, ()), args[:1]), args[1:])


def _recognise(program: str, argv: Sequence[str]) -> Invocation | None:
    program = re.sub(r"\.(cmd|bat|phar)$|(?<=[a-z+])(-?[\d.]+)?@[\w.^~-]+$", "", program)
    if program not in _spellings():
        program = re.sub(r"-?\d[\d.]{0,20}$", "", program)  # python3.12, gcc-13
    if program in INTERPRETERS and argv[1:2] and (name := _file_name(argv[1])) in _spellings():
        program, argv = name, argv[1:]  # python manage.py test, php vendor/bin/phpunit
    words = [word for word in argv[1:] if not word.startswith("+")]  # cargo +nightly
    for spelling, row in _spellings().get(program, ()):
        arguments = _after(spelling, list(read_arguments(words, row.options)))
        if arguments is not None:
            return _invocation(row, arguments, words)
    return _script_file(program, argv)


@cache
def _spellings() -> dict[str, list[tuple[list[str], Runner]]]:
    """For each program, the words that select each of its rows, the most specific first."""
    found = defaultdict(list)
    for row in RUNNERS:
        for spelling in filter(None, row.commands.split(",")):
            program, *rest = spelling.split()
            found[program].append((rest, row))
    return {program: sorted(rows, key=lambda pair: -len(pair[0])) for program, rows in found.items()}


def _after(spelling: list[str], arguments: list[Argument]) -> list[Argument] | None:
    """The arguments without the row's subcommands, or None if the command is not spelled this way."""
    for word in spelling:
        if word.startswith("-"):
            if not any(argument.name == word for argument in arguments):
                return None
            continue
        first = next((argument for argument in arguments if argument.effect == "operand"), None)
        if first is None or first.value != word:
            return None
        arguments.remove(first)
    return arguments


def _invocation(row: Runner, arguments: list[Argument], words: Sequence[str]) -> Invocation | None:
    base = Invocation(
        row.name,
        row.purposes,
        row.language,
        rewrites=row.rewrites,
        zero_means_clean=row.zero_means_clean,
        quiet_when_clean=row.quiet,
    )
    if row.operands is Operands.SCRIPT:
        return _package_script(base, arguments, words)
    if row.operands is Operands.SCRIPTS:
        return _targets(base, arguments, words)
    if row.operands is Operands.GOALS:
        return _goals(base, row, arguments)
    return _narrowed(base, arguments, row.operands)


def _values(arguments: Iterable[Argument], effect: str) -> list[str]:
    return [argument.value for argument in arguments if argument.effect == effect]


def _narrowed(base: Invocation, arguments: Sequence[Argument], operands: Operands) -> Invocation | None:
    """Apply what the options and operands say."""
    effects = {argument.effect for argument in arguments}
    if "idle" in effects:
        return None
    paths, filters, excludes, packages = list(base.paths), list(base.filters), list(base.excludes), []
    for argument in arguments:
        effect = operands.name.lower() if argument.effect == "operand" else argument.effect
        if effect == "excludes" or (effect in ("filters", "paths") and re.match(_NEGATED, argument.value)):
            excludes.append(argument.written)
        elif effect == "filters" and argument.value not in (".", ".*", "./..."):
            filters.append(argument.written)
            if " not " in argument.value:
                excludes.append(argument.written)
        elif effect == "paths" and argument.value not in _WHOLE_PROJECT:
            paths.append(argument.value)
        elif effect == "packages" and (package := _package_name(argument.value)):
            packages.append(package)
    # `go test -run '^$'` is the idiom for compiling tests without running them.
    no_tests = "no_tests" in effects or "^$" in _values(arguments, "filters")
    return replace(
        base,
        purposes=_without_tests(base.purposes) if no_tests else base.purposes,
        paths=tuple(paths),
        filters=tuple(filters),
        excludes=tuple(excludes),
        packages=tuple(packages),
        rewrites=(base.rewrites or "rewrites" in effects) and "read_only" not in effects,
        zero_means_clean=base.zero_means_clean and "exit_zero" not in effects,
    )


def _without_tests(purposes: tuple[Purpose, ...]) -> tuple[Purpose, ...]:
    return tuple(purpose for purpose in purposes if purpose is not TESTS) or (BUILD,)


def _package_name(requirement: str) -> str:
    found = re.match(r"@?\w[\w./+-]*+(?!://)", requirement)
    return found[0] if found else ""


def _named(base: Invocation, scripts: Sequence[str]) -> Invocation | None:
    """Guess from the names of the scripts what they show."""
    guesses = {script: guess for script in scripts if (guess := suggested_purposes(script)) is not None}
    if not guesses:
        return None
    purposes = tuple(dict.fromkeys(purpose for guess in guesses.values() for purpose in guess))
    return replace(
        base,
        script=" ".join(guesses),
        purposes=() if any(map(means_everything, guesses)) else purposes,
        rewrites=base.rewrites or any(map(suggests_rewriting, guesses)),
    )


def _with_script_arguments(base: Invocation | None, words: Sequence[str]) -> Invocation | None:
    if base is None:
        return None
    operands = Operands.PATHS if base.purposes and BUILD not in base.purposes else Operands.IGNORED
    return _narrowed(base, list(read_arguments(words, SCRIPT_OPTIONS)), operands)


def _package_script(base: Invocation, arguments: list[Argument], words: Sequence[str]) -> Invocation | None:
    """`npm run test -- a.test.js`, or `yarn jest`, which runs the program of that name."""
    operands = [argument for argument in arguments if argument.effect == "operand"]
    if base.runner == "yarn" and operands[1:] and operands[0].value == "workspace":
        base, operands = replace(base, paths=(operands[1].value,)), operands[2:]
    operands = [operand for operand in operands if operand.value not in ("run", "run-script", "exec")]
    if not operands:
        return replace(base, purposes=(INSTALL,)) if base.runner == "yarn" and "run" not in words else None
    script, end = operands[0].value, operands[0].end
    explicit = not {"run", "run-script", "--run", "task"}.isdisjoint(words[:end])
    if not explicit and (script in BUILT_INS or (base.runner == "npm" and script not in ("test", "t", "tst"))):
        return None
    own, rest = _parted(base.runner, arguments, operands, words)
    found = _scripted(base, script, rest)
    return found and _narrowed(replace(found, paths=found.paths or base.paths), own, Operands.IGNORED)


def _parted(
    runner: str, arguments: list[Argument], operands: list[Argument], words: Sequence[str]
) -> tuple[list[Argument], list[str]]:
    """npm reads its own options up to `--`; the others hand on all that follows the script."""
    end = operands[0].end
    own_end = end if runner != "npm" else words.index("--") if "--" in words[end:] else len(words)
    own = [argument for argument in arguments if argument.end <= own_end]
    return own, [*(operand.value for operand in operands[1:] if operand.end <= own_end), *words[own_end:]]


def _scripted(base: Invocation, script: str, rest: list[str]) -> Invocation | None:
    if _is_node_program(script) and base.runner != "npm":
        return _recognise(script, [script, *rest])
    if re.search(r"\.[cm]?[jt]sx?$", script):
        return _script_file(_file_name(script), [script, *rest])
    return _with_script_arguments(_named(base, ["test" if script in ("t", "tst") else script]), rest)


def _is_node_program(name: str) -> bool:
    return any(
        row.language == "javascript" and row.operands is not Operands.SCRIPT for _, row in _spellings().get(name, ())
    )


def _targets(base: Invocation, arguments: list[Argument], words: Sequence[str]) -> Invocation | None:
    """`make lint test`, `tox -e py312`, `just test tests/a.py`."""
    end = words.index("--") if "--" in words else len(words)
    own = [argument for argument in arguments if argument.end <= end]
    names = [name for value in _values(own, "scripts") for name in value.split(",")]
    rest, has_purpose = [], any(map(suggested_purposes, names))
    for operand in _values(own, "operand"):
        if "=" in operand:
            continue
        if (
            not has_purpose
            or (re.fullmatch(r"[\w:#@-]+", operand) and suggested_purposes(operand) != ())
            or means_everything(operand)
        ):
            names.append(operand)
            has_purpose = has_purpose or bool(suggested_purposes(operand))
        else:
            rest.append(operand)
    found = _named(base, names) if names else replace(base, script=base.runner)
    if found and not found.purposes and base.purposes == (TESTS,) and not any(map(means_everything, names)):
        found = replace(found, purposes=base.purposes)  # tox and nox name test environments after interpreters
    found = found and _narrowed(found, own, Operands.IGNORED)
    return _with_script_arguments(found, [*rest, *words[end:]])


def _goals(base: Invocation, row: Runner, arguments: list[Argument]) -> Invocation | None:
    """`mvn clean package`, `gradle :app:test -x lint`."""
    known = {goal: purposes for goals, purposes in row.goals for goal in goals.split()}

    def shown_by(goal: str) -> tuple[Purpose, ...]:
        task = goal.rpartition(":")[2]
        return known.get(goal, known.get(task, suggested_purposes(goal) or ()))

    goals = [goal for goal in _values(arguments, "operand") if shown_by(goal)]
    if not goals:
        return None
    purposes = tuple(dict.fromkeys(purpose for goal in goals for purpose in shown_by(goal)))
    if {"test", "check"} & set(_values(arguments, "excludes")):
        purposes = _without_tests(purposes)
    projects = [goal.rpartition(":")[0].strip(":") for goal in goals if goal.startswith(":")]
    rewrites = any(goal.lower().endswith(("apply", "format")) for goal in goals)
    found = replace(base, purposes=purposes, paths=tuple(filter(None, projects)), rewrites=rewrites)
    return _narrowed(found, arguments, Operands.IGNORED)


def _file_name(path: str) -> str:
    return path.replace("\\", "/").rpartition("/")[2]


def _script_file(program: str, argv: Sequence[str]) -> Invocation | None:
    """`./scripts/test.sh` or `python run_tests.py`. Most files are no check, so the name has to say that it is."""
    runner, path, rest = "script", argv[0], argv[1:]
    if program in INTERPRETERS:
        operands = (argument for argument in read_arguments(rest, INTERPRETERS[program]) if argument.effect)
        first = next(operands, None)
        if first is None or first.effect != "operand":
            return None
        runner, path, rest = program, first.value, rest[first.end :]
    name = _file_name(path)
    stem, _, suffix = name.rpartition(".") if "." in name else (name, "", "")
    if suffix not in SCRIPT_LANGUAGES and (suffix or name == path or path.startswith(("/bin/", "/usr/"))):
        return None
    base = Invocation(runner, (), SCRIPT_LANGUAGES.get(suffix, ""), script=path)
    if re.fullmatch(_ONE_TEST_FILE, name) and stem != "test_all":
        return _with_script_arguments(replace(base, purposes=(TESTS,), paths=(path,)), rest)
    if suggested_purposes(stem) == () and not means_everything(stem) and rest and rest[0].isalpha():
        stem, rest = rest[0], rest[1:]  # ./dev.sh test
    found = _named(base, [stem])
    if found is None or not (found.purposes or means_everything(stem)):
        return None
    return _with_script_arguments(replace(found, script=path), rest)
