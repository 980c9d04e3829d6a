"""Finds out what is wired and working. It makes no store and no key, and leaves no session behind."""

import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Literal

from msgspec import Struct

from sayso import config
from sayso.checks.fences.settings import Fences
from sayso.config import switch
from sayso.errors import SaysoError
from sayso.guard import settings as guard_settings
from sayso.history.opinion import Reviewer
from sayso.hosts import registry
from sayso.hosts.base import Problem, Setup
from sayso.hosts.wiring import aloud, on_windows, with_payload
from sayso.model.events import Prompted
from sayso.receipts import keys
from sayso.receipts.receipt import timestamp
from sayso.receipts.verify import check_seal
from sayso.session import gaps, workers
from sayso.session.workers import Card
from sayso.store import folders
from sayso.store.store import Store, StoreError, store_path, stores_set_aside
from sayso.version import __version__
from sayso.workspace.git import Repository

HOOK_WAIT = 30
GAP_DAYS = 7
GIT_WAIT = 5.0
LOCK_WAIT = 2.0
ROOM_NEEDED = 1 << 20
CLOCK_SLACK = 60.0
_SESSION = "sayso-doctor"


class Symptom(Struct, frozen=True):
    subject: str  # a host's name, or a part of sayso
    state: Literal["ok", "note", "problem"]  # a note is worth knowing, and nothing is broken
    detail: str
    cure: str = ""


Probe = Callable[[], Iterator[Symptom]]


class Diagnosis(Struct, frozen=True):
    ok: bool
    version: str
    home: str
    wired: tuple[str, ...]
    findings: tuple[Symptom, ...]
    workers: tuple[Card, ...] = ()


def diagnose() -> Diagnosis:
    wired: list[str] = []
    probes: dict[str, Probe] = {name: partial(_host, name, wired) for name in registry.NAMES}
    findings = []
    for subject, probe in (probes | PROBES).items():
        try:
            for symptom in probe():
                findings.append(symptom)
        except (SaysoError, OSError) as error:
            cause, _, cure = str(error).rpartition(". ")  # an error ends with its advice
            findings.append(Symptom(subject, "problem", cause or cure, cause and f"{cure.rstrip('.')}."))
    if not wired:
        findings.insert(0, Symptom("hosts", "problem", "no coding agent is wired", "Run `sayso init`."))
    ok = all(symptom.state != "problem" for symptom in findings)
    return Diagnosis(ok, __version__, str(config.home()), tuple(wired), tuple(findings), tuple(workers.live()))


def _host(name: str, wired: list[str]) -> Iterator[Symptom]:
    setup, home = registry.setup(name), Path.home()
    wiring, rewire = setup.wiring(home), f"Run `sayso init {name}`."
    installed = wiring.installed()
    if not installed.wired:
        if setup.present(home):
            yield Symptom(name, "note", "found here, but not wired", rewire)
        return
    wired.append(name)
    where = f"the plugin at {installed.plugin}" if installed.plugin else wiring.path
    faults = dict.fromkeys(filter(None, (_fault(line, setup) for line in installed.lines)))
    problems = [Problem(f"the hook line in {where} does not work: {fault}", rewire) for fault in faults]
    if installed.missing:
        problems.append(Problem(f"these hooks are missing: {', '.join(installed.missing)}", rewire))
    problems += setup.problems(home)
    yield from (Symptom(name, "problem", problem.cause, problem.cure) for problem in problems)
    if installed.elsewhere and not faults:
        yield Symptom(name, "note", "its hook line is not the one that this copy of sayso writes", rewire)
    if problems:
        return
    wired_in = f"wired in {where}{'; its hook line recorded a test event' if installed.lines else ''}"
    if setup.found(home):
        yield Symptom(name, "ok", wired_in)
    else:
        yield Symptom(name, "note", f"{wired_in}, but the agent itself was not found", "Put its program on PATH.")


def _fault(line: str, setup: Setup) -> str:
    """The line is tried in each way that the host may hand it a payload."""
    if (fault := _fire(line, setup)) or not setup.appends_payload:
        return fault
    how = "pipes into it" if on_windows() else "appends to it as a here-document"
    return _fire(line, setup, appended=True) and f"it loses a payload that the agent {how}"


def _fire(line: str, setup: Setup, *, appended: bool = False) -> str:
    """Why a prompt given to the line did not reach the store; empty if it did. The line itself always exits 0."""
    with tempfile.TemporaryDirectory(prefix="sayso-doctor-") as scratch, _home_at(Path(scratch, "home")):
        project = Path(scratch, "project")
        project.mkdir()
        # Run from inside an agent, the hook would otherwise take that agent's project for its own.
        env = {name: value for name, value in os.environ.items() if not name.endswith("_PROJECT_DIR")}
        payload = setup.sample_payload(_SESSION, project)
        try:
            done = subprocess.run(
                aloud(with_payload(line, payload.decode()) if appended else line),
                input=b"" if appended else payload,
                cwd=project,
                env=env | {"SAYSO_WORKER_IDLE": "0"},
                capture_output=True,
                timeout=HOOK_WAIT,
                check=False,
            )
        except subprocess.TimeoutExpired:
            return f"it did not end within {HOOK_WAIT} seconds"
        except FileNotFoundError:
            return f"its shell, {aloud(line)[0]}, was not found"
        with Store.open(writer=False) as store:
            session = store.find_session(_SESSION)
            if session and any(isinstance(event, Prompted) for event in store.events(session[0])):
                return ""
        lines = done.stderr.decode(errors="replace").strip().splitlines()
        said = [*(line for line in lines if "sayso-hook" not in line), *gaps.recent(1)]  # the fallback is no cause
        return said[-1] if said else "it ran, and recorded nothing"


