"""Turns the lines of one run into its report."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from sayso.evidence.runners.lines import Hit
from sayso.evidence.runners.names import suggested_purposes
from sayso.evidence.runners.records import Purpose, Report
from sayso.evidence.runners.rows import (
    ABOVE,
    BEGIN,
    BELOW,
    COUNT,
    FAILED,
    FAULT,
    FILES,
    PART,
    PASSED,
    PLAN,
    SKIPPED,
    STEP,
    TESTS,
    TOTAL,
    WARNED,
    LineRole,
    Runner,
)

_FIGURES = {
    "passed": "passed pass passes passing ok succeeded successful successes flaky",
    "failed": "failed fail fails failing failure failures error errors errored cancelled invalid timed interrupted",
    "skipped": "skipped skip skips pending todo ignored xfailed incomplete disabled did",
    "deselected": "deselected filtered excluded",
    "warnings": "warning warnings",
    "total": "total test tests doctest doctests property properties example examples spec specs run runs",
}
_FIGURE_OF = {word: figure for figure, words in _FIGURES.items() for word in words.split()}
_COUNTS = (
    r"(?i)\b(?P<label>(?:expected )?[a-z]++) ?[:=] *+(?P<after>\d++)"
    r"|(?<![\d.])(?P<before>\d++)(?:/\d++)? ++(?:(?:tests?|checks?) (?=pass|fail|skip))?(?P<word>[a-z]++)"
)


def sum_up(row: Runner, run: Sequence[Hit]) -> Report:
    run = _without_repeats(run) if row.repeats else run
    script = _script(run)
    purpose = _purpose(row, script)
    results, unfinished, faults = _ending(run)
    whole = bool(results) and not unfinished and (bool(_having(run, TOTAL, FILES, BEGIN)) or not _has_banner(row))
    figures, parts = _counted(row, run, purpose, failed=bool(faults))
    return Report(
        row.name,
        purpose,
        "" if row.launcher else row.language,
        False if faults else True if results and not unfinished else None,
        _deciding(faults or [*results, *_having(run, COUNT)] or run).line,
        passed=figures.get("passed"),
        failed=figures.get("failed"),
        skipped=figures.get("skipped"),
        deselected=figures.get("deselected"),
        warnings=figures.get("warnings"),
        empty=purpose is TESTS and not row.launcher and not unfinished and _is_empty(results, figures, faults, whole),
        parts=tuple(parts) if parts != [figures.get("passed")] else (),
        failing=tuple(dict.fromkeys(_failing(run) if faults else ())),
        passing=_passing(run),
        whole=whole,
        script=script,
        scattered=row.scattered,
        source=task[1] if (task := re.fullmatch(r"([\w@/.-]+)[: ][a-z][\w:-]*", run[0].source)) else "",
    )


def _having(run: Sequence[Hit], *roles: LineRole) -> list[Hit]:
    return [hit for hit in run if hit.sign.role in roles]


def _without_repeats(run: Sequence[Hit]) -> list[Hit]:
    largest = max(_having(run, TOTAL), key=lambda hit: _figures([hit])["total"], default=None)
    return [hit for hit in run if hit.sign.role is not TOTAL or hit is largest or "bad" in hit.groups]


def _ending(run: Sequence[Hit]) -> tuple[list[Hit], Sequence[Hit], list[Hit]]:
    """The lines that give results, those after the last of them, and those that tell of a fault."""
    results = _having(run, TOTAL) or _having(run, PART) or _having(run, FILES)
    unfinished, plans = _unfinished(run), _having(run, PLAN)
    if plans and len(_having(run, PASSED, FAILED, SKIPPED)) >= _figures(plans)["total"]:
        results, unfinished = plans, []
    faults = [hit for hit in _having(run, FAULT, TOTAL, COUNT, FILES, PART) if _is_bad(hit)]
    return results, unfinished, faults + _having(unfinished if results and not plans else run, FAILED)


def _counted(
    row: Runner, run: Sequence[Hit], purpose: Purpose | None, *, failed: bool
) -> tuple[dict[str, int], list[int]]:
    """The run's figures, and the passes of its parts."""
    figures = _figures(_having(run, TOTAL, COUNT) or _having(run, PART))
    parts = [counted["passed"] for hit in _having(run, PART, FILES) if "passed" in (counted := _figures([hit]))]
    passes, skips = _having(run, PASSED), _having(run, SKIPPED)
    if row.tallies and (passes or skips) and "passed" not in figures:
        figures["skipped"] = len(skips)
        figures["passed"] = sum("sub" not in hit.groups for hit in passes)
        parts += _ways_to_count(passes)
    if failed and "failed" not in figures and (errors := _errors(_having(run, FAILED), purpose)):
        figures["failed"] = errors
    if "warnings" not in figures and (
        warnings := _figures(_having(run, PART)).get("warnings") or len(_having(run, WARNED))
    ):
        figures["warnings"] = warnings
    return figures, parts


