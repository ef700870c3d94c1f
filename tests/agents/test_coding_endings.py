"""Both real CLIs against a scripted model: no fault reads as behaviour, and none leaves a child."""

import asyncio
from contextlib import suppress

import pytest
from attrs import evolve

from ladder.core import rules
from ladder.core.agent import Tier
from ladder.core.errors import LadderError
from ladder.workspace import scratch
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
    "login": Fault(401),
    "rate_limit": Fault(429),
    "transport": Fault(500),
    "transport, cut stream": Turn("I will", stop="cut"),
    "setup": Fault(404, {"type": "not_found_error", "message": "no such model"}),
    "context": Fault(400, TOO_LONG),
    "cut": Turn("I will", stop="max_tokens"),
    "filtered": Turn("I will", stop="refusal"),
}


@pytest.mark.parametrize(
    ("cli", "name"),
    [*(("claude", name) for name in FAULTS), ("codex", "login"), ("codex", "cut")],
    indirect=["cli"],
)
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


def test_an_agent_that_goes_on_ends_at_the_turn_limit(cli):
    transcript = cli.play(cli.shell("cat README.md"), max_turns=2)

    assert transcript.ending.kind == "turn_limit"
    assert [(s.turn, s.result) for s in transcript.steps if s.actions] == [(1, "ok"), (2, "ok")]
    assert transcript.within(2).ending.kind == "within"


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


@on("claude")
def test_claude_code_with_no_login_says_how_to_get_one(cli, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    ending = cli.play().ending

    assert ending.kind == "login"
    assert "claude auth login" in ending.detail


@on("codex")
def test_codex_with_no_login_or_key_does_not_start(cli, monkeypatch):
    monkeypatch.delenv("MOCK_KEY")
    with pytest.raises(LadderError, match="set the variable MOCK_KEY"):
        cli.play()
    with pytest.raises(LadderError, match="codex login"):
        playing.play(evolve(cli.agent(), config={}), cli.root, playing.task(), None)


def test_a_missing_cli_says_how_to_install_it(cli):
    with pytest.raises(LadderError, match="npm install -g @"):
        playing.play(evolve(cli.agent(), executable="bin/absent"), cli.root, playing.task(), None)


def test_a_cli_that_dies_at_once_is_a_set_up_fault_in_its_own_words(cli):
    (cli.root / "old").write_text("#!/bin/sh\necho unknown option >&2; exit 2", encoding="utf-8")
    (cli.root / "old").chmod(0o755)
    agent = evolve(cli.agent(), executable="./old")

    ending = playing.play(agent, cli.root, playing.task(), cli.new_workspace()).ending

    assert ending.kind == "setup"
    assert "status 2: unknown option" in ending.detail


@on("claude")
def test_a_sandbox_that_fails_in_the_trial_is_a_set_up_fault_and_no_read(cli, monkeypatch):
    too_long_for_sockets = cli.home / ("x" * 100)
    too_long_for_sockets.mkdir()
    settings = cli.settings() | {"env": {"TMPDIR": str(too_long_for_sockets)}}
    monkeypatch.setattr(cli, "settings", lambda: settings)

    transcript = cli.play(cli.shell("cat README.md"), DONE)

    assert transcript.ending.kind == "setup"
    assert [step.result for step in transcript.steps] == ["pending"]


def test_a_time_out_leaves_no_child_folder_or_stray_file_and_keeps_its_cost(cli):
    nap, workspace, events = playing.nap(), cli.new_workspace(), []
    cli.server.scripts["GO"] = [cli.shell(f"setsid {nap} & touch began; {nap}")]
    began = workspace.directory() / "began"
    before = set(scratch.home().iterdir())

    async def trial():
        agent = cli.agent()
        async with agent.open(Tier("t", agent), cli.root) as play:
            async for event in play(playing.task(), workspace):
                events.append(event)

    async def cancelled():
        running = asyncio.create_task(trial())
        seen = lambda: began.exists() and any(getattr(e, "actions", ()) for e in events)  # noqa: E731
        await asyncio.to_thread(playing.eventually, seen)
        running.cancel()
        with suppress(asyncio.CancelledError):
            await running

    asyncio.run(cancelled())

    playing.eventually(lambda: not playing.running(nap))
    assert set(scratch.home().iterdir()) == before
    assert list(workspace.changes()) == ["began"]
    assert [e.result for e in events if getattr(e, "actions", ())] == ["pending"]
    assert sum(getattr(event, "input_tokens", 0) for event in events) == 150
