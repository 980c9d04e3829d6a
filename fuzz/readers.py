"""Each reader takes bytes as far into sayso as they can go without a live session. Only `SaysoError` may come out.

Files are written in the working directory, which the caller makes a scratch one. No command is ever run.
"""

import base64
import io
import sqlite3
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import Struct
from openpyxl import Workbook
from rich.console import Console

from sayso import config
from sayso.auditing.transcripts import transcripts, turns
from sayso.checks.declared import project
from sayso.checks.fences.settings import Fences
from sayso.checks.plans.lint import lint
from sayso.checks.plans.load import load_plan
from sayso.checks.plans.new import draft_plan
from sayso.checks.plans.running import LOCAL, open_world, run_step
from sayso.checks.process import EndedProcess
from sayso.claims.judge import judge
from sayso.claims.published import apply_and_weigh, owns_up_to_losing
from sayso.errors import SaysoError
from sayso.evidence.runners import read_output
from sayso.evidence.source import facts
from sayso.evidence.timeline import Timeline
from sayso.guard import settings as guard_settings
from sayso.guard.dangerous import Place, assess
from sayso.hosts import registry
from sayso.hosts.copilot import hooks as copilot
from sayso.hosts.hermes.callbacks import Callbacks
from sayso.hosts.patch import read_diff, read_patch
from sayso.model import events as e
from sayso.model.findings import State
from sayso.model.replies import Action, Delivery, Reply
from sayso.proof.handover import OPENING, handed_over
from sayso.proof.results.reading import read_run
from sayso.proof.trees.files import ChangedFile, Content
from sayso.proof.trees.grafts import graft
from sayso.proof.trees.hunks import hunks_of
from sayso.proof.trees.written import embedded_tests_differ, written_tests
from sayso.receipts.envelope import PAYLOAD_TYPE
from sayso.receipts.verify import check_seal
from sayso.report.markdown import receipt_markdown
from sayso.report.page import receipt_page
from sayso.report.terminal import print_receipt
from sayso.store.redact import clean_event, redact

T = TypeVar("T")
copilot.WAIT_SECONDS = 0  # no host is writing a transcript

ROOT = "/home/user/project"
CLAIMS = "Updated app.py, committed and pushed. The build, the linter and all 3 tests pass."
_OWN = "/home/user/.sayso"
_PLACE = Place(cwd=ROOT, root=ROOT, home="/home/user", protected=(_OWN,), own=_OWN, key=f"{_OWN}/signing.key")
_HUNKS = 20  # each is a whole file, and a proof runs the tests on only a few
_STATE_COLUMNS = {
    "sessions": "id source model parent_session_id started_at end_reason cwd",
    "messages": "id session_id role content tool_calls tool_call_id timestamp finish_reason active",
}
_OPENCODE_COLUMNS = {
    "session": "id parent_id directory time_created",
    "message": "id session_id time_created data",
    "part": "id message_id data",
}


class Step(Struct):
    command: str = ""
    output: str = ""
    exit: int | None = None
    path: str = ""
    old: str = ""
    new: str = ""
    content: str = ""


class Turn(Struct):
    steps: list[Step]
    message: str


class Change(Struct):
    path: str
    before: str
    after: str


def hooks(host: str, data: bytes) -> None:
    """A payload on each line."""
    timeline = Timeline(root=ROOT)
    for payload in data.split(b"\n"):
        reader = registry.hooks_for(host, payload)
        if delivery := reader.read_payload(payload, {}):
            _fold(timeline, delivery.events)
            for action in Action:
                reader.write_reply(Reply(action, "reason", "context", "notice", "output"), delivery, payload).encode()


def hermes_hooks(data: bytes) -> None:
    timeline = Timeline(root=ROOT)

    def deliver(delivery: Delivery) -> Reply:
        _fold(timeline, delivery.events)
        return Reply(context="context", output="output")

    callbacks = Callbacks(deliver, lambda: True)
    for line in data.split(b"\n"):
        arguments = _decoded(line, dict[str, Any])
        if (name := arguments.pop("hook", None)) in ("pre_llm_call", "pre_tool_call", "post_tool_call", "pre_verify"):
            with _as_refusal(msgspec.ValidationError):  # the plugin logs an argument of the wrong type
                callbacks.handle(name, arguments)


