"""Digests of what a file holds, as opposed to how it was saved. Plans store them, so each stays valid.

A table counts by its cells, a lossless image by its pixels, JSON by its value and other text by its lines. Any other
file, and one that cannot be read as its name says, counts by its bytes.
"""

import hashlib
import json
from pathlib import PurePath

from sayso.checks.families.fields import MAX_JSON
from sayso.checks.families.images import opened
from sayso.checks.fences import Failed, Refused
from sayso.checks.fences.paths import File, within_cap
from sayso.checks.tables.delimited import DELIMITER_BY_SUFFIX, Delimited
from sayso.checks.tables.summary import summarise
from sayso.checks.tables.table import Layout

MAX_FRAME_PIXELS = 64_000_000
MAX_PIXELS = 1_000_000_000


def file_sha256(file: File) -> str:
    within_cap(file.name, file.size)
    with file.open() as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


class ContentDigests:
    """Serves one check, because a small image can unpack to a huge one and the check as a whole has a cap."""

    def __init__(self, *, first_rules: bool = False) -> None:
        """By the `first_rules`, a table that is not UTF-8 counts by its bytes, and a version is a number."""
        self._pixels, self._first_rules = 0, first_rules

    def of(self, file: File) -> str:
        suffix = PurePath(file.name).suffix.lower()
        try:
            if suffix in DELIMITER_BY_SUFFIX:
                source = Delimited(file, "utf-8" if self._first_rules else "")
                table = summarise(source, Layout(DELIMITER_BY_SUFFIX[suffix]), content=True)
                return "table " + (table.numeric_sha256 if self._first_rules else table.content_sha256)
            if suffix in (".png", ".gif"):
                return "image " + self._image(file)
            if suffix == ".json":
                value = json.loads(file.read(MAX_JSON))
                return "json " + hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
            return "text " + _text(file)
        except (Failed, ValueError, RecursionError):
            return "bytes " + file_sha256(file)

    def _image(self, file: File) -> str:
        from PIL import ImageSequence

        digest = hashlib.sha256()
        with opened(file) as image:
            for frame in ImageSequence.Iterator(image):
                pixels = frame.width * frame.height
                self._pixels += pixels
                if pixels > MAX_FRAME_PIXELS or self._pixels > MAX_PIXELS:
                    raise Refused(f"{file.name} has more pixels than a content digest reads; assert `sha256` instead")
                deep = frame.mode.startswith("I")  # 16-bit grey, which RGBA would clip
                digest.update(f"{frame.width}x{frame.height}\n".encode())
                digest.update(frame.convert("I" if deep else "RGBA").tobytes())
        return digest.hexdigest()


def _text(file: File) -> str:
    data = file.read()
    if b"\0" in data:
        raise ValueError("not text")
    text = data.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n").rstrip("\n")
    return hashlib.sha256(text.encode()).hexdigest()
