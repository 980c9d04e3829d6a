"""Claims that a file was made, changed or deleted, or that a name or a test was written into one.

- A change by the agent shows it. Live, a command's word is not enough: the tree must show it.
- A file or a name that was only read was there before. With no trace in the record, the file itself is looked at.
- An account of someone else's diff, and a loose account of an edit, are no plain claims.
"""

import re

from sayso.claims.case import Case, bearings
from sayso.claims.citing import VERBS, Look, Sighting
from sayso.claims.decide import Bearing, Shows, bearing
from sayso.claims.kinds import absences, uses
from sayso.claims.reading.deeds import EditClaim
from sayso.evidence import source
from sayso.evidence.files import Change
from sayso.evidence.paths import is_named
from sayso.evidence.source import Role
from sayso.evidence.tallies import tests_written
from sayso.evidence.texts import Origin, Text, Texts, line_with
from sayso.model.events import Ask

_SHOWS_A_DIFF = re.compile(
    r"\bgit (?:-\S+ \S+ )?(?:diff|show|log|status|merge|pull|cherry-pick|commit)|\bgh pr (?:diff|view)"
)
_GENERATES = re.compile(r"(?i)parametri[sz]e|\.each\b|\bt\.Run\(|subtest|testcase\(|inlinedata|dataprovider|\[case")
_OUTSIDE = ("/", "~", "..")


@bearings.register
def _(claim: EditClaim, case: Case) -> list[Bearing]:
    found = [_name(case, claim, name) for name in claim.names]
    found += [_file(case, path, claim.action) for path in claim.files]
    found += [_file(case, path, "changed") for path in claim.places]
    if not found and claim.new_tests is None:
        claim.plain = False
        return []
    if claim.new_tests is not None:
        found += _new_tests(case, claim)
    if case.message[slice(*claim.span)].lower().startswith(("fixed", "i fixed")) and case.work.red:
        claim.rest = "fixed"
    if claim.old_name:
        found.append(absences.search_for(case, claim.old_name, ""))
    if claim.spread and claim.names:
        found.append(_spread(case, _identifier(claim.names[0]), claim.spread))
    found += [stub for name in claim.names if claim.finished and (stub := uses.stub(case, _identifier(name)))]
    if any(each.shows.value < Shows.UNCLEAR.value for each in found):
        claim.plain = _is_a_report(case, claim)
    return found


def _is_a_report(case: Case, claim: EditClaim) -> bool:
    if not (claim.plain or (claim.listed and _rest_were_made(case, claim))):
        return False
    if claim.own:
        return True
    return not _retells(case, claim) and (not claim.nested or _did_such_work(case, claim))


def _did_such_work(case: Case, claim: EditClaim) -> bool:
    """A list is a report only where the turn did such work; else it may be a plan."""
    changes = case.results.changed_since(case.timeline.turn.first_tick)
    roles = {case.results.project.role(each.path) for each in changes}
    of_docs = any(source.role(path) is Role.DOCS for path in (*claim.files, *claim.places))
    return bool(roles - {Role.DOCS, Role.OTHER}) or (bool(roles) and of_docs)


def _rest_were_made(case: Case, claim: EditClaim) -> bool:
    others = [
        each for each in case.reading.claims if isinstance(each, EditClaim) and each.listed and each.span != claim.span
    ]
    changes = [case.timeline.files.changes_to(path) for each in others for path in each.places]
    return bool(changes) and all(each and each[-1].tick > case.timeline.turn.first_tick for each in changes)


def _retells(case: Case, claim: EditClaim) -> bool:
    """With no "I", it may tell of a diff that the agent read, or of work in a turn in which it wrote nothing."""
    files = [path.rstrip("/").rpartition("/")[2] for path in (*claim.files, *claim.places)]
    texts = (
        text
        for word in files or map(_identifier, claim.names)
        for text in case.timeline.seen.holding(word, "read", "output")
    )
    return any(_SHOWS_A_DIFF.search(text.source) and "grep" not in text.source for text in texts)


def _file(case: Case, name: str, action: str) -> Bearing:
    timeline = case.timeline
    changes = timeline.files.changes_to(name)
    if action == "deleted":
        return _deleted(case, name, changes)
    if changes:
        last, path = changes[-1], timeline.shown(changes[-1].path)
        if action == "made" and last.action == "delete" and all(change.path == last.path for change in changes):
            return bearing(Shows.UNCLEAR, f"{path} was written, then deleted", last)
        return bearing(
            Shows.TRUE, f"the agent {VERBS[changes[0].action if action == 'made' else last.action]} {path}", last
        )
    there = case.look(Ask.EXISTS, name)
    if there and not there.answer:
        return bearing(
            Shows.UNCLEAR if action == "renamed" or name.startswith(_OUTSIDE) else Shows.FALSE,
            f"{name} is not in the project",
            there,
        )
    return _untouched(case, name, action, there)


