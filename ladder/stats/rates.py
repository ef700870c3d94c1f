"""Rates and pass@k from graded rows. Each function takes the rows of one level on one tier."""

import math
from collections import Counter
from collections.abc import Hashable, Iterator
from typing import TypeAlias

import pandas as pd
from attrs import frozen

from ladder.core.results import Status
from ladder.core.rules import majority, majority_of
from ladder.core.suite import SIDES, Side
from ladder.stats.intervals import rate_interval
from ladder.stats.rows import FIRST_RUNS, SKIPPED

MOST_K = 100
SCENARIO = ["side", "pair", "scenario_id"]
ByK: TypeAlias = dict[int, float | None]


def sides(rows: pd.DataFrame) -> Iterator[tuple[Side | None, pd.DataFrame]]:
    """The rows of each side. Most files from elsewhere have one, with no name."""
    names: tuple[Side | None, ...] = (*SIDES, None)
    for side in names:
        own = rows[rows["side"] == (side or "")]
        if len(own):
            yield side, own


def tallies(rows: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """How many reps had each outcome, and how many there were, in each group."""
    outcomes = ("pass", "fail", "unknown", SKIPPED)
    seen = rows["outcome"].to_numpy()
    flags = pd.DataFrame({name: seen == name for name in outcomes}, rows.index).assign(reps=1)
    return flags.groupby([rows[name] for name in by], sort=False).sum()


def majorities(counts: pd.DataFrame) -> dict[Hashable, Status]:
    """Each scenario's status over the reps that ran, from its row of `tallies`."""
    rows = counts[["pass", "fail", "reps", SKIPPED]].itertuples(name=None)
    return {
        id: majority(passes, fails, reps - skipped) for id, passes, fails, reps, skipped in rows
    }


def stopped_early(rows: pd.DataFrame) -> bool:
    """Whether reps were skipped that could have changed a scenario's status."""
    if not rows["outcome"].eq(SKIPPED).any():
        return False
    counts = tallies(rows, ["run", *SCENARIO])[["pass", "fail", SKIPPED, "reps"]]
    return any(
        majority(passes + skipped, fails, reps) != majority(passes, fails + skipped, reps)
        for passes, fails, skipped, reps in counts.drop_duplicates().itertuples(index=False)
    )


def rateable(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows that a rate may rest on."""
    if not stopped_early(rows):
        return rows
    # A level stops early when it fails, so the runs that could have stopped and did not are the
    # lucky ones. They go too.
    could_stop = rows["until_decided"] | rows["outcome"].eq(SKIPPED)
    return rows[~rows["run"].isin(rows["run"][could_stop].unique())]


def unbiased(rows: pd.DataFrame) -> pd.DataFrame:
    """The reps whose mean estimates a scenario's rate.

    When reps stop once the majority is settled, the last one always agrees with the majority.
    Leaving it out, unless it is the only one, removes that bias exactly.
    """
    ran = rows[rows["outcome"] != SKIPPED]
    if not rows["until_decided"].any():
        return ran
    reps = ran.groupby(["run", *SCENARIO], sort=False)["rep"]
    last = (ran["rep"] == reps.transform("max")) & (reps.transform("size") > 1)
    return ran[~(last & ran["until_decided"])]


def screens_only(rows: pd.DataFrame) -> pd.DataFrame:
    """Of a run of `--against`, each first rep. A later one is played for how that one fared."""
    return rows[rows["part"].ne("against") | rows["rep"].eq(1)]


def sure_to_run(rows: pd.DataFrame) -> pd.DataFrame:
    """The reps that would have been played however any of them came out.

    `unbiased` is not enough for a test, which also needs their number to be fixed beforehand.
    """
    if rows["until_decided"].any():
        planned = rows.groupby("run", sort=False)["rep"].transform("max")
        rows = rows[~rows["until_decided"] | (rows["rep"] <= planned.map(majority_of))]
    chosen = ~rows["part"].isin(["", FIRST_RUNS])
    if chosen.any():
        first = rows.groupby("scenario_id", sort=False)["run"].transform("first")
        rows = rows[~chosen | rows["run"].eq(first)]
    return rows[rows["outcome"] != SKIPPED]


def scenario_rates(rows: pd.DataFrame) -> pd.DataFrame:
    """Each scenario's `rate`, and its `least` and `most` were the unknowns to fail or to pass."""
    used = unbiased(rows)
    used = used[used["outcome"] != "not_applicable"]
    reward = used["reward"]
    values = pd.DataFrame({"rate": reward, "least": reward.fillna(0), "most": reward.fillna(1)})
    # Each run counts once. Pooling trials would favour the runs in which more reps were needed.
    by_run = values.groupby([used[name] for name in ("run", *SCENARIO)], sort=False).mean()
    return by_run.groupby(SCENARIO, sort=False).mean()


def pair_rates(rows: pd.DataFrame) -> pd.Series:
    return scenario_rates(rows)["rate"].groupby("pair", sort=False).mean().dropna()


@frozen
class Rate:
    """The share of trials that pass on one side, with its 95% interval."""

    side: Side | None
    pairs: int
    rate: float
    low: float
    high: float


def side_rates(rows: pd.DataFrame) -> tuple[Rate, ...]:
    """A side has none if nothing on it was graded, or if the level stopped early."""
    found = []
    for side, own in sides(rateable(rows)):
        rates = pair_rates(own)
        if len(rates):
            rate = float(rates.mean())
            interval = rate_interval(rate, len(rates))
            found.append(Rate(side, len(rates), rate, interval.low, interval.high))
    return tuple(found)


def repeats(rows: pd.DataFrame) -> tuple[ByK, ByK]:
    """pass@k and pass^k: the chance that any of k reps passes, and that all of them do.

    Every k is taken over the same scenarios, so it is undefined once one has too few graded reps.
    """
    complete = rateable(rows)
    counts = tallies(complete[~complete["until_decided"]], SCENARIO)
    graded = counts["pass"] + counts["fail"]
    kinds = Counter(zip(graded[graded > 0], counts["pass"][graded > 0], strict=True))
    fewest = min((reps for reps, _ in kinds), default=0)
    pass_at_k: ByK = {}
    pass_all_k: ByK = {}
    for k in range(1, min(max(counts["reps"], default=0), MOST_K) + 1):
        pass_at_k[k] = pass_all_k[k] = None
        if k <= fewest:
            none = sum(times * _all_among(n - c, n, k) for (n, c), times in kinds.items())
            every = sum(times * _all_among(c, n, k) for (n, c), times in kinds.items())
            pass_at_k[k] = 1 - none / kinds.total()
            pass_all_k[k] = every / kinds.total()
    return pass_at_k, pass_all_k


def _all_among(chosen: int, reps: int, k: int) -> float:
    return math.comb(chosen, k) / math.comb(reps, k)


def flaky(rows: pd.DataFrame) -> tuple[str, ...]:
    """The scenarios that both passed and failed, the most evenly split first."""
    counts = tallies(rows, ["scenario_id"])
    minority = counts[["pass", "fail"]].min(axis=1) / (counts["pass"] + counts["fail"])
    return tuple(minority[minority > 0].sort_values(ascending=False, kind="stable").index)
