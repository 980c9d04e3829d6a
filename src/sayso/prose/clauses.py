"""Sentences and their clauses, and whether each states a fact.

- A question states none, unless "yes" follows it.
- A condition, an opinion, an order or someone else's speech covers the rest of its sentence, up to a "but".
- A modal ("should", "will") covers its clause, and those after it that have no subject of their own.
- A clause about an earlier time is history, unless it also says "now".
"""

from collections.abc import Iterator
from itertools import pairwise

from msgspec import Struct
from msgspec.structs import replace

from sayso.prose.tags import Tag
from sayso.prose.tokens import Token

_JOINTS = (Tag.BUT, Tag.SO, Tag.LABEL, Tag.BRACKET, Tag.COMMA, Tag.AND)  # the strongest first
_IS_JOINT = frozenset(_JOINTS)
_OWN_SUBJECT = frozenset({Tag.SELF, Tag.IS, Tag.HAS, Tag.WAS, Tag.ALL, Tag.PRONOUN, Tag.NUMBER, Tag.NOW})
_SUBJECTS = frozenset({Tag.TESTS, Tag.BUILD, Tag.LINT, Tag.TYPES, Tag.RUNNER, Tag.CI})
_SET_A_MOOD = frozenset({Tag.MODAL, Tag.SUPPOSE, Tag.ORDER, Tag.EARLIER})
_AFTERTHOUGHTS = ("if", "unless", "assuming", "provided", "i think", "i believe", "hopefully", "probably")
LONGEST = 80  # words; a longer clause is not prose


class Clause(Struct):
    tokens: list[Token]
    tags: frozenset[Tag]
    joint: Tag | None  # what joins it to the clause before
    bracketed: bool = False
    factual: bool = True
    historic: bool = False
    supposed: bool = False  # under a condition, an order or someone else's speech

    def __contains__(self, tag: Tag) -> bool:
        return tag in self.tags

    @property
    def start(self) -> int:
        return self.tokens[0].start

    @property
    def end(self) -> int:
        return self.tokens[-1].end

    @property
    def span(self) -> tuple[int, int]:
        return self.start, self.end

    @property
    def unknown_words(self) -> int:
        return sum([token.text[0].isalpha() for token in self.tokens if not token.tags])

    @property
    def tells_of_own_deed(self) -> bool:
        """ "How I tested it"; but not "if I changed it" or "what I would change"."""
        pairs = pairwise(token for token in self.tokens if not token.tags & {Tag.FILLER, Tag.HAS} or Tag.SELF in token)
        told = any(Tag.SELF in who and did.tags & _DEEDS and Tag.ORDER not in did for who, did in pairs)
        return told and self.tokens[0].text not in _AFTERTHOUGHTS

    def find(self, *tags: Tag, start: int = 0) -> int | None:
        if not self.tags.isdisjoint(tags):
            for at in range(start, len(self.tokens)):
                if not self.tokens[at].tags.isdisjoint(tags):
                    return at
        return None

    def having(self, tags: frozenset[Tag]) -> list[Token]:
        """The words that have any of these."""
        return [] if self.tags.isdisjoint(tags) else [each for each in self.tokens if not each.tags.isdisjoint(tags)]

    def texts(self, tag: Tag) -> list[str]:
        return [token.text for token in self.tokens if tag in token.tags] if tag in self.tags else []


def sentences(tokens: list[Token], message: str) -> Iterator[list[Clause]]:
    start, stop = 0, Tag.STOP
    for index, token in enumerate(tokens):
        if stop in token.tags and (token.text != "." or not message[token.end : token.end + 1].isalnum()):
            if clauses := _clauses(tokens[start:index]):
                answered = any(each.text == "yes" for each in tokens[index + 1 : index + 2])
                if answered and len(clauses[0].tokens) > 1 and Tag.IS in clauses[0].tokens[0]:
                    del clauses[0].tokens[0]  # "Do the tests pass? Yes" says that they do
                yield _with_moods(clauses, asks=token.text in "?？" and not answered)
            start = index + 1
    if clauses := _clauses(tokens[start:]):
        yield _with_moods(clauses, asks=False)