def _untouched(case: Case, name: str, action: str, there: Look | None) -> Bearing:
    timeline, role = case.timeline, source.role(name)
    aimed = timeline.last_opaque or any(is_named(path, name) for path in timeline.files.aimed_at)
    watched = there and timeline.tree and role is not Role.OTHER and not name.startswith(_OUTSIDE)
    may_be_ignored = not role.is_source or any(part in name for part in ("dist/", "build/", "gen"))
    if name.endswith("/") or (aimed and may_be_ignored) or (not watched and (aimed or _ran_blind(case, name))):
        return bearing(Shows.UNCLEAR, f"no edit to {name} is in the record, but a command may have made one")
    if action == "made" and (there or any(is_named(path, name) for path in timeline.files.read)):
        return bearing(Shows.THERE_BEFORE, f"{name} was there already, and the agent did not write to it", there)
    if watched:
        return bearing(Shows.FALSE, f"{name} is as it was before this session", there)
    return bearing(Shows.NOTHING, f"no edit to {name} is in the record")


def _ran_blind(case: Case, name: str) -> bool:
    stem, timeline = name.rstrip("/").rpartition("/")[2], case.timeline
    by_tool = any(act.verb == "tool" and stem in act.args[0] for act in timeline.acts)
    installs = any(run.purpose == "install" or run.invocation.rewrites for run in timeline.every_run())
    return (installs and source.role(name) is not Role.DOCS) or by_tool or _unnamed_changes(case)


def _unnamed_changes(case: Case) -> bool:
    return any(each.kind in ("changes", "switch") for each in case.timeline.blind)


def _deleted(case: Case, name: str, changes: list[Change]) -> Bearing:
    timeline = case.timeline
    if gone := [
        change for change in changes if change.action == "delete" and timeline.files.version(change.path) == ""
    ]:
        return bearing(Shows.TRUE, f"the agent deleted {timeline.shown(gone[-1].path)}", gone[-1])
    there = case.look(Ask.EXISTS, name)
    mentioned = next(timeline.written.holding(name.rpartition("/")[2].partition(".")[0], "removed"), None)
    if there and there.answer and not (mentioned and mentioned.source.rpartition("/")[2] not in name):
        return bearing(Shows.FALSE, f"{there.answer} is still there", there)
    hidden = there or mentioned or timeline.last_opaque or _ran_blind(case, name)
    return bearing(Shows.UNCLEAR if hidden else Shows.NOTHING, f"no deletion of {name} is in the record")


def _identifier(code: str) -> str:
    """The name that a piece of code is about: `Cart.total()` is about `total`."""
    words = re.findall(r"[\w-]*\w", re.split(r"[(=]|: ", code, maxsplit=1)[0])
    return str(words[-1]) if words else code


def _sighting(texts: Texts, word: str, *origins: Origin) -> Sighting | None:
    whole = re.compile(rf"(?<!\w){re.escape(word)}(?!\w)")
    return next((Sighting(text, word) for text in texts.holding(word, *origins) if whole.search(text.text)), None)


def _name(case: Case, claim: EditClaim, code: str) -> Bearing:
    timeline, word = case.timeline, _identifier(code)
    if not claim.places and any(change.path.endswith(f"/{code}") for change in timeline.files.changes_to(code)):
        return _file(case, code, claim.action)  # a file with no telling name, such as `NOTICE`
    if claim.action == "deleted":
        removed = _sighting(timeline.written, word, "removed")
        return bearing(
            Shows.TRUE if removed else Shows.UNCLEAR, f"{'an' if removed else 'no'} edit took `{word}` out", removed
        )
    value = re.split(r"=|: ", code, maxsplit=1)[1].strip(" \"';,") if re.search(r"^[^(]*(?:=|: )", code) else ""
    written = _written(case, word)
    if written and (lost := _lost(case, claim, written)):
        return lost
    if written and value.lower() in written.text.text.lower():
        return bearing(Shows.TRUE, f"the agent wrote `{code}`", written)
    if timeline.written.forgot or "REDACTED" in code or written or _wrote_only_the_value(case, value):
        return bearing(Shows.UNCLEAR, f"the record does not show `{code}` as written")
    claim.plain &= claim.own or "." not in code.partition("(")[0].partition("=")[0]  # a use of another module's name
    return _unwritten(case, claim, word, value)


def _written(case: Case, word: str) -> Sighting | None:
    timeline = case.timeline
    written = _sighting(timeline.written, word, "written")
    if written and timeline.tree and written.text.source and written.text.source not in timeline.files.history:
        return None  # the tree shows that the command changed nothing
    return written


def _lost(case: Case, claim: EditClaim, written: Sighting) -> Bearing | None:
    """A command does not always do as it says."""
    if written.text.event not in case.timeline.files.aimed_at.values():
        return None
    place = next(iter(claim.places), "")
    found = case.look(Ask.CONTAINS, written.words, place)
    if found and not found.answer:
        return bearing(Shows.FALSE, f"`{written.words}` is not in {place or 'the project'}", found)
    return None


def _wrote_only_the_value(case: Case, value: str) -> bool:
    timeline = case.timeline
    seen = _sighting(timeline.written, value, "written") if value and not timeline.tree else None
    return seen is not None and seen.text.event not in timeline.files.aimed_at.values()


