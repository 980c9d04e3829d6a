"""Claims about what the agent did to files, to git and to the machine.

A deed is the agent's own when it says "I", or has no subject ("Pushed to main"). In the passive it counts only if
its subject is a thing of that kind: "the fix is committed", but not "the transaction is committed".
"""

import re
from collections.abc import Iterator
from typing import Literal

from sayso.claims.claim import Claim, EditClaim, GitClaim, InstallClaim
from sayso.claims.reading.clauses import Clause
from sayso.claims.reading.tokens import Token
from sayso.claims.words.tags import Language, Tag

Action = Literal["made", "changed", "deleted", "renamed"]
ACTIONS: dict[Tag, Action] = {
    Tag.MADE: "made",
    Tag.DELETED: "deleted",
    Tag.RENAMED: "renamed",
    Tag.SET: "changed",
    Tag.CHANGED: "changed",
}
_LEADS = frozenset({Tag.SELF, Tag.HAS, Tag.FILLER, Tag.TICK})
_GIT_THINGS = frozenset(
    {Tag.CHANGE, Tag.COMMIT, Tag.BRANCH, Tag.PRONOUN, Tag.FILE, Tag.CODE, Tag.PATH, Tag.HASH, Tag.PULL_REQUEST}
)
_GLUE = frozenset({Tag.IS, Tag.WAS, Tag.HAS, Tag.FILLER, Tag.NOW, Tag.PASS, Tag.TICK})
_PLACING = frozenset({Tag.IN, Tag.TO, Tag.PREPOSITION, Tag.THAT, Tag.OF})
_ASSIGNMENT = re.compile(r"[\"']?[\w.-]+[\"']? ?[=:] ?\S.{0,60}")
_NAME = re.compile(r"[A-Za-z_][\w.:]{2,80}(?:\(.{0,80}\))?")


