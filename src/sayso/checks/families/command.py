"""How a command ends. It runs once in a run; each check applies its own tests to the whole output."""

import json
import subprocess
import sys
from typing import Any

from msgspec import Struct

from sayso.checks.families.base import Check, Measurement, Seconds, text_absent
from sayso.checks.fences import Refused
from sayso.checks.fences.commands import words
from sayso.checks.fences.world import World
from sayso.model.text import clipped

TAIL = 4000
EXTRACT_SECONDS = 3

# A plan's pattern may backtrack for ever, and only a process can be stopped in the middle of a match.
_SEARCH = """
import json, re, sys
text, patterns = json.load(sys.stdin)
found, errors = {}, []
for name, regex, group in patterns:
    try:
        match = re.search(regex, text, re.MULTILINE)
        if match:
            found[name] = match[group]
        else:
            errors.append(f"{name}: no match")
    except Exception as error:
        errors.append(f"{name}: {error}")
json.dump([found, errors], sys.stdout)
"""


class Extract(Struct, frozen=True):
    regex: str = ""
    name: str = "value"
    group: int | str = 1


class CommandExit(Check, frozen=True, tag="command_exit"):
    """The command exits with `expect_exit` in time, and its standard output holds `stdout_contains`."""

    command: str
    expect_exit: int = 0
    stdout_contains: str = ""
    timeout: Seconds = 300
    extract: Extract | tuple[Extract, ...] = ()

    def expected(self) -> dict[str, Any]:
        text = {"stdout_contains": self.stdout_contains} if self.stdout_contains else {}
        return {"exit_code": self.expect_exit, **text}

    def observe(self, world: World) -> Measurement:
        finished, reused = world.commands.run(self.command, self.timeout)
        mismatches = text_absent(finished.stdout, self.stdout_contains, "the standard output")
        if finished.timed_out and finished.seconds < self.timeout and reused:
            raise Refused("an earlier check with a shorter `timeout` stopped this command; give both the same one")
        if finished.timed_out or (reused and finished.seconds > self.timeout):
            mismatches = [f"the command did not end in {self.timeout:g} s"]
        elif finished.exit_code != self.expect_exit:
            mismatches.insert(0, f"exit code: expected {self.expect_exit}, found {finished.exit_code}")
        elif mismatches and finished.cut:
            raise Refused("the output was too long to keep whole, and the text is not in the part that was kept")
        details = {
            "argv": words(self.command),
            "exit_code": finished.exit_code,
            "stdout_tail": finished.stdout[-TAIL:],
            "stderr_tail": finished.stderr[-TAIL:],
            "reused_from_cache": reused,
            **self._extracted(f"{finished.stdout}\n{finished.stderr}"),
        }
        return Measurement({"exit_code": finished.exit_code}, mismatches, details)

    def _extracted(self, output: str) -> dict[str, Any]:
        extracts = (self.extract,) if isinstance(self.extract, Extract) else self.extract
        if not extracts:
            return {}
        job = json.dumps([output, [(each.name, each.regex, each.group) for each in extracts]]).encode()
        try:
            argv = [sys.executable, "-I", "-S", "-c", _SEARCH]
            search = subprocess.run(argv, input=job, capture_output=True, timeout=EXTRACT_SECONDS, check=True)
        except (OSError, subprocess.SubprocessError):
            return {"extract_error": f"the search did not end in {EXTRACT_SECONDS} s"}
        found, errors = json.loads(search.stdout)
        extracted = {name: text and clipped(text, 500) for name, text in found.items()}
        evidence = {"extracted": extracted, "extract_error": "; ".join(errors)}
        return {key: value for key, value in evidence.items() if value}
