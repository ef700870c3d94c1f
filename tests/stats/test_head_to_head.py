import random
from contextlib import suppress
from statistics import fmean

import pytest

from ladder.stats.head_to_head import QUICK, Lead, confirm, in_rounds, screen

NOISY = [0.98] * 16 + [0.8] * 3 + [0.5]


class OutOfTrials(Exception):
    pass


def against(pick, base, candidate, most=None):
    """The scenarios that are confirmed worse, and the trials that it took."""
    spent = 0

    def arm(chances):
        def play(reps):
            nonlocal spent
            spent += sum(reps.values())
            if most and spent > most:
                raise OutOfTrials
            return {at: [pick.random() < chances[at] for _ in range(n)] for at, n in reps.items()}

        return play

    leads = {}
    with suppress(OutOfTrials):
        screened = screen(arm(candidate), dict.fromkeys(range(len(base)), False))
        leads = {at: Lead(QUICK) for at, passed in screened.items() if not passed}
        confirm(leads, in_rounds(arm(base), arm(candidate)))
    return {at for at, lead in leads.items() if lead.state == "confirmed"}, spent


@pytest.mark.parametrize("chances", [NOISY * 12, [0.5] * 24, [0.3], [0.1] * 60])
@pytest.mark.parametrize("cut", [False, True])
def test_false_alarms_stay_under_one_in_twenty_wherever_it_stops(chances, cut):
    pick = random.Random(1)
    budgets = (cut and pick.randrange(len(chances), 20 * len(chances)) for _ in range(400))
    assert fmean(bool(against(pick, chances, chances, most)[0]) for most in budgets) <= 0.05


def test_one_broken_scenario_of_200_is_found_cheaply():
    pick, base, rows = random.Random(2), NOISY * 10, []
    for _ in range(1000):
        at = pick.randrange(200)
        found, spent = against(pick, base, [*base[:at], 0.02, *base[at + 1 :]])
        rows.append((at in found, spent / 200))
    found, trials = map(fmean, zip(*rows, strict=True))
    assert found >= 0.85 and trials <= 1.3


def test_every_scenario_can_be_confirmed_when_all_are_broken():
    assert len(against(random.Random(3), [1] * 500, [0] * 500)[0]) == 500


def test_trials_that_say_nothing_decide_nothing():
    def silent(reps):
        return {each: [None] * n for each, n in reps.items()}

    leads = {"a": Lead()}
    confirm(leads, in_rounds(silent, silent))
    assert (screen(silent, {"a": False}), leads["a"].state) == ({"a": None}, "open")
