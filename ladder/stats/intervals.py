"""Intervals in which the pair is the unit, since the reps of one scenario are not independent."""

from functools import cache
from itertools import count
from typing import Literal, TypeAlias

import numpy as np
from attrs import frozen
from numpy.typing import ArrayLike
from statsmodels.stats.proportion import proportion_confint
from statsmodels.stats.weightstats import DescrStatsW

ALPHA = 0.05
POWER = 0.8
Direction: TypeAlias = Literal["better", "worse", "no_change"]


@frozen
class Interval:
    low: float
    high: float

    @property
    def direction(self) -> Direction:
        if self.low > 0:
            return "better"
        return "worse" if self.high < 0 else "no_change"


def rate_interval(rate: float, pairs: int) -> Interval:
    """Wilson's interval, with each pair as one observation however many reps it had."""
    low, high = proportion_confint(rate * pairs, pairs, ALPHA, method="wilson")
    return Interval(min(float(low), rate), max(float(high), rate))


def _padded(differences: ArrayLike) -> DescrStatsW:
    # Four pairs that happen to agree have no variance, and a plain t would call that certainty.
    return DescrStatsW(np.append(differences, [1.0, -1.0]))


def paired_interval(differences: ArrayLike, alpha: float = ALPHA) -> Interval:
    """A t interval for the mean of the pairs' differences, with pseudo-pairs of +1 and -1."""
    sample = _padded(differences)
    low, high = sample.tconfint_mean(alpha)
    # Pairs that flip whole move the mean in steps, where a plain t has 6.5% false alarms.
    half_step = sample.std_ddof(1) / sample.nobs
    return Interval(max(float(low - half_step), -1.0), min(float(high + half_step), 1.0))


@cache
def pairs_needed(alpha: float = ALPHA) -> int:
    """With fewer pairs than this, not even a reversal of every one would be seen."""
    return next(n for n in count(1) if paired_interval(np.ones(n), alpha).low > 0)


def smallest_effect(differences: ArrayLike, alpha: float = ALPHA) -> float | None:
    """The least change that pairs this many and this varied would show four times in five."""
    observed = np.asarray(differences, dtype=float)
    if len(observed) < pairs_needed(alpha):
        return None
    unit = np.linspace(-1, 1, len(observed))
    unit /= unit.std()
    unseen, seen = 0.0, 1.0
    while seen - unseen > 0.0005:
        effect = (seen + unseen) / 2
        # Pairs that all tied have no spread, but a change that flips only some of them would.
        spread = max(observed.std(), np.sqrt(effect * (1 - effect)))
        sample = DescrStatsW(effect + spread * unit)
        bad_luck = sample.mean - sample.tconfint_mean(2 * (1 - POWER))[0]
        if paired_interval(sample.data, alpha).low > bad_luck:
            seen = effect
        else:
            unseen = effect
    return seen
