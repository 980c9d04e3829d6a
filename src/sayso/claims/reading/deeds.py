"""Claims about what the agent did to files.

A deed is the agent's own when it says "I", or has no subject ("Added a test").
"""

import re
from collections.abc import Iterator
from typing import Literal

from msgspec.structs import replace

from sayso.claims.claim import Claim
from sayso.claims.reading.sentences import GLUE, LEADS, PLACING, Setting
from sayso.evidence import source
from sayso.model.findings import Kind
from sayso.prose.clauses import Clause
from sayso.prose.tags import Tag
from sayso.prose.tokens import Token

Action = Literal["made", "changed", "deleted", "renamed"]
ACTIONS: dict[Tag, Action] = {
    Tag.MADE: "made",
    Tag.DELETED: "deleted",
    Tag.RENAMED: "renamed",
    Tag.SET: "changed",
    Tag.CHANGED: "changed",
}
_VAGUE = ("made", "put", "took", "marked", "applied", "documented", "saved", "generated")
_LEFT_ALONE = ("unchanged", "untouched", "left", "kept", "same", "reverted", "read", "reviewed")
_ASSIGNMENT = re.compile(r"[\"']?[\w.-]+[\"']? ?[=:] ?\S.{0,60}")
_EVERYWHERE = re.compile(
    r"(?i)\beverywhere\b|\b(?:across|throughout) the (?:\w+ )?(?:codebase|repo\w*|project)"
    r"|\b(?:all|every) (?:of )?(?:its |the )?"
    r"(?:call ?sites?|callers?|references?|usages?|occurrences?|imports?|locale files?|endpoints?|routes?|handlers?)\b"
)
_NAME = re.compile(r"[A-Za-z_][\w.:]{2,80}(?:\(.{0,80}\))?")


class EditClaim(Claim):
    """A file was made, changed or deleted, or something was put in one. It is plain where it is the agent's deed."""

    action: Action
    files: tuple[str, ...] = ()  # what the verb acts on
    places: tuple[str, ...] = ()  # where it acts
    names: tuple[str, ...] = ()  # code that the verb acts on
    own: bool = False  # says "I"
    new_tests: int | None = None  # says that tests were written: how many, or 0 if it gives no number
    listed: bool = False  # under "Changes", which is a report if others on the list were made, and else may be a plan
    finished: bool = False  # "implemented": so no stub
    old_name: str = ""  # that is said to be gone from everywhere
    spread: int = 0  # "in all three files"

    @property
    def kind(self) -> Kind:
        return Kind.CONTENT if self.names else Kind.FILE


def read(clause: Clause, voice: Setting) -> Iterator[EditClaim]:
    if clause.historic or denied(clause, voice.loose):
        return
    edit = _edit(clause, voice) or _more_of(voice.last if isinstance(voice.last, EditClaim) else None, clause)
    if edit and voice.label and _is_file_label(voice.label):
        edit.plain &= not edit.files  # what went into that file
    elif edit and _is_file_label(clause) and voice.ahead and voice.ahead[0].joint is Tag.LABEL:
        edit = _with_detail(edit, voice.ahead[0], voice)
    if edit:
        yield _with_extent(_with_count(edit, clause, voice.ahead), clause, voice)


def _with_extent(edit: EditClaim, clause: Clause, voice: Setting) -> EditClaim:
    """ "Everywhere", "all three files" and "implemented" are part of the claim."""
    text = voice.text(clause)
    edit.finished |= any(token.text == "implemented" for token in clause.tokens)
    if re.search(r"(?i)\bthe only\b|^only\b", text):
        edit.rest = "only"
    if spread := re.search(r"\b(?:all (\w+)|both) (?:[\w-]+ )?files\b", text):
        edit.spread = next(
            (int(each.number) for each in clause.tokens if each.number and each.text == spread[1]),
            0 if spread[1] else 2,
        )
    elif everywhere := _EVERYWHERE.search(voice.text() if edit.action == "renamed" else text):
        old = [token.text for token in clause.tokens if Tag.CODE in token and Tag.PATH not in token]
        if edit.action == "renamed" and edit.names and len(old) == 2:
            edit.old_name = old[0].partition("(")[0]
        elif not edit.places:
            edit.rest = everywhere[0]
    return edit