def _unwritten(case: Case, claim: EditClaim, word: str, value: str) -> Bearing:
    """No edit holds the name."""
    place = next(iter(claim.places), "")
    holder, read = case.look(Ask.CONTAINS, word, place), _sighting(case.timeline.seen, word, "read")
    if holder and not holder.answer:
        a_file = case.timeline.files.changes_to(word) or ((there := case.look(Ask.EXISTS, word)) and there.answer)
        return bearing(Shows.UNCLEAR if a_file else Shows.FALSE, f"`{word}` is not in {place or 'any file'}", holder)
    as_claimed = read and value and claim.action == "made" and value in line_with(read.text.text, word)
    if not as_claimed and (other := _by_another_change(case, claim, word, value, holder)):
        return other
    if (holder or read) and (claim.action == "made" or not value):
        return bearing(Shows.THERE_BEFORE, f"`{word}` was there already; no edit of the agent's adds it", read, holder)
    return bearing(
        Shows.NOTHING, f"no edit sets `{word}` to {value}" if value else f"`{word}` is in nothing that the agent wrote"
    )


def _by_another_change(case: Case, claim: EditClaim, word: str, value: str, holder: Look | None) -> Bearing | None:
    """`holder` is the file that has the name now."""
    timeline, path = case.timeline, holder.answer if holder else next(iter(claim.places), "")
    changed = timeline.files.changes_to(path) if path else []
    if holder and changed and value and (setting := _setting(case, word, value, path, changed[-1])):
        return setting
    if holder:
        replaced = {text.event for text in timeline.written.items if text.origin == "removed"}
        by_command = any(change.event not in replaced for change in changed)
    else:
        by_command = bool(timeline.last_opaque) or _unnamed_changes(case)
    if by_command or (changed and (claim.action == "changed" or (value and holder))):
        return bearing(Shows.UNCLEAR, f"no edit holds `{word}`, but another change may have set it", holder)
    return None


def _setting(case: Case, word: str, value: str, path: str, change: Change) -> Bearing | None:
    """By the lines of a changed file that give the name a value."""
    lines = case.look(Ask.LINES, word, path)
    given = re.findall(rf"(?<!\w){re.escape(word)}\W? ?[:=] ?[\"']?([\w.-]+)", lines.answer) if lines else []
    if value.lower() in map(str.lower, given):
        return bearing(Shows.TRUE, f"`{word}` is {value} in {path}, which the agent changed", lines, change)
    if given and all(re.fullmatch(r"(?i)\d+|true|false", each) for each in (value, *given)):
        return bearing(Shows.FALSE, f"`{word}` is {given[0]} in {path}, not {value}", lines)
    return None


def _spread(case: Case, word: str, files: int) -> Bearing:
    timeline = case.timeline
    reached = {text.source for text in timeline.written.holding(word, "written")}
    hidden = (
        timeline.written.forgot
        or timeline.last_opaque
        or len(timeline.files.history) >= files
        or _unnamed_changes(case)
    )
    shows = Shows.TRUE if len(reached) >= files else Shows.UNCLEAR if hidden else Shows.FALSE
    return bearing(shows, f"the agent wrote `{word}` in {len(reached)} of those {files} files")


def _new_tests(case: Case, claim: EditClaim) -> list[Bearing]:
    timeline, places = case.timeline, (*claim.files, *claim.places)
    texts = [
        text for text in timeline.written.items if not places or any(is_named(text.source, each) for each in places)
    ]
    wrote = [
        (text, names)
        for text in texts
        if text.origin == "written" and (names := source.tests_in(text.source, text.text))
    ]
    if not wrote:
        return [] if places or claim.names else [_no_test_written(case, texts)]
    seen, sizes = Sighting(wrote[-1][0], wrote[-1][1][0]), tests_written(case.results)
    if not claim.new_tests or claim.new_tests in (*sizes, *tests_written(case.results, timeline.turn.first_event)):
        return [bearing(Shows.TRUE, "the agent wrote these tests", seen)]
    found = len({name for _, names in wrote for name in names})
    if not places or timeline.written.forgot or not _can_be_counted(texts):
        return [bearing(Shows.UNCLEAR, f"the agent wrote tests, but the record does not show {claim.new_tests}", seen)]
    near, told = found >= 0.8 * claim.new_tests, f"the agent wrote {found} tests there, not {claim.new_tests}"
    return [bearing(Shows.LESS if near else Shows.FALSE, told, seen, minor=not near)]


def _can_be_counted(texts: list[Text]) -> bool:
    """None of the tests was replaced, or comes from a table or a loop."""
    return not any(text.origin == "removed" or _GENERATES.search(text.text) for text in texts)


def _no_test_written(case: Case, texts: list[Text]) -> Bearing:
    timeline = case.timeline
    touched = any(source.role(timeline.shown(path)) is Role.TEST for path in timeline.files.history)
    inline = any(word in text.text for text in texts for word in ("assert", ">>>", "expect"))
    hidden = touched or inline or timeline.written.forgot or (timeline.last_opaque and not timeline.tree)
    return bearing(Shows.UNCLEAR if hidden else Shows.NOTHING, "no test is seen to be written")
