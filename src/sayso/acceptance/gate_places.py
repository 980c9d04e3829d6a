"""Those of a gate's findings that have a place in the branch's files."""

import re
from collections.abc import Collection, Iterator, Sequence

from msgspec import Struct

from sayso.acceptance.gate_tests import KEPT_TESTS, LostTests
from sayso.evidence.paths import join, relative
from sayso.model.findings import CheckResult
from sayso.model.text import printable
from sayso.store.redact import redact

_OF_A_RUN = 10
# As compilers, linters and most test runners write a place; then as Python's tracebacks do.
_PLACE = re.compile(
    r'(?m)^[ \t]{0,20}(?:-->[ \t]|File ")?(?P<path>[^\s:"(]{1,300})'
    r'(?::|\(|", line )(?P<line>\d{1,7})\b(?:[:,]\d+)?(?P<rest>.*)'
)
_HUNK = re.compile(r"(?:the deletion after )?(?P<path>.+):(?P<line>\d+)(?:-\d+)?")


class Annotation(Struct, frozen=True):
    path: str  # from the repository's root
    line: int  # 0 for the file as a whole
    title: str
    text: str
    binds: bool  # it shuts the gate


def of_a_run(check: CheckResult, output: str, folder: str, root: str, tracked: Collection[str]) -> Iterator[Annotation]:
    """The places in the repository that a failed check's output names."""
    found = (
        (relative(join(folder, each["path"]), root), each) for each in _PLACE.finditer(printable(output[-200_000:]))
    )
    own = [(path, each) for path, each in found if path in tracked]
    for path, each in own[:_OF_A_RUN]:
        text = redact(each["rest"].strip(":), \t")[:500]) or check.reason
        yield Annotation(path, int(each["line"]), f"{check.id} failed", text, check.required)


def of_the_tests(lost: Sequence[LostTests], checks: Sequence[CheckResult]) -> Iterator[Annotation]:
    hiding = set()
    for check in (each for each in checks if each.id == KEPT_TESTS):
        for place in check.evidence.get("places", ()):
            hiding.add((place["path"], place["line"]))
            yield Annotation(place["path"], place["line"], "a failing test is left out", check.reason, check.required)
    for loss in lost:
        if (loss.path, loss.line) not in hiding:
            yield Annotation(loss.path, loss.line, f"a test was {loss.how}", str(loss), False)
    for place in (each for check in checks if check.type == "proof" for each in check.evidence.get("unnoticed", ())):
        if hunk := _HUNK.fullmatch(place):
            text = "This change can be taken out, and no test fails."
            yield Annotation(hunk["path"], int(hunk["line"]), "no test notices this", text, False)
