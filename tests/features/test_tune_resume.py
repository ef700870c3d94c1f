"""A search for wording that was cut off goes on where it was, and pays for nothing twice."""

import itertools
import shlex
import shutil

import pytest

from tests.features.test_tune import SHIPPED, WINNER, asked, cues, obedient, script, suite, tune
from tests.support.playing import eventually
from tests.support.server import HANG, call, error, say

__all__ = ["suite"]
REPLIES = (cues("schema", "budget"), "Be firmer.", cues("schema", "architecture"), WINNER)


def trials(server):
    return server.trials - len(asked(server))


def account(done):
    spent = done.json["account"]
    played = [spent[part]["attempts"] for part in ("races", "confirmation")]
    return played, spent["proposer"]["calls"], done.json["rounds"], done.json["status"]


@pytest.mark.parametrize("left", [45, 35, 1], ids=["in a race", "head to head", "in its last run"])
def test_a_killed_search_ends_as_an_unbroken_one_does(suite, server, tmp_path, left):
    suite.tier(concurrency=1)
    twin = shutil.copytree(suite.root, tmp_path / "twin")
    script(server, *REPLIES)
    whole, total = tune(suite, "--json"), trials(server)

    suite.root, server.requests, hung = twin, [], []

    def hang_once(request):
        if trials(server) > total - left and not hung:
            hung.append(request)
            return HANG
        return obedient(request)

    script(server, *REPLIES, agent=hang_once)
    suite.ladder("freeze")
    process = suite.spawn("tune", "--level", 2, "--proposer", "author")
    eventually(lambda: hung)
    process.kill()
    process.communicate()
    done = tune(suite, "--json")

    assert (trials(server), len(asked(server))) == (total + 1, len(REPLIES))
    assert account(done) == account(whole)
    assert f"Resuming the search that was cut off: {total - left} trials and 4 prop" in done.err
    assert done.json["resumed"] and not whole.json["resumed"]


@pytest.fixture
def outage(suite, server):
    """The provider fails after 18 trials, in the first candidate's race."""
    suite.tier(concurrency=1)
    script(server, WINNER, agent=lambda r: error(503) if trials(server) > 18 else obedient(r))
    done = tune(suite, "--max-trials", 30)
    assert done.code == 3
    script(server, WINNER)
    server.requests = []
    return done


def test_the_advice_after_an_outage_resumes_within_the_same_budget(suite, server, outage):
    advised = shlex.split(outage.out.rpartition("Next: ladder")[2])
    done = suite.ladder(*advised)
    assert "30 of 30 trials" in done.out and asked(server) == []
    assert suite.query("select count(*) as n from attempts") == [{"n": 30}]


def test_run_does_not_resume_a_search(suite, server, outage):
    done = suite.ladder("run", "--resume")
    assert (done.code, server.trials) == (1, 0)


@pytest.mark.parametrize(
    "change",
    [
        lambda suite: suite.tier(model="another"),
        lambda suite: suite.pair("queue", positive={"prompt": "A new schema."}),
        lambda suite: shutil.move(suite.root / ".ladder/ladder.db", suite.root / "old.db"),
    ],
)
def test_another_set_up_starts_afresh(suite, server, outage, change):
    change(suite)
    done = tune(suite, "--json")
    assert (done.code, done.json["resumed"], len(asked(server))) == (0, False, 1)


def test_a_search_that_ended_is_not_played_back(suite, server):
    script(server, *itertools.repeat("No.", 2))
    assert [tune(suite, "--rounds", 1).code for _ in range(2)] == [1, 1]
    assert len(asked(server)) == 2


def kill_at_a_hang(suite, hung, *args):
    suite.ladder("freeze")
    process = suite.spawn("tune", "--level", 2, "--proposer", "author", *args)
    eventually(lambda: hung)
    process.kill()
    process.communicate()


def advice(done):
    return shlex.split(done.out.rpartition("Next: ladder")[2])


def test_what_a_killed_trial_had_spent_stays_spent(suite, server):
    suite.tier(model="gpt-4o", concurrency=1)
    suite.tier("author", model="gpt-4.1")
    hung = []

    def long_trials(request):
        if len(server.requests) == 9:
            hung.append(request)
            return HANG
        return call("list_dir", path=".") if request.turn < 15 else obedient(request)

    server.script = long_trials
    # Each reply costs $0.0035, so this pays for ten.
    kill_at_a_hang(suite, hung, "--max-cost", 0.034)
    done = suite.ladder(*advice(suite.ladder("status")), "--json")
    assert (done.json["stopped"], len(server.requests)) == ("--max-cost 0.034 was reached", 11)
    assert done.json["account"]["confirmation"]["usage"]["cost"] == pytest.approx(0.035)


def test_the_advice_after_an_unanswered_request_goes_on(suite, server):
    suite.tier(model="gpt-4o", concurrency=1, timeout=0.5, retries=1)
    suite.tier("author", model="gpt-4.1")

    def answer(request):
        if request.body["model"] == "gpt-4.1":
            return say(WINNER)
        return HANG if len(server.requests) == 22 else obedient(request)

    server.script = answer
    stopped = tune(suite, "--max-cost", 5)
    done = suite.ladder(*advice(stopped))
    assert (stopped.code, done.code) == (2, 0)
    assert "at least $" in done.out and "of $5.00" in done.out


def test_status_advises_the_search_until_it_cannot_resume_or_is_passed_over(suite, server, outage):
    assert advice(suite.ladder("status")) == advice(outage)
    suite.write("wording/instructions.md", "Other words.")
    assert advice(suite.ladder("status"))[0] == "run"
    suite.write("wording/instructions.md", SHIPPED)
    suite.run()
    assert advice(suite.ladder("status"))[0] == "show"
