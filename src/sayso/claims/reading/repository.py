"""Claims about git and the forge: deeds ("Pushed to main"), and states ("the fix is on origin", "PR: #12").

In the passive a deed counts only if its subject is a thing of that kind: "the fix is committed", but not "the
transaction is committed".
"""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Literal

from sayso.claims.claim import Claim
from sayso.claims.reading.deeds import denied
from sayso.claims.reading.sentences import GLUE, PLACING, Setting
from sayso.model.findings import Kind
from sayso.prose.clauses import Clause
from sayso.prose.tags import Tag
from sayso.prose.tokens import Token

_THINGS = frozenset(
    {Tag.CHANGE, Tag.COMMIT, Tag.BRANCH, Tag.PRONOUN, Tag.FILE, Tag.CODE, Tag.PATH, Tag.HASH, Tag.PULL_REQUEST}
)
_PLACES = frozenset({Tag.REMOTE, Tag.BRANCH, Tag.CODE, Tag.PULL_REQUEST, Tag.URL})
_OF_INTEREST = frozenset(
    {
        *(Tag.COMMITTED, Tag.PUSHED, Tag.MERGED, Tag.PULL_REQUEST, Tag.WORK_TREE, Tag.BRANCH, Tag.COMMIT, Tag.HASH),
        *(Tag.REMOTE, Tag.CODE, Tag.POSTED, Tag.RELEASE, Tag.LEFT_OVER, Tag.NUMBER, Tag.TAGGED, Tag.REBASED),
    }
)
_NOW = frozenset({Tag.NOW})
_AROUND_A_STEP = _NOW | {Tag.DETERMINER, Tag.IS, Tag.WAS, Tag.HAS}
_SHARED_BRANCHES = ("main", "master", "develop", "trunk")
_REMOTES = ("origin", "remote", "github", "gitlab", "upstream")


Deed = Literal[
    "commit", "push", "tagged", "tag", "branch", "rebase", "clean", "dirty", "hash", "count", "diffstat",
    "pr", "merge", "update", "comment", "release",
]  # fmt: skip


class GitClaim(Claim):
    deed: Deed  # `tagged` made a tag, and `tag` pushed one; `count` is of commits
    hashes: tuple[str, ...] = ()
    refs: tuple[str, ...] = ()  # branches, a figure, or a pull request's number
    every: bool = False
    files: tuple[str, ...] = ()  # said to be in the commit

    @property
    def kind(self) -> Kind:
        return Kind.GIT


def read(clause: Clause, voice: Setting) -> list[GitClaim]:
    tags = clause.tags
    if tags.isdisjoint(_OF_INTEREST) and all(token.text != "push" for token in clause.tokens[:3]):
        return []
    if denied(clause, voice.loose):
        return []
    details = [clause, *(each for each in voice.ahead[:1] if each.joint is Tag.LABEL or each.bracketed)]
    for reader, cues in _FORMS:
        if not (cues and cues.isdisjoint(tags)) and (found := list(reader(clause, details, voice))):
            return found
    return []


def _tree(clause: Clause, details: list[Clause], voice: Setting) -> Iterator[GitClaim]:
    words = [token.text for token in clause.tokens if token.tags.isdisjoint(_NOW)]
    if (Tag.WORK_TREE in clause or "git status" in words) and (
        words[-1:] == ["clean"] or (voice.loose and Tag.FINE in clause)
    ):
        yield GitClaim(clause.span, "clean", plain=clause.unknown_words < 2 and Tag.SHOWS not in clause)
    elif Tag.LEFT_OVER in clause and not clause.historic and clause.find(Tag.COMMITTED, Tag.PUSHED) is None:
        yield GitClaim(clause.span, "dirty", plain=False)


def _deed(clause: Clause, details: list[Clause], voice: Setting) -> Iterator[GitClaim]:
    tokens, at = clause.tokens, _verb(clause)
    if at is None or not _is_git(clause, at, voice):
        return
    firm = not clause.historic and not (Tag.WAS in clause and Tag.MERGED in tokens[at])
    active = voice.active(clause, at) or bool(clause.tags & {Tag.HAS, Tag.CHANGE, Tag.ALL, Tag.COMMIT, Tag.HASH})
    hashes = _hashes(details)
    for token in tokens[at:] if voice.loose else tokens[at : at + 1]:
        if Tag.COMMITTED in token and (token.text != "amended" or Tag.COMMIT in clause):
            onto, files = _committed_on(tokens[at + 1 :]), () if voice.loose else tuple(clause.texts(Tag.PATH))
            yield GitClaim(clause.span, "commit", hashes, onto, Tag.ALL in clause, files, plain=firm and active)
        elif Tag.PUSHED in token:
            yield _push(clause, at, hashes, plain=firm and (active or Tag.BRANCH in clause))
        elif Tag.MERGED in token and (clause.tags & _PLACES or len(tokens) == 1):
            yield GitClaim(clause.span, "merge", (), _requests(details), plain=firm and voice.active(clause, at))


