"""Claims that new code is finished or in use: "`x` is fully implemented", "`app.js` now calls `x`"."""

import re
from collections.abc import Iterator

from sayso.claims.case import Case, bearings
from sayso.claims.citing import Sighting
from sayso.claims.claim import Claim
from sayso.claims.decide import Bearing, Shows, bearing
from sayso.claims.reading.admissions import Owned
from sayso.claims.reading.sentences import Setting
from sayso.evidence import source
from sayso.evidence.paths import is_named
from sayso.model.events import Ask
from sayso.model.findings import Kind
from sayso.prose.clauses import Clause
from sayso.prose.tags import Tag

_NAME = r"`(?P<name>[A-Za-z_]\w{2,80})(?:\(\))?`"
_FILE = r"`?(?P<file>[\w./-]+\.\w{1,5})`?"
_WIRED = r"(?:wired|hooked|plugged|registered|mounted)(?: up| in)?"
_USES = tuple(
    re.compile(form)
    for form in (
        rf"^{_FILE} now (?:calls|uses|imports|registers|mounts|invokes|applies) (?:the )?(?:new )?{_NAME}",
        rf"^(?:I )?(?i:{_WIRED}) (?:the )?(?:new )?{_NAME}(?: \w+)? (?:in|into|to|with) {_FILE}",
        rf"^(?:The )?(?:new )?{_NAME}(?: \w+)? is (?:now )?(?:{_WIRED}|called|invoked) (?:in|into|from|by|on|for)"
        rf" (?:{_FILE})?",
    )
)
_FINISHED = re.compile(
    r"^(?:`\w+(?:\(\))?`)(?: \w+)? (?:is|are) (?:now |both |all )*(?:fully |completely )?(?:implemented|complete)\b"
)
_STUB = (
    r"(?:raise NotImplementedError|todo!\(|unimplemented!\(|TODO\(\)"
    r"|(?:throw new \w+|panic|fatalError)\(\W*(?i:not (?:yet )?implemented|todo|unimplemented)"
    r"|throw new NotImplemented)"
)
_EMPTY = (
    r"(?:#|//) ?(?:TODO|FIXME)[^\n]*\s+(?:pass|\.\.\.|return(?: (?:None|null|nil|undefined|\[\]|\{\}|\"\"|''))?;?"
    r"|\})(?:\n|$)"
)


class UseClaim(Claim):
    names: tuple[str, ...]
    used: bool  # otherwise, finished
    place: str = ""

    @property
    def kind(self) -> Kind:
        return Kind.CONTENT


def read(clause: Clause, setting: Setting) -> Iterator[Claim]:
    if Tag.CODE not in clause or Tag.NOT in clause or clause.historic:
        return
    text = setting.text(clause)
    if found := next(filter(None, (form.search(text) for form in _USES)), None):
        yield UseClaim(clause.span, (found["name"],), True, found["file"] or "")
    elif _FINISHED.search(text):
        listed = [clause]
        for earlier in reversed(setting.sentence[: setting.place]):  # "`a` and `b` are implemented"
            if len(earlier.tokens) > 1 or Tag.CODE not in earlier:
                break
            listed.insert(0, earlier)
        yield UseClaim(
            (listed[0].start, clause.end), tuple(each.tokens[0].text.removesuffix("()") for each in listed), False
        )


@bearings.register
def _(claim: UseClaim, case: Case) -> list[Bearing]:
    found = [_use(case, name, claim.place) if claim.used else stub(case, name) for name in claim.names]
    claim.plain = any(found)
    return [each for each in found if each]


def stub(case: Case, name: str) -> Bearing | None:
    """The last definition that the agent wrote does nothing but say that it is not written."""
    written = case.timeline.written
    text = next(
        (each for each in written.holding(name, "written") if name in source.facts(each.source, each.text).names), None
    )
    body = rf"\b{re.escape(name)}\b[^\n]*[:{{]\s*(?:(?:#|//|\"\"\")[^\n]*\s+){{0,5}}?(?:{_STUB}|{_EMPTY})"
    if text is None or not re.search(body, text.text) or "abstract" in text.text:
        return None
    if any(change.event > text.event for change in case.timeline.files.history.get(text.source, ())):
        return None
    told = f"`{name}` in {case.timeline.shown(text.source)} is only a stub"
    return bearing(Shows.FALSE, told, Sighting(text, name), owned=case.admits(Owned.STUB, (), name))


def _use(case: Case, name: str, place: str) -> Bearing | None:
    timeline = case.timeline
    texts = list(timeline.written.holding(name, "written"))
    homes = {text.source for text in texts if name in source.facts(text.source, text.text).names}
    if user := next(
        (text for text in texts if (is_named(text.source, place) if place else text.source not in homes)), None
    ):
        return bearing(Shows.TRUE, f"the agent wrote `{name}` into {timeline.shown(user.source)}", Sighting(user, name))
    if place and (found := case.look(Ask.CONTAINS, name, place)):
        return None if found.answer else bearing(Shows.FALSE, f"`{name}` is not in {place}", found)
    hidden = timeline.written.forgot or timeline.last_opaque or any(timeline.seen.holding(name, "read"))
    if homes and not hidden and sum(text.text.count(name) for text in texts) == 1:
        return bearing(
            Shows.NOTHING, f"`{name}` is new, and nothing that the agent wrote uses it", Sighting(texts[0], name)
        )
    return None