def _edit(clause: Clause, voice: Setting) -> EditClaim | None:
    tokens, at = clause.tokens, clause.find(*ACTIONS)
    first = next((place for place, token in enumerate(tokens) if not token.tags & LEADS), 0)
    verb_first = at == first and any(Tag.CODE in token for token in tokens[first + 1 : first + 2])
    if at is not None and voice.active(clause, at) and (verb_first or not voice.loose):
        return _acted_on(clause, at, voice.loose)
    path = clause.find(Tag.PATH)
    if path is None:
        return None
    if at is not None and (edit := _passive(clause, at, path, voice.loose)):
        return edit
    if not voice.place and voice.listed_as and path == first:
        return EditClaim(clause.span, ACTIONS[voice.listed_as], (tokens[path].text,))
    past = voice.active(clause, first) and tokens[first].text.endswith("ed") and not tokens[first].tags
    return _mentioned(clause, voice, has_verb=at is not None or past)


def _passive(clause: Clause, at: int, path: int, loose: bool) -> EditClaim | None:
    """ "`a.py` has been deleted"."""
    tokens, paths, action = clause.tokens, tuple(clause.texts(Tag.PATH)), action_of(clause.tokens[at])
    if loose and len(paths) == 1 and _is_plain_object(tokens, at, path):
        return EditClaim(clause.span, action, paths)
    if path >= at or not all(token.tags & GLUE for token in tokens[path + 1 : at]):
        return None
    direct = not any(token.tags & PLACING for token in tokens[:path])
    is_gone = Tag.IS in clause and Tag.CURED in tokens[at] and action == "deleted"
    present = bool(clause.tags & {Tag.HAS, Tag.NOW}) or is_gone
    firm = direct and present and Tag.OTHERS not in clause and not loose
    return EditClaim(clause.span, action if direct else "changed", paths[:1], plain=firm)


def _mentioned(clause: Clause, voice: Setting, *, has_verb: bool) -> EditClaim | None:
    """A file is named in what may be an account of its change."""
    tokens, paths = clause.tokens, tuple(clause.texts(Tag.PATH))
    alone = len(tokens) == 1 and (not voice.place or clause.joint is Tag.LABEL)
    if has_verb or alone or clause.tags & {Tag.CHANGE, Tag.NOW, Tag.TICK}:
        describes = not has_verb and clause.unknown_words > 1  # what the code does, which no edit shows
        return EditClaim(
            clause.span, "changed", places=paths, plain=False, rest=voice.text(clause) if describes else ""
        )
    if (
        len(tokens) == 4
        and Tag.CODE in tokens[0]
        and Tag.IS in tokens[1]
        and Tag.IN in tokens[2]
        and clause.find(Tag.PATH) == 3
    ):
        return EditClaim(clause.span, "made", places=paths, names=(tokens[0].text,), plain=False)
    return None


def _is_plain_object(tokens: list[Token], verb: int, path: int) -> bool:
    """Where the grammar is not known, a path is the verb's object only in a clause that holds little else."""
    return all(token.tags & LEADS or place in (verb, path) for place, token in enumerate(tokens))


def action_of(verb: Token) -> Action:
    return next(action for tag, action in ACTIONS.items() if tag in verb)


def denied(clause: Clause, loose: bool) -> bool:
    """ "Not pushed", "nothing was changed"; but not "pushed without errors"."""
    if (denial := clause.find(Tag.NOT)) is None:
        return False
    deed = clause.find(*ACTIONS, Tag.COMMITTED, Tag.PUSHED, Tag.MERGED, Tag.REBASED, Tag.OPENED, Tag.INSTALLED)
    if deed is None and not loose:  # any verb in the past: "I floored it at zero in `a.py`"
        deed = next((at for at, each in enumerate(clause.tokens[:2]) if not each.tags and each.text[-2:] == "ed"), None)
    return deed is None or denial < deed + 2 or (loose and clause.find(Tag.TROUBLE, start=denial) is None)


