"""Drafts a plan from what a folder holds now. It runs nothing, the plan passes at once, and what it skips is listed."""

import json
import re
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

from sayso.checks.families import images, pdf
from sayso.checks.families.csv_reading import DELIMITER_BY_SUFFIX, Layout, apparent_layout, summarise
from sayso.checks.families.files import folder_content
from sayso.checks.fences import Failed, Refused, sqlite
from sayso.checks.fences.paths import File, PathFence
from sayso.checks.plans.formats import MAX_BYTES
from sayso.errors import SaysoError
from sayso.model.text import count

STOCK_LIMITS = (
    "That the files were right when this plan was drafted: it pins what they held then.",
    "That anyone received the files, or can use them.",
    "Anything about files that no check names.",
)

_TABLE_COUNT = "SELECT count(*) FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite_%'"
_NOT_DELIVERABLES = ("__pycache__", "node_modules")

Drafted = dict[str, Any]  # a check without its id and path


class Skipped(NamedTuple):
    name: str
    reason: str


class Draft(NamedTuple):
    body: dict[str, Any]
    skipped: list[Skipped]


def draft_plan(folder: Path, name: str = "", out: Path | None = None) -> Draft:
    """`out` is where the plan will be written, which must not be part of what it pins."""
    if not folder.is_dir():
        raise SaysoError(f"{folder} is not a folder")
    root = folder.resolve()
    paths, plan_file = PathFence((root,)), out and out.resolve()
    checks: list[dict[str, Any]] = []
    skipped: list[Skipped] = []
    ids: Counter[str] = Counter()
    room = MAX_BYTES // 2  # the rest is for indentation, ids and the operator's own checks
    for entry in sorted(root.iterdir()):
        if entry == plan_file:
            continue
        try:
            drafted = _checks_of(entry, paths, plan_file)
            size = len(json.dumps(drafted, indent=2)) + 2 * len(drafted) * len(json.dumps(entry.name))
            if size > room:
                raise Refused("does not fit in a plan of 1 MiB; the files of a subfolder share one check")
            room -= size
            if entry.is_dir():
                inner = sorted(path.name for path in entry.iterdir() if path.is_dir())
                skipped += [Skipped(f"{entry.name}/{each}", "is more than one folder deep") for each in inner]
            for check in drafted:
                slug = re.sub(r"[\W_]+", "-", f"{entry.name} {check.pop('aspect')}".lower()).strip("-")
                ids[slug] += 1
                unique = slug if ids[slug] == 1 else f"{slug}-{ids[slug]}"
                checks.append({"id": unique, "type": check.pop("type"), "path": entry.name, **check})
        except (Refused, Failed, OSError) as error:
            skipped.append(Skipped(entry.name, str(error).removeprefix(entry.name).lstrip(" :,")))
    body = {
        "name": name or root.name or "files",
        "target_kind": "local-artifacts",
        "allowed_origins": [],
        "allowed_paths": [folder.as_posix()],
        "checks": checks or [_file_count(folder, paths, plan_file, skipped)],
        "does_not_prove": list(STOCK_LIMITS),
    }
    return Draft(body, skipped)


def _checks_of(entry: Path, paths: PathFence, plan_file: Path | None) -> list[Drafted]:
    if entry.name.startswith(".") or entry.name in _NOT_DELIVERABLES:
        raise Refused("is hidden, or a tool's own")
    if not entry.name.isprintable():
        raise Refused("has a name that cannot be written in a plan")
    if entry.is_dir():
        if plan_file and plan_file.parent == entry.resolve():
            raise Refused("will hold the plan itself")
        return _folder(entry.name, paths.files(entry.name))
    file, suffix = paths.file(entry.name), entry.suffix.lower()
    if suffix in DELIMITER_BY_SUFFIX:
        return _table(file, DELIMITER_BY_SUFFIX[suffix])
    if suffix in (".png", ".gif", ".jpg", ".jpeg"):
        return _image(file)
    if suffix == ".pdf":
        return _document(file)
    if sqlite.is_database(file):
        return _database(file)
    raise Refused("is not a table, an image, a PDF or a SQLite database")


def _check(type: str, aspect: str, proves: str, **parameters: object) -> Drafted:
    return {"type": type, "aspect": aspect, **parameters, "proves": proves}


def _folder(name: str, files: list[File]) -> list[Drafted]:
    if len(files) < 2:
        raise Refused("holds fewer than two files")
    expect = {"files": len(files), "content_sha256": folder_content(name, files)}
    proves = f"{name}/ holds the same {len(files)} files, with the same content"
    return [_check("dir_manifest", "inventory", proves, expect=expect)]


def _table(file: File, delimiter: str) -> list[Drafted]:
    layout = apparent_layout(file, Layout(delimiter))
    table = summarise(file, layout, blanks=True, digest=True)
    if not table.columns:
        raise Refused("is empty")
    expect = {
        "rows": table.rows,
        "columns": table.columns,
        "nulls": dict(zip(table.columns, table.blanks, strict=True)),
        "content_sha256": table.content_sha256,
    }
    unusual = {key: value for key, value in layout._asdict().items() if value != getattr(Layout(), key)}
    proves = f"{file.name} holds the same {count(table.rows, 'row')} under the same header, in any order"
    return [_check("csv_stats", "content", proves, **unusual, expect=expect)]


def _image(file: File) -> list[Drafted]:
    with images.opened(file) as image:
        width, height = image.size
    return [_check("image_size", "size", f"{file.name} is {width} by {height} pixels", width=width, height=height)]


def _document(file: File) -> list[Drafted]:
    with pdf.opened(file) as document:
        pages, size, text = len(document), pdf.first_page_size(document), pdf.page_text(document, 1)
    checks = [
        _check("pdf_pages", "pages", f"{file.name} has {count(pages, 'page')}", equals=pages),
        _check("pdf_page_size", "size", f"{file.name} is {size['width']:g} by {size['height']:g} points", **size),
    ]
    heading = " ".join(text.strip().partition("\n")[0].split())[:100]
    if heading and heading.isprintable():
        proves = f"{file.name} has the same opening line on its first page"
        checks.append(_check("pdf_text_contains", "heading", proves, contains=heading, page=1))
    return checks


def _database(file: File) -> list[Drafted]:
    tables = sqlite.select(file, _TABLE_COUNT, (), seconds=15).first[0]
    proves = f"{file.name} is a database of {count(tables, 'table')}"
    return [_check("sqlite_query", "tables", proves, query=_TABLE_COUNT, expect={"equals": tables})]


def _file_count(folder: Path, paths: PathFence, plan_file: Path | None, skipped: list[Skipped]) -> dict[str, Any]:
    files = [file for file in paths.files(".") if file.path != plan_file]
    if all(file.name.startswith(".") for file in files):
        reasons = "".join(f"; {name} {reason}" for name, reason in skipped[:5])
        raise SaysoError(f"{folder} holds nothing to draft a check from{reasons}")
    total = len(files) + bool(plan_file and plan_file.parent == paths.roots[0])
    proves = f"The folder holds {count(total, 'file')}"
    return {"id": "file-count", "type": "dir_manifest", "path": ".", "expect": {"files": total}, "proves": proves}
