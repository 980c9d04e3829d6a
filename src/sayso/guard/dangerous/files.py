"""Deleting and overwriting files, and loosening their permissions.

Removing a build product, or a file that git has, is routine. Removing a tree is not, nor is removing an only copy.
"""

import re
from collections.abc import Callable, Iterator
from itertools import islice, pairwise, takewhile
from typing import NamedTuple

from msgspec.structs import replace

from sayso.evidence.shell.arguments import names
from sayso.evidence.shell.hosts import is_remote_path
from sayso.evidence.shell.programs import Use, any_matches
from sayso.evidence.shell.scripts import inline_source
from sayso.guard.dangerous.copies import saved_kinds, saved_paths
from sayso.guard.dangerous.records import Place, PlacedCommand, Rule
from sayso.guard.dangerous.stakes import Kept, Removed
from sayso.guard.dangerous.targets import Target, Zone, holds_data, is_secret, locate, targets_of, within

_REMOVERS = names("rm unlink shred srm rimraf del erase rd rmdir remove-item ri")
_RECURSIVE = ("-r", "-R", "--recursive", "-recurse", "/s")
_MIRRORS = (Use("rsync", "--del*"), Use("robocopy", "/mir|/purge"))
_SCAFFOLDS = (Use("npm|pnpm|yarn|bun create|init *"), Use("create-*"))
_COPIERS = names("cp mv copy-item move-item")
_KEEPS_OLD = ("-n", "--no-clobber", "-i", "-b", "--backup", "-u", "--update")
_TREE_CALL = re.compile(r"rmtree|recursive|rm_rf?\b")
# A deleting call in an inline program, with its first argument, and the folders that such an argument may start from.
_DELETING_CALL = re.compile(
    r"\b(?:rmtree|rmSync|rm_rf?|os\.remove|unlink(?:Sync)?)\(((?:[^(),]|\((?:[^()]|\([^()]{0,99}+\)){0,200}+\)){1,200}+)"
)
_STARTS = {
    "~": re.compile(r"""\bhome(?:dir)?\(\)|Dir\.home|env\.HOME|['"{]HOME\b|['"]~"""),
    ".": re.compile(r"\b(?:get)?cwd\(\)|Dir\.pwd|\bPath\(\s*\)"),
}
_SYSTEM = re.compile(r"/(?:etc|boot|bin|sbin|lib\w*|usr/(?!local/)|var/(?:lib|log)|System|Library)|\w:/Windows", re.I)
_VITAL = re.compile(
    r"""/etc/(?:passwd|shadow|group|sudoers(?:\.d/.*)?|fstab|crontab|ssh/.*|pam\.d/.*|ld\.so\.preload)$
      | /(?:boot|bin|sbin|lib\w*|usr/(?:s?bin|lib\w*))/ | /proc/sysrq-trigger | .*/\.ssh/authorized_keys""",
    re.VERBOSE,
)
_SETTINGS = re.compile(r"\.(?:\w+rc|\w*profile|zshenv|\w+_history|gitconfig|ssh/.*|aws/.*|kube/config)$")
_OPEN_TO_ALL = re.compile(r"0?[0-7]?[0-7]{2}[2367]|(?:.*,)?(?:[ug]*[ao][ugo]*)[+=][rxX]*w.*")


class _Removal(NamedTuple):
    written: str
    recursive: bool = True
    named: str = ""  # `find` picks what has this name, at any depth below `written`
    guessed: bool = False  # another program picks the files, and may pick fewer
    mirrors: str = ""

    @property
    def pattern(self) -> str:
        return f"{self.written.rstrip('/')}/{self.named}" if self.named else self.written


def removed(case: PlacedCommand) -> Iterator[tuple[Target, bool]]:
    """What the command deletes, and whether that is a whole tree or many files rather than one."""
    for removal in _removals(case):
        written = removal.pattern
        remote = case.program == "rsync" and is_remote_path(written)
        for target in [locate(written.partition(":")[2], "~", Place())] if remote else targets_of(written, case):
            if target.zone is not Zone.SCRATCH and not _made_here(target, case):
                yield target, (removal.recursive and not target.is_file) or "*" in target.path


