from pathlib import Path

from docs.reference import commands


def test_the_reference_is_the_commands_own_help():
    assert Path(commands.__file__).with_suffix(".md").read_text(encoding="utf-8") == commands.page(), "run: make docs"
