"""The demo's plan act: a service on loopback answers 200 while it is degraded, and is then repaired."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from sayso.acceptance.plans import execute
from sayso.checks.fences import CommandLine
from sayso.receipts.receipt import Receipt

_CHECKS = [
    {"id": "answers", "type": "http_status", "path": "/health", "expect": 200, "proves": "The service answers"},
    {
        "id": "healthy",
        "type": "http_json_field",
        "path": "/health",
        "field": "status",
        "equals": "ok",
        "proves": "The service reports itself healthy",
    },
    {
        "id": "version",
        "type": "http_json_field",
        "path": "/health",
        "field": "version",
        "equals": "2.4.0",
        "proves": "Version 2.4.0 is the one running",
    },
    {
        "id": "json",
        "type": "http_header",
        "path": "/health",
        "header": "Content-Type",
        "equals": "application/json",
        "proves": "The answer is labelled as JSON",
    },
]
_SCENES = {
    "degraded": "/health answers HTTP 200, so the deploy looks healthy",
    "ok": "the service has changed, and the plan has not",
}


def act(folder: Path) -> list[tuple[str, Receipt]]:
    """A caption and a receipt, unsigned and unstored, for each run. The plan is written in `folder`."""
    health = {"version": "2.4.0"}

    class Service(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(health).encode())

        def log_message(self, format: str, *args: object) -> None:
            """The demo's output is its own."""

    with HTTPServer(("127.0.0.1", 0), Service) as server:
        target, plan, runs = f"http://127.0.0.1:{server.server_port}", folder / "deploy-plan.json", []
        body = {
            "name": "deploy",
            "target_kind": "demo",
            "allowed_origins": [target],
            "checks": _CHECKS,
            "does_not_prove": ["That any page but /health works.", "That the service stays healthy."],
        }
        folder.mkdir(parents=True, exist_ok=True)
        plan.write_text(json.dumps(body, indent=2), encoding="utf-8")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            for status, caption in _SCENES.items():
                health["status"] = status
                runs.append((caption, execute(plan.name, target, CommandLine(allow_local_targets=True), cwd=folder)))
        finally:
            server.shutdown()
    return runs
