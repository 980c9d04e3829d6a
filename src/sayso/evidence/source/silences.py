"""Marks and settings that switch a linter or a type checker off."""

import re

_CUES = (
    *("ignore", "disable", "nocheck", "noqa", "nolint", "allow(", "Suppress", "false", "expect-error", "NoWarn", "-A"),
    *("off'", 'off"', "skip-file", "pyright"),
)
_WIDE = re.compile(
    r"""@ts-nocheck|eslint-disable(?![\w-])|biome-ignore-all|#\s*(?:mypy: ignore-errors|(?:ruff|flake8): noqa
    |pylint: skip-file|pyright: basic)|#!\[allow\(|@file:Suppress|\#pragma[ ]warning[ ]disable|<NoWarn>
    |ignore_errors\s*=\s*[Tt]rue|disable_error_code|(?<![\w-])(?:extend-)?ignore\s*=\s*\[\s*["'][A-Z]
    |(?<!\S)-A[ ]?[a-z]{4}
    |ignore(?:BuildErrors|DuringBuilds):\s*true|\b(?:strict\w*|noImplicit\w+|noUnused\w+)"?\s*[:=]\s*false
    |:\s*["']off["']""".replace("\n    ", "")
)
_NARROW = re.compile(
    r"@ts-(?:ignore|expect-error)|eslint-disable-(?:next-)?line|biome-ignore |(?:type|pyright): ?ignore|# ?noqa"
    r"|//\s*nolint|#\[allow\(|@SuppressWarnings|(?:pylint: |rubocop:|swiftlint:|shellcheck )disable"
)


def silences(text: str) -> tuple[int, int]:
    """How many hold for a whole file or project, and how many for one line."""
    if not any(cue in text for cue in _CUES):
        return 0, 0
    return len(_WIDE.findall(text)), len(_NARROW.findall(text))
