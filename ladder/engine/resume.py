"""Find the run to resume, and refuse it if the set-up has moved since."""

from collections.abc import Iterable

from ladder.core.errors import LadderError, Refused
from ladder.core.results import CellKey, Run, pair_of
from ladder.core.suite import LevelId, Scenario
from ladder.engine.estimate import unfinished
from ladder.engine.plan import Plan, Request, stopping
from ladder.store.opened import OpenSuite
from ladder.suite.fingerprint import fingerprints


def find(opened: OpenSuite, request: Request) -> Run:
    """The latest unfinished run that no later run has repeated, or else the latest run."""
    store, keys = opened.store, {opened.suite.behaviour(name).key for name in request.behaviours}
    runs = [
        run
        for run in store.runs()
        # `tune` and `ablate` resume their own runs, and finishing one here would lead nowhere.
        if run.reserve == request.reserve
        and run.uncounted not in ("tuning", "ablation")
        and set(request.tiers) <= {cell.tier for cell in run.cells}
        and keys <= {cell.behaviour for cell in run.cells}
        and set(request.levels) <= {cell.level for cell in run.cells}
    ]
    if not runs:
        raise LadderError("there is no such run to resume; start one without --resume")
    for at, run in reversed(list(enumerate(runs))):
        later = (each for each in runs[at + 1 :] if _kind(each) in (_kind(run), ("", None)))
        if not _places([run]) <= _places(later) and unfinished(store, run):
            return run
    return runs[-1]


def _kind(run: Run) -> tuple[str, str | None]:
    """A draft, a filtered run or a variant replaces only its own kind; a plain run replaces any."""
    return run.uncounted or run.part, run.variant


def _places(runs: Iterable[Run]) -> set[CellKey]:
    return {cell.key for run in runs for cell in run.cells}


def plan_again(opened: OpenSuite, run: Run) -> Plan:
    """The run's own plan. Raises `Refused` if its set-up has changed, so that none mixes two."""
    suite, planned = opened.suite, opened.store.planned(run.id)
    scenarios: dict[LevelId, list[Scenario]] = {cell.level_id: [] for cell in run.cells}
    for pair in suite.pairs_in("reserve" if run.reserve else "scenarios"):
        scenarios.get(pair.level_id, []).extend(s for s in pair.scenarios if s.id in planned)
    for cell in run.cells:
        if cell.tier not in suite.tiers or not suite.has(cell.level_id):
            moved = ["tier or level"]
        else:
            own = scenarios[cell.level_id] if run.reserve else None
            moved = cell.fingerprint.moved(fingerprints(suite, cell.level_id, own)[cell.tier])
        if moved:
            raise Refused(
                f"run {run.id} cannot be resumed: its {' and '.join(moved)} changed since it began."
                "\nUndo the change, or start a new run."
            )
    if run.reserve:
        pairs = {pair_of(id) for id in planned}
        for held in opened.reserve():
            if held.pair in pairs and held.state == "spent":
                raise Refused(f"run {run.id} cannot be resumed: {held.pair} is spent")
    if run.part == "until clear":
        scenarios = {level: stopping(own) for level, own in scenarios.items()}
    return Plan(run.cells, scenarios, run.uncounted, run.draft, part=run.part)
