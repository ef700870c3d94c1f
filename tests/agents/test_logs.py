import json
from collections import Counter
from pathlib import Path

import pytest
from attrs import evolve
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ladder.agents.logs import atif
from ladder.agents.logs.reading import logs_in, read_logs
from ladder.core.errors import LadderError
from ladder.core.transcript import Action, Attachment, Ending, Proof, Step, Transcript, Usage
from tests.support.evals import called, said, saved, user

REAL = Path(__file__).parents[1] / "data" / "logs"
READ = called("read_file", path="a.md")


def log_in(folder, value, name="log.json"):
    return saved(folder / name, value)


def trajectory(*steps, **more):
    numbered = [{"step_id": n, "message": "", **step} for n, step in enumerate(steps, 1)]
    agent = {"name": "a", "version": "1"}
    return {"schema_version": "ATIF-v1.7", "agent": agent, "steps": numbered, **more}


def atif_call(tool, result, **arguments):
    call = {"tool_call_id": "c", "function_name": tool, "arguments": arguments}
    results = [] if result is None else [{"source_call_id": "c", **result}]
    return {"source": "agent", "tool_calls": [call], "observation": {"results": results}}


DONE = {"source": "agent", "message": "Done."}


@pytest.mark.parametrize(
    ("messages", "ending"),
    [
        ([user("Hi"), *READ, said("Done.")], "done"),
        ([user("Hi"), said("Done."), user("Thanks. ###STOP###")], "done"),
        ([user("Hi"), *called("transfer_to_human_agents")], "done"),
        ([user("Hi"), *READ], "stopped"),
        ([user("Hi"), READ[0]], "stopped"),
        ([user("Hi"), said("Done."), user("And now?")], "stopped"),
        ([user("Hi"), said(None)], "empty"),
        ([user("Hi"), said("Do") | {"finish_reason": "length"}], "cut"),
    ],
)
def test_a_message_list_is_whole_only_if_the_agent_ended_it(tmp_path, messages, ending):
    [transcript] = read_logs(log_in(tmp_path, messages))
    assert transcript.ending.kind == ending


@pytest.mark.parametrize("form", ["bare", "record", "records", "wrapped", "lines", "by message"])
def test_each_way_to_hold_messages_gives_the_same_steps(tmp_path, form):
    messages = [{"role": "system", "content": "Be kind."}, user("Hi"), *READ, said("Done.")]
    record = {"id": 1, "messages": messages}
    path = {
        "bare": lambda: log_in(tmp_path, messages),
        "record": lambda: log_in(tmp_path, record),
        "records": lambda: log_in(tmp_path, [record]),
        "wrapped": lambda: log_in(tmp_path, {"logs": [record]}),
        "lines": lambda: log_in(tmp_path, f"\ufeff{json.dumps(record)}\r\n\r\n", "a.jsonl"),
        "by message": lambda: log_in(tmp_path, "\n".join(map(json.dumps, messages)), "a.jsonl"),
    }[form]()
    [transcript] = read_logs(path)
    assert [(step.kind, step.turn) for step in transcript.steps] == [
        ("user", 0),
        ("call", 1),
        ("say", 2),
    ]
    assert transcript.steps[1].actions == (Action("read", "a.md"),)


def test_a_broken_line_hides_no_other_session(tmp_path):
    line = json.dumps({"messages": [user("Hi"), said("Done.")]})
    path = log_in(tmp_path, f"{line}\n{line}\n{line[:30]}", "a.jsonl")
    assert [bool(log.transcript) for log in logs_in(path)] == [True, True, False]
    with pytest.raises(LadderError, match=r"a\.jsonl:3: a line is not whole JSON"):
        read_logs(path)


@pytest.mark.parametrize(
    "messages",
    [
        [user("Hi"), said([{"toolUse": {"name": "Read", "input": {}}}]), said("Done.")],
        [user("Hi"), {"type": "item_reference", "id": "fc_1"}, said("Done.")],
        [user("Hi"), {"role": "assistant", "parts": [{"functionCall": {}}]}, said("Done.")],
        [user("Hi"), READ[1], said("Done.")],
    ],
)
def test_a_list_that_could_hide_a_call_is_refused(tmp_path, messages):
    with pytest.raises(LadderError, match=r"log\.json: "):
        read_logs(log_in(tmp_path, messages))


