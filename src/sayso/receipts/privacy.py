"""How much a receipt gives away.

full      everything, less secrets
summary   a command is its program and a hash, a path its base name, and a host a digest; the prompt is left out, and
          of the message only the claims remain; of all other text, only what `plain` knows to be safe
hashes    every text becomes its digest

A digest is salted with all that the receipt withholds, so a guess at one text cannot be confirmed. Only the names that
tie receipts together, of the project, a plan and its checks, have the same digest everywhere.

Each record is built afresh from the fields named here, so a new field stays out until it is given a rule.
"""

import hashlib
import re
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

from sayso.config import Privacy
from sayso.model.findings import Activity, CheckResult, Excerpt, Finding, Notice, Published
from sayso.receipts.plain import OMITTED, plain
from sayso.receipts.receipt import Capture, PlanRun, Receipt

WITHHELD = "What was claimed or checked: this receipt holds digests in place of all text, its stated limits included."

_COMMAND_KINDS = ("run", "git", "command")
_FILE_KINDS = ("read", "edit")
_PROGRAM = re.compile(r"""\s*+(?:\w++=(?:"[^"]*+"|'[^']*+'|\S)*+\s++)*+([^\s=]*)""")  # past `NAME=value`
_URL = re.compile(r"(\w{1,20}+://)(.*)", re.DOTALL)
_PROGRAM_NAME = re.compile(r"[\w+-]{1,40}+(?:\.\w{1,4})?")
_LABEL = re.compile(r"[\w-]{1,100}")
_HOSTS_TOOL = re.compile(r"(?!mcp)[A-Za-z]++(?:_[a-z]++){0,2}", re.IGNORECASE)  # a server's tools carry its name


def at_level(receipt: Receipt, level: Privacy) -> Receipt:
    """The receipt with no more in it than the level allows. What is already withheld stays so."""
    if level in ("full", receipt.privacy) or receipt.privacy == "hashes":
        return receipt
    activity, capture, plan = receipt.activity, receipt.capture, receipt.plan
    commands = [excerpt.title for excerpt in receipt.excerpts if excerpt.kind in _COMMAND_KINDS]
    withheld = (receipt.request, receipt.message, receipt.machine, receipt.excerpts, receipt.checks, activity, plan)
    hide = reducer(level, hashlib.sha256(ascii(withheld).encode()).digest(), commands)
    message, claims = _said(receipt.message, receipt.claims, hide)
    limits = tuple(map(hide.text, receipt.does_not_prove)) if plan else receipt.does_not_prove  # a plan's are a user's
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
        project=reducer(level, b"").path(receipt.project),
        machine=hide.digest(receipt.machine),
        tree=receipt.tree,
        base_tree=receipt.base_tree,
        commit=receipt.commit,
        request=hide.prose(receipt.request),
        message=message,
        claims=claims,
        published=tuple(
            Published(each.medium, *_said(each.text, each.claims, hide), each.refused, each.commit)
            for each in receipt.published
        ),
        notices=tuple(Notice(n.kind, hide.text(n.text), n.evidence) for n in receipt.notices),
        checks=tuple(
            _check(check, hide, declared=receipt.kind in ("check", "gate", "proof")) for check in receipt.checks
        ),
        does_not_prove=(WITHHELD,) if level == "hashes" else limits,
        sent_back=receipt.sent_back,
        activity=Activity(
            calls=activity.calls,
            tools={hide.tool(tool): count for tool, count in activity.tools.items()},
            commands=activity.commands,
            failed_commands=activity.failed_commands,
            remote_commands=tuple(map(hide.command, activity.remote_commands)),
            remote_hosts=tuple(map(hide.digest, activity.remote_hosts)),
            files_written=tuple(map(hide.path, activity.files_written)),
            files_read=tuple(map(hide.path, activity.files_read)),
            tokens=activity.tokens,
        ),
        excerpts=tuple(_excerpt(excerpt, hide) for excerpt in receipt.excerpts),
        plan=plan
        and PlanRun(hide.label(plan.name), plan.revision, hide.path(plan.target), hide.label(plan.target_kind), {}),
        capture=Capture(
            capture.mode, hide.path(capture.source), capture.events, capture.chain_head, capture.key_custody
        ),
        inspector=receipt.inspector,
        privacy=level,
    )


