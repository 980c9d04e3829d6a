"""JavaScript's test runners."""

from sayso.evidence.runners.rows import (
    BEGIN,
    COUNT,
    FAILED,
    FAULT,
    FILES,
    PART,
    PASSED,
    STEP,
    TESTS,
    TOTAL,
    TYPES,
    Operands,
    Options,
    Runner,
    Sign,
)

_FILE = r"\S+\.[cm]?[jt]sx?"
_TIME = r"(?: \(?\[?[\d.]+ ?m?s\]?\)?)?"
_TICKED = Sign(PASSED, "✓|✔|√", rf"[✓✔√] (?P<name>.+?){_TIME}$", weak=True)

ROWS = (
    Runner(
        "jest",
        (TESTS,),
        "javascript",
        "jest, react-scripts test",
        "jest",
        Options(
            values="-c --config -w --maxWorkers --reporters --env --testTimeout --rootDir --outputFile "
            "--coverageDirectory "
            "--coverageReporters --collectCoverageFrom --testEnvironment",
            paths="--testPathPattern= --testPathPatterns= --selectProjects=",
            filters="-t= --testNamePattern= -o --onlyChanged --changedSince= -f --onlyFailures --shard= "
            "--findRelatedTests",
            excludes="--testPathIgnorePatterns=",
            idle="--listTests --showConfig --init --clearCache",
            rewrites="-u --updateSnapshot",
        ),
        signs=(
            Sign(FILES, "Test Suites:", r"Test Suites: +(?P<counts>\d.* total)$"),
            Sign(TOTAL, "Tests:", r"Tests: +(?P<counts>(?:\d+ (?:failed|skipped|todo|passed), )*\d+ total)$"),
            Sign(TOTAL, "No tests found", r"(?P<none>No tests found), exiting with code (?:0|(?P<bad>1))"),
            Sign(FAULT, "threshold", r"Jest: .*threshold"),
            Sign(PASSED, "PASS ", rf"PASS +(?:\S+ )?(?P<name>{_FILE})(?: \(.*\))?$"),
            Sign(FAILED, "FAIL ", rf"FAIL (?:\S+ )?(?P<name>{_FILE})(?: \(.*\))?$"),
            Sign(FAILED, "● ", r"● (?!Console|Test suite failed|Validation|Deprecation)(?P<name>.+)", weak=True),
            _TICKED,
        ),
    ),
    Runner(
        "vitest",
        (TESTS,),
        "javascript",
        "vitest, vitest run, vitest watch, vitest related",
        "vitest",
        Options(
            values="-c --config --reporter --pool --environment --testTimeout --outputFile --maxWorkers --mode "
            "--retry --bail --coverage.reporter",
            paths="--project= --dir= -r= --root=",
            filters="-t= --testNamePattern= --changed --shard=",
            excludes="--exclude=",
            idle="list init bench",
            rewrites="-u --update",
        ),
        signs=(
            Sign(BEGIN, "RUN  v|DEV  v", r"(?:RUN|DEV) +v\d"),
            Sign(FILES, "Test Files ", r"Test Files +(?P<counts>\d.*) \(\d+\)$"),
            Sign(TOTAL, "Tests ", r"Tests +(?:(?P<counts>\d+ [a-z]+(?: \| \d+ [a-z ]+)*) \(\d+\)|(?P<none>no tests))$"),
            Sign(TOTAL, "No test files found", r"(?P<none>No test files found), exiting with code (?:0|(?P<bad>1))"),
            Sign(FAULT, "Errors ", r"Errors +\d+ errors?$", late=True),
            Sign(FAULT, "Vitest caught", r"Vitest caught \d+ unhandled error"),
            Sign(FAULT, "does not meet", r"ERROR: Coverage for .* does not meet", late=True),
            Sign(FAILED, "FAIL ", rf"FAIL +(?:\S+ +)?(?P<name>{_FILE}(?: > .+)?)(?: \[ .+ \])?$"),
            Sign(FAULT, " failed", rf"❯ (?:\S+ +)?{_FILE} \(\d+ tests? \| \d+ failed"),
            Sign(PART, "✓ ", rf"✓ +(?:\S+ +)?(?P<name>{_FILE}) +\((?P<counts>\d+ tests?(?: \| \d+ \w+)*)\)"),
            _TICKED,
        ),
    ),
    Runner(
        "mocha",
        (TESTS,),
        "javascript",
        "mocha, _mocha",
        "mocha",
        Options(
            values="-r --require -R --reporter -t --timeout --config -u --ui --extension --file",
            filters="-g= --grep= -f= --fgrep=",
            excludes="--ignore= --exclude= -i --invert",
            no_tests="--dry-run",
        ),
        signs=(
            Sign(TOTAL, " passing", r"(?P<passed>\d+) passing \(\d+m?[smh]\)$"),
            Sign(COUNT, " pending", r"(?P<skipped>\d+) pending$", weak=True),
            Sign(TOTAL, " failing", r"(?P<failed>\d+) failing$"),
            Sign(FAILED, ") ", r"\d+\) (?P<name>.*[^:])$", weak=True),
            _TICKED,
        ),
    ),
    Runner(
        "node:test",
        (TESTS,),
        "javascript",
        "node --test, tsx --test",
        "node:test, node --test",
        Options(
            values="--import --require -r --loader --test-reporter --test-reporter-destination --test-concurrency "
            "--test-timeout --env-file",
            filters="--test-name-pattern= --test-only --test-shard=",
            excludes="--test-skip-pattern=",
            rewrites="--test-update-snapshots",
        ),
        needs="ℹ |# Subtest|# duration_ms|# cancelled|# suites|# fail ",
        signs=(
            Sign(COUNT, " tests ", r"[#ℹ] tests \d+$", weak=True),
            Sign(COUNT, " pass ", r"[#ℹ] pass +(?P<passed>\d+)$"),
            Sign(TOTAL, " fail ", r"[#ℹ] fail +(?P<failed>\d+)$"),
            Sign(COUNT, " cancelled ", r"[#ℹ] cancelled (?P<failed>\d+)$", weak=True),
            Sign(COUNT, " skipped ", r"[#ℹ] skipped (?P<skipped>\d+)$", weak=True),
            Sign(COUNT, " todo ", r"[#ℹ] todo (?P<skipped>\d+)$", weak=True),
            Sign(STEP, "# Subtest: ", r"# Subtest: "),
            Sign(FAILED, "not ok ", r"not ok \d+ - (?P<name>[^#]+)$", weak=True),
            Sign(PASSED, "ok ", r"ok \d+ - (?P<name>[^#]+)$", weak=True),
            Sign(FAILED, "✖ ", r"✖ (?P<name>.+) \([\d.]+ms\)$", weak=True),
            _TICKED,
        ),
    ),
    Runner(
        "bun test",
        (TESTS,),
        "javascript",
        "bun test",
        "bun test",
        Options(
            values="--timeout --preload --reporter --reporter-outfile --rerun-each --cwd --env-file",
            filters="-t= --test-name-pattern= --only",
            rewrites="-u --update-snapshots",
        ),
        signs=(
            Sign(BEGIN, "bun test v", r"bun test v\d"),
            Sign(COUNT, " pass", r"(?P<passed>\d+) pass$"),
            Sign(COUNT, " skip", r"(?P<skipped>\d+) skip$", weak=True),
            Sign(COUNT, " filtered out", r"(?P<deselected>\d+) filtered out$", weak=True),
            Sign(TOTAL, " fail", r"(?P<failed>\d+) fail$"),
            Sign(COUNT, " error", r"\d+ (?P<bad>errors?)$", weak=True),
            Sign(
                TOTAL,
                "No tests found!|did not match any test|matched 0 tests",
                r"(?P<bad>(?P<none>No tests found!|The following filters did not match any test|"
                r'error: regex ".*" matched 0 tests))',
            ),
            Sign(FAILED, "(fail) ", rf"\(fail\) (?P<name>.+?){_TIME}$"),
            Sign(PASSED, "(pass) ", rf"\(pass\) (?P<name>.+?){_TIME}$"),
        ),
    ),
    Runner(
        "playwright",
        (TESTS,),
        "javascript",
        "playwright test",
        "playwright",
        Options(
            values="-c --config --reporter -j --workers --retries --timeout --trace --output --repeat-each "
            "--max-failures",
            filters="-g= --grep= --project= --shard= --last-failed --only-changed",
            excludes="--grep-invert=",
            idle="--list",
            rewrites="-u --update-snapshots",
        ),
        needs=" worker| › | passed (",
        signs=(
            Sign(BEGIN, " worker", r"Running \d+ tests? using \d+ workers?"),
            Sign(TOTAL, " passed (", r"(?P<passed>\d+) passed \([\d.]+m?[smh]\)$"),
            Sign(TOTAL, " failed", r"(?P<failed>\d+) failed$"),
            Sign(COUNT, " flaky", r"(?P<passed>\d+) flaky$"),
            Sign(TOTAL, " skipped", r"(?P<skipped>\d+) skipped$", weak=True, late=True),
            Sign(COUNT, " interrupted", r"(?P<failed>\d+) interrupted$", weak=True),
            Sign(COUNT, " did not run", r"(?P<skipped>\d+) did not run$", weak=True),
            Sign(PASSED, " › ", rf"(?:✓|ok) +\d+ (?P<name>.+ › .+?){_TIME}$"),
            Sign(FAILED, " › ", rf"[✘x] +\d+ (?P<name>.+ › .+?){_TIME}$"),
            Sign(STEP, " › ", rf"(?:\[.+\] › )?{_FILE}:\d+:\d+ › ", weak=True, late=True),
        ),
    ),
    Runner(
        "deno test",
        (TESTS, TYPES),
        "javascript",
        "deno test",
        "deno test",
        Options(values="-c --config", filters="--filter=", excludes="--ignore=", no_tests="--no-run"),
        signs=(
            Sign(TOTAL, "ok | passed", r"(?:ok|(?P<bad>FAILED)) \| (?P<counts>\d+ passed.*)"),
            Sign(FAILED, " ... FAILED", r"(?P<name>.+) \.\.\. FAILED \(", weak=True),
            Sign(PASSED, " ... ok", r"(?P<name>.+) \.\.\. ok \(", weak=True),
        ),
    ),
    Runner(
        "cypress",
        (TESTS,),
        "javascript",
        "cypress run",
        "cypress",
        Options(paths="--spec= -s="),
        Operands.IGNORED,
        signs=(
            Sign(
                TOTAL,
                "All specs passed| failed (",
                r"(?:✔ +All specs passed!|(?P<bad>✖) +\d+ of \d+ failed \(\d+%\)) +\S+ +\d+ +(?:(?P<passed>\d+)|-) +"
                r"(?P<failed>\d+)?",
            ),
        ),
    ),
    Runner(
        "karma",
        (TESTS,),
        "javascript",
        "karma start, ng test",
        "karma",
        Options(paths="--include="),
        Operands.IGNORED,
        signs=(Sign(TOTAL, "TOTAL: ", r"TOTAL: (?:(?P<failed>\d+) FAILED, )?(?P<passed>\d+) SUCCESS"),),
    ),
    Runner(
        "ava", (TESTS,), "javascript", "ava", options=Options(filters="-m= --match=", rewrites="-u --update-snapshots")
    ),
    Runner(
        "jasmine",
        (TESTS,),
        "javascript",
        "jasmine",
        "jasmine",
        Options(filters="--filter="),
        signs=(Sign(TOTAL, " spec", r"(?P<counts>\d+ specs?, \d+ failures?.*)"),),
    ),
)
