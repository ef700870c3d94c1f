from itertools import product

import numpy as np
import pytest

from ladder.core.rules import majority
from ladder.core.suite import SIDES, Scenario
from ladder.stats.power import chance_to_pass, outlook
from ladder.stats.rates import repeats, side_rates
from tests.support.graded import frame, paired, records


def until_decided(marks):
    for ran in range(1, len(marks) + 1):
        seen = marks[:ran]
        if majority(seen.count("."), seen.count("x"), len(marks)) != "inconclusive":
            return seen.ljust(len(marks), "-")
    raise AssertionError(marks)


def every_course(reps):
    """Each order of reps, as often as an agent that is right 3 times in 4 would produce it."""
    return [until_decided("".join(marks)) for marks in product("...x", repeat=reps)]


@pytest.mark.parametrize("reps", [1, 2, 3, 4, 5])
def test_the_rate_is_unbiased_when_reps_stop_at_a_settled_majority(reps):
    rows = frame(records(every_course(reps), until_decided=True))
    assert side_rates(rows)[0].rate == pytest.approx(0.75)
    if reps > 1:
        assert rows.groupby("scenario_id")["reward"].mean().mean() != pytest.approx(0.75)


def test_it_stays_unbiased_over_several_runs_of_one_scenario():
    courses = dict(enumerate(product(every_course(3), repeat=2)))
    rows = []
    for run in (0, 1):
        marks = {f"s{number}": both[run] for number, both in courses.items()}
        rows += records(marks, run=run, until_decided=True)
    assert side_rates(frame(rows))[0].rate == pytest.approx(0.75)


def test_stopped_reps_give_no_pass_at_k():
    assert repeats(frame(records(["..-", "x.."], until_decided=True))) == ({}, {})


def test_a_level_that_stopped_early_has_no_rate_nor_do_its_lucky_reruns():
    stopped = records(["xx-", ".--"], run=1, until_decided=True)
    lucky = records(["..-", "..-"], run=2, until_decided=True)
    whole = records(["xxx", "..."], run=3, until_decided=False)
    assert side_rates(frame(stopped)) == ()
    assert side_rates(frame(stopped + lucky)) == ()
    assert side_rates(frame(stopped + lucky + whole))[0].rate == 0.5


def test_reps_do_not_narrow_an_interval_as_pairs_do():
    [few], [more], [wide] = (
        side_rates(frame(records(marks))) for marks in (["."] * 4, ["." * 50] * 4, ["."] * 50)
    )
    assert few.low == more.low == pytest.approx(0.51, abs=0.005)
    assert wide.low == pytest.approx(0.929, abs=0.001)


def test_a_good_agent_passes_24_scenarios_half_the_time_and_two_reps_are_harsher_than_one():
    scenarios = [Scenario(f"p{n}", side, 1, "") for n in range(12) for side in SIDES]
    one, two, three = (chance_to_pass(0.9, scenarios, reps, 1.0) for reps in (1, 2, 3))
    assert (one, two) == pytest.approx((0.9**24, 0.81**24))
    assert round(three, 2) == 0.51


def test_the_outlook_finds_that_chance_from_trials_alone():
    random = np.random.default_rng(1)
    rows = []
    for run in range(40):
        marks = ["".join(random.choice([".", "x"], 3, p=[0.9, 0.1])) for _ in range(24)]
        rows += records(paired(marks[:12], marks[12:]), run=run, bar=1.0)
    found = outlook(frame(rows))
    assert found.chance == pytest.approx(0.51, abs=0.06)
    assert (found.reps, found.reps_needed) == (3, 7)


def test_the_outlook_heeds_the_bar_and_pinned_scenarios():
    rows = records(paired(["xxx"] + ["..."] * 9, ["..."] * 10), bar=0.7)
    pinned = [row | {"pinned": row["scenario_id"] == "p0/positive"} for row in rows]
    assert outlook(frame(rows)).chance > 0.9
    assert outlook(frame(pinned)).chance < 0.3
