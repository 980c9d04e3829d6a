"""One-use approvals. Only an explicit yes counts, from the user, to a question that names what it is about."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import msgspec
from msgspec import Struct

from sayso.evidence.shell.arguments import names

KEPT = 8
SUBJECT = 200  # characters of a command that a question must quote
_YES = names(
    """yes y yeah yep ok okay sure approve approved confirm confirmed proceed continue allow ahead
    ja oui sí si sim да はい 是 是的 好 好的 同意 确认 批准 可以 继续"""
)
_FILLER = names("i it go do run please thanks thank you that this once and recommended")


class Consent(Struct):
    """Calls are known by `calls.identity_of`."""

    waiting: dict[str, str] = {}  # each refused call, with the words by which a question must name it
    asked: str = ""  # the call that the agent's latest question or message named
    approved: list[str] = []

    def wait_for(self, identity: str, subject: str) -> None:
        self.waiting.pop(identity, None)
        self.waiting = dict([*self.waiting.items(), (identity, _plain(subject))][-KEPT:])

    def question(self, text: str) -> None:
        plain = _plain(text) if self.waiting else ""
        named = [identity for identity in reversed(self.waiting) if _names(plain, self.waiting[identity])]
        self.asked = max(named, key=lambda identity: len(self.waiting[identity]), default="")

    def answer(self, text: str) -> str:
        """The call that the user's words approve, if any."""
        identity, self.asked = self.asked, ""
        if self.waiting.pop(identity, None) is None or not is_yes(text):
            return ""
        self.approved = [*self.approved, identity][-KEPT:]
        return identity

    def use(self, identity: str) -> None:
        if identity in self.approved:
            self.approved.remove(identity)


def is_yes(text: str) -> bool:
    """Any word that is not plain agreement, such as "not", "but" or "if", makes it no yes."""
    if len(text) > 2000 or "?" in text or "\uff1f" in text:
        return False
    with suppress(msgspec.DecodeError, ValueError, RecursionError):  # most answers are plain text
        text = " ".join(_values(msgspec.json.decode(text)))
    words = set(re.findall(r"\w+", text.lower()))
    return bool(words & _YES) and words <= _YES | _FILLER


def _values(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _values(item)
    else:
        yield str(value)


def _plain(text: str) -> str:
    """Without the quotes, escapes and line breaks that differ between a command and a question that quotes it."""
    return " ".join(re.sub(r"""[`'"\\]""", "", text.replace("\\n", " ")).lower().split())


def _names(question: str, subject: str) -> bool:
    """A question about `rm -rf /srv/old` is not about `rm -rf /`."""
    ends = "" if len(subject) >= SUBJECT else r"(?![\w/-]|\.\w)"
    return re.search(rf"(?<![\w-]){re.escape(subject[:SUBJECT])}{ends}", question) is not None
