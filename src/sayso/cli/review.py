"""`sayso review`."""

import itertools
import sys
from pathlib import Path
from typing import Any, get_args

import click

from sayso.cli.output import json_option, print_json, warn
from sayso.cli.review_walk import save_scenario, walk
from sayso.errors import SaysoError
from sayso.history import review
from sayso.history.review import Flag
from sayso.model.text import count, printable
from sayso.report import grounds, wording
from sayso.report.reviews import print_flag, print_review
from sayso.report.terminal import console, marked, say
from sayso.report.wording import one_line
from sayso.store.store import Ruling, Store

RULINGS = click.Choice(get_args(Ruling), case_sensitive=False)
LISTED, ASKED = 20, 3
# Each way to use the verb, and what else it takes. With none of them, it walks or lists.
_TAKES = {
    "record": {"why", "by", "rule", "opinion"},
    "save": {"out"},
    "replay": set(),
    "ask": {"ID", "limit", "dry-run"},
    "list": {"ID", "limit"},
}


@click.command("review")
@click.argument("name", required=False, metavar="[ID]")
@click.option("--list", "only_list", is_flag=True, help="List the flags that await a ruling, and ask nothing.")
@click.option("--limit", type=click.IntRange(1, 10**9), metavar="N", help=f"Default: {LISTED} listed, {ASKED} asked.")
@click.option("--record", type=(str, int, RULINGS), metavar="RECEIPT CLAIM RULING", help="Record one ruling.")
@click.option("--why", help="Its reason, which is required.")
@click.option("--by", metavar="NAME", help="Who ruled.")
@click.option("--rule", help="For a false flag, what sayso should have noticed.")
@click.option("--opinion", is_flag=True, help="The ruling is a model's, not a person's.")
@click.option("--save", type=(str, int), metavar="RECEIPT CLAIM", help="Save a false flag as a scenario.")
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), metavar="FILE", help="Where to save it.")
@click.option(
    "--replay", type=click.Path(readable=False, path_type=Path), help="Judge a scenario, or a folder of them."
)
@click.option("--ask", is_flag=True, help="Get a second opinion from the model that you have pinned.")
@click.option("--dry-run", is_flag=True, help="Print what --ask would send, and send nothing.")
@json_option
def command(name: str | None, only_list: bool, as_json: bool, **options: Any) -> None:
    """Rule on flagged claims. A ruling is kept beside the receipt, and `sayso stats` totals them.

    In a terminal this walks through the flags that await a ruling, newest first; elsewhere it lists them. With the ID
    of a receipt or a session, it takes that receipt's flags, ruled on or not.

    CLAIM is the claim's place among all of the receipt's `claims`, counted from 1. RULING is verifier-right, false-flag
    or undecided.

    Exit codes: 0 done, 1 a replayed scenario failed, 2 could not tell or refused.
    """
    way = _way({"ID": name, "list": only_list, **options})
    if way == "replay":
        sys.exit(_replay(options["replay"], as_json))
    with Store.open(writer=False) as store:
        if way == "record":
            _record(store, options, as_json)
        elif way == "save":
            save_scenario(store, review.find_flag(store, *options["save"]), options["out"], as_json=as_json)
        elif way == "ask":
            sys.exit(_ask(store, name, options["limit"] or ASKED, options["dry_run"], as_json))
        elif only_list or as_json or not (sys.stdin.isatty() and sys.stdout.isatty()):
            _list(store, name, options["limit"], as_json)
        elif not walk(store, itertools.islice(review.unruled(store, name), options["limit"])):
            click.echo(_none_waits(name))


def _way(options: dict[str, Any]) -> str:
    given = {name.replace("_", "-") for name, value in options.items() if value}
    way = next((each for each in _TAKES if each in given), "list")
    if stray := sorted(given - {way} - _TAKES[way]):
        shown = stray[0] if stray[0] == "ID" else f"--{stray[0]}"
        if way in given:
            raise click.UsageError(f"{shown} does not go with --{way}.")
        raise click.UsageError(f"{shown} needs --{next(each for each in _TAKES if stray[0] in _TAKES[each])}.")
    return way


def _none_waits(name: str | None) -> str:
    return "That receipt has no flagged claim." if name else "No flag awaits a ruling."