def _clauses(tokens: list[Token]) -> list[Clause]:
    clauses: list[Clause] = []
    joints: set[Tag] = set()
    current: list[Token] = []
    depth = 0

    def close() -> None:
        if current:
            words = current[:LONGEST]
            joint = next((each for each in _JOINTS if each in joints), None) if clauses else None
            clauses.append(Clause(words, frozenset().union(*[word.tags for word in words]), joint, depth > 0))
            current.clear()
            joints.clear()

    for token in tokens:
        if token.tags.isdisjoint(_IS_JOINT) or (token.text in ("or", "then") and _negates(current)):
            current.append(token)
            continue
        close()
        if Tag.BRACKET in token.tags:
            depth = depth + 1 if token.text in "(（" else max(depth - 1, 0)
            if not depth and clauses:
                continue  # what follows a bracket goes on from what came before it
        joints |= token.tags
    close()
    return _with_nones(clauses) if len(clauses) > 1 else clauses


def _with_nones(clauses: list[Clause]) -> list[Clause]:
    """ "Compiler warnings: none" says what "no compiler warnings" does."""
    result: list[Clause] = []
    for clause in clauses:
        words = [token for token in clause.tokens if Tag.TICK not in token.tags] if clause.joint is Tag.LABEL else []
        nil = len(words) == 1 and words[0].text in ("none", "0", "zero")
        if nil and result and Tag.TROUBLE in (label := result[-1]).tokens[-1] and Tag.NUMBER not in label:
            no = Token("no", label.start, label.start, frozenset({Tag.NOT}))
            label.tokens = [no, *label.tokens[:-1], replace(label.tokens[-1], end=clause.end)]
            label.tags |= {Tag.NOT}
        else:
            result.append(clause)
    return result


def _negates(tokens: list[Token]) -> bool:
    """ "No errors or warnings" is one clause."""
    return any(Tag.NOT in token.tags for token in tokens[-8:])


def _with_moods(clauses: list[Clause], asks: bool) -> list[Clause]:
    mood, has_any = _Mood(asks), asks or any(not clause.tags.isdisjoint(_SET_A_MOOD) for clause in clauses)
    for place, clause in enumerate(clauses if has_any else ()):
        mood.carry_into(clause, clauses[place - 1], is_last=place == len(clauses) - 1)
        mood.mark(clause, clauses[place - 1], is_first=place == 0)
    if len(clauses) > 1 and clauses[1].joint is Tag.LABEL and _heads_a_plan(clauses[0]):
        for clause in clauses:
            clause.factual = False
    if asks and len(clauses) > 1:  # "All tests pass - shall I commit?"
        last = max((place for place, each in enumerate(clauses) if each.joint in (Tag.LABEL, Tag.BUT)), default=0)
        for clause in clauses[:last]:
            clause.factual = True
        _with_moods(clauses[:last], asks=False)
    for place, clause in enumerate(clauses[1:], 1):
        if clause.tokens[0].text in _AFTERTHOUGHTS:
            clauses[place - 1].factual &= clause.joint is not Tag.COMMA and not clause.bracketed
    return clauses


class _Mood:
    """An "if" or a "should" holds for the clauses after it, until one starts afresh."""

    def __init__(self, asks: bool) -> None:
        self.asks = asks
        self.supposing = self.wishing = False
        self.dated = False  # by a label such as "Before:"

    def carry_into(self, clause: Clause, previous: Clause, *, is_last: bool) -> None:
        first = clause.tokens[0]
        fresh_start = clause.joint is Tag.BUT or (clause.joint is Tag.LABEL and not _introduces(previous))
        if fresh_start or (Tag.SELF in first and Tag.SUPPOSE not in first and clause.joint is not Tag.COMMA):
            self.supposing = self.wishing = False
        own_subject = not clause.bracketed and not clause.tags.isdisjoint(_OWN_SUBJECT)
        closing_report = is_last and clause.joint is Tag.COMMA and not clause.tags.isdisjoint(_SUBJECTS)
        self.wishing = Tag.MODAL in clause.tags or (self.wishing and not own_subject and not closing_report)

    def mark(self, clause: Clause, previous: Clause, *, is_first: bool) -> None:
        ordered = Tag.ORDER in clause.tokens[0] and (is_first or clause.joint is Tag.LABEL) and _is_order(clause)
        suppose = _supposition(clause)
        if suppose is not None and not ordered and not self.supposing and _reports_first(clause, suppose):
            _cut(clause, suppose)  # "I added a check so that ...": the deed itself is a fact
            clause.factual, self.supposing = not self.asks and Tag.MODAL not in clause.tags, True
            return
        clause.supposed = self.supposing = self.supposing or ordered or suppose is not None
        self._mark_wish(clause)
        self._mark_time(clause, previous, is_first=is_first)

    def _mark_time(self, clause: Clause, previous: Clause, *, is_first: bool) -> None:
        counts_on = self.dated and clause.joint is Tag.COMMA and Tag.NUMBER in clause.tokens[0]
        self.dated = counts_on or (clause.joint is Tag.LABEL and _dates(previous))
        detail = not is_first and clause.bracketed and previous.historic and previous.tags >= {Tag.WAS, Tag.PASS}
        clause.historic = (_looks_back(clause) or self.dated or detail) and Tag.NOW not in clause.tags

    def _mark_wish(self, clause: Clause) -> None:
        modal = clause.find(Tag.MODAL)
        wished = self.wishing and (modal is None or not _reports_first(clause, modal))
        clause.factual = not (self.supposing or self.asks or wished)
        if clause.factual and modal is not None:
            _cut(clause, modal)


