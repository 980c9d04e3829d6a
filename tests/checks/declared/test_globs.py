import pytest

from sayso.checks.declared.globs import not_ignored


@pytest.mark.parametrize(
    ("globs", "folder", "ignored", "kept"),
    [
        (["*.md"], ".", "a.md docs/b.md", "a.mdx"),
        (["docs/"], ".", "docs/a/b src/docs/a", "docs docs2/a"),
        (["docs/**"], ".", "docs/a docs/a/b", "src/docs/a"),
        (["/a", "./b/*.py"], ".", "a b/c.py", "x/a b/c/d.py"),
        (["a/**/b"], ".", "a/b a/x/y/b/c", "a/c"),
        (["*.md", "!SPEC.md"], ".", "a.md", "SPEC.md"),
        (["docs\\api", "../server"], "[web]", "[web]/docs/api/a server/a", "docs/api/a"),
        ([""], ".", "", "a"),
    ],
)
def test_globs_read_as_in_gitignore(globs, folder, ignored, kept):
    assert not_ignored([*ignored.split(), *kept.split()], globs, folder) == kept.split()
