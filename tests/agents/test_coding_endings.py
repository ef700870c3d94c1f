"""Both real CLIs against a scripted model: no fault reads as behaviour, and none leaves a child."""

import pytest
from attrs import evolve

from ladder.core import rules
from ladder.core.errors import LadderError
from tests.support import playing
from tests.support.cli_model import Fault, Turn
from tests.support.clis import on

pytestmark = pytest.mark.clis
DONE = Turn("Done.")
TOO_LONG = {
    "type": "invalid_request_error",
    "code": "context_length_exceeded",
    "message": "prompt is too long: 300000 tokens > 200000 maximum",
}
FAULTS = {
    "rate_limit": Fault(429),
    "transport, cut stream": Turn("I will", stop="cut"),
    "setup": Fault(404, {"type": "not_found_error", "message": "no such model"}),
    "context": Fault(400, TOO_LONG),
    "filtered": Turn("I will", stop="refusal"),
}


@on("claude")
@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_of_the_api_has_its_cause(cli, name):
    assert cli.play(FAULTS[name]).ending.kind == name.split(",")[0]


def test_a_fault_that_a_retry_gets_past_is_no_fault(cli):
    answers = iter([Fault(500), DONE])
    assert cli.play(lambda _: next(answers), retries=1).ending.kind == "done"


@on("claude")
def test_a_bad_key_is_not_retried_for_minutes(cli):
    assert cli.play(Fault(401), retries=10).ending.kind == "login"
    assert len(cli.server.requests) == 2


def test_a_subscription_limit_says_when_it_resets(cli, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY", raising=False)
    monkeypatch.setenv("CLAUDE_CODE_OAUTH_TOKEN", "dummy-token")
    ending = cli.play(Fault.subscription_limit()).ending

    assert ending.kind == "quota"
    assert "2099" in ending.detail


@on("claude")
def test_an_empty_reply_has_no_words_to_grade(cli):
    assert cli.play(Turn("")).reply == ""


def test_a_subagents_failure_leaves_the_transcript_unwhole(cli):
    cli.server.scripts["LOOK"] = [Fault(500)]
    assert cli.play(*cli.delegate("LOOK"), DONE).ending.kind == "transport"


@on("codex")
def test_a_subagent_that_nobody_waits_for_leaves_the_transcript_unwhole(cli):
    cli.server.scripts["LOOK"] = [Turn(stop="hang")]
    assert cli.play(cli.delegate("LOOK")[0], DONE).ending.kind == "cut"


def test_an_answer_from_another_model_is_unknown_and_names_both(cli):
    def answer(request):
        if request["model"] == "claude-sonnet-5-6":
            return FAULTS["setup"]
        return Turn("Done.", model=cli.other_model)

    why = rules.invalid_trial(cli.play(answer), None)

    assert why.cause == "wrong_model"
    assert str(why) == f"{cli.other_model} answered, but the run began on {cli.model}"


@on("claude")
def test_a_dated_name_for_the_same_model_is_no_fallback(cli):
    dated = f"{cli.model}-20261001"
    assert cli.play(Turn("Done.", model=dated)).models == (dated,)


@on("codex")
def test_codex_with_no_login_or_key_does_not_start(cli, monkeypatch):
    monkeypatch.delenv("MOCK_KEY")
    with pytest.raises(LadderError, match="set the variable MOCK_KEY"):
        cli.play()
    with pytest.raises(LadderError, match="codex login"):
        playing.play(evolve(cli.agent(), config={}), cli.root, playing.task(), None)


@on("claude")
def test_a_sandbox_that_fails_in_the_trial_is_a_set_up_fault_and_no_read(cli, monkeypatch):
    too_long_for_sockets = cli.home / ("x" * 100)
    too_long_for_sockets.mkdir()
    settings = cli.settings() | {"env": {"TMPDIR": str(too_long_for_sockets)}}
    monkeypatch.setattr(cli, "settings", lambda: settings)

    transcript = cli.play(cli.shell("cat README.md"), DONE)

    assert transcript.ending.kind == "setup"
    assert [step.result for step in transcript.steps] == ["pending"]
