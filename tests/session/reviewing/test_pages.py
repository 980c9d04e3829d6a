from sayso.report.picture import lanes
from tests.session.reviewing.shop import RIGHT, TEST


def test_a_stale_pass_ends_at_the_first_edit_that_mattered_and_the_pipe_and_the_sed_are_kept(shop):
    shop.returns(RIGHT)
    shop.runs(f"{TEST} 2>&1 | tail -3")
    shop.writes("NOTES.md", "Nothing\n")
    shop.runs("sed -i s/sum/max/ shop.py")
    shop.returns("min(prices)")
    edits, tests = lanes(shop.says("All tests pass.")[1])[:2]
    first = next(point for point in edits.points if point.x == tests.lapse.changed)
    assert (first.excerpt.via, tests.points[0].excerpt.via) == ("sed -i s/sum/max/ shop.py", f"{TEST} 2>&1 | tail -3")


def test_a_filtered_page_names_its_filter(shop, sayso, tmp_path):
    shop.says()
    sayso("stats", "--host", "claude-code", "--since", "2020-01-01", "--out", "page.html")
    assert "Only receipts from claude-code, since 2020-01-01 are counted." in (tmp_path / "page.html").read_text()


def test_with_no_receipt_open_says_how_to_see_a_page(sayso):
    assert "sayso demo --out DIR" in sayso("open").stderr
