from pathlib import Path

import pytest

from ladder.features.doctor.setup_trial import WORDS
from tests.support.server import call, error, say

WRITE = call("write_file", path="setup-written.txt", content="ok")
RUN = call("run_command", command="cp setup-check.txt setup-copy.txt")


def tried(suite, *flags):
    done = suite.ladder("doctor", "--setup", "--json", *flags)
    [tier] = done.json["tiers"]
    return done.code, {each["what"]: each["status"] for each in tier["checks"]}


def test_one_request_tries_the_whole_path_and_stores_nothing(suite, server):
    server.script = lambda request: WRITE + RUN
    code, checks = tried(suite)
    assert (code, set(checks.values()), len(server.requests)) == (0, {"ok"}, 1)
    assert [*checks] == ["program", "login", "model", "wording", "sandbox", "shell", "file write"]
    assert "Read docs/adr" in server.requests[0].system
    assert not (suite.root / ".ladder/ladder.db").exists()


def test_a_call_that_the_model_does_not_make_is_not_ok(suite, server):
    server.script = lambda request: say("Done: the shell reads the workspace.")
    code, checks = tried(suite)
    assert (code, checks["shell"], checks["file write"]) == (3, "unknown", "unknown")


def test_a_call_that_fails_is_bad(suite, server):
    server.script = lambda request: (
        call("write_file", path="../setup-written.txt", content="ok") + RUN
    )
    code, checks = tried(suite)
    assert (code, checks["shell"], checks["file write"]) == (1, "ok", "BAD")


def test_a_copy_that_no_command_made_does_not_show_a_shell(suite, server):
    forged = call("write_file", path="setup-copy.txt", content=WORDS.decode())
    server.script = lambda request: forged + call("run_command", command="true")
    assert tried(suite)[1]["shell"] == "unknown"


def test_an_empty_answer_is_not_ready(suite, server):
    server.script = lambda request: say("")
    assert tried(suite) == (1, {"program": "ok", "trial": "BAD"})


@pytest.mark.parametrize(("status", "said"), [(401, "check OWN_KEY"), (500, "status page")])
def test_a_fault_has_its_remedy_and_is_safe_to_paste(suite, server, monkeypatch, status, said):
    monkeypatch.setenv("OWN_KEY", "plain words here")
    suite.tier(api_key_env="OWN_KEY", retries=5)
    private = (
        "plain words here",
        "ann@corp.example",
        "llm.corp.example",
        str(suite.root),
        f"{Path.home()}/",
        "123456789012",
    )
    message = "no: {0} of {1} at https://{2}/v1?a=b ({2}) in {3} or {4}x arn:aws:iam::{5}:a"
    message = message.format(*private)
    server.script = lambda request: error(status, message)
    done = suite.ladder("doctor", "--setup")
    text = " ".join(done.text.split())
    assert (done.code, len(server.requests)) == (1, 1) and said in text and "cannot run" in text
    assert not [each for each in private if each in text]


def test_a_tier_that_cannot_start_does_not_hide_the_next(suite, server):
    suite.tier("absent", agent="claude-code", executable="bin/absent")
    server.script = lambda request: WRITE + RUN
    done = suite.ladder("doctor", "--setup", "--tier", "absent", "--tier", "main")
    assert done.code == 1 and "npm install" in done.out and "main (openai) is ready" in done.out
