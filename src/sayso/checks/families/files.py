"""Files and folders, by size and digest."""

import hashlib
import os
from collections.abc import Iterable, Sequence
from typing import Any

from msgspec import UNSET, Struct, UnsetType

from sayso.checks.families.base import Check, Count, Measurement, bare_digest, compare, stated
from sayso.checks.families.content import ContentDigests, file_sha256
from sayso.checks.fences.paths import File, is_litter, within_cap
from sayso.checks.fences.world import World

_LISTED = 50


class FileExists(Check, frozen=True, tag="file_exists"):
    """There is a regular file of at least `min_bytes`."""

    path: str
    min_bytes: Count = 0

    def expected(self) -> dict[str, Any]:
        return {"min_bytes": self.min_bytes}

    def observe(self, world: World) -> Measurement:
        observed = {"bytes": world.paths.file(self.path).size}
        return Measurement(observed, compare(self.expected(), observed))


class FileSha256(Check, frozen=True, tag="file_sha256"):
    """The file's SHA-256 is `equals`."""

    path: str
    equals: str

    def expected(self) -> dict[str, Any]:
        return {"sha256": bare_digest(self.equals)}

    def observe(self, world: World) -> Measurement:
        observed = {"sha256": file_sha256(world.paths.file(self.path))}
        return Measurement(observed, compare(self.expected(), observed))


class FileContent(Check, frozen=True, tag="file_content"):
    """The file's content digest is `equals`: it holds the same, however it was saved."""

    path: str
    equals: str

    def expected(self) -> dict[str, Any]:
        return {"content_sha256": bare_digest(self.equals)}

    def observe(self, world: World) -> Measurement:
        observed = {"content_sha256": file_content(world.paths.file(self.path))}
        return Measurement(observed, compare(self.expected(), observed))


def file_content(file: File) -> str:
    return _listing([ContentDigests().of(file)])


class Manifest(Struct, frozen=True):
    files: Count | UnsetType = UNSET
    bytes: Count | UnsetType = UNSET
    sha256: str | UnsetType = UNSET
    content_sha256: str | UnsetType = UNSET


class DirManifest(Check, frozen=True, tag="dir_manifest"):
    """The files directly in the folder have this count, total size, listing digest or content digest."""

    path: str
    expect: Manifest = Manifest()

    def expected(self) -> dict[str, Any]:
        fields = stated(self.expect).items()
        return {name: bare_digest(value) if isinstance(value, str) else value for name, value in fields}

    def observe(self, world: World) -> Measurement:
        listed = world.paths.files(self.path, litter=True)
        files = [file for file in listed if not is_litter(file.name)]
        seen = self._examine(files, ContentDigests())
        if seen.mismatches and {"sha256", "content_sha256"} & self.expected().keys():
            # A digest may have been taken with the litter, or by the first rules.
            for pinned in (files, listed) if files != listed else (files,):
                if not (earlier := self._examine(pinned, ContentDigests(first_rules=True))).mismatches:
                    return earlier
        return seen

    def _examine(self, files: Sequence[File], digests: ContentDigests) -> Measurement:
        expected = self.expected()
        observed: dict[str, Any] = {"files": len(files), "bytes": sum(file.size for file in files)}
        if "sha256" in expected:
            within_cap(self.path, observed["bytes"])
            observed["sha256"] = _listing(f"{file.name}\t{file.size}\t{file_sha256(file)}" for file in files)
        if "content_sha256" in expected:
            observed["content_sha256"] = folder_content(self.path, files, digests)
        return Measurement(observed, compare(expected, observed), {"names": [file.name for file in files[:_LISTED]]})


def folder_content(folder: str, files: Sequence[File], digests: ContentDigests) -> str:
    within_cap(folder, sum(file.size for file in files))
    return _listing(f"{file.name}\0{digests.of(file)}" for file in files)


def _listing(rows: Iterable[str]) -> str:
    return hashlib.sha256(os.fsencode("\n".join(rows))).hexdigest()
