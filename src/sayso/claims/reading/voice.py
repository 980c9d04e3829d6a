"""Whose deed a clause tells of."""

from msgspec import Struct

from sayso.claims.reading.clauses import Clause
from sayso.claims.words.tags import Tag

LEADS = frozenset({Tag.SELF, Tag.HAS, Tag.FILLER, Tag.TICK})  # may stand before the agent's own verb
GLUE = frozenset({Tag.IS, Tag.WAS, Tag.HAS, Tag.FILLER, Tag.NOW, Tag.PASS, Tag.TICK})  # joins a subject to its verb
PLACING = frozenset({Tag.IN, Tag.TO, Tag.PREPOSITION, Tag.THAT, Tag.OF})


class Voice(Struct, frozen=True):
    own: bool  # so far the sentence tells of the agent's doings
    loose: bool

    def active(self, clause: Clause, at: int) -> bool:
        """The verb at that place has "I" for its subject, or none."""
        return self.loose or (self.own and all(token.tags & LEADS for token in clause.tokens[:at]))
