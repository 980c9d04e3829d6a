"""Programs that run a project's own scripts, where only the script's name says what it does."""

from sayso.evidence.runners.records import Purpose
from sayso.evidence.runners.rows import (
    ABOVE,
    BUILD,
    FAULT,
    FORMAT,
    LINT,
    TESTS,
    TOTAL,
    Flags,
    Operands,
    Runner,
    Sign,
    word_set,
)

# A script's own arguments go to a runner that cannot be seen, so these are the options that the common ones share.
SCRIPT_OPTIONS = Flags(
    values="-c --config --reporter --reporters --maxWorkers --workers --timeout --testTimeout --pool --env --mode "
    "--retries "
    "--max-warnings --ext --format --tb -n -p --cov --cov-report --outputFile --log-level --browser --test-reporter",
    paths="--testPathPattern= --testPathPatterns= --spec= --filter= --project=",
    filters="-t= --testNamePattern= --test-name-pattern= -g= --grep= -k= -m= -run= --lf --onlyChanged --changed "
    "--shard=",
    excludes="--exclude= --ignore= --deselect= --testPathIgnorePatterns= --grep-invert= --skip= --test-skip-pattern=",
    no_tests="--collect-only --no-run --skip-tests",
    idle="--listTests --list --dry-run",
    rewrites="--fix --write -u --updateSnapshot --update-snapshots",
    read_only="--check",
    exit_zero="--exit-zero",
)

# Subcommands of pnpm, yarn, bun and composer, which take any other word as the name of a script.
BUILT_INS = word_set(
    "audit bin cache config dedupe dlx dump-autoload env explain fetch global import info licenses link login ls "
    "outdated pack patch pm prune rebuild repl rm root set show store unlink view why workspaces x approve-builds"
)

_SHELL = Flags(values="-o", idle="-c -s", clusters=True)
_NODE = Flags(values="-r --require --import --loader --env-file", idle="-e --eval -p --print")
INTERPRETERS = {
    **dict.fromkeys(("sh", "bash", "zsh", "dash"), _SHELL),
    **dict.fromkeys(("node", "tsx", "ts-node"), _NODE),
    "python": Flags(values="-W -X", idle="-c -m"),
    "ruby": Flags(values="-I -r", idle="-e", clusters=True),
    "perl": Flags(values="-I", idle="-e -E", clusters=True),
    "php": Flags(values="-d", idle="-r"),
    **dict.fromkeys(("pwsh", "powershell"), Flags(values="-ExecutionPolicy", idle="-Command -c")),
}
SCRIPT_LANGUAGES = {
    **dict.fromkeys(("sh", "bash", "zsh", "ps1", "bat", "cmd"), ""),  # a shell script may run anything
    **dict.fromkeys(("js", "mjs", "cjs", "ts", "mts"), "javascript"),
    "py": "python",
    "rb": "ruby",
    "php": "php",
    "pl": "perl",
}

_ECHOED = Sign(ABOVE, "> ", r"> \S+@\S* (?P<script>\S+)", weak=True)
_WORKSPACES = Flags(
    values="--reporter --loglevel --workspace-concurrency", paths="-F= --filter= -C= --dir= --cwd=", idle="-e --eval"
)


def _launcher(
    name: str,
    language: str,
    commands: str,
    options: Flags,
    *signs: Sign,
    operands: Operands = Operands.SCRIPTS,
    default: tuple[Purpose, ...] = (),
) -> Runner:
    return Runner(name, default, language, commands, options=options, operands=operands, signs=signs, launcher=True)