def test_atif_paths_are_taken_from_the_folder_that_it_names(tmp_path):
    log = trajectory(atif_call("Read", {"content": "x"}, file_path="/app/a.md"), DONE)
    log["agent"]["extra"] = {"cwds": ["/app"]}
    [transcript] = read_logs(log_in(tmp_path, log))
    assert transcript.steps[0].actions == (Action("read", "a.md"),)
    assert transcript.gap is None


def delegated(**reference):
    return trajectory(atif_call("Agent", {"subagent_trajectory_ref": [reference]}), DONE)


@pytest.mark.parametrize(
    ("log", "ending"),
    [
        (trajectory(atif_call("Read", None, file_path="a.md")), "stopped"),
        (trajectory(DONE, continued_trajectory_ref="next.json"), "stopped"),
        (delegated(trajectory_path="b"), "cut"),
        (delegated(trajectory_id="b"), "cut"),
    ],
)
def test_atif_with_a_part_missing_is_not_whole(tmp_path, log, ending):
    assert read_logs(log_in(tmp_path, log))[0].ending.kind == ending


def test_an_exported_transcript_keeps_its_subagents_results_and_ending(tmp_path):
    read = Step("call", "no", "Read", {"file_path": "/w/a"}, (Action("read", "a"),), "denied", "r")
    transcript = Transcript(
        (
            Step("user", "Go"),
            Step("say", "Asking.", turn=1, model="m"),
            Step("call", "ok", "Agent", id="outer", turn=1, model="m"),
            Step("call", "ok", "Agent", id="inner", parent="outer", turn=1),
            evolve(read, parent="inner", turn=1),
            Step("call", tool="Bash", result="pending", id="b", turn=2, model="m"),
        ),
        Ending("timeout", "after 300 s"),
        Proof("m", "2.1", ("skill",)),
        Usage(2, 30, 10, 5, 0.25),
        (Attachment("draft", {"id": 7}),),
    )
    written = atif.write(transcript, "trial-1", "claude-code")
    assert written["schema_version"] == "ATIF-v1.7"
    assert [step["step_id"] for step in written["steps"]] == [1, 2, 3]
    assert read_logs(log_in(tmp_path, written)) == [transcript]


def test_the_real_clis_logs_are_told_apart():
    for agent in ("claude-code", "codex"):
        logs = [log for path in (REAL / agent).rglob("*.jsonl") for log in logs_in(path)]
        assert {log.problem for log in logs} == {
            "",
            "it is a subagent's log, which is read with its parent's",
        }
        assert any(step.parent for log in logs if log.transcript for step in log.transcript.steps)


def test_the_published_logs_load(reference_data):
    episodes = read_logs(reference_data / "tau-bench/gpt-4o-airline.json")
    # Five episodes ran into the benchmark's step limit.
    assert Counter(each.ending.kind for each in episodes) == {"done": 195, "stopped": 5}
    [openhands] = read_logs(reference_data / "atif/openhands.json")
    assert openhands.gap is None
    assert [a for step in openhands.steps for a in step.actions] == [
        Action("write", "/app/hello.txt")
    ]


KEYS = ["role", "content", "tool_calls", "function", "name", "messages", "steps", "source", "extra"]
VALUES = st.recursive(
    st.sampled_from([None, 1, "", "user", "assistant", "tool", "agent"]),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=4)
    ),
    max_leaves=10,
)


@settings(max_examples=80, suppress_health_check=list(HealthCheck))
@given(VALUES)
def test_any_json_gives_a_transcript_or_a_reason(tmp_path, value):
    forms = (value, [user("Hi"), said(value), value], trajectory(DONE) | {"steps": [value]})
    for form in forms:
        logs = list(logs_in(log_in(tmp_path, json.dumps(form))))
        assert logs
        assert all(bool(log.transcript) != bool(log.problem) for log in logs)
