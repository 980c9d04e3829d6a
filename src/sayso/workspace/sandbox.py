"""An agent's sandbox lets its commands read sayso's home, and not write there."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sayso import config
from sayso.errors import SaysoError
from sayso.workspace.git import Repository
from sayso.workspace.snapshots import Snapshots


def why_home_is_shut() -> str:
    """Empty if it can be written. That is tried, since a sandbox need not show in a folder's permissions."""
    try:
        tempfile.TemporaryFile(dir=config.private_folder()).close()
    except OSError as error:
        return f"{config.home()} cannot be written ({error.strerror})"
    return ""


@contextmanager
def snapshots_anywhere(repository: Repository) -> Iterator[Snapshots]:
    """Kept in the home if they can be, and otherwise only for as long as they are needed."""
    if not (shut := why_home_is_shut()):
        yield Snapshots(repository)
        return
    try:
        scratch = tempfile.TemporaryDirectory(prefix=".sayso-")
    except OSError:
        raise SaysoError(f"{shut}, nor can any folder for temporary files. Run this outside the sandbox.") from None
    with scratch as folder:
        # Where nothing else can be written, Python makes it in the working folder.
        Path(folder, ".gitignore").write_text("*\n")
        yield Snapshots(repository, Path(folder))
