"""All that the checks of one run can reach."""

from typing import NamedTuple

from sayso.checks.fences.commands import CommandFence
from sayso.checks.fences.paths import PathFence
from sayso.checks.fences.settings import Fences
from sayso.checks.fences.web import WebFence


class World(NamedTuple):
    fences: Fences
    paths: PathFence
    web: WebFence
    commands: CommandFence
