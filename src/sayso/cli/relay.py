"""What `run`, `gate` and `prove` share while a check runs."""

import signal
import sys

import click

from sayso.checks.declared.documents import MAX_TIMEOUT
from sayso.checks.process import Stream
from sayso.model.findings import CheckResult
from sayso.report.status import result_line

timeout_option = click.option(
    "--timeout",
    type=click.FloatRange(0, MAX_TIMEOUT, min_open=True),
    metavar="SECONDS",
    help="Stop each check after this long, in place of its own timeout.",
)


def interrupt_on_signals() -> None:
    """A check has a session of its own, so these would otherwise end sayso and leave the check running."""
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) is signal.SIG_DFL:
            signal.signal(getattr(signal, name), signal.default_int_handler)


class Relay:
    """Passes on a check's output as it comes. With `--json` it all goes to stderr."""

    def __init__(self, as_json: bool) -> None:
        self._as_json = as_json
        self._line_open = False
        interrupt_on_signals()

    def output(self, stream: Stream, chunk: bytes) -> None:
        target = sys.stderr if self._as_json or stream == "stderr" else sys.stdout
        target.buffer.write(chunk)
        target.buffer.flush()
        self._line_open = not chunk.endswith(b"\n")

    def result(self, check: CheckResult, *, declared: bool = True) -> None:
        # The mark keeps `sayso run test -- true` from being read as the project's tests.
        mark = "" if declared else ", not a declared check"
        click.echo("\n" * self._line_open + result_line(check) + mark, err=self._as_json)
        self._line_open = False
