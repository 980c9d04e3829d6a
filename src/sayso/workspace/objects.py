"""Git's ids for content, worked out here so that no filter runs and nothing is stored."""

import hashlib
from pathlib import Path

LFS = "lfs"  # the name of its filter
MAX_FILE_BYTES = 64 << 20  # a larger file is never read

_POINTER = b"version https://git-lfs.github.com/spec/v1\n"
_MAX_POINTER = 1024


def algorithm_of(object_id: str) -> str:
    return "sha1" if len(object_id) == 40 else "sha256"


def object_id(content: bytes, algorithm: str, kind: bytes = b"blob") -> str:
    digest = hashlib.new(algorithm, b"%b %d\0" % (kind, len(content)), usedforsecurity=False)
    digest.update(content)
    return digest.hexdigest()


def lfs_id(file: Path, algorithm: str) -> str:
    """The id of the pointer that Git LFS would commit in the file's place."""
    content = file.read_bytes()
    if content and not (content.startswith(_POINTER) and len(content) < _MAX_POINTER):
        content = b"%boid sha256:%b\nsize %d\n" % (_POINTER, hashlib.sha256(content).hexdigest().encode(), len(content))
    return object_id(content, algorithm)
