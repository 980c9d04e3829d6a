"""The one error that reaches a user."""


class SaysoError(Exception):
    """Something sayso could not do. The message says what happened and what to do about it; the exit code is 2."""
