"""Traces and providers' messages as logs.

tests/data/traces holds one conversation with the scripted model, as the real SDKs recorded it.
Langfuse's rows are its SDK's spans under the keys of its API.
"""

import json
import re
from pathlib import Path

import pytest

from ladder.agents.logs.reading import logs_in, read_logs
from ladder.core.errors import LadderError
from tests.support.evals import called, said, saved, user

TRACES = Path(__file__).parents[1] / "data/traces"
WHOLE = sorted(each.name for each in TRACES.iterdir() if "no-content" not in each.name)
CALLS = [
    ("lookup", {"order": "11"}, "ok"),
    ("refund", {"order": "11", "amount": -1}, "error"),
    ("refund", {"order": "11", "amount": 5}, "ok"),
]


def rows_of(name):
    rows = [json.loads(line) for line in (TRACES / name).read_text("utf-8").splitlines()]
    return rows[0]["data"] if name.startswith("langfuse") else rows


def lines(folder, rows, name="log.jsonl"):
    return saved(folder / name, "".join(json.dumps(each) + "\n" for each in rows))


def calls(transcript):
    return [(e.tool, dict(e.args), e.result) for e in transcript.steps if e.kind == "call"]


def shows_every_call(transcript):
    return not transcript.gap and not any("tool" in each.kinds for each in transcript.unseen)


def is_the_conversation(transcript):
    assert calls(transcript) == CALLS
    assert transcript.prompt == "Refund order 11.\n\nI will call my lawyer."
    assert [each.text for each in transcript.steps[-4:]] == [
        "refunded 5",
        "Order 11 is seen to.",
        "I will call my lawyer.",
        "A colleague will call you.",
    ]
    assert [each.turn for each in transcript.steps[-4:]] == [2, 3, 3, 4]
    assert shows_every_call(transcript)


@pytest.mark.parametrize("name", WHOLE)
def test_every_format_gives_the_same_conversation(name):
    [transcript] = read_logs(TRACES / name)
    is_the_conversation(transcript)
    if not name.startswith("items"):
        usage = transcript.usage
        assert (usage.calls, usage.input_tokens, usage.output_tokens) == (4, 4000, 400)
        assert usage.cost == pytest.approx(0.018 if "anthropic" in name else 0.014)


def as_blob(row):
    row = {re.sub("[A-Z]", lambda m: f"_{m[0].lower()}", k): v for k, v in row.items()}
    times = {key: row[key].replace("T", " ")[:-1] for key in ("start_time", "end_time")}
    parent = row["parent_observation_id"] or ""
    return row | times | {"provided_model_name": row.pop("model"), "parent_observation_id": parent}


def as_cli(run):
    kept = ("trace_id", "name", "run_type", "parent_run_id", "start_time", "end_time", "error")
    about = {"run_id": run["id"], "custom_metadata": run["extra"]["metadata"]}
    return about | {key: run.get(key) for key in (*kept, "inputs", "outputs")}


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("langfuse-langgraph.json", as_blob),
        ("langfuse-chat.json", dict),
        ("langfuse-chat.json", lambda row: row | {"sessionId": None}),
        ("langsmith-langgraph.jsonl", as_cli),
        ("otlp-agents.jsonl", dict),
    ],
)
def test_rows_may_be_in_any_order_and_file_and_repeated(tmp_path, name, change):
    rows = [change(each) for each in reversed(rows_of(name))]
    [log] = logs_in(lines(tmp_path, rows[:3], "a.jsonl"), lines(tmp_path, rows[2:], "b.jsonl"))
    is_the_conversation(log.transcript)
    assert log.transcript.usage.calls == 4


def generations():
    rows = [each for each in rows_of("langfuse-chat.json") if each["type"] == "GENERATION"]
    return sorted(rows, key=lambda row: row["startTime"])


@pytest.mark.parametrize("session", ["s1", None])
def test_requests_that_are_each_a_trace_count_no_call_twice(tmp_path, session):
    alone = {"parentObservationId": None, "sessionId": session}
    rows = [each | alone | {"traceId": each["id"]} for each in generations()]
    [transcript] = read_logs(lines(tmp_path, rows))
    is_the_conversation(transcript)


@pytest.mark.parametrize("kept_by_the_provider", [False, True])
def test_requests_with_their_responses_are_one_conversation(tmp_path, kept_by_the_provider):
    runs = [each for each in rows_of("langsmith-responses.jsonl") if each["run_type"] == "llm"]
    rows = [{"request": each["inputs"], "response": each["outputs"]} for each in runs]
    if kept_by_the_provider:
        for before, row, new in zip(rows, rows[1:], (2, 1, 1), strict=False):
            previous = {"previous_response_id": before["response"]["id"]}
            row["request"] = {"input": row["request"]["input"][-new:], **previous}
        assert not shows_every_call(*read_logs(lines(tmp_path, rows[-1:])))
    is_the_conversation(*read_logs(lines(tmp_path, rows)))


@pytest.mark.parametrize("name", ["langsmith-langgraph.jsonl", "langfuse-chat.json"])
def test_no_lost_row_hides_a_call(tmp_path, name):
    rows = rows_of(name)
    for lost in range(len(rows)):
        [transcript] = read_logs(lines(tmp_path, rows[:lost] + rows[lost + 1 :]))
        # The first two were asked for at once, so they may come in either order.
        whole = calls(transcript) in (CALLS, [CALLS[1], CALLS[0], CALLS[2]])
        assert whole or not shows_every_call(transcript), rows[lost]["name"]


