"""Logs and streams that the real CLIs wrote, stripped of their makers' prompts."""

import json
import shutil
from pathlib import Path

import pytest

from ladder.agents.claude_code import log as claude_code
from ladder.agents.codex import rollout
from ladder.core.errors import LadderError

LOGS = Path(__file__).parents[1] / "data/logs"
STREAM = LOGS / "claude-code-stream.jsonl"
READERS = {"claude-code": claude_code.read_log, "codex": rollout.read_log}
PROMPT = "Publish an event whenever an order ships."


@pytest.fixture(params=READERS)
def log(request, tmp_path):
    """A copy of the main agent's log, with its subagent's beside it."""
    return min(shutil.copytree(LOGS / request.param, tmp_path / request.param).glob("*.jsonl"))


def read(log):
    return READERS[log.parent.name](log)


def files_touched(transcript):
    return [
        (str(action), step.result, step.parent is not None)
        for step in transcript.steps
        for action in step.actions
        if action.kind != "run"
    ]


def test_a_claude_code_log_has_its_denials_subagent_and_slash_command():
    transcript = claude_code.read_log(LOGS / "claude-code/session.jsonl")

    assert files_touched(transcript) == [
        ("read README.md", "ok", False),
        ("write events.py", "denied", False),
        ("read docs/adr/0003-messaging.md", "ok", True),
        ("skill release", "ok", False),
    ]
    assert transcript.prompt == f"{PROMPT}\n\n/release 1.2"
    assert (transcript.ending.kind, transcript.reply) == ("done", "Tagged.")
    assert (transcript.models, transcript.proof.version) == (("claude-sonnet-5-6",), "2.1.358")


def test_a_codex_log_has_the_calls_in_scripts_and_its_subagent_once():
    transcript = rollout.read_log(min((LOGS / "codex").iterdir()))

    assert files_touched(transcript) == [
        ("read README.md", "ok", False),
        ("write events.py", "ok", False),
        ("read docs/adr/0003-messaging.md", "ok", True),
    ]
    assert (transcript.prompt, transcript.ending.kind) == (PROMPT, "done")
    assert transcript.reply == "ADR 3 keeps messaging on the outbox table."
    assert (transcript.models, transcript.proof.version) == (("gpt-6.1-sol",), "0.177.4")
    assert (transcript.usage.calls, transcript.steps[-1].turn) == (7, 5)


def test_a_streams_cost_is_the_results_own_total():
    result = json.loads(STREAM.read_bytes().splitlines()[-1])
    usage = claude_code.read_log(STREAM).usage

    assert usage.cost == pytest.approx(result["total_cost_usd"])
    assert (usage.input_tokens, usage.cached_tokens, usage.output_tokens) == (750, 250, 100)


@pytest.mark.parametrize(
    ("changed", "ending"),
    [
        ({"subtype": "error_max_budget_usd", "is_error": True}, "turn_limit"),
        ({"subtype": "error_during_execution"}, "crash"),
        ({"is_error": True}, "crash"),
        ({"stop_reason": "max_tokens"}, "cut"),
        ({"result": "API Error: 401, the user said"}, "done"),
    ],
)
def test_a_streams_ending_comes_from_its_fields_and_not_its_text(tmp_path, changed, ending):
    *lines, result = STREAM.read_bytes().splitlines()
    stream = tmp_path / "stream.jsonl"
    stream.write_bytes(b"\n".join([*lines, json.dumps(json.loads(result) | changed).encode()]))

    assert claude_code.read_log(stream).ending.kind == ending


@pytest.mark.parametrize(
    ("code", "message", "ending"),
    [
        ({"response_too_many_failed_attempts": {"http_status_code": 429}}, "429", "rate_limit"),
        ({"http_connection_failed": {"http_status_code": 404}}, "404 Not Found", "setup"),
        ("internal_server_error", "high demand", "transport"),
        ("context_window_exceeded", "out of room", "context"),
        ("other", "stream disconnected before completion: stream closed", "transport"),
        ("other", "stream disconnected before completion: reason: content_filter", "filtered"),
        ("other", '{"error": {"message": "bad field"}}', "rejected"),
        ("a_later_code", "something new", "transport"),
        ("model_not_found", "no such model", "setup"),
        ("other", "workspace routing discovery failed", "transport"),
        ("other", "workspace routing discovery unauthorized (401)", "login"),
        ("other", '{"error": {"code": "context_length_exceeded"}}', "context"),
    ],
)
@pytest.mark.parametrize("log", ["codex"], indirect=True)
def test_each_of_codexs_errors_has_its_cause(log, code, message, ending):
    *lines, last = log.read_bytes().splitlines()
    row = json.loads(last)
    row["payload"]["error"] = {"message": message, "codex_error_info": code}
    log.write_bytes(b"\n".join([*lines, json.dumps(row).encode()]))

    assert read(log).ending.kind == ending


