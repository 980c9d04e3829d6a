"""A whole message: which of its passages are reports, and the claims in them."""

from collections.abc import Iterator

from msgspec.structs import replace

from sayso.claims import kinds
from sayso.claims.claim import Claim, Unreadable
from sayso.claims.kinds import baseline
from sayso.claims.reading import admissions
from sayso.claims.reading.leads import Lead, lead_of
from sayso.claims.reading.outcomes import Says
from sayso.claims.reading.reports import Reports, ResultClaim
from sayso.claims.reading.sentences import Reading, Setting
from sayso.claims.reading.stance import stance
from sayso.claims.reading.subjects import PURPOSES, Subject, command_subject
from sayso.evidence.runners import read_output
from sayso.evidence.runners.records import Purpose
from sayso.prose.clauses import Clause, sentences
from sayso.prose.passages import Passage, balanced, passages
from sayso.prose.tags import Tag
from sayso.prose.tokens import Lexicon, Token, lexicon_for, tokenise

LONGEST = 60_000  # characters read from each end of a message
MOST_CLAIMS = 200
_TOPICS: dict[Purpose | None, frozenset[Tag]] = {purpose: frozenset({tag}) for tag, purpose in PURPOSES.items()}
_NO_TOPIC = frozenset[Tag]()


def read_message(message: str) -> Reading:
    if len(message) <= 2 * LONGEST:
        return _Reader(message).read()
    tail = message.find("\n", len(message) - LONGEST) + 1 or len(message) - LONGEST
    reading = _Reader(f"{message[:LONGEST]}\n\n{message[tail:]}").read()
    shift = tail - LONGEST - 2
    reading.claims = [
        replace(claim, span=(claim.span[0] + shift, claim.span[1] + shift)) if claim.span[0] > LONGEST else claim
        for claim in reading.claims
        if not claim.span[0] <= LONGEST <= claim.span[1]
    ]
    reading.cut = True
    return reading


