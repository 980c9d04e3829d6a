"""What a live session leaves in the store, and what `ledger` prints of it, under the operator's settings."""

import json
import sqlite3
from contextlib import closing

import pytest

from sayso import config
from sayso.issuing.verification import verify
from sayso.model.events import Gap, Prompted, Session
from sayso.session.hooks import Engine
from sayso.store.store import Store, store_path


def save(text):
    (config.private_folder() / "config.toml").write_text(text)


@pytest.fixture
def play(repo):
    """One turn. Gives what the user was told."""

    def turn(session="s1", output="Ada Falconer"):
        call = {"tool_name": "Bash", "tool_use_id": "1", "tool_input": {"command": "psql -h db.falcon.example payroll"}}
        hooks = [
            ("SessionStart", {"source": "startup"}),
            ("UserPromptSubmit", {"prompt": "Fix the Falcon merger."}),
            ("PreToolUse", call),
            ("PostToolUse", call | {"tool_response": {"stdout": output, "stderr": ""}}),
            ("Stop", {"last_assistant_message": "Falcon is fixed."}),
        ]
        with closing(Engine()) as engine:
            payloads = (
                {"hook_event_name": name, "session_id": session, "cwd": str(repo), **more} for name, more in hooks
            )
            return "".join(engine.respond("claude-code", json.dumps(each).encode(), {}) for each in payloads)

    return turn


def age(hours):
    with closing(sqlite3.connect(store_path())) as db, db:
        db.execute("UPDATE events SET at = at - ?", (hours * 3600,))


def is_erased(session):
    with Store.open(writer=False) as store:
        return all(isinstance(event, Gap) for event in store.events(store.find_session(session)[0]))


def test_with_settings_that_never_parsed_nothing_is_recorded_and_each_session_is_told(play, repo):
    save(f'exclude = ["{repo}"]\non_flag = tell')
    assert all("no session is recorded" in play(session) for session in ("s1", "s2"))
    assert not store_path().exists()


def test_the_last_good_copy_applies_and_each_session_is_told(play):
    save('privacy = "hashes"')
    play()
    save("privacy = hashes")
    assert all("last good copy" in play(session) for session in ("s2", "s3"))
    with Store.open() as store:
        assert [stored.receipt.privacy for stored in store.receipts()] == ["hashes"] * 3


@pytest.mark.parametrize("level", ["summary", "hashes"])
def test_a_private_sessions_text_goes_after_a_day_unused_and_its_receipt_still_verifies(play, level):
    play("open")
    save(f'privacy = "{level}"')
    play("private")
    with Store.open() as store:
        receipt = store.receipt().receipt
        bodies = [body for (body,) in store.rows("SELECT body FROM events WHERE session = 2")]
    age(23)
    play("second")
    assert not is_erased("private")
    age(2)
    play("third")
    assert [is_erased(session) for session in ("open", "private", "second")] == [False, True, False]
    on_disk = b"".join(path.read_bytes() for path in config.home().glob("store.db*"))
    assert not any(body in on_disk for body in bodies)
    assert (verify(receipt.id).status, verify(receipt.id).chain) == ("valid", "whole")


def test_a_session_that_was_erased_can_be_resumed(play):
    save('privacy = "summary"')
    play()
    age(25)
    assert "not checked" not in play()
    with Store.open() as store:
        assert [verify(stored.receipt.id).chain for stored in store.receipts()] == ["whole", "whole"]


@pytest.mark.parametrize("level", ["summary", "hashes"])
@pytest.mark.parametrize("when", ["recorded", "read"])
def test_the_ledger_prints_no_more_than_a_receipt(play, sayso, repo, level, when):
    save(f'privacy = "{level}"' if when == "recorded" else "")
    play()
    save(f'privacy = "{level}"' if when == "read" else "")
    for form in ([], ["--json"], ["--audit"]):
        shown = sayso("ledger", *form, cwd=repo).stdout
        assert "s1" in shown and "falcon" not in shown.lower() and str(repo) not in shown
    assert ("psql #" in shown) == (level == "summary")
    refused = sayso("ledger", "--output", "6", cwd=repo)
    assert (refused.returncode, level in refused.stderr) == (2, True)


def test_the_ledger_shows_this_projects_session_before_a_later_one_elsewhere(play, sayso, repo):
    play()
    with Store.open() as store:
        store.append(store.session_key(Session("codex", "s2", "/src/client")), [Prompted("Later.")])
    assert json.loads(sayso("ledger", "--json", cwd=repo).stdout)["session"] == "s1"


@pytest.mark.parametrize("level", ["full", "summary"])
def test_the_audit_copy_is_reduced_and_output_that_could_not_be_fetched_is_not_shortened(play, level):
    save(f'privacy = "{level}"\n[guard]\naudit_log_path = "audit.jsonl"\nsummary_threshold_chars = 8000')
    shortened = "--output" in play(output="Ada Falconer\n" * 2000)
    copy = (config.home() / "audit.jsonl").read_text()
    assert (shortened, "falcon" in copy.lower(), "psql" in copy) == (level == "full", level == "full", True)
