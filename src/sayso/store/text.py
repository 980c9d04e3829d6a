"""Text that UTF-8 can hold."""

import re

_SURROGATE = re.compile("[\ud800-\udfff]")


def storable(text: str) -> str:
    """Lone surrogates, which JSON and file names can carry, become U+FFFD."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)
