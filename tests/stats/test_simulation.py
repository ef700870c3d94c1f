"""A smaller run of benchmarks/simulation.py, and proof that `compare_arms` is what it measures."""

import numpy as np
import pytest

from benchmarks import simulation
from benchmarks.simulation import LARGE_MOVE, NO_EFFECT, SOME_EFFECT, World
from ladder.features.compare.comparison import Arm, compare_arms
from ladder.stats.intervals import ALPHA, paired_interval, smallest_effect
from tests.support.graded import frame, records


@pytest.mark.parametrize("world", NO_EFFECT + SOME_EFFECT, ids=lambda world: world.name)
def test_false_alarms_and_coverage_hold_from_4_to_50_pairs(world):
    least = simulation.LEAST_COVERAGE if world.effect else 1 - simulation.MOST_FALSE_ALARMS
    for pairs in (4, 6, 12, 24, 50):
        assert simulation.coverage(world, pairs, 3, 1500) >= least, pairs


@pytest.mark.parametrize(("reps", "differences"), [(1, 2), (3, 16)])
def test_a_large_move_on_12_pairs_is_found(reps, differences):
    assert simulation.power(reps, differences, 1500) >= simulation.LEAST_POWER


def test_compare_gives_the_simulated_interval():
    [passes] = LARGE_MOVE.passes(12, 3, 1, seed=12)
    arms = [
        Arm(str(arm), frame(records([("." * n).ljust(3, "x") for n in passes[:, arm]])))
        for arm in (0, 1)
    ]
    [found] = compare_arms(*arms).differences
    [expected] = simulation.intervals(LARGE_MOVE, 12, 3, 1, ALPHA)
    assert (found.low, found.high) == pytest.approx((expected.low, expected.high))


@pytest.mark.parametrize("pairs", [8, 20, 50])
def test_the_smallest_effect_is_seen_about_four_times_in_five(pairs):
    effect = smallest_effect(np.zeros(pairs))
    breakage = World("", ((effect, 1, 0), (1 - effect, 1, 1)))
    seen = [each.direction == "worse" for each in simulation.intervals(breakage, pairs, 1, 1500)]
    assert 0.7 <= np.mean(seen) <= 0.92


def test_four_pairs_that_agree_are_not_certainty():
    assert paired_interval([-1] * 4).direction == "no_change"
    assert smallest_effect([0] * 4) is None


def test_the_exact_test_has_few_false_alarms_over_30_behaviours_and_finds_5_broken_of_12():
    assert simulation.whole_runs(simulation.even(0.5), 30, 12, 100) <= simulation.MOST_FALSE_ALARMS
    assert simulation.whole_runs(simulation.ordinary, 1, 12, 300, broken=5) >= 0.97


@pytest.mark.parametrize("play", simulation.STOPPED)
def test_a_run_whose_length_depended_on_its_outcomes_raises_no_false_alarm(play):
    # Over so many scenarios, the least bias is certain to show.
    random, rates = np.random.default_rng(0), np.full(2000, 0.7)
    base, candidate = (simulation.frame(each(random, rates)) for each in (simulation.whole, play))
    found = compare_arms(Arm("base", base), Arm("candidate", candidate))
    assert found.conclusion == simulation.conclusion(base, candidate) == "no_change"