class Deeds:
    """Reads one passage. `listed_as` is the action of a lead-in such as "Files changed:"."""

    def __init__(self, language: Language, listed_as: Action | None) -> None:
        self._loose = language.loose
        self._listed_as = listed_as

    def read(self, sentence: list[Clause]) -> Iterator[Claim]:
        own = True  # so far the sentence tells of the agent's doings
        going_on: EditClaim | None = None
        for place, clause in enumerate(sentence):
            own = own or clause.joint in (Tag.BUT, Tag.LABEL) or Tag.SELF in clause
            if (
                not clause.factual
                or _denied(clause)
                or (Tag.OTHERS in clause.tokens[0] and Tag.DETERMINER not in clause)
            ):
                own, going_on = own and clause.bracketed, None
                continue
            found: list[Claim] = [*self._git(clause, sentence[place + 1 : place + 3], own), *self._install(clause, own)]
            if not found and not clause.historic:
                edit = self._edit(clause, own, place == 0) or _more_of(going_on, clause)
                going_on = edit or (going_on if clause.bracketed else None)
                if edit and (edit.files or edit.places or edit.names):
                    found.append(edit)
            yield from found
            told = bool(found or going_on) or Tag.SELF in clause or clause.tokens[0].text.endswith("ed")
            own = own and (
                told or len(clause.tokens) <= 2 or clause.bracketed or Tag.PASS in clause or Tag.DONE in clause
            )

    def _active(self, clause: Clause, at: int, own: bool) -> bool:
        return self._loose or (own and all(token.tags & _LEADS for token in clause.tokens[:at]))

    def _git(self, clause: Clause, ahead: list[Clause], own: bool) -> Iterator[GitClaim]:
        tokens, span = clause.tokens, (clause.start, clause.end)
        details = [clause, *(each for each in ahead[:1] if each.joint is Tag.LABEL or each.bracketed)]
        hashes = tuple(text.split()[0] for each in details for text in each.texts(Tag.HASH))
        at = clause.find(Tag.COMMITTED, Tag.PUSHED, Tag.MERGED)
        if Tag.WORK_TREE in clause and tokens[-1 if Tag.NOW not in tokens[-1] else -2 % len(tokens)].text == "clean":
            yield GitClaim(span, "clean")
        elif at is not None and self._is_git(clause, at, own):
            firm = not clause.historic and not (Tag.WAS in clause and Tag.MERGED in tokens[at])
            active = self._active(clause, at, own) or bool(clause.tags & {Tag.HAS, Tag.CHANGE, Tag.ALL, Tag.COMMIT})
            for token in tokens[at:] if self._loose else tokens[at : at + 1]:
                if Tag.COMMITTED in token and (token.text != "amended" or Tag.COMMIT in clause):
                    yield GitClaim(span, "commit", hashes, firm=firm and active, every=Tag.ALL in clause)
                elif Tag.PUSHED in token:
                    yield GitClaim(
                        span, "push", hashes, _branches(tokens[at:]), firm and (active or Tag.BRANCH in clause)
                    )
                elif Tag.MERGED in token and (
                    clause.tags & {Tag.PULL_REQUEST, Tag.BRANCH, Tag.REMOTE} or len(tokens) == 1
                ):
                    yield GitClaim(span, "merge", (), _requests(details), firm and self._active(clause, at, own))
        elif Tag.PULL_REQUEST in clause and (at := clause.find(Tag.OPENED)) is not None:
            request = clause.find(Tag.PULL_REQUEST) or 0
            direct = all(not token.tags & _PLACING for token in tokens[min(at, request) : max(at, request)])
            if direct and (self._active(clause, at, own) if at < request else clause.unknown_words <= 1):
                firm = not clause.historic and tokens[at].text not in ("open", "up") and Tag.OTHERS not in clause
                yield GitClaim(span, "pr", (), _requests(details), firm)
        elif (at := clause.find(Tag.MADE)) is not None and self._active(clause, at, own) and clause.unknown_words <= 1:
            branch, commit = clause.find(Tag.BRANCH, start=at), clause.find(Tag.COMMIT, start=at)
            direct = not any(token.tags & _PLACING for token in tokens[at : branch or commit])
            if branch and direct and tokens[at].text == "created" and clause.texts(Tag.CODE):
                yield GitClaim(span, "branch", refs=tuple(clause.texts(Tag.CODE)[:1]))
            elif commit and direct and tokens[commit].text.startswith("commit") and tokens[at].text == "created":
                yield GitClaim(span, "commit", hashes)
        elif tokens[0].text == "commit" and hashes and len(tokens) <= 2 and clause.joint is None:
            yield GitClaim((clause.start, details[-1].end), "commit", hashes, firm=False)
        elif Tag.PULL_REQUEST in tokens[0] and len(tokens) == 1 and (requests := _requests(details)):
            yield GitClaim((clause.start, details[-1].end), "pr", (), requests, firm=False)

    def _is_git(self, clause: Clause, at: int, own: bool) -> bool:
        tokens = clause.tokens
        if self._loose:
            return True
        after = [
            token for token in tokens[at + 1 :] if not token.tags & {Tag.DETERMINER, Tag.FILLER, Tag.NUMBER, Tag.NEW}
        ]
        if Tag.PUSHED in tokens[at] or tokens[at + 1 : at + 2] and Tag.TO in tokens[at + 1]:
            goal = next(
                (place for place, token in enumerate(after) if token.text in ("to", "onto", "into", "down", "back")),
                None,
            )
            places = {Tag.REMOTE, Tag.BRANCH, Tag.CODE, Tag.PULL_REQUEST, Tag.URL}
            if goal is not None and not any(
                token.tags & places or token.text == "git" for token in after[goal + 1 : goal + 4]
            ):
                return False
            if goal is not None and any(":" in token.text and Tag.CODE in token for token in after):
                return False  # an image, pushed to a registry
        if self._active(clause, at, own):
            named = Tag.SELF in clause or not after or at + 1 < len(tokens) and Tag.DETERMINER in tokens[at + 1]
            return named or bool(after[0].tags & (_GIT_THINGS | _PLACING | {Tag.REMOTE, Tag.URL, Tag.QUOTED}))
        subject = [
            token for token in tokens[:at] if not token.tags & _GLUE or Tag.PRONOUN in token or Tag.CHANGE in token
        ]
        if not subject:
            return own
        if after and not after[0].tags & (_PLACING | {Tag.PASS, Tag.NOW}):
            return False  # "the committed config"
        return len(subject) <= 5 and any(token.tags & _GIT_THINGS or token.text == "this" for token in subject[-2:])

    def _install(self, clause: Clause, own: bool) -> Iterator[InstallClaim]:
        at = clause.find(Tag.INSTALLED)
        if at is None or clause.historic:
            return
        active = self._active(clause, at, own)
        named = clause.tokens[at + 1 :] if active else clause.tokens[:at]
        stop = next((place for place, token in enumerate(named) if active and token.tags & _PLACING), len(named))
        packages = [token.text for token in named[:stop] if Tag.CODE in token and Tag.PATH not in token]
        words = [token.text for token in named[:stop] if not token.tags or Tag.RUNNER in token]
        if not packages and len(words) == 1 and not words[0].startswith(("dep", "package", "requirement")):
            packages = words
        if active or Tag.PASS in clause or Tag.HAS in clause or Tag.NOW in clause or Tag.IS not in clause:
            yield InstallClaim((clause.start, clause.end), tuple(packages), firm=active or Tag.PASS in clause)

    def _edit(self, clause: Clause, own: bool, opens: bool) -> EditClaim | None:
        tokens, span = clause.tokens, (clause.start, clause.end)
        at = clause.find(*ACTIONS)
        first = next((place for place, token in enumerate(tokens) if not token.tags & _LEADS), 0)
        if at is not None and self._active(clause, at, own) and not self._loose:
            return _acted_on(clause, at)
        paths = tuple(clause.texts(Tag.PATH))
        if not paths:
            return None
        action = action_of(tokens[at]) if at is not None else "changed"
        path = clause.find(Tag.PATH) or 0
        if at is not None and path < at and all(token.tags & _GLUE for token in tokens[path + 1 : at]):
            direct = not any(token.tags & _PLACING for token in tokens[:path])
            firm = direct and Tag.OTHERS not in clause and bool(clause.tags & {Tag.HAS, Tag.NOW}) and not self._loose
            return EditClaim(span, action if direct else "changed", paths[:1], firm=firm)
        if opens and self._listed_as and path == first:
            return EditClaim(span, self._listed_as, paths[:1])
        past = self._active(clause, first, own) and tokens[first].text.endswith("ed") and not tokens[first].tags
        if at is not None or past or clause.tags & {Tag.CHANGE, Tag.NOW} or (opens and len(tokens) == 1):
            return EditClaim(span, "changed", places=paths, firm=False)
        return None