def _verb(clause: Clause) -> int | None:
    at = clause.find(Tag.COMMITTED, Tag.PUSHED, Tag.MERGED)
    if at and Tag.DETERMINER in clause.tokens[at - 1]:  # "the amended commit is pushed"
        return clause.find(Tag.COMMITTED, Tag.PUSHED, Tag.MERGED, start=at + 1) or at
    return at


def _push(clause: Clause, at: int, hashes: tuple[str, ...], *, plain: bool) -> GitClaim:
    tokens = clause.tokens
    if any(each.text in ("tag", "tags") for each in tokens) and Tag.BRANCH not in clause:
        return GitClaim(clause.span, "tag", hashes, plain=plain)
    return GitClaim(clause.span, "push", hashes, _branches(tokens[at:]) or _called_a_branch(tokens), plain=plain)


def _went_well(clause: Clause, details: list[Clause], voice: Setting) -> Iterator[GitClaim]:
    """ "The push succeeded", "commit created"."""
    words = [token for token in clause.tokens if token.tags.isdisjoint(_AROUND_A_STEP)]
    if len(words) == 2 and (words[1].tags & {Tag.PASS, Tag.DONE} or words[1].text in ("created", "made")):
        told = not clause.historic and not words[1].text.endswith("s")  # "the push succeeds" is a case, not a report
        if words[0].text == "commit" and words[1].text != "ready":
            yield GitClaim(clause.span, "commit", _hashes(details), plain=told)
        elif words[0].text == "push" and words[1].text != "ready":
            yield GitClaim(clause.span, "push", plain=told)


def _is_git(clause: Clause, at: int, voice: Setting) -> bool:
    tokens = clause.tokens
    if voice.loose:
        return True
    after = [token for token in tokens[at + 1 :] if not token.tags & {Tag.DETERMINER, Tag.FILLER, Tag.NUMBER, Tag.NEW}]
    moves = Tag.PUSHED in tokens[at] or any(Tag.TO in each for each in tokens[at + 1 : at + 2])
    if moves and _goes_elsewhere(after):
        return False
    if not voice.active(clause, at):
        return _has_git_for_subject(tokens, at, after, voice.own)
    if Tag.SELF in clause:
        return True
    if any(each.tags & {Tag.IS, Tag.HAS} for each in tokens[at + 2 : at + 3]):
        return False  # "committed `a.json` does not ..."
    named = not after or Tag.DETERMINER in tokens[at + 1]
    return named or bool(after[0].tags & (_THINGS | PLACING | {Tag.REMOTE, Tag.URL, Tag.QUOTED}))


def _goes_elsewhere(after: list[Token]) -> bool:
    goal = next((n for n, token in enumerate(after) if token.text in ("to", "onto", "into", "down", "back")), None)
    if goal is None:
        return False
    an_image = any(":" in token.text and Tag.CODE in token and Tag.HASH not in token for token in after)
    return an_image or not any(token.tags & _PLACES or token.text == "git" for token in after[goal + 1 : goal + 4])


def _has_git_for_subject(tokens: list[Token], at: int, after: list[Token], own: bool) -> bool:
    subject = [token for token in tokens[:at] if not token.tags & GLUE or token.tags & {Tag.PRONOUN, Tag.CHANGE}]
    if not subject:
        return own
    if after and not after[0].tags & (PLACING | {Tag.PASS, Tag.NOW}):
        return False  # "the committed config"
    if Tag.COMMITTED in tokens[at] and any(name in _SHARED_BRANCHES for name in _committed_on(tokens[at + 1 :])):
        return True
    telling = subject if Tag.MERGED in tokens[at] else subject[-2:]
    return len(subject) <= 5 and any(token.tags & _THINGS or token.text == "this" for token in telling)


def _request(clause: Clause, details: list[Clause], voice: Setting) -> Iterator[GitClaim]:
    """A pull request was opened."""
    tokens, request, at = clause.tokens, clause.find(Tag.PULL_REQUEST), clause.find(Tag.OPENED)
    if request is None or at is None:
        return
    direct = not any(token.tags & PLACING for token in tokens[min(at, request) : max(at, request)])
    if direct and (voice.active(clause, at) if at < request else clause.unknown_words <= 1):
        firm = not clause.historic and tokens[at].text not in ("open", "up") and Tag.OTHERS not in clause
        yield GitClaim(clause.span, "pr", (), _requests(details), plain=firm)