def _ways_to_count(passes: list[Hit]) -> list[int]:
    """A parent of subtests is counted, left out, or left out along with every test that has none."""
    subtests = [hit.groups["name"] for hit in passes if "sub" in hit.groups]
    parents = Counter(name.partition("/")[0] for name in subtests)
    return [*parents.values(), *dict.fromkeys(filter(None, (len(passes), len(passes) - len(parents), len(subtests))))]


def _passing(run: Sequence[Hit]) -> tuple[str, ...]:
    good_parts = [hit for hit in _having(run, PART) if not _is_bad(hit) and "none" not in hit.groups]
    return tuple(dict.fromkeys(hit.groups["name"] for hit in _having(run, PASSED) + good_parts if "name" in hit.groups))


def _figures(hits: Iterable[Hit]) -> dict[str, int]:
    figures: Counter[str] = Counter()
    for hit in hits:
        figures.update({name: int(value) for name, value in hit.groups.items() if name in _FIGURES})
        for found in re.finditer(_COUNTS, hit.groups["counts"]) if "counts" in hit.groups else ():
            word = (found["label"] or found["word"]).lower()
            if figure := "skipped" if word.startswith("expected ") else _FIGURE_OF.get(word):
                figures[figure] += int(found["after"] or found["before"])
        if "of" in hit.groups:
            figures["failed"] += max(0, int(hit.groups["of"]) - int(hit.groups["passed"]))
    if "total" in figures and "passed" not in figures:
        figures["passed"] = max(0, figures["total"] - figures["failed"] - figures["skipped"])
    return dict(figures)


def _is_bad(hit: Hit) -> bool:
    return hit.sign.role is FAULT or "bad" in hit.groups or _figures([hit]).get("failed", 0) > 0


def _unfinished(run: Sequence[Hit]) -> list[Hit]:
    """The lines of a binary or package that had not ended when the output did."""
    if any(hit.sign.role is TOTAL for hit in run):
        return []
    last = max((at for at, hit in enumerate(run) if hit.sign.role is PART), default=len(run))
    return [hit for hit in run[last:] if hit.sign.role in (STEP, PASSED, FAILED) and not hit.sign.late]


def _has_banner(row: Runner) -> bool:
    return any(sign.role is BEGIN for sign in row.signs)


def _is_empty(results: Sequence[Hit], figures: dict[str, int], faults: Sequence[Hit], whole: bool) -> bool:
    if not results or figures.get("passed") or figures.get("failed"):
        return False
    if all("none" in hit.groups for hit in results):
        return all("none" in hit.groups for hit in faults)
    # The end of a long cargo run is often "0 passed" from the doc tests.
    return bool(figures) and not faults and (whole or bool(figures.get("deselected")))


def _errors(failures: Sequence[Hit], purpose: Purpose | None) -> int:
    if purpose is TESTS:
        return len({hit.groups.get("name", hit.line) for hit in failures if "sub" not in hit.groups})
    return len({hit.line if "name" in hit.groups else hit.start for hit in failures})


def _failing(run: Sequence[Hit]) -> list[str]:
    names, heading, unplaced = [], "", False
    for hit in run:
        role, name = hit.sign.role, hit.groups.get("name", "")
        if role is ABOVE:
            heading = name
        elif role is FAILED:
            names.append(name or heading)
        elif (role is BELOW and unplaced) or _is_bad(hit):
            names.append(name)
        unplaced = role is FAILED and not name
    return [name for name in names if name]


def _deciding(hits: Sequence[Hit]) -> Hit:
    """The line that best says how the run went: a summary with figures, or else the first error, or the last line."""
    summaries = [hit for hit in hits if hit.sign.role in (TOTAL, PART) or "passed" in hit.groups]
    if summaries:
        return max(summaries, key=lambda hit: (_is_bad(hit), "none" not in hit.groups, sum(_figures([hit]).values())))
    return next((hit for hit in hits if hit.sign.role in (FAULT, FAILED)), hits[-1])


def _script(run: Sequence[Hit]) -> str:
    return next((hit.groups["script"] for hit in reversed(run) if "script" in hit.groups), "")


def _purpose(row: Runner, script: str) -> Purpose | None:
    suggested = suggested_purposes(script) if script else None
    if suggested:
        return suggested[0]
    return None if row.launcher else row.purposes[0]
