"""`hermes sayso cards`."""

import sys
from argparse import ArgumentParser, Namespace
from typing import Any

from sayso.errors import SaysoError
from sayso.model.text import printable

SUMMARY = "Put sayso's new flags on the kanban board, for the agent to review"


def describe(parser: ArgumentParser) -> None:
    cards = parser.add_subparsers(dest="verb", required=True).add_parser("cards", help=SUMMARY, description=SUMMARY)
    cards.add_argument("--assignee", metavar="PROFILE", help="who reviews (default: this profile)")
    how = cards.add_mutually_exclusive_group()
    how.add_argument("--dry-run", action="store_true", help="show the card, and make none")
    how.add_argument("--every", metavar="INTERVAL", help="schedule this as a job with no model, such as 1h")
    cards.add_argument("--deliver", metavar="ROOM", help="with --every: where to announce a card, as for `hermes cron`")


def run(ctx: Any, given: Namespace) -> None:
    """Hermes drops what a command returns, so a failure exits."""
    from sayso.hosts.hermes import board

    assignee = given.assignee or ctx.profile_name
    try:
        if given.every:
            said = board.schedule(given.every, given.deliver, assignee)
        elif given.deliver:
            raise SaysoError("--deliver belongs to a scheduled job; give --every as well")
        else:
            said = deal(assignee, dry_run=given.dry_run) or "No flag needs a card."
    except (SaysoError, OSError) as error:
        print(printable(f"sayso: {error}"), file=sys.stderr)
        raise SystemExit(2) from None
    print(printable(said))


def deal(assignee: str, *, dry_run: bool = False) -> str:
    """One line about the card that was made; nothing if none was. Scheduled jobs call this, so it keeps its name."""
    from sayso.history import cards
    from sayso.hosts.hermes import board
    from sayso.store.store import Store

    with Store.open() as store:
        card = cards.next_card(store, "hermes", board.task_of)
        if card is None:
            return ""
        if dry_run:
            return f"Would make this card for {assignee}:\n\n{card.title}\n\n{card.body}"
        task = board.add(card.title, card.body, card.key, assignee)
        cards.dealt(store, card, task)
    return f"{card.title} (card {task}, for {assignee})"
