"""How many tests the runs showed, and how many the agent wrote."""

from itertools import combinations

from sayso.evidence import source
from sayso.evidence.results import Results
from sayso.evidence.runs import Run

_SUMMED = 8  # of the latest runs


def counts_to(runs: list[Run], count: int) -> bool:
    reports = [*{run.tick: run.report for run in runs if run.report}.values()]
    totals = [report.passed for report in reports if report.passed][:_SUMMED]
    if any(count in report.parts for report in reports):
        return True
    return any(sum(some) == count for size in range(1, 5) for some in combinations(totals, size))


def tests_written(results: Results, since: int = 0) -> list[int]:
    """How many tests the agent wrote: in all, less those that it replaced, and in each file and edit."""
    files: dict[str, set[str]] = {}
    sizes, old = [], set[str]()
    for text in results.timeline.written.items:
        names = source.tests_in(text.source, text.text) if text.event >= since else ()
        if text.origin == "removed":
            old.update(names)
        elif names:
            files.setdefault(text.source, set()).update(names)
            sizes.append(len(names))
    every = set().union(*files.values())
    return [
        len(every),
        len(every - old),
        *sizes,
        *(len(names - gone) for names in files.values() for gone in (old, set())),
    ]
