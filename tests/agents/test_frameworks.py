"""Real applications, with no line for ladder, against the scripted model."""

import json
import os
import re
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import ladder
from tests.support.repositories import git
from tests.support.server import call, in_turn, say
from tests.support.services import free_port
from tests.support.suites import SuiteOnDisk

APPLICATIONS = Path(__file__).parents[1] / "data/applications"
PAIRS = 5


@pytest.fixture
def suite(tmp_path, server, monkeypatch):
    """In evals/, beside the application."""
    shutil.copytree(APPLICATIONS, tmp_path / "shop")
    (tmp_path / "shop/policy.md").write_text("Refund late orders.\n", encoding="utf-8")
    git(tmp_path, "init")
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
    monkeypatch.setenv("OPENAI_API_KEY", "dummy-key")
    suite = SuiteOnDisk(tmp_path / "evals", {})
    (suite.root / "scenarios/level-1/queue.yaml").unlink()
    (suite.root / "wording/instructions.md").unlink()
    suite.configure(
        behaviour={"trigger": {"tool": "refund"}},
        levels={1: {"reps": 1}},
        wording={"instructions": "../shop/policy.md"},
    )

    def side(verb, order):
        once = {"name": "lookup", "args": {"order": order}, "times": {"min": 1, "max": 1}}
        return {"prompt": f"{verb} order {order}.", "require": [{"tool": once}]}

    for n in range(PAIRS):
        pair = {"positive": side("Refund", f"1{n}"), "negative": side("Find", f"2{n}")}
        suite.write(f"scenarios/level-1/order-{n}.yaml", pair)
    return suite


def eight_at_once():
    """After the first two trials, none is answered until eight are waiting."""
    together, begun = threading.Barrier(8, timeout=60), []

    def script(request):
        order = re.search(r"\d+", request.prompt)[0]
        if request.turn == 1:
            begun.append(order)
            if 2 < len(begun) <= 10:
                together.wait()
            first = say("Let me look.") + call("lookup", order=order)
            wrong = call("refund", order=order, amount=-1)
            return first + wrong if "Refund" in request.prompt else first
        if request.turn == 2 and "Refund" in request.prompt:
            return call("refund", order=order, amount=5)
        return say(f"Order {order} is seen to.")

    return script


def each_trial_has_its_own_steps(suite):
    for n in range(PAIRS):
        [positive], [negative] = (
            [each.transcript for each in ladder.show(suite.root, f"order-{n}/{side}")]
            for side in ("positive", "negative")
        )
        order, first = f"1{n}", sorted(positive.steps[1:3], key=lambda step: step.tool)
        assert [(s.tool, dict(s.args), s.result, s.turn) for s in first] == [
            ("lookup", {"order": order}, "ok", 1),
            ("refund", {"order": order, "amount": -1}, "error", 1),
        ]
        assert [(s.text, s.turn) for s in positive.steps[3:]] == [
            ("refunded 5", 2),
            (f"Order {order} is seen to.", 3),
        ]
        assert [s.text for s in negative.steps[1:-1]] == [f"order 2{n} is late"]
        usage = positive.usage
        assert (usage.calls, usage.input_tokens, usage.output_tokens) == (3, 3000, 300)
        assert usage.cost == pytest.approx(0.0105) and not usage.partial
        assert (positive.proof.model, positive.proof.loaded) == ("gpt-4o", ("instructions",))


@pytest.mark.parametrize("module", ["with_pydantic_ai", "with_agents_sdk", "with_langgraph"])
def test_in_process(suite, server, module):
    suite.tier(agent="python", function=f"shop.{module}:answer")
    server.script = eight_at_once()
    # In a process of its own, since the instrumentation stays on.
    out, err = suite.spawn("run", "--freeze", "--json").communicate()
    assert out and json.loads(out)["levels"][0]["status"] == "pass", out + err
    each_trial_has_its_own_steps(suite)


def test_behind_http(suite, server):
    port = free_port()
    env = {"OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{port}"}
    env |= {"OTEL_BSP_SCHEDULE_DELAY": "300"}
    command = [sys.executable, "-B", suite.root / "../shop/service.py", "with_agents_sdk"]
    with subprocess.Popen(command, env=os.environ | env, stdout=subprocess.PIPE) as service:
        try:
            url = f"http://127.0.0.1:{int(service.stdout.readline())}/chat"
            body = {"message": "{{prompt}}"}
            suite.tier(agent="http", url=url, body=body, reply="data.answer", otlp_port=port)
            server.script = eight_at_once()
            assert suite.run().status == "pass"
            each_trial_has_its_own_steps(suite)

            suite.write("../shop/policy.md", "Never refund.\n")
            stale = suite.run()
            assert stale.code == 2 and "Restart the application" in stale.text
        finally:
            service.kill()


GUARDED = """
from agents import ToolGuardrailFunctionOutput as Output, tool_input_guardrail
from shop.with_agents_sdk import agent, answer


@tool_input_guardrail
def limit(data):
    large = "500" in data.context.tool_arguments
    return Output.reject_content("Ask a manager.") if large else Output.allow()


agent.tools[1].tool_input_guardrails = [limit]
"""


def test_a_call_that_a_guardrail_refused_is_only_attempted(suite, server):
    suite.write("../shop/guarded.py", GUARDED)
    suite.tier(agent="python", function="shop.guarded:answer")
    amounts = [call("refund", order="10", amount=amount) for amount in (500, 5)]
    server.script = in_turn(*amounts, say("Done."))
    out, err = suite.spawn("run", "--freeze", "--scenario", "order-0/positive").communicate()
    [shown] = ladder.show(suite.root, "order-0/positive")
    assert [step.result for step in shown.transcript.steps[1:3]] == ["denied", "ok"], out + err
