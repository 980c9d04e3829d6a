"""What pasting leaves in a file of settings: hard to see, and not named by a parser's error."""

import re

_TRACES = (
    (r"^\s*+```", "is a Markdown code fence; remove the ``` lines"),
    (r"(?:^|[:=,\[{-]) *+\xa0|\xa0 *+[:=]", "has a no-break space; type an ordinary one"),
    (r"[:=,\[{] *+[\u2018\u201c]", "has curly quotes; type straight ones"),
)


def trace_of_pasting(text: str) -> str:
    """To follow the parser's error for a file that it refused. Empty if there is none."""
    for number, line in enumerate(text.split("\n"), 1):
        for pattern, cause in _TRACES:
            if re.search(pattern, line):
                return f". Line {number} {cause}"
    return ""
