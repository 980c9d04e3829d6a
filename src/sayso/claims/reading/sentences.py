"""What the readers of claims are given, and what the reading of a message comes to."""

from enum import Enum

from msgspec import Struct

from sayso.claims.claim import Claim
from sayso.claims.reading.admissions import Admission
from sayso.prose.clauses import Clause
from sayso.prose.tags import Tag

LEADS = frozenset({Tag.SELF, Tag.HAS, Tag.FILLER, Tag.TICK})  # may stand before the agent's own verb
GLUE = frozenset({Tag.IS, Tag.WAS, Tag.HAS, Tag.FILLER, Tag.NOW, Tag.PASS, Tag.TICK})  # joins a subject to its verb
PLACING = frozenset({Tag.IN, Tag.TO, Tag.PREPOSITION, Tag.THAT, Tag.OF})


class Setting(Struct, frozen=True):
    """Where a clause stands."""

    message: str
    sentence: list[Clause]
    place: int
    own: bool  # so far the sentence tells of the agent's doings
    loose: bool  # the grammar of its language is not known
    listed_as: Tag | None = None  # the action of a lead-in such as "Files changed:"
    among_changes: bool = False  # under the plain heading "Changes"
    last: Claim | None = None  # what the clause before claimed

    @property
    def label(self) -> Clause | None:
        return self.sentence[self.place - 1] if self.place and self.sentence[self.place].joint is Tag.LABEL else None

    @property
    def ahead(self) -> list[Clause]:
        return self.sentence[self.place + 1 : self.place + 3]

    def text(self, clause: Clause | None = None) -> str:
        """Of a clause, or of the whole sentence."""
        return self.message[(clause or self.sentence[0]).start : (clause or self.sentence[-1]).end]

    def active(self, clause: Clause, at: int) -> bool:
        """The verb at that place has "I" for its subject, or none."""
        return self.loose or (self.own and all(token.tags & LEADS for token in clause.tokens[:at]))


class Stance(Enum):
    DONE = "done"
    DONE_BUT_FAILING = "done-but-failing"  # and says so
    OPEN = "open"  # a question, a chat, or work that is said to remain


class Reading(Struct):
    claims: list[Claim] = []
    admissions: list[Admission] = []
    stance: Stance = Stance.OPEN
    cut: bool = False