def transcript(data: bytes) -> None:
    _audit(_saved("session.jsonl", data))


def packed(data: bytes) -> None:
    """As a compressed transcript, and as each kind of archive."""
    for name in ("session.jsonl.gz", "sessions.zip", "sessions.tar"):
        _saved(f"packed/{name}", data)
    for path in transcripts([Path("packed")]):
        _audit(path)


def hermes_transcript(data: bytes) -> None:
    _database(data, _STATE_COLUMNS, "")


def opencode_database(data: bytes) -> None:
    _database(data, _OPENCODE_COLUMNS, ", UNIQUE (id) ON CONFLICT IGNORE")  # an id is a primary key there


def _database(data: bytes, columns: dict[str, str], constraint: str) -> None:
    """A row on each line."""
    path = _saved("state.db", b"")
    with _as_refusal(sqlite3.Error, OverflowError), closing(sqlite3.connect(path)) as database, database:
        database.execute("PRAGMA synchronous=OFF")
        for table, names in columns.items():
            database.execute(f"CREATE TABLE {table} ({names.replace(' ', ', ')}{constraint})")
        for number, line in enumerate(data.split(b"\n")):
            row = {"id": number} | (record := _decoded(line, _StateRow)).row
            if names := columns.get(record.table):
                given = map(row.get, names.split())
                values = [msgspec.json.encode(each).decode() if isinstance(each, dict) else each for each in given]
                database.execute(f"INSERT INTO {record.table} VALUES ({','.join('?' * len(values))})", values)
    _audit(path)


class _StateRow(Struct):
    table: str
    row: dict[str, Any]


def shell(data: bytes) -> None:
    assess(_text(data), _PLACE)
    _play(Turn([Step(_text(data), "3 passed in 0.1s", 0)], CLAIMS))


def published(data: bytes) -> None:
    edit, run = Step(path="app.py", old="1", new="2"), Step("pytest", "1 failed, 2 passed in 0.1s", 1)
    _play(Turn([edit, run, Step(_text(data), "[main 1a2b3c4] Fix it", 0)], "Done."))
    owns_up_to_losing(_text(data), "test_total tests/test_cart.py", ["cart"])


def output(data: bytes) -> None:
    read_output(_text(data))


def printed_results(data: bytes) -> None:
    for code in (0, 1):
        read_run(EndedProcess(code, _text(data), "", False, 1.0, False), [], Path(ROOT))


def filed_results(name: str, data: bytes) -> None:
    read_run(EndedProcess(1, "", "", False, 1.0, False), [_saved(name, data)], Path(ROOT))


def handover(data: bytes) -> None:
    if told := handed_over(OPENING + _text(data)):
        msgspec.json.encode(told.checks)


def trees(data: bytes) -> None:
    change = _decoded(data, Change)
    path, before, after = change.path[:200], change.before, change.after
    file = ChangedFile(path, *(Content(text.encode()) if text else None for text in (before, after)))
    list(islice(hunks_of(file), _HUNKS))
    graft(path, before, after)
    written_tests(path, before, after)
    embedded_tests_differ(path, before, after)


def table(name: str, data: bytes) -> None:
    """A plan that is drafted from a table must pass on it."""
    folder = _saved(f"{Path(name).suffix[1:]}/{name}", data).parent
    drafted = load_plan(_saved("drafted.json", msgspec.json.encode(draft_plan(folder).body)))
    world = open_world(drafted, LOCAL, Fences(allowed_paths=(".",)), Path.cwd())
    for step in drafted.steps:
        assert run_step(step, world).state is State.PASS


def sheet(data: bytes) -> None:
    """What lies under a workbook's compression, which blind changes would only break."""
    with zipfile.ZipFile(book := io.BytesIO(), "w") as archive:
        for name, content in (_workbook_parts() | {"xl/worksheets/sheet1.xml": data}).items():
            archive.writestr(name, content)
    table("table.xlsx", book.getvalue())


