"""The scripted server refuses what a provider would, or its acceptance would prove nothing."""

import copy
import json

import pytest
from anthropic.types import MessageCreateParams
from openai.types.chat.completion_create_params import CompletionCreateParamsStreaming
from openai.types.responses.response_create_params import ResponseCreateParamsStreaming

from ladder.agents.api import Anthropic, OpenAI
from ladder.workspace.overlay import Overlay
from tests.support.playing import play, task
from tests.support.server import Request, call, in_turn, say
from tests.support.strict import FIELDS

GONE = object()
ARRAY = {"type": "object", "properties": {"all": {"type": "array"}}}
SPOILT = {
    "chat": [
        ("input", "Go.", "Unknown parameter"),
        ("max_tokens", 9, "Unsupported parameter"),
        ("temperature", 0, "temperature"),
        ("tools.0.function", GONE, "Missing required"),
        ("tools.0.function.name", "read.file", "Bad tool name"),
        ("tools.0.function.parameters", ARRAY, "missing items"),
        ("messages.2", GONE, "needs one result"),
        ("messages.2.tool_call_id", "other", "No tool call found"),
        ("messages.1.tool_calls", [], "Missing required"),
        ("messages.1.thought", "Hmm.", "Unknown parameter"),
    ],
    "responses": [
        ("max_tokens", 99, "Unknown parameter"),
        ("temperature", 0, "temperature"),
        ("tools.0.function", {}, "Unknown parameter"),
        ("tools.0.strict", True, "strict mode"),
        ("input.1", GONE, "altered or dropped"),
        ("input.1.encrypted_content", "other", "altered or dropped"),
        ("input.1.encrypted_content", GONE, "not persisted"),
        ("input.1.summary", GONE, "Missing required"),
        ("input.2", GONE, "required following item"),
        ("input.3", GONE, "needs one result"),
        ("input.3.call_id", "other", "No tool call found"),
    ],
    "messages": [
        ("max_tokens", GONE, "Field required"),
        ("temperature", 0, "temperature"),
        ("thinking", {"type": "enabled", "budget_tokens": 1024}, "not supported"),
        ("tools.0.name", "list_dir", "unique"),
        ("tools.0.input_schema.anyOf", [ARRAY], "union"),
        ("tools.0.input_schema.required", "path", "no JSON Schema"),
        ("messages.0.role", "system", "Unexpected role"),
        ("messages.0.content.0.text", " ", "non-whitespace"),
        ("messages.0.content.0.text", "Other.", "what came before"),
        ("messages.1.content.0", GONE, "altered or dropped"),
        ("messages.1.content.0.signature", "other", "altered or dropped"),
        ("messages.2", GONE, "needs one result"),
        ("messages.2.content", [], "non-empty"),
        ("messages.2.content.0.content", "", "empty error"),
        ("messages.2.content.0.tool_use_id", "other", "No tool call found"),
    ],
}


def spoilt(body, path, value):
    *steps, last = (int(step) if step.isdigit() else step for step in path.split("."))
    inner = body = copy.deepcopy(body)
    for step in steps:
        inner = inner[step]
    if value is GONE:
        del inner[last]
    else:
        inner[last] = value
    return body


@pytest.mark.parametrize("api", SPOILT)
def test_a_sound_request_is_refused_once_any_part_of_it_is_spoilt(server, tmp_path, api):
    agent = Anthropic("claude-sonnet-5-6", server.url)
    agent = agent if api == "messages" else OpenAI("gpt-5", server.url, api=api)
    server.script = in_turn(call("read_file", path="none"), say("Done."))
    assert play(agent, tmp_path, task("Go."), Overlay({})).ending.kind == "done"
    sound = server.requests[-1]
    for path, value, why in SPOILT[api]:
        answer = server.answer(Request(sound.path, sound.headers, spoilt(sound.body, path, value)))
        assert (answer.status, why in json.dumps(answer.body)) == (400, True), (path, answer)
        assert why in server.refused.pop()


def test_the_fields_that_it_takes_are_those_of_the_sdks():
    messages = MessageCreateParams.__args__[0]
    for api, params, more in [
        ("chat", CompletionCreateParamsStreaming, set()),
        ("responses", ResponseCreateParamsStreaming, set()),
        ("messages", messages, {"temperature", "top_p", "top_k"}),  # Older models take these.
    ]:
        assert set(FIELDS[api].split()) <= params.__annotations__.keys() | more
