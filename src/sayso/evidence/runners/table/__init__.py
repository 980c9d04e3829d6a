"""Every runner that sayso knows. Where two rows could read the same line of output, the earlier one has it."""

from collections.abc import Mapping

from sayso.evidence.runners.records import Purpose
from sayso.evidence.runners.rows import Runner
from sayso.evidence.runners.table import (
    go,
    installers,
    javascript_tests,
    javascript_tools,
    jvm,
    launchers,
    native,
    others,
    python,
    rust,
    unnamed,
)

RUNNERS: tuple[Runner, ...] = (
    *javascript_tests.ROWS,
    *javascript_tools.ROWS,
    *python.ROWS,
    *go.ROWS,
    *rust.ROWS,
    *jvm.ROWS,
    *others.ROWS,
    *native.ROWS,
    *installers.ROWS,
    *launchers.ROWS,
    *unnamed.ROWS,
)

RUNNER_WORDS: Mapping[str, tuple[str, Purpose, str]] = {
    word.strip(): (row.name, row.purposes[0], row.language) for row in RUNNERS for word in row.words.split(",") if word
}