@contextmanager
def _home_at(folder: Path) -> Iterator[None]:
    before = os.environ.get("SAYSO_HOME")
    os.environ["SAYSO_HOME"] = str(folder)
    try:
        yield
    finally:
        del os.environ["SAYSO_HOME"]
        if before is not None:
            os.environ["SAYSO_HOME"] = before


def _store() -> Iterator[Symptom]:
    path = store_path()
    folder = next(step for step in path.parents if step.exists())
    shut = next((step for step in (folder, path) if step.exists() and not os.access(step, os.W_OK)), None)
    if shut or not folder.is_dir():
        cure = "Make it writable, or set SAYSO_HOME to a folder that is."
        yield Symptom("store", "problem", f"nothing can be recorded: {shut or folder} cannot be written to", cure)
    elif lack := _no_room(folder):
        cure = "Free some disk space, then run `sayso gc`."
        yield Symptom("store", "problem", f"nothing can be recorded in {path.parent}: {lack}", cure)
    elif not path.exists():
        yield Symptom("store", "note", f"nothing has been recorded yet; {path} will be made on first use")
    else:
        with Store.open(writer=False, wait=LOCK_WAIT) as store:
            store.examine()
            counts = store.counts()
        held = f"sessions: {counts.sessions}, receipts: {counts.receipts}, {counts.bytes / 2**20:.1f} MB"
        snapshots = sum(each.size for each in folders.entries("trees"))
        yield Symptom("store", "ok", f"{path} ({held}; snapshots: {snapshots / 2**20:.1f} MB)")
    for corrupt in stores_set_aside():
        yield Symptom(
            "store", "note", f"a corrupt store was set aside as {corrupt}", "Delete it if you do not need it."
        )


def _no_room(folder: Path) -> str:
    """Tried and not looked up, since a quota can run out on a disk that has room."""
    try:
        with tempfile.TemporaryFile(dir=folder) as file:
            file.write(bytes(ROOM_NEEDED))
            file.flush()
    except OSError as error:
        return f"the disk is full or failing ({error.strerror})"
    return ""


def _key() -> Iterator[Symptom]:
    path = keys.machine_key_path()
    if os.environ.get(keys.KEY_VARIABLE) or os.path.lexists(path):
        key = keys.signing_key()
        yield Symptom("key", "ok", f"{key.keyid[:16]} in {key.source}: {key.custody}")
    else:
        yield Symptom("key", "note", f"there is none yet; {path} will be made on first use")
    with suppress(StoreError), Store.open(writer=False) as store:
        if any(check_seal(stored.envelope).status == "needs-key" for stored in store.receipts(limit=20)):
            cure = f"Restore {path} from a backup, or give its public half to `sayso key trust`."
            yield Symptom("key", "note", "the key that signed recent receipts is missing, so they cannot verify", cure)


def _settings() -> Iterator[Symptom]:
    settings, warnings = config.load_settings()
    warnings += guard_settings.read(settings.guard)[1] + Fences.read(settings.fences, "fences")[1]
    warnings += config.read_table(Reviewer, settings.review, "review")[1]
    for warning in warnings:
        yield Symptom("settings", "problem", warning, "Correct the file.")
    if not warnings:
        path = config.settings_path()
        yield (
            Symptom("settings", "ok", str(path))
            if path.exists()
            else Symptom("settings", "note", f"the defaults apply, as there is no {path}")
        )


def _git() -> Iterator[Symptom]:
    if git := shutil.which("git"):
        repository = None
        with suppress(FileNotFoundError):  # the working folder is gone
            repository = Repository.find(Path.cwd(), GIT_WAIT)
        if repository:
            yield Symptom("git", "ok", f"{git} reads {repository.root}")
        else:
            yield Symptom("git", "note", f"{git} finds no repository here, so edits made in the shell would go unseen")
    else:
        yield Symptom("git", "problem", "git is not on PATH, so edits made in the shell go unseen", "Install git.")


def _clock() -> Iterator[Symptom]:
    with suppress(StoreError), Store.open(writer=False) as store:
        if (latest := store.latest_time()) > time.time() + CLOCK_SLACK:
            detail = f"the clock was set back: the record goes up to {timestamp(latest)}"
            yield Symptom(
                "clock", "note", detail, "Set it right. Verdicts go by the order of events, not by their times."
            )


def _workers() -> Iterator[Symptom]:
    for card in workers.live():
        yield Symptom("worker", "ok", f"process {card.pid} serves {card.host} session {card.session[:8]}")


def _pauses() -> Iterator[Symptom]:
    for place in switch.paused():
        yield Symptom("pause", "note", f"paused: {place}", "Run `sayso resume` to switch sayso on again.")


def _gaps() -> Iterator[Symptom]:
    """A gap is in the past, and nothing that the user does now can close it, so it is only a note."""
    found, looked = gaps.recent(), False
    with suppress(StoreError), Store.open(writer=False) as store:  # the store's own probe reports its failure
        for gap in store.recent_gaps():
            if not gap.at or gap.at > time.time() - GAP_DAYS * 86400:
                found.append(f"{gap.host} session {gap.session[:8]}: {gap.reason}")
        looked = store_path().exists()
    for text in dict.fromkeys(found):
        yield Symptom("gaps", "note", text)
    if looked and not found:
        yield Symptom("gaps", "ok", "none lately")


PROBES: dict[str, Probe] = {
    "store": _store,
    "key": _key,
    "settings": _settings,
    "git": _git,
    "clock": _clock,
    "worker": _workers,
    "pause": _pauses,
    "gaps": _gaps,
}
