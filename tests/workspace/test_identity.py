import os
import unicodedata
from pathlib import Path

import pytest

from sayso.workspace.identity import entry, real, with_drive


@pytest.fixture
def base(tmp_path: Path) -> Path:
    (tmp_path / "private/Café/src").mkdir(parents=True)
    (tmp_path / "tmp").symlink_to("private")
    return tmp_path.resolve()


@pytest.mark.parametrize("given", ["tmp/Café/src", "private/Café/src/", "tmp/./Café/src/../src", "tmp/../tmp/Café/src"])
def test_every_way_to_a_folder_gives_one_name(base: Path, given: str) -> None:
    assert real(f"{base}/{given}") == f"{base}/private/Café/src"


def test_a_file_that_is_not_there_yet_is_named_by_its_folder(base: Path) -> None:
    assert real(f"{base}/tmp/New/a.py") == f"{base}/private/New/a.py"


def test_a_link_itself_is_named_without_following_it(base: Path) -> None:
    (base / "private/link").symlink_to("Café")
    assert entry(f"{base}/tmp/link") == f"{base}/private/link"
    assert entry(f"{base}/tmp/link/") == real(f"{base}/tmp/link") == f"{base}/private/Café"


def test_the_home_folder_is_spelt_out(base: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("HOME", f"{base}/tmp")
    assert real("~/Café") == f"{base}/private/Café"


def test_a_name_that_no_file_can_have_stays_as_it_is() -> None:
    assert real("/a\0b") == entry("/a\0b") == "/a\0b"


def test_letter_case_counts_where_the_file_system_tells_it_apart(base: Path) -> None:
    if (base / "PRIVATE").exists():
        pytest.skip("this file system ignores letter case")
    assert real(base / "PRIVATE") == f"{base}/PRIVATE"


@pytest.mark.parametrize("given", ["PRIVATE/CAFÉ/Src", unicodedata.normalize("NFD", "private/Café/src")])
def test_case_and_unicode_form_are_the_disks_where_it_ignores_them(
    base: Path, given: str, monkeypatch: pytest.MonkeyPatch
) -> None:
    def folded(path: str | Path) -> str:
        return unicodedata.normalize("NFC", str(path)).lower()

    there, lexists = {folded(path) for path in base.rglob("*")}, os.path.lexists
    monkeypatch.setattr(os.path, "lexists", lambda path: lexists(path) or folded(path) in there)  # as on macOS
    assert real(base / given) == f"{base}/private/Café/src"


@pytest.mark.parametrize(
    ("given", "meant"),
    [("/c/work/a", "C:/work/a"), ("/d", "D:/"), ("/cygdrive/c/a", "C:/a"), ("/mnt/c/a", "C:/a"), ("/code", "/code")],
)
def test_a_drive_as_a_posix_shell_writes_it(given: str, meant: str) -> None:
    assert with_drive(given) == meant
