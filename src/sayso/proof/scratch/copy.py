"""The copy in which every run happens. It is made once, and turned from one variant into the next."""

import os
import re
import shutil
from collections.abc import Collection, Mapping, Sequence
from importlib.resources import files
from pathlib import Path

from sayso.errors import SaysoError
from sayso.proof.scratch import pythons
from sayso.proof.scratch.copying import Copier
from sayso.proof.scratch.folder import remove
from sayso.proof.scratch.history import lend_history
from sayso.proof.trees.files import EXECUTABLE, Content, Variant, content_of
from sayso.workspace.git import Repository, Stamp, split, stamp
from sayso.workspace.snapshots import SYMLINK

# The project's own `sitecustomize`, or its system's, still runs.
_SITECUSTOMIZE = """\
import os, sys
if sys.version_info >= (3, 7):
    import sayso_redirect
    sayso_redirect.redirect()
sys.path[:] = [each for each in sys.path if each != os.path.dirname(__file__)]
own = sys.modules.pop("sitecustomize")
try:
    import sitecustomize
except ImportError:
    sys.modules["sitecustomize"] = own
"""


class ScratchCopy:
    def __init__(
        self, repository: Repository, scratch: Path, paths: Collection[str], now: Variant, programs: Sequence[str]
    ) -> None:
        """`paths` are the working tree's files, and `now` the changed ones. `programs` may lie in environments."""
        self.project, self.scratch, self._now = repository.root, scratch, now
        self.root, self.injected = scratch / "copy" / (self.project.name or "root"), scratch / "injected"
        self.reports = scratch / "reports"
        for folder in (self.root.parent, self.injected, self.reports):
            folder.mkdir()
        ignored = split(repository.run("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"))
        self._originals = {path: stamp(f"{self.project}/{path}") for path in paths}
        self._copier = Copier(self.project, self.root, ignored)
        self._copier.copy()
        self.left_out = self._copier.left_out
        self.environments = dict(self._copier.environments)
        self._stand_in(programs)
        self._repository = lend_history(repository, self.root)
        # A submodule, or a link to packages, is one entry of the tree and a whole folder here.
        plain = (path for path in paths if not os.path.isdir(f"{self.root}/{path}"))
        self._stamps = {path: stamp(f"{self.root}/{path}") for path in plain}
        self._untracked = set(self._others())
        self._variant: Variant = {}

    def _stand_in(self, programs: Sequence[str]) -> None:
        made = {os.path.realpath(real): target for real, target in self.environments.items()}
        for real in pythons.environments_of(programs):
            target = made.setdefault(os.path.realpath(real), self.scratch / "environments" / str(len(made)) / real.name)
            self.environments.setdefault(real, target)
        for target, real in {target: real for real, target in reversed(self.environments.items())}.items():
            pythons.stand_in(real, target, self.injected)
        for name in ("sayso_redirect.py", "preload.cjs"):
            (self.injected / name).write_bytes(files("sayso.proof.injected").joinpath(name).read_bytes())
        (self.injected / "sitecustomize.py").write_text(_SITECUSTOMIZE)
        sites = [site for real in made for site in pythons.site_folders(Path(real))]
        places = [str(each) for each in (self.reports, self.project, self.root, *sites)]
        (self.injected / "places").write_bytes(b"\0".join(map(os.fsencode, places)))

    def installed(self) -> list[Stamp]:
        """What changes when a package is installed or removed."""
        sites = [site for real in self.environments for site in pythons.site_folders(real)]
        folders = sorted({*map(str, sites), *self._copier.packages})
        return [stamp(Path(folder, name)) for folder in folders for name in ("", ".package-lock.json", ".modules.yaml")]

    def moved(self, text: str) -> str:
        """An argument or a variable, with the project and its environments replaced by their copies."""
        places = {str(real): str(target) for real, target in self.environments.items()}
        places |= dict.fromkeys((str(self.project), *self._other_names()), str(self.root))
        pattern = "|".join(map(re.escape, sorted(places, key=len, reverse=True)))
        return re.sub(rf"(?<![\w./-])(?:{pattern})(?![\w.+@~-])", lambda found: places[found[0]], text)

    def _other_names(self) -> list[str]:
        """The shell may have come to the project through a link."""
        here = Path(os.environ.get("PWD", ""))
        return [str(each) for each in (here, *here.parents) if each.is_absolute() and each.resolve() == self.project]

    def turn_into(self, variant: Variant) -> None:
        """Also undoes what the last run did to the files, except to those that git ignores."""
        for path in self._others():
            if path not in self._untracked and path not in self._stamps:
                remove(self.root / path)
        shutil.rmtree(self.reports)
        self.reports.mkdir()
        touched = {path for path, seen in self._stamps.items() if stamp(f"{self.root}/{path}") != seen}
        differing = {
            path
            for path in (*variant, *self._variant)
            if (path in variant, variant.get(path)) != (path in self._variant, self._variant.get(path))
        }
        wanted, due = {**self._now, **variant}, sorted(touched | differing)
        for path in due:
            self._clear(path)
        for path in due:
            self._write(path, wanted)
        self._stamps |= {path: stamp(f"{self.root}/{path}") for path in due}
        self._variant = variant

    def _others(self) -> list[str]:
        return split(self._repository.run("ls-files", "-z", "--others", "--exclude-standard"))

    def _clear(self, path: str) -> None:
        file = self.root / path
        if file.parent.resolve() != file.parent:
            return  # a folder above it is a link in this variant, so there is no such file
        remove(file)
        remove(file.parent / "__pycache__")
        # To Python an empty folder is still a package.
        while (file := file.parent) != self.root and file.is_dir() and not any(file.iterdir()):
            file.rmdir()

    def _write(self, path: str, wanted: Mapping[str, Content | None]) -> None:
        file, original = self.root / path, self.project / path
        if path in wanted:
            content = wanted[path]
        elif stamp(original) != self._originals.get(path):
            raise SaysoError(f"{path} changed while the proof ran. Run it again.")
        else:
            content = content_of(original)
        if content is None:
            return
        if file.parent.resolve() != file.parent:
            raise SaysoError(f"{path} lies under a link in one tree and not in the other, so they cannot be mixed.")
        file.parent.mkdir(parents=True, exist_ok=True)
        remove(file)
        if content.mode == SYMLINK:
            file.symlink_to(self._copier.aimed(str(original), os.fsdecode(content.data)))
        else:
            file.write_bytes(content.data)
            file.chmod(0o755 if content.mode == EXECUTABLE else 0o644)
