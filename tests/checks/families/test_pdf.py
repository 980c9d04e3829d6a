from pathlib import Path

import pikepdf
import pytest
import reportlab
from PIL import Image
from reportlab.pdfgen.canvas import Canvas

A4 = {"width": 595.28, "height": 841.89}


@pytest.fixture(autouse=True)
def report(root):
    canvas = Canvas(str(root / "r.pdf"))
    for lines in (["Quarterly report", "for the well-", "known north"], ["Appendix"]):
        for index, line in enumerate(lines):
            canvas.drawString(72, 700 - 14 * index, line)
        canvas.showPage()
    canvas.save()
    with pikepdf.open(root / "r.pdf", allow_overwriting_input=True) as document:
        yield document


@pytest.mark.parametrize(
    ("type", "parameters", "state"),
    [
        ("pdf_pages", {"equals": 2}, "pass"),
        ("pdf_pages", {"equals": 1}, "fail"),
        ("pdf_page_size", A4, "pass"),
        ("pdf_page_size", {"width": 595, "height": 842}, "fail"),
        ("pdf_text_contains", {"contains": "report for the well-known north"}, "pass"),
        ("pdf_text_contains", {"contains": "quarterly"}, "fail"),
        ("pdf_text_contains", {"contains": "Appendix", "page": 2}, "pass"),
        ("pdf_text_contains", {"contains": "Appendix", "page": 1}, "fail"),
        ("pdf_text_contains", {"contains": "Appendix", "page": 3}, "fail"),
    ],
)
def test_a_pdf_with_compressed_object_streams(check, root, report, type, parameters, state):
    report.save(object_stream_mode=pikepdf.ObjectStreamMode.generate)
    assert b"/ObjStm" in (root / "r.pdf").read_bytes()
    assert check(type, path="r.pdf", **parameters).state == state


def test_the_media_box_is_read_when_inherited_cropped_and_turned(check, report):
    page = report.pages[0].obj
    page.Parent.MediaBox = page.MediaBox
    del page.MediaBox
    page.CropBox, page.Rotate = [0, 0, 100, 100], 90
    report.save()
    assert check("pdf_page_size", path="r.pdf", **A4).state == "pass"


def test_typeset_text_and_form_fields_are_found_as_typed(check, root):
    canvas = Canvas(str(root / "f.pdf"))
    canvas.drawString(72, 700, "The customer’s “net” total, 2025–2026, in m²")
    canvas.acroForm.textfield(name="payee", value="Ann Köhler", x=72, y=600)
    canvas.acroForm.textfield(name="token", value="Unseen", x=72, y=500, annotationFlags="hidden")
    canvas.showPage()
    canvas.save()
    wanted = ['customer\'s "net" total, 2025-2026', "customer’s", "Ann Köhler", "Unseen", "in m2"]
    states = [check("pdf_text_contains", path="f.pdf", contains=text).state for text in wanted]
    assert states == ["pass", "pass", "pass", "fail", "fail"]


def test_a_scan_is_unreadable_and_not_absent(check, root):
    Image.new("RGB", (50, 50)).save(root / "scan.pdf")
    assert check("pdf_text_contains", path="scan.pdf", contains="Total").state == "not-run"


def test_a_cid_font_with_no_unicode_map_is_unreadable(check, report):
    name, table = pikepdf.Name, pikepdf.Dictionary
    glyphs = report.make_stream((Path(reportlab.__file__).parent / "fonts/Vera.ttf").read_bytes())
    cid = table(
        Subtype=name.CIDFontType2,
        BaseFont=name.Vera,
        CIDSystemInfo=table(Registry="Adobe", Ordering="Identity", Supplement=0),
        FontDescriptor=table(FontName=name.Vera, Flags=4, FontFile2=glyphs),
    )
    page = report.pages[1].obj
    page.Resources = table(Font=table(F=table(Subtype=name.Type0, Encoding=name("/Identity-H"), DescendantFonts=[cid])))
    page.Contents = report.make_stream(b"BT /F 12 Tf 72 700 Td <0037005200570044004f> Tj ET")
    report.save()
    assert "font" in check("pdf_text_contains", path="r.pdf", contains="Total").reason


def test_a_locked_pdf_is_not_run_and_a_corrupt_one_fails(run, root, report):
    report.save(root / "locked.pdf", encryption=pikepdf.Encryption(user="u", owner="o"))
    (root / "cut.pdf").write_bytes((root / "r.pdf").read_bytes()[:-40])
    (root / "junk.pdf").write_bytes(b"%PDF-1.4 junk %%EOF")
    checks = [{"type": "pdf_pages", "path": f"{name}.pdf", "equals": 2} for name in ("locked", "cut", "junk", "r")]
    assert [each.state for each in run(*checks)] == ["not-run", "fail", "fail", "pass"]
