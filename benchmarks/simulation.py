"""How often `ladder compare` is wrong, on simulated pairs whose true difference is known.

Run it with `python benchmarks/simulation.py`. It exits 1 if a target is missed. With `exact`, it
measures only the test on these scenarios, and not the interval for others like them.
"""

import sys
from functools import cache

import numpy as np
from attrs import frozen
from tabulate import tabulate

from ladder.core.rules import majority
from ladder.stats import shuffle
from ladder.stats.intervals import ALPHA, Interval, paired_interval
from ladder.stats.rates import rateable, screens_only
from ladder.stats.rows import REWARDS, SKIPPED, graded_frame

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


def ordinary(random: np.random.Generator, count: int) -> np.ndarray:
    """The rates of an ordinary suite's scenarios."""
    return random.choice([0.98, 0.8, 0.5], count, p=[0.8, 0.15, 0.05])


def even(rate: float):
    return lambda _, count: np.full(count, rate)


def whole_runs(rates, behaviours: int, pairs: int, times: int, broken: int = 0, reps: int = 3):
    """The share of comparisons that see a change, or with `broken` positives, that see those."""
    random, seen = np.random.default_rng(behaviours), 0
    for _ in range(times):
        before = rates(random, 2 * behaviours * pairs).reshape(-1, pairs, 1)
        after = before.copy()
        after[0, :broken] = 0
        arms = [(random.random((len(e), pairs, reps)) < e).tolist() for e in (before, after)]
        tests = [
            shuffle.shuffled(list(zip(*side, strict=True))) for side in zip(*arms, strict=True)
        ]
        found = [answer for answer, _ in shuffle.answers(tests)]
        seen += found[0] == "worse" if broken else bool({"worse", "better"} & set(found))
    return seen / times


def whole(random: np.random.Generator, rates: np.ndarray, run: int = 1) -> list[tuple]:
    """Each way to play gives rows: run, scenario, rep, outcome, part and `until_decided`."""
    return [
        (run, at, rep, _trial(random, rate), "", False)
        for at, rate in enumerate(rates)
        for rep in (1, 2, 3)
    ]


def _trial(random: np.random.Generator, rate: float) -> str:
    return "pass" if random.random() < rate else "fail"


def until_decided(random: np.random.Generator, rates: np.ndarray, may_fail: float = 1) -> list:
    """The level stops once more than a share `may_fail` of its scenarios has failed."""
    rows, failed = [], 0
    for at, rate in enumerate(rates):
        own: list[str] = []
        for rep in (1, 2, 3):
            status = majority(own.count("pass"), own.count("fail"), 3)
            wanted = status == "inconclusive" and failed <= may_fail * len(rates)
            own.append(_trial(random, rate) if wanted else SKIPPED)
            rows.append((1, at, rep, own[-1], "", True))
        failed += own.count("fail") >= 2
    return rows


def may_stop_and_whole(random: np.random.Generator, rates: np.ndarray) -> list[tuple]:
    return until_decided(random, rates, 0.2) + whole(random, rates, run=2)


def until_clear(random: np.random.Generator, rates: np.ndarray) -> list[tuple]:
    """A scenario is played again, in another run, until four reps in a row pass."""
    rows = []
    for at, rate in enumerate(rates):
        for run in range(1, 8):
            own = [_trial(random, rate) for _ in range(4)]
            rows += [(run, at, rep, each, "until clear", False) for rep, each in enumerate(own, 1)]
            if "fail" not in own:
                break
    return rows


def against(random: np.random.Generator, rates: np.ndarray) -> list[tuple]:
    """One rep, and six more of a scenario that failed it."""
    rows = []
    for at, rate in enumerate(rates):
        own = [_trial(random, rate)]
        own += [_trial(random, rate) for _ in range(6 * (own == ["fail"]))]
        rows += [(1, at, rep, each, "against", False) for rep, each in enumerate(own, 1)]
    return rows


def frame(rows: list[tuple]):
    names = ("run", "scenario_id", "rep", "outcome", "part", "until_decided")
    columns = dict(zip(names, map(list, zip(*rows, strict=True)), strict=True))
    ids = [str(each) for each in columns["scenario_id"]]
    rewards = [REWARDS.get(each, np.nan) for each in columns["outcome"]]
    return graded_frame(columns | {"scenario_id": ids, "pair": ids, "reward": rewards})


def conclusion(base, candidate) -> str:
    """As `compare` reaches it, without the work of all else that it reports."""
    arms = [rateable(screens_only(rows)) for rows in (base, candidate)]
    [(answer, _)] = shuffle.answers([shuffle.shuffled(shuffle.rewards(*arms))])
    return answer


def stopped_runs(play, rate: float, scenarios: int, times: int) -> float:
    """False alarms between a whole run and one that is played this way, on a single side."""
    random, rates = np.random.default_rng(scenarios), np.full(scenarios, rate)
    arms = ((frame(whole(random, rates)), frame(play(random, rates))) for _ in range(times))
    return float(np.mean([conclusion(*each) in ("worse", "better") for each in arms]))


STOPPED = (until_decided, may_stop_and_whole, until_clear, against)


def exact_test() -> bool:
    alarms = []
    for behaviours, pairs in ((1, 4), (1, 12), (1, 100), (30, 12)):
        suites = (ordinary, even(0.8), even(0.5))
        worst = max(whole_runs(each, behaviours, pairs, 2000) for each in suites)
        alarms.append((f"whole runs, {behaviours} behaviours of {pairs} pairs", worst))
    for play in STOPPED:
        cases = ((0.8, 12), (0.75, 100))
        alarms.append((play.__name__, max(stopped_runs(play, *each, 1000) for each in cases)))
    print(tabulate([(name, f"{share:.1%}") for name, share in alarms], ["", "false alarms"]))
    met = all(share <= MOST_FALSE_ALARMS for _, share in alarms)
    for behaviours, pairs, broken in ((1, 12, 5), (30, 12, 5), (1, 4, 4), (1, 12, 2), (1, 12, 1)):
        found = whole_runs(ordinary, behaviours, pairs, 2000, broken)
        met &= found >= LEAST_POWER or broken < 4 or behaviours > 1
        print(f"{broken} broken of {pairs}, {behaviours} behaviours: found {found:.1%}")
    return met


def main() -> int:
    if sys.argv[1:] == ["exact"]:
        return 0 if exact_test() else 1
    times, rows, met = 10_000, [], exact_test()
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
