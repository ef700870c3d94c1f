"""Write a run's results where they outlive the database: the history, or the reserve's ledger."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from ladder.core.results import EVERY_SKILL, Cell, Run
from ladder.engine.scheduler import LevelScheduler
from ladder.store import history
from ladder.store.queries import skills_shown, stored_wording
from ladder.store.store import Store
from ladder.suite.lock import LedgerLine, write_ledger
from ladder.suite.wording_parts import as_seen, wording_parts


def ledger_line(store: Store, run: Run, scheduler: LevelScheduler) -> LedgerLine:
    return LedgerLine(
        "result",
        run=run.uid,
        tier=scheduler.cell.tier,
        behaviour=scheduler.cell.behaviour,
        level=scheduler.cell.level,
        model=scheduler.cell.model or "",
        checker=scheduler.cell.fingerprint.checker,
        seen=_seen(store, run, scheduler.cell),
        status=scheduler.status,
        sides=scheduler.tally.sides,
        failed=scheduler.tally.scenarios("fail"),
    )


def _seen(store: Store, run: Run, cell: Cell) -> Mapping[str, str]:
    shown = skills_shown(store, run.id, cell)
    if run.variant == "none" or EVERY_SKILL in shown:
        return {}
    return as_seen(wording_parts(stored_wording(store, run)), shown)


def record(root: Path, store: Store, run: Run, schedulers: Sequence[LevelScheduler]) -> None:
    """`schedulers` are those of its levels that gave evidence."""
    if run.reserve and schedulers:
        write_ledger(root, [ledger_line(store, run, each) for each in schedulers])
    elif not (run.reserve or run.uncounted):
        history.record(root, store, run)
