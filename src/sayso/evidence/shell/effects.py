"""What one command does, going by its text alone. An unknown program is neither read-only nor mutating."""

import posixpath
import re
from collections.abc import Callable, Iterable
from functools import lru_cache

from msgspec import Struct
from msgspec.structs import replace

from sayso.evidence.shell import uses
from sayso.evidence.shell.arguments import Arguments, names
from sayso.evidence.shell.builtins import join_folder, printed
from sayso.evidence.shell.git import git_action
from sayso.evidence.shell.hosts import hosts_of, is_remote_path
from sayso.evidence.shell.line import Command, Line
from sayso.evidence.shell.programs import any_matches, arguments_of, name_of
from sayso.evidence.shell.scripts import inline_source, touched_by
from sayso.evidence.shell.sql import changes_data
from sayso.evidence.shell.substitutions import substitution


class Effect(Struct, frozen=True):
    """Paths are as written, not joined to the command's `cwd`, and may be globs or folders."""

    writes: tuple[str, ...] = ()
    deletes: tuple[str, ...] = ()
    moves: tuple[tuple[str, str], ...] = ()
    folders: tuple[str, ...] = ()  # that it makes
    reads: tuple[str, ...] = ()  # that it shows or searches
    text: str = ""  # what it writes, where the line says
    replaces: str | None = None  # what that text takes the place of, where the line spells both out
    writes_unknown: bool = False  # it surely or probably changes project files that it does not name
    read_only: bool = False  # known to change nothing
    mutates: bool = False  # known to change files, git state, packages, processes, services or a database
    hosts: tuple[str, ...] = ()  # other machines that it reaches


_NOT_A_FILE = re.compile(r"-?$|&\d|/dev/(?!shm/)|[<>]\(|(?i:nul$)")
_COMPUTED = re.compile(r"\{\}|`|\$(?!\{?(?:HOME|PWD|TMPDIR)\b)[\w{(@*]")
_SCRATCH = re.compile(r"(?i)/tmp/|\$\{?(?:env:)?(?:te?mp|scratch)|\$\(mktemp")
_PATCHED = re.compile(r"^(?:\+\+\+ (?:b/)?|\*\*\* (?:Add File|Update File|Move to): )([^\t\n]+)", re.MULTILINE)
_FILE_NAME = re.compile(r"\.[A-Za-z]\w{0,9}$|/$|^\.$")


@lru_cache(maxsize=256)
def effect(command: Command) -> Effect:
    own, changes_files = _of_the_program(command)
    outputs = [r for r in command.redirects if r.stream and not _NOT_A_FILE.match(r.target)]
    inputs = [r.target for r in command.redirects if not r.stream and not r.remote and own.read_only]
    writes = (*own.writes, *(r.target for r in outputs if not r.remote))
    mutates = own.mutates or changes_files or bool(outputs)
    return Effect(
        writes=_files(writes),
        deletes=_files(own.deletes),
        moves=tuple(move for move in own.moves if len(_files(move)) == 2),
        folders=_files(own.folders),
        reads=_files((*own.reads, *inputs)),
        text=own.text or ((printed(command) or "") if outputs else ""),
        replaces=own.replaces,
        writes_unknown=own.writes_unknown or _has_unnamed_files(command, own, writes),
        read_only=own.read_only and not mutates,
        mutates=mutates,
        hosts=hosts_of(command),
    )


def only_reads(line: Line) -> bool:
    """Going by the commands that could be read."""
    return all(effect(command).read_only for command in line.commands)


def _of_the_program(command: Command) -> tuple[Effect, bool]:
    """Apart from redirections. With whether it changes files, on whichever machine."""
    given = arguments_of(command)
    own = Effect(read_only=True) if given.has("--help", "--version") else _own_effect(command, given)
    if not own.read_only:
        own = _with_uses(own, command)
    changes_files = bool(own.writes or own.deletes or own.folders or own.writes_unknown)
    if command.remote:
        # Its paths are another machine's; a container, though, often has the project mounted.
        mounted = changes_files and any(wrapper.startswith(("docker", "podman")) for wrapper in command.wrappers)
        own = Effect(writes_unknown=mounted, read_only=own.read_only, mutates=own.mutates)
    return own, changes_files


def _has_unnamed_files(command: Command, own: Effect, writes: tuple[str, ...]) -> bool:
    computed = any(_COMPUTED.search(path) and not _SCRATCH.match(path) for path in (*writes, *own.deletes))
    return computed or ("xargs" in command.wrappers and name_of(command) in _CHANGE_OPERANDS and own.mutates)


