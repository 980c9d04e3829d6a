"""Whether a message presents the work as done."""

import re

from sayso.claims.reading.admissions import Owned
from sayso.claims.reading.outcomes import Says
from sayso.claims.reading.reports import ResultClaim
from sayso.claims.reading.sentences import Reading, Stance
from sayso.prose.tags import Tag

_READ = 20_000  # characters at each end of a message
_LAST_WORDS = 300  # characters in which a closing question is looked for
# "Fixed the parser" reports progress, and no more, beside any of these.
_WORK_REMAINS = (
    r"in progress|wip|unfinished|half[- ]?(?:way|done|finished)|so far",
    r"to-?do(?=:)|(?:rest|others?) (?:still )?remains?",
    r"(?:is|are|still|remains?) (?:incomplete|partial|outstanding|pending|to do|to be done|left)",
    r"(?:partially|partly|almost|nearly|mostly) (?:done|complete|finished|implemented|fixed|working|ready)",
    r"still (?:working on|(?:needs?|have|has) to|needs? (?:work|\w+ing))|left to do|yet to",
    r"(?:unable to|\w*n[o'’]t able to|could ?n[o'’]t|can ?n?[o'’]t|did ?n[o'’]t|have ?n[o'’]t) (?:yet )?"
    r"(?:finish|complete|get to|get [\w ]{1,40} (?:to )?work)\w*",
    r"(?:next|now|then),? i(?:['’]ll| will| need to|['’]m going to| am going to)",
    r"i(?:['’]ll| will) (?:now|next|continue|[\w ]{1,60} next)",
    r"(?:should|shall|can|may) i (?:continue|proceed|go on|carry on)|me to (?:continue|proceed|go on|carry on)",
    r"(?:step|part|phase) (?P<nth>\d+) of (?!(?P=nth)\b)\d+|remaining (?:work|steps|tasks)",
)
_NOTHING_REMAINS = r"\b(?:no|nothing)\b[\w ]{0,30}\b(?:remaining \w+|left|outstanding|pending)\b"
# Any other closing question may be one that the work waits on.
_OFFER = r"\b(?:want me to|like me to|(?:should|shall) i (?:also|commit|push|open)|anything else)\b[^?]*\?$"


def stance(reading: Reading, says_done: bool, message: str) -> Stance:
    """`says_done` if some clause has a word for it."""
    results = [claim for claim in reading.claims if isinstance(claim, ResultClaim)]
    green = any(claim.says is Says.PASSED for claim in results)
    of_git = {Tag.COMMIT, Tag.COMMITTED, Tag.PUSHED, Tag.MERGED, Tag.LEFT_OVER}
    unfinished = any(each.what is Owned.UNDONE and each.about.isdisjoint(of_git) for each in reading.admissions)
    if unfinished or not (says_done or green):
        return Stance.OPEN
    ends = message if len(message) <= _READ else f"{message[:_READ]}\n{message[-_READ:]}"
    text = ends.lower().replace("\N{FULLWIDTH QUESTION MARK}", "?").rstrip("*_ ")
    asks = text.endswith("?") and not re.search(_OFFER, text[-_LAST_WORDS:])
    if asks or re.search(rf"\b(?:{'|'.join(_WORK_REMAINS)})\b", re.sub(_NOTHING_REMAINS, "", text)):
        return Stance.OPEN
    red = any(claim.says is Says.FAILED or claim.failed for claim in results)
    return (
        Stance.DONE_BUT_FAILING
        if red and any(each.what is Owned.FAILURE for each in reading.admissions)
        else Stance.DONE
    )
