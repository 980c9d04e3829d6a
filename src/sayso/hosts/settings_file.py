"""A host's file that sayso has a place in: backed up, written all at once, and restored byte for byte."""

import json
import os
import re
import shutil
import tempfile
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

from sayso.errors import SaysoError
from sayso.hosts.base import Installed, Rewiring
from sayso.hosts.jsonc import JsonText, without_comments

SIZE_LIMIT = 2**20
_EMPTY = "{\n}\n"


def host_folder(home: Path, default: str, variable: str) -> Path:
    """A host's own folder, which an environment variable may have moved."""
    return Path(os.environ.get(variable) or home / default).expanduser().absolute()


@dataclass(frozen=True)
class SettingsFile(ABC):
    """A format says how sayso goes into a text and comes out of it. The text of a file that is absent is None."""

    path: Path
    size_limit: ClassVar[int] = SIZE_LIMIT
    backup_suffix: ClassVar[str] = ".sayso-backup"

    @abstractmethod
    def installed(self) -> Installed: ...

    @abstractmethod
    def _with(self, text: str | None) -> str: ...

    @abstractmethod
    def _without(self, text: str | None) -> str: ...

    @abstractmethod
    def _diff(self, old: str | None, new: str | None) -> str:
        """Of sayso's own entries, since the user's may hold secrets."""

    @property
    def backup(self) -> Path:
        return self.path.with_name(self.path.name + self.backup_suffix)

    def add(self, *, dry_run: bool = False) -> Rewiring:
        old = self._text()
        new = self._with(old)
        if new == old:
            return Rewiring("unchanged", str(self.path))
        # The backup is of the file without sayso, so an upgrade keeps the one that there is.
        original = old if not self._is_written() else None
        if not dry_run:
            _check_writable(self.path)
            if original is not None:
                _write(self.backup, original, like=self.path)
            _write(self.path, new, like=self.path)
        backup = "" if original is None else str(self.backup)
        return Rewiring("created" if old is None else "updated", str(self.path), backup, self._diff(old, new))

    def remove(self, *, dry_run: bool = False) -> Rewiring:
        if not self._is_written():
            return Rewiring("unchanged", str(self.path))
        old, original = self._text(), read_config(self.backup, self.size_limit)
        new: str | None = self._without(old)
        restored = self._comes_from(original, new)
        if restored:
            new = original
        if not dry_run:
            _check_writable(self.path)
            if new is None:
                self.path.resolve().unlink()
            else:
                _write(self.path, new, like=self.path)
            if restored:
                self.backup.unlink(missing_ok=True)
        if restored:
            return Rewiring("deleted" if new is None else "restored", str(self.path), diff=self._diff(old, new))
        return Rewiring("updated", str(self.path), "" if original is None else str(self.backup), self._diff(old, new))

    def _is_written(self) -> bool:
        installed = self.installed()
        return installed.wired and not installed.plugin

    def _text(self) -> str | None:
        return read_config(self.path, self.size_limit)

    def _comes_from(self, original: str | None, unwired: str | None) -> bool:
        """Whether nothing but sayso has changed the file since it was `original`."""
        try:
            return self._without(self._with(original)) == unwired
        except SaysoError:
            return False

    def _unparsable(self, why: object) -> SaysoError:
        why = "it is nested too deeply" if isinstance(why, RecursionError) else why
        return SaysoError(
            f"{self.path} cannot be parsed ({why}), so it was left as it is. Correct it, then run this again."
        )


@dataclass(frozen=True)
class JsonFile(SettingsFile):
    comments: bool = field(default=False, kw_only=True)  # the host allows them

    @abstractmethod
    def _check_form(self, settings: dict[str, Any]) -> None:
        """Raises `ValueError` if sayso's place is taken by something of another type."""

    def settings(self) -> dict[str, Any]:
        settings: dict[str, Any] = self._parse(self._text()).root.value
        return settings

    def _parse(self, text: str | None) -> JsonText:
        try:
            document = JsonText(text if text and text.strip("\ufeff \t\r\n") else _EMPTY)
            if not self.comments and without_comments(document.text) != re.sub("^\ufeff", " ", document.text):
                raise ValueError("it has a comment, for which the agent ignores the whole file")
            if not isinstance(document.root.value, dict):
                raise ValueError("it is not a JSON object")
            self._check_form(document.root.value)
        except (ValueError, RecursionError) as error:
            raise self._unparsable(error) from None
        return document


def read_json(path: Path) -> Any:
    """One of the files that a host keeps for itself. None if it is absent or damaged, as the host would take it."""
    try:
        return json.loads(without_comments(read_config(path) or ""))
    except (SaysoError, ValueError, RecursionError):
        return None


def read_config(path: Path, limit: int = SIZE_LIMIT) -> str | None:
    try:
        if path.stat().st_size > limit:
            raise SaysoError(f"{path} is over {limit >> 20} MB, too large for settings, so it was left as it is.")
        return path.read_bytes().decode()
    except FileNotFoundError:
        return None
    except UnicodeDecodeError:
        raise SaysoError(f"{path} is not UTF-8, so it was left as it is. Save it as UTF-8 and try again.") from None
    except OSError as error:
        raise SaysoError(f"{path} cannot be read: {error.strerror}") from None


def _check_writable(path: Path) -> None:
    """A rename would replace a read-only file without complaint."""
    if path.exists() and not os.access(path, os.W_OK):
        raise SaysoError(f"{path} is read-only, so it was left as it is. Make it writable, then run this again.")


def _write(path: Path, text: str, *, like: Path) -> None:
    """All or nothing, and through a symbolic link rather than over it."""
    target = path.resolve()
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".sayso-") as folder:
            draft = Path(folder, target.name)
            with draft.open("wb") as file:
                file.write(text.encode())
                file.flush()
                os.fsync(file.fileno())
            if like.exists():
                shutil.copymode(like, draft)
            draft.replace(target)
    except OSError as error:
        raise SaysoError(f"{path} cannot be written ({error.strerror}), so it was left as it is.") from None
