"""What a command would destroy, put as a question to the disk, and the answer: which of it exists nowhere else."""

from collections.abc import Mapping
from enum import Enum, auto

from msgspec import Struct


class Kept(Enum):
    """How little of a file git has."""

    STAGED = auto()  # differs from HEAD, and is in the index as it is
    CHANGED = auto()
    UNTRACKED = auto()
    IGNORED = auto()  # or in no repository at all
    HISTORY = auto()  # a `.git` folder, or a part of one


class Removed(Struct, frozen=True):
    """Files that are deleted or written over."""

    path: str  # absolute, and perhaps a glob
    recursive: bool = True
    named: str = ""  # only what has this name, at any depth
    kinds: frozenset[Kept] = frozenset(Kept)
    spared: tuple[str, ...] = ()  # the line copies these first, or leaves them out
    mirrors: str = ""  # a folder whose files have counterparts that stay
    temporary: bool = False  # then only a linked worktree there counts
    rewritten: bool = False  # it gets new content, which is an edit where the agent knows the old


class Discarded(Struct, frozen=True):
    """Files that git, run in `folder`, restores or cleans away."""

    folder: str
    kinds: frozenset[Kept]
    pathspecs: tuple[str, ...] = (":/",)
    own: bool = True  # in that working tree
    nested: bool = False  # in the submodules and repositories inside it
    spared: tuple[str, ...] = ()
    temporary: bool = False
    unless_branch: str = ""  # git takes this word for a path only if no branch has that name


class Dropped(Struct, frozen=True):
    """A stash; with no name, all of them."""

    folder: str
    stash: str
    temporary: bool = False


class Overpushed(Struct, frozen=True):
    """A branch that is forced or deleted on a remote. `HEAD` is the one that is checked out."""

    folder: str
    remote: str
    branch: str  # perhaps a glob
    temporary: bool = False


class Loss(Struct, frozen=True):
    """With no names, nothing would be lost."""

    names: tuple[str, ...] = ()
    sure: bool = True  # else git could not be asked


Stake = Removed | Discarded | Dropped | Overpushed
Losses = Mapping[Stake, Loss]
