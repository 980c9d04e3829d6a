import json
import os

import pytest

from sayso.demo import scenes as demo
from sayso.errors import SaysoError


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_demo_tells_each_verdict_in_order_and_keeps_its_pages_when_asked(sayso, tmp_path):
    done = sayso("demo", "--out", "kept/pages")
    assert (done.returncode, done.stderr) == (0, "")
    marks = ["✗ contradicted", "! stale", "✓ verified", "fails-without", "✗ tampered", "all 4 checks", "Try next"]
    assert sorted(marks, key=done.stdout.index) == marks
    assert done.stdout.count("sent back") == 2
    pages = {path.stem: path.read_text(encoding="utf-8") for path in (tmp_path / "kept/pages").iterdir()}
    assert len(pages) == 8 and all(f'href="{name}.html"' in pages["index"] for name in pages.keys() - {"index"})
    assert "| tail -3" in pages["false-claim"] and "sed -i.bak" in pages["stale-pass"]
    assert "The code changed after it was checked" in pages["stale-pass"]
    assert "Rely on nothing below" in pages["forged-receipt"]


def test_the_demo_neither_heeds_nor_touches_what_is_the_users(sayso, home, repo, tmp_path, monkeypatch):
    (home / ".sayso").mkdir()
    (home / ".sayso/config.toml").write_text('privacy = "hashes"\non_flag = "tell"\nmute = ["tests"]\n')
    (home / ".gitconfig").write_text("[commit]\ngpgsign = true\n[gpg]\nprogram = false\n")
    (home / ".config/git").mkdir(parents=True)
    (home / ".config/git/ignore").write_text("*.py\n")
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home / ".config"))
    monkeypatch.setenv("GIT_DIR", str(repo / ".git"))
    monkeypatch.setenv("SAYSO_SIGNING_KEY", "not a key")
    before = files_in(home) | files_in(tmp_path)
    done = sayso("demo", "--json", cwd=repo)
    assert done.returncode == 0, done.stderr
    scenes = [json.loads(line) for line in done.stdout.splitlines()]
    assert [scene["seal"] for scene in scenes] == ["valid"] * 4 + ["tampered"] + ["valid"] * 2
    assert scenes[0]["receipt"]["excerpts"][-1]["line"] == "FAILED (failures=1)"
    assert files_in(home) | files_in(tmp_path) == before
    assert not list(scratch.iterdir())


def test_a_verdict_other_than_the_expected_one_stops_the_demo_and_restores_the_environment():
    environment = dict(os.environ)
    fixed = demo.TURNS[0]._replace(steps=(demo.Replace("cart.py", "- discount", "* (1 - discount / 100)"),))
    with pytest.raises(SaysoError, match="headline is unverified, not contradicted"):
        demo.play([fixed])
    assert os.environ == environment


def test_without_git_the_demo_says_what_to_install(sayso, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    done = sayso("demo")
    assert (done.returncode, done.stdout) == (2, "")
    assert "Install git" in done.stderr
