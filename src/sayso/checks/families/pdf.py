"""PDF documents, read with PDFium. Text that cannot be read is never reported as absent."""

import ctypes
import threading
import unicodedata
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Annotated, Any

from msgspec import UNSET, Meta, UnsetType

from sayso.checks.families.base import Check, Count, Measurement, compare, text_absent
from sayso.checks.fences import Failed, Refused
from sayso.checks.fences.paths import File
from sayso.checks.fences.world import World

_PDFIUM = threading.Lock()  # PDFium is not thread-safe, and a host may call tools from several threads
_LINE_END_HYPHEN = "\ufffe"
# What typesetting makes of what was typed.
_AS_TYPED = str.maketrans(
    dict.fromkeys("‘’‚‛′ʼ", "'")
    | dict.fromkeys("“”„‟″", '"')
    | dict.fromkeys("‐‑‒–—−", "-")
    | dict.fromkeys("\u200b\u2060\ufeff", "")
    | {"\xad": _LINE_END_HYPHEN}
    | {letters: unicodedata.normalize("NFKC", letters) for letters in "ﬀﬁﬂﬃﬄﬅﬆ…"}
)


class PdfPages(Check, frozen=True, tag="pdf_pages"):
    """The document has `equals` pages."""

    path: str
    equals: Count

    def expected(self) -> dict[str, Any]:
        return {"pages": self.equals}

    def observe(self, world: World) -> Measurement:
        with opened(world.paths.file(self.path)) as document:
            observed = {"pages": len(document)}
        return Measurement(observed, compare(self.expected(), observed), {"method": "page tree, read by PDFium"})


class PdfPageSize(Check, frozen=True, tag="pdf_page_size"):
    """The first page's MediaBox has this size in points, to two decimals."""

    path: str
    width: float
    height: float

    def expected(self) -> dict[str, Any]:
        return {"width": round(self.width, 2), "height": round(self.height, 2)}

    def observe(self, world: World) -> Measurement:
        with opened(world.paths.file(self.path)) as document:
            observed = first_page_size(document)
        return Measurement(observed, compare(self.expected(), observed))


class PdfTextContains(Check, frozen=True, tag="pdf_text_contains"):
    """The text or a form field of the document, or of one `page`, holds `contains`, however it is typeset."""

    path: str
    contains: str
    page: Annotated[int, Meta(ge=1)] | UnsetType = UNSET

    def expected(self) -> dict[str, Any]:
        return {"contains": self.contains} if _as_typed(self.contains) else {}

    def observe(self, world: World) -> Measurement:
        wanted, texts = _as_typed(self.contains).replace(_LINE_END_HYPHEN, "-"), []
        with opened(world.paths.file(self.path)) as document:
            if self.page is not UNSET and self.page > len(document):
                raise Failed(f"{self.path} has no page {self.page}; it ends at page {len(document)}")
            document.init_forms()
            numbers = range(1, len(document) + 1) if self.page is UNSET else range(self.page, self.page + 1)
            for number in numbers:
                text = _as_typed(page_text(document, number))
                # A hyphen at the end of a line may be part of the word or only of the layout.
                texts.append(text.replace(_LINE_END_HYPHEN, "-"))
                readings = (
                    texts[-1],
                    text.replace(_LINE_END_HYPHEN, ""),
                    *map(_as_typed, _filled_in(document, number)),
                )
                if any(wanted in reading for reading in readings):
                    return Measurement({"page": number}, [])
            where = "the document's text" if self.page is UNSET else f"the text of page {self.page}"
            mismatches = text_absent(" ".join(texts), wanted, where)
            for number in numbers if mismatches else ():
                if cause := _unreadable(document, number):
                    raise Refused(f"the text was not found, but page {number} is unreadable: {cause}")
        return Measurement({"pages_read": len(numbers), "characters": sum(map(len, texts))}, mismatches)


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


def _as_typed(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).translate(_AS_TYPED).split())


def _filled_in(document: Any, number: int) -> list[str]:
    """The values of the page's form fields that show text. They are no part of the page's own."""
    from pypdfium2 import raw

    form, values = document.formenv, list[str]()
    if not form:
        return values
    with_text = (raw.FPDF_FORMFIELD_TEXTFIELD, raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX)
    with closing(document[number - 1]) as page:
        for index in range(raw.FPDFPage_GetAnnotCount(page)):
            field = raw.FPDFPage_GetAnnot(page, index)
            is_hidden = raw.FPDFAnnot_GetFlags(field) & raw.FPDF_ANNOT_FLAG_HIDDEN
            if raw.FPDFAnnot_GetFormFieldType(form, field) in with_text and not is_hidden:
                size = raw.FPDFAnnot_GetFormFieldValue(form, field, None, 0)
                buffer = (ctypes.c_ushort * (size // 2))()
                raw.FPDFAnnot_GetFormFieldValue(form, field, buffer, size)
                values.append(bytes(buffer).decode("utf-16-le", errors="replace").rstrip("\0"))
            raw.FPDFPage_CloseAnnot(field)
    return values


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
