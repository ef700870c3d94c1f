"""How often `ladder compare` is wrong, on simulated pairs whose true difference is known.

Run it with `python benchmarks/simulation.py`. It exits 1 if a target is missed.
"""

import sys
from functools import cache

import numpy as np
from attrs import frozen
from tabulate import tabulate

from ladder.stats.intervals import ALPHA, Interval, paired_interval

MOST_FALSE_ALARMS = 0.05
LEAST_COVERAGE = 0.94
LEAST_POWER = 0.9


@frozen
class World:
    name: str
    kinds: tuple[tuple[float, float, float], ...]
    """For each kind of pair: its share, its rate on the baseline and its rate on the candidate."""

    @property
    def effect(self) -> float:
        return round(sum(share * (after - before) for share, before, after in self.kinds), 9)

    def passes(self, pairs: int, reps: int, times: int, seed: int) -> np.ndarray:
        """Passing reps by comparison, pair and arm."""
        random, kinds = np.random.default_rng(seed), np.array(self.kinds)
        drawn = random.choice(len(kinds), size=(times, pairs), p=kinds[:, 0])
        return random.binomial(reps, kinds[drawn, 1:])


NO_EFFECT = (
    World("even: no pair moves", ((1, 0.5, 0.5),)),
    World("even: half gain, half lose", ((0.5, 0.1, 0.9), (0.5, 0.9, 0.1))),
    World("even: half mend, half break", ((0.5, 0, 1), (0.5, 1, 0))),
    World("skewed: a fifth lose what the rest gain", ((0.2, 0.9, 0.1), (0.8, 0.5, 0.7))),
    World("rare: a few break, as many mend", ((0.05, 1, 0), (0.05, 0, 1), (0.9, 1, 1))),
)
SOME_EFFECT = (
    World("even: all gain 30 points", ((1, 0.4, 0.7),)),
    World("skewed: a fifth gain 80 points", ((0.2, 0.1, 0.9), (0.8, 0.7, 0.7))),
    World("rare: one in ten breaks", ((0.1, 1, 0), (0.9, 1, 1))),
    World("rare: one in six breaks", ((1 / 6, 1, 0), (5 / 6, 1, 1))),
)
LARGE_MOVE = World("0.1 to 0.9", ((1, 0.1, 0.9),))


@cache
def _interval(differences: tuple[float, ...], alpha: float) -> Interval:
    return paired_interval(differences, alpha)


def intervals(world: World, pairs: int, reps: int, times: int, alpha: float = ALPHA) -> list:
    passes = world.passes(pairs, reps, times, seed=pairs)
    differences = np.sort(passes[..., 1] - passes[..., 0]) / reps
    return [_interval(tuple(each), alpha) for each in differences.tolist()]


def coverage(world: World, pairs: int, reps: int, times: int) -> float:
    """Where there is no effect, every miss is a false alarm."""
    found = intervals(world, pairs, reps, times)
    return float(np.mean([each.low <= world.effect <= each.high for each in found]))


def power(reps: int, differences: int, times: int) -> float:
    found = intervals(LARGE_MOVE, 12, reps, times, ALPHA / differences)
    return float(np.mean([each.direction == "better" for each in found]))


def main() -> int:
    times, rows, met = 10_000, [], True
    for world in (*NO_EFFECT, *SOME_EFFECT):
        cases = [(pairs, reps) for pairs in range(4, 51) for reps in (1, 3)]
        found = [(coverage(world, pairs, reps, times), pairs, reps) for pairs, reps in cases]
        _interval.cache_clear()
        least, pairs, reps = min(found)
        met &= least >= (LEAST_COVERAGE if world.effect else 1 - MOST_FALSE_ALARMS)
        alarms = "" if world.effect else f"{1 - least:.1%}"
        rows.append([world.name, alarms, f"{least:.1%}", f"{pairs} pairs, {reps} reps"])
    print(tabulate(rows, ["effects", "most false alarms", "least coverage", "at"], "github"))
    for reps, differences in ((1, 1), (1, 2), (3, 1), (3, 2), (3, 16)):
        found = power(reps, differences, times)
        met &= found >= LEAST_POWER
        print(f"0.1 to 0.9 on 12 pairs, {reps} reps, among {differences}: found {found:.1%}")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
