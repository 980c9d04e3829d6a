"""Drafts a plan from what a folder holds now. It runs nothing, the plan passes at once, and what it skips is listed."""

import json
import os
import re
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from sayso.checks.families import images, pdf
from sayso.checks.families.content import ContentDigests
from sayso.checks.families.fields import MAX_JSON
from sayso.checks.families.files import file_content, folder_content
from sayso.checks.fences import Failed, Refused, sqlite
from sayso.checks.fences.paths import File, PathFence, is_litter
from sayso.checks.plans.formats import MAX_BYTES
from sayso.checks.tables import looks, workbook
from sayso.checks.tables.delimited import DELIMITER_BY_SUFFIX, Delimited
from sayso.checks.tables.summary import summarise
from sayso.checks.tables.table import Layout, Table
from sayso.errors import SaysoError
from sayso.model.text import count

STOCK_LIMITS = (
    "That the files were right when this plan was drafted: it pins what they held then.",
    "That anyone received the files, or can use them.",
    "Anything about files that no check names.",
)

_TABLE_COUNT = "SELECT count(*) FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite_%'"
_TABLE_NAMES = (
    "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT GLOB 'sqlite_*' AND rootpage ORDER BY 1"
)
_QUERY_SECONDS = 15
_OWN_KEYS = ("does_not_prove", "payloadType")  # of a plan and of a receipt
_NOT_DELIVERABLES = ("__pycache__", "node_modules")

Drafted = dict[str, Any]  # a check without its id and path


class Skipped(NamedTuple):
    name: str
    reason: str


class DraftPlan(NamedTuple):
    body: dict[str, Any]
    skipped: list[Skipped]
    notes: list[str]  # on how a table was read


def draft_plan(folder: Path, name: str = "", out: Path | None = None) -> DraftPlan:
    """`out` is where the plan will be written, which must not be part of what it pins.

    The plan names its folder from there, or by its whole path where there is no `out`.
    """
    if not folder.is_dir():
        raise SaysoError(f"{folder} is not a folder")
    root = folder.resolve()
    paths, plan_file = PathFence((root,)), out and out.resolve()
    checks: list[dict[str, Any]] = []
    skipped: list[Skipped] = []
    ids: Counter[str] = Counter()
    room = MAX_BYTES // 2  # the rest is for indentation, ids and the operator's own checks
    for entry in sorted(root.iterdir()):
        if entry == plan_file or is_litter(entry.name):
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
        "allowed_paths": [_path_from(plan_file, root)],
        "paths_from": "plan",
        "checks": checks or [_file_count(folder, paths, plan_file, skipped)],
        "does_not_prove": list(STOCK_LIMITS),
    }
    return DraftPlan(body, skipped, [check["notes"] for check in checks if "notes" in check])


def _path_from(plan_file: Path | None, root: Path) -> str:
    if plan_file is None or plan_file.anchor != root.anchor:
        return root.as_posix()
    path = Path(os.path.relpath(root, plan_file.parent)).as_posix()
    return f"./{path}" if path.startswith("~") else path


def _checks_of(entry: Path, paths: PathFence, plan_file: Path | None) -> list[Drafted]:
    if entry.name.startswith(".") or entry.name in _NOT_DELIVERABLES:
        raise Refused("is hidden, or a tool's own")
    if not entry.name.isprintable():
        raise Refused("has a name that cannot be written in a plan")
    if entry.is_dir():
        if plan_file and plan_file.parent == entry.resolve():
            raise Refused("will hold the plan itself")
        return _folder(entry.name, paths.files(entry.name))
    file = paths.file(entry.name)
    drafter = _BY_SUFFIX.get(entry.suffix.lower()) or (_database if sqlite.is_database(file) else None)
    if drafter:
        return drafter(file)
    if entry.suffix.lower() in workbook.UNREAD_SUFFIXES:
        raise Refused("is in a format that sayso does not read; save it as .xlsx or .csv")
    raise Refused("is not a table, a workbook, JSON, an image, a PDF or a SQLite database")


def _check(type: str, aspect: str, proves: str, **parameters: object) -> Drafted:
    return {"type": type, "aspect": aspect, **parameters, "proves": proves}


def _folder(name: str, files: list[File]) -> list[Drafted]:
    if len(files) < 2:
        raise Refused("holds fewer than two files")
    expect = {"files": len(files), "content_sha256": folder_content(name, files, ContentDigests())}
    proves = f"{name}/ holds the same {len(files)} files, with the same content"
    return [_check("dir_manifest", "inventory", proves, expect=expect)]


def _delimited(file: File) -> list[Drafted]:
    drafted = list(_table(Delimited(file), file.name, Layout(DELIMITER_BY_SUFFIX[Path(file.name).suffix.lower()])))
    if not drafted:
        raise Refused("is empty")
    return drafted


