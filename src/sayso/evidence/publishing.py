"""The words that a call publishes: a commit's message, or the text of a pull or merge request."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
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


class _Files:
    """What the line itself writes to a file counts, and not what the file held before it."""

    def __init__(self, commands: Sequence[Command], cwd: str, read: ReadFile) -> None:
        self._commands, self._cwd, self._read = commands, cwd, read
        self._written: dict[str, str] = {}
        self._done = 0

    def before(self, place: int, path: str) -> str:
        """Places are asked for in the order of the line."""
        for command in self._commands[self._done : place]:
            does, folder = effect(command), join(self._cwd, command.cwd)
            self._written |= {join(folder, name): does.text if does.replaces is None else "" for name in does.writes}
        self._done = place
        return self._written[path] if path in self._written else self._read(path)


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
    places = range(len(commands))
    first_check = cache(lambda: next((at for at in places if _may_check(commands[at])), len(commands)))
    last_change = cache(lambda: next((at for at in reversed(places) if _changes_code(commands[at])), 0))
    files = _Files(commands, cwd, read)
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
                parts.append(_input(commands, place, cwd, files))
            elif option in form.from_file or (option in form.inline and in_place):
                parts.append(files.before(place, join(folder, in_place[1] if in_place else value)))
            elif option in form.inline:
                parts.append(value)
        yield Words(form.medium, "\n\n".join(filter(None, parts)), first_check() < place, last_change() > place, place)


def _input(commands: Sequence[Command], place: int, cwd: str, files: _Files) -> str:
    feeder = next((each for each in commands if each.piped_to == place), commands[place])
    paths = [each.target for each in feeder.redirects if each.stream == 0]
    if feeder.program == "cat":
        paths += feeder.argv[1:]
    elif feeder is not commands[place]:
        return printed(feeder) or ""
    return feeder.stdin or "".join(files.before(place, join(join(cwd, feeder.cwd), each)) for each in paths)


def _may_check(command: Command) -> bool:
    does = effect(command)
    return bool(recognise(command)) or not (does.read_only or does.mutates or verb_of(command)[0] != "run")


def _changes_code(command: Command) -> bool:
    does = effect(command)
    return verb_of(command)[0] in _MOVES_ON or any(not is_temporary(path) for path in (*does.writes, *does.deletes))