def _supposition(clause: Clause) -> int | None:
    at = clause.find(Tag.SUPPOSE)
    return clause.find(Tag.SUPPOSE, start=at + 1) if at is not None and _narrates(clause.tokens[at:]) else at


def _cut(clause: Clause, at: int) -> None:
    clause.tokens = clause.tokens[:at]
    clause.tags = frozenset().union(*[token.tags for token in clause.tokens])


def _looks_back(clause: Clause) -> bool:
    """Not so "added a check before the loop" or "the tests have already passed"."""
    at = clause.find(Tag.EARLIER)
    if at is None or clause.find(Tag.EARLIER, start=at + 1) is not None:
        return at is not None
    word, tags = clause.tokens[at].text, clause.tags
    if word == "before" and at + 1 < len(clause.tokens):
        return not any(Tag.MADE in token for token in clause.tokens[: min(at, 3)])
    return not (word == "already" and at and Tag.HAS in clause.tokens[at - 1] and Tag.PASS in tags)


def _heads_a_plan(label: Clause) -> bool:
    """ "To do: push; CI green" is a plan to its end."""
    return len(label.tokens) == 1 and label.tags >= {Tag.ASIDE, Tag.MODAL}


def _narrates(tokens: list[Token]) -> bool:
    """ "When I ran it" and "once I fixed that" tell of the past, and set no condition."""
    first, *rest = tokens[:3]
    past = len(rest) == 2 and Tag.SELF in rest[0] and not rest[1].tags.isdisjoint(_DEEDS) and Tag.ORDER not in rest[1]
    return first.text in ("when", "once") and past and rest[0].text in ("i", "we")


def _dates(label: Clause) -> bool:
    """ "Before: 12 passed" is history, and so is the rest of its row."""
    return label.historic and (Tag.EARLIER not in label or len(label.tokens) <= 4) and Tag.FAIL not in label


def _introduces(clause: Clause) -> bool:
    """ "Next: tests pass", "You said: all green". An order is no such lead: "Run `make` - all green"."""
    return not clause.factual and Tag.CODE not in clause.tags


def _is_order(clause: Clause) -> bool:
    """ "Make sure that ..." is one; "Run results: ..." and "Fix is in ..." are not."""
    second = clause.tokens[1].tags if len(clause.tokens) > 1 else frozenset({Tag.HEAD})
    return second.isdisjoint(
        {Tag.HEAD, Tag.IS, Tag.WAS, Tag.HAS, Tag.COMMITTED, Tag.PUSHED, Tag.IN, Tag.NUMBER, Tag.PASS}
    )


_DEEDS = frozenset(
    {Tag.MADE, Tag.CHANGED, Tag.DELETED, Tag.RENAMED, Tag.SET, Tag.COMMITTED, Tag.PUSHED, Tag.INSTALLED, Tag.RAN}
)


def _reports_first(clause: Clause, before: int) -> bool:
    """A deed in the past tense opens the clause, before the word that would make it a supposition."""
    for token in clause.tokens[: max(before - 1, 0)]:
        if not token.tags.isdisjoint(_DEEDS) and Tag.ORDER not in token.tags:
            return Tag.MODAL in clause.tokens[before] or clause.tokens[before].text not in ("said", "saying", "claimed")
        if token.tags.isdisjoint({Tag.SELF, Tag.HAS, Tag.FILLER, Tag.TICK}):
            break
    return False