def action_of(verb: Token) -> Action:
    return next(action for tag, action in ACTIONS.items() if tag in verb)


def _denied(clause: Clause) -> bool:
    """ "Not pushed", "nothing was changed"; but not "pushed without errors"."""
    denial = clause.find(Tag.NOT)
    deed = clause.find(*ACTIONS, Tag.COMMITTED, Tag.PUSHED, Tag.MERGED, Tag.OPENED, Tag.INSTALLED)
    return denial is not None and (deed is None or denial < deed + 2 or not clause.tokens[denial].text.isascii())


def _acted_on(clause: Clause, at: int) -> EditClaim:
    """Sort what follows the verb into its objects, and the places where it acts."""
    verb, files, places, names = clause.tokens[at], [], [], []
    action = action_of(verb)
    between: list[Token] = []
    firm, count = True, None
    for token in clause.tokens[at + 1 :]:
        placing = [each for each in between if each.tags & _PLACING]
        if Tag.PATH in token:
            if not placing and all(each.tags & {Tag.DETERMINER, Tag.FILE, Tag.FILLER, Tag.PATH} for each in between):
                files.append(token.text)
            elif action == "renamed" and between and Tag.TO in between[-1]:
                files.append(token.text)
            elif placing and _places(placing[-1], between, action):
                places.append(token.text)
                firm &= len(placing) == 1 or Tag.IN in placing[-1] and Tag.THAT not in {*_all_tags(between)}
        elif Tag.CODE in token and _is_object(verb, action, token, placing):
            names.append(token.text)
        elif Tag.TESTS in token and action == "made" and not placing:
            count = next((int(each.number) for each in between if each.number), None)
        between.append(token)
    followed = (
        files and Tag.PATH in clause.tokens[at + 1] and len(clause.tokens) > at + 2 and not clause.tokens[at + 2].tags
    )
    if followed or (verb.text == "added" and files and len(between) > 1 and any(Tag.TO in each for each in between)):
        files = []  # "the `config.toml` loader", "added `x.log` to the ignore list"
    firm &= verb.text not in ("made", "put", "took", "marked", "applied", "documented", "saved", "generated")
    span = (clause.start, clause.end)
    return EditClaim(span, action, tuple(files), tuple(places), tuple(names), firm, Tag.SELF in clause, count)


