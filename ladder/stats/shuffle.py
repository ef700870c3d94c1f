"""Did these very scenarios move? The exact test that shuffles each one's trials between two arms.

For passes and fails, the candidate's total is a sum of hypergeometric counts. Scores in between are
shuffled too, by how far each is above its scenario's lowest: in hundredths, or in twentieths if any
scenario's are far apart. The test says nothing of other scenarios.
"""

import math
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd
from attrs import frozen
from numpy.typing import NDArray
from scipy.stats import hypergeom

from ladder.stats.intervals import ALPHA, Direction
from ladder.stats.rates import sure_to_run

Rewards: TypeAlias = tuple[Sequence[float], Sequence[float]]
"""One scenario's, on the baseline and on the candidate. NaN is an unknown trial."""
Answer: TypeAlias = Direction | Literal["unknowns", "too_few"]
"""`unknowns`: it turns on how they are counted. `too_few`: no outcome could have shown a change."""
_STEPS, _FINE_STEPS = 20, 100
_LEAST_P = 1e-15


@frozen
class Shuffled:
    """Two-sided p-values of one comparison, before any correction."""

    direction: Direction
    p: float
    """It holds however the unknown trials would have come out."""
    hopeful: float
    """With them counted so as to show a change."""
    floor: float
    """Had every graded trial turned over."""


def rewards(base: pd.DataFrame, candidate: pd.DataFrame) -> list[Rewards]:
    """Of each scenario that applies in both arms. One that an arm never ran is unknown there."""
    ours, theirs = _by_scenario(base), _by_scenario(candidate)
    both = (
        (
            ours.get(id, [math.nan] * len(theirs.get(id, ()))),
            theirs.get(id, [math.nan] * len(ours.get(id, ()))),
        )
        for id in ours | theirs
    )
    return [each for each in both if all(each)]


def _by_scenario(rows: pd.DataFrame) -> dict[str, list[float]]:
    found: dict[str, list[float]] = {}
    columns = sure_to_run(rows)[["scenario_id", "outcome", "reward"]].to_numpy().tolist()
    for id, outcome, reward in columns:
        found.setdefault(id, []).extend([reward] * (outcome != "not_applicable"))
    return found


def shuffled(scenarios: Sequence[Rewards]) -> Shuffled:
    every = [reward for each in scenarios for arm in each for reward in arm]
    unknowns, steps = any(map(math.isnan, every)), 1
    if any(0 < reward < 1 for reward in every):
        widest = 1 if unknowns else max(max(*a, *b) - min(*a, *b) for a, b in scenarios)
        steps = _FINE_STEPS if widest * _FINE_STEPS <= _STEPS else _STEPS

    def tails(*unknown: int) -> tuple[float, float]:
        return _tails(_scores(each, unknown, steps) for each in scenarios)

    kind = tails(0, 1)
    harsh = tails(1, 0) if unknowns else kind
    (worse, maybe_better), (maybe_worse, better) = kind, harsh
    graded = ([len(arm) - sum(map(math.isnan, arm)) for arm in each] for each in scenarios)
    ways = sum(math.log(math.comb(a + b, a)) for a, b in graded)
    return Shuffled(
        "worse" if worse < better else "better",
        _two_sided(worse, better),
        _two_sided(maybe_worse, maybe_better),
        _two_sided(math.exp(-ways)),
    )


def answers(tests: Sequence[Shuffled]) -> list[tuple[Answer, float]]:
    """Each test's answer and p-value, with Holm's correction for them all."""
    sure, hopeful = _holm([each.p for each in tests]), _holm([each.hopeful for each in tests])

    def answer(test: Shuffled, p: float, at_best: float) -> Answer:
        if p <= ALPHA:
            return test.direction
        if at_best <= ALPHA and test.hopeful < test.p:
            return "unknowns"
        return "too_few" if test.floor * len(tests) > ALPHA else "no_change"

    return [(answer(*each), each[1]) for each in zip(tests, sure, hopeful, strict=True)]


def _holm(ps: Sequence[float]) -> list[float]:
    """statsmodels' own collects garbage at each call, which a simulation cannot afford."""
    adjusted, highest = [1.0] * len(ps), 0.0
    for rank, at in enumerate(sorted(range(len(ps)), key=ps.__getitem__)):
        adjusted[at] = highest = min(max(highest, ps[at] * (len(ps) - rank)), 1.0)
    return adjusted


def _two_sided(*tails: float) -> float:
    return min(max(2 * min(tails), _LEAST_P), 1.0)


def _scores(scenario: Rewards, unknown: Sequence[int], steps: int) -> tuple[list[int], list[int]]:
    """Rounding the rewards themselves would part 0.876 from 0.874, and join 0.874 to 0.826."""
    before, after = (
        [instead if math.isnan(each) else each for each in arm]
        for arm, instead in zip(scenario, unknown, strict=True)
    )
    lowest = min(*before, *after)
    before, after = ([steps * (each - lowest) for each in arm] for arm in (before, after))
    return list(map(round, before)), list(map(round, after))


def _tails(scenarios: Iterable[tuple[list[int], list[int]]]) -> tuple[float, float]:
    """The chances of a candidate's total as low as this, and as high."""
    chances, total = np.ones(1), 0
    for before, after in scenarios:
        pool = tuple(sorted(before + after))
        if pool[0] != pool[-1]:
            chances = np.convolve(chances, _dealt(pool, len(after)))
            # Without its negligible ends, the work stays small over thousands of scenarios.
            kept = np.flatnonzero(chances > _LEAST_P**2)
            chances, total = chances[kept[0] : kept[-1] + 1], total + sum(after) - int(kept[0])
    return float(chances[: max(total + 1, 0)].sum()), float(chances[max(total, 0) :].sum())


@lru_cache(4096)
def _dealt(pool: tuple[int, ...], drawn: int) -> NDArray[np.float64]:
    """The chance of each total, when so many of these sorted scores are drawn."""
    if pool[-1] == 1:
        return np.asarray(hypergeom.pmf(np.arange(drawn + 1), len(pool), sum(pool), drawn))
    by_count = np.zeros((drawn + 1, drawn * pool[-1] + 1))
    by_count[0, 0], wanted = 1, np.arange(drawn, -1, -1)[:, None]
    for at, score in enumerate(pool):
        taken = by_count * wanted / (len(pool) - at)
        by_count -= taken
        by_count[1:, score:] += taken[:-1, : taken.shape[1] - score]
    return np.asarray(by_count[drawn])
