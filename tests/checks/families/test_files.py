import hashlib

import pytest
from PIL import Image

ABC = hashlib.sha256(b"abc").hexdigest()
CASE = '<testcase classname="cart" name="total">{}</testcase>'


@pytest.mark.parametrize(
    ("type", "parameters", "state"),
    [
        ("file_exists", {"path": "a", "min_bytes": 3}, "pass"),
        ("file_exists", {"path": "a", "min_bytes": 4}, "fail"),
        ("file_exists", {"path": "sub"}, "fail"),
        ("file_sha256", {"path": "a", "equals": f"sha256:{ABC.upper()}"}, "pass"),
        ("file_sha256", {"path": "a", "equals": ABC[::-1]}, "fail"),
        ("dir_manifest", {"path": ".", "expect": {"files": 1, "bytes": 3}}, "pass"),
        (
            "dir_manifest",
            {"path": ".", "expect": {"sha256": hashlib.sha256(f"a\t3\t{ABC}".encode()).hexdigest()}},
            "pass",
        ),
        ("dir_manifest", {"path": "a", "expect": {"files": 1}}, "fail"),
        ("dir_manifest", {"path": "."}, "not-run"),
        ("json_field", {"path": "sub/b.json", "field": "a.b", "equals": 2}, "pass"),
        ("json_field", {"path": "sub/b.json", "field": "a.b", "equals": "2"}, "fail"),
        ("json_field", {"path": "a", "field": "a", "equals": 2}, "fail"),
        ("image_size", {"path": "a", "width": 1, "height": 1}, "fail"),
    ],
)
def test_file_checks(check, root, type, parameters, state):
    (root / "a").write_text("abc")
    (root / "sub").mkdir()
    (root / "sub/b.json").write_text('{"a": {"b": 2}}', encoding="utf-8-sig")
    assert check(type, **parameters).state == state


@pytest.mark.parametrize(
    ("field", "reason"),
    [
        ("items.0.state", ""),
        ("items[0].state", ""),
        ("items.-1[0]", ""),
        ("app.io/name", ""),
        ("items.2.state", "items.2.state is absent: items is a list of 2 items, numbered from 0"),
        ("items.state", "items.state is absent: items is a list of 2 items, numbered from 0"),
        ("items.0.state.0", "items.0.state.0 is absent: items.0.state is not an object or a list"),
    ],
)
def test_a_field_is_found_in_a_list_and_under_a_dotted_key(check, root, field, reason):
    (root / "a.json").write_text('{"items": [{"state": "ok"}, ["ok"]], "app.io/name": "ok"}')
    assert check("json_field", path="a.json", field=field, equals="ok").reason == reason


def test_what_a_file_manager_leaves_is_neither_a_change_nor_a_file(check, root):
    (root / "a").write_text("abc")
    pinned = check("dir_manifest", path=".", expect={"sha256": "", "content_sha256": ""}).evidence["observed"]
    for name in (".DS_Store", "Thumbs.db", "desktop.ini", "._a", "~$a.xlsx", ".~lock.a.csv#"):
        (root / name).write_bytes(b"\0")
    assert check("dir_manifest", path=".", expect=pinned).state == "pass"
    assert check("dir_manifest", path=".", expect={"files": 7}).state == "fail"
    (root / ".env").touch()
    assert check("dir_manifest", path=".", expect=pinned).state == "fail"


def test_a_digest_that_the_first_release_took_of_a_folder_still_matches(check, root):
    (root / ".DS_Store").write_bytes(b"\0")
    (root / "people.csv").write_bytes("name\nZoë\n".encode("cp1252"))
    (root / "tools.csv").write_text("tool,version\npython,3.10\n")
    expect = {"files": 3, "content_sha256": "2a9207480169a97333548bdc77b1eb393af6dd10328eb32fc2116a91955dc624"}
    assert check("dir_manifest", path=".", expect=expect).state == "pass"


@pytest.mark.parametrize("name", ["i.png", "i.gif", "i.jpg"])
def test_image_size(check, root, name):
    Image.new("RGB", (30, 20)).save(root / name)
    assert check("image_size", path=name, width=30, height=20).state == "pass"
    assert check("image_size", path=name, width=20, height=30).state == "fail"
    (root / name).write_bytes((root / name).read_bytes()[:9])
    assert check("image_size", path=name, width=30, height=20).state == "fail"


def test_an_image_cut_at_any_byte_fails_its_folders_digest(check, root):
    frames = [Image.new("RGB", (2, 2), colour) for colour in ("red", "blue")]
    frames[0].save(root / "i.gif", save_all=True, append_images=frames[1:])
    whole = (root / "i.gif").read_bytes()
    for size in range(len(whole)):
        (root / "i.gif").write_bytes(whole[:size])
        assert check("dir_manifest", path=".", expect={"content_sha256": ""}).state == "fail"


def test_a_folders_content_digest_survives_a_resave_but_not_a_change(check, root):
    def digest(table, note, data, mode="RGB", colour="red"):
        for name, text in {"t.csv": table, "n.txt": note, "d.json": data}.items():
            (root / name).write_bytes(text.encode())
        Image.new(mode, (8, 8), colour).save(root / "i.png")
        return check("dir_manifest", path=".", expect={"content_sha256": ""}).evidence["observed"]["content_sha256"]

    clean = ["h\n1\n2\n", "a\nb\n", '{"a":1,"b":2}']
    assert digest(*clean) == digest('h\r\n"2"\r\n1', "a\r\nb", '{"b": 2, "a": 1}', mode="RGBA")
    assert digest(*clean) == "350d4cfa0569f5ca426caddc5b382ea1341ae77a60de313ef4a28a2e452ca65e"  # plans store it
    changed = [digest(*clean[:n], clean[n].replace("2", "3").replace("b", "c"), *clean[n + 1 :]) for n in range(3)]
    assert len({digest(*clean), digest(*clean, colour="blue"), *changed}) == 5


@pytest.mark.parametrize(
    ("second", "reason"),
    [
        (f"<testsuites><testsuite>{CASE.format('')}</testsuite></testsuites>", ""),
        (None, "files: expected 2, found 1"),
        (f"<testsuite failures='0'>{CASE.format('<failure/>')}</testsuite>", "failures: expected 0, found 1"),
        (f"<testsuite>{CASE.format('<skipped/>')}</testsuite>", "skipped: expected at most 0, found 1"),
        ("<testsuite errors='1'/>", "errors: expected 0, found 1"),
        ("<testsuite><testc", "not well-formed"),
        ("<coverage/>", "not a JUnit report"),
    ],
)
def test_junit_totals_cover_every_shard(check, root, second, reason):
    (root / "one.xml").write_text(f"<testsuite>{CASE.format('')}</testsuite>")
    (root / "shard").mkdir()
    if second:
        (root / "shard/two.xml").write_text(second)
    result = check("junit_report", path=".", expect={"files": 2, "max_skipped": 0})
    assert (result.state, reason in result.reason) == ("fail" if reason else "pass", True)


def test_a_report_in_which_no_test_ran_fails(check, root):
    (root / "r.xml").write_text("<testsuite tests='9'/>")
    assert check("junit_report", path="r.xml").reason == "no test ran"
