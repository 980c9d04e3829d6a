"""Hermes's own habits, which would fool a plugin that took its hooks at their word."""

import json

from sayso.model.events import CallEnded, CallStarted, Prompted
from sayso.model.replies import MARK
from tests.real_hosts.drive_hermes.harness import (
    CLAIM,
    EXIT,
    FIX,
    OFFLINE,
    RUN,
    TESTS,
    call,
    events,
    hermes,
    receipts,
    shell,
    verdicts,
)

__all__ = ["hermes"]


def test_the_hidden_review_turn_gets_no_receipt(hermes):
    hermes.configure(skills={"creation_nudge_interval": 1})
    review = [call("memory", action="add", target="memory", content="x is 2"), {"say": "The build passes."}]
    scripts = {"Review the conversation above": review, "Work.": [FIX, RUN, CLAIM]}
    hermes.converse(scripts, ("Self-improvement review", *EXIT))
    assert [(each.message, each.activity.calls) for each in receipts()] == [("All tests pass.", 2)]
    assert (len(events(Prompted)), len(events(CallEnded))) == (1, 2)


def test_a_background_run_that_fails_later_is_evidence_and_no_request(hermes):
    started = shell(f"sleep 3; {TESTS}", background=True, notify_on_complete=True)
    hermes.converse({"Work.": [started, {"say": "I will wait."}, CLAIM]}, ("sayso: 1 ", *EXIT))
    assert [verdicts(each) for each in receipts()] == [[], ["contradicted"]]
    assert [each.human for each in events(Prompted)] == [True, False]


def test_a_subagents_work_counts_and_its_answer_has_no_footer(hermes, sayso):
    scripts = {"Mend it.": [FIX, RUN, CLAIM], "Work.": [call("delegate_task", goal="Mend it."), CLAIM]}
    played = hermes.play(scripts, ["-z", "Work."])
    assert [verdicts(each) for each in receipts()] == [["verified"]]
    assert [bool(each.agent) for each in events(CallEnded)] == [True, True, False]
    assert "All tests pass." in played.results()[0]
    assert "sayso" not in json.loads(played.results()[0])["results"][0]["summary"]
    assert json.loads(sayso("audit", "--json").stdout)["headline"] == "verified"


def test_the_paragraph_of_hermess_own_verifier_is_not_the_agents_claim(hermes):
    missed = call("patch", mode="replace", path="test_app.py", old_string="nothing like this is there", new_string="y")
    played = hermes.chat([missed, FIX, RUN, CLAIM], "-Q")
    assert "File-mutation verifier" in played.shown[0]
    assert [(each.message, verdicts(each)) for each in receipts()] == [("All tests pass.", ["verified"])]


def test_hermess_own_nudges_start_no_turn_live_or_in_an_audit(hermes, sayso):
    hermes.configure(agent={"verify_on_stop": True})
    played = hermes.chat([FIX, RUN, CLAIM, CLAIM, CLAIM], "-Q")
    assert (played.told("[System: You edited code"), played.told("does not back")) == (2, 0)
    assert [verdicts(each) for each in receipts()] == [["verified"]]
    assert json.loads(sayso("audit", "--json").stdout)["headline"] == "verified"


def test_evidence_outlives_a_turn_that_the_model_broke_off(hermes):
    scripts = {"Go on.": [CLAIM], "Work.": [shell(TESTS), {"fail": 400}]}
    hermes.play(scripts, ["chat", "-q", "Work."], ["chat", "-c", "-q", "Go on."])
    assert [(each.request, verdicts(each)) for each in receipts()] == [("Go on.", ["contradicted"])]


def test_the_anchor_comes_back_after_a_resume(hermes):
    scripts = {"Work.": [FIX, {"say": "That is all."}, {"say": "Goodbye."}]}
    played = hermes.play(scripts, ["chat", "-q", "Work."], ["chat", "-c", "-q", "Go on."])
    assert [played.told("Not validated", request) for request in range(3)] == [0, 0, 1]


