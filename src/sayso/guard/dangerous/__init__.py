"""Dangerous commands, judged by the program that really runs. This goes by a line's text, and is no sandbox."""

from sayso.guard.dangerous.judge import assess, lost_by, paths_in, stakes_in
from sayso.guard.dangerous.own import protects
from sayso.guard.dangerous.records import Danger, Place, Rules
from sayso.guard.dangerous.rules import DEFAULT, rules_from

__all__ = [
    "DEFAULT",
    "Danger",
    "Place",
    "Rules",
    "assess",
    "lost_by",
    "paths_in",
    "protects",
    "rules_from",
    "stakes_in",
]
