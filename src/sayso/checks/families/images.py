"""Images."""

import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, BinaryIO

from sayso.checks.families.base import Check, Count, Measurement, compare
from sayso.checks.fences import Failed, Refused
from sayso.checks.fences.paths import File
from sayso.checks.fences.world import World

if TYPE_CHECKING:
    from PIL.Image import Image


class ImageSize(Check, frozen=True, tag="image_size"):
    """The header of a PNG, GIF or JPEG gives this size in pixels."""

    path: str
    width: Count
    height: Count

    def expected(self) -> dict[str, Any]:
        return {"width": self.width, "height": self.height}

    def observe(self, world: World) -> Measurement:
        with opened(world.paths.file(self.path)) as image:
            observed = {"width": image.width, "height": image.height}
            return Measurement(observed, compare(self.expected(), observed), {"format": image.format})


@contextmanager
def opened(file: File) -> Iterator["Image"]:
    """The image with only its header read. `Image.open` would turn a very large one away even for that."""
    from PIL.GifImagePlugin import GifImageFile
    from PIL.Image import DecompressionBombError
    from PIL.JpegImagePlugin import JpegImageFile
    from PIL.PngImagePlugin import PngImageFile

    readers: dict[bytes, Callable[[BinaryIO], Image]] = {
        b"\x89PN": PngImageFile,
        b"GIF": GifImageFile,
        b"\xff\xd8\xff": JpegImageFile,
    }
    with file.open() as stream:
        reader = readers.get(stream.read(3))
        if reader is None:
            raise Failed(f"{file.name} is not a PNG, GIF or JPEG")
        stream.seek(0)
        try:
            yield reader(stream)
        except DecompressionBombError as error:
            raise Refused(f"{file.name} has too many pixels to read") from error
        except (OSError, SyntaxError, ValueError, EOFError, IndexError, struct.error) as error:
            raise Failed(f"{file.name} is a corrupt image ({error})") from error
