"""The pages, in a real browser where there is one."""

import io
import shutil

import pypdfium2
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace
from playwright.sync_api import sync_playwright

from sayso.model.findings import Finding, Kind, Verdict, Work
from sayso.receipts.verify import Verification
from sayso.report.overview import overview_page
from sayso.report.page import passages, receipt_page
from sayso.report.picture import lanes
from sayso.report.totals import fold
from tests.report.samples import HOSTILE, MESSAGE, hostile_turn, long_turn, plan_run, receipt, stale_turn, turn


def overview(*receipts):
    return overview_page(fold(receipts))


PAGES = {
    "stale": lambda: receipt_page(stale_turn()),
    "long": lambda: receipt_page(long_turn()),
    "plan": lambda: receipt_page(plan_run("pass", "fail", "not-run")),
    "bare": lambda: receipt_page(receipt()),
    "hostile": lambda: receipt_page(hostile_turn(), Verification("needs-key", HOSTILE, HOSTILE)),
    "overview": lambda: overview(stale_turn(), long_turn(), hostile_turn(), plan_run("pass")),
    "work": lambda: overview(*(turn("partial", work=work, work_reason=HOSTILE, changed_code=True) for work in Work)),
    "empty overview": overview,
}
# The lowest contrast between any text and what lies behind it, as WCAG defines it.
CONTRAST = """() => {
  const light = colour => colour.match(/[\\d.]+/g).slice(0, 3).map(v => v / 255)
    .map(v => v <= .04045 ? v / 12.92 : ((v + .055) / 1.055) ** 2.4)
    .reduce((sum, v, i) => sum + v * [.2126, .7152, .0722][i], .05);
  const behind = e => (c => c == 'rgba(0, 0, 0, 0)' ? behind(e.parentElement) : c)(getComputedStyle(e).backgroundColor);
  return Math.min(...[...document.querySelectorAll('main *')].map(e => {
    const [a, b] = [light(getComputedStyle(e).color), light(behind(e))];
    return Math.max(a / b, b / a);
  }));
}"""


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        # This fixture outlives the scratch home of any one test, so it has its own.
        yield playwright.chromium.launch(executable_path=chromium, env={"HOME": str(tmp_path_factory.mktemp("home"))})


@pytest.fixture
def visit(browser, tmp_path):
    """Open a page from a file. The test fails if the page asks for anything else, or breaks its own policy."""
    page, file, noise = browser.new_page(), tmp_path / "page.html", []
    page.on("request", lambda request: request.url == file.as_uri() or noise.append(request.url))
    page.on("console", lambda message: noise.append(message.text))
    page.on("dialog", lambda dialog: (noise.append(dialog.message), dialog.dismiss()))

    def open_page(html, width=1000):
        file.write_text(html, encoding="utf-8")
        page.set_viewport_size({"width": width, "height": 700})
        page.goto(file.as_uri())
        return page

    yield open_page
    page.close()
    assert noise == []


@pytest.mark.parametrize("name", PAGES)
def test_a_page_is_inert_and_fits_a_phone_and_reads_in_light_and_dark(visit, name):
    page = visit(PAGES[name](), width=320)
    assert page.locator("script, img, iframe, link, form, [onerror], [style], [src], a:not([href^='#'])").count() == 0
    assert page.evaluate("[...document.links].every(link => document.querySelector(link.hash))")
    page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
    papers = set()
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        papers.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
        assert page.evaluate(CONTRAST) >= 4.5
    assert len(papers) == 2


def test_the_policy_would_stop_a_script_that_got_in(browser):
    page = browser.new_page()
    page.set_content(PAGES["stale"]().replace("<main>", "<main><script>document.title = 'ran'</script>"))
    assert page.title().startswith("! stale")


def test_markup_is_shown_as_written(visit):
    shown = visit(PAGES["hostile"]()).locator("section .message").inner_text()
    assert shown.startswith(HOSTILE[: HOSTILE.index("\x1b")])
    assert "\u202e" not in shown


def test_the_first_screen_decides_and_evidence_is_one_click_away(visit):
    page = visit(PAGES["stale"](), width=375)
    box = page.locator(".decision").bounding_box()
    assert box["y"] + box["height"] < 700
    assert "pytest passed, then shop/cart.py changed" in page.locator(".decision").inner_text()
    assert page.locator(".message").inner_text() == MESSAGE
    page.locator(".message a", has_text="All 7 tests pass").click()
    assert "7 passed in 0.19s" in page.locator(":target").inner_text()


def test_a_stale_pass_stands_out_among_2000_calls_on_a_phone(visit):
    page = visit(PAGES["long"](), width=320)
    assert page.locator(".lane svg svg").count() == 200
    assert page.locator(".held").bounding_box()["width"] > 20
    assert page.locator(".lapse").bounding_box()["width"] > 20
    assert page.locator(".lane text", has_text="stale").is_visible()


def test_print_is_on_white_and_holds_what_the_screen_folds_away(visit):
    page = visit(PAGES["stale"]())
    page.emulate_media(media="print", color_scheme="dark")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(255, 255, 255)"
    text = "".join(sheet.get_textpage().get_text_bounded() for sheet in pypdfium2.PdfDocument(io.BytesIO(page.pdf())))
    assert "there is nothing to test" in text


def test_the_overview_links_to_its_worst_turns(visit):
    page = visit(overview(turn("unverified"), stale_turn()))
    page.locator("#worst a").first.click()
    assert "7 passed in 0.19s" in page.locator(":target").inner_text()


def test_another_commands_pass_is_not_drawn_as_a_rerun():
    edits, tests, lint, _ = lanes(stale_turn())
    assert (tests.label, lint.label, lint.lapse) == ("pytest -q | tail -3", "ruff check .", None)
    assert (tests.lapse.passed, tests.lapse.changed) == (tests.points[0].x, edits.points[-1].x)


def test_the_picture_calls_nothing_stale_by_itself():
    assert not any(lane.lapse for lane in lanes(replace(stale_turn(), claims=())))


@given(st.lists(st.tuples(st.integers(-3, 25), st.integers(-3, 25), st.sampled_from(Verdict)), max_size=6))
def test_any_spans_leave_the_message_whole(spans):
    claims = [Finding((start, end), "", Kind.TESTS, verdict, "") for start, end, verdict in spans]
    message = "𝒜ll tests <pass> now."
    parts = list(passages(receipt(claims, message=message)))
    assert "".join(part.text for part in parts) == message
    assert all(part.text == message[slice(*part.claim.span)] for part in parts if part.claim)
