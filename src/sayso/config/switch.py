"""Where sayso is switched off: by `sayso pause`, or by the operator's `exclude` list."""

from collections.abc import Iterable
from pathlib import Path

from sayso import config

EVERYWHERE = "everywhere"


def paused() -> list[str]:
    """Folders, or `EVERYWHERE`."""
    try:
        return (config.home() / "paused").read_text(encoding="utf-8", errors="surrogateescape").splitlines()
    except FileNotFoundError:
        return []


def pause(folder: Path | None) -> list[str]:
    return _keep([*paused(), str(folder.resolve()) if folder else EVERYWHERE])


def resume(folder: Path | None) -> list[str]:
    """With no folder, everywhere. Returns the places that are still paused."""
    return _keep([place for place in paused() if folder and (place == EVERYWHERE or not covers([place], folder))])


def covers(places: Iterable[str], folder: Path) -> bool:
    return any(
        place == EVERYWHERE or folder.resolve().is_relative_to(Path(place).expanduser().resolve()) for place in places
    )


def _keep(places: list[str]) -> list[str]:
    places = list(dict.fromkeys(places))
    path = config.private_folder() / "paused"
    if places:
        path.write_text("\n".join(places) + "\n", encoding="utf-8", errors="surrogateescape")
    else:
        path.unlink(missing_ok=True)
    return places
