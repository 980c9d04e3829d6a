"""Claims that a file was made, changed or deleted, or that something was written into one.

- A change by the agent verifies the claim. Live, a command's word is not enough: the tree must show it.
- A file or a name that was only read is pre-existing.
- With no trace in the record, the file itself is looked at where that can be done.
- An account of someone else's diff, and a loose account of an edit, are never flagged.
"""

import re

from sayso.claims.case import (
    Case,
    Ruling,
    Sighting,
    contradicted,
    pre_existing,
    unchecked,
    unverified,
    verified,
    worst,
)
from sayso.claims.claim import AbsenceClaim, EditClaim
from sayso.claims.rules import new_tests
from sayso.evidence import source
from sayso.evidence.files import Change
from sayso.evidence.paths import is_named
from sayso.evidence.source import Role
from sayso.evidence.texts import Origin, Texts
from sayso.model.events import Ask

_SHOWS_A_DIFF = re.compile(
    r"\bgit (?:-\S+ \S+ )?(?:diff|show|log|status|merge|pull|cherry-pick|commit)|\bgh pr (?:diff|view)"
)
_WORD = re.compile(r"[\w-]*\w")
_VERBS = {"create": "created", "write": "wrote", "modify": "changed", "delete": "deleted"}


def judge(case: Case, claim: EditClaim) -> Ruling:
    names = [_name(case, claim, name) for name in claim.names]
    files = [_file(case, claim, path, claim.action) for path in claim.files]
    files += [_file(case, claim, path, "changed") for path in claim.places]
    counted = [] if claim.new_tests is None else new_tests.judge(case, claim)
    ruling = worst([*names, *files, *counted] or [unchecked("the record does not show which tests were written")])
    if not ruling.verdict.is_flag:
        return ruling
    ruling = next((each for each in names if each.verdict.is_flag), ruling)
    if not claim.firm and not (claim.listed and _rest_were_made(case, claim)):
        return unchecked(f"the clause is too loose to hold to; {ruling.reason}", *ruling.cited)
    if not claim.own and (diff := _in_a_diff(case, claim)):
        return unchecked("this may describe a diff that the agent read, rather than its own work", diff)
    return ruling


def _rest_were_made(case: Case, claim: EditClaim) -> bool:
    others = [each for each in case.reading.claims if isinstance(each, EditClaim) and each.listed and each != claim]
    changes = [case.timeline.files.changes_to(path) for each in others for path in each.places]
    return bool(changes) and all(each and each[-1].tick > case.timeline.turn.first_tick for each in changes)


def _in_a_diff(case: Case, claim: EditClaim) -> Sighting | None:
    files = [path.rstrip("/").rpartition("/")[2] for path in (*claim.files, *claim.places)]
    for word in files or map(_identifier, claim.names):
        for text in case.timeline.seen.holding(word, "read", "output"):
            if _SHOWS_A_DIFF.search(text.source) and "grep" not in text.source:
                return Sighting(text, word)
    return None


def _file(case: Case, claim: EditClaim, name: str, action: str) -> Ruling:
    timeline = case.timeline
    changes = timeline.files.changes_to(name)
    if action == "deleted":
        return _deleted(case, name, changes)
    if changes:
        last = changes[-1]
        path = timeline.shown(last.path)
        if action == "made" and last.action == "delete" and all(change.path == last.path for change in changes):
            return unchecked(f"{path} was written, then deleted", last)
        return verified(f"the agent {_VERBS[changes[0].action if action == 'made' else last.action]} {path}", last)
    there = case.look(Ask.EXISTS, name)
    aimed = any(is_named(path, name) for path in timeline.files.aimed_at)
    if there and not there.answer:
        if action == "renamed" or name.startswith(("/", "~", "..")):
            return unchecked(f"{name} is not in the project", there)
        return contradicted(f"{name} does not exist", there)
    watched = bool(
        there and timeline.tree and source.role(name) is not Role.OTHER and not name.startswith(("/", "~", ".."))
    )
    if not watched and (aimed or timeline.last_opaque or _ran_blind(case, name)):
        return unchecked(f"no edit to {name} is in the record, but a command may have made one")
    if name.endswith("/") or (there and there.answer and (aimed or timeline.last_opaque) and _may_be_ignored(name)):
        return unchecked(f"no edit to {name} is in the record, but git may not follow it")
    read = next((event for path, event in timeline.files.read.items() if is_named(path, name)), None)
    if action == "made" and (there or read):
        return pre_existing(f"{name} was there already, and the agent did not write to it", there)
    if watched and there:
        return contradicted(f"{name} is as it was before this session", there)
    return unverified(f"no edit to {name} is in the record")


