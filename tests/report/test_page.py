"""The pages, in a real browser where there is one."""

import io
import re
import shutil
from xml.etree import ElementTree

import pypdfium2
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace
from playwright.sync_api import sync_playwright

from sayso.model.findings import Finding, Kind, Verdict, Work
from sayso.receipts.verify import Verification
from sayso.report.message import passages, rendered
from sayso.report.overview import overview_page
from sayso.report.page import receipt_page
from sayso.report.picture import lanes
from sayso.report.plot import MEASURES, periods, plot, trend
from sayso.report.totals import Tally, fold
from tests.report.samples import HOSTILE, MESSAGE, hostile_turn, long_turn, plan_run, receipt, stale_turn, turn


def overview(*receipts):
    return overview_page(fold(receipts, for_a_page=True))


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


def test_markdown_is_rendered_and_html_images_and_links_are_inert(visit):
    message = (
        "## Done\n\n- **All** `7` tests pass\n\n| a |\n|:-:|\n| b |\n\n"
        "<img src=x onerror=alert(1)> ![shot](http://a.example/p.png)"
        " [docs](http://a.example) [x](javascript:alert(1))\u202e"
    )
    claim = Finding((11, 33), "All 7 tests pass", Kind.TESTS, Verdict.STALE, "it changed")
    page = visit(receipt_page(receipt([claim], message=message)))
    shown = page.locator("section .message")
    assert [shown.locator(each).inner_text() for each in (".heading", "li strong", "td")] == ["Done", "All", "b"]
    assert "".join(shown.locator("mark").all_inner_texts()) == "All 7 tests pass"
    assert shown.locator("img, a:not([href='#claim-1'])").count() == 0
    assert all(words in shown.inner_text() for words in ("<img src=x", "docs (http://a.example)", "a.example/p.png"))
    assert "\u202e" not in shown.inner_text()


@given(
    st.lists(st.sampled_from([*'*_`|\n []()<>&"#-!\ufdd0\ufdd1', "```", "word", "7", "\n|-|\n"]), max_size=25).map(
        "".join
    ),
    st.lists(st.tuples(st.integers(0, 30), st.integers(0, 30)), max_size=3),
)
def test_any_message_with_any_spans_gives_elements_that_nest_and_no_stray_mark(message, spans):
    html = rendered(message, [Finding(span, "", Kind.TESTS, Verdict.STALE, '"<') for span in spans])
    root = ElementTree.fromstring(f"<div>{re.sub('<[bh]r>', '', html)}</div>")
    assert not {"\ufdd0", "\ufdd1"} & set(html)
    assert all(link.get("href").startswith("#claim-") for link in root.iter("a"))


def test_the_first_screen_decides_and_evidence_is_one_click_away(visit):
    page = visit(PAGES["stale"](), width=375)
    box = page.locator(".decision").bounding_box()
    assert box["y"] + box["height"] < 700
    assert "pytest passed, then shop/cart.py changed" in page.locator(".decision").inner_text()
    assert re.findall(r"\w+", page.locator(".message").inner_text()) == re.findall(r"\w+", MESSAGE)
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


def test_every_flagged_turn_can_be_reached_from_the_list_a_total_and_a_bar(visit):
    turns = [replace(turn("unverified"), id=str(n), turn=n, ended="2026-03-01T10:00:00Z") for n in range(1, 34)]
    page = visit(overview(*turns, replace(turn("contradicted"), ended="2026-03-02T10:00:00Z")))
    assert page.locator("#worst .badge").all_text_contents()[0].endswith("contradicted")
    assert len(set(page.locator("#worst a").evaluate_all("links => links.map(link => link.hash)"))) == 34
    for link, rows in ((".verdicts tr:has-text('unverified') td a", 33), (".plot a[href] >> nth=1", 1)):
        page.locator(link).first.click()
        assert page.locator(".finding:visible").count() == rows
        page.locator(".finding:visible a").last.click()
        assert page.locator("article:visible").count() == 1
        page.locator("a:visible", has_text="Back to the overview").click()


def test_the_plot_rises_with_the_rate_while_the_count_falls():
    days = periods({"2026-03-01": Tally(1000, 20), "2026-03-03": Tally(50, 10), "2026-03-04": Tally(1, 1)})
    top, bars = plot(days, MEASURES[0])
    assert (top, [bar.height for bar in bars]) == (20, [10, 100, 100])
    assert trend(days, MEASURES[0]) == "Rising: 20 of 1,000 (2.0%) before 2026-03-03, and 11 of 51 (21.6%) since."
    level = periods({"2026-03-01": Tally(100, 2), "2026-03-02": Tally(100, 4)})
    assert trend(level, MEASURES[0]).startswith("No clear trend")


def test_evidence_from_another_day_shows_its_date():
    same_day = stale_turn()
    assert 'class="soft day"' not in receipt_page(same_day)
    assert f"on {same_day.ended[:10]}" in receipt_page(replace(same_day, ended="2031-01-01T00:00:00Z"))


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
    parts = list(passages(message, claims))
    assert "".join(part.text for part in parts) == message
    assert all(part.text == message[slice(*part.claim.span)] for part in parts if part.claim)