def _entry(store: Store, flag: Flag) -> dict[str, Any]:
    claim, receipt = flag.claim, flag.receipt
    reviews = {each.opinion: each for each in review.rulings_on(store, flag)}
    return {
        "receipt": receipt.id,
        "claim": flag.number,
        **{name: getattr(receipt, name) for name in ("ended", "host", "session", "project")},
        **{name: getattr(claim, name) for name in ("text", "kind", "verdict", "reason")},
        "excerpts": grounds.cited(receipt, claim),
        **{
            name: (each := reviews.get(opinion))
            and {key: getattr(each, key) for key in ("ruling", "why", "by", "rule")}
            for name, opinion in (("review", False), ("opinion", True))
        },
    }


def _list(store: Store, name: str | None, limit: int | None, as_json: bool) -> None:
    waiting = review.unruled(store, name)
    if as_json:
        print_json([_entry(store, flag) for flag in itertools.islice(waiting, limit)])
        return
    flags, screen = list(itertools.islice(waiting, limit or LISTED)), console()
    for flag in flags:
        print_flag(screen, flag.receipt, flag.number, review.rulings_on(store, flag))
        screen.print()
    if next(waiting, None):
        click.echo(f"These are the newest {len(flags):,}. Raise --limit for more.")
    how = f"sayso review --record RECEIPT CLAIM {'|'.join(get_args(Ruling))} --why REASON"
    click.echo(f"To rule on one: {how}" if flags else _none_waits(name))


def _record(store: Store, options: dict[str, Any], as_json: bool) -> None:
    receipt, number, ruling = options["record"]
    flag = review.find_flag(store, receipt, number)
    why, by, rule = (options[name] or "" for name in ("why", "by", "rule"))
    review.record(store, flag, ruling, why, by=by, opinion=options["opinion"], rule=rule)
    if as_json:
        print_json(_entry(store, flag))
        return
    kind = ", as a model's opinion" if options["opinion"] else ""
    click.echo(f"Recorded {ruling} for claim {flag.number} of receipt {flag.receipt.id[:8]}{kind}.")


def _ask(store: Store, name: str | None, limit: int, dry_run: bool, as_json: bool) -> int:
    from sayso.history import opinion  # loads the judge, which listing and ruling do without

    reviewer, screen = opinion.pinned(), console()
    done: list[dict[str, Any]] = []
    passed_over = 0
    try:
        for flag in review.unruled(store, name, opinion=True):
            try:
                text = opinion.question(store, flag)
            except SaysoError as refusal:
                if not passed_over:
                    warn(str(refusal))
                passed_over += 1
                continue
            if dry_run:
                done.append({"receipt": flag.receipt.id, "claim": flag.number, "question": text})
                if not as_json:
                    click.echo(printable(f"{opinion.INSTRUCTIONS}\n\n{text}\n"))
            else:
                given = opinion.ask(store, flag, reviewer, text)
                done.append(_entry(store, flag))
                if not as_json:
                    print_flag(screen, flag.receipt, flag.number, ())
                    print_review(screen, given)
                    screen.print()
            if len(done) == limit:
                break
    finally:
        if as_json:
            print_json(done)
    if passed_over > 1:
        warn(f"{count(passed_over, 'flag')} had to be passed over")
    if not as_json and (done or not passed_over):
        ending = "Nothing was sent." if dry_run else "An opinion changes no verdict, and `sayso stats` counts it apart."
        click.echo(ending if done else _none_waits(name) if name else "No flag awaits an opinion.")
    return 2 if passed_over and not done else 0


def _replay(path: Path, as_json: bool) -> int:
    from sayso.history import scenarios

    files = sorted(path.rglob("*.json")) if path.is_dir() else [path]
    if not files:
        raise SaysoError(f"no scenario is in {path}; `sayso review --save` writes one")
    code, screen, results = 0, console(), []
    for file in files:
        try:
            outcomes = scenarios.replay(scenarios.load(file))
        except SaysoError as error:
            warn(str(error))
            code = 2
            continue
        results.append({"file": str(file), "passed": all(each.passed for each in outcomes), "claims": outcomes})
        code = max(code, int(not results[-1]["passed"]))
        for each in () if as_json else outcomes:
            lead = marked(wording.mark("pass" if each.passed else "fail"), width=8, indent=0)
            say(screen, one_line(f"{file}: “{one_line(each.quote, 200)}” is {each.verdict}"), lead)
            if not each.passed:
                say(screen, one_line(f"{each.reason} (expected {' or '.join(each.expected)})"), " " * 8)
    if as_json:
        print_json(results)
    return code
