"""C, C++, Swift and other tools that make native programs and images."""

from sayso.evidence.runners.rows import (
    BEGIN,
    BUILD,
    FAILED,
    FAULT,
    FORMAT,
    LINT,
    PASSED,
    TESTS,
    TOTAL,
    TYPES,
    Operands,
    Options,
    Runner,
    Sign,
)

_C_FILE = r"(?P<name>\S+\.(?:c|cc|cpp|cxx|h|hh|hpp|m|mm|cu))"

ROWS = (
    Runner(
        "ctest",
        (TESTS,),
        "c",
        "ctest",
        "ctest",
        Options(
            values="-j --parallel -C --test-dir --preset --timeout",
            filters="-R= --tests-regex= -L= --label-regex= --rerun-failed",
            excludes="-E= --exclude-regex= -LE=",
            idle="-N --show-only",
        ),
        Operands.IGNORED,
        signs=(
            Sign(
                TOTAL, "% tests passed", r"\d+% tests passed(?:, (?P<failed>\d+) tests? failed)? out of (?P<total>\d+)"
            ),
            Sign(TOTAL, "No tests were found", r"(?P<none>No tests were found)!!!"),
            Sign(PASSED, " Passed ", r"\d+/\d+ Test +#\d+: (?P<name>\S+) \.* +Passed"),
            Sign(
                FAILED,
                "***",
                r"\d+/\d+ Test +#\d+: (?P<name>\S+) \.*(?:\*\*\*(?:Failed|Exception|Timeout|Not Run(?! \(Dis))|"
                r"\S.*\*\*\*Exception)",
            ),
            Sign(
                FAULT,
                "Errors while running CTest|following tests FAILED",
                r"Errors while running CTest|The following tests FAILED",
                late=True,
            ),
            Sign(FAILED, " - ", r"\d+ - (?P<name>\S+) \((?!Disabled|Skipped)", weak=True, late=True),
        ),
    ),
    Runner(
        "gtest",
        (TESTS,),
        "c",
        words="gtest, googletest, google test",
        scattered=True,
        signs=(
            Sign(BEGIN, "[==========] Running", r"\[=+\] Running \d+ tests? from"),
            Sign(TOTAL, "[  PASSED  ]", r"\[  PASSED  \] (?P<passed>\d+) tests?\."),
            Sign(TOTAL, "[  FAILED  ]", r"\[  FAILED  \] (?P<failed>\d+) tests?, listed", late=True),
            Sign(FAILED, "[  FAILED  ]", r"\[  FAILED  \] (?P<name>[^\s,]+\.[^\s,]+)", late=True),
            Sign(PASSED, "[       OK ]", r"\[       OK \] (?P<name>\S+)"),
        ),
    ),
    Runner(
        "catch2",
        (TESTS,),
        "c",
        words="catch2",
        signs=(
            Sign(TOTAL, "All tests passed (", r"All tests passed \(\d+ assertions? in (?P<passed>\d+) test cases?\)"),
            Sign(TOTAL, "test cases:", r"(?:\[doctest\] )?test cases: +\d+ \| +(?P<counts>.+)"),
        ),
    ),
    Runner(
        "meson test",
        (TESTS, BUILD),
        "c",
        "meson test",
        "meson test",
        Options(values="-C", filters="--suite="),
        Operands.FILTERS,
    ),
    Runner(
        "cc",
        (BUILD, TYPES),
        "c",
        "gcc, g++, cc, c++, clang, clang++",
        "gcc, g++, clang",
        Options(values="-o -I -L -l -D -x -include -isystem -MF -framework", idle="-E -dumpversion -dumpmachine"),
        quiet=True,
        signs=(
            Sign(FAILED, "error: ", _C_FILE + r":\d+:(?:\d+:)? (?:fatal )?error: "),
            Sign(
                FAULT,
                "ld returned|linker command failed",
                r"collect2: error: ld returned|clang\S*: error: linker command failed",
            ),
        ),
    ),
    Runner(
        "cmake",
        (BUILD, TYPES),
        "c",
        "cmake --build, meson compile",
        "cmake",
        operands=Operands.IGNORED,
        signs=(
            Sign(TOTAL, "[100%] Built target", r"\[100%\] Built target "),
            Sign(TOTAL, "Configuring incomplete", r"-- Configuring (?P<bad>incomplete), errors occurred"),
        ),
    ),
    Runner(
        "ninja",
        (BUILD,),
        "c",
        "ninja",
        options=Options(values="-C -j -f -k", idle="-t -n"),
        operands=Operands.SCRIPTS,
        signs=(Sign(TOTAL, "ninja: ", r"ninja: (?:no work to do|(?P<bad>build stopped))"),),
    ),
    Runner(
        "clang-tidy",
        (LINT,),
        "c",
        "clang-tidy, cppcheck",
        "clang-tidy, cppcheck",
        Options(values="-p", rewrites="--fix -fix"),
        zero_means_clean=False,
    ),
    Runner("clang-format", (FORMAT,), "c", "clang-format", "clang-format", Options(rewrites="-i")),
    Runner(
        "swift test",
        (TESTS, BUILD, TYPES),
        "swift",
        "swift test",
        "swift test, xctest",
        Options(values="-c --package-path", filters="--filter=", excludes="--skip=", no_tests="-l --list-tests list"),
        signs=(
            # XCTest repeats the count for each enclosing suite; the last one is the total.
            Sign(
                TOTAL,
                "Executed ",
                r"Executed (?P<total>\d+) tests?, with (?:(?P<skipped>\d+) tests? skipped and )?"
                r"(?P<failed>\d+) failures?",
            ),
            Sign(
                TOTAL,
                "Test run with",
                r"\S+ +Test run with (?P<total>[1-9]\d*) tests? (?:in \d+ suites? )?(?:passed|(?P<bad>failed))",
            ),
            Sign(FAILED, "' failed (", r"Test [Cc]ase '(?P<name>.+)' failed \("),
            Sign(PASSED, "' passed (", r"Test [Cc]ase '(?P<name>.+)' passed \("),
        ),
        repeats=True,
    ),
    Runner(
        "swift build",
        (BUILD, TYPES),
        "swift",
        "swift build, swiftc",
        "swift build",
        operands=Operands.IGNORED,
        signs=(
            Sign(TOTAL, "Build complete!", r"Build complete! \("),
            Sign(FAILED, ".swift:", r"(?P<name>\S+\.swift):\d+:\d+: error: "),
        ),
    ),
    Runner(
        "xcodebuild",
        (BUILD, TYPES),
        "swift",
        "xcodebuild",
        "xcodebuild",
        Options(
            values="-scheme -project -workspace -destination -configuration -sdk -derivedDataPath",
            filters="-only-testing=",
            excludes="-skip-testing=",
        ),
        Operands.GOALS,
        goals=(
            ("test test-without-building", (TESTS, BUILD, TYPES)),
            ("build archive build-for-testing", (BUILD, TYPES)),
        ),
        signs=(Sign(TOTAL, "** BUILD |** TEST ", r"\*\* (?P<script>BUILD|TEST) (?:SUCCEEDED|(?P<bad>FAILED)) \*\*"),),
    ),
    Runner("swiftlint", (LINT,), "swift", "swiftlint, swiftlint lint", "swiftlint", Options(rewrites="--fix")),
    Runner(
        "zig test",
        (TESTS, BUILD, TYPES),
        "zig",
        "zig test, zig build test",
        "zig test",
        Options(filters="--test-filter="),
    ),
    Runner(
        "zig build",
        (BUILD, TYPES),
        "zig",
        "zig build, zig build-exe",
        "zig build",
        Options(idle="run"),
        Operands.IGNORED,
    ),
    Runner(
        "bazel test",
        (TESTS, BUILD),
        "",
        "bazel test, bazelisk test",
        "bazel test",
        Options(values="--config -c", filters="--test_filter="),
        signs=(Sign(TOTAL, " out of ", r"Executed \d+ out of \d+ tests?: (?P<counts>.+)"),),
    ),
    Runner("bazel build", (BUILD,), "", "bazel build, bazelisk build", "bazel build", Options(values="--config -c")),
    Runner(
        "docker build",
        (BUILD,),
        "",
        "docker build, docker buildx build, docker image build, docker compose build, docker-compose build, podman "
        "build",
        "docker build",
        Options(values="-f --file -p --profile --context"),
        Operands.IGNORED,
        signs=(
            Sign(
                TOTAL,
                "exporting to image|Successfully built ",
                r"(?:#\d+|=>) exporting to image|Successfully built [0-9a-f]{12}$",
            ),
            Sign(TOTAL, "failed to solve", r"(?:ERROR: )?(?:failed to build: )?(?P<bad>failed to solve)"),
        ),
    ),
)
