"""The hunks of a changed source file, each with the file as it is when that one is taken back."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from sayso.evidence import source
from sayso.evidence.source.differences import differing_lines
from sayso.proof.trees.blocks import lines_of
from sayso.proof.trees.files import ChangedFile, Content
from sayso.proof.trees.grafts import lines_of_tests, parted

_BLANKS_WITHIN = 2


class UndoneHunk(Struct, frozen=True):
    path: str
    place: str  # the file and its lines, as they are now
    without: Content | None


def hunks_of(file: ChangedFile) -> Iterator[UndoneHunk]:
    """Comments, layout and tests make no hunk."""
    path, (before, after) = file.path, file.texts
    (old_code, _), (new_code, tests) = parted(path, before), parted(path, after)
    now = source.tokens(path, new_code)
    if source.tokens(path, old_code) == now:
        return
    if not (file.before and file.after):
        yield UndoneHunk(path, path if file.after else f"the deletion of {path}", file.before)
        return
    old, new, whole = lines_of(old_code), lines_of(new_code), lines_of(after)
    numbers = sorted(set(range(len(whole))) - lines_of_tests(path, whole))
    for was, now_is in _differences(old, new):
        text = "".join((*new[: now_is.start], *old[was.start : was.stop], *new[now_is.stop :]))
        if source.tokens(path, text) != now:
            filled = [numbers[at] + 1 for at in now_is if new[at].strip()]
            if filled:
                place = f"{path}:{filled[0]}" + f"-{filled[-1]}" * (len(filled) > 1)
            else:
                place = f"the deletion after {path}:{numbers[now_is.start - 1] + 1 if now_is.start else 0}"
            yield UndoneHunk(path, place, file.after.with_text(f"{text}\n{tests}" if tests else text))


def _differences(old: Sequence[str], new: Sequence[str]) -> list[tuple[range, range]]:
    """A blank line that two versions happen to share does not cut a hunk in two."""
    found: list[tuple[range, range]] = []
    for was, now in differing_lines(old, new):
        old_start, new_start = was.start, now.start
        between = new[found[-1][1].stop : new_start] if found else ()
        if found and len(between) <= _BLANKS_WITHIN and not "".join(between).strip():
            old_start, new_start = (each.start for each in found.pop())
        found.append((range(old_start, was.stop), range(new_start, now.stop)))
    return found
