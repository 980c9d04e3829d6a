import difflib

from hypothesis import given
from hypothesis import strategies as st

from sayso.hosts.patch import read_diff, read_patch
from sayso.model.events import Edit

PATCH = """apply_patch <<'EOF'
*** Begin Patch
*** Add File: new.py
+x = 1
+*** Delete File: only text
*** Update File: src/a.py
@@ def f():
 keep

-old
+new
@@
+added
*** End of File
*** Delete File: /abs/gone.py
*** Update File: b.py
*** Move to: c.py
@@
-b
+c
*** End Patch
EOF"""


def test_a_patch_gives_one_edit_for_each_hunk():
    assert read_patch(PATCH, "/p") == (
        Edit("/p/new.py", "create", new="x = 1\n*** Delete File: only text\n"),
        Edit("/p/src/a.py", "modify", "keep\n\nold\n", "keep\n\nnew\n"),
        Edit("/p/src/a.py", "modify", "", "added\n"),
        Edit("/abs/gone.py", "delete"),
        Edit("/p/b.py", "delete"),
        Edit("/p/c.py", "create"),
        Edit("/p/c.py", "modify", "b\n", "c\n"),
    )


def test_line_endings_make_no_difference():
    assert read_patch(PATCH.replace("\n", "\r\n")) == read_patch(PATCH)


def test_a_diff_names_created_and_deleted_files():
    diff = "--- /dev/null\n+++ b/n\n@@ -0,0 +1 @@\n+x\n"
    diff += "diff --git a/g b/g\n--- a/g\t2026\n+++ /dev/null\n@@ -1 +0,0 @@\n-y\n"
    assert read_diff(diff) == (Edit("n", "create", new="x\n"), Edit("g", "delete", "y\n"))


LINES = st.lists(st.sampled_from(["a\n", "\n", "-- sql\n", "++ b\n", "@@ -1 +1 @@\n", "\f\n"]), max_size=8)


@given(LINES, LINES)
def test_a_diff_with_full_context_gives_back_both_files(old, new):
    diff = "".join(difflib.unified_diff(old, new, "a/f", "b/f", n=99))
    assert read_diff(diff) == (() if old == new else (Edit("f", "modify", "".join(old), "".join(new)),))
