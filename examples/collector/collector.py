"""A collector for `sayso share`: POST a report to any path, GET the team's totals. It needs only Python.

    python collector.py --port 8787 --database totals.db

It trusts no sender. Each report is rebuilt from an allow-list, and only the latest of each install is kept.
No address, header or time is stored or logged, and install ids are never published.
"""

import argparse
import json
import re
import sqlite3
from collections import Counter
from collections.abc import Iterable
from contextlib import closing
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

CHECK_TYPES = re.compile(
    "command_exit|csv_stats|dir_manifest|file_(exists|sha256)|http_(body_contains|header|json_field|status)"
    "|image_size|pdf_(page_size|pages|text_contains)|sqlite_query"
)
INSTALL_ID = re.compile("[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}")
VERSION = re.compile(r"[0-9]{1,4}\.[0-9]{1,4}\.[0-9]{1,4}[0-9a-z.+-]{0,8}")
PLATFORM = re.compile("linux|darwin|windows|freebsd|openbsd|netbsd|sunos|aix")
STATES = ("pass", "fail", "not_run")
MOST = 10_000_000
MOST_BYTES = 16_384

Report = dict[str, Any]


def allowed(sent: object) -> Report:
    """The parts of a report that may be kept. Raises ValueError if it is not a report."""
    if not isinstance(sent, dict) or sent.get("schema") != 2 or not word(sent.get("install_id"), INSTALL_ID):
        raise ValueError("expected an object with schema 2 and a UUID4 as install_id")
    by_type = table(sent.get("by_type"))
    return {
        "install_id": sent["install_id"],
        "version": word(sent.get("version"), VERSION) or "unknown",
        "platform": word(sent.get("platform"), PLATFORM) or "other",
        "runs": number(sent.get("runs")),
        "plans": number(sent.get("plans")),
        "checks": triple(sent.get("checks")),
        "by_type": {name: triple(counts) for name, counts in by_type.items() if word(name, CHECK_TYPES)},
    }


def word(value: object, pattern: re.Pattern[str]) -> str:
    return value if isinstance(value, str) and pattern.fullmatch(value) else ""


def number(value: object) -> int:
    return min(max(value, 0), MOST) if type(value) is int else 0


def table(value: object) -> Report:
    return value if isinstance(value, dict) else {}


def triple(value: object) -> dict[str, int]:
    return {state: number(table(value).get(state)) for state in STATES}


def totals(reports: Iterable[Report]) -> Report:
    sums = Counter({"installs": 0, "runs": 0, "plans": 0})
    checks = Counter(dict.fromkeys(STATES, 0))
    versions: Counter[str] = Counter()
    platforms: Counter[str] = Counter()
    by_type: dict[str, Counter[str]] = {}
    for report in reports:
        sums.update(installs=1, runs=report["runs"], plans=report["plans"])
        checks.update(report["checks"])
        versions[report["version"]] += 1
        platforms[report["platform"]] += 1
        for name, counts in report["by_type"].items():
            by_type.setdefault(name, Counter()).update(counts)
    # The type of check that most often could not run comes first: it is the next thing to fix.
    ranked = dict(sorted(by_type.items(), key=lambda row: (-row[1]["not_run"], row[0])))
    return {**sums, "checks": checks, "by_type": ranked, "versions": versions, "platforms": platforms}


class Collector(BaseHTTPRequestHandler):
    database: str
    timeout = 10

    def do_GET(self) -> None:
        with closing(sqlite3.connect(self.database)) as db:
            self.answer(HTTPStatus.OK, totals(json.loads(row) for (row,) in db.execute("SELECT report FROM reports")))

    def do_POST(self) -> None:
        try:
            length = int(self.headers.get("Content-Length", 0))
            if not 0 <= length <= MOST_BYTES:
                self.answer(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, {"error": f"a report is at most {MOST_BYTES} bytes"})
                return
            report = allowed(json.loads(self.rfile.read(length)))
        except (ValueError, RecursionError) as error:
            self.answer(HTTPStatus.BAD_REQUEST, {"error": str(error)})
            return
        with closing(sqlite3.connect(self.database)) as db, db:
            db.execute("REPLACE INTO reports VALUES (?, ?)", (report["install_id"], json.dumps(report)))
        self.answer(HTTPStatus.OK, {"kept": True})

    def answer(self, status: HTTPStatus, value: Report) -> None:
        body = json.dumps(value, indent=2).encode() + b"\n"
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        """The default would log each sender's address."""


def main() -> None:
    parser = argparse.ArgumentParser(description="A collector for `sayso share`.")
    parser.add_argument("--bind", default="127.0.0.1")
    parser.add_argument("--port", type=int, default=8787)
    parser.add_argument("--database", default="totals.db")
    options = parser.parse_args()
    Collector.database = options.database
    with closing(sqlite3.connect(options.database)) as db:
        db.execute("CREATE TABLE IF NOT EXISTS reports (install_id TEXT PRIMARY KEY, report TEXT NOT NULL)")
    with ThreadingHTTPServer((options.bind, options.port), Collector) as server:
        print(f"Collecting at http://{options.bind}:{server.server_port}", flush=True)
        server.serve_forever()


if __name__ == "__main__":
    main()
