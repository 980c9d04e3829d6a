"""The nouns of the dangerous-command rules."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from msgspec import Struct

from sayso.evidence.shell.arguments import Arguments
from sayso.evidence.shell.builtins import printed
from sayso.evidence.shell.effects import Effect, effect
from sayso.evidence.shell.line import Command, Line
from sayso.evidence.shell.programs import Use, arguments_of, name_of
from sayso.guard.dangerous.stakes import Stake

_LOOK_BACK = 30  # commands, so that a long line costs no more for each than a short one


class Danger(Struct, frozen=True):
    rule: str  # `class.name`
    reason: str
    safer: str = ""
    only_copy: bool = False  # what it destroys exists nowhere else


class Place(Struct, frozen=True):
    """Where a command is about to run. Paths are absolute, or empty where they are not known."""

    cwd: str = ""
    root: str = ""  # of the repository
    home: str = ""
    protected: tuple[str, ...] = ()  # sayso's home and the hosts' hook files
    own: str = ""  # sayso's home
    key: str = ""  # its signing key
    # For a path that has another name: what `rm` would act on, and what a write would reach.
    names: Mapping[str, tuple[str, str]] = {}


@dataclass(frozen=True)
class PlacedCommand:
    """One command, in its line and its place."""

    line: Line
    index: int
    place: Place

    @property
    def command(self) -> Command:
        return self.line.commands[self.index]

    @cached_property
    def program(self) -> str:
        return name_of(self.command)

    @cached_property
    def given(self) -> Arguments:
        return arguments_of(self.command)

    @cached_property
    def effect(self) -> Effect:
        return effect(self.command)

    @cached_property
    def earlier(self) -> list["PlacedCommand"]:
        """Nearest first."""
        first = max(self.index - _LOOK_BACK, 0)
        return [PlacedCommand(self.line, index, self.place) for index in reversed(range(first, self.index))]

    @cached_property
    def piped_from(self) -> list["PlacedCommand"]:
        """Every earlier stage of its pipeline."""
        return self._reaching(lambda command: (command.piped_to,))

    @cached_property
    def fed_by(self) -> list["PlacedCommand"]:
        """Every command whose output reaches it, through pipes or substitutions."""
        return self._reaching(lambda command: (command.piped_to, command.captured_by))

    @property
    def piped_text(self) -> str:
        return "".join(printed(source.command) or "" for source in self.piped_from[:1])

    def _reaching(self, readers: Callable[[Command], tuple[int | None, ...]]) -> list["PlacedCommand"]:
        reached, found = {self.index}, []
        for case in self.earlier:
            if reached.intersection(readers(case.command)):
                reached.add(case.index)
                found.append(case)
        return found


class Rule(Struct, frozen=True):
    """A command is dangerous if it is one of `uses` (any command, if there are none) and `when` holds."""

    id: str
    reason: str  # follows the program's name; `{}` stands for the text that `when` returned
    safer: str = ""
    uses: tuple[Use, ...] = ()
    when: Callable[[PlacedCommand], str | bool | None] | None = None
    # What it would destroy; None stands for a part that the line does not name. A loss counts whatever `when` says.
    stakes: Callable[[PlacedCommand], Iterable[Stake | None]] | None = None
    unless_clean: bool = False  # no warning once all of the command's stakes are known to lose nothing
    ruinous: bool = False  # it takes only copies for certain, so the disk need not be asked
    unless_disposable: bool = False  # a test, scratch or emulated target is not worth a warning


Rules = tuple[Rule, ...]
