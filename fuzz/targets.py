"""The targets, one row each: a reader, and the project's own samples to start from."""

import ast
import base64
import bz2
import gzip
import io
import json
import lzma
import re
import tarfile
import zipfile
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from fuzz import readers, samples

CHECKOUT = Path(__file__).parents[1]
_ROWS = 6  # of a recording in one seed: few enough to run quickly, and enough for a call to meet its result
# By the first word of a target's name.
_CODE = {
    "hooks": "hosts/{host}/*.py",
    "transcript": "hosts/{host}/*.py",
    "shell": "evidence/shell/*.py guard/dangerous/*.py evidence/runners/table/*.py",
    "powershell": "evidence/shell/*.py guard/dangerous/files.py",
    "published": "evidence/publishing.py claims/published.py prose/english.py",
    "results": "proof/results/*.py checks/junit.py evidence/runners/table/*.py",
    "trees": "proof/trees/*.py evidence/source/*.py",
    "table": "checks/tables/*.py",
    "secrets": "store/secrets/*.py",
    "output": "evidence/runners/**/*.py",
    "message": "prose/english.py prose/others.py prose/passages.py claims/reading/*.py",
    "turn": "prose/english.py claims/kinds/*.py evidence/*.py",
    "source": "evidence/source/*.py",
    "patch": "hosts/patch.py",
    "plan": "checks/families/*.py checks/plans/lint.py",
    "sayso": "checks/declared/project.py guard/settings.py",
    "config": "guard/settings.py",
}


class Target(NamedTuple):
    read: Callable[[bytes], None]
    seeds: Callable[[], Iterable[bytes | str]]
    is_json: bool = False  # a value on each line


def _files(pattern: str) -> list[bytes]:
    if not (paths := sorted(CHECKOUT.glob(pattern))):
        raise FileNotFoundError(f"no file matches {pattern}, which fuzz/targets.py names")
    return [path.read_bytes() for path in paths]


def _rows(pattern: str) -> list[Any]:
    return [json.loads(line) for file in _files(pattern) for line in file.splitlines()]


def _lines(rows: Iterable[object]) -> str:
    return "\n".join(map(json.dumps, rows))


def _recorded(host: str, *, hooks: bool) -> Iterator[bytes]:
    """Each piece of a transcript starts as the file does, or its format would not be recognised."""
    for path in sorted(CHECKOUT.glob(f"tests/hosts/{host}/recordings/*.jsonl")):
        if (".hooks" in path.suffixes) == hooks:
            lines = path.read_bytes().splitlines()
            head = [] if hooks else lines[:1]
            for start in range(len(head), len(lines), _ROWS - 2):
                yield b"\n".join(head + lines[start : start + _ROWS])


def _cursor_hooks() -> Iterator[str]:
    common = {"conversation_id": "c", "cursor_version": "3.9", "workspace_roots": [readers.ROOT]}
    yield _lines(common | row for row in samples.CURSOR)


def _hermes_hooks() -> Iterator[str]:
    for name, given, result in samples.HERMES_CALLS:
        call = {"tool_name": name, "tool_call_id": "t", "args": given}
        rows = [
            {"hook": "pre_llm_call", "user_message": "Fix it"},
            {"hook": "pre_tool_call", **call},
            {"hook": "post_tool_call", **call, "result": json.dumps(result)},
            {"hook": "pre_verify", "final_response": readers.CLAIMS},
        ]
        yield _lines({"session_id": "s"} | row for row in rows)


def _opencode_rows() -> Iterator[str]:
    """A message is read only with its session and its parts."""
    rows = _rows("tests/hosts/opencode/recordings/tour.jsonl")
    for message in (row["row"]["id"] for row in rows if row["table"] == "message"):
        yield _lines(row for row in rows if row["table"] == "session" or message in row["row"].values())


def _opencode_exports() -> Iterator[str]:
    (export,) = _rows("tests/hosts/opencode/recordings/export.json")
    return (json.dumps(export | {"messages": [message]}) for message in export["messages"])


def _scenarios() -> list[Any]:
    return _rows("bench/scenarios/*.jsonl")


def _commands() -> list[str]:
    steps = [step for row in _scenarios() for step in row["steps"]]
    return [row["command"] for row in _rows("bench/commands*.jsonl") + steps if "command" in row]


def _outputs() -> list[bytes]:
    return _files("tests/evidence/runners/outputs/*")


def _turns() -> Iterator[str]:
    return (json.dumps({"steps": row["steps"], "message": row["message"]}) for row in _scenarios())


def _sources() -> Iterable[str]:
    return {path: f"{path}\n{text}" for row in _scenarios() for path, text in row["files"].items()}.values()


def _changes() -> Iterator[str]:
    for path, text in samples.MIXED_FILES.items():
        yield json.dumps({"path": path, "before": text, "after": text.replace("1", "2")})


