"""Headings and lead-ins: whether what stands under one is a report, and of what."""

from msgspec import Struct

from sayso.claims.reading.deeds import ACTIONS
from sayso.claims.reading.outcomes import Says, outcome_of
from sayso.claims.reading.subjects import Subject, subject_of
from sayso.prose.clauses import Clause
from sayso.prose.tags import Language, Tag

_REPORTS = frozenset({*ACTIONS, Tag.DONE, Tag.COMMITTED, Tag.PUSHED, Tag.MERGED})
_BRIEF = 12  # words


class Lead(Struct, frozen=True):
    """What a heading or a lead-in makes of the passages under it."""

    aside: bool = False
    topic: Subject | None = None
    says: Says | None = None
    action: Tag | None = None
    changes: bool = False  # it is the plain heading "Changes"


def lead_of(sentence: list[Clause], language: Language, heading: bool = False) -> Lead:
    return _LeadIn(sentence, language, heading).read()


class _LeadIn:
    def __init__(self, sentence: list[Clause], language: Language, heading: bool) -> None:
        self.sentence, self.language, self.heading = sentence, language, heading
        self.last = next((clause for clause in reversed(sentence) if not clause.bracketed), sentence[-1])
        self.tags = frozenset().union(*(clause.tags for clause in sentence))
        self.says = outcome_of(self.last, language).says
        self.met = self.says is Says.PASSED or any(
            each.text in ("met", "satisfied", "verified") for each in self.last.tokens
        )
        self.brief = sum(len(clause.tokens) for clause in sentence) <= _BRIEF
        self.hedged = not self.tags.isdisjoint({Tag.MODAL, Tag.SUPPOSE})
        self.reported = self.met or not (self.tags.isdisjoint(_REPORTS) or self.hedged)

    def read(self) -> Lead:
        last = self.last
        if self._is_undone():
            return Lead(aside=True)
        if any(clause.tells_of_own_deed for clause in self.sentence) and not last.historic and not last.factual:
            return Lead(says=Says.PASSED if Tag.PROOF in last else None)
        if self._is_aside():
            return Lead(aside=True)
        found = subject_of(last, self.language.loose)
        changes = [token.text for clause in self.sentence for token in clause.tokens] == ["changes"]
        return Lead(False, found[0] if found and not found[0].guessed else None, self._news(), self._action(), changes)

    def _is_undone(self) -> bool:
        made_but = self.heading and self.last.joint is Tag.BUT and self.reported  # "Fix made, but not tested"
        return Tag.NOT in self.last and self.says not in (Says.PASSED, Says.FAILED) and not made_but

    def _is_aside(self) -> bool:
        last, end = self.last, self.sentence[-1]
        a_plan = not (last.factual or (self.heading and not self.hedged) or self._waits_on_the_user())
        bygone = (last.historic and not self.met) or (end.bracketed and end.historic and Tag.DONE in end)
        return a_plan or bygone or (Tag.ASIDE in (self.tags if self.brief else last.tags) and not self.reported)

    def _waits_on_the_user(self) -> bool:
        """ "Done, and ready for review"."""
        only_ready = all(token.text.startswith("ready") for token in self.last.tokens if Tag.MODAL in token)
        done = Tag.DONE in self.tags or self.heading
        return done and only_ready and Tag.MODAL in self.tags and Tag.SUPPOSE not in self.tags

    def _news(self) -> Says | None:
        last = self.last
        ran = Tag.RAN in last and Tag.PROOF not in last.tokens[last.find(Tag.RAN) or 0]
        if self.met or (Tag.PROOF in last and self.brief and not ran):
            return Says.PASSED
        return Says.RAN if ran else None

    def _action(self) -> Tag | None:
        """Of a list such as "Files created:"."""
        last, verb = self.last, self.last.find(*ACTIONS)
        if verb is None or last.unknown_words or Tag.CODE in last or len(self.sentence) > 1:
            return None
        return next(tag for tag in ACTIONS if tag in last.tokens[verb])
