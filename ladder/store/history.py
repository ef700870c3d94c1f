"""Stored runs as lines of the history. A run that the file has lost, or never got, still counts."""

import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from ladder.core import evidence, layout, rules
from ladder.core.results import Cell, HistoryLine, Planned, Run, side_of
from ladder.core.suite import LevelId
from ladder.store.store import OF_CELL, Store, of_cell
from ladder.suite import edits, history
from ladder.suite.fingerprint import roster_entry
from ladder.suite.lines import now
from ladder.suite.wording import from_files
from ladder.suite.wording_parts import wording_parts

_TRIALS = f"""
    select scenario, pinned, iif(skipped, null, outcome) as outcome, cause, shown,
        iif(played.partial, null, played.cost) as cost,
        played.input_tokens + played.output_tokens as tokens
    from trials left join attempts as played on played.id = coalesce(trials.shares, attempt)
    where {OF_CELL} order by trials.id
"""


def whole_history(root: Path, store: Store) -> list[HistoryLine]:
    """The file's lines, and those that the database knows better."""
    lines = history.read_history(root)
    missing = list(_unrecorded(store, lines, now()))
    return history.in_order([*lines, *missing]) if missing else lines


def record(root: Path, store: Store, ended: Run) -> None:
    """Write to the file all that it lacks, and this run as it now stands."""
    with edits.editing(root):
        written = now()
        store.set_recorded(ended.id, None)
        missing = list(_unrecorded(store, history.read_history(root), written))
        if missing:
            history.record(root, missing)
        uids = {ended.uid, *(line.run for line in missing)}
        for id, uid in store.select("select id, uid from runs").fetchall():
            if uid in uids and (id == ended.id or not _still_going(root, id)):
                store.set_recorded(id, written)


def run_lock(root: Path, run: int) -> BaseFileLock:
    """Held by the command that plays the run."""
    return FileLock(root / layout.RUN_LOCKS / f"{run}.lock", timeout=0)


def _still_going(root: Path, run: int) -> bool:
    with suppress(Timeout), run_lock(root, run):
        return False
    return True


def _unrecorded(store: Store, lines: Sequence[HistoryLine], written: str) -> Iterator[HistoryLine]:
    known = {line.key: line.written for line in lines}
    query = """select run, uid, tier, behaviour, level, recorded from cells
        join runs on runs.id = run where not reserve and uncounted = ''"""
    due = {
        (run, (tier, LevelId(behaviour, level)))
        for run, uid, tier, behaviour, level, recorded in store.select(query)
        if not recorded or known.get((uid, tier, LevelId(behaviour, level)), "") < recorded
    }
    ids = {id for id, _ in due}
    wordings: dict[str, Mapping[str, str]] = {}
    for run in (run for run in (store.runs() if due else ()) if run.id in ids):
        planned = store.planned(run.id)
        if run.wording not in wordings:
            wordings[run.wording] = wording_parts(from_files(store.tree(run.wording), []))
        for cell in (cell for cell in run.cells if (run.id, cell.key) in due):
            rows = store.select(_TRIALS, **of_cell(run.id, cell)).fetchall()
            if line := _line(run, cell, rows, planned, wordings[run.wording], written):
                yield line


def _line(
    run: Run,
    cell: Cell,
    rows: Sequence[sqlite3.Row],
    planned: Mapping[str, Planned],
    wording: Mapping[str, str],
    written: str,
) -> HistoryLine | None:
    """None if no trial counts."""
    reps = {id: list(own) for id, own in groupby(rows, itemgetter("scenario"))}
    marks = [evidence.marks_of(map(itemgetter("outcome", "cause"), own)) for own in reps.values()]
    if not any(marks):
        return None
    tallies = {
        id: rules.Tally(side_of(id), [row["outcome"] for row in own], planned[id].pinned)
        for id, own in reps.items()
    }
    tally = rules.level_tally(tallies, cell.bar)
    graded = [[row for row in own if row["outcome"]] for own in reps.values()]
    shown: dict[str, dict[str, None]] = {}
    for place, own in enumerate(graded):
        for skill in (skill for row in own for skill in (row["shown"] or "").split()):
            shown.setdefault(skill, {})[str(place)] = None
    # A grading of format 1 does not say what its trial was shown.
    knows_shown = all(row["shown"] is not None for own in graded for row in own)
    return HistoryLine(
        at=run.started,
        run=run.uid,
        tier=cell.tier,
        behaviour=cell.behaviour,
        level=cell.level,
        status=tally.status,
        fingerprint=cell.fingerprint,
        sides=tally.sides,
        failed=tally.scenarios("fail"),
        model=cell.model,
        version=cell.version,
        commit=run.commit,
        partial=bool(tally.scenarios("inconclusive")),
        part=run.part,
        written=written,
        roster={id: roster_entry(planned[id].task, planned[id].checker) for id in reps},
        marks=" ".join(marks),
        cost=" ".join(_mean([row["cost"] for row in own], ".3g") for own in graded),
        tokens=" ".join(_mean([row["tokens"] for row in own], ".0f") for own in graded),
        wording=wording if knows_shown else {},
        shown={skill: " ".join(places) for skill, places in shown.items()},
    )


def _mean(values: Sequence[float | None], form: str) -> str:
    known = [value for value in values if value is not None]
    return format(sum(known) / len(known), form) if known else "?"
