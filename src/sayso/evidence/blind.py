"""What sayso did not see, and which calls may have done more than the record shows."""

import re
from typing import Literal

from msgspec import Struct

from sayso.evidence import source
from sayso.evidence.paths import is_temporary, is_within, join
from sayso.evidence.reading import Execution
from sayso.evidence.roots import Roots
from sayso.evidence.shell.effects import effect, only_reads
from sayso.evidence.shell.parse import parse
from sayso.evidence.shell.scripts import script_file, touched_by
from sayso.evidence.texts import Texts
from sayso.model.events import Call, Result, Tool

_COULD_RUN_THINGS = re.compile(r"test|exec|terminal|shell|build|lint|diagnos|run_|_run", re.IGNORECASE)
_ASKS_FOR_EDITS = re.compile(
    r"(?im)(?:^[^\w\n]*+|[.:] |\b(?:to|and|please) )"
    r"(?:implement|fix|add|edit|update|refactor|write|create|apply|remove)\b"
)
_ASKS_FOR_A_LOOK = re.compile(r"(?i)\b(?:explor|research|review|analy[sz]|investigat|read-only|search|find|audit)")
_SWITCHES = ("checkout", "switch", "rebase", "reset", "merge", "pull", "stash", "cherry-pick", "revert", "pr checkout")

# A `gap` in the record, work done `elsewhere`, `changes` to files unknown, or a `switch` to another commit's code.
BlindKind = Literal["gap", "elsewhere", "changes", "switch"]
Unseen = tuple[BlindKind, str, bool]  # the kind, reason and `writes` of a `Blind`


class Blind(Struct, frozen=True):
    """A stretch that sayso did not see."""

    event: int
    tick: int
    kind: BlindKind
    reason: str
    call: str = ""
    writes: bool = True  # it may have changed code, and not only have run some


def behind_a_tool(call: Call, result: Result) -> Unseen | None:
    if call.tool is Tool.DELEGATE and result.partial:
        writes = _ASKS_FOR_EDITS.search(call.arguments) and not _ASKS_FOR_A_LOOK.search(call.arguments[:200])
        return "elsewhere", "a subagent's work is not in the record", bool(writes)
    if call.tool is Tool.OTHER and (result.partial or _COULD_RUN_THINGS.search(call.name)):
        return "elsewhere", f"sayso cannot read what the {call.name} tool did", False
    return None


def behind_a_command(execution: Execution) -> Unseen:
    """For one that changed, or may have changed, files that it does not name."""
    said = " ".join(execution.command.text.partition("\n")[0].split())[:60]
    return "switch" if execution.verb in _SWITCHES else "changes", f"`{said}` may have changed the code", True


def may_rewrite(execution: Execution, written: Texts) -> bool:
    """It runs a script. One that the agent wrote is known by its text; any other could change any file."""
    path = join(execution.folder, name) if (name := script_file(execution.command)) else ""
    texts = [each.text for each in written.items if each.origin == "written" and each.source == path] if path else []
    if not texts:
        return bool(path) and not is_temporary(path)
    if source.language(path) == "shell":
        return any(effect(each).writes_unknown or effect(each).replaces for each in parse(texts[-1]).commands)
    touched = touched_by("\n".join(texts))
    return touched.computed or any(not is_temporary(each) for each in (*touched.writes, *touched.deletes))


def is_beside_the_code(execution: Execution, call: Call, root: str, roots: Roots) -> bool:
    """It works on scratch files, or on the list of Go's modules."""
    folder = execution.folder
    if execution.command.argv[:2] == ("go", "mod") or (execution.command.redirects and "mktemp" in call.command):
        return True
    return is_temporary(folder) and not is_within(folder, root) and not roots.holding(folder)


def could_matter(call: Call) -> bool:
    """Of a call that never reported back."""
    if call.tool is Tool.SHELL:
        return not only_reads(parse(call.command))
    return call.tool is Tool.WRITE
