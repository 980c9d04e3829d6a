import json
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import Raw, Struct

from sayso.errors import SaysoError
from sayso.hosts import jsonl
from sayso.model.events import Gap


class Note(Struct):
    type: str
    text: str = ""
    bulk: Raw = Raw()


FIRST, LAST = b'{"type":"note","text":"first"}\n', b'{"type":"note","text":"last"}\n'


def read(folder, content, **options):
    (folder / "t.jsonl").write_bytes(content)
    records = jsonl.read_records(folder / "t.jsonl", Note, ("note",), **options)
    return [Gap if isinstance(record, Gap) else record.text for record in records]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (b'\xef\xbb\xbf{"type":"note","text":"a"}', ["a"]),
        (b'{"type":"note","text":"a"}\r', ["a"]),
        (b'{"type":"note","text":"a\\ud83d b"}', ["a\ufffd b"]),
        (b'{"type":"note","text":"a","bulk":"\\udc00"}', ["a"]),
        (b'{"type":"note","text":"a\xed\xa0\xbd"}', ["a\ufffd\ufffd\ufffd"]),
        (b'{"type":"note","text":"caf\xe9"}', ["caf\ufffd"]),
        (b'{"type":"note","text":"a\x00b"}', ["a\x00b"]),
        (b'\x00\x00{"type":"note","text":"a"}', ["a"]),
        (b'{"type":"note","text":"a","bulk":NaN}', ["a"]),
        (b"", []),
        (b" \r", []),
        (b'{"type":"new-kind","text":{"other":"shape"}}', []),
        (b"[1, 2]", []),
        (b'{"type":"note","text":7}', [Gap]),
        (b'{"type":"note","te', [Gap]),
        pytest.param(b'{"type":"note","bulk":' + b"[" * 200_000 + b"]" * 200_000 + b"}", [Gap], id="nested"),
    ],
)
def test_a_damaged_line_loses_no_other(tmp_path, line, expected):
    assert read(tmp_path, FIRST + line + b"\n" + LAST) == ["first", *expected, "last"]


def test_a_last_line_needs_no_newline_but_must_be_whole(tmp_path):
    assert read(tmp_path, FIRST + LAST[:-1]) == ["first", "last"]
    assert read(tmp_path, FIRST + LAST[:-5]) == ["first", Gap]


def test_an_oversized_line_is_skipped_in_bounded_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(jsonl, "LINE_LIMIT", 2**20)
    path = tmp_path / "t.jsonl"
    path.write_bytes(FIRST + b'{"type":"note","text":"' + b"x" * 2**25 + b'"}\n' + LAST)
    tracemalloc.start()
    first, gap, last = jsonl.read_records(path, Note)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (first.text, gap.reason, last.text) == ("first", "line 2 of t.jsonl is over 1 MB and was skipped", "last")
    assert peak < 2**23


def test_a_tail_starts_at_a_whole_line(tmp_path):
    assert read(tmp_path, FIRST + LAST, tail=len(LAST)) == ["last"]
    assert read(tmp_path, FIRST + LAST, tail=len(LAST) + 5) == ["last"]
    assert read(tmp_path, FIRST + LAST, tail=999) == ["first", "last"]


def test_a_file_that_cannot_be_opened_is_named(tmp_path):
    with pytest.raises(SaysoError, match=r"absent\.jsonl cannot be read"):
        list(jsonl.read_records(tmp_path / "absent.jsonl", Note))


@given(junk=st.binary(max_size=60))
def test_no_junk_costs_a_neighbour(tmp_path, junk):
    found = read(tmp_path, FIRST + junk + b"\n" + LAST)
    assert (found[0], found[-1]) == ("first", "last")


@given(text=st.text(st.characters(exclude_categories=())))
def test_whatever_javascript_writes_comes_out_as_valid_text(text):
    found = jsonl.decode_payload(json.dumps({"type": "note", "text": text}).encode(), Note).text
    assert found == text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


@pytest.mark.parametrize("payload", [b"", b"password hunter2", b"[]", b'{"type":1}', b"\xff\xfe", b"[" * 9999])
def test_garbage_is_refused_without_being_quoted(payload):
    with pytest.raises(SaysoError, match="could not be read") as caught:
        jsonl.decode_payload(payload, Note)
    assert "hunter2" not in str(caught.value)
