import re
from collections.abc import Callable, Mapping

import click
from msgspec.structs import replace

from sayso.cli.output import json_option, print_json, warn
from sayso.model.text import count
from sayso.session import workers
from sayso.store.folders import DAY
from sayso.store.retention import Collected, collect
from sayso.store.store import Store, stores_set_aside

DEFAULT_DAYS = 30
_SECONDS = {"h": 3600, "hour": 3600, "": DAY, "d": DAY, "day": DAY, "w": 7 * DAY, "week": 7 * DAY}
_BYTES = {"b": 1} | {unit + end: 1024**power for power, unit in enumerate("kmg", 1) for end in ("", "b", "ib")}


def _amount(units: Mapping[str, int], examples: str) -> Callable[[str], int]:
    """Reads a number and one of these units."""

    def read(value: str) -> int:
        found = re.fullmatch(r"(\d{1,12}(?:\.\d{1,6})?) *([a-z]*?)(?:(?<=[a-z])s)?", value.strip().lower())
        if not found or found[2] not in units:
            raise click.BadParameter(f"{value!r} is not understood; write it like {examples}")
        return int(float(found[1]) * units[found[2]])

    return read


@click.command("gc")
@click.option(
    "--older-than",
    metavar="AGE",
    type=_amount(_SECONDS, "12h, 30d or 8w"),
    help=f"Drop what is older, such as 12h, 30d or 8w. With neither option: {DEFAULT_DAYS}d.",
)
@click.option(
    "--max-size",
    metavar="SIZE",
    type=_amount(_BYTES, "500MB or 2GB"),
    help="Drop the oldest until the store and the snapshots fit, such as 500MB.",
)
@click.option("--dry-run", is_flag=True, help="Say what would go, and change nothing.")
@json_option
def command(older_than: int | None, max_size: int | None, dry_run: bool, as_json: bool) -> None:
    """Erase the text of old events. Receipts stay, and they and their chains still verify."""
    if older_than is None and max_size is None:
        older_than = DEFAULT_DAYS * DAY
    with Store.open(writer=not dry_run) as store:
        done = collect(store, older_than=older_than, max_bytes=max_size, dry_run=dry_run)
    done = replace(done, sockets=workers.prune(dry_run=dry_run))
    if as_json:
        print_json(done)
    elif parts := _parts(done):
        click.echo(
            f"{'Would drop' if dry_run else 'Dropped'} {', '.join(parts)}: "
            f"{_size(done.bytes_before)} to {'about ' if dry_run else ''}{_size(done.bytes_after)}."
        )
    else:
        click.echo(f"Nothing to drop. The store and the snapshots take {_size(done.bytes_after)}.")
    if max_size is not None and done.bytes_after > max_size:
        warn("that is still over --max-size, because receipts, digests and today's snapshots are never dropped")
    if not dry_run and not done.erased:
        warn("another process is reading the store, so old text may remain in its files; run `sayso gc` again")
    for path in stores_set_aside():
        warn(f"the corrupt store {path} is left as it is; delete it when you no longer need it")


def _parts(done: Collected) -> list[str]:
    texts = f"the text of {count(done.events, 'event')} in {count(done.sessions, 'session')}"
    others = {"unused working folder": len(done.folders), "checkpoint": done.checkpoints, "dead socket": done.sockets}
    return [texts] * bool(done.events) + [count(number, noun) for noun, number in others.items() if number]


def _size(size: int) -> str:
    return f"{size / 2**20:,.1f} MB" if size >= 2**20 else f"{size / 2**10:.0f} KB"
