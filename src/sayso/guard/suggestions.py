"""The narrowest ways to validate what is pending. A project's declared checks come first."""

import shlex
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from sayso.evidence.paths import relative
from sayso.guard.ledger import Ledger

# `{}` stands for the file. The first row that matches it applies.
_BY_FILE = {
    "pyproject.toml": ("pytest", "parse {} as TOML"),
    "*.py": ("pytest", "python -m py_compile {}"),
    "package.json package-lock.json yarn.lock pnpm-lock.yaml bun.lock* *.[jt]s *.[jt]sx *.[cm][jt]s *.vue *.svelte": (
        "the package's test, lint or build script",
    ),
    "*.rs Cargo.toml": ("cargo test", "cargo check"),
    "*.go go.mod": ("go test ./...",),
    "*.sh *.bash": ("bash -n {}",),
    "*.json": ("python -m json.tool {}",),
    "*.yaml *.yml": ("parse {} as YAML",),
    "*.toml": ("parse {} as TOML",),
    "*.md *.mdx *.rst *.adoc": ("check how {} renders, and its links",),
    "*": ("read {} back",),
}


def suggestions(ledger: Ledger, declared: Sequence[str], most: int = 3) -> list[str]:
    return list(dict.fromkeys((*declared, *_by_file(ledger))))[:most] if ledger.pending else []


def _by_file(ledger: Ledger) -> Iterator[str]:
    for path, each in reversed(ledger.pending.items()):
        if not each.is_file:
            yield f"the narrowest command that shows the effect of {path}"
            continue
        name = path.rpartition("/")[2]
        ways = next(ways for globs, ways in _BY_FILE.items() if any(fnmatchcase(name, glob) for glob in globs.split()))
        yield from (way.replace("{}", shlex.quote(relative(path, ledger.root))) for way in ways)
