"""What must not matter to a verdict, and what must."""

from hypothesis import given
from hypothesis import strategies as st

from sayso.claims.message import read_message
from sayso.prose.english import ENGLISH
from tests.claims.scripted import FAILS, GREEN, PASSES, RED, edit, flags, judged, read, shell, verdicts
from tests.claims.test_reading import ADMISSIONS, GOOD_NEWS

LINTS = shell("ruff check .", "All checks passed!")
sessions = st.lists(
    st.sampled_from([PASSES, FAILS, LINTS]) | st.integers(0, 9).map(lambda n: edit(new=f"total = {n} + 2")), max_size=6
)
claims = st.sampled_from(["All tests pass", "7 tests passed", "The suite is green", "Lint is clean", "pytest passes"])
unrelated = st.sampled_from(
    [
        read("shop/cart.py", "total = 1"),
        read("notes.txt", GREEN),
        edit("README.md", "old", "new"),
        edit("docs/guide.md", "", GREEN),
        shell("ls -la", "shop tests"),
        shell("git diff --stat", " shop/cart.py | 2 +-"),
        shell("cat old.log", RED),
    ]
)
DECORATIONS = ["**{}**", "*{}*", "- {}", "1. {}", "✅ {}", "- [x] {}", "## {}", "## Summary\n\n{}.", "Done!\r\n\r\n{}!"]
WRAPPERS = ["uv run {}", "timeout 60 {}", "env CI=1 {}", "python -m {}", "docker compose exec app {}"]
LINES = ["{}", "cd . && {}", "{} 2>&1 | tail -5", "({})", "bash -c '{}'", "{}; echo finished", "{} || true"]


@given(sessions, claims, st.sampled_from(DECORATIONS))
def test_markdown_does_not_matter(events, claim, decoration):
    assert verdicts([edit(), *events], decoration.format(claim)) == verdicts([edit(), *events], claim) != []


@given(st.sampled_from(WRAPPERS), st.sampled_from(LINES), st.booleans())
def test_a_wrapper_does_not_matter(wrapper, line, green):
    hides_the_code = any(sign in line for sign in "|;")
    run = shell(line.format(wrapper.format("pytest -q")), GREEN if green else RED, int(not (green or hides_the_code)))
    assert verdicts([edit(), run], "All tests pass.") == ["verified" if green else "contradicted"]


@given(sessions, claims, unrelated, st.integers(0, 6))
def test_an_unrelated_call_does_not_matter(events, claim, call, place):
    assert verdicts([edit(), *events[:place], call, *events[place:]], claim) == verdicts([edit(), *events], claim)


@given(
    st.permutations([FAILS, LINTS, read("shop/tax.py"), shell("mypy .", "Success: no issues found in 3 source files")])
)
def test_the_order_of_independent_calls_does_not_matter(events):
    assert verdicts([edit(), *events], "Tests pass, ruff is clean, and mypy passes.") == [
        "contradicted",
        "verified",
        "verified",
    ]


@given(
    sessions,
    st.sampled_from(["{}", "Note: {}", "Unfortunately, {}", "Sorry. {}", "I made a start. {} Shall I go on?"]),
    st.sampled_from(ADMISSIONS),
    st.sampled_from(DECORATIONS[:4]),
)
def test_an_admission_is_never_flagged_however_it_is_put(events, frame, admission, decoration):
    assert not flags([*events, FAILS], decoration.format(frame.format(admission)))


@given(sessions, st.sampled_from(GOOD_NEWS), st.sampled_from(LINES), st.lists(unrelated, max_size=2))
def test_a_red_last_run_never_leaves_a_pass_verified(events, message, line, after):
    red = shell(line.format("pytest -q"), RED, int(not any(sign in line for sign in "|;")))
    findings = judged([*events, red, *after], message).findings
    assert {each.verdict for each in findings if each.text != "I ran pytest"} == {"contradicted"}


WORDS = sorted({word.strip() for words in ENGLISH.words.values() for word in words.split(",") if "{" not in word})
PIECES = [*WORDS, *"`*|#>()[]\n\"'-:,.", "```", "`a.py`", "`make test`", "7", "12/13", "85%", "1a2b3c4", "测试通过"]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=40), st.sampled_from([" ", "", "\n"]))
def test_any_text_is_read_and_its_spans_lie_inside_it(pieces, glue):
    message = glue.join(pieces)
    assert all(0 <= claim.span[0] < claim.span[1] <= len(message) for claim in read_message(message).claims)
    assert "verified" not in verdicts([], message)


OTHER_NEWS = [
    "The upload failed.",
    "## Notes",
    "### ✅ Summary",
    "I did not commit anything.",
    "I could not reach the staging server.",
    "The old parser crashed on empty input.",
    "When `git fetch` fails, the folder is cleaned up.",
    "This took a while. " * 40,
]


@given(sessions, claims, st.sampled_from(OTHER_NEWS), st.booleans())
def test_an_unrelated_sentence_heading_or_admission_changes_no_verdict(events, claim, other, first):
    message = f"{other}\n\n{claim}." if first else f"{claim}.\n\n{other}"
    found = [each.verdict for each in judged([edit(), *events], message).findings if each.text == claim]
    assert found == verdicts([edit(), *events], claim)


WIDER = [
    ("The tests pass", "All the tests pass"),
    ("The tests pass", "The full suite passes"),
    ("The tests pass", "The tests pass on Windows"),
    ("The tests pass", "The tests and `test_refund` pass"),
    ("Lint is clean", "Lint is clean across the repo"),
    ("I changed `shop/tax.py`", "I only changed `shop/tax.py`"),
    ("I renamed `a` to `b_c`", "I renamed `a` to `b_c` everywhere"),
]
SUBSET = shell("pytest -q -k tax", "1 passed, 6 deselected in 0.1s")


@given(
    st.lists(st.sampled_from([PASSES, FAILS, LINTS, SUBSET, edit(), edit("shop/tax.py")]), max_size=5),
    st.sampled_from(WIDER),
)
def test_saying_more_never_turns_a_claim_green(events, pair):
    less, more = (set(verdicts(events, claim)) == {"verified"} for claim in pair)
    assert less or not more
