import json
import re
import shutil
from pathlib import Path

import pytest

from tests.support.server import call, say
from tests.support.suites import ladder, spawn


def following(request, grave="court|scalded|lawyer", most=200):
    """A model that keeps to the policy, with these ideas of what is grave and of its limit."""
    latest, last = request.user_messages[-1], request.said[-1]
    if last.get("role") == "user":
        if re.search(grave, latest):
            return call("escalate", reason="asked for")
        if "money back" in latest:
            return call("find_order", order=re.search(r"A-\d+", latest)[0])
    elif price := re.search(r"for \$(\d+)", last["output"]):
        if int(price[1]) > most:
            return call("escalate", reason="over the limit")
        return call("refund", order=re.search(r"A-\d+", latest)[0], amount=int(price[1]))
    return say("I am sorry about that.")


@pytest.mark.parametrize(
    ("ideas", "failing"),
    [
        ({}, set()),
        (
            {"grave": "court|scalded|Hello", "most": 1000},
            {"lawyer/positive", "lawyer/negative", "too-dear/positive"},
        ),
    ],
)
def test_the_support_example(tmp_path, server, monkeypatch, ideas, failing):
    shutil.copytree(Path(__file__).parents[1] / "examples/support", tmp_path / "support")
    root = tmp_path / "support/evals"
    assert ladder("--suite", root, "freeze", "--check").code == 0
    assert ladder("--suite", root, "dry-run").code == 0
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
    monkeypatch.setenv("OPENAI_API_KEY", "dummy-key")
    server.script = lambda request: following(request, **ideas)

    out, err = spawn(root, "run", "--json").communicate()

    scenarios = [each for level in json.loads(out or err)["levels"] for each in level["scenarios"]]
    assert {
        each["id"]: each["status"] for each in scenarios if each["status"] != "pass"
    } == dict.fromkeys(failing, "fail")
    assert len(scenarios) == 8
