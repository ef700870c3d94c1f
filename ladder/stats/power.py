"""How likely a level is to pass, and how many reps would make that likely."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from attrs import frozen
from numpy.typing import NDArray
from scipy.special import betaln, softmax
from scipy.stats import binom

from ladder.core import rules
from ladder.core.suite import Scenario
from ladder.stats.rates import SCENARIO, tallies
from ladder.stats.rows import SKIPPED, UNFINISHED

RELIABLE = 0.9
"""The chance of passing that the advised reps reach."""
ADVISED_REPS = (1, 3, 5, 7, 9, 11, 15, 21)


def chance_to_pass(rate: float, scenarios: Sequence[Scenario], reps: int, bar: float) -> float:
    """For an agent that is right this often on every scenario."""
    each = float(binom.sf(rules.majority_of(reps) - 1, reps, rate))
    chance = each ** sum(scenario.pinned for scenario in scenarios)
    for quota in rules.quotas(dict(enumerate(scenarios)), bar):
        # The pinned ones have passed by now, and count toward every quota that they are in.
        free = sum(not scenarios[at].pinned for at in quota.ids)
        chance *= float(binom.sf(quota.needed - (len(quota.ids) - free) - 1, free, each))
    return chance


def enough_reps(chance: Callable[[int], float], reps: int) -> int | None:
    """The fewest reps, above the present number, that make passing reliable."""
    if chance(ADVISED_REPS[-1]) < RELIABLE:
        return None
    return next((n for n in ADVISED_REPS if n > reps and chance(n) >= RELIABLE), None)


@frozen
class Outlook:
    """What another run of the same set-up is likely to do."""

    reps: int
    chance: float
    reps_needed: int | None
    """The reps at which it would pass nine times in ten. None if 21 would not do."""


def outlook(rows: pd.DataFrame, reps: int | None = None) -> Outlook | None:
    """By default at the latest run's reps. None for rows with no bar, or no trial that ran."""
    ran = rows["outcome"].ne(SKIPPED) & rows["cause"].ne(UNFINISHED)
    if rows["bar"].isna().all() or not ran.any():
        return None
    # Stopping at a settled majority leaves the likelihood as it is, so every rep that ran counts.
    counts = tallies(
        rows.assign(outcome=rows["outcome"].where(ran, SKIPPED)), [*SCENARIO, "pinned"]
    )
    passes = counts["pass"].to_numpy()
    others = (counts["reps"] - counts[SKIPPED]).to_numpy() - passes
    random = np.random.default_rng(0)
    rates = _plausible_rates(passes, others, random)
    scenarios = (rules.Tally(side, (), pinned) for side, _, _, pinned in counts.index)
    quotas = rules.quotas(dict(enumerate(scenarios)), float(rows["bar"].dropna().iloc[-1]))

    def chance(reps: int) -> float:
        passed = random.binomial(reps, rates) >= rules.majority_of(reps)
        met = [passed[:, list(each.ids)].sum(axis=1) >= each.needed for each in quotas]
        return float(np.all(met, axis=0).mean())

    latest = rows[rows["run"] == rows["run"].iloc[-1]]
    reps = reps or int(latest.groupby(SCENARIO).size().max())
    # The draws cannot tell a rare event from one that never happens.
    now = min(max(chance(reps), 0.5 / len(rates)), 1 - 0.5 / len(rates))
    return Outlook(reps, now, reps if now >= RELIABLE else enough_reps(chance, reps))


def _plausible_rates(
    passes: NDArray[np.int64], others: NDArray[np.int64], random: np.random.Generator
) -> NDArray[np.float64]:
    """Draws of every scenario's true rate, from a beta-binomial model of the level.

    Three passes in three do not make a scenario certain, nor one failure make it a coin. How far
    each is drawn toward the level's mean depends on how much the scenarios are seen to differ.
    """
    means = np.sin(np.linspace(0, np.pi / 2, 82)[1:-1]) ** 2
    mean, weight = (grid.ravel() for grid in np.meshgrid(means, np.geomspace(0.1, 1000, 13)))
    a, b = mean * weight, (1 - mean) * weight
    kinds, times = np.unique(np.column_stack([passes, others]), axis=0, return_counts=True)
    fits = betaln(a + kinds[:, :1], b + kinds[:, 1:]) - betaln(a, b)
    draws = int(np.clip(60_000 // len(passes), 50, 4000))
    chosen = random.choice(len(a), size=(draws, 1), p=softmax(times @ fits))
    return np.asarray(random.beta(a[chosen] + passes, b[chosen] + others))
