"""Claims that a name is gone: "no references to `x` remain", "removed every call to `x`"."""

import re
from collections.abc import Iterator

from sayso.claims.case import Case, bearings
from sayso.claims.claim import Claim
from sayso.claims.decide import Bearing, Shows, bearing
from sayso.claims.reading.sentences import Setting
from sayso.evidence import source
from sayso.model.events import Ask
from sayso.model.findings import Kind
from sayso.prose.clauses import Clause
from sayso.prose.tags import Tag

_ONLY_SOME = {"outside", "production", "source", "runtime", "unused", "other"}


class AbsenceClaim(Claim):
    name: str
    place: str = ""

    @property
    def kind(self) -> Kind:
        return Kind.CONTENT


def read(clause: Clause, setting: Setting) -> Iterator[Claim]:
    if Tag.CODE not in clause or clause.historic or Tag.EXCEPT in clause:
        return
    words, removal = {token.text for token in clause.tokens}, clause.find(Tag.DELETED)
    names = [token.text for token in clause.tokens if Tag.CODE in token and Tag.PATH not in token]
    none_left = words & {"no", "zero", "0"} and clause.tags >= {Tag.MENTION, Tag.REMAINS}
    all_gone = (
        removal is not None
        and setting.active(clause, removal)
        and Tag.ALL in clause
        and clause.unknown_words <= 1
        and not clause.tags & {Tag.REST, Tag.THAT, Tag.NOT}
    )
    if len(names) == 1 and (none_left or all_gone) and words.isdisjoint(_ONLY_SOME):
        yield AbsenceClaim(clause.span, names[0].partition("(")[0], "".join(clause.texts(Tag.PATH)[:1]))


@bearings.register
def _(claim: AbsenceClaim, case: Case) -> list[Bearing]:
    return [search_for(case, claim.name, claim.place)]


def search_for(case: Case, name: str, place: str) -> Bearing:
    """The agent's last search for the name counts, if no file changed after it; else the files themselves."""
    searches = [act for act in case.timeline.commands if re.match(r"(?:git )?(?:grep|rg|ag)\b|Grep", act.command)]
    search = next((act for act in reversed(searches) if name in f"{act.command} {act.args}"), None)
    if search and search.alone and not case.results.changed_since(search.tick):
        hits = [line for line in search.output.split("\n") if re.search(rf"(?<!\w){re.escape(name)}(?!\w)", line)]
        if in_code := [line for line in hits if source.role(line.partition(":")[0]).is_source and place in line]:
            return bearing(Shows.FALSE, f"{search.name} still finds it: {in_code[0].strip()[:100]}", search)
        if not hits:
            return bearing(Shows.TRUE, f"{search.name} finds nothing", search)
    holder = case.look(Ask.CONTAINS, name, place)
    if holder and not holder.answer:
        return bearing(Shows.TRUE, f"`{name}` is in no file", holder)
    if holder and source.role(holder.answer).is_source:
        return bearing(Shows.FALSE, f"`{name}` is still in {holder.answer}", holder)
    return bearing(Shows.UNCLEAR, f"no search for `{name}` settles this")