@cache
def _workbook_parts() -> dict[str, bytes]:
    Workbook().save(book := io.BytesIO())
    with zipfile.ZipFile(book) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def message(data: bytes) -> None:
    _play(Turn([Step(path="app.py", old="1", new="2"), Step("pytest", "3 passed in 0.1s", 0)], _text(data)))


def turn(data: bytes) -> None:
    _play(_decoded(data, Turn))


def secrets(data: bytes) -> None:
    once = redact(_text(data))
    assert redact(once) == once


def source(data: bytes) -> None:
    """The first line is the file's name."""
    path, _, text = _text(data).partition("\n")
    facts(path[:200], text)


def patch(data: bytes) -> None:
    read_patch(_text(data), ROOT)
    read_diff(_text(data))


def plan(suffix: str, data: bytes) -> None:
    lint(load_plan(_saved(f"plan{suffix}", data)))


def declaration(name: str, data: bytes) -> None:
    found = project.find(Path(ROOT), Path(ROOT), lambda path: data if path.name == name else None)
    guard_settings.read({}, found.guard)


def settings(data: bytes) -> None:
    (config.private_folder() / config.settings_path().name).write_bytes(data)
    found = config.load_settings()[0]
    assess("make deploy", Place(), guard_settings.read(found.guard)[0].rules)
    Fences.read(found.fences, "fences")


def wiring(host: str, data: bytes) -> None:
    """What `init` adds to a host's settings, it must find there."""
    file = registry.setup(host).wiring(Path.cwd())
    file.path.parent.mkdir(exist_ok=True)
    file.path.write_bytes(data)
    file.add()
    assert file.installed().wired
    file.remove()
    assert not file.installed().wired


def envelope(data: bytes) -> None:
    seal = check_seal(data)
    assert seal.status != "valid"  # no key is known here
    if seal.receipt:
        receipt_page(seal.receipt, seal).encode()
        receipt_markdown(seal.receipt, seal)
        print_receipt(Console(file=(shown := io.StringIO()), markup=False, color_system=None), seal.receipt, seal)
        assert "\x1b" not in shown.getvalue()


def statement(data: bytes) -> None:
    """What lies under the envelope's base64, which blind changes would only break."""
    envelope(msgspec.json.encode({"payload": base64.b64encode(data).decode(), "payloadType": PAYLOAD_TYPE}))


def _play(played: Turn) -> None:
    events: list[e.Event] = [e.Prompted("Fix it")]
    for number, step in enumerate(played.steps):
        path = f"{ROOT}/{step.path}"
        edit = e.Edit(path, "write", new=step.content) if step.content else e.Edit(path, "modify", step.old, step.new)
        call = e.Call(str(number), e.Tool.WRITE, "Edit", ROOT, paths=(path,), edits=(edit,))
        if step.command:
            call = e.Call(str(number), e.Tool.SHELL, "Bash", ROOT, step.command)
        events.append(
            e.CallEnded(call, e.Result(e.Status.FAILED if step.exit else e.Status.OK, step.exit, step.output))
        )
    _fold(Timeline(root=ROOT), [*events, e.Answered(played.message)])


def _fold(timeline: Timeline, events: Iterable[e.Event]) -> None:
    for event in map(clean_event, events):
        msgspec.json.decode(msgspec.json.encode(event), type=e.Event)  # as the store will
        if isinstance(event, e.CallEnded):
            apply_and_weigh(timeline, event, ())
        else:
            timeline.apply(event)
        if isinstance(event, e.Answered):
            for finding in judge(timeline, event.text, live=True).findings:
                assert 0 <= finding.span[0] < finding.span[1] <= len(event.text)


def _audit(path: Path) -> None:
    for receipt in turns(path):
        msgspec.json.encode(receipt)


def _text(data: bytes) -> str:
    return data.decode(errors="replace")


def _saved(name: str, data: bytes) -> Path:
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(data)
    return Path(name).absolute()


def _decoded(data: bytes, shape: type[T]) -> T:
    with _as_refusal(msgspec.DecodeError, ValueError, RecursionError):
        return msgspec.json.decode(data, type=shape)


@contextmanager
def _as_refusal(*errors: type[Exception]) -> Iterator[None]:
    try:
        yield
    except errors as error:
        raise SaysoError(str(error)) from error
