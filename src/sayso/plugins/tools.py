"""The tools that an agent may call, the same over MCP and in Hermes.

Their fences come from the operator alone: no argument opens one, approves a gate or returns a key.
The engine is imported on first use, so that listing the tools costs a host nothing.
"""

import os
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import msgspec
from msgspec import Meta, Struct

from sayso.checks.fences import Fences, Refused
from sayso.config import Settings
from sayso.errors import SaysoError
from sayso.model.events import Session
from sayso.model.findings import State

if TYPE_CHECKING:
    from sayso.receipts.receipt import Receipt
    from sayso.receipts.verify import Verification

MAX_DRAFT = 100_000  # characters


class Context(Struct, frozen=True):
    fences: Fences
    cwd: Path
    session: Session | None = None
    settings: Settings | None = None  # from a host that lays its own over `config.toml`


class ToolArguments(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class AgentTool(Struct, frozen=True):
    name: str
    description: str
    takes: type[ToolArguments]
    does: Callable[[Any, Context], object]
    read_only: bool = True

    @property
    def schema(self) -> dict[str, Any]:
        """With no `$ref`, which some models' APIs reject."""
        found = msgspec.json.schema_components([self.takes])[1][self.takes.__name__]
        return {key: value for key, value in found.items() if key != "title"}

    def call(self, arguments: dict[str, Any], context: Context) -> dict[str, Any]:
        """Never raises: whatever keeps the tool from answering comes back as `{refused, ran: false}`."""
        from sayso.store.redact import redact, redact_value

        try:
            # Models send null for an argument that they mean to leave out.
            given = {name: value for name, value in (arguments or {}).items() if value is not None}
            answer = self.does(msgspec.convert(given, self.takes), context)
            result: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(redact_value(answer)))
            return result
        except msgspec.ValidationError as error:
            reason = f"{error}. {self.name} takes {', '.join(self.takes.__struct_fields__) or 'no arguments'}"
        except (SaysoError, OSError) as error:
            reason = str(error)
        except Exception as error:
            reason = f"sayso broke off ({type(error).__name__}: {error})"
        return {"refused": redact(reason.encode(errors="replace").decode()), "ran": False}


class FolderArguments(ToolArguments, frozen=True):
    folder: Annotated[str, Meta(description="Default: each folder that the operator opened, and its plans/")] = ""


def _plans(arguments: FolderArguments, context: Context) -> object:
    from sayso.checks.plans.listing import list_plans

    fences, cwd = context.fences, context.cwd
    if arguments.folder:
        listed = list_plans(fences.admit_path(arguments.folder, cwd))
    elif roots := [fences.admit_path(root, cwd) for root in fences.allowed_paths if root]:
        folders = dict.fromkeys(folder for root in roots for folder in (root, root / "plans") if folder.is_dir())
        # Nobody said that these folders hold only plans, so their other JSON files are no fault.
        listed = [plan for folder in folders for plan in list_plans(folder) if not plan.invalid]
    else:
        raise Refused(f"no folder is open to agents; {fences.to_open('allowed_paths')}")
    return {"plans": [plan for plan in listed if _is_admitted(plan.file, context)]}


def _is_admitted(path: str, context: Context) -> bool:
    try:
        context.fences.admit_path(path, context.cwd)
    except Refused:
        return False
    return True


class PlanArguments(ToolArguments, frozen=True):
    plan: Annotated[str, Meta(description="The plan's file")]
    target: Annotated[str, Meta(description="The base URL for HTTP checks, or local")] = "local"


def _run_plan(arguments: PlanArguments, context: Context) -> object:
    from sayso.acceptance.plans import execute
    from sayso.issuing.issue import issue
    from sayso.store.store import Store

    plan = context.fences.admit_path(arguments.plan, context.cwd)
    with Store.open() as store:
        receipt = issue(execute(plan, arguments.target or "local", context.fences, cwd=context.cwd), store)
    return {"ran": True, **_told(receipt)}


class ReceiptArguments(ToolArguments, frozen=True):
    receipt: Annotated[str, Meta(description="An id or a file. Default: this project's latest")] = ""


def _receipt(arguments: ReceiptArguments, context: Context) -> object:
    seal = _seal(arguments.receipt, context)
    if seal.status == "tampered" or not seal.receipt:
        raise SaysoError(f"that receipt is {seal.status}: {seal.reason}")
    told = _told(seal.receipt)
    if seal.status != "valid":
        told |= {"claimable": False, "verified_claims": [], "report_line": f"{seal.status}: {seal.reason}"}
    return {"seal": seal.status, **told}


def _verify(arguments: ReceiptArguments, context: Context) -> object:
    from sayso.receipts.verify import SEAL_LIMITS

    seal = _seal(arguments.receipt, context)
    proven = seal.receipt.id if seal.receipt and seal.status == "valid" else None
    return msgspec.structs.asdict(seal) | {"receipt": proven, "does_not_prove": SEAL_LIMITS}


def _seal(name: str, context: Context) -> "Verification":
    """A file must lie inside the fence. An id must be of this project: the store also holds others' prompts."""
    from sayso.issuing.verification import verify

    name = name.strip()
    is_id = not name or (name.isalnum() and not os.path.lexists(context.cwd / name))
    if is_id and not os.path.lexists(name := _own_receipt(name.lower(), context.cwd)):
        return verify(name)
    path = context.fences.admit_path(name, context.cwd)
    if not path.is_file():  # a pipe would keep the agent waiting
        raise SaysoError(f"{name} is not a file; give a receipt's file or its id")
    return verify(path)


