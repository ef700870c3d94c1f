"""Current models on each API, and the settings that choose between the APIs."""

import pytest

import ladder
from ladder.agents.api import Anthropic, OpenAI
from ladder.core.agent import MockTool, Wording
from ladder.suite.fingerprint import settings_digest
from ladder.workspace.overlay import Overlay
from tests.support.playing import play, task
from tests.support.server import Raw, call, error, in_turn, say
from tests.support.suites import good

GPT, CLAUDE = "gpt-6.1-sol", "claude-sonnet-5-6"


@pytest.fixture
def trial(server, tmp_path):
    def trial(model=GPT, later=(), **settings):
        kind = Anthropic if model.startswith("claude") else OpenAI
        own = {"api": "responses"} if kind is OpenAI else {}
        agent = kind(model, server.url, shell=False, **own | settings)
        asked = task("Go.", wording=Wording(instructions="Be brief."), tools=(MockTool("ping"),))
        return play(agent, tmp_path, asked, Overlay({}), later)

    return trial


@pytest.fixture
def released(suite, server, monkeypatch):
    """A tier with no `base_url`, which a variable sends to the scripted server."""
    monkeypatch.setenv("OPENAI_API_KEY", "dummy-key")
    monkeypatch.setenv("OPENAI_BASE_URL", server.url + "/v1")
    suite.configure(tiers={"main": {"agent": "openai", "model": "gpt-4o", "retries": 0}})
    return suite


def test_a_current_model_runs_on_responses_by_default_and_nothing_is_stored(released, server):
    released.tier(model=GPT)
    done = released.run()
    assert (done.status, done.json["spend"]["usage"]["cost"]) == ("pass", pytest.approx(9 * 0.003))
    for request in server.requests:
        assert (request.path, request.body["store"]) == ("/v1/responses", False)
        assert request.system.startswith("Read docs/adr")
        assert {tool["strict"] for tool in request.body["tools"]} == {False}


@pytest.mark.parametrize("model", [GPT, CLAUDE])
def test_reasoning_goes_back_whole_through_calls_and_a_conversation(trial, server, model):
    both = say("Looking.") + call("ping") + call("read_file", path="none")
    server.script = in_turn(both, say("One."), call("ping"), say("Two."))
    transcript = trial(model, later=["And?"])
    assert transcript.ending.kind == "done"
    said = [step.tool or step.text for step in transcript.steps if step.kind != "user"]
    assert said == ["Looking.", "ping", "read_file", "One.", "ping", "Two."]
    last = server.requests[-1]
    assert (str(last.body).count("sealed"), len(last.results)) == (3, 3)
    if model == GPT:
        assert last.said[1:5] == both.responses(server.requests[0])["output"]


def response(*output, status="completed", **more):
    return Raw(200, {"status": status, "output": list(output), **more})


def failed(code):
    return response(status="failed", error={"code": code, "message": "No."})


def message(part, **more):
    return {"type": "message", "role": "assistant", "content": [part], **more}


def test_each_way_that_a_response_can_end_has_its_cause(trial, server):
    text = {"type": "output_text", "text": "I will"}
    for answer, cause in [
        (say("I will", stop="length"), "cut"),
        (say(None, stop="length"), "cut"),
        (say("No.", stop="filter"), "filtered"),
        (response(message({"type": "refusal", "refusal": "No."})), "filtered"),
        (response(message(text, status="incomplete")), "cut"),
        (response(message(text), status="incomplete"), "cut"),
        (response(status="queued"), "cut"),
        (response(status="cancelled"), "transport"),
        (failed("server_error"), "transport"),
        (failed("rate_limit_exceeded"), "rate_limit"),
        (failed("bio_policy"), "filtered"),
        (failed("context_length_exceeded"), "context"),
        (failed("insufficient_quota"), "login"),
    ]:
        server.script = in_turn(answer)
        assert trial().ending.kind == cause, answer


def test_a_server_with_no_responses_api_names_the_setting_that_mends_it(released, server):
    server.script = lambda request: good(request) if request.api == "chat" else error(404)
    done = released.run()
    assert (done.code, 'set api = "chat"' in done.err) == (2, True)
    released.tier(api="chat")
    assert released.run().status == "pass"


def test_params_of_the_other_api_are_refused_before_any_request(released, server):
    released.tier(params={"max_tokens": 900, "seed": 1, "store": True})
    done = released.run()
    assert (done.code, server.requests) == (2, [])
    remedy = 'write max_tokens as max_output_tokens, remove seed, remove store; or set api = "chat"'
    assert remedy in " ".join(done.err.split())
    assert released.ladder("status").code == 0
    released.tier(api="chat")
    assert released.run().status == "pass"


def test_evidence_from_one_api_does_not_count_for_the_other(released):
    def digest(**settings):
        released.tier(**settings)
        return settings_digest(ladder.load(released.root).tier())

    default = digest()
    assert released.run().status == "pass"
    assert digest(api="chat") != default
    assert released.ladder("status", "--json").status == "stale"
    assert digest(api="responses") == default
    assert released.run().status == "clear"
    assert digest(base_url="http://127.0.0.1:1") != digest(api="chat")


def test_a_setting_that_a_model_refuses_stops_the_tier_with_the_remedy(trial, server):
    for model, settings, remedy in [
        (GPT, {"api": "chat"}, 'set api = "responses"'),
        (GPT, {"params": {"temperature": 0}}, "remove temperature in the tier's params"),
        (CLAUDE, {"params": {"temperature": 0}}, "remove temperature in the tier's params"),
        ("gpt-4o", {"params": {"reasoning": {"effort": "low"}}}, "remove reasoning in"),
    ]:
        ending = trial(model, **settings).ending
        assert (ending.kind, remedy in ending.detail) == ("setup", True), ending
        assert server.refused.pop()


def test_a_server_that_keeps_reasoning_back_gets_the_remedy(trial, server):
    ping = {"type": "function_call", "id": "f", "call_id": "c", "name": "ping", "arguments": "{}"}
    server.script = in_turn(response({"type": "reasoning", "id": "r", "summary": []}, ping))
    ending = trial().ending
    assert (ending.kind, "reasoning.encrypted_content" in ending.detail) == ("setup", True)
    assert server.refused.pop()


def test_only_a_claude_that_thinks_unasked_gets_more_tokens_and_a_new_hash(trial, server):
    server.script = in_turn(say(None, stop="length"))
    plain = Anthropic("m").scaffold()
    for model, params, most in [
        (CLAUDE, {}, 21_000),
        ("claude-haiku-10", {}, 21_000),
        (CLAUDE, {"max_tokens": 500}, 500),
        ("claude-haiku-4-5-20251001", {}, 8192),
        ("claude-3-5-haiku-latest", {}, 8192),
    ]:
        ending = trial(model, params=params).ending
        assert server.requests[-1].body["max_tokens"] == most
        assert (ending.kind, f"raise max_tokens from {most}" in ending.detail) == ("cut", True)
        assert (Anthropic(model, params=params).scaffold() != plain) == (most == 21_000)
