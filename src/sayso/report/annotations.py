"""A gate's findings that have a place in the code, as GitHub's workflow commands."""

from collections.abc import Iterable, Iterator

from sayso.acceptance.gate_places import Annotation
from sayso.model.text import printable
from sayso.report.wording import one_line

_OF_A_LEVEL = 10  # GitHub shows no more for one step
_DATA = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY = _DATA | str.maketrans({":": "%3A", ",": "%2C"})


def workflow_commands(annotations: Iterable[Annotation]) -> Iterator[str]:
    annotations = list(dict.fromkeys(annotations))
    for level, binds in (("error", True), ("warning", False)):
        for each in [each for each in annotations if each.binds is binds][:_OF_A_LEVEL]:
            place = f"file={each.path.translate(_PROPERTY)}," + f"line={each.line}," * bool(each.line)
            title, text = one_line(f"sayso: {each.title}", 100), one_line(each.text, 500)
            yield printable(f"::{level} {place}title={title.translate(_PROPERTY)}::{text.translate(_DATA)}")