def _workbook(file: File) -> list[Drafted]:
    book = workbook.Workbook(file)
    drafted = [
        check | {"aspect": title}
        for title in book.titles()
        for check in _table(book.sheet(title), f"{file.name} ({title})", Layout(), sheet=title)
    ]
    if not drafted:
        raise Refused("is empty")
    return drafted


def _table(source: Table, name: str, assumed: Layout, **where: str) -> Iterator[Drafted]:
    layout = looks.apparent_layout(source, assumed)
    above, below = looks.above_header(source, layout), looks.below_header(source, layout)
    layout = layout._replace(skip_below_header=len(below))
    table = summarise(source, layout, blanks=True, content=True)
    if table.is_cut_off:
        raise Refused("ends inside a quoted cell: it is cut off, or a quote is left open")
    if after := looks.footer(table.last_rows, len(table.columns)):
        layout = layout._replace(skip_footer=len(after))
        table = summarise(source, layout, blanks=True, content=True)
    if not table.columns:
        return
    expect = {
        "rows": table.rows,
        "columns": table.columns,
        "nulls": dict(zip(table.columns, table.blanks, strict=True)),
        "content_sha256": table.content_sha256,
    }
    if {looks.TOTALS, looks.UNITS} & {*below, *after}:
        expect["skipped_sha256"] = table.skipped_sha256
    places = {"above the header": above, "below the header": below, "at the end": after}
    left_out = [f"{kind} {place}" for place, kinds in places.items() for kind in dict.fromkeys(kinds)]
    notes = [f"not counted as data: {', '.join(left_out)}"] if left_out else []
    notes += [f"pinned as it is, though {table.ragged}"] if table.ragged else []
    unusual = {key: value for key, value in layout._asdict().items() if value != getattr(Layout(), key)}
    proves = f"{name} holds the same {count(table.rows, 'row')} under the same header, in any order"
    check = _check("csv_stats", "content", proves, **where, **unusual, expect=expect)
    yield check | ({"notes": f"{name}: {'; '.join(notes)}"} if notes else {})


def _json(file: File) -> list[Drafted]:
    try:
        value = json.loads(file.read(MAX_JSON))
    except (ValueError, RecursionError) as error:
        raise Refused(f"cannot be read as JSON ({error})") from error
    if isinstance(value, dict) and not value.keys().isdisjoint(_OWN_KEYS):
        raise Refused("is a plan or a receipt")
    proves = f"{file.name} holds the same JSON value, in any layout"
    return [_check("file_content", "content", proves, equals=file_content(file))]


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
    with sqlite.connect(file, _QUERY_SECONDS) as database:
        tables = database.execute(_TABLE_COUNT).fetchone()[0]
        names = [name for (name,) in database.execute(_TABLE_NAMES)]
    proves = f"{file.name} is a database of {count(tables, 'table')}"
    checks = [_check("sqlite_query", "tables", proves, query=_TABLE_COUNT, expect={"equals": tables})]
    for name in names:
        quoted = '"{}"'.format(name.replace('"', '""'))
        # A database in use gains rows, so only a loss is a fault.
        if rows := sqlite.select(file, f"SELECT count(*) FROM {quoted}", (), _QUERY_SECONDS).first[0]:
            query = f"SELECT min(count(*), {rows}) FROM {quoted}"
            proves = f"Table {name} of {file.name} has at least {count(rows, 'row')}"
            checks.append(_check("sqlite_query", f"{name} rows", proves, query=query, expect={"equals": rows}))
    return checks


_BY_SUFFIX: dict[str, Callable[[File], list[Drafted]]] = {
    **dict.fromkeys(DELIMITER_BY_SUFFIX, _delimited),
    **dict.fromkeys(workbook.SUFFIXES, _workbook),
    **dict.fromkeys((".png", ".gif", ".jpg", ".jpeg"), _image),
    ".json": _json,
    ".pdf": _document,
}


def _file_count(folder: Path, paths: PathFence, plan_file: Path | None, skipped: list[Skipped]) -> dict[str, Any]:
    files = [file for file in paths.files(".") if file.path != plan_file]
    if all(file.name.startswith(".") for file in files):
        reasons = "".join(f"; {name} {reason}" for name, reason in skipped[:5])
        raise SaysoError(f"{folder} holds nothing to draft a check from{reasons}")
    total = len(files) + bool(plan_file and plan_file.parent == paths.roots[0])
    proves = f"The folder holds {count(total, 'file')}"
    return {"id": "file-count", "type": "dir_manifest", "path": ".", "expect": {"files": total}, "proves": proves}