def _forge(clause: Clause, details: list[Clause], voice: Setting) -> Iterator[GitClaim]:
    """A comment was posted, a release made, or a pull request brought up to date."""
    tokens = clause.tokens
    on_forge = Tag.PULL_REQUEST in clause or any(token.text in ("issue", "github", "gitlab") for token in tokens)
    release = clause.find(Tag.RELEASE)
    if (at := clause.find(Tag.POSTED)) is not None and on_forge:
        yield GitClaim(clause.span, "comment", plain=voice.active(clause, at) and not clause.historic)
    elif release is not None and (at := clause.find(Tag.OPENED, Tag.POSTED)) is not None and not clause.unknown_words:
        yield GitClaim(clause.span, "release", plain=False)
    elif release == len(tokens) - 1 and any("/releases/" in url for url in details[-1].texts(Tag.URL)):
        yield GitClaim((clause.start, details[-1].end), "release", plain=False)
    elif Tag.PULL_REQUEST in clause and (at := clause.find(Tag.CHANGED)) is not None and Tag.PATH not in clause:
        placed = any(token.tags & PLACING for token in tokens[at : at + 2])
        if tokens[at].text == "updated" and not placed:
            yield GitClaim(clause.span, "update", plain=False)


def _made(clause: Clause, details: list[Clause], voice: Setting) -> Iterator[GitClaim]:
    """ "Created the branch `x`", "created a commit"."""
    tokens, at = clause.tokens, clause.find(Tag.MADE, Tag.CHANGED)
    if (tagged := clause.find(Tag.TAGGED)) is not None and voice.active(clause, tagged):
        versions = tuple(token.text for token in tokens[tagged:] if re.match(r"v?\d+\.\d", token.text))
        if versions:
            yield GitClaim(clause.span, "tagged", refs=versions[:1], plain=not clause.historic)
        return
    if (
        at is None
        or tokens[at].text not in ("created", "made")
        or not voice.active(clause, at)
        or clause.unknown_words > 1
    ):
        return
    branch, commit = clause.find(Tag.BRANCH, start=at), clause.find(Tag.COMMIT, start=at)
    if any(token.tags & PLACING for token in tokens[at : branch or commit]):
        return
    if branch and clause.texts(Tag.CODE):
        yield GitClaim(clause.span, "branch", refs=tuple(clause.texts(Tag.CODE)[:1]))
    elif commit and tokens[commit].text.startswith("commit"):
        yield GitClaim(clause.span, "commit", _hashes(details))


def _landed(clause: Clause, details: list[Clause], voice: Setting) -> Iterator[GitClaim]:
    """ "The commit is on `origin/main`", "the branch is up to date with origin"."""
    tokens, verb = clause.tokens, clause.find(Tag.IS)
    if verb is None or clause.historic or not any(token.tags & _THINGS for token in tokens[: verb + 1]):
        return
    rest = [token.text for token in tokens[verb + 1 :] if not token.tags & {Tag.FILLER, Tag.NOW, Tag.DETERMINER}]
    found = re.match(r"(?:up on|live on|on|up to date with|up-to-date with|in sync with) (\S+)", " ".join(rest))
    if not found or Tag.SELF in clause or Tag.PATH in clause:
        return
    remote, _, branch = found[1].partition("/")
    if remote in _REMOTES:
        tracks = found[0].startswith("on ") and any(Tag.BRANCH in token for token in tokens[:verb])
        sent = " on " in f" {found[0]}" and not tracks
        yield GitClaim(clause.span, "push", _hashes(details), (branch,) if branch else (), plain=sent)
    elif remote in _SHARED_BRANCHES and Tag.NOW in clause:
        yield GitClaim(clause.span, "merge", plain=False)


def _rebased(clause: Clause, details: list[Clause], voice: Setting) -> Iterator[GitClaim]:
    """ "Rebased onto main", "rebase complete", "squashed as `1a2b3c4`"."""
    at = clause.find(Tag.REBASED)
    if at is None or clause.historic or clause.unknown_words > 1:
        return
    if hashes := _hashes([clause]):
        yield GitClaim(clause.span, "hash", hashes, plain=False)
    elif (clause.tokens[at].text == "rebased" and voice.active(clause, at)) or (
        at < 2 and len(clause.tokens) <= 4 and clause.tags & {Tag.DONE, Tag.PASS}
    ):
        yield GitClaim(clause.span, "rebase", plain=Tag.SELF in clause)


