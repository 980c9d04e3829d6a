"""Claims that tests were written, and how many.

A wrong number is a minor flag, and only where the tests can be counted: none comes from a table or a loop.
"""

import re

from sayso.claims.case import Case, Ruling, Sighting, contradicted, unchecked, unverified, verified
from sayso.claims.claim import EditClaim
from sayso.evidence import source
from sayso.evidence.paths import is_named
from sayso.evidence.source import Role

_GENERATES = re.compile(r"(?i)parametri[sz]e|\.each\b|\bt\.Run\(|subtest|testcase\(|inlinedata|dataprovider|\[case")


def judge(case: Case, claim: EditClaim) -> list[Ruling]:
    """Nothing, if the claim's files and names say all that can be said."""
    timeline, places = case.timeline, (*claim.files, *claim.places)
    texts = [
        text for text in timeline.written.items if not places or any(is_named(text.source, each) for each in places)
    ]
    holding = [(text, source.tests_in(text.source, text.text)) for text in texts]
    wrote = [(text, names) for text, names in holding if names and text.origin == "written"]
    if not wrote:
        touched = any(source.role(timeline.shown(path)) is Role.TEST for path in timeline.files.history)
        if places or claim.names or touched or timeline.written.forgot or (timeline.last_opaque and not timeline.tree):
            return []
        inline = any(word in text.text for text in texts for word in ("assert", ">>>", "expect"))
        return [] if inline else [unverified("the agent wrote no test in this session")]
    before = {name for text, names in holding if text.origin == "removed" for name in names}
    counts = [
        len({name for text, names in wrote if text.event >= since for name in names} - old)
        for since in (timeline.turn.first_event, 0)
        for old in (before, set())
    ]
    seen = Sighting(wrote[-1][0], wrote[-1][1][0])
    if not claim.new_tests or claim.new_tests in (*counts, *(len(names) for _, names in wrote)):
        return [] if places or claim.names else [verified("the agent wrote these tests", seen)]
    if not places or before or any(_GENERATES.search(text.text) for text in texts) or timeline.written.forgot:
        return [unchecked(f"the agent wrote tests, but the record does not show {claim.new_tests}", seen)]
    return [contradicted(f"the agent wrote {counts[-1]} tests there, not {claim.new_tests}", seen, minor=True)]
