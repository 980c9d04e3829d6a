"""What a file is, from its path, and what it holds, from its text or any fragment of it."""

from sayso.evidence.source.lexer import tokens
from sayso.evidence.source.outline import facts, tests_in
from sayso.evidence.source.paths import Role, language, role
from sayso.evidence.source.silences import silences

__all__ = ["Role", "facts", "language", "role", "silences", "tests_in", "tokens"]