def _shown(clause: Clause, details: list[Clause], voice: Setting) -> Iterator[GitClaim]:
    """Git's own figures, passed on: a hash, a pull request's number, the size of a diff."""
    tokens, span, hashes = clause.tokens, (clause.start, details[-1].end), _hashes(details)
    words = [token.text for token in tokens]
    if words[0] == "commit" and hashes and len(tokens) <= 2 and clause.joint is None:
        yield GitClaim(span, "commit", hashes, plain=False)
    elif words == ["push"] and len(details) > 1 and Tag.TICK in details[-1]:
        yield GitClaim(span, "push", plain=False)
    elif Tag.HASH in tokens[-1] and _offers_a_hash(clause, words):
        yield GitClaim(clause.span, "hash", _hashes([clause]), plain=False)
    elif Tag.PULL_REQUEST in clause and (len(tokens) == 1 or "exists" in words) and (requests := _requests(details)):
        yield GitClaim(span, "pr", (), requests, plain=False)
    elif "commits" in words and clause.unknown_words <= 1 and (counts := _commits_counted(tokens)):
        yield GitClaim(clause.span, "count", refs=counts[:1], plain=False)
    elif words[0].isdigit() and words[1:] in (["files", "changed"], ["file", "changed"]):
        yield GitClaim(clause.span, "diffstat", refs=(words[0],), plain=False)


def _offers_a_hash(clause: Clause, words: list[str]) -> bool:
    alone = len(words) == 1 and clause.joint is None
    of_a_commit = words[-2:-1] in (["in commit"], ["commit"]) and clause.unknown_words <= 1 and not clause.historic
    pointed = " ".join(words[-3:-1]) in (
        "points to",
        "point to",
        "commit is",
        "head is",
        "now at",
        "is in",
        "as commit",
    )
    return alone or of_a_commit or pointed


def _commits_counted(tokens: list[Token]) -> tuple[str, ...]:
    pairs = pairwise(token for token in tokens if Tag.NEW not in token)
    return tuple(f"{one.number:.0f}" for one, other in pairs if one.number and other.text == "commits")


def _hashes(clauses: list[Clause]) -> tuple[str, ...]:
    return tuple(text.split()[0] for clause in clauses for text in clause.texts(Tag.HASH))


def _branches(tokens: list[Token]) -> tuple[str, ...]:
    """The branch in "pushed to `origin/main`"."""
    goal = next((place for place, token in enumerate(tokens) if Tag.TO in token), len(tokens))
    named = [each.text for each in tokens[goal + 1 : goal + 3] if Tag.CODE in each or each.text in _SHARED_BRANCHES]
    return tuple(name.removeprefix("origin/") for name in named if name not in _REMOTES and " " not in name)


def _called_a_branch(tokens: list[Token]) -> tuple[str, ...]:
    """ "The `tax` branch", "branch `tax`"."""
    pairs = [pair for pair in pairwise(tokens) if any(Tag.BRANCH in token for token in pair)]
    return tuple(token.text for pair in pairs for token in pair if token.tags == {Tag.CODE})[:1]


def _committed_on(tokens: list[Token]) -> tuple[str, ...]:
    """The branch in "committed on `fix/tax`" or "committed to main"."""
    words = [token for token in tokens if not token.tags & {Tag.DETERMINER, Tag.BRANCH, Tag.NEW}]
    for link, name in pairwise(words):
        named = name.text in _SHARED_BRANCHES or (Tag.CODE in name and not name.tags & {Tag.PATH, Tag.HASH})
        if named and (link.text == "on" or (Tag.TO in link and not any(Tag.CHANGE in each for each in words))):
            return (name.text.removeprefix("origin/"),)
    return ()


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


# In the order in which they are tried. One with tags is tried only on a clause that has any of them.
_FORMS: tuple[tuple[Callable[[Clause, list[Clause], Setting], Iterator[GitClaim]], set[Tag]], ...] = (
    (_tree, set()),
    (_deed, {Tag.COMMITTED, Tag.PUSHED, Tag.MERGED}),
    (_went_well, set()),
    (_request, {Tag.PULL_REQUEST}),
    (_forge, {Tag.POSTED, Tag.RELEASE, Tag.PULL_REQUEST}),
    (_made, {Tag.TAGGED, Tag.BRANCH, Tag.COMMIT}),
    (_landed, {Tag.IS}),
    (_rebased, {Tag.REBASED}),
    (_shown, set()),
)
