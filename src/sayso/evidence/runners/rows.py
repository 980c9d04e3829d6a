"""The shape of a row in the table of runners."""

from enum import Enum, auto

from msgspec import Struct

from sayso.evidence.runners.records import Purpose

TESTS, BUILD, TYPES, LINT = Purpose.TESTS, Purpose.BUILD, Purpose.TYPES, Purpose.LINT
FORMAT, INSTALL = Purpose.FORMAT, Purpose.INSTALL


class LineRole(Enum):
    """What a line of output says about a run."""

    BEGIN = auto()  # a banner
    STEP = auto()  # progress
    PASSED = auto()  # one test passed
    FAILED = auto()  # one test failed, or one error was found; a clean total overrules it
    WARNED = auto()  # one warning
    FAULT = auto()  # the run failed, whatever its total says
    SKIPPED = auto()  # one test was skipped
    PLAN = auto()  # how many tests are to run (`total`); with as many results, the run has ended
    ABOVE = auto()  # names the file or script for the lines below it
    BELOW = auto()  # names the file for the error above it
    PART = auto()  # the result of one binary or package; parts add up unless there is a total
    COUNT = auto()  # a figure of the summary that settles nothing alone
    FILES = auto()  # the summary counted in files or suites
    TOTAL = auto()  # the summary


BEGIN, STEP, PASSED, FAILED, WARNED, FAULT, SKIPPED, PLAN, ABOVE, BELOW, PART, COUNT, FILES, TOTAL = LineRole


class Sign(Struct, frozen=True):
    """One kind of line that a runner prints.

    The pattern is matched at the start of the stripped line. Its groups may be `name`, `script`, `counts` (free text
    such as `3 passed, 1 failed` or `Failures: 1`), or one figure each: `passed`, `failed`, `skipped`, `deselected`,
    `warnings`, `total`, or `of` (those of these that did not pass failed). A group `bad` that matches means failure,
    `none` that no test ran, and `sub` that the line is not a test of its own.
    """

    role: LineRole
    cue: str  # text that the line must hold, alternatives parted by `|`; the pattern is compiled only once it is seen
    pattern: str
    weak: bool = False  # others print this too, so it counts only beside a sign that is not weak
    late: bool = False  # it may follow the total of its run


class Operands(Enum):
    """What the arguments that are not options stand for."""

    PATHS = auto()
    FILTERS = auto()
    PACKAGES = auto()
    GOALS = auto()  # phases or tasks of a build tool
    SCRIPT = auto()  # one script, then its arguments
    SCRIPTS = auto()
    IGNORED = auto()


class Flags(Struct, frozen=True):
    """A program's options by effect, parted by spaces. One that ends in `=` takes a value."""

    values: str = ""  # they take a value and change nothing that matters here; written without the `=`
    paths: str = ""
    filters: str = ""
    excludes: str = ""
    scripts: str = ""  # their values name what to run
    no_tests: str = ""  # with these it compiles or collects, and runs no test
    idle: str = ""  # with these it checks nothing
    rewrites: str = ""
    read_only: str = ""  # with these a formatter changes nothing
    exit_zero: str = ""  # with these it exits 0 whatever it finds
    clusters: bool = False  # `-xk a` is `-x -k a`


class Runner(Struct, frozen=True):
    name: str
    purposes: tuple[Purpose, ...]  # for a launcher: when no script is named
    language: str
    commands: str = ""  # its spellings, parted by commas; an option in one may stand anywhere on the line
    words: str = ""  # what people call it, parted by commas
    options: Flags = Flags()
    operands: Operands = Operands.PATHS
    goals: tuple[tuple[str, tuple[Purpose, ...]], ...] = ()
    rewrites: bool = False
    zero_means_clean: bool = True
    quiet: bool = False
    signs: tuple[Sign, ...] = ()
    needs: str = ""  # text that the output must hold somewhere before any sign counts, alternatives parted by `|`
    tallies: bool = False  # it prints no totals, so its PASSED lines are counted
    repeats: bool = False  # it prints a total for each enclosing suite, so the largest is the run's
    scattered: bool = False  # a line that tells of passes says nothing of failures, which have lines of their own
    launcher: bool = False  # the script that it names decides the purpose of its reports


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())
