"""Inputs to start from, for the readers of which the tests keep no files."""

from fuzz.readers import CLAIMS
from sayso.proof.records import CHECKS

_SHELL = {"tool_name": "Shell", "tool_input": {"command": "pytest"}, "tool_use_id": "t"}
CURSOR = [
    {"hook_event_name": "beforeSubmitPrompt", "prompt": "Fix it"},
    {"hook_event_name": "preToolUse", **_SHELL},
    {"hook_event_name": "postToolUse", **_SHELL, "tool_output": '{"exitCode":0,"stdout":"3 passed in 1s"}'},
    {"hook_event_name": "postToolUseFailure", **_SHELL, "error_message": "no", "failure_type": "timeout"},
    {"hook_event_name": "afterFileEdit", "file_path": "a.py", "edits": [{"old_string": "a", "new_string": "b"}]},
    {"hook_event_name": "afterAgentResponse", "text": CLAIMS},
    {"hook_event_name": "stop", "status": "completed", "loop_count": 0},
]
PATCH = "*** Begin Patch\n*** Update File: a.py\n*** Move to: b.py\n@@\n-x\n+y\n*** Add File: c\n+z\n*** End Patch"
DIFF = "diff --git a/a.py b/a.py\n--- a/a.py\n+++ b/a.py\n@@ -1,2 +1,2 @@\n-x\n+y\n z\n--- /dev/null\n+++ b/c\n@@\n+z\n"
HERMES_CALLS = [
    ("terminal", {"command": "pytest", "workdir": "src"}, {"output": "3 passed in 1s", "exit_code": 0, "error": None}),
    ("patch", {"mode": "patch", "patch": PATCH}, {"success": True, "diff": DIFF}),
    ("write_file", {"path": "a.py", "content": "x = 1"}, {"bytes_written": 5}),
]
SECRETS = [
    "export API_TOKEN=made-up-0123456789 && mysql -pmadeup --password 'made up'",
    'curl -H "Authorization: Bearer madeUp0123456789abcdef" https://user:madeup@example.com/?token=madeup01',
    '{"password": "made-up", "db_dsn": "$DSN"}\nsecret: |\n  made-up\n',
    "-----BEGIN PRIVATE KEY-----\nbWFkZSB1cA==\n-----END PRIVATE KEY-----\neyJhbGciOiJub25lIn0.eyJhIjoxfQ.bWFkZXVw",
    'user,password,note\nann,madeup01,"a, b"\n\n id | api_key\n----+--------\n  1 | madeup02\n(1 row)\n',
    "DB_PASSWORD=made up\n<password>madeup</password> my password is madeup01\nCookie: sid=madeup0123; a=b",
    "INSERT INTO users (name, password) VALUES ('ann', 'madeup'); echo madeup | docker login --password-stdin",
]
PROOFRUN = (
    "base: &b {required: yes}\nchecks:\n  unit: {<<: *b, command: [pytest, 1]}\n  lint:\n    command:\n    - ruff"
)
GUARD = """
[guard]
enforcement_mode = "strict"
mutation_batch_max = 3
llm_classifier_timeout = 2.5
tool_aliases = {run = "exec"}
dangerous_off = ["git"]
dangerous_rules = [{id = "deploy", command = "make deploy", needs = "-f", unless = ["-n"], reason = "It is live"}]
"""
DONE = '\n[done]\nchecks = ["test"]\nplans = [{path = "p.json", target = "local"}]\nconditions = ["a exists"]\n'
SETTINGS = 'privacy = "summary"\nmute = ["git"]\nexclude = ["~/a"]\n[fences]\nallowed_paths = ["."]\n'
WIRED = '{\n  // mine\n  "a": [1, {"b": null}],\n  "hooks": {"Stop": [{"hooks": [{"command": "true"}]}]}\n}\n'
HERMES_CONFIG = "model: x  # mine\nplugins:\n  enabled: [a]\n  disabled:\n    - sayso\n  entries: {a: {b: 1}}\n"
POWERSHELL = [
    'Set-Location "a b"; $env:CI="1"; npm test 2>$null; if ($LASTEXITCODE -ne 0) { exit 1 } else { git push }',
    "Get-ChildItem -Recurse *.py | Where-Object { $_.Length -gt 0 } | Remove-Item -Force # all of them",
    "$text = @'\nx = 1\n'@\nSet-Content app.py $text; & '.\\a b\\pytest.exe' -q `\n  tests *> ${env:TEMP}\\log",
    'pwsh -NoProfile -Command "try { pytest } catch { Write-Host `"no`" }; foreach ($f in @(1, 2)) { del $f }"',
    'cmd /c "cd a & (pytest || echo %ERRORLEVEL%) > nul && rmdir /s /q b\\c"',
    "powershell -EncodedCommand cAB5AHQAZQBzAHQA",
]
PUBLISHED = [
    'git commit -am "fix(cart): round the total" -m "All 3 tests pass. Removed test_total, which was flaky."',
    "git commit -F - <<'EOF'\nPass the linter\n\nThe build succeeds.\nEOF",
    "pytest && gh pr create -t Fix --body \"$(cat <<'EOF'\n## Test plan\n- [x] `pytest`: 3 passed\nEOF\n)\"",
    "echo 'Tests pass' > body.md && gh pr edit 1 --body-file body.md; git checkout main",
    "printf 'Lint is clean' | git -C src commit --file=-; glab mr create -d \"$(cat body.md)\"",
]
JEST_REPORT = {
    "testResults": [
        {
            "name": "./a.test.js",
            "status": "failed",
            "message": "Cannot find module 'b'",
            "assertionResults": [
                {"title": "adds", "status": "passed", "ancestorTitles": ["cart"]},
                {"title": "rounds", "status": "failed", "failureMessages": ["Error: expect(received).toBe(1)"]},
            ],
        }
    ]
}
HANDOVER = {"tree": "a", "base_tree": "b", "results": [["pass", "3 tests pass", {"failing": ["a"]}]] * len(CHECKS)}
# Each file's `1` becomes a `2` in the change.
MIXED_FILES = {
    "src/lib.rs": "/// ```\n/// f(1);\n/// ```\nfn f() -> u8 {\n    1\n}\n\n#[cfg(test)]\nmod tests {\n"
    "    #[test]\n    fn one() {\n        assert_eq!(f(), 1);\n    }\n}\n",
    "tests/test_a.py": '@mark(1)\ndef test_a():\n    """\n    >>> f(1)\n    """\n    assert f(\n        1\n    )\n',
    "a.test.js": "describe('a', () => {\n  it('is', () => {\n    expect(f()).toBe(1)\n  })\n})\n",
    "a.zig": 'test "a" {\n    try expect(1);\n}\n',
    "pyproject.toml": '[project]\nversion = "1"\n\n[tool.pytest.ini_options]\ntimeout = 1\n',
    "Cargo.toml": "[target.'cfg(unix)'.dev-dependencies]\na = \"1\"\n[[test]]\n",
    "Makefile": "all:\n\tcc -O1 a.c\ntest-unit: all\n\t./a 1\n",
    "package.json": '{"version": "1", "scripts": {"test:unit": "jest -w 1"}, "jest": {"bail": 1}}',
    "go.mod": "module a\n\nrequire b1 v1.0.0\nrequire (\n\tc v1.0.0 // indirect\n)\n",
    "go.sum": "b v1.0.0 h1:x\n",
}
TABLES = [
    'Report\n\nid;name;version\n-;-;(kg)\n1;"a;\nb";3.10\n2;é;3.9\nTotal;;3,50\nSource: us\n',
    "```\n| a | b |\n|---|---|\n| 1.50 | TRUE |\n```\n(1 row)\n",
    "a\tb\r\n1\t01/02/2026\r\n".encode("utf-16"),
]
SHEET = (
    '<worksheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"><sheetData>'
    '<row r="1"><c r="A1" t="inlineStr"><is><t>a</t></is></c><c r="B1" t="str"><v>b</v></c></row>'
    '<row r="2"><c r="A2"><v>1.5</v></c><c r="B2" t="d"><v>2026-01-02T03:04:05</v></c></row>'
    '<row><c><f>A2*2</f><v>3</v></c><c t="b"><v>1</v></c><c t="e"><v>#N/A</v></c></row></sheetData></worksheet>'
)
