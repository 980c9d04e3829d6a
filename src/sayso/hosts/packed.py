"""Transcripts that have been compressed. They are unpacked as they are read, and never onto the disk."""

import sys
from collections.abc import Iterator
from importlib import import_module
from itertools import islice
from pathlib import Path
from typing import BinaryIO, NamedTuple, cast


class Packing(NamedTuple):
    suffix: str
    magic: bytes
    module: str


PACKINGS = (
    Packing(".gz", b"\x1f\x8b", "gzip"),
    Packing(".bz2", b"BZh", "bz2"),
    Packing(".xz", b"\xfd7zXZ\0", "lzma"),
    Packing(".zst", b"\x28\xb5\x2f\xfd", "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"),
)
ARCHIVE_SUFFIXES = (".zip", ".tar", ".tgz")

_SUFFIXES = tuple(packing.suffix for packing in PACKINGS)
_MEMBERS_SEEN = 1000


def opened(path: Path) -> BinaryIO:
    """Goes by the file's content. Reading raises `OSError`, or one of `faults()` where a packed file is damaged."""
    with path.open("rb") as file:
        start = file.read(8)
    for packing in PACKINGS:
        if start.startswith(packing.magic):
            return cast(BinaryIO, import_module(packing.module).open(path, "rb"))
    return path.open("rb", buffering=2**18)


def faults() -> tuple[type[Exception], ...]:
    import lzma
    import zlib

    return OSError, EOFError, zlib.error, lzma.LZMAError, import_module(PACKINGS[-1].module).ZstdError


def plain(path: Path) -> Path:
    """The name that it had before it was compressed."""
    return path.with_suffix("") if path.suffix.lower() in _SUFFIXES else path


def existing(path: Path) -> Path | None:
    """The file, or a compressed copy of it."""
    return next((each for suffix in ("", *_SUFFIXES) if (each := Path(f"{path}{suffix}")).is_file()), None)


def matching(folder: Path, pattern: str) -> list[Path]:
    """The files that match a glob, or did before they were compressed. A copy beside its original is left out."""
    name, found = pattern.rpartition("/")[2], folder.glob(pattern.removesuffix("*") + "*")
    return sorted(each for each in found if plain(each).match(name) and not is_copy(each))


def is_copy(path: Path) -> bool:
    return plain(path) != path and plain(path).is_file()


def is_archive(path: Path) -> bool:
    return plain(path).suffix.lower() in ARCHIVE_SUFFIXES


def archived(path: Path) -> Iterator[Path]:
    """The first names in an archive; none if it cannot be read."""
    import tarfile
    import zipfile

    # zipfile has other errors for a later version of the format, and for a name that is not in its encoding.
    damaged = (tarfile.TarError, zipfile.BadZipFile, NotImplementedError, ValueError)
    unreadable: tuple[type[Exception], ...] = (*damaged, *faults())
    try:
        if path.suffix.lower() == ".zip":
            with zipfile.ZipFile(path) as bundle:
                yield from map(Path, bundle.namelist())
        else:
            with opened(path) as file, tarfile.open(fileobj=file, mode="r|") as tape:
                yield from (Path(member.name) for member in islice(tape, _MEMBERS_SEEN))
    except unreadable:
        return