def _acted_on(clause: Clause, at: int, loose: bool) -> EditClaim:
    """Sort what follows the verb into its objects, and the places where it acts."""
    verb = clause.tokens[at]
    edit = EditClaim(clause.span, action_of(verb), own=Tag.SELF in clause, plain=verb.text not in _VAGUE)
    between: list[Token] = []
    for token in clause.tokens[at + 1 :]:
        placing = [each for each in between if each.tags & PLACING]
        if Tag.PATH in token:
            _add_path(edit, token, between, placing)
        elif Tag.CODE in token and _is_object(verb, edit.action, token, placing):
            edit.names += (token.text + (_set_to(clause, token) if Tag.SET in verb else ""),)
        elif Tag.TESTS in token and edit.action == "made" and not placing and _ends_phrase(clause, token):
            edit.new_tests = next((int(each.number) for each in between if each.number), 0)
        between.append(token)
    if edit.files and _only_names_a_file(verb, between, loose):
        edit.files = ()
    edit.plain &= not (verb.text == "added" and any(path.endswith("/") for path in edit.files))  # a pattern, it may be
    return edit


def _add_path(edit: EditClaim, path: Token, between: list[Token], placing: list[Token]) -> None:
    direct = not placing and all(each.tags & {Tag.DETERMINER, Tag.FILE, Tag.FILLER, Tag.PATH} for each in between)
    if direct or (edit.action == "renamed" and between and Tag.TO in between[-1]):
        edit.files += (path.text,)
    elif placing and _places(placing[-1], between, edit.action):
        edit.places += (path.text,)
        edit.plain &= not _only_points(between, placing[-1], path)
        edit.plain &= len(placing) == 1 or (Tag.IN in placing[-1] and Tag.THAT not in {*_all_tags(between)})


def _only_names_a_file(verb: Token, rest: list[Token], loose: bool) -> bool:
    """ "The `config.toml` loader", "added `x.log` to the ignore list"."""
    after = rest[1:2] if Tag.PATH in rest[0] and not loose else []
    followed = any(not each.tags and not each.text.endswith("ing") for each in after)
    return followed or (verb.text == "added" and len(rest) > 1 and any(Tag.TO in each for each in rest))


def _set_to(clause: Clause, name: Token) -> str:
    """The " = 30" of "set `DAYS` to 30". With a unit after it, the code may hold another number."""
    link, value, *rest = [*(each for each in clause.tokens if each.start > name.start), None, None][:3]
    plain = (
        link and value and Tag.TO in link and value.text.isdigit() and all(not each or Tag.IN in each for each in rest)
    )
    return f" = {value.text}" if plain and value and _NAME.fullmatch(name.text) else ""


def _only_points(between: list[Token], preposition: Token, path: Token) -> bool:
    """The path is where a thing was seen, not where it was mended: "as described in", "the failure in `test_a.py`"."""
    before = between[: between.index(preposition)]
    if before and (before[-1].text == "as" or before[-1].text.endswith(("ed", "shown", "seen", "found"))):
        return True
    is_a_kind_of_test = [each.text for each in before[-2:-1]] == ["regression"] and Tag.TESTS in before[-1]
    troubles = [each for each in before if each.tags & {Tag.FAIL, Tag.TROUBLE}]
    return source.role(path.text) is source.Role.TEST and len(troubles) > is_a_kind_of_test


def _ends_phrase(clause: Clause, token: Token) -> bool:
    """ "Added a test for", and not "added a test script"."""
    after = [each for each in clause.tokens if each.start > token.start][:1]
    return (
        token.text.startswith(("test", "spec"))
        and token.text != "testing"
        and all(each.tags & PLACING for each in after)
    )


def _is_file_label(clause: Clause) -> bool:
    return len(clause.tokens) == 1 and Tag.PATH in clause.tokens[0]