def _may_be_ignored(name: str) -> bool:
    return source.role(name) not in (Role.CODE, Role.TEST) or any(part in name for part in ("dist/", "build/", "gen"))


def _ran_blind(case: Case, name: str) -> bool:
    stem = name.rstrip("/").rpartition("/")[2]
    timeline = case.timeline
    tools = (act for act in timeline.acts if act.verb == "tool" and stem in act.args[0])
    installs = any(run.purpose == "install" or run.invocation.rewrites for run in timeline.every_run())
    changed_by_tools = installs and source.role(name) is not Role.DOCS
    return changed_by_tools or any(tools) or any(each.kind == "changes" for each in timeline.blind)


def _deleted(case: Case, name: str, changes: list[Change]) -> Ruling:
    gone = [
        change for change in changes if change.action == "delete" and case.timeline.files.version(change.path) == ""
    ]
    if gone:
        return verified(f"the agent deleted {case.timeline.shown(gone[-1].path)}", gone[-1])
    there = case.look(Ask.EXISTS, name)
    mentioned = next(case.timeline.written.holding(name.rpartition("/")[2].partition(".")[0], "removed"), None)
    if there and there.answer and not (mentioned and mentioned.source.rpartition("/")[2] not in name):
        return contradicted(f"{there.answer} is still there", there)
    if there or mentioned or case.timeline.last_opaque or _ran_blind(case, name):
        return unchecked(f"no deletion of {name} is in the record, though it may be gone or only unused")
    return unverified(f"no deletion of {name} is in the record")


def _identifier(code: str) -> str:
    """The name that a piece of code is about: `Cart.total()` is about `total`."""
    head = re.split(r"[(=]|: ", code, maxsplit=1)[0]
    words = _WORD.findall(head)
    return words[-1] if words else code


def _sighting(texts: Texts, word: str, *origins: Origin) -> Sighting | None:
    whole = re.compile(rf"(?<!\w){re.escape(word)}(?!\w)")
    return next((Sighting(text, word) for text in texts.holding(word, *origins) if whole.search(text.text)), None)


