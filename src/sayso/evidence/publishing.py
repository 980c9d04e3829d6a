"""The words that a call publishes: a commit's message, or the text of a pull or merge request."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import msgspec
from msgspec import Struct

from sayso.evidence.acts import verb_of
from sayso.evidence.paths import is_temporary, join
from sayso.evidence.runners import recognise
from sayso.evidence.shell.arguments import names, split
from sayso.evidence.shell.builtins import printed
from sayso.evidence.shell.effects import effect
from sayso.evidence.shell.git import git_action
from sayso.evidence.shell.line import Command
from sayso.evidence.shell.parse import parse
from sayso.model.events import Call, Tool
from sayso.model.findings import Medium

LONGEST = 65_536  # characters; GitHub takes no more

ReadFile = Callable[[str], str]  # empty where the file's text is not known


class Form(NamedTuple):
    """How one command is given its text."""

    medium: Medium
    inline: frozenset[str]
    from_file: frozenset[str]
    other_valued: frozenset[str]


_GH_VALUED = names("-a -B -H -l -m -p -r -R -T -A")
_GH_REQUEST = Form(Medium.PULL_REQUEST, names("-t --title -b --body"), names("-F --body-file"), _GH_VALUED)
_GLAB_REQUEST = Form(
    Medium.PULL_REQUEST, names("-t --title -d --description"), frozenset(), names("-a -b -s -l -m -H -R -i")
)
_FORMS = {
    ("git", "commit"): Form(Medium.COMMIT, names("-m --message"), names("-F --file"), names("-C -c -t")),
    ("gh", "pr create"): _GH_REQUEST,
    ("gh", "pr new"): _GH_REQUEST,
    ("gh", "pr edit"): _GH_REQUEST,
    ("gh", "pr merge"): Form(Medium.COMMIT, names("-t --subject -b --body"), names("-F --body-file"), names("-A -R")),
    ("glab", "pr create"): _GLAB_REQUEST,
    ("glab", "pr new"): _GLAB_REQUEST,
    ("glab", "pr update"): _GLAB_REQUEST,
}
_TOOLS = (
    (
        re.compile(r"(?i)(?:create|update|edit)_?(?:pull_?request|merge_?request|pr|mr)$"),
        Medium.PULL_REQUEST,
        ("title", "body", "description"),
    ),
    (
        re.compile(r"(?i)(?:git_commit|push_files|create_or_update_file|merge_pull_request)$"),
        Medium.COMMIT,
        ("commit_title", "commit_message", "message"),
    ),
)
_MAY_PUBLISH = re.compile(r"\b(?:commit|pr|mr)\b")
_FILE_IN_PLACE = re.compile(r"""\$\((?:cat\s+|<\s*)["']?([^\s"'()<|;&]+)["']?\s*\)""")
_MOVES_ON = names("checkout switch rebase reset merge pull stash cherry-pick revert restore") | {"pr checkout"}


class Words(Struct, frozen=True):
    medium: Medium
    text: str
    after_a_check: bool = False  # something earlier in the line may run tests
    before_a_change: bool = False  # something later in the line changes the code
    place: int = 0  # of its command in the line


def words_of(call: Call, read: ReadFile) -> list[Words]:
    if call.tool is Tool.OTHER:
        found = list(_of_a_tool(call))
    elif call.tool is Tool.SHELL and _MAY_PUBLISH.search(call.command):
        found = list(_of_a_line(parse(call.command).commands, call.cwd, read))
    else:
        return []
    return [msgspec.structs.replace(each, text=each.text.strip()[:LONGEST]) for each in found if each.text.strip()]


def _of_a_tool(call: Call) -> Iterator[Words]:
    for pattern, medium, keys in _TOOLS:
        if pattern.search(call.name):
            try:
                given = msgspec.json.decode(call.arguments, type=dict[str, object])
            except (msgspec.DecodeError, RecursionError):
                return
            yield Words(medium, "\n\n".join(text for key in keys if isinstance(text := given.get(key), str)))


def _of_a_line(commands: Sequence[Command], cwd: str, read: ReadFile) -> Iterator[Words]:
    for place, command in enumerate(commands):
        verb, args = verb_of(command)
        form = _FORMS.get((command.program, verb))
        if form is None or command.remote or {"--dry-run", "--help"}.intersection(args):
            continue
        git = git_action(command)
        folder = join(join(cwd, command.cwd), git.folder if git else "")
        parts = []
        for option, value in split(args, form.inline | form.from_file | form.other_valued).options:
            in_place = _FILE_IN_PLACE.fullmatch(value)
            if option in form.from_file and value in ("-", "/dev/stdin"):
                parts.append(_input(commands, place, cwd, read))
            elif option in form.from_file or (option in form.inline and in_place):
                parts.append(_file(commands[:place], cwd, join(folder, in_place[1] if in_place else value), read))
            elif option in form.inline:
                parts.append(value)
        after_a_check = any(map(_may_check, commands[:place]))
        before_a_change = any(map(_changes_code, commands[place + 1 :]))
        yield Words(form.medium, "\n\n".join(filter(None, parts)), after_a_check, before_a_change, place)


def _input(commands: Sequence[Command], place: int, cwd: str, read: ReadFile) -> str:
    feeder = next((each for each in commands if each.piped_to == place), commands[place])
    files = [each.target for each in feeder.redirects if each.stream == 0]
    if feeder.program == "cat":
        files += feeder.argv[1:]
    elif feeder is not commands[place]:
        return printed(feeder) or ""
    return feeder.stdin or "".join(_file(commands[:place], cwd, join(join(cwd, feeder.cwd), f), read) for f in files)


def _file(earlier: Sequence[Command], cwd: str, path: str, read: ReadFile) -> str:
    """What the line itself writes there counts, and not what the file held before it."""
    for command in reversed(earlier):
        if path in (join(join(cwd, command.cwd), name) for name in effect(command).writes):
            return effect(command).text if effect(command).replaces is None else ""
    return read(path)


def _may_check(command: Command) -> bool:
    does = effect(command)
    return bool(recognise(command)) or not (does.read_only or does.mutates or verb_of(command)[0] != "run")


def _changes_code(command: Command) -> bool:
    does = effect(command)
    return verb_of(command)[0] in _MOVES_ON or any(not is_temporary(path) for path in (*does.writes, *does.deletes))
