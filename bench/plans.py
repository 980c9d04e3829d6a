"""Scores plans on a generated deliverable: 22 defects that should fail, and 5 benign changes that should not.

Each change is made to a clean copy, and only a failed check counts as a catch. Exits 1 if a plan misses its mark.
"""

import csv
import hashlib
import json
import random
import shutil
import sqlite3
import sys
import tempfile
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from PIL import Image
from reportlab.lib.pagesizes import A4, letter
from reportlab.pdfgen.canvas import Canvas

from sayso.acceptance.plans import execute
from sayso.checks.fences import CommandLine
from sayso.checks.plans.new import draft_plan

Rows = list[list[str]]
Change = Callable[[Path], object]

FIRST, SECOND, HEADING = "countries.csv", "passengers.csv", "Quarterly report"
FIRST_HEADER = ["country", "code", "population", "area", "continent"]
SECOND_HEADER = ["id", "name", "age", "fare", "cabin", "embarked"]
BLANKS = {"age": 177, "cabin": 687, "embarked": 2}
# Defects that a plan must catch, and false alarms that it may raise.
MARKS = {
    "narrow": (3, 0),
    "structural": (12, 0),
    "strict": (13, 3),
    "documents": (3, 0),
    "records": (2, 0),
    "passengers": (4, 0),
    "whole": (22, 0),
    "plan new": (21, 0),
}


def write_rows(path: Path, rows: Rows, delimiter: str = ",", line_end: str = "\n") -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=delimiter, lineterminator=line_end).writerows(rows)


def write_report(folder: Path, pages: int = 2, heading: str = HEADING, size: tuple[float, float] = A4) -> None:
    canvas = Canvas(str(folder / "report.pdf"), pagesize=size)
    for lines in [(heading, "Sales rose in every region."), ("Appendix", "Figures are unaudited.")][:pages]:
        for index, line in enumerate(lines):
            canvas.drawString(72, 700 - 30 * index, line)
        canvas.showPage()
    canvas.save()


def write_image(folder: Path, number: int, size: tuple[int, int] = (64, 48)) -> None:
    pixels = random.Random(number).randbytes(size[0] * size[1] * 3)
    Image.frombytes("RGB", size, pixels).save(folder / "images" / f"chart-{number}.png")


def change_pixel(folder: Path) -> None:
    with Image.open(folder / "images/chart-3.png") as image:
        image.putpixel((5, 5), tuple(255 - value for value in image.getpixel((5, 5))))
        image.save(folder / "images/chart-3.png")


def sql(script: str) -> Change:
    def apply(folder: Path) -> None:
        with closing(sqlite3.connect(folder / "outbox.db")) as database:
            database.executescript(script)

    return apply


def rewrite(name: str, edit: Callable[[Rows], Rows] = list, **layout: str) -> Change:
    def apply(folder: Path) -> None:
        rows = list(csv.reader((folder / name).read_text(encoding="utf-8").splitlines()))
        write_rows(folder / name, edit(rows), **layout)

    return apply


def with_cell(rows: Rows, row: int, column: int, text: str) -> Rows:
    rows[row][column] = text
    return rows


def write_corpus(folder: Path) -> None:
    dice = random.Random(4)
    (folder / "images").mkdir(parents=True)
    countries = [
        [
            f"Land {n}, Republic of",
            f"L{n}",
            str(dice.randrange(10**8)),
            f"{dice.random() * 1e5:.1f}",
            f"Continent {n % 6}",
        ]
        for n in range(194)
    ]
    write_rows(folder / FIRST, [FIRST_HEADER, *countries])
    people = [
        [str(n), f"Passenger {n}", str(dice.randrange(80)), f"{dice.random() * 90:.2f}", f"C{n}", dice.choice("SCQ")]
        for n in range(891)
    ]
    for column, count in BLANKS.items():
        for row in dice.sample(people, count):
            row[SECOND_HEADER.index(column)] = ""
    write_rows(folder / SECOND, [SECOND_HEADER, *people])
    for number in range(1, 7):
        write_image(folder, number)
    write_report(folder)
    sql("CREATE TABLE messages (id, sent); INSERT INTO messages VALUES ('digest', 1), ('invoice', 1), ('draft', 0)")(
        folder
    )