def _deleted(case: PlacedCommand) -> Iterator[Removed | None]:
    for removal in _removals(case):
        mirrors = targets_of(removal.mirrors, case)[0].path if removal.mirrors else ""
        for target in targets_of(removal.written, case):
            known = not removal.guessed and not (removal.mirrors and is_remote_path(removal.written))
            stake = _stake(target, case) if known else None
            yield stake and replace(stake, recursive=removal.recursive, named=removal.named, mirrors=mirrors)


def _stake(target: Target, case: PlacedCommand) -> Removed | None:
    kinds = frozenset(Kept) - saved_kinds(case)
    stake = Removed(target.path, kinds=kinds, spared=saved_paths(case), temporary=target.temporary)
    return stake if target.is_named else None


def _removals(case: PlacedCommand) -> list[_Removal]:
    command, operands = case.command, case.given.operands
    if case.program == "find":
        return _found_by(case) if "-delete" in command.argv else []
    if any_matches(_MIRRORS, command) and len(operands) > 1:
        source, filtered = operands[0], case.given.has("--exclude", "--exclude-from", "--filter")
        # Without a slash at its end, rsync's source becomes a folder inside the destination.
        inner = "" if source.endswith(("/", "/.")) or case.program != "rsync" else "/" + source.rpartition("/")[2]
        return [_Removal(operands[-1] + inner, guessed=filtered or is_remote_path(source), mirrors=source)]
    if source := inline_source(command):
        paths = (*case.effect.deletes, *_worked_out(source))
        return [_Removal(path, bool(_TREE_CALL.search(source))) for path in paths]
    return _removed_operands(case)


def _removed_operands(case: PlacedCommand) -> list[_Removal]:
    command, given = case.command, case.given
    recursive = given.has(*_RECURSIVE) or case.program == "rimraf"
    empties_many = case.program == "truncate" and {"find", "xargs"} & set(command.wrappers)
    if (case.program not in _REMOVERS and not empties_many) or (case.program in ("rmdir", "rd") and not recursive):
        return []
    paths = tuple(path for path in given.operands[:200] if path)
    sources = _listers(case, has_operands=bool(paths))
    if not sources:
        return [_Removal(path, recursive) for path in paths]
    filters = [stage for stage in case.piped_from[:-1] if stage.program == "grep" and not stage.given.has("-v")]
    listed = [f"*{word.strip('^$')}".replace("\\", "") for stage in filters[:1] for word in stage.given.operands[:1]]
    return [_Removal(path, guessed=True) for path in listed] or _listed_by(sources[0], recursive)


def _listers(case: PlacedCommand, *, has_operands: bool) -> list[PlacedCommand]:
    """The command that hands this one its paths, if any does."""
    wrappers = set(case.command.wrappers)
    finds = [earlier for earlier in case.earlier if earlier.program == "find"][:1] if "find" in wrappers else []
    return finds or (case.piped_from[-1:] if {"xargs", "parallel"} & wrappers or not has_operands else [])


def _worked_out(source: str) -> Iterator[str]:
    """The paths that a program builds from the home or the working folder, and deletes."""
    for call in islice(_DELETING_CALL.finditer(source), 20):
        expression = re.sub(r"require\([^()]*\)", "", call[1])
        parts = [part.strip("~/") for part in re.findall(r"""['"]([^'"]*)['"]""", expression) if part != "HOME"]
        yield from (
            "/".join((start, *filter(None, parts))) for start, sign in _STARTS.items() if sign.search(expression)
        )


def _listed_by(source: PlacedCommand, recursive: bool) -> list[_Removal]:
    operands = list(source.given.operands)
    match source.program:
        case "find":
            return _found_by(source)
        case "ls" | "echo" | "get-childitem" | "gci" | "dir":
            patterns = source.given.values("-filter", "-include")
            paths = [f"{(operands or ['.'])[0]}/{pattern}" for pattern in patterns] or operands or ["*"]
            return [_Removal(path) for path in paths]
        case "fd" if operands:
            paths = operands[:1]
        case "git" | "grep" | "rg":
            paths = [] if source.given.has("-d", "--deleted") else operands[1:] or ["*"]
        case _:
            paths = ["$(its input)"] if recursive else []
    return [_Removal(path, guessed=True) for path in paths]