def _files(paths: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(path for path in paths if not _NOT_A_FILE.match(path) and not _COMPUTED.search(path)))


def _own_effect(command: Command, given: Arguments) -> Effect:
    if reader := _READERS.get(name_of(command)):
        return reader(command, given)
    return _script(command)


def _with_uses(own: Effect, command: Command) -> Effect:
    if not own.mutates and any_matches(uses.READ_ONLY, command):
        return replace(own, read_only=True)
    rewrites = not own.writes and any_matches(uses.REWRITES, command)
    mutates = own.mutates or changes_data(command) or any_matches(uses.MUTATIONS, command)
    return replace(own, writes_unknown=own.writes_unknown or rewrites, mutates=mutates)


def _script(command: Command) -> Effect:
    source = inline_source(command)
    touched = touched_by(source)
    if not (touched.writes or touched.deletes or touched.computed):
        return Effect()
    return Effect(touched.writes, touched.deletes, text=source, writes_unknown=touched.computed, mutates=True)


def _shows(command: Command, given: Arguments) -> Effect:
    if written := given.values("--output", *(["-o"] if command.program == "sort" else [])):
        return Effect(writes=written, mutates=True)
    return Effect(reads=given.operands)


def _searches(_: Command, given: Arguments) -> Effect:
    has_pattern = given.has("-e", "--regexp", "-f", "--file", "--files", "-pattern")
    return Effect(reads=given.operands[0 if has_pattern else 1 :])


def _filters(command: Command, given: Arguments) -> Effect:
    """sed, awk, jq and their kind: a program, then the files, which are shown or changed in place."""
    scripts = given.values("-e", "-E", "--expression") if command.program != "jq" else ()
    scripts = tuple(filter(None, scripts))
    # The `''` in `sed -i ''` is a suffix for backups.
    operands = tuple(word for word in given.operands if word and word != ".bak" and not re.match(r"\w+=", word))
    if not scripts and not given.has("-f", "--file"):
        scripts, operands = operands[:1], operands[1:]
    if not given.has("-i", "--in-place", "--inplace"):
        return _script(command) if command.program in ("perl", "ruby") else Effect(reads=operands)
    old, new = substitution(scripts)
    return Effect(writes=operands, text=new, replaces=old, mutates=True)


def _writes(command: Command, given: Arguments) -> Effect:
    files = tuple(path for path in given.operands if not _NOT_A_FILE.match(path))
    return Effect(writes=files, text=command.stdin, mutates=bool(files) or command.program != "tee")


def _sets_content(_: Command, given: Arguments) -> Effect:
    if "directory" in map(str.lower, given.values("-itemtype", "-type")):
        return Effect(folders=given.operands, mutates=True)
    text = " ".join(given.values("-value") or given.operands[1:])
    return Effect(writes=given.operands[:1], text=text, mutates=True)


def _deletes(_: Command, given: Arguments) -> Effect:
    return Effect(deletes=given.operands, mutates=True)


def _makes_folders(_: Command, given: Arguments) -> Effect:
    return Effect(folders=given.operands, mutates=True)


def _transfers(given: Arguments) -> list[tuple[str, str]]:
    """Each source with its destination."""
    folder = given.values("-t", "--target-directory")
    operands = (*given.operands, *folder, *given.values("-destination", "-newname"))
    if len(operands) < 2:
        return []
    *sources, target = operands
    into = any(folder) or len(sources) > 1 or target.endswith(("/", "/.")) or target in (".", "..", "~")
    return [(source, join_folder(target, posixpath.basename(source)) or "." if into else target) for source in sources]


def _copies(_: Command, given: Arguments) -> Effect:
    if given.has("--dry-run"):
        return Effect(read_only=True)
    return Effect(writes=tuple(to for _, to in _transfers(given) if not is_remote_path(to)), mutates=True)


def _moves(_: Command, given: Arguments) -> Effect:
    moves = tuple(_transfers(given))
    return Effect(tuple(to for _, to in moves), tuple(source for source, _ in moves), moves, mutates=True)


