"""The same status as a full run, for fewer calls."""

import pytest
from attrs import evolve
from hypothesis import given, settings
from hypothesis import strategies as st

from ladder.core import rules
from ladder.core.results import Cell, Trial
from ladder.engine.scheduler import LevelScheduler
from tests.support.server import call, say
from tests.support.suites import READ_ADR


@st.composite
def levels(draw):
    reps = draw(st.integers(1, 5))
    trials = []
    for pair in range(draw(st.integers(1, 4))):
        pinned = draw(st.integers(0, 4)) == 0
        for side in ("positive", "negative"):
            for rep in range(1, reps + 1):
                outcome = draw(st.sampled_from(["pass"] * 4 + ["fail", "unknown"]))
                id = len(trials)
                trials.append(
                    Trial(id, 1, "t", 1, f"{pair}/{side}", rep, pinned, attempt=id, outcome=outcome)
                )
    return Cell("t", 1, reps, draw(st.sampled_from([1.0, 0.75, 0.5])), None), trials


@settings(max_examples=400)
@given(levels(), st.integers(1, 6), st.randoms(use_true_random=False))
def test_the_status_is_that_of_a_full_run_in_any_order_of_finishing(level, places, random):
    cell, full = level
    slots = [evolve(trial, attempt=None, outcome=None) for trial in full]
    board = LevelScheduler(cell, slots, True, {trial.scenario: random.random() for trial in full})
    playing, played, skipped = [], [], []
    while True:
        while len(playing) < places and (slot := board.take()):
            playing.append(slot)
        if not playing:
            break
        played.append(full[playing.pop(random.randrange(len(playing))).id])
        board.settle(played[-1])
        skipped += board.unwanted(played[-1].scenario)
    assert board.status == rules.level_tally(rules.tallies(full), cell.bar).status
    assert sorted(trial.id for trial in played + skipped) == list(range(len(full)))
    for trial in played:
        earlier = [t.outcome for t in full if t.scenario == trial.scenario and t.rep < trial.rep]
        assert (
            rules.majority(earlier.count("pass"), earlier.count("fail"), cell.reps)
            == "inconclusive"
        )


def eight_calls(broken=()):
    def script(request):
        triggers = "architecture" in request.prompt and not any(b in request.prompt for b in broken)
        if request.turn == 8:
            return say("Done.")
        return READ_ADR if request.turn == 2 and triggers else call("list_dir")

    return script


@pytest.mark.parametrize(
    ("broken", "status", "saving"), [((), "pass", 2), (("p7", "p9"), "fail", 10)]
)
def test_it_needs_a_fraction_of_the_calls(suite, server, broken, status, saving):
    for number in range(11):
        suite.pair(f"p{number}")
    suite.tier(concurrency=4)
    server.script = eight_calls(broken)
    assert (suite.run().json["levels"][0]["result"], len(server.requests)) == (status, 576)
    server.requests.clear()
    [level] = suite.run("--until-decided").json["levels"]
    assert (level["result"], level["stopped_early"]) == (status, bool(broken))
    assert len(server.requests) * saving <= 576
    assert sum(each["unknown"] for each in level["scenarios"]) == 0
    assert all(each["skipped"] >= 1 for each in level["scenarios"])
    assert suite.ladder("status", "--json").json["levels"][0]["result"] == status


def test_a_check_on_the_reply_keeps_the_trial_going(suite, server):
    suite.pair("queue", positive={"require": [{"matches": "ADR 1"}]})
    server.script = eight_calls()
    assert suite.run("--until-decided").scenarios["queue/positive"]["failure"] == "matches ADR 1"


def test_a_stopped_transcript_is_never_regraded_as_whole(suite, server):
    server.script = eight_calls()
    assert suite.run("--until-decided").status == "pass"
    suite.configure(behaviour={"require": [{"not": {"write": "*.py"}}]})
    done = suite.ladder("regrade", "--json")
    assert (done.code, done.scenarios["queue/positive"]["unknown"]) == (3, 3)
    assert (
        done.scenarios["queue/negative"]["pass"],
        done.scenarios["queue/negative"]["unknown"],
    ) == (2, 1)


def test_a_level_that_has_only_stopped_early_has_no_rate(suite, server):
    suite.pair("more")
    suite.tier(concurrency=1)
    server.script = eight_calls(["queue", "more"])
    suite.run("--until-decided")
    assert "FAIL  stopped early" in suite.ladder("status").out
