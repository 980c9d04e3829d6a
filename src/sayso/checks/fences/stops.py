"""The two ways in which a check ends before it has compared anything."""

from sayso.errors import SaysoError


class Refused(SaysoError):
    """sayso would not or could not look, so the check did not run. The message says how to lift the refusal."""


class Failed(SaysoError):
    """sayso looked, and the thing is missing, corrupt or does not answer. The check fails."""
