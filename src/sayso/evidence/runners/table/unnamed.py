"""The last resort: TAP, and the summaries of home-made harnesses and of runners with no row."""

from sayso.evidence.runners.rows import FAILED, FAULT, PASSED, PLAN, SKIPPED, TESTS, TOTAL, Runner, Sign

_LABEL = (
    r"(?i)[^\w\s\"'`#+]{0,60} ?(?:(?:test |overall |final )?(?:results?|summary|tests?|total|done|checks)\b ?[:=-]? +)?"
)
_WORD = r"(?:passed|failed|failures?|errors?|skipped|pending|ignored|total|tests?|warnings?)"
_MORE = rf"(?:(?:,|;| \|| /| and|) +\d+ (?:tests? )?{_WORD})"
_END = r"(?:[.!]|,? \(?(?:in|out of|of) .{1,30}| \(.{1,40}\))?[^\w\"'`]*$"

ROWS = (
    Runner(
        "tap",
        (TESTS,),
        "",
        tallies=True,
        signs=(
            Sign(FAILED, "not ok ", r"not ok \d+(?: -)?(?: (?P<name>[^#]+))?$"),
            Sign(PASSED, "ok ", r"ok \d+(?: -)?(?: (?P<name>[^#]+))?$"),
            Sign(FAULT, "Bail out!", r"Bail out!"),
            Sign(PLAN, "1..", r"1\.\.(?P<total>\d+)$", weak=True),
            Sign(SKIPPED, "ok ", r"(?i)(?:not )?ok \d+ .*# (?:skip|todo)"),
        ),
    ),
    Runner(
        "tests",
        (TESTS,),
        "",
        signs=(
            Sign(
                TOTAL,
                "passed|failed|Passed|Failed|PASSED|FAILED",
                rf"{_LABEL}(?P<counts>\d+ (?:tests? )?{_WORD}{_MORE}++){_END}",
            ),
            Sign(TOTAL, ") FAIL (", r"PASS \((?P<passed>\d+)\) FAIL \((?P<failed>\d+)\)"),
            Sign(TOTAL, " failure", r"(?P<counts>\d+ tests?, \d+ failures?(?:, \d+ \w+)*)(?: in .*)?$"),
            Sign(TOTAL, "passed|PASSED", rf"{_LABEL}(?:(?P<passed>\d+)/(?P<of>\d+)(?: tests?| checks?)? passed){_END}"),
            Sign(TOTAL, " passed", rf"{_LABEL}(?:all )?(?P<passed>\d+) tests? passed{_END}"),
            Sign(TOTAL, " failed", rf"{_LABEL}(?P<failed>\d+) tests? failed{_END}"),
            Sign(
                TOTAL,
                "assed:|ASSED:|ASS:|assed=|ASS=",
                rf"{_LABEL}(?P<counts>(?:total[:=] *\d+[,| ]+)?pass(?:ed)?[:=] *\d+[,|; ]+fail(?:ed)?[:=] *\d+.*)",
            ),
        ),
    ),
)
