"""Go's tools."""

from sayso.evidence.runners.rows import (
    BUILD,
    FAILED,
    FAULT,
    FORMAT,
    LINT,
    PART,
    PASSED,
    SKIPPED,
    STEP,
    TESTS,
    TOTAL,
    TYPES,
    Flags,
    Runner,
    Sign,
)

_BUILD_VALUES = "-C -o -p -tags -ldflags -gcflags -mod -modfile -coverpkg -covermode -vettool"
_PLACE = r"(?P<name>\S+\.go):\d+:\d+: "
_TEST = r"(?P<name>[^\s/]+(?P<sub>/\S*)?) \("
_TEST_OPTIONS = Flags(
    values=_BUILD_VALUES
    + " -count -timeout -parallel -cpu -coverprofile -bench -benchtime -fuzz -fuzztime -shuffle -vet -cpuprofile "
    "-memprofile -exec --format -f --junitfile",
    filters="-run= --run= -test.run= -short",
    excludes="-skip=",
    no_tests="-c -list=",
    idle="-n",
    rewrites="-update",
)

ROWS = (
    Runner(
        "go test",
        (TESTS, BUILD, TYPES),
        "go",
        "go test, gotestsum, richgo test",
        "go test, gotestsum",
        _TEST_OPTIONS,
        tallies=True,
        scattered=True,
        signs=(
            Sign(PART, "ok ", r"ok\s+(?P<name>\S+)\s+(?:\d+\.\d+s|\(cached\))(?:.*(?P<none>\[no tests to run\]))?"),
            Sign(PART, "[no test files]", r"\?\s+(?P<name>\S+)\s+(?P<none>\[no test files\])"),
            Sign(PART, "FAIL", r"(?P<bad>FAIL)\s+(?P<name>\S+)\s+(?:\d+\.\d+s|\[(?:build|setup) failed\])$"),
            Sign(PASSED, "--- PASS: ", "--- PASS: " + _TEST),
            Sign(FAILED, "--- FAIL: ", "--- FAIL: " + _TEST),
            Sign(SKIPPED, "--- SKIP: ", "--- SKIP: " + _TEST),
            Sign(STEP, "=== RUN", r"=== RUN +\S"),
            Sign(FAULT, "FAIL", r"FAIL$", weak=True, late=True),
            Sign(FAULT, "panic: test timed out", r"panic: test timed out"),
            Sign(FAILED, "panic: ", r"panic: (?P<sub>)", weak=True),
            Sign(TOTAL, "DONE ", r"DONE (?P<counts>\d+ tests?(?:, \d+ \w+)*) in [\d.]+s"),
        ),
    ),
    Runner(
        "golangci-lint",
        (LINT, BUILD, TYPES),
        "go",
        "golangci-lint run",
        "golangci-lint, golangci",
        Flags(
            values="-c --config --timeout --build-tags -E --enable --out-format -j",
            filters="-n --new --new-from-rev= --enable-only=",
            excludes="-D= --disable=",
            rewrites="--fix",
            exit_zero="--issues-exit-code=",
        ),
        signs=(
            Sign(TOTAL, " issue", r"(?:0 issues\.|(?P<failed>\d+) issues?:)$"),
            Sign(
                FAILED,
                ".go:",
                _PLACE + r".* \((?!variable|constant|value|u?int|string|bool|error|float)[a-z][a-z0-9_]{2,}\)$",
            ),
            Sign(FAILED, ".go:", _PLACE, weak=True),
        ),
    ),
    Runner(
        "staticcheck",
        (LINT,),
        "go",
        "staticcheck",
        "staticcheck",
        Flags(values="-checks -tags -f"),
        quiet=True,
        signs=(Sign(FAILED, ".go:", _PLACE + r".* \([A-Z]{1,2}\d{4}\)$"),),
    ),
    Runner(
        "go vet",
        (LINT, BUILD, TYPES),
        "go",
        "go vet",
        "go vet, vet",
        Flags(values=_BUILD_VALUES),
        quiet=True,
        signs=(
            Sign(
                FAILED,
                ".go:",
                _PLACE + r"(?:\S+ (?:format %|call (?:has|needs))|unreachable code|self-assignment|struct field tag|.* "
                r"(?:passes|copies) lock)",
            ),
        ),
    ),
    Runner(
        "go build",
        (BUILD, TYPES),
        "go",
        "go build",
        "go build",
        Flags(values=_BUILD_VALUES, idle="-n"),
        quiet=True,
        signs=(Sign(FAILED, ".go:", "(?:vet: )?" + _PLACE),),
    ),
    # It lists the files that are badly formatted, and still exits 0.
    Runner(
        "gofmt",
        (FORMAT,),
        "go",
        "gofmt, gofumpt, goimports",
        "gofmt, gofumpt, goimports",
        Flags(values="-r -local", rewrites="-w", exit_zero="-l -d"),
        quiet=True,
    ),
    Runner("go fmt", (FORMAT,), "go", "go fmt, golangci-lint fmt", "go fmt", rewrites=True),
)