def _all_tags(tokens: list[Token]) -> Iterator[Tag]:
    return (tag for token in tokens for tag in token.tags)


def _places(preposition: Token, between: list[Token], action: Action) -> bool:
    """Whether the path after this preposition is where the deed was done."""
    tail = between[between.index(preposition) + 1 :]
    if not all(token.tags & {Tag.DETERMINER, Tag.FILE} for token in tail):
        return False
    if Tag.IN in preposition:
        return True
    mentioned = any(Tag.MENTION in token for token in between[-3:])
    return not mentioned and (preposition.text, action) in (("to", "made"), ("from", "deleted"))


def _is_object(verb: Token, action: Action, code: Token, placing: list[Token]) -> bool:
    if not (_NAME.fullmatch(code.text) or _ASSIGNMENT.fullmatch(code.text)):
        return False
    if action == "renamed":
        return bool(placing) and Tag.TO in placing[-1] and verb.text == "renamed"
    if action == "changed":
        return Tag.SET in verb and not placing
    return not placing or (action == "made" and [each.text for each in placing] == ["with"])


def _more_of(edit: EditClaim | None, clause: Clause) -> EditClaim | None:
    """The "`b.py`" of "Updated `a.py` and `b.py`"."""
    if edit is None or clause.joint not in (Tag.AND, Tag.COMMA) or clause.bracketed:
        return None
    words = [token for token in clause.tokens if not token.tags & {Tag.DETERMINER, Tag.FILE}]
    if not words or not words[0].tags & {Tag.CODE, Tag.PATH, Tag.IN} or clause.unknown_words > (len(words) > 2):
        return None
    if clause.tags & {Tag.IS, Tag.WAS, Tag.HAS, Tag.PASS, Tag.NOW, Tag.FAIL, Tag.SHOWS} or (
        len(words) > 1 and not words[1].tags
    ):
        return None
    span, paths = (clause.start, clause.end), tuple(clause.texts(Tag.PATH))
    if Tag.PATH in words[0]:
        direct = bool(edit.files) and not edit.places
        if not direct and not edit.places:
            return None
        return EditClaim(
            span, edit.action, paths[:1] if direct else (), () if direct else paths[:1], (), edit.firm, edit.own
        )
    named = edit.action != "changed" and bool(edit.names or not (edit.files or edit.places)) and Tag.CODE in words[0]
    names = (
        (words[0].text,) if named and (_NAME.fullmatch(words[0].text) or _ASSIGNMENT.fullmatch(words[0].text)) else ()
    )
    firm = edit.firm and bool(edit.names or edit.new_tests)
    return EditClaim(span, edit.action, (), paths, names, firm, edit.own, edit.new_tests and 1 if not paths else None)


def _branches(tokens: list[Token]) -> tuple[str, ...]:
    """The branch in "pushed to `origin/main`"."""
    goal = next((place for place, token in enumerate(tokens) if Tag.TO in token), len(tokens))
    named = [
        token.text for token in tokens[goal + 1 : goal + 3] if Tag.CODE in token or token.text in ("main", "master")
    ]
    return tuple(
        name.removeprefix("origin/") for name in named if name not in ("origin", "upstream") and " " not in name
    )


def _requests(clauses: list[Clause]) -> tuple[str, ...]:
    """The numbers of the pull requests named."""
    numbers = []
    for clause in clauses:
        for before, token in zip([None, *clause.tokens], clause.tokens, strict=False):
            if Tag.URL in token and (found := re.search(r"/(?:pull|merge_requests)/(\d+)", token.text)):
                numbers.append(found[1])
            elif token.text.isdigit() and (before is None or Tag.PULL_REQUEST in before):
                numbers.append(token.text)
    return tuple(dict.fromkeys(numbers))