def _with_detail(edit: EditClaim, detail: Clause, voice: Setting) -> EditClaim:
    """ "`README.md`: added a section" says that the file changed, as plainly as "I changed `README.md`"."""
    verb = detail.find(*ACTIONS)
    if not detail.factual or detail.historic or detail.tags & {Tag.NOT, Tag.OTHERS, Tag.TESTS}:
        return edit
    if verb is None:
        return replace(edit, listed=voice.among_changes and not any(word.text in _LEFT_ALONE for word in detail.tokens))
    told = not voice.loose and voice.active(detail, verb) and detail.tokens[verb].text not in _VAGUE
    end = edit.span[1] if detail.tags & {Tag.CODE, Tag.PATH} else detail.end
    return replace(edit, span=(edit.span[0], end), plain=edit.plain or told)


def _with_count(edit: EditClaim, clause: Clause, ahead: list[Clause]) -> EditClaim:
    """ "`test_cart.py`: 12 tests"."""
    for detail in ahead[:1]:
        count, *rest = [token for token in detail.tokens if Tag.NEW not in token] or detail.tokens
        counted = count.number and rest and Tag.TESTS in rest[0] and Tag.PASS not in detail
        if counted and Tag.PATH in clause.tokens[-1] and (detail.joint is Tag.LABEL or detail.bracketed):
            return replace(edit, span=(edit.span[0], rest[0].end), new_tests=int(count.number or 0))
    return edit


def _all_tags(tokens: list[Token]) -> Iterator[Tag]:
    return (tag for token in tokens for tag in token.tags)


def _places(preposition: Token, between: list[Token], action: Action) -> bool:
    """Whether the path after this preposition is where the deed was done."""
    tail = between[between.index(preposition) + 1 :]
    if not all(token.tags & {Tag.DETERMINER, Tag.FILE} for token in tail):
        return False
    if Tag.IN in preposition:
        return True
    mentioned = any(Tag.MENTION in token for token in between[: between.index(preposition)][-1:])
    return (not mentioned and (preposition.text, action) in (("to", "made"), ("as", "made"), ("from", "deleted"))) or (
        preposition.text == "to" and any(Tag.CHANGE in token for token in between[: between.index(preposition)][-1:])
    )


def _is_object(verb: Token, action: Action, code: Token, placing: list[Token]) -> bool:
    if not (_NAME.fullmatch(code.text) or _ASSIGNMENT.fullmatch(code.text)) or re.match(r"v\d+\.", code.text):
        return False
    if action == "renamed":
        return bool(placing) and Tag.TO in placing[-1] and verb.text == "renamed"
    if action == "changed":
        return Tag.SET in verb and not placing
    return not placing or (action == "made" and [each.text for each in placing] == ["with"])


def _more_of(edit: EditClaim | None, clause: Clause) -> EditClaim | None:
    """The "`b.py`" of "Updated `a.py` and `b.py`"."""
    if edit is None or not (first := _next_item(clause)):
        return None
    span, paths = clause.span, tuple(clause.texts(Tag.PATH))
    if Tag.PATH in first:
        if edit.places:
            return EditClaim(span, edit.action, places=paths[:1], own=edit.own, plain=edit.plain)
        return EditClaim(span, edit.action, paths[:1], own=edit.own, plain=edit.plain) if edit.files else None
    named = edit.action != "changed" and bool(edit.names or not (edit.files or edit.places)) and Tag.CODE in first
    names = (first.text,) if named and (_NAME.fullmatch(first.text) or _ASSIGNMENT.fullmatch(first.text)) else ()
    firm = edit.plain and bool(edit.names or edit.new_tests is not None)
    return EditClaim(span, edit.action, (), paths, names, edit.own, plain=firm, finished=edit.finished)


def _next_item(clause: Clause) -> Token | None:
    """Its first word, if the clause is only one more item of a list."""
    has_verb = clause.tags & {Tag.IS, Tag.WAS, Tag.HAS, Tag.PASS, Tag.NOW, Tag.FAIL, Tag.SHOWS}
    if clause.joint not in (Tag.AND, Tag.COMMA) or clause.bracketed or has_verb:
        return None
    words = [token for token in clause.tokens if not token.tags & {Tag.DETERMINER, Tag.FILE}]
    if not words or not words[0].tags & {Tag.CODE, Tag.PATH, Tag.IN} or clause.unknown_words > (len(words) > 2):
        return None
    return None if len(words) > 1 and not words[1].tags else words[0]
