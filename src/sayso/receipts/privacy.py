"""How much a receipt gives away.

full      everything, less secrets
summary   a command shrinks to its first word and a hash, and a path to its base name, wherever they stand
hashes    every text becomes its digest

Each record is built afresh from the fields named here, so a new field stays out until it is given a rule.
"""

import bisect
import hashlib
import itertools
import re
from collections.abc import Iterable, Iterator
from typing import Any

from sayso.config import Privacy
from sayso.model.findings import Activity, CheckResult, Excerpt, Finding, Notice
from sayso.receipts.receipt import Capture, PlanRun, Receipt

WITHHELD = "What was claimed or checked: this receipt holds digests in place of all text, its stated limits included."

_COMMAND_KINDS = ("run", "git", "command")
_PROGRAM = re.compile(r"""\s*+(?:\w++=(?:"[^"]*+"|'[^']*+'|\S)*+\s++)*+([^\s=]*)""")  # past `NAME=value`
_SEPARATOR = re.compile(r"&&|[;|\n]")
_CODE_OR_WORD = re.compile(r"```.*?(?:```|\Z)|`[^`\n]++`|[^\s`\"'()<>\[\]]++", re.DOTALL)
_URL = re.compile(r"(\w++://)(?:[^/@]*+@)?([^/?#]*+)")
_COUNT = re.compile(r"[\d/.,%]++")  # 7/7 is no path


def at_level(receipt: Receipt, level: Privacy) -> Receipt:
    """The receipt with no more in it than the level allows. What is already withheld stays so."""
    if level in ("full", receipt.privacy) or receipt.privacy == "hashes":
        return receipt
    activity, capture, plan = receipt.activity, receipt.capture, receipt.plan
    commands = [excerpt.title for excerpt in receipt.excerpts if excerpt.kind in _COMMAND_KINDS]
    hide = _Hashes() if level == "hashes" else _Summary([*commands, *activity.remote_commands])
    message, spans = hide.message(receipt.message, [claim.span for claim in receipt.claims])
    return Receipt(
        id=receipt.id,
        kind=receipt.kind,
        headline=receipt.headline,
        claimable=receipt.claimable,
        work=receipt.work,
        work_reason=hide.text(receipt.work_reason),
        changed_code=receipt.changed_code,
        says_done=receipt.says_done,
        started=receipt.started,
        ended=receipt.ended,
        host=receipt.host,
        model=receipt.model,
        session=receipt.session,
        turn=receipt.turn,
        project=hide.path(receipt.project),
        machine=hide.name(receipt.machine),
        tree=receipt.tree,
        request=hide.text(receipt.request),
        message=message,
        claims=tuple(
            Finding(span, hide.text(c.text), c.kind, c.verdict, hide.text(c.reason), c.evidence, c.minor)
            for c, span in zip(receipt.claims, spans, strict=True)
        ),
        notices=tuple(Notice(n.kind, hide.text(n.text), n.evidence) for n in receipt.notices),
        checks=tuple(_check(check, hide, declared=receipt.kind in ("check", "gate")) for check in receipt.checks),
        does_not_prove=(WITHHELD,) if level == "hashes" else tuple(map(hide.text, receipt.does_not_prove)),
        sent_back=receipt.sent_back,
        activity=Activity(
            calls=activity.calls,
            tools={hide.name(tool): count for tool, count in activity.tools.items()},
            commands=activity.commands,
            failed_commands=activity.failed_commands,
            remote_commands=tuple(map(hide.command, activity.remote_commands)),
            remote_hosts=tuple(map(hide.name, activity.remote_hosts)),
            files_written=tuple(map(hide.path, activity.files_written)),
            files_read=tuple(map(hide.path, activity.files_read)),
            tokens=activity.tokens,
        ),
        excerpts=tuple(_excerpt(excerpt, hide) for excerpt in receipt.excerpts),
        plan=plan and PlanRun(hide.text(plan.name), plan.revision, hide.path(plan.target), plan.target_kind, {}),
        capture=Capture(
            capture.mode, hide.path(capture.source), capture.events, capture.chain_head, capture.key_custody
        ),
        inspector=receipt.inspector,
        privacy=level,
    )


def digest(text: str) -> str:
    return text and "sha256:" + hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


Span = tuple[int, int]


