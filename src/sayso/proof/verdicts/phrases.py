"""The pieces of a check's reason."""

from collections.abc import Collection, Sequence

from sayso.model import text
from sayso.model.text import clipped, count
from sayso.proof.results.records import Trial


def listed(names: Sequence[str], most: int = 4) -> str:
    """Tests go by their own names, unless two share one."""
    short = [name.rpartition("::")[2] for name in names[:most]]
    shown = short if len(set(short)) == len(short) else names[:most]
    return text.listed([*(clipped(name, 80) for name in shown), *names[most:]], most)


def verb(number: int, one: str = "passes", many: str = "pass") -> str:
    return one if number == 1 else many


def tests_fail(names: Collection[str], kind: str = "") -> str:
    return f"{count(len(names), f'{kind} test'.strip())} {verb(len(names), 'fails', 'fail')}"


def exited(trial: Trial) -> str:
    words = f" ({trial.last.last_words})" if trial.last.last_words else ""
    return f"the command exits {trial.last.exit_code}{words}"


def not_counted(flaky: Sequence[str]) -> str:
    return f"; flaky, and not counted: {listed(flaky)}" if flaky else ""
