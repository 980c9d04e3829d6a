"""`sayso review` at a terminal: one flag at a time."""

from collections.abc import Iterable
from pathlib import Path

import click

from sayso import config
from sayso.cli.output import print_json, warn
from sayso.errors import SaysoError
from sayso.history import review
from sayso.history.review import Flag
from sayso.model.text import count
from sayso.report.reviews import print_flag
from sayso.report.terminal import console, print_receipt
from sayso.report.wording import one_line
from sayso.store.store import Ruling, Store

_RULINGS: dict[str, Ruling] = {"r": "verifier-right", "f": "false-flag", "u": "undecided"}
_OTHERS = ("m", "s", "q")
_QUESTION = "Was the flag right? [r]ight, [f]alse flag, [u]ndecided, [m]ore, [s]kip, [q]uit"
_AS_SHOWN = "The evidence is as the flag says."


def walk(store: Store, flags: Iterable[Flag]) -> bool:
    """Each ruling is stored as it is made, so leaving loses none. False if there was no flag to show."""
    shown = ruled = 0
    try:
        for flag in flags:
            shown += 1
            key = _choose(store, flag)
            if key == "q":
                break
            if key in _RULINGS:
                _rule(store, flag, _RULINGS[key])
                ruled += 1
                if key == "f" and click.confirm("Save it as a scenario, to replay or to report?"):
                    _try_saving(store, flag)
            click.echo()
    except click.Abort:
        click.echo()
    if shown:
        click.echo(f"Recorded {count(ruled, 'ruling')}. `sayso stats` shows how often the flags were right.")
    return bool(shown)


def save_scenario(store: Store, flag: Flag, out: Path | None, *, as_json: bool = False) -> None:
    from sayso.history import scenarios  # loads the judge, which ruling does without

    scenario = scenarios.freeze(store, flag)
    still_flagged = not all(each.passed for each in scenarios.replay(scenario))
    out = out or config.private_folder("scenarios") / f"{scenario.id}.json"
    scenarios.save(scenario, out)
    if as_json:
        print_json({"file": str(out), "events": len(scenario.events), "passed": not still_flagged})
        return
    click.echo(one_line(f"Saved {count(len(scenario.events), 'event')} to {out}"))
    if still_flagged:
        click.echo("`sayso review --replay` on it fails until the rules stop raising this flag.")
    else:
        click.echo("It already passes: replayed under today's rules, the claim is not flagged.")
    click.echo("Secrets are redacted, but it holds prompts, code and output. Read it before you share it.")


def _choose(store: Store, flag: Flag) -> str:
    screen = console()
    print_flag(screen, flag.receipt, flag.number, review.rulings_on(store, flag))
    while True:
        key: str = click.prompt(_QUESTION).strip().lower()[:1]
        if key == "m":
            print_receipt(screen, flag.receipt)
        elif key in (*_RULINGS, *_OTHERS):
            return key


def _rule(store: Store, flag: Flag, ruling: Ruling) -> None:
    while True:
        why = click.prompt("Why", default=_AS_SHOWN if ruling == "verifier-right" else None)
        try:
            review.record(store, flag, ruling, why)
        except review.BadRuling as error:
            warn(str(error))
        else:
            return


def _try_saving(store: Store, flag: Flag) -> None:
    try:
        save_scenario(store, flag, None)
    except SaysoError as error:
        warn(str(error))
