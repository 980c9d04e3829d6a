"""Warns where a check asserts less than its `proves` line says, and where a plan will not do what it seems to.

A `proves` line is read for promises. Each promise names the assertions that could back it; a check with none of them
gets a warning. What the line disclaims is not a promise.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

import msgspec
from msgspec import Struct

from sayso.checks.families.base import Check
from sayso.checks.families.command import CommandExit
from sayso.checks.fences import Refused
from sayso.checks.fences.commands import words
from sayso.checks.plans.load import Plan, PlanStep


class Remark(Struct, frozen=True):
    check: str  # empty for the plan as a whole
    rule: str
    text: str


class Promise(NamedTuple):
    rule: str
    wording: str  # a pattern of whole words
    backed_by: str  # check types, and keys of what a check expects
    advice: str
    among: str = ""  # the check types to which it applies; empty for all


_DIGEST = "sha256 content_sha256"
_VALUE = f"{_DIGEST} equals contains schema_matches"
_QUERY = "sqlite_query postgres_query"
_SHAPE_ONLY = "file_exists dir_manifest csv_stats image_size pdf_pages pdf_page_size"

PROMISES = (
    Promise(
        "health",
        r"healthy|works|working|operational|functional|functioning|ready|connected",
        "",
        "a status can be 200 while the service is degraded; assert a field of the body",
        among="http_status http_header",
    ),
    Promise(
        "release",
        r"deployed|version|released|rolled out",
        "",
        "the old build answers with the same status; assert a version field or header",
        among="http_status",
    ),
    Promise(
        "content",
        r"correct|accurate|identical|unchanged|unmodified|intact|uncorrupted|not corrupt(?:ed)?|same (?:data|content)",
        f"{_VALUE} {_QUERY} command_exit junit_report",
        "no content is compared; assert a digest or a value",
    ),
    Promise(
        "completeness",
        r"complete|(?:all|every)(?: the)? (?:rows?|records?|files?|pages?|images?|shards?)|nothing is missing",
        f"{_DIGEST} rows files pages tests equals",
        "nothing is counted exactly; assert a count or a digest",
        among=f"{_SHAPE_ONLY} {_QUERY} junit_report",
    ),
    Promise(
        "validity",
        r"valid|well-formed|readable|opens|parses|contains|rows|columns|pages",
        "",
        "the file is never opened; use a check that reads it",
        among="file_exists",
    ),
    Promise("size", r"non-?empty|not empty", "min_bytes", "an empty file passes; set `min_bytes`", among="file_exists"),
    Promise("header", r"columns|header|schema", f"columns nulls {_DIGEST}", "assert `columns`", among="csv_stats"),
    Promise(
        "blanks",
        r"blanks?|nulls?|missing values|empty cells",
        f"nulls {_DIGEST}",
        "assert `nulls`",
        among="csv_stats",
    ),
    Promise("count", r"row count|\d+ (?:rows|records)", f"rows {_DIGEST}", "assert `rows`", among="csv_stats"),
    Promise(
        "uniqueness",
        r"exactly(?: once| one)|only (?:once|one)|no duplicates?|unique",
        f"rows equals {_DIGEST}",
        "any number of rows passes; assert `rows` or `equals`",
        among=_QUERY,
    ),
    Promise(
        "shards",
        r"(?:all|every)(?: the)? tests?|(?:whole|full|entire) (?:test )?suite",
        "files tests min_tests",
        "a shard that never ran goes unseen; assert `files` or `tests`",
        among="junit_report",
    ),
    Promise(
        "tests",
        r"tests? (?:pass|passes|passed|are green)",
        "",
        "no test result is read; use `junit_report` or `command_exit`",
        among=f"{_SHAPE_ONLY} http_status",
    ),
    Promise(
        "freshness",
        r"up[- ]to[- ]date|fresh|latest|today's",
        f"{_VALUE} {_QUERY} command_exit",
        "an old copy passes too; assert something that only the new one holds",
    ),
    Promise(
        "delivery",
        r"inbox|(?:was|were|been) (?:received|read) by|recipients? (?:got|received)",
        "",
        "no check sees a recipient's inbox; say what the record shows, and list this under `does_not_prove`",
    ),
    Promise(
        "judgement",
        r"(?:is|are) (?:secure|safe|legitimate|compliant|good|bug-free|production-ready)|no bugs",
        "",
        "that is a judgement, which no check can make; say what is observed",
    ),
)

_DISCLAIMER = re.compile(r"\b(?:not (?:that|whether|necessarily)|but not|nothing about|does not (?:prove|show|say))\b")
_COUNTED = re.compile(r"(?<![\w.,-])(\d{1,3}(?:,\d{3}){1,5}|\d{1,18}) (?:data )?(row|file|page|test|column)s?\b")
_BOUNDED = re.compile(r"\b(?:least|most|than|over|under|first|last|about|of)\b")
_SHELL_SYNTAX = frozenset(("|", "||", "&&", ";", "&", ">", ">>", "<", "2>", "2>&1"))


def lint(plan: Plan) -> list[Remark]:
    remarks = [Remark("", "ignored", text) for text in plan.warnings]
    for step in plan.steps:
        if step.check is None:
            remarks.append(Remark(step.id, "never-runs", step.obstacle))
        else:
            remarks += _overclaims(step, step.check)
            remarks += (Remark(step.id, rule, text) for rule, text in _pitfalls(plan, step, step.check))
    used = {step.check.command for step in plan.steps if isinstance(step.check, CommandExit)}
    spare = [command for command in plan.commands if command not in used]
    return remarks + [
        Remark("", "unused-command", f"`allowed_commands` lists `{text}`, which no check runs") for text in spare
    ]


def _overclaims(step: PlanStep, check: Check) -> Iterator[Remark]:
    # A file's name is no promise, though it may be complete.csv or /ready.
    line = step.proves.lower().replace("’", "'")
    said = " ".join(word for word in _DISCLAIMER.split(line)[0].split() if not re.search(r"/|\w\.[a-z]", word))
    expected = {key: value for key, value in check.expected().items() if (key, value) != ("min_bytes", 0)}
    backing = {step.type, *expected}
    for promise in PROMISES:
        applies = not promise.among or step.type in promise.among.split()
        found = re.search(rf"(?<![\w-])(?:{promise.wording})(?![\w-])", said)
        if applies and found and backing.isdisjoint(promise.backed_by.split()):
            yield Remark(step.id, promise.rule, f"`proves` says “{found[0]}”, but {promise.advice}")
    for found in _COUNTED.finditer(said) if not _BOUNDED.search(said) else ():
        key = f"{found[2]}s"
        asserted = len(expected[key]) if isinstance(expected.get(key), list) else expected.get(key)
        if asserted not in (None, int(found[1].replace(",", ""))):
            yield Remark(step.id, "number", f"`proves` says “{found[0]}”, but the check expects {asserted}")


def _pitfalls(plan: Plan, step: PlanStep, check: Check) -> Iterator[tuple[str, str]]:
    fields = msgspec.structs.asdict(check)
    if "path" in fields and not step.type.startswith("http_") and not plan.roots:
        yield "never-runs", "the plan has no `allowed_paths`, so no file can be read"
    if isinstance(check, CommandExit):
        try:
            if operators := sorted(_SHELL_SYNTAX.intersection(words(check.command))):
                yield "no-shell", f"there is no shell, so `{operators[0]}` is passed to the program as an argument"
        except Refused as refusal:
            yield "never-runs", str(refusal)
    if step.type == "http_header" and not fields["exact"] and re.search(r"\b(?:exactly|equals)\b", step.proves.lower()):
        yield "substring", "a value that holds more than this passes too; set `exact`"
    query = fields.get("query", "").lstrip().lower()
    if query.startswith("select count(") and "group" not in query and "equals" not in check.expected():
        yield "cannot-fail", "a count always gives one row, whatever it counts; assert `equals`"
