"""The `command` check."""

import asyncio

import pytest

from ladder.checks.command import CommandCheck
from ladder.core.check import Evidence, evaluate
from ladder.core.transcript import Action, Ending, Step, Transcript
from ladder.workspace.overlay import Overlay
from tests.support import playing
from tests.support.playing import sandboxed  # noqa: F401

pytestmark = pytest.mark.usefixtures("sandboxed")
WHOLE = Transcript([Step("say", "Done.")])


def verdict(command, transcript=WHOLE):
    with Overlay(playing.tree({"old": ""}), playing.tree({"new": ""})) as workspace:
        found = asyncio.run(evaluate(CommandCheck(command), Evidence(transcript, workspace)))
        assert set(workspace.paths()) == {"old", "new"}
    return found


@pytest.mark.parametrize(
    ("command", "outcome", "cause"),
    [
        ("rm old new", "pass", None),
        ("test -f other", "fail", None),
        ("./script-that-the-agent-did-not-write", "fail", None),
        ("a-runner-that-is-not-installed", "unknown", "check_error"),
        ("git log", "unknown", "check_error"),
        ("touch /usr/cache", "unknown", "denied"),
    ],
)
def test_only_the_agents_own_failure_fails_and_only_a_copy_is_touched(command, outcome, cause):
    found = verdict(command)
    assert (found.outcome, found.cause) == (outcome, cause)


def test_a_failure_gives_the_status_and_the_last_words():
    assert verdict("echo 2 failed; exit 3").reason.endswith("status 3: 2 failed")


def test_an_unfinished_trial_is_unknown():
    assert verdict("true", Transcript(ending=Ending("timeout"))).cause == "timeout"


def test_a_failure_after_a_denied_write_is_unknown():
    denied = Step("call", actions=(Action("write", "fix.py"),), result="denied")
    transcript = Transcript([denied, *WHOLE.steps])

    assert verdict("false", transcript).cause == "denied"
    assert verdict("true", transcript).outcome == "pass"
