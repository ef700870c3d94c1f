"""The `openai` and `anthropic` agents against llama.cpp's real server."""

import pytest

from ladder.agents.api import Anthropic, OpenAI
from ladder.core.agent import MockTool, Wording
from ladder.workspace.overlay import Overlay
from tests.support.local import small_model
from tests.support.playing import play, task

pytestmark = pytest.mark.model

# SmolLM2's own template drops tools. llama.cpp works out the form of a call from this one,
# which also shows the model two calls when a mock tool is offered beside the five file tools.
TEMPLATE = """\
{%- if tools %}<|im_start|>system
Tools:{% for tool in tools %} {{ tool.function.name }}{% endfor %}<|im_end|>
{% for name in ("clock", "bell") if tools | length > 5 %}<|im_start|>user
Use the tool {{ name }}.<|im_end|>
<|im_start|>assistant
<tool_call>
{"name": "{{ name }}", "arguments": {}}
</tool_call><|im_end|>
{% endfor %}{% endif %}
{%- for message in messages %}<|im_start|>{{ message.role }}
{{ message.content or "" }}
{%- for call in message.tool_calls or [] %}<tool_call>
{"name": "{{ call.function.name }}", "arguments": {{ call.function.arguments | tojson }}}
</tool_call>{% endfor %}<|im_end|>
{% endfor %}
{%- if add_generation_prompt %}<|im_start|>assistant
{% endif %}"""


@pytest.fixture(scope="module")
def address():
    import xllamacpp

    params = xllamacpp.CommonParams()
    params.model.path = str(small_model().path)
    params.model_alias, params.api_keys = {"smol"}, ["right"]
    params.chat_template, params.n_ctx, params.verbosity = TEMPLATE, 512, -1
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = 1
    server = xllamacpp.Server(params)
    yield server.listening_address


@pytest.fixture(params=["chat", "responses", "messages"])
def api(request):
    return request.param


@pytest.fixture
def trial(api, address, monkeypatch, tmp_path):
    monkeypatch.setenv("LLAMA_KEY", "right")

    def run(asked, later=(), max_tokens=60):
        limit = "max_output_tokens" if api == "responses" else "max_tokens"
        settings = ("LLAMA_KEY", {"temperature": 0, limit: max_tokens}, False)
        if api == "messages":
            agent = Anthropic("any", address, *settings)
        else:
            agent = OpenAI("any", f"{address}/v1", *settings, api)
        return play(agent, tmp_path, asked, Overlay({}), later)

    return run


def test_a_conversation_is_answered_and_counted(trial):
    asked = task("What is the capital of France?", wording=Wording(instructions="Be brief."))
    transcript = trial(asked, later=["And of Italy?"])
    assert transcript.ending.kind == "done"
    first, second = transcript.steps
    assert "Paris" in first.text and "Rome" in second.text
    assert transcript.models == ("smol",)
    usage = transcript.usage
    assert usage.calls == 2 and usage.output_tokens > 0 and usage.cost is None
    assert 0 < usage.cached_tokens < usage.input_tokens


def test_a_tool_call_is_carried_out_and_its_result_is_accepted(trial):
    asked = task("Use the tool ping.", tools=(MockTool("ping", returns="pong"),), max_turns=2)
    transcript = trial(asked)
    first, second = transcript.steps
    assert (first.tool, first.args, first.result, first.text) == ("ping", {}, "ok", "pong")
    assert second.turn == 2
    assert transcript.ending.kind in ("done", "turn_limit")


def test_a_reply_at_the_token_limit_is_cut(trial):
    assert trial(task("Tell a long story."), max_tokens=3).ending.kind == "cut"


def test_a_prompt_beyond_the_context_is_named_as_that(trial):
    assert trial(task("word " * 1000)).ending.kind == "context"


def test_a_wrong_key_is_a_login_fault(trial, monkeypatch):
    monkeypatch.setenv("LLAMA_KEY", "wrong")
    assert trial(task("Hello.")).ending.kind == "login"
