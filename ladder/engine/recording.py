"""Write a level's result where it outlives the database: the history, or the reserve's ledger."""

from collections.abc import Sequence
from pathlib import Path

from ladder.core.results import HistoryLine, Run
from ladder.engine.scheduler import LevelScheduler
from ladder.suite import history
from ladder.suite.lines import now
from ladder.suite.lock import LedgerLine, write_ledger


def ledger_line(run: Run, scheduler: LevelScheduler) -> LedgerLine:
    return LedgerLine(
        "result",
        run=run.uid,
        tier=scheduler.cell.tier,
        behaviour=scheduler.cell.behaviour,
        level=scheduler.cell.level,
        model=scheduler.cell.model or "",
        checker=scheduler.cell.fingerprint.checker,
        status=scheduler.status,
        sides=scheduler.tally.sides,
        failed=scheduler.tally.scenarios("fail"),
    )


def record(root: Path, run: Run, schedulers: Sequence[LevelScheduler]) -> None:
    if run.uncounted or not schedulers:
        return
    if run.reserve:
        write_ledger(root, [ledger_line(run, each) for each in schedulers])
    else:
        history.record(root, [_history_line(run, each) for each in schedulers])


def record_at_once(root: Path, run: Run, scheduler: LevelScheduler) -> None:
    """For a level that has just been decided. A run of many levels does this for each."""
    if run.uncounted or run.reserve:
        record(root, run, [scheduler])
    else:
        history.append(root, _history_line(run, scheduler))


def _history_line(run: Run, scheduler: LevelScheduler) -> HistoryLine:
    cell = scheduler.cell
    return HistoryLine(
        # A pass that is completed later must not come to stand after a later run's failure.
        at=now() if scheduler.status == "fail" else run.started,
        run=run.uid,
        tier=cell.tier,
        level=cell.level,
        status=scheduler.status,
        fingerprint=cell.fingerprint,
        sides=scheduler.tally.sides,
        failed=scheduler.tally.scenarios("fail"),
        model=cell.model,
        version=cell.version,
        commit=run.commit,
        partial=bool(scheduler.tally.scenarios("inconclusive")),
        behaviour=cell.behaviour,
    )
