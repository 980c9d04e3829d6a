"""The only ways in which a check reaches the world.

The agent under test may have written the plan, so a plan can narrow what is reached and only the operator can widen it.
"""

from sayso.checks.fences.settings import CommandLine, Fences
from sayso.checks.fences.stops import Failed, Refused

__all__ = ["CommandLine", "Failed", "Fences", "Refused"]
