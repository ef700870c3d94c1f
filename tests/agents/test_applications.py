"""What a `python` or `command` application is given and may return, and its own spans."""

import json
import sys

import pytest

import ladder
from tests.support.repositories import git
from tests.support.services import chat, export, free_port, tool

SPANS = """
import json, threading, time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from opentelemetry import trace

tracer = trace.get_tracer("own")

def ask(prompt, text="", tool=None):
    parts = [{"type": "tool_call", "id": "c", "name": tool, "arguments": {}}] if tool else []
    parts += [{"type": "text", "content": text}]
    sent = [{"role": "user", "parts": [{"type": "text", "content": prompt}]}]
    with tracer.start_as_current_span("chat") as span:
        span.set_attribute("gen_ai.operation.name", "chat")
        span.set_attribute("gen_ai.input.messages", json.dumps(sent))
        span.set_attribute("gen_ai.output.messages", json.dumps([{"parts": parts}]))
    return text

def use(name):
    attributes = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name}
    return tracer.start_as_current_span(name, attributes=attributes)
"""


def play(suite, code, side="positive", trigger=None, **tier):
    suite.write("app.py", code)
    tier = tier or {"agent": "python", "function": "app:run"}
    behaviour = {"trigger": trigger or {"tool": "refund"}}
    suite.configure(tiers={"main": tier}, behaviour=behaviour, levels={1: {"reps": 1}})
    suite.run("--scenario", f"queue/{side}")
    [shown] = ladder.show(suite.root, f"queue/{side}")
    return shown.grading.verdict, shown.transcript


def test_a_function_has_its_session_and_its_earlier_calls(suite):
    suite.pair("queue", positive={"turns": ["And?"]})
    code = """
def run(task, workspace):
    workspace.read("main.py")
    return " ".join([task.session, *(c.args["path"] for m in task.messages for c in m.calls)])
"""
    first, second = ([s.text for s in play(suite, code)[1].steps if s.kind == "say"] for _ in "12")
    assert first[1] == f"{first[0]} main.py" and first[0] != second[0]


@pytest.mark.parametrize(
    "code",
    [
        "def run(task): return {'total': 5, 'lines': []}",
        "async def run(message: str): return {'total': message.count('h'), 'lines': ()}",
        "import dataclasses as d\nBill = d.make_dataclass('Bill', ['total', 'lines'])\n"
        "def run(*given): return Bill(5, [])",
        "import pydantic\nclass Bill(pydantic.BaseModel):\n    total: int\n    lines: list = []\n"
        "def run(task, workspace=None): return Bill(total=5)",
    ],
)
def test_structured_output_is_the_reply_and_evidence(suite, code):
    suite.pair("queue", positive={"prompt": "hhhhh"})
    verdict, transcript = play(suite, code, trigger={"equals": 5, "of": "output.total"})
    assert (verdict.outcome, json.loads(transcript.reply)) == ("pass", {"total": 5, "lines": []})


def test_a_frameworks_whole_result_is_no_reply(suite):
    code = "from openai.types import Model\ndef run(task): return [Model.model_construct(id='x')]"
    assert "openai's Model; return its text" in play(suite, code)[1].ending.detail


@pytest.mark.parametrize(
    ("reply", "label", "cost"),
    [
        ("usage=TOKENS, model='gpt-4o'", {}, 0.0035),
        ("usage=TOKENS", {"model": "gpt-4o"}, 0.0035),
        ("steps=[{'usage': TOKENS}, {'model': 'gpt-4o'}]", {}, 0.0035),
        ("usage=TOKENS | {'cost': 1}, model='gpt-4o'", {}, 1),
        ("usage=TOKENS", {"model": "our-own"}, None),
    ],
)
def test_reported_tokens_are_priced(suite, reply, label, cost):
    code = "import ladder\nTOKENS = {'calls': 2, 'input_tokens': 1000, 'output_tokens': 100}\n"
    code += f"def run(task): return ladder.Reply('Hi.', {reply})"
    usage = play(suite, code, agent="python", function="app:run", **label)[1].usage
    assert (usage.cost, usage.unknown) == (pytest.approx(cost), cost is None)


@pytest.mark.parametrize("folder", ["", "src/"])
@pytest.mark.parametrize("function", ["shop.bot:run", "app:run"])
def test_an_application_beside_the_suite_is_found_and_followed(suite, folder, function):
    git(suite.root.parent, "init")
    suite.write(f"../{folder}shop/hello.txt", "Hello")
    suite.write(f"../{folder}shop/words.py", "END = '.'")
    suite.write(
        f"../{folder}shop/bot.py",
        "from pathlib import Path\nfrom . import words\n"
        "def run(task): return Path(__file__).with_name('hello.txt').read_text() + words.END",
    )
    tier, path = {"agent": "python", "function": function}, list(sys.path)
    assert play(suite, "from shop.bot import run", **tier)[1].reply == "Hello."
    suite.write(f"../{folder}shop/words.py", "END = '!'")
    assert suite.ladder("status", "--json").status == "stale"
    assert play(suite, "from shop.bot import run", **tier)[1].reply == "Hello!"
    assert sys.path == path and "shop" not in sys.modules


