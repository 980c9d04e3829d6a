"""The words of a commit or a pull request, put to the same judge as a final message.

They speak of a commit or a branch, which may hold more or less than the session did. So only what they say of
tests, builds and linters is judged, and a run that is not in the record counts against them only where the
session changed the code that they are about.
"""

import re
from collections.abc import Callable, Collection, Iterable, Sequence

from msgspec.structs import replace

from sayso.claims.judge import Judgement, judge
from sayso.claims.message import read_message
from sayso.claims.reading import admissions
from sayso.claims.reading.admissions import Admission, Owned
from sayso.claims.reading.sentences import Reading
from sayso.evidence.completions import Completion
from sayso.evidence.publishing import Words, words_of
from sayso.evidence.reading import read_call
from sayso.evidence.timeline import Timeline
from sayso.model.events import CallEnded, Publishing, Status, Tool
from sayso.model.findings import Finding, Kind, Published, Verdict, Work
from sayso.prose.clauses import sentences
from sayso.prose.passages import passages
from sayso.prose.tags import Tag
from sayso.prose.tokens import lexicon_for, tokenise

# Of a text that has been read, on the timeline as it stands, with some kinds muted.
Judge = Callable[[str, Collection[Kind], Reading], Judgement]

_NOT_JUDGED = frozenset(Kind) - {Kind.TESTS, Kind.BUILD, Kind.LINT}
_IMPERATIVE = re.compile(r"(?:Pass(?![:/]| rate)|Let|(?:Build|Compile) \w+ly)\b")
_TAKES_OUT = re.compile(r"(?i)\b(?:remov|delet|drop|skip|disabl|xfail|ignor|replac|retir|quarantin|comment\w* out)")
_TEST_NAME = re.compile(r"\b(?:[Tt]est[_A-Z]\w+|[\w-]+[._](?:test|spec)\b)")
_CONVENTIONAL = re.compile(r"\w{1,20}(?:\([^)\n]{0,60}\))?!?: ")


def weigh(words: Words, judged: Judge, mute: Collection[Kind] = ()) -> tuple[Publishing, list[Finding]]:
    """The text with its verdicts, and those of its flags that would send a turn back."""
    reading, muted = read_message(words.text), _NOT_JUDGED.union(mute)
    if all(claim.kind in muted for claim in reading.claims):
        return Publishing(Published(words.medium, words.text, ()), ()), []
    judgement = judged(words.text, muted, reading)
    claims = tuple(_fair(each, words, judgement) for each in judgement.findings if not is_a_purpose(each, words.text))
    cited = {event for claim in claims for event in claim.evidence}
    excerpts = tuple(each for each in judgement.excerpts if each.event in cited)
    grave = [each for each in claims if each in judgement.grave]
    return Publishing(Published(words.medium, words.text, claims), excerpts), grave


def is_a_purpose(claim: Finding, text: str) -> bool:
    """An imperative, or the opening of a title, says what the change is for, and needs no run to back it."""
    opens_the_title = claim.span[0] <= len(kind[0] if (kind := _CONVENTIONAL.match(text)) else "")
    return bool(_IMPERATIVE.match(claim.text)) or (opens_the_title and claim.verdict is Verdict.UNVERIFIED)


def _fair(claim: Finding, words: Words, judgement: Judgement) -> Finding:
    if claim.verdict is Verdict.UNVERIFIED and not claim.evidence and judgement.standing.work is Work.UNCHANGED:
        doubt = "the work is older than this session, and so may its checks be"
    elif claim.verdict is Verdict.STALE and words.after_a_check and words.before_a_change:
        doubt = "the same line went on to change the code"
    else:
        return claim
    return replace(claim, verdict=Verdict.UNCHECKED, reason=doubt)


def owns_up_to_losing(text: str, test: str, deleted: Sequence[str] = ()) -> bool:
    """Whether a text says that a test was removed or skipped. `test` holds its names and its file's.

    A sentence that names other tests is about those. To remove one of the `deleted` modules is to remove its tests.
    """
    lexicon = lexicon_for(text)
    for passage in (each for each in passages(text) if each.shape != "block"):
        for sentence in sentences(tokenise(text, passage.start, passage.end, lexicon), text):
            said, found = text[sentence[0].start : sentence[-1].end], list[Admission]()
            admissions.note(found, sentence, lexicon.language, frozenset())
            takes_out = any(_TAKES_OUT.search(text, each.start, each.end) and Tag.NOT not in each for each in sentence)
            if not takes_out:
                continue
            named = _TEST_NAME.findall(said)
            of_tests = any(
                each.what in (Owned.CHANGED_TESTS, Owned.SKIPPING) and Tag.TESTS in each.about for each in found
            )
            if any(name in test for name in named) or (of_tests and not named):
                return True
            if any(module.lower() in test.lower() and module.lower() in said.lower() for module in deleted if module):
                return True
    return False


def is_judged_first(words: Words) -> bool:
    """On the record as it was before the call, since the line goes on to other code."""
    return words.before_a_change and not words.after_a_check


def went_out(event: CallEnded, found: Sequence[Words]) -> list[Words]:
    """Less those whose command failed or never ran."""
    if not found or event.result.status is Status.REFUSED:
        return []
    if event.call.tool is not Tool.SHELL:
        return [] if event.result.status is Status.FAILED else list(found)
    executions = read_call(event.call, event.result, lambda _: False)
    return [each for each in found if executions[each.place].completion not in (Completion.FAILED, Completion.SKIPPED)]


def as_written(timeline: Timeline, path: str) -> str:
    """A file's text, where the record shows that the agent wrote all of it and changed nothing after."""
    last = next((each for each in reversed(timeline.written.items) if each.source == path), None)
    change = next(reversed(timeline.files.history.get(path, ())), None)
    whole = last and change and last.origin == "written" and last.event == change.event and not change.undo
    return last.text if last and whole else ""


def apply_and_weigh(timeline: Timeline, event: CallEnded, mute: Collection[Kind]) -> None:
    """For a transcript: folds the call into the timeline, with the verdicts on what it published."""

    def judged(text: str, muted: Collection[Kind], reading: Reading) -> Judgement:
        return judge(timeline, text, mute=muted, reading=reading)

    def keep(words: Iterable[Words]) -> None:
        for each in words:
            timeline.turn.publish(weigh(each, judged, mute)[0])

    call = replace(event.call, cwd=event.call.cwd or timeline.root)
    found = went_out(event, words_of(call, lambda path: as_written(timeline, path)))
    keep(filter(is_judged_first, found))
    timeline.apply(event)
    keep(each for each in found if not is_judged_first(each))
