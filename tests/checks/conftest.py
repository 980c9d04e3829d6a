import json
import os
import shutil
import socket
import subprocess
import tempfile
import threading
import uuid
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from sayso.acceptance.plans import execute
from sayso.checks.fences import CommandLine


@pytest.fixture
def root(tmp_path):
    (tmp_path / "root").mkdir()
    return tmp_path / "root"


@pytest.fixture
def write_plan(tmp_path):
    def write(*checks, **outline):
        body = {
            "name": "plan",
            "target_kind": "local",
            "allowed_origins": [],
            "allowed_paths": ["root"],
            "allowed_commands": [check["command"] for check in checks if "command" in check],
            "checks": [{"id": f"c{n}", "proves": "It holds", **check} for n, check in enumerate(checks)],
            "does_not_prove": ["Anything else"],
        }
        (tmp_path / "plan.json").write_text(json.dumps(body | outline))
        return tmp_path / "plan.json"

    return write


@pytest.fixture
def run(tmp_path, root, write_plan):
    """Run checks as a plan, and give their results."""

    def run_checks(*checks, fences=None, target="local", **outline):
        return execute(write_plan(*checks, **outline), target, fences or CommandLine(), cwd=tmp_path).checks

    return run_checks


@pytest.fixture
def check(run):
    """Run one check, and give its result."""
    return lambda type, fences=None, **parameters: run({"type": type, **parameters}, fences=fences)[0]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((self.headers["Host"], self.path))
        status, headers, body = self.server.pages.get(self.path, (404, {}, b"no such page"))
        with suppress(OSError):
            if status:
                self.send_response(status)
                for name, value in headers.items():
                    self.send_header(name, value)
                self.end_headers()
            for piece in [body] if isinstance(body, bytes) else body:
                self.wfile.write(piece)

    def log_message(self, *args):
        pass


@pytest.fixture
def serve():
    """Start a server on loopback. Its pages are path: (status, headers, bytes or pieces)."""
    servers = []

    def start(pages, tls=None):
        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.pages, server.requests, server.url = pages, [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        servers.append(server)
        return server

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture(scope="session")
def postgres_port():
    """A scratch cluster on loopback."""
    pytest.importorskip("psycopg")
    initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if not initdb:
        pytest.skip("Postgres is not installed (on Debian: apt-get install postgresql)")
    user = "postgres" if os.name == "posix" and os.geteuid() == 0 else None  # Postgres will not run as root
    with tempfile.TemporaryDirectory() as folder, socket.socket() as spare:
        if user:
            shutil.chown(folder, user)

        def tool(name, *args):
            argv = [Path(initdb).with_name(name), "-D", f"{folder}/data", *args]
            subprocess.run(argv, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        tool("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
        spare.bind(("127.0.0.1", 0))
        port = spare.getsockname()[1]
        spare.close()
        tool("pg_ctl", "-w", "-l", f"{folder}/log", "-o", f"-F -h 127.0.0.1 -p {port} -k {folder}", "start")
        try:
            yield port
        finally:
            tool("pg_ctl", "-w", "-m", "immediate", "stop")


@pytest.fixture
def postgres(postgres_port, monkeypatch):
    """A connection to an empty database, whose connection string is in $ORDERS_DB."""
    import psycopg

    server, name = f"postgresql://postgres:hunter2@127.0.0.1:{postgres_port}", f"db{uuid.uuid4().hex}"
    with psycopg.connect(f"{server}/postgres", autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name}")
    monkeypatch.setenv("ORDERS_DB", f"{server}/{name}")
    with psycopg.connect(f"{server}/{name}", autocommit=True) as database:
        yield database
