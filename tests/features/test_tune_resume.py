"""A search for wording that was cut off goes on where it was, and pays for nothing twice."""

import itertools
import shlex
import shutil

import pytest

from tests.features.test_tune import WINNER, asked, cues, obedient, script, suite, tune
from tests.support.playing import eventually
from tests.support.server import HANG, error

__all__ = ["suite"]
REPLIES = (cues("schema", "budget"), "Be firmer.", cues("schema", "architecture"), WINNER)


def trials(server):
    return server.trials - len(asked(server))


def account(done):
    spent = done.json["account"]
    played = [spent[part]["attempts"] for part in ("races", "confirmation")]
    return played, spent["proposer"]["calls"], done.json["rounds"], done.json["status"]


@pytest.mark.parametrize("left", [14, 1], ids=["in a race", "in its last counted run"])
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
    """The provider fails from the tenth trial on, in the first candidate's race."""
    suite.tier(concurrency=1)
    script(server, WINNER, agent=lambda r: error(503) if trials(server) > 9 else obedient(r))
    done = tune(suite, "--max-trials", 20)
    assert done.code == 3
    script(server, WINNER)
    server.requests = []
    return done


def test_the_advice_after_an_outage_resumes_within_the_same_budget(suite, server, outage):
    advised = shlex.split(outage.out.rpartition("Next: ladder")[2])
    done = suite.ladder(*advised)
    assert "20 of 20 trials" in done.out and asked(server) == []
    assert suite.query("select count(*) as n from attempts") == [{"n": 20}]


def test_run_does_not_resume_a_search(suite, server, outage):
    done = suite.ladder("run", "--resume")
    assert (done.code, server.trials) == (2, 0)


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
