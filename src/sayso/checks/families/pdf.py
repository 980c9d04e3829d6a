"""PDF documents, read with PDFium. Text that cannot be read is never reported as absent."""

import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Annotated, Any

from msgspec import UNSET, Meta, UnsetType

from sayso.checks.families.base import Check, Count, Observation, compare, text_absent
from sayso.checks.fences import Failed, Refused
from sayso.checks.fences.paths import File
from sayso.checks.fences.world import World

_PDFIUM = threading.Lock()  # PDFium is not thread-safe, and a host may call tools from several threads
_LINE_END_HYPHEN = "\ufffe"


class PdfPages(Check, frozen=True, tag="pdf_pages"):
    """The document has `equals` pages."""

    path: str
    equals: Count

    def expected(self) -> dict[str, Any]:
        return {"pages": self.equals}

    def observe(self, world: World) -> Observation:
        with opened(world.paths.file(self.path)) as document:
            observed = {"pages": len(document)}
        return Observation(observed, compare(self.expected(), observed), {"method": "page tree, read by PDFium"})


class PdfPageSize(Check, frozen=True, tag="pdf_page_size"):
    """The first page's MediaBox has this size in points, to two decimals."""

    path: str
    width: float
    height: float

    def expected(self) -> dict[str, Any]:
        return {"width": round(self.width, 2), "height": round(self.height, 2)}

    def observe(self, world: World) -> Observation:
        with opened(world.paths.file(self.path)) as document:
            observed = first_page_size(document)
        return Observation(observed, compare(self.expected(), observed))


class PdfTextContains(Check, frozen=True, tag="pdf_text_contains"):
    """The text of the document, or of one `page`, holds `contains`. A line break counts as a space."""

    path: str
    contains: str
    page: Annotated[int, Meta(ge=1)] | UnsetType = UNSET

    def expected(self) -> dict[str, Any]:
        return {"contains": self.contains} if self.contains.strip() else {}

    def observe(self, world: World) -> Observation:
        wanted, texts = " ".join(self.contains.split()), []
        with opened(world.paths.file(self.path)) as document:
            if self.page is not UNSET and self.page > len(document):
                raise Failed(f"{self.path} has no page {self.page}; it ends at page {len(document)}")
            numbers = range(1, len(document) + 1) if self.page is UNSET else range(self.page, self.page + 1)
            for number in numbers:
                text = " ".join(page_text(document, number).split())
                # A hyphen at the end of a line may be part of the word or only of the layout.
                texts.append(text.replace(_LINE_END_HYPHEN, "-"))
                if wanted in texts[-1] or wanted in text.replace(_LINE_END_HYPHEN, ""):
                    return Observation({"page": number}, [])
            where = "the document's text" if self.page is UNSET else f"the text of page {self.page}"
            mismatches = text_absent(" ".join(texts), wanted, where)
            for number in numbers if mismatches else ():
                if cause := _unreadable(document, number):
                    raise Refused(f"the text was not found, but page {number} is unreadable: {cause}")
        return Observation({"pages_read": len(numbers), "characters": sum(map(len, texts))}, mismatches)


@contextmanager
def opened(file: File) -> Iterator[Any]:
    import pypdfium2

    data = file.read()
    if b"%PDF-" not in data[:1024]:
        raise Failed(f"{file.name} is not a PDF")
    if b"%%EOF" not in data.rstrip(b"\0 \r\n")[-2048:]:  # PDFium would mend it, and show what is left
        raise Failed(f"{file.name} is cut short: the PDF has no end marker")
    with _PDFIUM:
        try:
            with closing(pypdfium2.PdfDocument(data)) as document:
                yield document
        except pypdfium2.PdfiumError as error:
            if "password" in str(error).lower():
                raise Refused(f"{file.name} is unreadable without its password") from error
            raise Failed(f"{file.name} is a corrupt PDF ({error})") from error


def first_page_size(document: Any) -> dict[str, float]:
    with closing(document[0]) as page:
        # `get_mediabox` misses a box that the page inherits. The bounding box does not, but is cut to the crop box.
        page.set_cropbox(-1e7, -1e7, 1e7, 1e7)
        left, bottom, right, top = page.get_bbox()
    return {"width": round(right - left, 2), "height": round(top - bottom, 2)}


def page_text(document: Any, number: int) -> str:
    with closing(document[number - 1]) as page, closing(page.get_textpage()) as text:
        return str(text.get_text_range())


def _unreadable(document: Any, number: int) -> str:
    from pypdfium2 import raw

    with closing(document[number - 1]) as page, closing(page.get_textpage()) as text:
        if not text.get_text_range().strip():
            pictured = any(True for _ in page.get_objects(filter=[raw.FPDF_PAGEOBJ_IMAGE]))
            return "it is a picture with no text, such as a scan" if pictured else ""
        characters = text.count_chars()
        unmapped = sum(raw.FPDFText_HasUnicodeMapError(text, index) == 1 for index in range(characters))
        # One or two are bullets and icons from a symbol font.
        return "a font on it does not say which letters it draws" if unmapped > min(characters // 2, 8) else ""
