"""How each runner is asked to name every test, to go on after a failure, and to trust no earlier result."""

import os
import re
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from sayso.evidence.runners import recognise
from sayso.evidence.shell.parse import parse


class Request(NamedTuple):
    after: str  # the word that the options follow; empty for the end of the line
    options: tuple[str, ...]
    dropped: tuple[str, ...] = ()  # options that would hide the names
    variable: str = ""  # where the options go when a script or a shell hides the runner


_PYTEST = ("--continue-on-collection-errors", "--maxfail=0", "--junitxml={reports}/pytest-${{SAYSO_PROOF_PID}}.xml")
_REQUESTS = {
    "pytest": Request("", _PYTEST, variable="PYTEST_ADDOPTS"),
    "go test": Request("test", ("-v", "-count=1"), ("-json", "-failfast"), "GOFLAGS"),
    "cargo test": Request("test", ("--no-fail-fast",), ("-q", "--quiet", "--no-fail-fast")),
    "cargo nextest": Request("run", ("--no-fail-fast",), ("--no-fail-fast", "--fail-fast")),
    "node:test": Request("--test", ("--test-reporter=tap",), ("--test-reporter=spec", "--test-reporter=dot")),
    "ava": Request("", ("--tap",), ("--tap", "--verbose")),
    "maven": Request("", ("--fail-at-end",)),
    "gradle": Request("", ("--continue", "--no-build-cache")),
}
# Where these write JUnit XML unasked, from the folder that they run in.
_REPORTS = {
    "pom.xml": "**/target/surefire-reports/TEST-*.xml",
    "build.gradle": "**/build/test-results/**/TEST-*.xml",
    "build.gradle.kts": "**/build/test-results/**/TEST-*.xml",
    "settings.gradle.kts": "**/build/test-results/**/TEST-*.xml",
}
_JUNIT_OPTION = re.compile(r"--(?:junit-?xml|junitfile|log-junit|output-junit|xunit-output)=(.+)")


def asking(argv: Sequence[str], env: Mapping[str, str], reports: Path) -> tuple[list[str], dict[str, str]]:
    """The command and the variables to add. Jest, Vitest, Mocha and unittest are asked from within."""
    words, added = list(argv), {}
    runner = _runner(argv)
    for name, request in _REQUESTS.items():
        options = [option.format(reports=reports) for option in request.options]
        if name == runner and (not request.after or request.after in words):
            words = [word for word in words if word not in (*request.dropped, *options)]
            at = words.index(request.after) + 1 if request.after else _end_of_options(words)
            words[at:at] = options
        elif request.variable and runner not in _REQUESTS:
            added[request.variable] = f"{env.get(request.variable, '')} {shlex.join(options)}".strip()
    return words, added


def _runner(argv: Sequence[str]) -> str:
    """Empty unless the runner's arguments are the last words of `argv`."""
    commands = parse(shlex.join(argv)).commands
    found = recognise(commands[0]) if len(commands) == 1 else None
    if found is None or found.script:
        return ""
    own = commands[0].argv
    last = argv[len(argv) - len(own) :]
    return found.runner if tuple(last[1:]) == own[1:] and commands[0].program in os.path.basename(last[0]) else ""


def _end_of_options(words: Sequence[str]) -> int:
    """A `--` that only paths follow ends the runner's options; an earlier one is a launcher's."""
    at = max((at for at, word in enumerate(words) if word == "--"), default=len(words))
    return at if not _runner(words[at + 1 :]) else len(words)


def junit_files(folder: Path, argv: Sequence[str], declared: str) -> list[Path]:
    """The reports that the command writes of its own accord, within the copy."""
    named = [declared] if declared else [option[1] for word in argv if (option := _JUNIT_OPTION.fullmatch(word))]
    patterns = {pattern for mark, pattern in _REPORTS.items() if (folder / mark).exists()}
    found = [*(folder / name for name in named), *(file for pattern in patterns for file in folder.glob(pattern))]
    return sorted({file for file in found if file.is_file()})
