"""What earlier runs say about the next one: what to try first, and what it will take."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from attrs import frozen

from ladder.core import rules
from ladder.core.results import Cell, CellKey, Run, Spend, Trial
from ladder.core.suite import Scenario
from ladder.core.transcript import LOST
from ladder.engine.plan import Plan, shared_tasks
from ladder.store.opened import OpenSuite
from ladder.store.queries import passes_and_fails, shared_trials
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
    behaviour: str = ""


def _recent(runs: Sequence[Run], wanted: Callable[[Cell], bool]) -> list[tuple[Run, Cell]]:
    cells = ((run, cell) for run in reversed(runs) if not run.reserve for cell in run.cells)
    return list(islice((each for each in cells if wanted(each[1])), _RUNS_LOOKED_AT))[::-1]


def track_record(
    opened: OpenSuite, cells: Sequence[Cell]
) -> tuple[dict[str, float], dict[str, float]]:
    """For each scenario of one tier's cells: how much it has failed of late, and how flaky."""
    latest = {(each.tier, each.level_id): each.failed for each in opened.history()}
    failed = {id: 1.0 for cell in cells for id in latest.get(cell.key, ())}
    flaky: dict[str, float] = {}
    past: dict[CellKey, list[tuple[int, Cell]]] = {cell.key: [] for cell in cells}
    for run in (run for run in opened.store.runs() if not run.reserve):
        for cell in run.cells:
            past.get(cell.key, []).append((run.id, cell))
    for run_id, old in (each for own in past.values() for each in own[-_RUNS_LOOKED_AT:]):
        for id, (passes, fails) in passes_and_fails(opened.store, run_id, old).items():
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
    for cell, trials in _trials_to_play(store, plan, resumed):
        total = _spent_before(store, runs, cell)
        share = trials / total.attempts if total.attempts else None
        places = min(trials or 1, concurrency or suite.tiers[cell.tier].concurrency)
        known = None if total.usage.partial else total.usage.cost
        cost = known * share if share is not None and known is not None else None
        seconds = total.seconds * share / places if share is not None else None
        counts = len(plan.reps(cell)), max(plan.reps(cell).values(), default=cell.reps), trials
        name = suite.name_of(cell.behaviour)
        found.append(Estimate(cell.tier, cell.level, *counts, cost, seconds, total.attempts, name))
    return found


def _trials_to_play(store: Store, plan: Plan, resumed: Run | None) -> Iterator[tuple[Cell, int]]:
    """A trial that several behaviours share counts for the first."""
    groups = {s.id: n for n, own in enumerate(shared_tasks(plan.every_scenario)) for s in own}
    wanted: dict[tuple[str, object], Counter[str]] = defaultdict(Counter)
    for cell in plan.cells:
        slots = list(Counter(plan.reps(cell)).elements())
        if resumed:
            slots = [t.scenario for t in store.trials(resumed.id, cell) if rules.unplayed(t)]
        trials = 0
        for id in slots:
            by_behaviour = wanted[cell.tier, groups.get(id, id)]
            trials += by_behaviour[cell.behaviour] == max(by_behaviour.values(), default=0)
            by_behaviour[cell.behaviour] += 1
        yield cell, trials


def _spent_before(store: Store, runs: Sequence[Run], cell: Cell) -> Spend:
    """On this level, or else on any of this tier."""
    for past in (
        _recent(runs, lambda old: old.key == cell.key),
        _recent(runs, lambda old: old.tier == cell.tier),
    ):
        total = sum((store.spend(run.id, old) for run, old in past if _alike(old, cell)), Spend())
        if total.attempts:
            break
    return total


def _alike(old: Cell, new: Cell) -> bool:
    return old.fingerprint.tier == new.fingerprint.tier


def paid_so_far(store: Store, run: Run) -> tuple[float, int]:
    """A run's dollars, and the trials that they bought. One that was cut or lost is not counted."""
    whole = sum(bool(each.attempt) and each.ending not in LOST for each in store.trials(run.id))
    return store.spend(run.id).usage.cost or 0, max(whole - shared_trials(store, run.id), 0)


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