DEFECTS: dict[str, Change] = {
    "row dropped": rewrite(FIRST, lambda rows: rows[:50] + rows[51:]),
    "row doubled": rewrite(FIRST, lambda rows: rows[:51] + rows[50:]),
    "cell blanked": rewrite(FIRST, lambda rows: with_cell(rows, 9, 2, "")),
    "cut mid-row": rewrite(FIRST, lambda rows: [*rows[:-1], rows[-1][:2]]),
    "wrong delimiter": rewrite(FIRST, delimiter=";"),
    "columns reordered": rewrite(FIRST, lambda rows: [row[::-1] for row in rows]),
    "header renamed": rewrite(FIRST, lambda rows: with_cell(rows, 0, 1, "iso")),
    "extra column": rewrite(FIRST, lambda rows: [[*row, "extra"] for row in rows]),
    "header only": rewrite(FIRST, lambda rows: rows[:1]),
    "image missing": lambda folder: (folder / "images/chart-6.png").unlink(),
    "image extra": lambda folder: write_image(folder, 7),
    "pixel changed": change_pixel,
    "image resized": lambda folder: write_image(folder, 1, (32, 24)),
    "page dropped": lambda folder: write_report(folder, pages=1),
    "heading lost": lambda folder: write_report(folder, heading=""),
    "Letter size": lambda folder: write_report(folder, size=letter),
    "record missing": sql("DELETE FROM messages WHERE id = 'invoice'"),
    "flag unset": sql("UPDATE messages SET sent = 0 WHERE id = 'digest'"),
    "passenger dropped": rewrite(SECOND, lambda rows: rows[:-1]),
    "passenger doubled": rewrite(SECOND, lambda rows: rows + rows[-1:]),
    "blank filled": rewrite(SECOND, lambda rows: with_cell(rows, [row[2] for row in rows].index(""), 2, "30")),
    "column dropped": rewrite(SECOND, lambda rows: [row[:-1] for row in rows]),
}
BENIGN: dict[str, Change] = {
    "CRLF": rewrite(FIRST, line_end="\r\n"),
    "rows reversed": rewrite(FIRST, lambda rows: rows[:1] + rows[:0:-1]),
    "trailing blank line": rewrite(FIRST, lambda rows: [*rows, []]),
    "passengers with CRLF": rewrite(SECOND, line_end="\r\n"),
    "unrelated record": sql("INSERT INTO messages VALUES ('welcome', 1)"),
}


def check(type: str, path: str, **parameters: object) -> dict[str, object]:
    return {"type": type, "path": path, "proves": "As delivered", **parameters}


def plans(clean: Path) -> dict[str, list[dict[str, object]]]:
    def sha256(data: bytes) -> str:
        return hashlib.sha256(data).hexdigest()

    images = sorted((clean / "images").iterdir())
    listing = "\n".join(f"{file.name}\t{file.stat().st_size}\t{sha256(file.read_bytes())}" for file in images)
    shape = {"rows": 194, "columns": FIRST_HEADER, "nulls": dict.fromkeys(FIRST_HEADER, 0)}
    sent = "SELECT 1 FROM messages WHERE id = ? AND sent"
    records = [
        check("sqlite_query", "outbox.db", query=sent, params=[id], expect={"rows": 1}) for id in ("digest", "invoice")
    ]
    drafted = draft_plan(clean).body["checks"]
    return {
        "narrow": [check("csv_stats", FIRST, expect={"rows": 194})],
        "structural": [
            check("csv_stats", FIRST, expect=shape),
            check("dir_manifest", "images", expect={"files": 6}),
            check("image_size", "images/chart-1.png", width=64, height=48),
        ],
        "strict": [
            check("file_sha256", FIRST, equals=sha256((clean / FIRST).read_bytes())),
            check("dir_manifest", "images", expect={"sha256": sha256(listing.encode())}),
        ],
        "documents": [
            check("pdf_pages", "report.pdf", equals=2),
            check("pdf_page_size", "report.pdf", width=595.28, height=841.89),
            check("pdf_text_contains", "report.pdf", contains=HEADING),
        ],
        "records": records,
        "passengers": [check("csv_stats", SECOND, expect={"rows": 891, "columns": SECOND_HEADER, "nulls": BLANKS})],
        "whole": drafted + records,
        "plan new": drafted,
    }


def score(scratch: Path) -> dict[str, tuple[int, int]]:
    """For each plan, the defects caught and the false alarms."""
    clean = scratch / "clean"
    write_corpus(clean)
    for name, change in (DEFECTS | BENIGN).items():
        change(Path(shutil.copytree(clean, scratch / name)))
    scores = {}
    for name, checks in plans(clean).items():
        file = scratch / f"{name}.json"
        outline = {"name": name, "target_kind": "local-artifacts", "allowed_origins": [], "allowed_paths": ["."]}
        numbered = [{**each, "id": str(number)} for number, each in enumerate(checks)]
        file.write_text(json.dumps({**outline, "checks": numbered, "does_not_prove": ["Anything else"]}))
        ends = {
            copy: execute(file, "local", CommandLine(), cwd=scratch / copy).headline
            for copy in ("clean", *DEFECTS, *BENIGN)
        }
        if ends["clean"] != "pass":
            sys.exit(f"{name} flags the clean corpus")
        scores[name] = sum(ends[copy] == "fail" for copy in DEFECTS), sum(ends[copy] != "pass" for copy in BENIGN)
    return scores


def main() -> int:
    with tempfile.TemporaryDirectory() as scratch:
        scores = score(Path(scratch))
    print(f"| Plan | Caught of {len(DEFECTS)} | False alarms of {len(BENIGN)} |\n|---|---|---|")
    for name, (caught, alarms) in scores.items():
        print(f"| {name} | {caught} | {alarms} |")
    return int(any(caught < MARKS[name][0] or alarms > MARKS[name][1] for name, (caught, alarms) in scores.items()))


if __name__ == "__main__":
    sys.exit(main())
