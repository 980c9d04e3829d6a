"""`sayso plan`."""

import json
import shlex
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click
from rich.text import Text

from sayso.acceptance.plans import OnCheck, run_and_keep, run_only, why_nothing_is_kept, write_envelope
from sayso.checks.fences import CommandLine
from sayso.checks.plans.lint import lint
from sayso.checks.plans.listing import list_plans
from sayso.checks.plans.load import load_plan
from sayso.checks.plans.new import draft_plan
from sayso.checks.plans.schema import plan_schema
from sayso.cli.output import json_option, print_json, warn
from sayso.errors import SaysoError
from sayso.model.text import count
from sayso.report.terminal import console, print_receipt
from sayso.report.wording import one_line

PATH = click.Path(path_type=Path)
EXIT_CODES = {"pass": 0, "fail": 1}
SLOW_SECONDS = 2


@click.group("plan")
def command() -> None:
    """Write, lint and run plans of read-only checks on a service, a deliverable or a database."""


@command.command("run")
@click.argument("plan", type=PATH)
@click.option("--target", default="local", metavar="URL|local", help="Where HTTP checks go.")
@click.option("--allow-commands", is_flag=True, help="Run the commands that the plan lists.")
@click.option("--allow-local-targets", is_flag=True, help="Let HTTP checks reach loopback and private addresses.")
@click.option("--env-var", multiple=True, metavar="NAME", help="Pass this variable on to commands.")
@click.option("--connection-var", multiple=True, metavar="NAME", help="Let checks use the database in this variable.")
@click.option("--key-file", type=PATH, help="Sign with this Ed25519 key.")
@click.option("--out", type=PATH, help="Also write the signed receipt: into this folder, or as this .json file.")
@json_option
def run(
    plan: Path,
    target: str,
    allow_commands: bool,
    allow_local_targets: bool,
    env_var: tuple[str, ...],
    connection_var: tuple[str, ...],
    key_file: Path | None,
    out: Path | None,
    as_json: bool,
) -> None:
    """Run a plan and sign a receipt. Exits 0 if all passed, 1 if a check failed, 2 if refused or incomplete."""
    loaded = load_plan(plan)
    fences = CommandLine(
        allow_commands=allow_commands,
        allow_local_targets=allow_local_targets,
        env_vars=env_var,
        connection_vars=connection_var,
    )
    unkept = "" if out or key_file else why_nothing_is_kept()
    with _progress() as progress:
        if unkept:
            receipt = run_only(loaded, target, fences, progress)
        else:
            receipt = run_and_keep(loaded, target, fences, key_file, progress)
    if as_json:
        print_json(receipt)
        for notice in receipt.notices:
            warn(f"{plan}: {notice.text}")
    else:
        print_receipt(console(), receipt)
    if unkept:
        warn(f"could not keep this receipt: {unkept}")
    if out:
        click.echo(one_line(f"Wrote {write_envelope(receipt, out)}"), err=as_json)
    sys.exit(EXIT_CODES.get(receipt.headline, 2))


@contextmanager
def _progress() -> Iterator[OnCheck]:
    """A spinner on a terminal. In a log, a line for each check that takes a while."""
    if sys.stderr.isatty():
        with console(stderr=True).status("") as spinner:
            yield lambda position, total, check: spinner.update(Text(f"{position}/{total} {one_line(check, 60)}"))
        return
    timer = threading.Timer(0, warn)

    def announce(position: int, total: int, check: str) -> None:
        nonlocal timer
        timer.cancel()
        timer = threading.Timer(SLOW_SECONDS, warn, [one_line(f"still running check {position} of {total}: {check}")])
        timer.start()

    try:
        yield announce
    finally:
        timer.cancel()


@command.command("new")
@click.option("--dir", "folder", type=PATH, default=".", help="The folder to read.")
@click.option("--name", default="", help="The plan's name. The default is the folder's.")
@click.option("--out", type=PATH, help="The file to write. The default is sayso-plan.json in the folder.")
@click.option("--stdout", "to_stdout", is_flag=True, help="Print the plan and write nothing.")
@click.option("--force", is_flag=True, help="Overwrite the file.")
@json_option
def new(folder: Path, name: str, out: Path | None, to_stdout: bool, force: bool, as_json: bool) -> None:
    """Draft a plan that pins what a folder holds now. Nothing is run."""
    place = out or (None if to_stdout else folder / "sayso-plan.json")
    out = out or folder / "sayso-plan.json"
    if not to_stdout and out.suffix.lower() == ".toml":
        raise SaysoError("a draft is written as JSON; give --out a name that ends in .json")
    if not (to_stdout or force) and out.exists():
        raise SaysoError(f"{out} exists; pass --force to overwrite it")
    body, skipped, notes = draft_plan(folder, name, place)
    text = json.dumps(body, indent=2, ensure_ascii=to_stdout) + "\n"
    for entry in skipped:
        warn(f"skipped {entry.name}: {entry.reason}")
    for note in notes:
        warn(note)
    if to_stdout:
        click.echo(text, nl=False)
        return
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_text(text, encoding="utf-8", errors="replace")
    if as_json:
        listed = [each._asdict() for each in skipped]
        print_json({"file": str(out), "checks": len(body["checks"]), "skipped": listed, "notes": notes})
    else:
        click.echo(one_line(f"Wrote {out} with {count(len(body['checks']), 'check')}:"))
        for check in body["checks"]:
            click.echo(f"  {one_line(check['proves'])}")
        click.echo("Read it, then run:")
        click.echo(f"  sayso plan run {one_line(shlex.quote(str(out)))}")


@command.command("list")
@click.option("--plans", "folder", type=PATH, default="plans", show_default=True, help="The folder to list.")
@json_option
def list_(folder: Path, as_json: bool) -> None:
    """List the plans in a folder, and say why any is invalid."""
    plans = list_plans(folder)
    if as_json:
        print_json(plans)
        return
    for plan in plans:
        facts = [plan.name, plan.revision, count(plan.checks, "check"), plan.target_kind]
        facts += ["needs --allow-commands"] if plan.needs_commands else []
        click.echo(one_line(plan.file))
        click.echo("  " + one_line(f"invalid: {plan.invalid}" if plan.invalid else ", ".join(facts)))
    if not plans:
        click.echo(one_line(f"No plan in {folder}; `sayso plan new` drafts one."))


@command.command("lint")
@click.argument("plans", nargs=-1, required=True, type=PATH, metavar="PLAN...")
@json_option
def lint_(plans: tuple[Path, ...], as_json: bool) -> None:
    """Warn where a check asserts less than its `proves` line says. Exits 1 on a warning, 2 on an invalid plan."""
    remarks = {str(path): lint(load_plan(path)) for path in plans}
    if as_json:
        print_json([{"file": file, "warnings": found} for file, found in remarks.items()])
    else:
        for file, found in remarks.items():
            for remark in found:
                where = f"check {remark.check!r}: " if remark.check else ""
                click.echo(one_line(f"{file}: warning: {where}{remark.text}"))
            if not found:
                click.echo(one_line(f"{file}: ok"))
    sys.exit(int(any(remarks.values())))


@command.command("schema")
def schema() -> None:
    """Print the JSON Schema of a plan, for an editor."""
    click.echo(json.dumps(plan_schema(), indent=2))