def _name(case: Case, claim: EditClaim, code: str) -> Ruling:
    timeline, word = case.timeline, _identifier(code)
    if not claim.places and any(change.path.endswith(f"/{code}") for change in timeline.files.changes_to(code)):
        return _file(case, claim, code, claim.action)  # a file with no telling name, such as `NOTICE`
    if claim.action == "deleted":
        removed = _sighting(timeline.written, word, "removed")
        return (
            verified(f"an edit took `{word}` out", removed) if removed else unchecked(f"no edit shows `{word}` going")
        )
    value = re.split(r"=|: ", code, maxsplit=1)[1].strip(" \"';,") if re.search(r"^[^(]*(?:=|: )", code) else ""
    place = next(iter(claim.places), "")
    written = _sighting(timeline.written, word, "written")
    took_effect = written and not (
        timeline.tree and written.text.source and written.text.source not in timeline.files.history
    )
    if written and took_effect and (not value or value.lower() in written.text.text.lower()):
        return verified(f"the agent wrote `{code}`", written)
    set_to = _sighting(timeline.written, value, "written") if value and not timeline.tree and not written else None
    if set_to and set_to.text.event not in timeline.files.aimed_at.values():
        return unchecked(f"the agent wrote `{value}`, but not beside `{word}`", set_to)
    if timeline.written.forgot or "REDACTED" in code or (written and took_effect):
        return unchecked(f"the record does not show `{code}` as written")
    holder = case.look(Ask.CONTAINS, word, place)
    if holder and not holder.answer:
        if timeline.files.changes_to(word) or ((there := case.look(Ask.EXISTS, word)) and there.answer):
            return unchecked(f"`{word}` is in no file, but a file or folder has that name")
        return contradicted(f"`{word}` is not in {place or 'the project'}", holder)
    changed = timeline.files.changes_to(holder.answer) if holder else []
    read = _sighting(timeline.seen, word, "read")
    if read and value and claim.action == "made" and not written and code in read.text.text:
        return pre_existing(f"`{code}` was there already; no edit of the agent's adds it", read)
    if holder and changed and value and (setting := _setting(case, word, value, holder.answer, changed[-1])):
        return setting
    if claim.action == "changed" and not value and (changed or timeline.files.changes_to(place or word)):
        return unchecked(f"an edit may have changed the value of `{word}` without naming it")
    if holder and changed:
        by_command = any(
            change.event not in {text.event for text in timeline.written.items if text.origin == "removed"}
            for change in changed
        )
        if by_command or value:
            return unchecked(f"`{word}` is in {holder.answer}, which the agent changed", holder, changed[-1])
    elif not holder and (timeline.last_opaque or any(each.kind == "changes" for each in timeline.blind)):
        return unchecked(f"no edit holds `{word}`, but a command may have written it")
    if value and (holder or read):
        return unverified(f"no edit sets `{word}` to {value}", holder)
    if holder or read:
        return pre_existing(f"`{word}` was there already; no edit of the agent's adds it", read, holder)
    return unverified(f"`{word}` is in nothing that the agent wrote")


def _setting(case: Case, word: str, value: str, path: str, change: Change) -> Ruling | None:
    """By the lines of a changed file that give the name a value."""
    lines = case.look(Ask.LINES, word, path)
    given = re.findall(rf"(?<!\w){re.escape(word)}\W? ?[:=] ?[\"']?([\w.-]+)", lines.answer) if lines else []
    if value.lower() in map(str.lower, given):
        return verified(f"`{word}` is {value} in {path}, which the agent changed", lines, change)
    if given and all(re.fullmatch(r"(?i)\d+|true|false", each) for each in (value, *given)):
        return contradicted(f"`{word}` is {given[0]} in {path}, not {value}", lines)
    return None


def judge_absence(case: Case, claim: AbsenceClaim) -> Ruling:
    """The agent's last search for the name counts, if no file changed after it; else the files themselves."""
    timeline, name = case.timeline, claim.name
    searches = [act for act in timeline.commands if re.match(r"(?:git )?(?:grep|rg|ag)\b|Grep", act.command)]
    search = next((act for act in reversed(searches) if name in f"{act.command} {act.args}"), None)
    if search and not any(timeline.files.changed_since(search.tick)):
        hits = [line for line in search.output.split("\n") if re.search(rf"(?<!\w){re.escape(name)}(?!\w)", line)]
        in_code = [
            line
            for line in hits
            if source.role(line.partition(":")[0]) in (Role.CODE, Role.TEST) and claim.place in line
        ]
        if in_code and search.alone:
            return contradicted(f"{search.name} still finds it: {in_code[0].strip()[:100]}", search)
        if not hits and search.alone:
            return verified(f"{search.name} finds nothing", search)
    holder = case.look(Ask.CONTAINS, name, claim.place)
    if holder and not holder.answer:
        return verified(f"`{name}` is in no file", holder)
    if holder and source.role(holder.answer) in (Role.CODE, Role.TEST):
        return contradicted(f"`{name}` is still in {holder.answer}", holder)
    return unchecked(f"no search for `{name}` settles this")
