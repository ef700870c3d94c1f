"""The bar itself: how likely a level is to pass, and how many reps would make that likely."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from attrs import frozen
from numpy.typing import NDArray
from scipy.special import betaln, softmax
from scipy.stats import binom

from ladder.core.rules import needed
from ladder.core.suite import Scenario
from ladder.core.text import counted
from ladder.features.findings import Finding, percent
from ladder.stats.rates import SCENARIO, tallies
from ladder.stats.rows import SKIPPED, UNFINISHED

GOOD_AGENT = 0.9
RELIABLE = 0.9
"""The chance of passing that the advised reps reach."""
LIKELY = 0.75
_REPS = (1, 3, 5, 7, 9, 11, 15, 21)


def _majority(rate: float, reps: int) -> float:
    return float(binom.sf(reps // 2, reps, rate))


def chance_to_pass(rate: float, scenarios: Sequence[Scenario], reps: int, bar: float) -> float:
    """For an agent that is right this often on every scenario."""
    each, chance = _majority(rate, reps), 1.0
    for side in {scenario.side for scenario in scenarios}:
        own = [scenario for scenario in scenarios if scenario.side == side]
        pinned = sum(scenario.pinned for scenario in own)
        others = needed(bar, len(own)) - pinned
        chance *= each**pinned * float(binom.sf(others - 1, len(own) - pinned, each))
    return chance


def _enough(chance: Callable[[int], float], reps: int) -> int | None:
    """The fewest reps, above the present number, that make passing reliable."""
    if chance(_REPS[-1]) < RELIABLE:
        return None
    return next((n for n in _REPS if n > reps and chance(n) >= RELIABLE), None)


def planned_reps(scenarios: Sequence[Scenario], reps: int, bar: float) -> Finding:
    """How harsh a level is, before any run."""

    def chance(reps: int) -> float:
        return chance_to_pass(GOOD_AGENT, scenarios, reps, bar)

    seen = (
        f"An agent that is right {percent(GOOD_AGENT)} of the time passes these "
        f"{counted(len(scenarios), 'scenario')} at {counted(reps, 'rep')} "
        f"{percent(chance(reps))} of the time."
    )
    remedy = f"Set reps = {_enough(chance, reps) or _REPS[-1]}, or lower the bar."
    if reps % 2 == 0:
        harsher = f"A tie fails, so {reps} reps are harsher than {reps - 1}"
        return Finding("reps", "WARN", f"{seen} {harsher} ({percent(chance(reps - 1))}).", remedy)
    if chance(reps) < LIKELY:
        return Finding("reps", "WARN", seen, remedy)
    return Finding("reps", "ok", seen)


@frozen
class Outlook:
    """What another run of the same set-up is likely to do."""

    reps: int
    chance: float
    reps_needed: int | None
    """The reps at which it would pass nine times in ten. None if 21 would not do."""


def outlook(rows: pd.DataFrame) -> Outlook | None:
    """None for rows that have no bar, or no trial that ran."""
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
    side = counts.index.get_level_values("side")
    sides = [side == name for name in side.unique()]
    pinned = counts.index.get_level_values("pinned").to_numpy(dtype=bool)
    bar = float(rows["bar"].dropna().iloc[-1])

    def chance(reps: int) -> float:
        passed = 2 * random.binomial(reps, rates) > reps
        met = passed[:, pinned].all(axis=1)
        for own in sides:
            met &= passed[:, own].sum(axis=1) >= needed(bar, int(own.sum()))
        return float(met.mean())

    latest = rows[rows["run"] == rows["run"].iloc[-1]]
    reps = int(latest.groupby(SCENARIO).size().max())
    # The draws cannot tell a rare event from one that never happens.
    now = min(max(chance(reps), 0.5 / len(rates)), 1 - 0.5 / len(rates))
    return Outlook(reps, now, reps if now >= RELIABLE else _enough(chance, reps))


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


def passes_again(found: Outlook) -> Finding:
    chance = percent(found.chance)
    seen = f"The chance that another run at {counted(found.reps, 'rep')} passes is {chance}."
    if found.chance >= LIKELY:
        return Finding("passes_again", "ok", seen)
    if found.reps_needed:
        remedy = f"Set reps = {found.reps_needed}, which would pass nine times in ten."
        return Finding("passes_again", "WARN", seen, remedy)
    if found.chance <= 1 - LIKELY:
        return Finding("passes_again", "ok", f"{seen} More reps would not make it pass.")
    remedy = f"Improve the wording on the canaries: not even {_REPS[-1]} reps would settle it."
    return Finding("passes_again", "WARN", seen, remedy)


def canaries(names: tuple[str, ...], scenarios: int) -> Finding:
    if not names:
        return Finding("canaries", "ok", "No scenario both passed and failed.")
    seen = f"{len(names):,} of {scenarios:,} scenarios both passed and failed."
    return Finding("canaries", "WARN", seen, "Run these first after a change.", names)
