"""Package installers."""

from sayso.evidence.runners.rows import FAULT, INSTALL, PART, TOTAL, Flags, Operands, Runner, Sign

_PIP = Flags(
    values="-r --requirement -c --constraint -e --editable -i --index-url --extra-index-url -f --find-links -t "
    "--target --prefix "
    "--python -p --group -G --extra -E --optional --index --with --only --no-binary --only-binary --project "
    "--directory",
    idle="--dry-run",
    clusters=True,
)
_NODE = Flags(values="--prefix -w --workspace --registry --omit --include --tag --cache --loglevel", idle="--dry-run")
_PNPM = Flags(values="-F --filter -C --dir --cwd --registry --reporter", idle="--dry-run")


def _installer(name: str, language: str, commands: str, options: Flags, *signs: Sign) -> Runner:
    return Runner(name, (INSTALL,), language, commands, options=options, operands=Operands.PACKAGES, signs=signs)


ROWS = (
    _installer(
        "pip",
        "python",
        "pip install, pipx install, pipenv install",
        _PIP,
        Sign(TOTAL, "Successfully installed ", r"Successfully installed \S+-\d"),
        Sign(PART, "Requirement already satisfied", r"Requirement already satisfied: "),
        Sign(
            FAULT,
            "ERROR: |error: ",
            r"ERROR: (?:No matching distribution|Could not (?:find a version|install|open req|build wheels)|"
            r"Cannot install|Failed (?:building|to build))|error: externally-managed-environment",
        ),
    ),
    _installer(
        "uv",
        "python",
        "uv add, uv sync, uv pip install, uv pip sync, uv tool install",
        _PIP,
        Sign(TOTAL, " package", r"(?:Installed|Audited|Checked) \d+ packages? in [\d.]+m?s$"),
        Sign(FAULT, "No solution found", r"(?:×|error:) No solution found when resolving"),
    ),
    _installer(
        "poetry",
        "python",
        "poetry add, poetry install, poetry sync, pdm add, pdm install",
        _PIP,
        Sign(
            FAULT,
            "version solving failed|Could not find a matching version",
            r".*version solving failed\.$|Could not find a matching version of package",
        ),
    ),
    _installer(
        "conda",
        "python",
        "conda install, mamba install, micromamba install",
        Flags(values="-n --name -c --channel -p --prefix --file", idle="--dry-run"),
    ),
    _installer(
        "npm install",
        "javascript",
        "npm install, npm i, npm add, npm ci",
        _NODE,
        Sign(
            TOTAL,
            " package|up to date",
            r"(?:(?:added|removed|changed) \d+ packages?|up to date)(?:,.*)? in \d+m?[sm]$",
        ),
        Sign(FAULT, " code E", r"npm (?:error|ERR!) code (?:E404|ERESOLVE|ETARGET|EINTEGRITY|EBADPLATFORM)"),
    ),
    _installer(
        "pnpm install",
        "javascript",
        "pnpm install, pnpm i, pnpm add",
        _PNPM,
        Sign(TOTAL, "using pnpm", r"Done in \S+ using pnpm"),
        Sign(FAULT, "ERR_PNPM_", r"ERR_PNPM_(?:FETCH|NO_MATCHING_VERSION|OUTDATED_LOCKFILE|PEER_DEP)"),
    ),
    _installer(
        "yarn install",
        "javascript",
        "yarn install, yarn add, yarn global add",
        _PNPM,
        Sign(TOTAL, "success ", r"success (?:Saved \d+ new dependenc|Already up-to-date)"),
    ),
    _installer(
        "bun install",
        "javascript",
        "bun install, bun i, bun add",
        _PNPM,
        Sign(
            TOTAL,
            " installed [|(no changes)",
            r"\d+ packages? installed \[|Checked \d+ installs? across .*\(no changes\)",
        ),
    ),
    _installer(
        "cargo add",
        "rust",
        "cargo add, cargo install, cargo fetch",
        Flags(
            values="-F --features -p --package --path --git --rename --vers --branch --root", idle="--dry-run --list"
        ),
        Sign(PART, "dependencies", r"Adding (?P<name>\S+) .*to (?:\w+-)?dependencies"),
        Sign(FAULT, "could not be found in registry", r"error: the crate `.*` could not be found in registry"),
    ),
    _installer(
        "go get",
        "go",
        "go get, go install, go mod download, go mod tidy",
        Flags(values="-C -tags -ldflags"),
        Sign(PART, "go: added |go: upgraded ", r"go: (?:added|upgraded) (?P<name>\S+) v"),
        Sign(
            FAULT,
            "go: ",
            r"go: .*(?:invalid version|no matching versions|unrecognized import path|malformed module path"
            r"|404 Not Found|cannot find module|does not contain package)",
        ),
    ),
    _installer(
        "gem",
        "ruby",
        "gem install",
        Flags(values="-v --source -i"),
        Sign(TOTAL, " installed", r"\d+ gems? installed$"),
        Sign(FAULT, "valid gem", r"ERROR: +Could not find a valid gem"),
    ),
    _installer(
        "bundler",
        "ruby",
        "bundle install, bundle add",
        Flags(values="-j --jobs --path --without -g --group -v"),
        Sign(TOTAL, "Bundle complete!", r"Bundle complete! "),
        Sign(FAULT, "Could not find gem", r"Could not find gem '"),
    ),
    _installer(
        "composer install",
        "php",
        "composer install, composer require, composer update",
        Flags(values="-d --working-dir", idle="--dry-run"),
        Sign(TOTAL, "autoload files", r"Generating (?:optimized )?autoload files$"),
        Sign(FAULT, "Your requirements could not", r"Your requirements could not be resolved"),
    ),
    _installer("dotnet add", "dotnet", "dotnet add package, dotnet restore", Flags(values="-v -s --source")),
    _installer("mix deps.get", "elixir", "mix deps.get", Flags()),
    _installer("pub", "dart", "dart pub add, dart pub get, flutter pub add, flutter pub get", Flags()),
    _installer(
        "apt",
        "",
        "apt install, apt-get install",
        Flags(values="-o -t", idle="-s --simulate --dry-run"),
        Sign(FAULT, "E: ", r"E: (?:Unable to locate package|Package '.*' has no installation candidate)"),
    ),
    _installer(
        "brew",
        "",
        "brew install",
        Flags(idle="--dry-run -n"),
        Sign(FAULT, "No available formula", r"(?:Error|Warning): No available formula"),
    ),
    _installer(
        "system packages", "", "apk add, dnf install, yum install, pacman -S, choco install, winget install", Flags()
    ),
)
