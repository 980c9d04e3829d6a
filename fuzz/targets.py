"""The targets, one row each: a reader, and the project's own samples to start from."""

import ast
import base64
import json
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from fuzz import readers

CHECKOUT = Path(__file__).parents[1]
_ROWS = 6  # of a recording in one seed: few enough to run quickly, and enough for a call to meet its result
_SHELL = {"tool_name": "Shell", "tool_input": {"command": "pytest"}, "tool_use_id": "t"}
_CURSOR = [
    {"hook_event_name": "beforeSubmitPrompt", "prompt": "Fix it"},
    {"hook_event_name": "preToolUse", **_SHELL},
    {"hook_event_name": "postToolUse", **_SHELL, "tool_output": '{"exitCode":0,"stdout":"3 passed in 1s"}'},
    {"hook_event_name": "postToolUseFailure", **_SHELL, "error_message": "no", "failure_type": "timeout"},
    {"hook_event_name": "afterFileEdit", "file_path": "a.py", "edits": [{"old_string": "a", "new_string": "b"}]},
    {"hook_event_name": "afterAgentResponse", "text": readers.CLAIMS},
    {"hook_event_name": "stop", "status": "completed", "loop_count": 0},
]
_PATCH = "*** Begin Patch\n*** Update File: a.py\n*** Move to: b.py\n@@\n-x\n+y\n*** Add File: c\n+z\n*** End Patch"
_DIFF = (
    "diff --git a/a.py b/a.py\n--- a/a.py\n+++ b/a.py\n@@ -1,2 +1,2 @@\n-x\n+y\n z\n--- /dev/null\n+++ b/c\n@@\n+z\n"
)
_HERMES_CALLS = [
    ("terminal", {"command": "pytest", "workdir": "src"}, {"output": "3 passed in 1s", "exit_code": 0, "error": None}),
    ("patch", {"mode": "patch", "patch": _PATCH}, {"success": True, "diff": _DIFF}),
    ("write_file", {"path": "a.py", "content": "x = 1"}, {"bytes_written": 5}),
]
_SECRETS = [
    "export API_TOKEN=made-up-0123456789 && mysql -pmadeup --password 'made up'",
    'curl -H "Authorization: Bearer madeUp0123456789abcdef" https://user:madeup@example.com/?token=madeup01',
    '{"password": "made-up", "db_dsn": "$DSN"}\nsecret: |\n  made-up\n',
    "-----BEGIN PRIVATE KEY-----\nbWFkZSB1cA==\n-----END PRIVATE KEY-----\neyJhbGciOiJub25lIn0.eyJhIjoxfQ.bWFkZXVw",
]
_PROOFRUN = (
    "base: &b {required: yes}\nchecks:\n  unit: {<<: *b, command: [pytest, 1]}\n  lint:\n    command:\n    - ruff"
)
_GUARD = """
[guard]
enforcement_mode = "strict"
mutation_batch_max = 3
llm_classifier_timeout = 2.5
tool_aliases = {run = "exec"}
dangerous_off = ["git"]
dangerous_rules = [{id = "deploy", command = "make deploy", needs = "-f", unless = ["-n"], reason = "It is live"}]
"""
_DONE = '\n[done]\nchecks = ["test"]\nplans = [{path = "p.json", target = "local"}]\nconditions = ["a exists"]\n'
_SETTINGS = 'privacy = "summary"\nmute = ["git"]\nexclude = ["~/a"]\n[fences]\nallowed_paths = ["."]\n'
_WIRED = '{\n  // mine\n  "a": [1, {"b": null}],\n  "hooks": {"Stop": [{"hooks": [{"command": "true"}]}]}\n}\n'
_HERMES_CONFIG = "model: x  # mine\nplugins:\n  enabled: [a]\n  disabled:\n    - sayso\n  entries: {a: {b: 1}}\n"
# By the first word of a target's name.
_CODE = {
    "hooks": "hosts/{host}/*.py",
    "transcript": "hosts/{host}/*.py",
    "shell": "evidence/shell/*.py guard/dangerous/*.py evidence/runners/table/*.py",
    "output": "evidence/runners/**/*.py",
    "message": "claims/words/*.py",
    "turn": "prose/english.py claims/rules/*.py evidence/*.py",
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
    return [path.read_bytes() for path in sorted(CHECKOUT.glob(pattern))]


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
    yield _lines(common | row for row in _CURSOR)


def _hermes_hooks() -> Iterator[str]:
    for name, given, result in _HERMES_CALLS:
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


def _turns() -> Iterator[str]:
    return (json.dumps({"steps": row["steps"], "message": row["message"]}) for row in _scenarios())


def _sources() -> Iterable[str]:
    return {path: f"{path}\n{text}" for row in _scenarios() for path, text in row["files"].items()}.values()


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
    "shell": Target(readers.shell, _commands),
    "output": Target(readers.output, partial(_files, "tests/evidence/runners/outputs/*")),
    "message": Target(readers.message, lambda: [row["message"] for row in _scenarios()]),
    "turn": Target(readers.turn, _turns, True),
    "secrets": Target(readers.secrets, lambda: _SECRETS),
    "source": Target(readers.source, _sources),
    "patch": Target(readers.patch, lambda: [_PATCH, _DIFF]),
    "plan-json": Target(partial(readers.plan, ".json"), _json_plans, True),
    "plan-yaml": Target(partial(readers.plan, ".yaml"), partial(_files, "examples/plans/*/plan.yaml")),
    "plan-toml": Target(partial(readers.plan, ".toml"), partial(_files, "examples/plans/*/plan.toml")),
    "sayso-toml": Target(
        partial(readers.declaration, "sayso.toml"), lambda: [_files("sayso.toml")[0].decode() + _DONE + _GUARD]
    ),
    "proofrun-yml": Target(partial(readers.declaration, ".proofrun.yml"), lambda: [_PROOFRUN]),
    "config-toml": Target(readers.settings, lambda: [_SETTINGS + _GUARD]),
    "wiring-json": Target(partial(readers.wiring, "gemini"), lambda: [_WIRED]),
    "wiring-yaml": Target(partial(readers.wiring, "hermes"), lambda: [_HERMES_CONFIG]),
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
    return sorted(f" {word}" if first in ("shell", "message", "turn") else word for word in found)
