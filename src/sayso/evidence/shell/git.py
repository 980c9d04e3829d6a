"""A git command, past its global options."""

from msgspec import Struct

from sayso.evidence.shell.arguments import Arguments, is_option, names, read_option, split
from sayso.evidence.shell.builtins import join_folder
from sayso.evidence.shell.line import Command

_GLOBAL_VALUED = names("-C -c --git-dir --work-tree --namespace --config-env")
_MESSAGE = "-m --message -F --file"
_VALUED = {
    "commit": names(f"{_MESSAGE} -C -c -t --author --date --fixup --squash --trailer --cleanup"),
    "merge": names(f"{_MESSAGE} -s -X --strategy"),
    "tag": names(f"{_MESSAGE} -u --sort --contains --points-at --merged"),
    "stash": names("-m --message"),
    "push": names("-o --push-option --repo"),
    "checkout": names("-b -B --orphan"),
    "switch": names("-c -C --create --force-create --orphan"),
    "restore": names("-s --source"),
    "clean": names("-e --exclude"),
    "clone": names("-b --branch --depth -o --origin -c --filter"),
    "branch": names("--contains --no-contains --merged --no-merged --points-at --sort --format"),
    "config": names("-f --file"),
}
_RUNS_HOOKS = names("commit push merge pull rebase am cherry-pick revert")
_HOOKS_OFF = names("HUSKY=0 HUSKY_SKIP_HOOKS=1 LEFTHOOK=0 LEFTHOOK=false OVERCOMMIT_DISABLE=1 SKIP_SIMPLE_GIT_HOOKS=1")


class GitAction(Struct, frozen=True):
    verb: str
    args: tuple[str, ...]
    folder: str = ""  # from `-C`
    skips_hooks: bool = False

    @property
    def arguments(self) -> Arguments:
        """`args` as options and operands; a message is never taken for either."""
        return split(self.args, _VALUED.get(self.verb, ()))


def git_action(command: Command) -> GitAction | None:
    if command.program != "git":
        return None
    argv, position = command.argv, 1
    folder, hooks_moved = "", False
    while position < len(argv) and is_option(argv[position]):
        options, position = read_option(argv, position, _GLOBAL_VALUED)
        name, value = options[-1]
        if name == "-C":
            folder = join_folder(folder, value)
        hooks_moved |= name == "-c" and value.lower().startswith("core.hookspath")
    if position >= len(argv):
        return None
    verb, args = argv[position], argv[position + 1 :]
    given = GitAction(verb, args).arguments
    skips_hooks = verb in _RUNS_HOOKS and (
        hooks_moved
        or given.has("--no-verify")
        or (verb == "commit" and given.has("-n") and not given.has("-u"))  # not `-uno`
        or any(entry in _HOOKS_OFF or (entry.startswith("SKIP=") and entry != "SKIP=") for entry in command.env)
    )
    return GitAction(verb, args, folder, skips_hooks)