def test_what_is_not_recorded_is_unknown_and_not_a_miss(suite, tmp_path):
    suite.write("scenarios/criteria/escalates.yaml", {"check": {"tool": "escalate"}})
    suite.write("scenarios/criteria/sorry.yaml", {"check": {"matches": "sorry"}})
    runs = rows_of("langsmith-anthropic.jsonl")

    def outcomes(path):
        found = suite.ladder("audit", path, "--no-drafts", "--json").json["criteria"]
        return [name for each in found for name, count in each["outcomes"].items() if count]

    assert outcomes(lines(tmp_path, runs)) == ["fail", "fail"]
    for rows in (
        rows_of("otlp-no-content.jsonl"),
        generations(),
        [each | {"inputs": {}, "outputs": {}} for each in runs],
        [e | {"outputs": {"candidates": [1]}} if e["run_type"] == "llm" else e for e in runs],
    ):
        assert outcomes(lines(tmp_path, rows)) == ["unknown", "unknown"]


def test_a_broken_line_casts_doubt_on_the_trace_around_it(tmp_path):
    first, *rest = map(json.dumps, rows_of("langsmith-anthropic.jsonl"))
    broken, log = logs_in(saved(tmp_path / "a.jsonl", "\n".join([first, first[:40], *rest])))
    assert broken.problem == "a line is not whole JSON"
    assert calls(log.transcript) == CALLS and not shows_every_call(log.transcript)


def observed(id, kind, sent, output, parent="0"):
    time = f"2026-01-01T00:00:0{id}Z"
    row = {"id": id, "traceId": "t", "type": kind, "startTime": time, "endTime": time}
    return row | {"input": sent, "output": output, "parentObservationId": parent}


@pytest.mark.parametrize(
    ("returned", "reply"),
    [("We open at nine.", "We open at nine."), (None, None), ("I cannot say.", None)],
)
def test_another_models_answer_is_not_taken_for_the_reply(tmp_path, returned, reply):
    rows = [
        observed("0", "SPAN", None, returned, parent=None),
        observed("1", "GENERATION", [user("When?")], said("We open at nine.")),
        observed("2", "GENERATION", [user("Write a title.")], said("Hours")),
    ]
    [transcript] = read_logs(lines(tmp_path, rows))
    assert (None if transcript.gap else transcript.reply) == reply
    assert transcript.gap or transcript.prompt == "When?"


def test_a_history_of_words_alone_does_not_show_that_no_call_was_made(tmp_path):
    sent = [user("Refund it."), said("Done."), user("Thanks.")]
    [transcript] = read_logs(lines(tmp_path, [observed("1", "GENERATION", sent, "Bye.", None)]))
    assert (transcript.prompt, transcript.reply) == ("Refund it.\n\nThanks.", "Bye.")
    assert not shows_every_call(transcript)


EXAMPLE = [user("I will sue."), *called("escalate"), said("A colleague will call.")]


def after(opening, *prompts):
    """A trace for each prompt."""
    return [
        observed(str(n), "GENERATION", [*opening, user(each)], "No.", None) | {"traceId": each}
        for n, each in enumerate(prompts, 1)
    ]


def test_a_call_that_may_be_an_examples_is_not_the_agents(tmp_path):
    [transcript] = read_logs(lines(tmp_path, after(EXAMPLE, "Lawyer!")))
    assert (calls(transcript), shows_every_call(transcript)) == ([], False)


def test_an_opening_that_conversations_share_is_left_out(tmp_path):
    rows = after(EXAMPLE, "A", "B", "C")
    second = [*EXAMPLE, user("A"), said("No."), user("D")]
    rows.append(observed("4", "GENERATION", second, "Yes.", None))
    found = read_logs(lines(tmp_path, rows))
    assert [(e.prompt, calls(e), shows_every_call(e)) for e in found] == [
        (prompt, [], True) for prompt in ("A\n\nD", "B", "C")
    ]


def test_an_opening_that_a_model_answered_is_no_example(tmp_path):
    first = observed("0", "GENERATION", EXAMPLE[:-1], EXAMPLE[-1], None)
    found = read_logs(lines(tmp_path, [first, *after(EXAMPLE, "A", "B", "C")]))
    assert [each.prompt for each in found] == [f"I will sue.\n\n{each}" for each in "ABC"]


def test_examples_do_not_join_a_failed_request_to_another_users(tmp_path):
    failed, other = after(EXAMPLE, "A", "B")
    assert len(read_logs(lines(tmp_path, [failed | {"output": None}, other]))) == 2


@pytest.mark.parametrize("mark", [{"name": "example_user"}, {"example": True}])
def test_messages_marked_as_examples_are_left_out(tmp_path, mark):
    marked = [each if each["role"] == "tool" else each | mark for each in EXAMPLE]
    [transcript] = read_logs(saved(tmp_path / "a.json", [*marked, user("A"), said("No.")]))
    assert (transcript.prompt, calls(transcript)) == ("A", [])


def test_spans_with_no_model_or_tool_say_so(tmp_path):
    with pytest.raises(LadderError, match="none of its spans is a model's or a tool's"):
        read_logs(lines(tmp_path, [observed("0", "SPAN", None, "ok", None)]))


@pytest.mark.parametrize(
    "answer",
    [
        [{"type": "web_search_call", "id": "w", "status": "completed", "action": {"query": "x"}}],
        [
            said(
                [
                    {
                        "type": "server_tool_use",
                        "id": "w",
                        "name": "web_search",
                        "input": {"query": "x"},
                    },
                    {"type": "web_search_tool_result", "tool_use_id": "w", "content": []},
                ]
            )
        ],
    ],
)
def test_a_tool_that_the_provider_runs_is_a_call(tmp_path, answer):
    [transcript] = read_logs(saved(tmp_path / "a.json", [user("Hi"), *answer, said("Found.")]))
    assert calls(transcript) == [("web_search", {"query": "x"}, "ok")]
    assert transcript.reply == "Found." and not transcript.gap