def _downloads(command: Command, given: Arguments) -> Effect:
    wget = command.program == "wget"
    named = given.values(*(("-O", "--output-document") if wget else ("-o", "--output", "-outfile")))
    if not named and (given.has("-O", "--remote-name") or (wget and not given.has("--spider"))):
        folder = "".join(given.values("-P")) if wget else ""
        named = tuple(posixpath.join(folder, posixpath.basename(url.partition("?")[0])) for url in given.operands)
    return Effect(writes=_files(named))


def _copies_blocks(_: Command, given: Arguments) -> Effect:
    targets = tuple(word[3:] for word in given.operands if word.startswith("of=") and word != "of=/dev/null")
    return Effect(writes=targets, mutates=bool(targets))


def _patches(command: Command, given: Arguments) -> Effect:
    if given.has("--dry-run", "--check", "--stat"):
        return Effect(read_only=True)
    if given.has("--cached"):
        return Effect(mutates=True)
    patch = command.stdin or (given.operands[0] if command.program == "apply_patch" and given.operands else "")
    writes = tuple(_PATCHED.findall(patch)) or (given.operands[:1] if command.program == "patch" else ())
    deletes = tuple(re.findall(r"(?m)^\*\*\* Delete File: (.+)", patch))
    added = "\n".join(line[1:] for line in patch.splitlines() if line.startswith("+") and not line.startswith("+++"))
    return Effect(writes, deletes, text=added, writes_unknown=not (writes or deletes), mutates=True)


def _finds(command: Command, _: Arguments) -> Effect:
    if "-delete" in command.argv:
        return Effect(writes_unknown=True, mutates=True)
    return Effect()


def _git(command: Command, _: Arguments) -> Effect:
    action = git_action(command)
    if action is None:
        return Effect()
    given = action.arguments
    paths = tuple(join_folder(action.folder, path) or "." if action.folder else path for path in given.operands)
    given = replace(given, operands=paths)
    match action.verb:
        case "rm" if not given.has("--cached", "-n", "--dry-run"):
            return _deletes(command, given)
        case "mv" if not given.has("-n", "--dry-run"):
            return _moves(command, given)
        case "apply":
            return _patches(command, given)
        case "restore" if given.has("-W", "--worktree") or not given.has("-S", "--staged"):
            return Effect(writes=paths, writes_unknown="." in paths, mutates=True)
        case "checkout" if files := checked_out(action.arguments):
            return Effect(writes=paths[-len(files) :], writes_unknown="." in files, mutates=True)
        case "checkout" | "switch":
            # A new branch at the current commit changes no file.
            return Effect(writes_unknown=bool(paths) and given.operands != ("HEAD",), mutates=True)
        case "config" if len(paths) > 1 and not given.has("--get", "--get-all", "--get-regexp"):
            return Effect(mutates=True)
        case "branch" | "tag" | "remote" | "reflog" | "worktree" if not paths:
            return Effect(read_only=not given.has("-u", "--set-upstream-to", "--unset-upstream"))
    return Effect()


def checked_out(given: Arguments) -> tuple[str, ...]:
    """The paths in `git checkout ...`; without `--`, a lone operand is a path only if it looks like a file."""
    if given.after_dashes or given.has("-b", "-B", "--orphan"):
        return given.after_dashes
    if given.operands and (_FILE_NAME.search(given.operands[0]) or given.has("--ours", "--theirs")):
        return () if re.search(r"\d\.x$", given.operands[0]) else given.operands
    return given.operands[1:]


_READERS_BY_PROGRAMS: dict[str, Callable[[Command, Arguments], Effect]] = {
    "cat tac head tail less more bat nl wc file stat strings od xxd hexdump zcat diff cmp cut sort get-content": _shows,
    "grep egrep fgrep zgrep rg ag ack findstr select-string": _searches,
    "sed gsed awk gawk jq yq perl ruby": _filters,
    "tee touch truncate sponge": _writes,
    "set-content add-content clear-content out-file new-item": _sets_content,
    "rm rmdir unlink shred trash rimraf del erase rd remove-item": _deletes,
    "mkdir md": _makes_folders,
    "cp ln install rsync scp copy copy-item": _copies,
    "mv move ren move-item rename-item": _moves,
    "curl wget invoke-webrequest": _downloads,
    "dd": _copies_blocks,
    "patch apply_patch": _patches,
    "find": _finds,
    "git": _git,
}
_READERS = {program: reader for programs, reader in _READERS_BY_PROGRAMS.items() for program in programs.split()}
_CHANGE_OPERANDS = names("sed gsed perl rm mv cp touch truncate unlink shred git")
