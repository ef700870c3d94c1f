"""Write a level's result where it outlives the database: the history, or the reserve's ledger."""

from pathlib import Path

from ladder.core.results import Entry, Run
from ladder.running.board import Board
from ladder.suite import history, reserve
from ladder.suite.lines import now
from ladder.suite.lock import LedgerLine


def ledger_line(run: Run, board: Board) -> LedgerLine:
    return LedgerLine(
        "result",
        run=run.uid,
        tier=board.cell.tier,
        level=board.cell.level,
        status=board.status,
        sides=board.sides(),
        failed=board.scenarios("fail"),
    )


def record(root: Path, run: Run, board: Board) -> None:
    if run.uncounted:
        return
    if run.reserve:
        reserve.write_ledger(root, [ledger_line(run, board)])
        return
    cell = board.cell
    entry = Entry(
        # A pass that is completed later must not come to stand after a later run's failure.
        at=now() if board.status == "fail" else run.started,
        run=run.uid,
        tier=cell.tier,
        level=cell.level,
        status=board.status,
        fingerprint=cell.fingerprint,
        sides=board.sides(),
        failed=board.scenarios("fail"),
        model=cell.model,
        version=cell.version,
        commit=run.commit,
        partial=bool(board.scenarios("inconclusive")),
    )
    history.record(root, entry)
