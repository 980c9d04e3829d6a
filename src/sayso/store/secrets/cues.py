"""Tells in a few passes which of many words a text holds, so that a rule reads only the texts that have its cue.

A pass costs much the same whether it looks for one word or ten, if they share a letter to stop at.
"""

import re
from collections import defaultdict
from collections.abc import Iterable

from sayso.store.secrets.patterns import Pattern

_STOPS = b"kpcai"  # a word goes to the first of these that it has


class Cues:
    def __init__(self, words: Iterable[bytes]) -> None:
        tails = {word: word[word.rindex(next(stop for stop in _STOPS + word if stop in word)) :] for word in words}
        # A tail has no later stop, so matches hide one another only where they begin. There the longest stands for all.
        self._meant = {found: {word for word in tails if found.startswith(tails[word])} for found in tails.values()}
        rests = defaultdict(list)
        for word, tail in sorted(tails.items(), key=lambda item: -len(item[1])):
            rests[tail[:1]].append(rb"%b(?<=%b)" % (re.escape(tail[1:]), re.escape(word)))
        self._passes = [Pattern(rb"%b(?:%b)" % (re.escape(stop), b"|".join(each))) for stop, each in rests.items()]

    def within(self, text: bytes) -> set[bytes]:
        """Every word that is there, and now and then one that only ends alike."""
        words: set[bytes] = set()
        for each in self._passes:
            if found := each.findall(text):
                words.update(*map(self._meant.__getitem__, set(found)))
        return words