def _digest(text: str, salt: bytes = b"") -> str:
    return text and "sha256:" + hashlib.sha256(salt + text.encode(errors="replace")).hexdigest()[:16]


Span = tuple[int, int]


class Hashes:
    def __init__(self, salt: bytes) -> None:
        self.digest = self.text = self.prose = self.tool = self.path = self.command = partial(_digest, salt=salt)

    def label(self, text: str) -> str:
        return _digest(text)

    def message(self, text: str, claims: Sequence[Finding]) -> tuple[str, list[Span]]:
        return self.digest(text), [(0, 0)] * len(claims)


class SafeWords:
    def __init__(self, salt: bytes, commands: Iterable[str]) -> None:
        self.digest = partial(_digest, salt=salt)
        self._programs = set(filter(None, map(self._program, commands)))

    def text(self, text: str) -> str:
        return plain(text, self._programs)

    def prose(self, text: str) -> str:
        return text and OMITTED

    def label(self, text: str) -> str:
        """What a user named a plan or a check. Two that differ still do."""
        if _LABEL.fullmatch(text) or (shown := self.text(text)) == text:
            return text
        return f"{shown} {_short(_digest(text))}"

    def tool(self, name: str) -> str:
        return name if _HOSTS_TOOL.fullmatch(name) else self.digest(name)

    def path(self, text: str) -> str:
        if url := _URL.match(text):
            return url[1] + self.digest(url[2])
        return text.replace("\\", "/").rstrip("/").rpartition("/")[2]

    def command(self, text: str) -> str:
        program = self._program(text)
        return text if text == program else f"{program or OMITTED} {_short(self.digest(text.strip()))}"

    def message(self, text: str, claims: Sequence[Finding]) -> tuple[str, list[Span]]:
        """The claims, a line each in the order that they were made, and where each now lies."""
        shown, spans, reached = "", {}, 0
        for claim in sorted(claims, key=lambda claim: claim.span):
            if claim not in spans:
                shown += f"{OMITTED}\n" * _has_words(text[reached : claim.span[0]])
                start, shown = len(shown), f"{shown}{self.text(claim.text)}\n"
                spans[claim], reached = (start, len(shown) - 1), max(reached, claim.span[1])
        return (shown + OMITTED * _has_words(text[reached:])).rstrip("\n"), [spans[claim] for claim in claims]

    def _program(self, line: str) -> str:
        found = _PROGRAM.match(line)
        name = self.path(found[1].strip("\"'(")) if found else ""
        return name if _PROGRAM_NAME.fullmatch(name) else ""


Reducer = Hashes | SafeWords


def reducer(level: Privacy, salt: bytes, commands: Iterable[str] = ()) -> Reducer:
    """For a level below `full`. The programs of `commands` may be named in other text."""
    return Hashes(salt) if level == "hashes" else SafeWords(salt, commands)


def _short(digest: str) -> str:
    return f"#{digest[7:15]}"


def _has_words(text: str) -> bool:
    return any(map(str.isalnum, text))


def _said(text: str, claims: Sequence[Finding], hide: Reducer) -> tuple[str, tuple[Finding, ...]]:
    shown, spans = hide.message(text, claims)
    return shown, tuple(
        Finding(span, hide.text(c.text), c.kind, c.verdict, hide.text(c.reason), c.evidence, c.minor)
        for c, span in zip(claims, spans, strict=True)
    )


def _excerpt(excerpt: Excerpt, hide: Reducer) -> Excerpt:
    shrink = hide.command if excerpt.kind in _COMMAND_KINDS else hide.path if excerpt.kind in _FILE_KINDS else hide.text
    title, line, via = shrink(excerpt.title), hide.text(excerpt.line), hide.command(excerpt.via)
    return Excerpt(excerpt.event, excerpt.at, excerpt.kind, title, line, excerpt.state, via)


def _check(check: CheckResult, hide: Reducer, *, declared: bool) -> CheckResult:
    return CheckResult(
        # A declared check's result stands for it only if its name is under the seal.
        id=check.id if declared else hide.label(check.id),
        state=check.state,
        type=check.type,
        proves=hide.text(check.proves),
        reason=hide.text(check.reason),
        required=check.required,
        evidence={key: value for key, value in check.evidence.items() if _tells_nothing(key, value)},
    )


def _tells_nothing(key: str, value: Any) -> bool:
    return isinstance(value, int | float) or key.endswith(("_digest", "tree"))
