"""What earlier runs say about the next one: what to try first, and what it will take."""

from collections.abc import Sequence

from attrs import frozen

from ladder.core import rules
from ladder.core.results import Cell, Run, Spend, Trial
from ladder.core.suite import Scenario
from ladder.engine.plan import Plan
from ladder.store.opened import OpenSuite
from ladder.store.queries import passes_and_fails
from ladder.store.store import Store

_RUNS_LOOKED_AT = 3


@frozen
class Estimate:
    tier: str
    level: int
    scenarios: int
    reps: int
    trials: int
    cost: float | None
    seconds: float | None
    based_on: int
    """The number of earlier trials behind the cost and the time."""


def _recent(runs: Sequence[Run], tier: str, level: int | None) -> list[tuple[Run, Cell]]:
    cells = [(run, cell) for run in runs if not run.reserve for cell in run.cells]
    found = [each for each in cells if each[1].tier == tier and level in (None, each[1].level)]
    return found[-_RUNS_LOOKED_AT:]


def track_record(opened: OpenSuite, cell: Cell) -> tuple[dict[str, float], dict[str, float]]:
    """For each scenario, how much it has failed of late and how flaky it has been."""
    failed: dict[str, float] = {}
    flaky: dict[str, float] = {}
    past = [e for e in opened.history() if (e.tier, e.level) == (cell.tier, cell.level)]
    failed |= dict.fromkeys(past[-1].failed if past else (), 1.0)
    for run, old in _recent(opened.store.runs(), cell.tier, cell.level):
        for id, (passes, fails) in passes_and_fails(opened.store, run.id, old).items():
            if passes + fails:
                failed[id] = failed.get(id, 0) / 2 + fails / (passes + fails)
                flaky[id] = flaky.get(id, 0) + min(passes, fails)
    return failed, flaky


def canary(scenarios: Sequence[Scenario], score: dict[str, float]) -> list[Scenario]:
    """The scenarios of the pair that scores highest, or else of the first."""
    pair = max(scenarios, key=lambda each: score.get(each.id, 0)).pair
    return [each for each in scenarios if each.pair == pair]


def estimates(
    opened: OpenSuite, plan: Plan, concurrency: int | None, resumed: Run | None = None
) -> list[Estimate]:
    suite, store = opened.suite, opened.store
    runs = store.runs()
    found = []
    for cell in plan.cells:
        scenarios = len(plan.scenarios[cell.level])
        trials = scenarios * cell.reps
        if resumed:
            trials = sum(map(rules.unplayed, store.trials(resumed.id, cell)))
        past = _recent(runs, cell.tier, cell.level) or _recent(runs, cell.tier, None)
        spends = [store.spend(run.id, old) for run, old in past if _alike(old, cell)]
        total = sum(spends, Spend())
        share = trials / total.attempts if total.attempts else None
        places = min(trials or 1, concurrency or suite.tiers[cell.tier].concurrency)
        known = None if total.usage.partial else total.usage.cost
        cost = known * share if share and known is not None else None
        seconds = total.seconds * share / places if share else None
        found.append(
            Estimate(
                cell.tier, cell.level, scenarios, cell.reps, trials, cost, seconds, total.attempts
            )
        )
    return found


def _alike(old: Cell, new: Cell) -> bool:
    return old.fingerprint.tier == new.fingerprint.tier


def unfinished(store: Store, run: Run, cell: Cell | None = None) -> bool:
    trials = store.trials(run.id, cell)
    return any(rules.unplayed(trial) or ungraded(trial) for trial in trials)


def ungraded(trial: Trial) -> bool:
    """Whether it was played, and a kill or a judge that could not be asked left it undecided."""
    return (
        bool(trial.attempt)
        and not trial.skipped
        and (trial.outcome is None or trial.cause == "unjudged")
    )