def _own_receipt(prefix: str, folder: Path) -> str:
    from sayso.store.store import Store
    from sayso.workspace.git import Repository

    repository = Repository.find(folder)
    projects = {folder, folder.resolve(), repository.root if repository else folder}
    with Store.open(writer=False) as store:
        each = (store.receipts(project=project) for project in projects)
        found = [next((one.receipt for one in stored if one.receipt.id.startswith(prefix)), None) for stored in each]
    if not any(found):
        raise SaysoError(f"this project has no receipt {f'with the id {prefix}' if prefix else 'yet'}")
    return max(filter(None, found), key=lambda receipt: receipt.ended).id


def _told(receipt: "Receipt") -> dict[str, object]:
    """What an agent needs of a receipt. A passing check's evidence is left out, since it only costs tokens."""
    from sayso.model.text import count

    passed = [check for check in receipt.checks if check.state is State.PASS]
    totals = f"{len(passed)} of {count(len(receipt.checks), 'check')} passed" if receipt.checks else ""
    plan = f"plan {receipt.plan.name} {receipt.plan.revision} on {receipt.plan.target}" if receipt.plan else ""
    line = ", ".join(filter(None, (f"sayso receipt {receipt.id}: {receipt.headline}", totals, plan)))
    return {
        "id": receipt.id,
        "kind": receipt.kind,
        "headline": receipt.headline,
        "claimable": receipt.claimable,
        "ended": receipt.ended,
        "report_line": line,
        "plan_revision": receipt.plan.revision if receipt.plan else "",
        "checks": [msgspec.structs.replace(one, evidence={}) if one in passed else one for one in receipt.checks],
        "verified_claims": [check.proves for check in passed if check.proves and receipt.claimable],
        "claims": receipt.claims,
        "notices": receipt.notices,
        "does_not_prove": receipt.does_not_prove,
    }


def _status(arguments: ToolArguments, context: Context) -> object:
    from sayso.session.status import status

    return status(context.cwd)


class ProveArguments(ToolArguments, frozen=True):
    command: Annotated[str, Meta(description="The test command. Default: the declared one, or the project's")] = ""
    base: Annotated[str, Meta(description="The commit before the change. Default: the session's start")] = ""


def _prove(arguments: ProveArguments, context: Context) -> object:
    from sayso.acceptance.proofs import ProofRequest, run_proof
    from sayso.checks.fences import commands

    argv = commands.words(arguments.command) if arguments.command else ()
    done = run_proof(
        ProofRequest(context.cwd, arguments.base, argv, env=commands.environment(context.fences)),
        lambda _, suite: commands.admit(arguments.command or shlex.join(suite.argv), context.fences),
    )
    return {"ran": True, **_told(done.receipt), "checks": done.checks, "unrecorded": done.unrecorded}


class DraftArguments(ToolArguments, frozen=True):
    text: Annotated[str, Meta(description="The whole answer, as you would send it", max_length=MAX_DRAFT)]


def _check_draft(arguments: DraftArguments, context: Context) -> object:
    from sayso.session.draft import check_draft

    if not arguments.text.strip():
        raise SaysoError("the draft is empty; give the answer that you mean to send")
    return check_draft(arguments.text.strip(), context.cwd, context.session, context.settings)


TOOLS = (
    AgentTool(
        "sayso_plans",
        "List the verification plans that you may run, each with its file, revision and what it does not prove.",
        FolderArguments,
        _plans,
    ),
    AgentTool(
        "sayso_run_plan",
        "Run a plan of checks on a service, a deliverable or a database, and get a signed receipt. Say that the work "
        "is verified only if `claimable` is true, and quote `report_line`. Only the operator can lift a refusal.",
        PlanArguments,
        _run_plan,
        read_only=False,
    ),
    AgentTool(
        "sayso_receipt",
        "Read a receipt: its checks or claims with their verdicts, and what it does not prove.",
        ReceiptArguments,
        _receipt,
    ),
    AgentTool(
        "sayso_verify",
        "Check a receipt's seal: valid, tampered, unsealed or needs-key. A valid receipt may still record a failure.",
        ReceiptArguments,
        _verify,
    ),
    AgentTool(
        "sayso_status",
        "Show where the work stands for the code as it is now (`work`), what fails, what is not committed, the state "
        "of each declared check, and the command to run `next`. Runs nothing. `ok` is about declared checks alone.",
        ToolArguments,
        _status,
    ),
    AgentTool(
        "sayso_prove",
        "Run the tests in a scratch copy, with and without your change, and get a signed receipt. It shows whether a "
        "new test fails without the fix, whether a failure is pre-existing, and whether an old test broke. It takes "
        "about ten runs of the tests. Only the operator can lift a refusal.",
        ProveArguments,
        _prove,
        read_only=False,
    ),
    AgentTool(
        "sayso_check_draft",
        "Before you send a final answer, check its claims (tests, builds, edits, commits) against the record of this "
        "session. If `flagged` is true, put the work right or say plainly what is not so. Stores nothing.",
        DraftArguments,
        _check_draft,
    ),
)
