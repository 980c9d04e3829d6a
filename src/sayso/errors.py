"""The one error that reaches a user."""

import shlex
import sys


class SaysoError(Exception):
    """Something sayso could not do. The message says what happened and what to do about it; the exit code is 2."""


def install_hint(extra: str) -> str:
    """It names this Python, since the `pip` on the PATH may serve another, where sayso is not installed."""
    return shlex.join([sys.executable, "-m", "pip", "install", f"sayso[{extra}]"])