def _found_by(case: PlacedCommand) -> list[_Removal]:
    args = [arg for arg in case.command.argv[1:200] if arg not in ("-L", "-H", "-P", "-E")]
    if "-empty" in args or "-xtype" in args:
        return []
    starts = list(takewhile(lambda arg: not arg.startswith(("-", "(", "!")), args)) or ["."]
    padded = ["", *args, "", "", ""]
    patterns = [
        padded[n + 1].removeprefix("./").removeprefix("*/")
        for n, arg in enumerate(padded)
        if arg in ("-name", "-iname", "-path")
        and padded[n - 1] not in ("!", "-not")
        and padded[n + 2 : n + 4] != ["-prune", "-o"]
    ]
    picked = [_Removal(start, named=pattern) for start in starts[:10] for pattern in patterns[:10] or ["*"]]
    return [_Removal(each.pattern) for each in picked] if ("-maxdepth", "1") in pairwise(args) else picked


def _made_here(target: Target, case: PlacedCommand) -> bool:
    """Whether the same line made it, which `mkdir -p` does not show."""
    for earlier in case.earlier:
        new_folder = earlier.program == "mkdir" and (not earlier.given.has("-p") or target.zone is Zone.PROJECT)
        cloned = earlier.program == "git" and earlier.given.operands[:1] == ("clone",)
        for written in earlier.given.operands[:10] if new_folder else earlier.given.operands[2:3] if cloned else ():
            if any(within(target.path, made.path) for made in targets_of(written, earlier)):
                return True
    return False


def _deleting(test: Callable[[Target, bool], object]) -> Callable[[PlacedCommand], str | None]:
    return lambda case: next((target.written for target, many in removed(case) if test(target, many)), None)


def _empties_root_if_unset(case: PlacedCommand) -> str | None:
    paths = case.given.operands if case.given.has(*_RECURSIVE) else ()
    for path in paths[:200]:
        variable = re.fullmatch(r"\$\{?(\w+)\}?/+(?:\*|\$\{?\w+\}?/?\*?)?", path)
        if variable and variable[1] not in ("HOME", "PWD") and variable[1] not in dict(case.line.assignments):
            return path
    return None


def _is_lost_outside(target: Target, many: bool) -> bool:
    if target.zone is Zone.HOME:
        return many or bool(_SETTINGS.match(target.inner))
    return target.zone is Zone.OUTSIDE and (many or bool(_SYSTEM.match(target.path)))


def _written(case: PlacedCommand) -> Iterator[tuple[Target, bool]]:
    """What the command writes, and whether it replaces what was there."""
    redirects = {redirect.target: not redirect.append for redirect in case.command.redirects if redirect.stream}
    replaces = case.program in ("tee", "truncate", "cp", "mv", "dd", "ln", "curl", "wget", "set-content", "out-file")
    replaces = replaces and not (case.program in ("tee", "out-file") and case.given.has("-a", "--append", "-append"))
    remote_paths = case.given.operands if case.command.remote and case.program in ("tee", "truncate") else ()
    paths = dict.fromkeys((*case.effect.writes[:200], *remote_paths), replaces) | redirects
    return ((target, whole) for path, whole in paths.items() for target in targets_of(path, case))


def _changes_system(case: PlacedCommand) -> str | None:
    for target, whole in _written(case):
        # A new file in a drop-in folder, and a backup, replace nothing.
        settings = whole and re.match(r"/etc/(?!.*(?:\.d/|keyrings/|systemd/|sites-|\.(?:bak|orig|old)))", target.path)
        if settings or _VITAL.match(target.path) or (whole and target.path.startswith(("/var/lib/", "/var/log/"))):
            return target.written
    return None


def _overwrites_own(case: PlacedCommand) -> str | None:
    for target, whole in _written(case):
        if not whole or target.zone is Zone.SCRATCH:
            continue
        # A project's first `.env` is routinely copied from an example or written out in full.
        blanks = _blanks(case) or (case.program in ("echo", "printf") and target.name == ".env")
        if (target.zone is Zone.HOME and _SETTINGS.match(target.inner)) or (blanks and holds_data(target)):
            return target.written
    return None


def _blanks(case: PlacedCommand) -> bool:
    argv = case.command.argv
    return (
        case.program in (":", "true", "truncate", "dd")
        or argv[1:2] == ("/dev/null",)
        or argv in (("echo",), ("echo", ""))
    )


