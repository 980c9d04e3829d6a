"""A regular expression that is compiled when it is first used. Most texts need few of the many in this package."""

import re
from collections.abc import Callable, Iterator
from functools import cached_property

_Match = Callable[..., re.Match[bytes] | None]


class Pattern:
    def __init__(self, source: bytes, flags: int = 0) -> None:
        self.source, self._flags = source, flags

    @cached_property
    def match(self) -> _Match:
        return self._compiled.match

    @cached_property
    def fullmatch(self) -> _Match:
        return self._compiled.fullmatch

    @cached_property
    def search(self) -> _Match:
        return self._compiled.search

    @cached_property
    def finditer(self) -> Callable[..., Iterator[re.Match[bytes]]]:
        return self._compiled.finditer

    @cached_property
    def findall(self) -> Callable[..., list[bytes]]:
        return self._compiled.findall

    @cached_property
    def _compiled(self) -> re.Pattern[bytes]:
        return re.compile(self.source, self._flags)
