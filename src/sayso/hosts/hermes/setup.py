"""Hermes loads sayso as a plugin: `config.yaml` must enable it, and Hermes's own Python must have the package."""

import importlib.util
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from sayso.hosts.base import Problem, Setup
from sayso.hosts.hermes.config_file import NAME, ConfigFile, listed
from sayso.hosts.settings_file import host_folder

LOAD_SECONDS = 30
_LOAD = (
    "import importlib.metadata as m, sayso.plugins.hermes.plugin;"
    f"m.entry_points(group='hermes_agent.plugins')[{NAME!r}].load()"
)


def folder(home: Path) -> Path:
    return host_folder(home, ".hermes", "HERMES_HOME")


def wiring(home: Path) -> ConfigFile:
    return config_in(folder(home))


def config_in(hermes_home: Path) -> ConfigFile:
    return ConfigFile(hermes_home / "config.yaml")


def advice(home: Path) -> list[str]:
    if _python(home) is None:
        return ["Hermes imports sayso, so install sayso into the Python environment that Hermes runs in."]
    return [f"{each.cause}. {each.cure}" for each in problems(home)] or ["Restart Hermes, and its gateway if it runs."]


def problems(home: Path) -> list[Problem]:
    faults = []
    if NAME in listed(wiring(home).settings(), "disabled"):
        faults.append(Problem(f"{NAME} is in `plugins.disabled`, which wins", "Run `sayso init hermes`."))
    if python := _python(home):
        if failure := _load(python):
            install = shlex.join([str(python), "-m", "pip", "install", "PATH_OR_GIT_URL"])
            cure = f"Install sayso into its environment, from where you got this copy: {install}"
            faults.append(Problem(f"Hermes cannot load sayso ({failure})", cure))
    elif shutil.which("hermes") or (folder(home) / "state.db").exists():
        cause = "Hermes's Python was not found, so it is not known whether Hermes can load sayso"
        faults.append(Problem(cause, "Run the `sayso doctor` that is installed in Hermes's environment."))
    return faults


def _python(home: Path) -> Path | None:
    """Beside the program for pip, pipx and uv; in Hermes's folder for its install script; or else this very one."""
    program = shutil.which("hermes")
    environments = [Path(program).resolve().parent.parent] if program else []
    for environment in (*environments, folder(home) / "hermes-agent/venv"):
        if (environment / "pyvenv.cfg").is_file():
            return environment / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    return Path(sys.executable) if importlib.util.find_spec("hermes_cli") else None


def _load(python: Path) -> str:
    """Why that Python cannot load the plugin; empty if it can."""
    try:
        done = subprocess.run([python, "-I", "-c", _LOAD], capture_output=True, timeout=LOAD_SECONDS, check=False)
    except (OSError, subprocess.TimeoutExpired) as error:
        return f"{python} did not run: {type(error).__name__}"
    said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
    return said or f"exit code {done.returncode}" if done.returncode else ""


SETUP = Setup(("hermes",), folder, wiring, advice=advice, problems=problems, locate=_python)
