"""The turns that an overview page holds, and the lists of them to which its totals and bars lead."""

from collections.abc import Collection
from typing import NamedTuple

from sayso.model.findings import Finding, Verdict, Work
from sayso.receipts.receipt import Receipt
from sayso.report.totals import Overview, ended_a_change, groups_of
from sayso.report.wording import worst_first

_TITLES = {
    "flagged": "Flagged turns",
    "done-untested": "Turns that called untested work done",
    Work.UNTESTED: "Turns that left the work untested",
    Work.FAILING: "Turns that left the work failing",
} | {verdict: f"Turns with a claim that is {verdict}" for verdict in Verdict if verdict.is_flag}


class Row(NamedTuple):
    receipt: Receipt
    anchor: str
    claim: Finding | None  # the flag for which it is listed; None where it is listed for its work


class Listing(NamedTuple):
    anchor: str
    title: str
    rows: list[Row]


class TurnIndex:
    """A page asks for each list as it writes the link, and writes all the lists at its end."""

    def __init__(self, totals: Overview) -> None:
        self._flagged, self.loose = totals.listed()
        self.turns = {id(each): each for each in (*self._flagged, *self.loose)}
        self._anchors = {key: f"turn-{number}" for number, key in enumerate(self.turns, 1)}
        self._groups = {key: groups_of(each) for key, each in self.turns.items()}
        self.listings: list[Listing] = []

    def anchor(self, receipt: Receipt) -> str:
        """Empty for a turn that the page does not hold."""
        return self._anchors.get(id(receipt), "")

    def rows(self, what: str, group: str = "", keys: Collection[str] = ()) -> list[Row]:
        """`what` is "flagged", "done-untested", a verdict or a `work`. With a group, only the turns of those keys."""
        rows = []
        for receipt in self.loose if what in ("done-untested", *Work) else self._flagged:
            if group not in ("", "kind") and self._groups[id(receipt)][group] not in keys:
                continue
            flags = (each for each in worst_first(receipt.flags) if group != "kind" or each.kind in keys)
            claim = next((each for each in flags if what in ("flagged", each.verdict)), None)
            done_untested = what == "done-untested" and receipt.work is Work.UNTESTED and receipt.says_done
            if claim or (ended_a_change(receipt) and (what == receipt.work or done_untested)):
                rows.append(Row(receipt, self.anchor(receipt), claim))
        return rows

    def link(self, what: str, group: str = "", keys: Collection[str] = (), name: str = "") -> str:
        """The anchor of a list of those turns; empty if there is none."""
        rows = self.rows(what, group, keys) if what in _TITLES else []
        if not rows:
            return ""
        title = ": ".join(filter(None, (_TITLES[what], name)))
        known = next((each for each in self.listings if each.title == title and each.rows == rows), None)
        if known is None:
            self.listings.append(known := Listing(f"list-{len(self.listings) + 1}", title, rows))
        return known.anchor
