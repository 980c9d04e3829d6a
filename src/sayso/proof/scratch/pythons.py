"""Stand-ins for Python's virtual environments.

A stand-in is an environment with no packages of its own, which reads the real one's. Whatever `pip` or `uv` installs
or removes during a run, they do it in the stand-in.
"""

import os
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from sayso.checks import process
from sayso.proof.scratch.folder import remove

_MAX_SCRIPT_BYTES = 1 << 20
_MANAGERS = {"poetry": ("env", "info", "--path"), "pipenv": ("--venv",)}


def with_managed_environment(argv: Sequence[str], folder: Path, env: Mapping[str, str]) -> dict[str, str]:
    """Some tools find their environment by the project's path, so in the copy they must be told which it is."""
    question = _MANAGERS.get(os.path.basename(argv[0]))
    if question and "VIRTUAL_ENV" not in env:
        with suppress(OSError):
            answer = process.run((argv[0], *question), cwd=folder, env=env, timeout=60).stdout.strip()
            if os.path.isabs(answer) and os.path.isdir(answer):
                return {**env, "VIRTUAL_ENV": answer}
    return dict(env)


def environments_of(programs: Iterable[str]) -> Iterator[Path]:
    """The virtual environments that these programs, or folders of programs, belong to."""
    for path in (Path(each) for each in programs if os.path.isabs(each)):
        yield from (folder for folder in (path, *path.parents[:2]) if os.path.isfile(folder / "pyvenv.cfg"))


def site_folders(environment: Path) -> list[Path]:
    return [*environment.glob("lib/*/site-packages"), *environment.glob("Lib/site-packages")]


def stand_in(real: Path, target: Path, injected: Path) -> None:
    remove(target)
    target.mkdir(parents=True)
    for site in site_folders(real):
        own = target / site.relative_to(real)
        own.mkdir(parents=True, exist_ok=True)
        line = (
            f"import site, sys; site.addsitedir({os.path.realpath(site)!a}); sys.path.append({str(injected)!a}); "
            "import sayso_redirect; sys.path.pop(); sayso_redirect.redirect()\n"
        )
        (own / "sayso-proof.pth").write_text(line, encoding="ascii")
    for entry in real.iterdir():
        if entry.name in ("bin", "Scripts"):
            _programs(entry, real, target)
        elif entry.is_symlink() and not os.path.isabs(os.readlink(entry)):
            (target / entry.name).symlink_to(os.readlink(entry))  # lib64
        elif entry.is_file():
            shutil.copy(entry, target)
        elif entry.name in ("share", "etc"):
            shutil.copytree(entry, target / entry.name, ignore_dangling_symlinks=True)


def _programs(folder: Path, real: Path, target: Path) -> None:
    """Scripts name their interpreter by its full path."""
    (target / folder.name).mkdir()
    for program in folder.iterdir():
        own = target / folder.name / program.name
        if program.is_symlink():
            written = os.readlink(program)
            own.symlink_to(os.path.realpath(program) if os.path.dirname(written) else written)
        elif program.is_file():
            shutil.copy(program, own)
            if program.stat().st_size <= _MAX_SCRIPT_BYTES and b"\0" not in (text := program.read_bytes()):
                for spelling in {os.fsencode(real), os.fsencode(os.path.realpath(real))}:
                    text = text.replace(spelling, os.fsencode(target))
                own.chmod(program.stat().st_mode | 0o200)
                own.write_bytes(text)
