"""How many tests a run says that it ran. Counts can take a pass away, and never give one."""

from pathlib import Path

from msgspec import Struct

MAX_JUNIT_BYTES = 64 << 20
_CLOCK_SLACK = 0.05  # a file's time comes from a coarser clock than ours


class CaseCounts(Struct, frozen=True):
    passed: int = 0
    failed: int = 0
    skipped: int = 0

    @property
    def none_ran(self) -> bool:
        return not self.passed and not self.failed


def from_output(output: str) -> CaseCounts | None:
    """None unless the output settles whether any test ran."""
    from sayso.evidence.runners import read_output
    from sayso.evidence.runners.records import Purpose

    reports = [report for report in read_output(output) if report.purpose is Purpose.TESTS]
    counts = CaseCounts(
        sum(report.passed or 0 for report in reports),
        sum(report.failed or 0 for report in reports),
        sum(report.skipped or 0 for report in reports),
    )
    says_none = reports and all(report.empty or (report.passed == 0 and report.skipped) for report in reports)
    return counts if says_none or not counts.none_ran else None


def from_junit(path: Path, since: float) -> CaseCounts | None:
    """None if the file is missing, unreadable, or left over from an earlier run."""
    from sayso.checks.junit import NotAReport, read_report

    try:
        status = path.stat()
        if not path.is_file() or status.st_mtime < since - _CLOCK_SLACK or status.st_size > MAX_JUNIT_BYTES:
            return None
        totals, red = read_report(path.read_bytes())
    except (OSError, NotAReport):
        return None
    return CaseCounts(totals["tests"] - len(red) - totals["skipped"], len(red), totals["skipped"])
