"""`sayso ledger`: what the guard knows of a session."""

from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import click

from sayso.cli.output import json_option, print_json
from sayso.config import load_settings
from sayso.errors import SaysoError
from sayso.evidence.paths import relative
from sayso.history.finding import latest_session
from sayso.model.text import printable
from sayso.session.guarding.ledger import StoredSession
from sayso.session.guarding.ledger_privacy import reduced
from sayso.store.retention import erase_rested
from sayso.store.store import Store, StoreError

FILES_SHOWN, LABELS_SHOWN = 20, 3


@click.command()
@json_option
@click.option("--audit", is_flag=True, help="Print the audit trail, one JSON object a line.")
@click.option("--output", type=click.IntRange(1, 2**31), metavar="EVENT", help="Print a call's whole output.")
@click.argument("session", required=False)
def command(as_json: bool, audit: bool, output: int | None, session: str | None) -> None:
    """Show what the guard knows of a session: what was inspected, changed and validated.

    SESSION is the start of a session's id. Without it, the one last active in this project is shown, or else the
    one last active anywhere. At a reduced privacy level, this prints no more than a receipt would.
    """
    with closing(Store.open()) as store:
        with suppress(StoreError):  # a store that cannot be written can still be read
            erase_rested(store)
        stored = StoredSession(store, session or latest_session(store, Path.cwd()))
        level = store.privacy(store.session_key(stored.session), load_settings()[0].privacy)
        if output and level != "full":
            raise SaysoError(f"the privacy level of this session is {level}, so no output of its calls is shown")
        if output:
            click.echo(printable(stored.output(output)).removesuffix("\n"))
        elif audit:
            for row in stored.trail():
                print_json(reduced(row, level))
        elif as_json:
            print_json(reduced(stored.state(), level))
        else:
            for label, text in _lines(reduced(stored.state(), level)):
                click.echo(click.style(f"{label:<12}", bold=True) + printable(text).replace("\n", "\\n"))


def _lines(state: dict[str, Any]) -> Iterator[tuple[str, str]]:
    yield "Session", f"{state['session']} ({state['host']}) in {state['project']}"
    if state["request"]:
        yield "Request", state["request"]
    yield "Status", f"{state['status'].replace('_', ' ')}, in the {state['phase']} phase, after {state['calls']} calls"
    if state["mode"]:
        yield "Mode", state["mode"] + (f": {state['last_block']}" if state["last_block"] else "")
    yield "Next", state["next"] + (f" ({'; '.join(state['suggestions'])})" if state["suggestions"] else "")
    for name in ("evidence", "mutations", "validations", "dangerous"):
        count, latest = state[name]["count"], state[name]["latest"][-LABELS_SHOWN:]
        yield name.capitalize(), f"{count}" + (f", latest: {'; '.join(latest)}" if latest else "")
    files = list((dict.fromkeys(state["pending"], "not checked") | state["touched"]).items())
    for number, (path, known) in enumerate(files[-FILES_SHOWN:]):
        yield "" if number else "Touched", f"{known:<12} {relative(path, state['project'])}"
    if len(files) > FILES_SHOWN:
        yield "", f"and {len(files) - FILES_SHOWN} earlier; --json lists them"
    advisories = state["advisories"]
    yield "Guard", f"advisories: {advisories['recorded']} ({advisories['spoken']} spoken); blocks: {state['blocks']}"
