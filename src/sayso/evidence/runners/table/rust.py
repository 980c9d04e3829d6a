"""Rust's tools."""

from sayso.evidence.runners.rows import (
    BEGIN,
    BELOW,
    BUILD,
    FAILED,
    FAULT,
    FORMAT,
    LINT,
    PART,
    PASSED,
    STEP,
    TESTS,
    TOTAL,
    TYPES,
    Flags,
    Operands,
    Runner,
    Sign,
)

_VALUES = "--features -F --target --target-dir --profile -j --jobs --color --message-format --config -Z --manifest-path"
_TARGETS = "--lib --bins --bin= --test= --example= --examples --bench= --doc"
_COMPILING = Flags(
    values=_VALUES + " -D -W", paths="-p= --package=", filters=_TARGETS, excludes="--exclude= -A=", rewrites="--fix"
)
_PLACE = Sign(BELOW, "--> ", r"--> (?P<name>\S+\.rs):\d", weak=True)
_DIAGNOSTICS = (
    Sign(TOTAL, "Finished ", r"Finished (?:`\S+` profile|\w+) \[.*\] target\(s\) in "),
    Sign(
        PART,
        "could not compile",
        r"error: (?P<bad>could not compile) `(?:.* test\).*|.*?(?:due to (?P<failed>\d+) previous.*)?)$",
    ),
    Sign(PART, " generated ", r"warning: `.*generated (?P<warnings>\d+) warnings?(?! \(\d+ duplicates?\))", weak=True),
    Sign(
        FAILED,
        "error: ",
        r"error: (?!test failed|\d+ targets? failed|aborting|doctest failed|test run failed|[Rr]ecipe|script)",
        weak=True,
    ),
    _PLACE,
)

ROWS = (
    Runner(
        "cargo nextest",
        (TESTS, BUILD, TYPES),
        "rust",
        "cargo nextest run, cargo nextest r",
        "nextest, cargo nextest",
        Flags(
            values=_VALUES + " -P --retries --test-threads",
            paths="-p= --package=",
            filters=_TARGETS + " -E= --filterset= --partition=",
            excludes="--exclude= --skip=",
            no_tests="--no-run",
        ),
        Operands.FILTERS,
        signs=(
            Sign(BEGIN, " across ", r"Starting \d+ tests? across \d+ binar"),
            Sign(TOTAL, "Summary [", r"Summary \[.*?\] [\d/]+ tests? run: (?P<counts>.+)"),
            Sign(PASSED, "PASS [", r"PASS \[ *[\d.]+s\] (?:\(.*?\) )?\S+ (?P<name>\S+)"),
            Sign(FAILED, "FAIL [", r"FAIL \[ *[\d.]+s\] (?:\(.*?\) )?\S+ (?P<name>\S+)", late=True),
            # It repeats the harness's own lines for each test that fails.
            Sign(
                STEP,
                "test result: |running 1 test| ... FAILED",
                r"test result: FAILED|running 1 test$|test \S+ \.\.\. FAILED",
                weak=True,
            ),
        ),
    ),
    Runner(
        "cargo test",
        (TESTS, BUILD, TYPES),
        "rust",
        "cargo test, cargo t, cargo llvm-cov, cargo tarpaulin, cross test",
        "cargo test",
        Flags(
            values=_VALUES + " --test-threads --format --out --output-path",
            paths="-p= --package=",
            filters=_TARGETS + " --ignored",
            excludes="--exclude= --skip=",
            no_tests="--no-run --list",
        ),
        Operands.FILTERS,
        scattered=True,
        signs=(
            Sign(BEGIN, "Finished ", r"Finished (?:`test` profile|test) \[", weak=True),
            Sign(PART, "test result: ", r"test result: (?:ok|(?P<bad>FAILED))\. (?P<counts>\d+ passed.*)"),
            Sign(STEP, "running ", r"running \d+ tests?$"),
            Sign(PASSED, " ... ok", r"test (?P<name>.+?) \.\.\. ok$"),
            Sign(FAILED, " ... FAILED", r"test (?P<name>.+?) \.\.\. FAILED$"),
            Sign(FAILED, " stdout ----", r"---- (?P<name>.+) stdout ----$", weak=True),
            Sign(
                FAULT,
                "test failed, to rerun|target failed|targets failed",
                r"error: (?:(?:doc)?test failed, to rerun|\d+ targets? failed)",
                late=True,
            ),
        ),
    ),
    # Without a lint's name in it, clippy's output is that of `cargo check`.
    Runner(
        "cargo clippy",
        (LINT, BUILD, TYPES),
        "rust",
        "cargo clippy",
        "clippy, cargo clippy",
        _COMPILING,
        Operands.IGNORED,
        needs="clippy::|rust-clippy|cargo clippy --fix",
        signs=_DIAGNOSTICS,
    ),
    Runner(
        "cargo build",
        (BUILD, TYPES),
        "rust",
        "cargo build, cargo b, cross build, rustc, wasm-pack build",
        "cargo build, rustc",
        _COMPILING,
        Operands.IGNORED,
        signs=(Sign(FAILED, "error[E", r"(?:(?P<name>\S+\.rs):\d+:\d+: )?error\[E\d+\]"), *_DIAGNOSTICS),
    ),
    Runner("cargo check", (BUILD, TYPES), "rust", "cargo check, cargo c", "cargo check", _COMPILING, Operands.IGNORED),
    Runner(
        "rustfmt",
        (FORMAT,),
        "rust",
        "cargo fmt, rustfmt",
        "rustfmt, cargo fmt",
        Flags(values="--edition --manifest-path --config", paths="-p= --package=", read_only="--check"),
        rewrites=True,
        quiet=True,
        signs=(Sign(FAILED, "Diff in ", r"Diff in (?P<name>.+\.rs)(?::\d+| at line \d+):"),),
    ),
)
