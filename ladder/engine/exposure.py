"""What a reserve run writes in the ledger before it begins, and takes back if it saw nothing."""

from collections.abc import Sequence

from attrs import evolve

from ladder.core.errors import LadderError, Refused
from ladder.core.results import Cell
from ladder.engine.plan import Plan
from ladder.engine.session import Session
from ladder.suite import edits, reserve
from ladder.suite.lock import LedgerLine, write_ledger


def expose(session: Session, plan: Plan, cells: Sequence[Cell]) -> None:
    """Record the exposure before the first trial, so that a kill cannot hide a look at it."""
    suite, run = session.opened.suite, session.run
    with edits.editing(suite.root):
        lock = session.opened.lock()
        names = {each.pair for each in plan.every_scenario}
        # Looked at again under the lock: another command may have spent them since the plan.
        if any(h.pair in names and h.state == "spent" for h in reserve.states(suite, lock)):
            raise Refused("the reserve was spent by another command just now")
        written = {line.key for line in reserve.exposures(lock)}
        lines = []
        for cell in cells:
            pairs = [
                pair for pair in suite.pairs_in("reserve", cell.level_id) if pair.name in names
            ]
            lines.append(
                reserve.exposure(suite, run.uid, suite.tiers[cell.tier], cell.level_id, pairs)
            )
        write_ledger(suite.root, (e for e in lines if e.key not in written))


def release_unseen(session: Session) -> None:
    """If no trial gave evidence, delete the transcripts and mark the pairs fresh again."""
    run, store = session.run, session.opened.store
    if any(scheduler.evidence for scheduler in session.schedulers):
        return
    causes = {trial.cause for trial in store.trials(run.id) if trial.cause}
    cells = [scheduler.cell for scheduler in session.schedulers]
    store.forget_cells(run, cells)
    line = LedgerLine("released", run=run.uid)
    lines = (evolve(line, tier=c.tier, behaviour=c.behaviour, level=c.level) for c in cells)
    write_ledger(session.opened.suite.root, lines)
    # Only these faults' messages are certain not to quote a prompt.
    said = [str(fault) for fault in session.faults.values() if fault.cause in ("login", "quota")]
    why = "; ".join(said or sorted(causes))
    remedy = "`ladder run --canary` shows the fault on the run-set"
    if "budget" in causes:
        remedy = session.stopped
    raise LadderError(f"no trial gave evidence ({why}), so nothing was spent; {remedy}")
