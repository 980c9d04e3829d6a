"""Dangerous commands, judged by the program that really runs. This is advice from a line's text, and no sandbox."""

from sayso.guard.dangerous.judge import assess, needs_clean
from sayso.guard.dangerous.own import protects
from sayso.guard.dangerous.records import Danger, Place, Rules
from sayso.guard.dangerous.rules import DEFAULT, rules_from

__all__ = ["DEFAULT", "Danger", "Place", "Rules", "assess", "needs_clean", "protects", "rules_from"]