class _Hashes:
    text = name = path = command = staticmethod(digest)

    def message(self, text: str, spans: list[Span]) -> tuple[str, list[Span]]:
        return digest(text), [(0, 0)] * len(spans)


class _Summary:
    def __init__(self, commands: Iterable[str]) -> None:
        # A reason may quote any part of a known line, unmarked. Pairs of words find where that starts and ends.
        self._openings: set[tuple[str, ...]] = set()
        self._pairs: set[tuple[str, ...]] = set()
        for line in commands:
            for part in _SEPARATOR.split(line):
                self._openings.add(tuple(_CODE_OR_WORD.findall(part)[:2]))
            self._pairs.update(itertools.pairwise(_CODE_OR_WORD.findall(line)))

    def name(self, text: str) -> str:
        return text

    def path(self, text: str) -> str:
        if url := _URL.match(text):
            return url[1] + url[2]
        return text.replace("\\", "/").rstrip("/").rpartition("/")[2]

    def command(self, text: str) -> str:
        program = _PROGRAM.match(text)
        word = self.path(program[1].strip("\"'(")) if program else ""
        return word if len(text.split()) < 2 else f"{word} #{digest(text.strip())[7:15]}".lstrip()

    def text(self, text: str) -> str:
        return self.message(text, [])[0]

    def message(self, text: str, spans: list[Span]) -> tuple[str, list[Span]]:
        """The shrunken text, and where the spans now lie in it."""
        pieces, old, new = [], [0], [0]  # `old` and `new` hold where each replacement starts and ends
        for start, end, short in self._replacements(text):
            pieces += [text[old[-1] : start], short]
            begins = new[-1] + start - old[-1]
            old += [start, end]
            new += [begins, begins + len(short)]

        def moved(offset: int, *, is_end: bool) -> int:
            index = bisect.bisect_right(old, offset) - 1
            if index % 2 and offset > old[index]:  # within a replacement, which the span takes whole
                return new[index + is_end]
            return new[index] + offset - old[index]

        shrunk = "".join([*pieces, text[old[-1] :]])
        return shrunk, [(moved(start, is_end=False), moved(end, is_end=True)) for start, end in spans]

    def _replacements(self, text: str) -> Iterator[tuple[int, int, str]]:
        words = list(_CODE_OR_WORD.finditer(text))
        index = 0
        while index < len(words):
            first, last = words[index], index
            word = first[0]
            known = self._openings
            while last + 1 < len(words) and self._follows(words[last][0], words[last + 1][0], known):
                last, known = last + 1, self._pairs
            if last > index:
                end = first.start() + len(text[first.start() : words[last].end()].rstrip(".,:;"))
                yield first.start(), end, self.command(text[first.start() : end])
            elif word.startswith("`"):
                code = word.partition("\n")[2] if word.startswith("```") and "\n" in word else word
                yield *first.span(), f"`{self.command(code.strip('`'))}`"
            elif ("/" in word or "\\" in word) and not _COUNT.fullmatch(word):
                yield *first.span(), self.path(word) or word
            index = last + 1

    @staticmethod
    def _follows(word: str, following: str, pairs: set[tuple[str, ...]]) -> bool:
        return (word, following) in pairs or (word, following.rstrip(".,:;")) in pairs


def _excerpt(excerpt: Excerpt, hide: _Hashes | _Summary) -> Excerpt:
    shrink = hide.command if excerpt.kind in _COMMAND_KINDS else hide.path if excerpt.kind == "read" else hide.text
    return Excerpt(
        excerpt.event, excerpt.at, excerpt.kind, shrink(excerpt.title), hide.text(excerpt.line), excerpt.state
    )


def _check(check: CheckResult, hide: _Hashes | _Summary, *, declared: bool) -> CheckResult:
    return CheckResult(
        # A declared check's result stands for it only if its name is under the seal.
        id=check.id if declared else hide.text(check.id),
        state=check.state,
        type=check.type,
        proves=hide.text(check.proves),
        reason=hide.text(check.reason),
        required=check.required,
        evidence={key: value for key, value in check.evidence.items() if _tells_nothing(key, value)},
    )


def _tells_nothing(key: str, value: Any) -> bool:
    return isinstance(value, int | float) or key.endswith(("_digest", "tree"))
