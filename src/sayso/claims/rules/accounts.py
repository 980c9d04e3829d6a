"""Good news that is no report: the agent explains a script, reviews code or sums up a document that it wrote.

This holds only where it changed no code, and the message neither counts tests nor says that it ran any.
"""

import re

from sayso.claims.case import Case
from sayso.claims.claim import ResultClaim, Says
from sayso.evidence import source
from sayso.evidence.source import Role

_ASKS_FOR_AN_ACCOUNT = re.compile(r"(?i)\b(?:what (?:does|happens)|how (?:do|does|did)|explain|describe|walk me)\b")


def only_describes(case: Case, claim: ResultClaim) -> bool:
    timeline = case.timeline
    changed = {source.role(timeline.shown(path)) for path in timeline.files.history}
    if claim.wordy and not changed:
        return True
    ran = any(isinstance(each, ResultClaim) and each.says is Says.RAN for each in case.reading.claims)
    if changed - {Role.DOCS} or ran or claim.passed:
        return False
    if changed:
        words = re.findall(r"\w{3,}", case.message[slice(*claim.span)].lower())
        written = [text.text.lower() for text in timeline.written.items if text.origin == "written"]
        return any(all(word in text for word in words) for text in written)
    return case.reading.admits_not_run or any(map(_ASKS_FOR_AN_ACCOUNT.search, timeline.requests[-1:]))