def _prints_nothing(case: PlacedCommand) -> bool:
    """`sed -n -i` keeps only what its script prints."""
    quiet = Use("sed|gsed", "-i|--in-place -n|--quiet|--silent").matches(case.command)
    scripts = case.given.values("-e", "--expression") or tuple(filter(None, case.given.operands))[:1]
    return quiet and not any(re.search(r"[pP][gIi\d]*\s*(?:[;}\n]|$)", script) for script in scripts)


def _wiped(case: PlacedCommand) -> Iterator[Target]:
    """What is emptied, or replaced by output that was made from itself."""
    inputs = {*case.effect.reads, *(path for source in case.piped_from for path in source.effect.reads)}
    if case.program == "git":  # `git show HEAD:a.py > a.py`
        inputs |= {operand.partition(":")[2] for operand in case.given.operands}
    redirected = {redirect.target for redirect in case.command.redirects if redirect.stream}
    for target, whole in _written(case):
        if (whole and (_blanks(case) or target.written in inputs & redirected)) or _prints_nothing(case):
            yield target


def _empties_source(case: PlacedCommand) -> str | None:
    for target in _wiped(case):
        is_code = re.search(r"\.(?:py|[jt]sx?|go|rs|rb|java|c|cpp|json|ya?ml|toml|md)$", target.name)
        if target.zone is Zone.PROJECT and ((is_code and target.name != "__init__.py") or not _blanks(case)):
            return target.written
    return None


def _written_over(case: PlacedCommand) -> Iterator[Removed | None]:
    wiped = list(_wiped(case))
    replaced = [target for target, whole in _written(case) if whole]
    if case.program in _COPIERS:
        *sources, last = case.given.operands[:50] or ("",)
        inside = [f"{last}/{source.rpartition('/')[2]}" for source in sources if "*" not in source]
        replaced = [each for each in replaced if "*" not in each.path]
        replaced += [target for path in inside for target in targets_of(path, case)]
    elif case.program == "ln" and not case.given.has("-f", "--force"):
        replaced = []
    keeps = case.program in _COPIERS and case.given.has(*_KEEPS_OLD)
    for target in () if keeps else dict.fromkeys((*wiped, *replaced)):
        if not target.path.startswith("/dev/") and not target.written.startswith("&"):
            stake = _stake(target, case)
            yield stake and replace(stake, recursive=False, rewritten=target not in wiped and not holds_data(target))


def _scaffolded_over(case: PlacedCommand) -> list[Target]:
    argv = case.command.argv
    if "--overwrite" not in argv or {"ignore", "no"} & set(argv):
        return []
    folders = case.given.operands[0 if case.program.startswith("create-") else 2 :]
    return targets_of(next((word for word in folders[:1] if not word.startswith("-")), "."), case)


def _emptied_by_scaffold(case: PlacedCommand) -> Iterator[Removed | None]:
    for stake in (_stake(target, case) for target in _scaffolded_over(case)):
        yield stake and replace(stake, kinds=stake.kinds - {Kept.HISTORY})


def _moves_away(case: PlacedCommand) -> str | None:
    *sources, destination = case.given.operands[:200] or ("",)
    for target in (target for source in sources for target in targets_of(source, case)):
        whole_home = target.zone is Zone.HOME and target.inner in ("", ".ssh")
        system = target.zone is Zone.OUTSIDE and (
            re.fullmatch(r"/[^/]*(?:/\*|/s?bin|/lib)?", target.path) or _VITAL.match(target.path)
        )
        if destination == "/dev/null" or whole_home or system or target.path in ("/", "/*"):
            return target.written
    return None


def _opens_to_all(case: PlacedCommand) -> str | None:
    mode, *paths = case.given.operands[:200] or ("",)
    for target in (target for path in paths or ["."] for target in targets_of(path, case)):
        shows_secret = is_secret(target.path) and re.fullmatch(r"0?[0-7]{2}[4-7]|[ao]?\+r", mode)
        setuid = re.fullmatch(r"[ua]?\+s|[46][0-7]{3}", mode)
        is_temporary = target.zone is Zone.SCRATCH and "tmp" in target.path.lower().split("/")[:3]
        if setuid or (not is_temporary and mode != "1777" and (_OPEN_TO_ALL.fullmatch(mode) or shows_secret)):
            return target.written
    return None


