"""Write a level's result where it outlives the database: the history, or the reserve's ledger."""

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
        level=scheduler.cell.level,
        model=scheduler.cell.model or "",
        checker=scheduler.cell.fingerprint.checker,
        status=scheduler.status,
        sides=scheduler.tally.sides,
        failed=scheduler.tally.scenarios("fail"),
    )


def record(root: Path, run: Run, scheduler: LevelScheduler) -> None:
    if run.uncounted:
        return
    if run.reserve:
        write_ledger(root, [ledger_line(run, scheduler)])
        return
    cell = scheduler.cell
    entry = HistoryLine(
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
    )
    history.record(root, entry)