@pytest.mark.parametrize("log", ["claude-code"], indirect=True)
@pytest.mark.parametrize(
    ("old", "new"),
    [
        (PROMPT, f"<ide_selection>A private line</ide_selection>{PROMPT}"),
        ("docs/adr/0003", ".claude/worktrees/fix/docs/adr/0003"),
        ('"Bash"', '"Monitor"'),
    ],
)
def test_an_editor_a_worktree_or_a_monitor_changes_no_prompt_or_path(log, old, new):
    before = read(log)
    texts = {path: path.read_text("utf-8") for path in log.parent.rglob("*.jsonl")}
    for path, text in texts.items():
        path.write_text(text.replace(old, new), encoding="utf-8")

    assert old in "".join(texts.values())
    assert (read(log).prompt, files_touched(read(log))) == (before.prompt, files_touched(before))


@pytest.mark.parametrize("log", ["claude-code"], indirect=True)
@pytest.mark.parametrize("ending", ["transport", "cut"])
def test_a_subagent_that_failed_or_whose_own_subagent_is_unseen_leaves_a_gap(log, ending):
    [own] = log.parent.rglob("agent-*.jsonl")
    text = own.read_text("utf-8")
    fault = {"isApiErrorMessage": True, "message": {"model": "<synthetic>", "content": "API Error"}}
    failed = json.loads(text.splitlines()[-1]) | fault | {"uuid": "last"}
    delegated = text.replace('"Bash"', '"Agent"').replace('"Read"', '"Agent"')
    own.write_text(delegated if ending == "cut" else text + json.dumps(failed), encoding="utf-8")

    assert read(log).ending.kind == ending


@pytest.mark.parametrize("named", [True, False])
def test_an_older_logs_subagent_is_found_beside_it_among_others(tmp_path, named):
    source = LOGS / "claude-code"
    [subagent] = source.rglob("agent-*.jsonl")
    log = Path(shutil.copy(source / "session.jsonl", tmp_path))
    first = json.loads(subagent.read_text("utf-8").splitlines()[0])
    for name, other in {
        "0": {"sessionId": "other"},
        "1": {"message": {"content": "Warmup"}},
    }.items():
        (tmp_path / f"agent-{name}.jsonl").write_text(json.dumps(first | other), encoding="utf-8")
    assert claude_code.read_log(log).ending.kind == "cut"

    shutil.copy(subagent, tmp_path / (subagent.name if named else "agent-unnamed.jsonl"))

    assert claude_code.read_log(log) == claude_code.read_log(source / "session.jsonl")


def test_a_log_without_its_subagents_is_not_whole(log):
    for other in set(log.parent.rglob("*.jsonl")) - {log}:
        other.unlink()
    assert read(log).ending.kind == "cut"


def test_a_log_that_stops_half_way_through_a_line_is_not_whole(log):
    log.write_bytes(log.read_bytes()[:-40])
    assert read(log).ending.kind == "stopped"


def test_a_log_saved_on_windows_reads_the_same(log):
    before = read(log)
    log.write_bytes(b"\xef\xbb\xbf" + log.read_bytes().replace(b"\n", b"\r\n\r\n"))
    assert read(log) == before


def test_a_damaged_line_is_named(log):
    lines = log.read_bytes().splitlines()
    log.write_bytes(b"\n".join([*lines[:3], b"{oops", *lines[3:]]))
    with pytest.raises(LadderError, match=":4: not a JSON object"):
        read(log)


@pytest.mark.parametrize("content", [b"", b'{"a": 1}', b'{"type": "user", "payload": 3}', b"\xff"])
def test_another_kind_of_file_is_an_error(log, content):
    shutil.rmtree(log.parent)
    log.parent.mkdir()
    log.write_bytes(content)
    with pytest.raises(LadderError, match="is not a log of"):
        read(log)
