import pytest

from sayso.checks.fences import CommandLine

BODY = b'{"status": "degraded", "db": {"up": true, "lag": 1, "error": null}, "list": [1]}'


@pytest.mark.parametrize(
    ("type", "parameters", "state"),
    [
        ("status", {"expect": 503}, "pass"),
        ("status", {"expect": 200}, "fail"),
        ("status", {"path": "/moved", "expect": 503}, "pass"),
        ("status", {}, "not-run"),
        ("json_field", {"field": "db.up", "equals": True}, "pass"),
        ("json_field", {"field": "db.up", "equals": 1}, "fail"),
        ("json_field", {"field": "list", "equals": [True]}, "fail"),
        ("json_field", {"field": "db.lag", "equals": 1.0}, "pass"),
        ("json_field", {"field": "db.error", "equals": None}, "pass"),
        ("json_field", {"field": "db.absent", "equals": None}, "fail"),
        ("json_field", {"field": "list.0", "equals": 1}, "fail"),
        ("json_field", {"field": "status", "contains": "grade"}, "pass"),
        ("json_field", {"field": "status", "contains": "grade", "equals": "ok"}, "fail"),
        ("json_field", {"field": "status"}, "not-run"),
        ("json_field", {"path": "/gone", "field": "status", "equals": "ok"}, "fail"),
        ("body_contains", {"contains": "degraded"}, "pass"),
        ("body_contains", {"contains": "Degraded"}, "fail"),
        ("body_contains", {"contains": ""}, "not-run"),
        ("header", {"header": "CONTENT-type", "equals": "JSON"}, "pass"),
        ("header", {"header": "Content-Type", "equals": "json", "exact": True}, "fail"),
        ("header", {"header": "Content-Type", "equals": "application/json", "exact": True}, "pass"),
        ("header", {"header": "ETag", "equals": ""}, "fail"),
    ],
)
def test_http_checks(serve, run, type, parameters, state):
    url = serve({"/": (503, {"Content-Type": "application/json"}, BODY), "/moved": (301, {"Location": "/"}, b"")}).url
    check = {"type": f"http_{type}", "path": "/", **parameters}
    assert run(check, target=url, allowed_origins=[url], fences=CommandLine(allow_local_targets=True))[0].state == state
