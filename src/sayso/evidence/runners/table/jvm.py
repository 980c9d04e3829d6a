"""Build tools and test runners of the JVM and .NET."""

from sayso.evidence.runners.rows import (
    BEGIN,
    BUILD,
    COUNT,
    FAILED,
    FAULT,
    FORMAT,
    LINT,
    PART,
    PASSED,
    TESTS,
    TOTAL,
    TYPES,
    Flags,
    Operands,
    Runner,
    Sign,
)

_ALL = (BUILD, TESTS, TYPES)
_TESTED = (TESTS, BUILD, TYPES)
_LEVEL = r"(?:\[(?:INFO|WARNING|ERROR)\] +)?"
_SUREFIRE = _LEVEL + r"(?P<counts>Tests run: \d+, Failures: \d+, Errors: \d+, Skipped: \d+)"
_DOTNET_VALUES = (
    "-c --configuration -f --framework -r --runtime -o --output -v --verbosity "
    "-l --logger --collect -s --settings --results-directory"
)

ROWS = (
    Runner(
        "surefire",
        (TESTS,),
        "jvm",
        words="surefire, failsafe",
        scattered=True,
        signs=(
            Sign(BEGIN, "T E S T S", _LEVEL + r"T E S T S$"),
            Sign(TOTAL, "Tests run: ", _SUREFIRE + r"(?:, Flakes: \d+)?$"),
            Sign(PART, "Tests run: ", _SUREFIRE + r", Time elapsed(?:.* in (?P<name>\S+)$)?"),
            Sign(FAILED, "<<< ", _LEVEL + r"(?!Tests run)(?P<name>\S+) +(?:-- )?Time elapsed.*<<< (?:FAILURE|ERROR)!"),
            Sign(
                TOTAL, "No tests to run|Tests are skipped", _LEVEL + r"(?P<none>No tests to run|Tests are skipped)\.$"
            ),
        ),
    ),
    Runner(
        "maven",
        _ALL,
        "jvm",
        "mvn, mvnw, mvnd",
        "maven, mvn",
        Flags(
            values="-f --file -P --activate-profiles -s --settings -T --threads -rf -l",
            paths="-pl= --projects=",
            filters="-Dtest= -Dit.test= -Dgroups=",
            excludes="-DexcludedGroups= -DskipITs",
            no_tests="-DskipTests -Dmaven.test.skip -Dmaven.test.skip.exec",
            exit_zero="-Dmaven.test.failure.ignore -DtestFailureIgnore -fn --fail-never",
        ),
        Operands.GOALS,
        goals=(
            ("test integration-test verify", _TESTED),
            ("package install deploy", _ALL),
            ("compile test-compile", (BUILD, TYPES)),
            ("checkstyle:check pmd:check spotbugs:check", (LINT,)),
            ("spotless:check spotless:apply", (FORMAT,)),
        ),
        signs=(
            Sign(TOTAL, "BUILD ", r"\[INFO\] BUILD (?:SUCCESS|(?P<bad>FAILURE))$"),
            Sign(
                FAULT,
                "Failed to execute goal",
                r"\[ERROR\] Failed to execute goal (?:\S+:(?P<script>[\w-]+) \()?",
                late=True,
            ),
            Sign(FAILED, ".java:[", r"\[ERROR\] (?P<name>\S+\.java):\[\d+,\d+\]", late=True),
        ),
    ),
    Runner(
        "junit",
        (TESTS,),
        "jvm",
        words="junit, testng",
        signs=(
            Sign(TOTAL, " completed, ", r"(?P<total>\d+) tests? completed, (?P<counts>\d+ failed.*)"),
            Sign(FAILED, " FAILED", r"(?P<name>\w\S* > .+) FAILED$"),
            Sign(PASSED, " PASSED", r"(?P<name>\w\S* > .+) PASSED$"),
            Sign(TOTAL, "No tests found for given", r"> (?P<bad>(?P<none>No tests found)) for given includes"),
            Sign(TOTAL, ":test NO-SOURCE", r"> Task :test (?P<none>NO-SOURCE)$"),
            Sign(TOTAL, "Tests run: ", r"(?P<counts>Tests run: \d+, +Failures: \d+)$"),
            Sign(TOTAL, "OK (", r"OK \((?P<passed>\d+) tests?\)$"),
            Sign(COUNT, "tests successful", r"\[ +(?P<passed>\d+) tests successful +\]"),
            Sign(TOTAL, "tests failed", r"\[ +(?P<failed>\d+) tests failed +\]"),
        ),
    ),
    Runner(
        "gradle",
        _ALL,
        "jvm",
        "gradle, gradlew",
        "gradle, gradlew",
        Flags(
            values="--console --warning-mode -b --max-workers -I --init-script -g",
            paths="-p= --project-dir=",
            filters="--tests=",
            excludes="-x= --exclude-task=",
            idle="-m --dry-run",
        ),
        Operands.GOALS,
        goals=(
            ("test check connectedCheck", _TESTED),
            ("build", _ALL),
            ("assemble classes testClasses jar bootJar shadowJar war", (BUILD, TYPES)),
            ("checkstyleMain detekt ktlintCheck pmdMain spotbugsMain", (LINT,)),
            ("spotlessCheck spotlessApply ktlintFormat", (FORMAT,)),
            ("cleanTest jacocoTestReport", ()),
        ),
        signs=(
            Sign(TOTAL, "BUILD ", r"BUILD (?:SUCCESSFUL|(?P<bad>FAILED))(?: in \d.*)?$"),
            Sign(FAULT, "Execution failed for task", r"Execution failed for task '(?:\S*:)?(?P<script>\w+)'"),
            Sign(FAULT, " FAILED", r"> Task \S*:(?P<script>\w+) FAILED$"),
        ),
    ),
    Runner(
        "sbt",
        _TESTED,
        "jvm",
        "sbt",
        "sbt",
        operands=Operands.GOALS,
        goals=(("test testOnly testQuick", _TESTED), ("compile package assembly", (BUILD, TYPES))),
        signs=(
            Sign(
                TOTAL,
                "Tests: succeeded",
                r"\[info\] Tests: succeeded (?P<passed>\d+), failed (?P<failed>\d+), canceled \d+, ignored "
                r"(?P<skipped>\d+)",
            ),
        ),
    ),
    Runner(
        "javac",
        (BUILD, TYPES),
        "jvm",
        "javac, kotlinc, scalac",
        "javac, kotlinc",
        Flags(values="-d -cp -classpath --class-path -sourcepath --release -source -target -encoding"),
        quiet=True,
        signs=(
            Sign(FAILED, ".java:", r"(?P<name>\S+\.java):\d+: error: "),
            Sign(FAILED, "e: ", r"e: (?:file://)?(?P<name>\S+\.kts?):"),
        ),
    ),
    Runner(
        "dotnet test",
        _TESTED,
        "dotnet",
        "dotnet test",
        "dotnet test, xunit, nunit, mstest",
        Flags(values=_DOTNET_VALUES, filters="--filter=", no_tests="-t --list-tests"),
        scattered=True,
        signs=(
            Sign(
                PART,
                "! ",
                r"(?:Passed|Skipped|(?P<bad>Failed))! +- (?P<counts>Failed: +\d+, Passed: +\d+, Skipped: +\d+)",
            ),
            Sign(
                TOTAL,
                "Test summary: ",
                r"Test summary: (?P<counts>total: \d+, failed: \d+, succeeded: \d+, skipped: \d+)",
            ),
            Sign(TOTAL, "Test Run ", r"Test Run (?:Successful|(?P<bad>Failed|Aborted))\.$"),
            Sign(COUNT, "Passed: ", r"Passed: (?P<passed>\d+)$", weak=True),
            Sign(COUNT, "Failed: ", r"Failed: (?P<failed>\d+)$", weak=True),
            Sign(PART, "No test ", r"(?P<none>No test (?:matches the given testcase filter|is available in))"),
            Sign(FAILED, "Failed ", r"Failed (?P<name>\w+\.\S.*) \[[<\d][^\]]*s\]$"),
            Sign(PASSED, "Passed ", r"Passed (?P<name>\w+\.\S.*) \[[<\d][^\]]*s\]$"),
        ),
    ),
    Runner(
        "dotnet build",
        (BUILD, TYPES),
        "dotnet",
        "dotnet build, dotnet publish, dotnet pack, dotnet msbuild, msbuild",
        "dotnet build, msbuild",
        Flags(values=_DOTNET_VALUES),
        signs=(
            Sign(
                TOTAL,
                "Build succeeded|Build FAILED|Build failed with",
                r"Build (?:succeeded(?:\.$| in | with )|(?P<bad>FAILED\.$|failed with \d+ error\(s\)))",
            ),
            Sign(COUNT, "Warning(s)", r"(?P<warnings>\d+) Warning\(s\)$", late=True),
            Sign(TOTAL, "Error(s)", r"(?P<failed>\d+) Error\(s\)$", late=True),
            Sign(FAILED, ": error ", r"(?P<name>[^(]+)\(\d+,\d+\): error (?:CS|FS|BC|MSB|NETSDK)\d+", late=True),
        ),
    ),
    Runner(
        "dotnet format",
        (FORMAT,),
        "dotnet",
        "dotnet format",
        "dotnet format",
        Flags(values=_DOTNET_VALUES, read_only="--verify-no-changes"),
        rewrites=True,
    ),
)