def test_the_anchor_comes_back_after_compaction(hermes):
    small = {"context_length": 64000}
    hermes.configure({"sayso": {"summary_threshold_chars": 50000}}, model=OFFLINE["model"] | small)
    filler = [shell(f"seq -f {name}-%g 4000") for name in "abcdefgh"]
    played = hermes.chat([FIX, *filler, shell("pwd"), {"say": "That is all."}], "-Q")
    compacted = next(each for each in range(len(played.requests)) if played.told("[CONTEXT COMPACTION", each))
    assert [played.told("request began", each) for each in (compacted, compacted + 1)] == [0, 1]


def test_an_interrupted_run_is_no_pass_in_the_turn_that_follows(hermes):
    (hermes.project / "test_app.py").write_text("import time\ntime.sleep(100)\n")
    scripts = {"Stop.": [CLAIM], "Work.": [shell(TESTS)]}
    hermes.converse(scripts, ("-m unittest", "Stop.", "\r"), ("sayso: 1 ", *EXIT))
    assert [(each.request, verdicts(each)) for each in receipts()] == [("Stop.", ["unverified"])]


def test_the_guard_sees_paths_where_the_shell_stands(hermes):
    for name in ("a", "b", "c"):
        (hermes.project / name).mkdir()
    moves = [shell("cd a"), shell('D=../b; cd "$(echo $D)"'), shell("pwd", workdir=str(hermes.project / "c"))]
    write = call("write_file", path="here.txt", content="here\n")
    hermes.chat([*(step for move in moves for step in (move, write)), {"say": "Goodbye."}], "-Q")
    written = sorted(map(str, hermes.project.glob("*/here.txt")))
    assert len(written) == 3
    assert [path for each in events(CallStarted) for path in each.call.paths] == written


def test_parallel_calls_are_each_recorded_once_in_one_chain(hermes, sayso):
    for number in range(8):
        (hermes.project / f"{number}.txt").write_text(f"text {number}\n")
    hermes.chat([{"call": [["read_file", {"path": f"{number}.txt"}] for number in range(8)]}, {"say": "Hello."}], "-Q")
    assert sorted(each.result.output.strip() for each in events(CallEnded)) == [f"text {n}" for n in range(8)]
    assert sayso("verify", receipts()[0].id).returncode == 0


def test_long_output_is_shortened_for_the_model_and_whole_in_the_record(hermes):
    hermes.configure({"sayso": {"summary_threshold_chars": 8000}})
    played = hermes.chat([shell("seq 1 4000; false"), {"say": "Hello."}], "-Q")
    result = json.loads(played.results()[0])
    assert (result["exit_code"], MARK in result["output"], "\n2000\n" in result["output"]) == (1, True, False)
    assert "\n2000\n" in events(CallEnded)[0].result.output


def test_the_classifier_asks_hermess_own_model_under_proofrails_settings(hermes):
    hermes.configure({"proofrail": {"enforcement_mode": "strict", "llm_classifier_enabled": "yes"}})
    decision = {"decision": "block", "reason": "the test is unread", "guidance": [], "evidence_gap": "target_state"}
    played = hermes.chat([call("read_file", path="app.py"), FIX, {"say": "Hello."}], "-Q", structured=decision)
    assert (len(played.asides), (hermes.project / "app.py").read_text()) == (1, "x = 1\n")
    assert "the test is unread" in played.results()[1]


def test_the_agent_runs_a_plan_inside_the_fence_and_is_refused_outside(hermes, sayso):
    hermes.configure({"proofops": {"settings": {"allowed_paths": [str(hermes.project)]}}})
    assert sayso("plan", "new", "--dir", ".", "--out", "plan.json", cwd=hermes.project).returncode == 0
    outside = hermes.scratch / "plan.json"
    outside.write_bytes((hermes.project / "plan.json").read_bytes())
    steps = [call("sayso_run_plan", plan=plan) for plan in ("plan.json", str(outside))]
    steps += [
        RUN,
        call("sayso_check_draft", text="All tests pass."),
        call("skill_view", name="sayso:verify-before-done"),
    ]
    played = hermes.chat([*steps, {"say": "Hello."}], "-Q")
    inside, refused, _, draft, skill = map(json.loads, played.results())
    assert (inside["claimable"], refused["ran"], draft["headline"]) == (True, False, "contradicted")
    assert "plugins.entries.sayso" in refused["refused"]
    assert "claimable" in skill["content"]