def test_the_base_runs_the_application_beside_the_suite_as_it_was(suite):
    suite.write("../shop.py", "def run(message: str): return message")
    tier = {"agent": "python", "function": "shop:run"}
    play(suite, "", trigger={"matches": "architecture"}, **tier)
    for command in (["init"], ["add", "."], ["commit", "-m", "Start"]):
        git(suite.root.parent, *command)
    suite.write("../shop.py", "def run(message: str): return 'No.'")
    out, err = suite.spawn("run", "--against", "HEAD", "--json").communicate()
    assert out and json.loads(out)["regressions"] == ["queue/positive"], err


def test_the_workspaces_steps_take_their_place_among_the_spans(suite):
    suite.configure(tools={"refund": {"returns": "ok"}})
    code = """
def run(task, workspace):
    workspace.read("main.py")
    ask(task.prompt, tool="lookup")
    with ThreadPoolExecutor() as pool:
        pool.submit(lambda: use("lookup")(str)()).result()
    with use("refund"):
        workspace.tool("refund")
    with use("notify"):
        pass
    return ask(task.prompt, "Done.")
"""
    tools = [step.tool for step in play(suite, SPANS + code)[1].steps[1:-1]]
    assert tools == ["read_file", "lookup", "refund", "notify"]


def test_reported_calls_are_not_counted_again_and_an_empty_report_hides_none(suite):
    code = """
import ladder
def run(task):
    ask(task.prompt, tool="refund")
    return ladder.Reply(ask(task.prompt, "Done."), steps=STEPS)
STEPS = """
    for steps in ("[{'tool': {'name': 'refund'}}]", "[]"):
        assert [s.tool for s in play(suite, SPANS + code + steps)[1].steps[1:-1]] == ["refund"]


@pytest.mark.parametrize(
    ("more", "outcome", "words"),
    [
        ("pass", "pass", "did not call"),
        ("KEPT.append(tracer.start_span('later'))", "unknown", "still going on"),
        ("contextvars.Context().run(use('refund')(str))", "unknown", "outside any trial"),
        ("ask(task.prompt, tool='refund'); 1 / 0", "fail", "call refund"),
    ],
)
def test_spans_in_this_process_are_believed_only_if_whole(suite, more, outcome, words):
    code = f"""
import contextvars
KEPT = []
def run(task):
    {more}
    return ask(task.prompt, "Done.")
"""
    verdict, _ = play(suite, SPANS + code, "negative")
    assert (verdict.outcome, words in verdict.reason) == (outcome, True), verdict.reason


def test_a_worker_that_serves_two_trials_gives_neither_the_others_call(suite):
    code = """
import asyncio
JOBS = []
async def worker():
    while len(JOBS) < 2:
        await asyncio.sleep(0.01)
    for prompt, done in JOBS:
        ask(prompt, tool="refund" if "architecture" in prompt else None)
        done.set_result(ask(prompt, "Done."))
async def run(message: str):
    JOBS.append((message, done := asyncio.get_running_loop().create_future()))
    if "spelling" in message:
        await worker()
    return await done
"""
    suite.write("app.py", SPANS + code)
    tier = {"agent": "python", "function": "app:run"}
    suite.configure(tiers={"main": tier}, behaviour={"trigger": {"tool": "refund"}})
    suite.configure(levels={1: {"reps": 1}})
    suite.run()
    assert [each.grading.verdict.outcome for each in ladder.show(suite.root, "queue")] == [
        "unknown"
    ] * 2


EXPORTS = """
import gzip, json, os, sys, urllib.request
task = json.load(sys.stdin)
headers = {"content-type": "application/json", "content-encoding": "gzip"}
body = iter([gzip.compress(open(sys.argv[1], "rb").read())])
url = os.environ["OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"]
urllib.request.urlopen(urllib.request.Request(url, body, headers))
print(sys.argv[2])
"""


@pytest.mark.parametrize(
    ("spans", "printed", "outcome"),
    [
        ([chat("Hi", "Done.")], "Done.", "pass"),
        ([chat("Hi", "Wait.")], "Done.", "unknown"),
        ([chat("Hi", "Done.", parent="f" * 16)], '{"say": "Done."}', "unknown"),
        ([tool("refund", {}), chat("Hi", "Done.")], '{"say": "Done."}', "fail"),
    ],
)
def test_a_command_exports_to_an_address_of_its_own(suite, monkeypatch, spans, printed, outcome):
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{free_port()}")
    suite.write("spans.json", json.dumps(export(spans)))
    command = [sys.executable, "-S", "app.py", "spans.json", printed]
    verdict, transcript = play(suite, EXPORTS, "negative", agent="command", command=command)
    assert (verdict.outcome, transcript.reply) == (outcome, "Done."), verdict.reason
