"""What is certain at each point of a script, whichever way the shell came there.

A set of commands is an int with one bit for each place in `Line.commands`. Where two ways meet, only what holds on
both is kept; a way that cannot be taken is None.
"""

from collections.abc import Mapping

from msgspec import Struct
from msgspec.structs import replace


class ExitCode(Struct, frozen=True):
    """An exit code, as `$?` holds it."""

    command: int | None = None
    proves: int = 0  # if it is 0, these exited 0
    blames: int = 0  # if it is not, it is one of these commands'


class Word(Struct, frozen=True):
    text: str
    status: ExitCode | None = None  # the exit code that it shows
    literal: bool = True  # nothing in it waits to be expanded


class Knowledge(Struct, frozen=True):
    succeeded: int = 0
    failed: int = 0  # at least one of these did not exit 0
    status: ExitCode = ExitCode()
    pipe_status: tuple[ExitCode, ...] = ()
    variables: Mapping[str, Word] = {}
    options: frozenset[str] = frozenset()  # `errexit`, `pipefail`
    env: tuple[str, ...] = ()
    cwd: str = ""
    previous_cwd: str = ""
    pushed: tuple[str, ...] = ()

    def assign(self, name: str, value: Word | None) -> "Knowledge":
        variables = {known: word for known, word in self.variables.items() if known != name}
        if value:
            variables[name] = value
        return replace(self, variables=variables)


class Endings(Struct, frozen=True):
    """The ways in which a piece of script can end."""

    ok: Knowledge | None = None
    bad: Knowledge | None = None
    blames: int = 0
    command: int | None = None  # the one whose exit code best stands for the whole
    stages: tuple[ExitCode, ...] = ()

    @property
    def status(self) -> ExitCode:
        return ExitCode(self.command, self.ok.succeeded if self.ok else 0, self.blames)

    def then(self, state: Knowledge | None) -> Knowledge | None:
        """`state`, with this outcome as its `$?`."""
        status = self.status
        return state and replace(state, status=status, pipe_status=self.stages or (status,))

    def either_way(self) -> Knowledge | None:
        return self.then(meet(self.ok, self.bad))

    def seen_from(self, outer: Knowledge) -> "Endings":
        """After a subshell, whose variables, folder and options end with it."""
        ok, bad = (end and replace(outer, succeeded=end.succeeded, failed=end.failed) for end in (self.ok, self.bad))
        return Endings(ok, bad, self.blames, self.command)


def meet(likely: Knowledge | None, other: Knowledge | None) -> Knowledge | None:
    """The folder and the environment are not proof of anything, so they follow the likelier way."""
    if likely is None or other is None:
        return likely or other
    variables = likely.variables
    if variables is not other.variables:
        variables = {name: word for name, word in variables.items() if other.variables.get(name) == word}
    return replace(
        likely,
        succeeded=likely.succeeded & other.succeeded,
        failed=likely.failed | other.failed if likely.failed and other.failed else 0,
        variables=variables,
        options=likely.options & other.options,
    )


def merge(likely: Endings, other: Endings) -> Endings:
    if not (other.ok or other.bad):
        return likely
    if not (likely.ok or likely.bad):
        return other
    # A code of 0 must not be put down to a command that may not have run.
    command = None if likely.ok and other.ok else likely.command if likely.ok else other.command
    ok, bad = meet(likely.ok, other.ok), meet(likely.bad, other.bad)
    return Endings(ok, bad, likely.blames | other.blames, command, _merge_stages(likely, other))


def _merge_stages(likely: Endings, other: Endings) -> tuple[ExitCode, ...]:
    """`PIPESTATUS` after a list, which is that of whichever pipeline ran last."""
    piped, rest = (likely, other) if likely.stages else (other, likely)
    if not piped.stages or not (rest.stages or rest.ok):
        return tuple(replace(stage, blames=stage.blames | rest.blames) for stage in piped.stages)
    blames = rest.blames
    for stage in (*piped.stages, *rest.stages):
        blames |= stage.blames
    return (ExitCode(blames=blames),)


def ran(index: int, state: Knowledge) -> Endings:
    """A command about which nothing more is known."""
    bit = 1 << index
    return Endings(replace(state, succeeded=state.succeeded | bit), replace(state, failed=bit), bit, index)


def members(commands: int) -> tuple[int, ...]:
    found = []
    while commands:
        lowest = commands & -commands
        found.append(lowest.bit_length() - 1)
        commands ^= lowest
    return tuple(found)