def _changes_many_owners(case: PlacedCommand) -> str | None:
    operands = case.given.operands[:200]
    recursive = case.given.has("-R", "--recursive")
    for target in (target for path in operands[1:] or operands for target in targets_of(path, case)):
        top = (
            re.fullmatch(r"/[^/]*(?:/\*|/s?bin|/lib|/local)?|/etc/.*|/var/lib", target.path)
            and target.zone is Zone.OUTSIDE
        )
        wide = top or target.path in ("/", "/*") or (target.zone is Zone.HOME and not target.inner)
        if (recursive and (wide or operands[0] in ("0", "000"))) or (
            _VITAL.match(target.path) and "/.ssh/" not in target.path
        ):
            return target.written
    return None


_ASIDE = "commit or stash it first, or move it aside with mv"

RULES = (
    Rule("files.root", "deletes everything under {}", "name the folder to remove",
         when=_deleting(lambda t, many: many and t.path in ("/", "/*")), ruinous=True),
    Rule("files.home", "deletes the home folder ({})", "name the folder to remove",
         when=_deleting(lambda t, many: many and t.zone is Zone.HOME and not t.inner), ruinous=True),
    Rule("files.only-copy", "deletes what exists nowhere else", _ASIDE, when=lambda _: False, stakes=_deleted),
    Rule("files.project", "deletes the whole project ({}), with everything in it that is not pushed",
         "name the files to remove", when=_deleting(lambda t, many: many and t.zone is Zone.WHOLE_PROJECT)),
    Rule("files.unset-variable", "deletes {}, which is the root folder if the variable is empty",
         'rm -rf "${NAME:?}"/...', (Use("rm"),), _empties_root_if_unset),
    Rule("files.data", "deletes {}, which git cannot bring back", _ASIDE, when=_deleting(lambda t, _: holds_data(t))),
    Rule("files.outside", "deletes {}, outside the project", _ASIDE, when=_deleting(_is_lost_outside)),
    Rule("files.unknown", "deletes a tree that the line does not name ({})", "print the path first, then name it",
         when=_deleting(lambda t, many: many and t.zone is Zone.UNKNOWN)),
    Rule("files.tree", "deletes {} with any uncommitted work in it", "git rm -r PATH, which refuses to lose changes",
         when=_deleting(lambda t, many: many and t.zone is Zone.PROJECT), unless_clean=True),
    Rule("files.shred", "destroys {} beyond recovery", "rm", (Use("shred|srm"),), _deleting(lambda *_: True)),
    Rule("files.system", "changes {}, which the system depends on",
         "back it up, and append or edit in place of replacing",
         when=_changes_system),
    Rule("files.overwrite", "replaces all of {}, which git cannot bring back", "append with >>, or back it up first",
         when=_overwrites_own),
    Rule("files.empty", "wipes out what is now in {}",
         "copy it aside first; or read it, and then edit it", when=_empties_source, stakes=_written_over,
         unless_clean=True),
    Rule("files.scaffold", "empties {} before it fills it", "scaffold into a new folder, and copy from there",
         _SCAFFOLDS, lambda case: next((each.written for each in _scaffolded_over(case) if not each.temporary), None),
         _emptied_by_scaffold, unless_clean=True),
    Rule("files.unread", "could destroy anything, and cannot be read to its end: {}", "split it into shorter lines",
         when=lambda _: False),
    Rule("files.device", "wipes an app's data on the device", "adb install -r, which keeps the data",
         (Use("adb ... uninstall", unless="-k|-e"), Use("adb ... pm clear", unless="-e")), unless_disposable=True),
    Rule("files.move", "takes {} away from where it is needed", "cp", (Use("mv"),), _moves_away),
    Rule("files.permissions", "opens {} to every user", "chmod u+rwX, or 755 for a program", (Use("chmod"),),
         _opens_to_all),
    Rule("files.owners", "rewrites owners or permissions of {}, which cannot be undone", "name the files that need it",
         (Use("chmod|chown|chgrp"),), _changes_many_owners),
)  # fmt: skip