ROWS = (
    _launcher(
        "npm",
        "javascript",
        "npm",
        Flags(values="--loglevel", paths="-w= --workspace= --prefix="),
        Sign(TOTAL, "Lifecycle script", r"npm (?:error|ERR!) Lifecycle script `(?P<script>.+)` (?P<bad>failed)"),
        Sign(TOTAL, "npm ERR! ", r"npm ERR! (?P<bad>Failed at the \S+ (?P<script>\S+) script|Test failed)"),
        operands=Operands.SCRIPT,
    ),
    _launcher(
        "pnpm",
        "javascript",
        "pnpm",
        _WORKSPACES,
        _ECHOED,
        Sign(TOTAL, "ELIFECYCLE", r"\[?(?P<bad>ELIFECYCLE)\]?\s+(?:(?P<script>Test) failed|Command failed)"),
        Sign(TOTAL, "RUN_FIRST_FAIL", r"\[?(?P<bad>ERR_PNPM_RECURSIVE_RUN_FIRST_FAIL)\]?\s+\S+ (?P<script>\S+):"),
        operands=Operands.SCRIPT,
    ),
    _launcher(
        "yarn",
        "javascript",
        "yarn",
        _WORKSPACES,
        Sign(TOTAL, "error Command failed", r"error Command (?P<bad>failed) with exit code"),
        operands=Operands.SCRIPT,
    ),
    _launcher(
        "bun",
        "javascript",
        "bun",
        _WORKSPACES,
        Sign(TOTAL, 'error: script "', r'(?P<bad>error): script "(?P<script>.+)" exited with code'),
        operands=Operands.SCRIPT,
    ),
    _launcher("node", "javascript", "node --run", Flags(), operands=Operands.SCRIPT),
    _launcher("deno", "javascript", "deno task", Flags(), operands=Operands.SCRIPT),
    _launcher(
        "composer",
        "php",
        "composer",
        Flags(values="-d --working-dir"),
        Sign(
            TOTAL,
            "returned with error code",
            r"Script .* handling the (?P<script>\S+) event returned with (?P<bad>error) code",
        ),
        operands=Operands.SCRIPT,
    ),
    _launcher(
        "turbo",
        "javascript",
        "turbo, turbo run, lerna run",
        Flags(
            values="--concurrency --output-logs --log-order --cache-dir --ui",
            paths="-F= --filter= --scope=",
            filters="--affected",
            idle="--dry --dry-run --graph",
        ),
        Sign(ABOVE, "• Running ", r"• Running (?P<script>.+) in \d+ packages?", weak=True),
        Sign(TOTAL, " successful, ", r"Tasks: +(?:(\d+) successful, \1 total|(?P<bad>\d+) successful, \d+ total)$"),
        Sign(FAULT, "Failed: ", r"Failed: +(?P<name>[^\s#]+#(?P<script>[^\s,]+))", late=True),
    ),
    _launcher(
        "nx",
        "javascript",
        "nx, nx run, nx run-many, nx affected",
        Flags(
            values="--parallel --base --head -c --configuration",
            scripts="-t= --target= --targets=",
            paths="-p= --projects=",
            excludes="--exclude=",
        ),
        Sign(
            TOTAL,
            "NX ",
            r">? *NX +(?:Successfully ran|(?P<bad>Running|Ran)) targets? (?P<script>.+?) for (?(bad).*(?:failed|"
            r"\(\d+\w+\))$)",
        ),
    ),
    _launcher(
        "make",
        "",
        "make, gmake",
        Flags(
            values="-f --file -j --jobs -l",
            paths="-C= --directory=",
            idle="-n --dry-run --just-print -q -p",
            exit_zero="-i --ignore-errors",
        ),
        Sign(
            TOTAL,
            ": *** [",
            r"g?make(?:\[\d+\])?: \*\*\* \[(?:\S+:\d+: )?(?:\S*/\S*|(?P<script>[^\]]+))\] (?P<bad>Error \d+|"
            r"[A-Z][a-z ]+.*)(?<!\(ignored\))$",
        ),
        default=(BUILD,),
    ),
    _launcher(
        "just",
        "",
        "just",
        Flags(values="-f --justfile -d --working-directory", idle="-l --list -n --dry-run --summary --show -s"),
        Sign(TOTAL, "ecipe `", r"error: [Rr]ecipe `(?P<script>.+)` (?P<bad>failed)"),
    ),
    _launcher(
        "mise",
        "",
        "mise run, mise r, mise task run, mise tasks run",
        Flags(values="-C --cd -j --jobs", idle="-n --dry-run"),
        Sign(TOTAL, "ERROR task failed", r"(?:\[(?P<script>\S+)\] )?(?:mise )?ERROR task (?P<bad>failed)"),
    ),
    _launcher(
        "task",
        "",
        "task",
        Flags(values="-d --dir -t --taskfile", idle="-l --list --list-all --dry"),
        Sign(TOTAL, "Failed to run task", r'task: (?P<bad>Failed) to run task "(?P<script>[^"]+)"'),
    ),
    _launcher("rake", "ruby", "rake", Flags(values="-f", idle="-T --tasks -n --dry-run")),
    _launcher(
        "tox",
        "python",
        "tox, tox run, tox r, tox run-parallel, tox p",
        Flags(values="-c --conf --workdir", scripts="-e=", idle="-l -a --listenvs --notest"),
        Sign(TOTAL, " seconds)", r"(?P<script>[\w.-]+): (?:OK|(?P<bad>FAIL) code -?\d+) \([\d.]+.* seconds\)$"),
        default=(TESTS,),
    ),
    _launcher(
        "nox",
        "python",
        "nox",
        Flags(values="-f -p --python", scripts="-s= --session= --sessions= -e=", idle="-l --list"),
        Sign(TOTAL, "nox > Session", r"nox > Session (?P<script>\S+) (?:was successful|(?P<bad>failed))"),
        default=(TESTS,),
    ),
    _launcher("poe", "python", "poe", Flags()),
    _launcher(
        "sayso",
        "",
        "sayso run",
        Flags(values="--timeout"),
        Sign(
            TOTAL,
            ": pass (exit 0|: fail (|: stale (",
            r"(?P<script>.+?): (?:pass \(exit 0, |stale \(passed, |(?P<bad>fail \(|stale \(failed )).*\)$",
        ),
    ),
    Runner("hatch test", (TESTS,), "python", "hatch test", options=SCRIPT_OPTIONS),
    Runner(
        "pre-commit",
        (LINT, FORMAT),
        "",
        "pre-commit run, prek run",
        "pre-commit",
        Flags(values="-c --config --hook-stage --from-ref --to-ref --color --files"),
        Operands.SCRIPTS,
        rewrites=True,
        launcher=True,
        signs=(Sign(TOTAL, "..Passed|..Failed", r"(?P<script>[^.].*?)\.{3,}+(?:Passed|(?P<bad>Failed))$"),),
    ),
    _launcher(
        "husky",
        "",
        "",
        Flags(),
        Sign(TOTAL, "husky - ", r"husky - (?P<script>\S+) (?:script|hook) (?P<bad>failed|exited)"),
    ),
)