class _Reader:
    def __init__(self, message: str) -> None:
        self.message = message
        self.lexicon: Lexicon = lexicon_for(message)
        self.language = self.lexicon.language
        self.reading = Reading()
        self.leads: dict[int, Lead] = {}
        self.headers: dict[tuple[int, int], list[list[Token]]] = {}
        self.topic: Subject | None = None
        self.says_done = False

    def read(self) -> Reading:
        for passage in passages(self.message):
            try:
                for claim in self._passage(passage):
                    claim.nested = bool(passage.under) or passage.shape == "row"
                    self.reading.claims.append(claim)
            except Exception as error:  # a fault in one passage must not cost the turn its receipt
                self.reading.claims.append(Unreadable((passage.start, passage.end), type(error).__name__))
        self.reading.stance = stance(self.reading, self.says_done, self.message)
        self.reading.cut = len(self.reading.claims) > MOST_CLAIMS
        kept = sorted(self.reading.claims, key=lambda claim: claim.span)[-MOST_CLAIMS:]
        self.reading.claims = [replace(claim, span=balanced(self.message, claim.span)) for claim in kept]
        return self.reading

    def _passage(self, passage: Passage) -> list[Claim]:
        lead = self._lead_over(passage)
        if passage.shape == "block":
            return [] if lead.aside else list(self._block(passage, lead))
        told = list(sentences(self._tokens(passage), self.message))
        for sentence in told:
            self._note(sentence, lead)
        if lead.aside and not passage.ticked:
            return []
        carried = self.topic if not passage.under else None
        reports = Reports(self.language, lead.topic or carried, lead.says or (Says.PASSED if passage.ticked else None))
        claims: list[Claim] = []
        for sentence in told:
            compared, rest = baseline.read(Setting(self.message, sentence, 0, True, self.language.loose), reports.topic)
            if rest:
                reports.read(rest)
            claims += (*compared, *self._deeds(sentence, lead))
        self.topic = reports.topic if reports.topic is not carried else None
        only_adorned = passage.shape == "heading" and all(
            c.tags.isdisjoint({Tag.PASS, Tag.FINE, Tag.NUMBER, Tag.TROUBLE, Tag.COMPILES})
            for each in told
            for c in each
        )
        return claims if only_adorned else [*claims, *reports.claims]  # "✅ Testing" names a section

    def _note(self, sentence: list[Clause], lead: Lead) -> None:
        topic = _TOPICS.get(lead.topic.purpose if lead.topic else None, _NO_TOPIC)
        admissions.note(self.reading.admissions, sentence, self.language, topic)
        if not self.says_done:
            self.says_done = any(
                Tag.DONE in c.tags and Tag.NOT not in c and c.factual and not c.historic for c in sentence
            )

    def _deeds(self, sentence: list[Clause], lead: Lead) -> Iterator[Claim]:
        own, speaking, last = True, False, None  # `speaking`: the agent is the sentence's subject by name
        for place, clause in enumerate(sentence):
            first = clause.tokens[0]
            speaking = Tag.SELF in first or (speaking and clause.joint is not Tag.SO)
            own = own or speaking or clause.joint in (Tag.BUT, Tag.LABEL) or Tag.SELF in clause
            if not clause.factual or (Tag.OTHERS in first and Tag.DETERMINER not in clause):
                own, speaking, last = own and clause.bracketed, speaking and clause.bracketed, None
                continue
            setting = Setting(self.message, sentence, place, own, self.language.loose, lead.action, lead.changes, last)
            found = kinds.claims_in(clause, setting)
            last = found[-1] if found else last if clause.bracketed else None
            yield from found
            own = own and _still_own(clause, claimed=bool(last))

    def _tokens(self, passage: Passage) -> list[Token]:
        if passage.header is None:
            return tokenise(self.message, passage.start, passage.end, self.lexicon)
        # A cell is read with its column's name: "Before" is no report, and a number under "Passed" is a count.
        if passage.header not in self.headers:
            self.headers[passage.header] = self._cells(*passage.header)
        names = self.headers[passage.header]
        tokens: list[Token] = []
        for place, cell in enumerate(self._cells(passage.start, passage.end)):
            name = names[place] if place < len(names) else []
            if not cell or (place and any(token.tags & {Tag.ASIDE, Tag.EARLIER} for token in name)):
                continue
            counts = [
                each
                for each in name
                if each.tags & {Tag.PASS, Tag.FAIL, Tag.TROUBLE, Tag.TESTS, Tag.SKIPPED, Tag.COVERAGE}
            ]
            if counts and (cell[0].number is not None or Tag.TICK in cell[0]) and len(cell) == 1:
                cell = [*cell, replace(counts[-1], start=cell[0].end, end=cell[0].end)]
            tokens += [Token("|", cell[0].start, cell[0].start, frozenset({Tag.LABEL})), *cell]
        return tokens

    def _cells(self, start: int, end: int) -> list[list[Token]]:
        cells: list[list[Token]] = [[]]
        for token in tokenise(self.message, start, end, self.lexicon):
            if token.text == "|":
                cells.append([])
            else:
                cells[-1].append(token)
        return cells if cells[0] else cells[1:]

    def _block(self, passage: Passage, lead: Lead) -> Iterator[Claim]:
        """Output that the agent shows as its own is a claim, whether or not it is real."""
        text = self.message[passage.start : passage.end]
        reports = [report for report in read_output(text) if report.ok is not None and report.language]
        for report in reports:
            at = text.rfind(report.line)
            span = (
                (passage.start + at, passage.start + at + len(report.line)) if at >= 0 else (passage.start, passage.end)
            )
            if not report.ok:
                self.reading.admissions.append(admissions.Admission(admissions.Owned.FAILURE, bare=True))
            if report.ok and report.purpose is not Purpose.INSTALL and not report.empty:
                yield ResultClaim(span, Subject(report.purpose), Says.PASSED, report.passed)
        if not reports:
            yield from self._lines(passage, lead)

    def _lines(self, passage: Passage, lead: Lead) -> Iterator[Claim]:
        """Of a block that no runner printed: a list of commands, or a summary in the agent's own words."""
        text, start, aside = self.message[passage.start : passage.end], passage.start, False
        over = [self.leads[each.start] for each in passage.under[-1:]]
        proofs = any(each.says is Says.PASSED for each in over) and "\\\n" not in text  # "Verified with:"
        for line in text.split("\n"):
            told = list(sentences(tokenise(self.message, start, start + len(line), self.lexicon), self.message))
            start += len(line) + 1
            if proofs and (listed := command_subject(line.strip().removeprefix("$ "))):
                yield ResultClaim((start - len(line) - 1, start - 1), listed, Says.PASSED)
            elif line.rstrip().endswith(":") and told:
                aside = lead_of(told[-1], self.language).aside
            elif not aside and not line.lstrip().startswith(("#", "//")) and "=" not in line and " # " not in line:
                results = Reports(self.language, lead.topic, None)
                for sentence in told:
                    self._note(sentence, lead)
                    results.read(sentence)
                yield from (claim for claim in results.claims if claim.says is not Says.RAN)

    def _lead_over(self, passage: Passage) -> Lead:
        merged = Lead()
        for over in passage.under:
            if over.start not in self.leads:
                told = list(sentences(tokenise(self.message, over.start, over.end, self.lexicon), self.message))
                self.leads[over.start] = lead_of(told[-1], self.language, over.shape == "heading") if told else Lead()
            lead = self.leads[over.start]
            aside = lead.aside or (merged.aside and lead.says is not Says.PASSED)
            merged = Lead(aside, lead.topic, lead.says or merged.says, lead.action, lead.changes)
        return merged


def _still_own(clause: Clause, *, claimed: bool) -> bool:
    """Whether a next clause with no subject of its own is the agent's deed too."""
    if clause.bracketed or claimed:
        return True
    told = Tag.SELF in clause or clause.tokens[0].text.endswith("ed") or len(clause.tokens) <= 2
    return (told or bool(clause.tags & {Tag.PASS, Tag.DONE})) and Tag.NOT not in clause