def _packings() -> list[bytes]:
    text = next(_recorded("claude_code", hooks=False))
    with zipfile.ZipFile(bundle := io.BytesIO(), "w") as archive:
        archive.writestr("a.jsonl", text)
    tape = tarfile.TarInfo("a.jsonl").tobuf()
    return [*(packing.compress(text) for packing in (gzip, bz2, lzma)), bundle.getvalue(), tape, gzip.compress(tape)]


def _envelopes() -> list[bytes]:
    return [file.strip() for file in _files("tests/store/formats/*/*.json")]


def _statements() -> Iterator[bytes]:
    return (base64.b64decode(json.loads(file)["payload"]) for file in _envelopes())


def _json_plans() -> Iterator[str]:
    return (json.dumps(json.loads(file)) for file in _files("examples/plans/*/plan.json"))


def _hooks(host: str) -> Target:
    return Target(partial(readers.hooks, host), partial(_recorded, host.replace("-", "_"), hooks=True), True)


def _transcript(host: str, read: Callable[[bytes], None] = readers.transcript) -> Target:
    return Target(read, partial(_recorded, host.replace("-", "_"), hooks=False), True)


TARGETS = {
    **{f"hooks-{host}": _hooks(host) for host in ("claude-code", "codex", "gemini", "copilot", "opencode")},
    "hooks-cursor": Target(partial(readers.hooks, "cursor"), _cursor_hooks, True),
    "hooks-hermes": Target(readers.hermes_hooks, _hermes_hooks, True),
    **{f"transcript-{host}": _transcript(host) for host in ("claude-code", "codex", "gemini", "copilot")},
    "transcript-opencode": Target(readers.opencode_database, _opencode_rows, True),
    "transcript-opencode-export": Target(readers.transcript, _opencode_exports, True),
    "transcript-hermes": _transcript("hermes", readers.hermes_transcript),
    "packed": Target(readers.packed, _packings),
    "shell": Target(readers.shell, _commands),
    "powershell": Target(readers.shell, lambda: samples.POWERSHELL),
    "published": Target(readers.published, lambda: samples.PUBLISHED),
    "output": Target(readers.output, _outputs),
    "results-printed": Target(readers.printed_results, _outputs),
    "results-junit": Target(
        partial(readers.filed_results, "pytest-1.xml"), partial(_files, "examples/plans/*/reports/*.xml")
    ),
    "results-jest": Target(partial(readers.filed_results, "1.json"), lambda: [json.dumps(samples.JEST_REPORT)], True),
    "handover": Target(readers.handover, lambda: [json.dumps(samples.HANDOVER)], True),
    "trees": Target(readers.trees, _changes, True),
    "table-text": Target(partial(readers.table, "table.csv"), lambda: samples.TABLES),
    "table-sheet": Target(readers.sheet, lambda: [samples.SHEET]),
    "message": Target(readers.message, lambda: [row["message"] for row in _scenarios()]),
    "turn": Target(readers.turn, _turns, True),
    "secrets": Target(readers.secrets, lambda: samples.SECRETS),
    "source": Target(readers.source, _sources),
    "patch": Target(readers.patch, lambda: [samples.PATCH, samples.DIFF]),
    "plan-json": Target(partial(readers.plan, ".json"), _json_plans, True),
    "plan-yaml": Target(partial(readers.plan, ".yaml"), partial(_files, "examples/plans/*/plan.yaml")),
    "plan-toml": Target(partial(readers.plan, ".toml"), partial(_files, "examples/plans/*/plan.toml")),
    "sayso-toml": Target(
        partial(readers.declaration, "sayso.toml"),
        lambda: [_files("sayso.toml")[0].decode() + samples.DONE + samples.GUARD],
    ),
    "proofrun-yml": Target(partial(readers.declaration, ".proofrun.yml"), lambda: [samples.PROOFRUN]),
    "config-toml": Target(readers.settings, lambda: [samples.SETTINGS + samples.GUARD]),
    "wiring-json": Target(partial(readers.wiring, "gemini"), lambda: [samples.WIRED]),
    "wiring-yaml": Target(partial(readers.wiring, "hermes"), lambda: [samples.HERMES_CONFIG]),
    "envelope": Target(readers.envelope, _envelopes, True),
    "statement": Target(readers.statement, _statements, True),
}


def seeds(name: str) -> list[bytes]:
    return [seed.encode() if isinstance(seed, str) else seed for seed in TARGETS[name].seeds()]


def words(name: str) -> list[str]:
    """The words that a target's code looks for, which blind changes would hardly spell."""
    first, _, host = name.partition("-")
    folders = _CODE.get(first, "").format(host=host.removesuffix("-export").replace("-", "_")).split()
    nodes = (node for each in folders for file in _files(f"src/sayso/{each}") for node in ast.walk(ast.parse(file)))
    texts = (node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str))
    found = {word for text in texts for word in re.findall(r"[^\s|\ud800-\udfff]{1,15}", text)}
    return sorted(
        f" {word}" if first in ("shell", "powershell", "published", "message", "turn") else word for word in found
    )
