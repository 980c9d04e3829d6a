import gzip
import shutil
from importlib import import_module

import pytest

from sayso import audit
from sayso.hosts.packed import PACKINGS
from tests.auditing.transcripts import transcript, turn
from tests.hosts.claude_code.sessions import write


def pack(path, packing=PACKINGS[0]):
    packed = path.with_name(path.name + packing.suffix)
    packed.write_bytes(import_module(packing.module).compress(path.read_bytes()))
    path.unlink()
    return packed


def headlines(path):
    return [receipt.headline for receipt in audit(path)]


@pytest.mark.parametrize("packing", PACKINGS, ids=lambda packing: packing.suffix)
def test_a_compressed_transcript_is_audited_like_any_other(tmp_path, packing):
    plain = headlines(transcript(tmp_path / "a.jsonl", "verified", "contradicted"))
    assert headlines(pack(tmp_path / "a.jsonl", packing)) == headlines(tmp_path) == plain
    assert "contradicted" in plain


def test_a_compressed_copy_beside_its_original_is_not_judged_twice(tmp_path):
    pack(transcript(tmp_path / "a.jsonl", "contradicted"))
    transcript(tmp_path / "a.jsonl", "contradicted")
    assert headlines(tmp_path) == ["contradicted"]


def test_a_compressed_subagent_is_read_with_its_session(tmp_path):
    prompt, call, outcome, answer = turn("contradicted")
    (tmp_path / "s/subagents").mkdir(parents=True)
    files = {
        tmp_path / "s.jsonl": {1: prompt, 4: answer},
        tmp_path / "s/subagents/agent-x.jsonl": {2: call, 3: outcome},
    }
    for path, lines in files.items():
        write(path, *(line | {"sessionId": "s", "timestamp": f"2026-01-01T00:00:0{at}Z"} for at, line in lines.items()))
        pack(path)
    assert headlines(tmp_path) == ["contradicted"]


@pytest.mark.parametrize("turns", [1, 600], ids=["short", "long"])
def test_one_that_is_cut_off_is_named(tmp_path, sayso, turns):
    whole = transcript(tmp_path / "a.jsonl", *["verified"] * turns).read_bytes()
    (tmp_path / "logs").mkdir()
    (tmp_path / "logs/a.jsonl.gz").write_bytes(gzip.compress(whole)[:-20])
    done = sayso("audit", "logs")
    assert (done.returncode, "a.jsonl.gz is damaged or cut off" in done.stderr) == (2, True)


@pytest.mark.parametrize("kind", ["zip", "gztar"])
def test_an_archive_of_transcripts_is_named_and_any_other_is_passed_over(tmp_path, sayso, kind):
    for name in ("sessions", "other", "logs"):
        (tmp_path / name).mkdir()
    transcript(tmp_path / "sessions/a.jsonl", "contradicted")
    transcript(tmp_path / "logs/b.jsonl", "verified")
    for name in ("sessions", "other"):
        shutil.make_archive(tmp_path / "logs" / name, kind, tmp_path / name)
    done = sayso("audit", "logs")
    assert (done.returncode, done.stderr.count("is an archive"), "sessions." in done.stderr) == (2, 1, True)
