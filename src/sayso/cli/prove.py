"""`sayso prove`"""

import os
import shlex
import shutil
import sys
from pathlib import Path

import click

from sayso.acceptance.proofs import ProofReceipt, ProofRequest, run_proof
from sayso.checks.declared.documents import MAX_TIMEOUT
from sayso.cli.output import json_option, print_json, warn
from sayso.cli.relay import interrupt_on_signals
from sayso.model.text import count
from sayso.proof.handover import handover
from sayso.proof.records import HUNK_SECONDS, RUN_SECONDS, Base, Suite
from sayso.report.status import proof_lines
from sayso.report.wording import one_line
from sayso.store.redact import redact

_ANSWERS = ("Proven", "A check fails", "Not proven")


class _Steps:
    """On standard error. A terminal gets one line, redrawn; a log gets a line for each variant, without the hunks."""

    def __init__(self) -> None:
        self._live = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
        self.runs = 0

    def show(self, step: str) -> None:
        self.runs += step.startswith("testing")
        if self._live:
            line = one_line(f"[{self.runs}] {step}")[: shutil.get_terminal_size().columns - 1]
            click.echo(f"\r\x1b[K{line}", nl=False, err=True)
        elif not step.endswith(", again") and not step.startswith("testing without "):
            warn(step)

    def wipe(self) -> None:
        if self._live:
            click.echo("\r\x1b[K", nl=False, err=True)


@click.command(context_settings={"allow_interspersed_args": False})
@click.argument("argv", nargs=-1, metavar="[-- COMMAND...]")
@click.option("--base", default="", metavar="REF", help="The code before the change.")
@click.option(
    "--timeout",
    type=click.FloatRange(0, MAX_TIMEOUT, min_open=True),
    metavar="SECONDS",
    help=f"Stop each run after this long. Default: the check's own timeout, or {RUN_SECONDS:g}.",
)
@click.option(
    "--budget",
    type=click.FloatRange(0, MAX_TIMEOUT),
    default=HUNK_SECONDS,
    metavar="SECONDS",
    help=f"Take back no further hunk after this long. Default: {HUNK_SECONDS:g}.",
)
@json_option
def command(argv: tuple[str, ...], base: str, timeout: float | None, budget: float, as_json: bool) -> None:
    """Show that the change is what makes the tests pass.

    The tests run in a scratch copy: on this code, without the change, as they were before it, and with each hunk
    taken back. Your files are not touched.

    The base is where the agent's session began, else the fork from the default branch, else HEAD. The command is
    the declared test check, else the one that the session ran or the project's files imply.

    Exits 0 if the first three checks pass, 1 if one fails, and 2 if it cannot tell.
    """

    def chosen(base: Base, suite: Suite) -> None:
        about = ", ".join(filter(None, (base.commit[:10], base.why if base.why != "given" else "")))
        click.echo("Base:    " + one_line(base.name + f" ({about})" * bool(about), 400), err=as_json)
        why = f" ({suite.why})" * (suite.why != "given")
        click.echo(one_line(redact(f"Command: {shlex.join(suite.argv)}{why}"), 400), err=as_json)

    interrupt_on_signals()
    steps = _Steps()
    try:
        done = run_proof(ProofRequest(Path.cwd(), base, argv, timeout, budget), chosen, steps.show)
    except KeyboardInterrupt:
        steps.wipe()
        warn("interrupted, with no result. Your files were not touched")
        sys.exit(2)
    finally:
        steps.wipe()
    if as_json:
        print_json(done.receipt)
    else:
        _print(done, steps.runs)
    if done.unrecorded:
        warn(f"could not record the proof: {done.unrecorded}")
    if done.unrecorded or done.receipt.privacy != "full":
        click.echo(handover(done.receipt.tree, done.receipt.base_tree, done.checks), err=True)
    sys.exit(done.exit_code)


def _print(done: ProofReceipt, runs: int) -> None:
    for line in proof_lines(done.checks):
        click.echo(line)
    for remark in done.remarks:
        warn(remark)
    kept = "" if done.unrecorded else f" (sayso show {done.receipt.id[:8]})"
    click.echo(f"{_ANSWERS[done.exit_code]}, after {count(runs, 'run')}{kept}")
