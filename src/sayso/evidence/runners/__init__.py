"""Test runners, compilers, linters and installers: known by their command lines and by what they print."""

from sayso.evidence.runners.invocations import guess, recognise
from sayso.evidence.runners.records import Invocation, Purpose, Report
from sayso.evidence.runners.reports import read_output
from sayso.evidence.runners.table import RUNNER_WORDS

__all__ = ["RUNNER_WORDS", "Invocation", "Purpose", "Report", "guess", "read_output", "recognise"]
