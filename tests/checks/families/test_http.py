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
        ("json_field", {"field": "list.0", "equals": 1}, "pass"),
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
    check |= {"status": 503} if type in ("json_field", "body_contains") else {}
    assert run(check, target=url, allowed_origins=[url], fences=CommandLine(allow_local_targets=True))[0].state == state


@pytest.fixture
def states(serve, run):
    def against(page, *checks):
        url, fences = serve({"/": page}).url, CommandLine(allow_local_targets=True)
        results = run(*({"path": "/", **each} for each in checks), target=url, allowed_origins=[url], fences=fences)
        return [each.state for each in results]

    return against


@pytest.mark.parametrize(
    "check",
    [{"type": "http_body_contains", "contains": "lag"}, {"type": "http_json_field", "field": "db.up", "equals": True}],
)
def test_an_error_page_counts_only_where_the_plan_expects_its_status(states, check):
    assert states((200, {}, BODY), check, check | {"status": 503}) == ["pass", "fail"]
    assert states((503, {}, BODY), check, check | {"status": 503}) == ["fail", "pass"]
    assert states((503, {}, BODY), check, {"type": "http_status", "expect": 503}) == ["pass", "pass"]


@pytest.mark.parametrize(
    ("value", "wanted", "state"),
    [
        *((value, "1.2.3", "fail") for value in ("1.2.30", "11.2.3", "1.2.3.4", "0.1.2.3", "1.2.3-rc1")),
        *((value, "1.2.3", "pass") for value in ("1.2.3", "v1.2.3", "shop/1.2.3 (linux)", "shop-1.2.3")),
        ("application/json; charset=utf-8", "application/json", "pass"),
        ("max-age=3600, public", "max-age=", "pass"),
        ("max-age=3600, public", "max-age=360", "fail"),
        ("no-cache", "cache", "fail"),
        ("9fceb02d0ae598e95dc970b74767f19372d61af8", "9fceb02", "pass"),
    ],
)
def test_a_header_equals_by_whole_words_and_contains_any_part(states, value, wanted, state):
    check = {"type": "http_header", "header": "X-It"}
    page = (200, {"X-It": value}, b"")
    assert states(page, check | {"equals": wanted}, check | {"contains": wanted}) == [state, "pass"]
