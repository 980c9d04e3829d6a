"""Python's test runners, checkers and builders."""

from sayso.evidence.runners.rows import (
    BEGIN,
    BELOW,
    BUILD,
    COUNT,
    FAILED,
    FAULT,
    FORMAT,
    LINT,
    PASSED,
    STEP,
    TESTS,
    TOTAL,
    TYPES,
    Flags,
    Operands,
    Runner,
    Sign,
)

_FILE = r"(?P<name>\S+\.(?:pyi?|ipynb))"
_PYTEST_COUNTS = (
    r"(?P<counts>\d+ (?:passed|failed|skipped|deselected|xfailed|xpassed|errors?|warnings?)(?:, \d+ [a-z ]+?)*)"
)
_RUFF_VALUES = "--config --output-format --line-length --target-version --cache-dir -o --output-file --color"

ROWS = (
    Runner(
        "pytest",
        (TESTS,),
        "python",
        "pytest, py.test",
        "pytest, py.test",
        Flags(
            values="-c -p -o -n -r -W --tb --maxfail --rootdir --cov --cov-report --cov-config --cov-fail-under "
            "--junitxml "
            "--junit-xml --durations --timeout --color --capture --import-mode --basetemp --log-level "
            "--log-cli-level --dist "
            "--numprocesses --override-ini --confcutdir --reruns --count --html --ds --asyncio-mode "
            "--hypothesis-seed --browser",
            filters="-k= -m= --lf --last-failed --sw --stepwise --testmon",
            excludes="--deselect= --ignore= --ignore-glob=",
            no_tests="--collect-only --co --collectonly --setup-only --setup-plan",
            idle="--fixtures --markers",
            rewrites="--snapshot-update",
            clusters=True,
        ),
        signs=(
            Sign(BEGIN, "test session starts", r"=+ test session starts"),
            Sign(
                TOTAL,
                " passed| failed| skipped| deselected| xfailed| xpassed| error| warning",
                rf"(?:=+ )?{_PYTEST_COUNTS} in [\d.]+(?:s| seconds)(?: \([\d:]+\))?(?: =+)?$",
            ),
            Sign(TOTAL, "no tests ran", r"(?:=+ )?(?P<none>no tests ran) in "),
            Sign(PASSED, " PASSED", r"(?P<name>\S+\.py::.+?) PASSED"),
            Sign(PASSED, "PASSED ", r"(?:\[gw\d+\] \[ *\d+%\] )?PASSED (?P<name>\S+\.py::.+)"),
            Sign(
                FAILED,
                "FAILED |ERROR ",
                r"(?:\[gw\d+\] \[ *\d+%\] )?(?:FAILED|ERROR) (?P<name>[^\s:]+\.py(?:::.+?)?)(?: - .*)?$",
            ),
            Sign(FAILED, " FAILED| ERROR", r"(?P<name>\S+\.py::.+?) (?:FAILED|ERROR)\b"),
            Sign(FAULT, "during collection", r"!+ Interrupted: \d+ errors? during collection"),
            Sign(FAULT, "KeyboardInterrupt", r"!+ KeyboardInterrupt"),
            Sign(FAULT, "loading conftest", r"ImportError while loading conftest"),
            Sign(FAULT, "Required test coverage", r"FAIL Required test coverage of"),
            Sign(PASSED, "%]", r"(?P<name>\S+\.py) [.sx]*\.[.sx]* +\[ *\d+%\]$"),
            Sign(FAULT, "%]", r"(?:\S+\.py )?[.sxX]*+[FE][.sxXFE]* +\[ *\d+%\]$"),
            Sign(STEP, "%]", r"(?:\S+\.py )?[.sxX]+ +\[ *\d+%\]$"),
        ),
    ),
    Runner(
        "unittest",
        (TESTS,),
        "python",
        "unittest, unittest discover, nose2",
        "unittest",
        Flags(
            values="-t --top-level-directory -p --pattern", paths="-s= --start-directory=", filters="-k=", clusters=True
        ),
        signs=(
            Sign(COUNT, "Ran ", r"Ran (?P<total>\d+) tests? in [\d.]+s$"),
            Sign(
                TOTAL,
                "FAILED (",
                r"(?P<bad>FAILED) \((?P<counts>(?:failures|errors|skipped|expected|unexpected)[ =].*)\)$",
            ),
            Sign(TOTAL, "OK", r"OK(?: \((?P<counts>.*=.*)\))?$", weak=True),
            Sign(TOTAL, "NO TESTS RAN", r"(?P<none>NO TESTS RAN)(?: \((?P<counts>.*)\))?$"),
            Sign(FAILED, "FAIL: |ERROR: ", r"(?:FAIL|ERROR): (?P<name>\w+) \(\w+\.[\w.]+\)"),
            Sign(FAILED, "... FAIL|... ERROR", r"(?P<name>\w+) \([\w.]+\) \.\.\. (?:FAIL|ERROR)$"),
            Sign(PASSED, "... ok", r"(?P<name>\w+) \([\w.]+\) \.\.\. ok$"),
        ),
    ),
    Runner(
        "django test",
        (TESTS,),
        "python",
        "manage.py test, django-admin test, django test",
        "manage.py test",
        Flags(
            values="--settings --parallel -v --verbosity -p --pattern", filters="-k= --tag=", excludes="--exclude-tag="
        ),
    ),
    Runner(
        "mypy",
        (TYPES,),
        "python",
        "mypy, dmypy run, dmypy check",
        "mypy",
        Flags(
            values="--config-file --cache-dir --python-version --python-executable --follow-imports --platform "
            "--disable-error-code --enable-error-code",
            paths="-p= --package= -m= --module=",
            excludes="--exclude=",
        ),
        signs=(
            Sign(TOTAL, "Success: no issues", r"Success: no issues found in \d+ source"),
            Sign(TOTAL, "(checked |(errors prevented", r"Found (?P<failed>\d+) errors? in \d+ files? \("),
            Sign(FAILED, ": error: ", _FILE + r"(?::\d+){0,4}: error: "),
        ),
    ),
    Runner(
        "pyright",
        (TYPES,),
        "python",
        "pyright, basedpyright",
        "pyright, basedpyright",
        Flags(values="-p --project --pythonversion --pythonpath --level --venvpath"),
        signs=(
            Sign(
                TOTAL,
                " information|1 note| notes",
                r"(?P<counts>\d+ errors?, \d+ warnings?), \d+ (?:information|note)s?$",
            ),
            Sign(FAILED, " - error: ", _FILE + r":\d+:\d+ - error: "),
        ),
    ),
    Runner(
        "ty",
        (TYPES,),
        "python",
        "ty check, pyrefly check",
        "ty check, pyrefly",
        Flags(values="--python --project --output-format"),
        signs=(
            Sign(TOTAL, " diagnostic", r"Found \d+ diagnostics?$"),
            Sign(FAULT, "error[", r"(?:\S+ )?error\[[a-z]+(?:-[a-z]+)+\]", weak=True),
        ),
    ),
    Runner(
        "ruff format",
        (FORMAT,),
        "python",
        "ruff format",
        "ruff format",
        Flags(values=_RUFF_VALUES, excludes="--exclude=", read_only="--check --diff"),
        rewrites=True,
        signs=(
            Sign(
                TOTAL,
                "would be reformatted",
                r"(?P<failed>\d+) files? would be reformatted(?:, \d+ files? already formatted)?$",
            ),
            Sign(
                TOTAL,
                "already formatted|reformatted|left unchanged",
                r"(?:\d+ files? (?:already formatted|reformatted|left unchanged)(?:, |$))+$",
            ),
            Sign(FAILED, "Would reformat: ", r"Would reformat: (?P<name>.+)"),
            Sign(FAILED, "unformatted: ", r"unformatted: File would be reformatted"),
            Sign(BELOW, "--> ", rf"--> {_FILE}:\d", weak=True),
        ),
    ),
    Runner(
        "ruff",
        (LINT,),
        "python",
        "ruff check",
        "ruff, ruff check",
        Flags(
            values=_RUFF_VALUES + " --extend-select --per-file-ignores",
            filters="--select=",
            excludes="--ignore= --extend-ignore= --exclude= --extend-exclude=",
            rewrites="--fix --fix-only --add-noqa",
            read_only="--diff --no-fix",
            exit_zero="--exit-zero -e --fix-only",
            idle="--show-settings --show-files",
        ),
        signs=(
            Sign(TOTAL, "All checks passed!", r"All checks passed!$"),
            Sign(TOTAL, " remaining)", r"Found \d+ errors? \(\d+ fixed, (?P<failed>\d+) remaining\)"),
            Sign(TOTAL, "Found ", r"Found (?P<failed>\d+) errors?\.$"),
            Sign(FAULT, "fixable with the", r"\[\*\] \d+ fixable with the", late=True),
            Sign(FAILED, ".py", _FILE + r":\d+:\d+: [A-Z]+\d+ ", weak=True),
            Sign(FAILED, " ", r"[A-Z]{1,5}\d{3,4} \S", weak=True),
            Sign(BELOW, "--> ", rf"--> {_FILE}:\d", weak=True),
        ),
    ),
    Runner(
        "pylint",
        (LINT,),
        "python",
        "pylint",
        "pylint",
        Flags(
            values="--rcfile -j --jobs --fail-under -f --output-format",
            filters="-E --errors-only",
            excludes="--disable= -d= --ignore=",
            exit_zero="--exit-zero",
        ),
        signs=(
            Sign(FAULT, ".py:", _FILE + r":\d+:\d+: [CRWEF]\d{4}: "),
            Sign(TOTAL, "has been rated", r"Your code has been rated at (?:10\.00|(?P<bad>-?\d+\.\d+))/10"),
        ),
    ),
    Runner(
        "flake8",
        (LINT,),
        "python",
        "flake8, pyflakes, pycodestyle",
        "flake8, pyflakes, pycodestyle",
        Flags(
            values="--config --max-line-length --max-complexity --format -j",
            filters="--select=",
            excludes="--ignore= --extend-ignore= --exclude=",
            exit_zero="--exit-zero",
        ),
        quiet=True,
        signs=(Sign(FAILED, ".py:", _FILE + r":\d+:\d+: [A-Z]+\d+ "),),
    ),
    Runner(
        "black",
        (FORMAT,),
        "python",
        "black",
        "black",
        Flags(
            values="-l --line-length -t --target-version --config",
            excludes="--exclude= --extend-exclude=",
            read_only="--check --diff",
        ),
        rewrites=True,
        signs=(
            Sign(TOTAL, "would be reformatted", r"(?P<failed>\d+) files? would be reformatted.*\.$"),
            Sign(
                TOTAL,
                "left unchanged|reformatted",
                r"\d+ files? (?:reformatted|(?:would be )?left unchanged)(?:, \d+ files? left unchanged)?\.$",
            ),
            Sign(FAILED, "would reformat ", r"would reformat (?P<name>.+)"),
            Sign(FAULT, "cannot format", r"error: cannot format (?P<name>[^:]+)"),
        ),
    ),
    Runner(
        "isort",
        (FORMAT,),
        "python",
        "isort",
        "isort",
        Flags(values="--profile -l", read_only="--check --check-only -c --diff"),
        rewrites=True,
        signs=(Sign(FAILED, "incorrectly sorted", rf"ERROR: {_FILE} Imports are incorrectly sorted"),),
    ),
    Runner("py_compile", (BUILD,), "python", "py_compile, compileall", "py_compile, compileall", Flags(values="-x -j")),
    Runner(
        "python -m build",
        (BUILD,),
        "python",
        "build, pyproject-build, uv build, poetry build, hatch build, pdm build, flit build, maturin build",
        operands=Operands.IGNORED,
        signs=(
            Sign(TOTAL, "Successfully built ", r"Successfully built \S+\.(?:whl|tar\.gz)"),
            Sign(TOTAL, "Backend subprocess exited", r"(?P<bad>ERROR) Backend subprocess exited"),
        ),
    ),
)
