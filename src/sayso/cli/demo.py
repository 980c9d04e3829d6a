"""`sayso demo`."""

from pathlib import Path

import click
from rich.console import Console
from rich.text import Text

from sayso.cli.output import json_option, print_json
from sayso.demo.scenes import Scene, play
from sayso.model.findings import State, Verdict
from sayso.report import conclusion, terminal, wording
from sayso.report.page import demo_page, receipt_page
from sayso.report.terminal import heading, marked, say

NEXT = {
    "sayso audit": "judge the sessions that your agents have already had",
    "sayso init": "check every turn from now on",
    "sayso demo --out DIR": "keep these receipts as web pages",
}
_MARGIN = 3
_COLUMN = 19


@click.command("demo")
@click.option("--out", metavar="DIR", type=click.Path(file_okay=False, path_type=Path), help="Keep the pages here.")
@json_option
def command(out: Path | None, as_json: bool) -> None:
    """Watch sayso work on a scratch project.

    The agent is scripted. Its test runs and the verdicts are real. Nothing of yours is read or changed.
    """
    scenes = play()
    if out:
        out.mkdir(parents=True, exist_ok=True)
        for scene in scenes:
            page = receipt_page(scene.receipt, scene.seal, in_demo=True)
            (out / f"{scene.name}.html").write_text(page, encoding="utf-8")
        rows = ((f"{s.name}.html", s.title, s.steps, conclusion.decision(s.receipt, s.seal)) for s in scenes)
        (out / "index.html").write_text(demo_page(rows), encoding="utf-8")
    if as_json:
        for scene in scenes:
            print_json({"scene": scene.name, "seal": scene.seal.status, "receipt": scene.receipt})
        return
    console = terminal.console()
    say(console, "sayso checks what a coding agent says against what it did, and signs a receipt.")
    say(console, Text("This agent is scripted, in a scratch project. The runs and verdicts are real.", "dim"))
    for number, scene in enumerate(scenes, 1):
        heading(console, f"{number}. {scene.title}")
        _print_scene(console, scene)
    if out:
        console.print()
        say(console, wording.one_line(f"The pages start at {out / 'index.html'}"))
    heading(console, "Try next")
    for line, purpose in list(NEXT.items())[: -1 if out else None]:
        say(console, purpose, Text.assemble(" " * _MARGIN, (f"{line:<22}", "cyan")))


def _print_scene(console: Console, scene: Scene) -> None:
    receipt, margin = scene.receipt, " " * _MARGIN

    def outcome(word: str, text: str) -> None:
        say(console, wording.one_line(text), marked(wording.mark(word), _COLUMN, _MARGIN))

    for step in scene.steps:
        say(console, Text(step, "dim"), margin)
    if scene.seal.status != "valid":
        outcome(scene.seal.status, scene.seal.reason)
        return
    if receipt.message:
        say(console, f"“{receipt.message}”", f"{margin}says  ")
    for claim in receipt.flags or [each for each in receipt.claims if each.verdict is Verdict.VERIFIED]:
        outcome(claim.verdict, claim.reason)
    if receipt.sent_back:
        say(console, Text(conclusion.SENT_BACK, "dim"), " " * _COLUMN)
    if receipt.kind == "proof":
        for check in receipt.checks:
            outcome(check.state, f"{check.id}: {check.reason}")
        return
    failed = [check for check in receipt.checks if check.state is not State.PASS]
    for check in failed:
        outcome(check.state, check.reason)
    if receipt.checks and not failed:
        outcome(State.PASS, f"all {len(receipt.checks)} checks")
