"""Stored runs as lines of the history. A run that the file has lost, or never got, still counts."""

import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import compress, groupby
from operator import itemgetter
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from ladder.core import evidence, layout, rules
from ladder.core.results import Cell, CellKey, HistoryLine, Planned, Run, side_of
from ladder.core.suite import LevelId
from ladder.store import rep_marks
from ladder.store.queries import PLAYED, stored_wording
from ladder.store.store import OF_CELL, Store, of_cell
from ladder.suite import edits, history
from ladder.suite.fingerprint import roster_entry
from ladder.suite.lines import now
from ladder.suite.wording_parts import differing, seen, wording_parts

_TRIALS = f"""
    select scenario, pinned, skipped, iif(skipped, null, outcome) as outcome, cause, criteria,
        shown, ended, played_cost, played_tokens, played_seconds
    from {PLAYED} where {OF_CELL} order by id
"""


def whole_history(root: Path, store: Store) -> list[HistoryLine]:
    """The file's lines, and those that the database knows better."""
    lines = history.read_history(root)
    missing = list(_unrecorded(store, lines, now()))
    return history.in_order([*lines, *missing]) if missing else lines


def record(root: Path, store: Store, *ended: Run) -> None:
    """Write to the file all that it lacks, and these runs as they now stand."""
    with edits.editing(root):
        written = now()
        for run in ended:
            store.set_recorded(run.id, None)
        missing = list(_unrecorded(store, history.read_history(root), written))
        if missing:
            history.record(root, missing)
        own, uids = {run.id for run in ended}, {line.run for line in missing}
        for id, uid in store.select("select id, uid from runs").fetchall():
            if id in own or (uid in uids and not _still_going(root, id)):
                store.set_recorded(id, written)


def run_lock(root: Path, run: int) -> BaseFileLock:
    """Held by the command that plays the run."""
    return FileLock(root / layout.RUN_LOCKS / f"{run}.lock", timeout=0)


def _still_going(root: Path, run: int) -> bool:
    with suppress(Timeout), run_lock(root, run):
        return False
    return True


def _unrecorded(store: Store, lines: Sequence[HistoryLine], written: str) -> Iterator[HistoryLine]:
    query = """select uid, tier, behaviour, level, run, recorded from cells
        join runs on runs.id = run where not reserve and uncounted = ''"""
    cells = store.select(query)
    cells.row_factory = None
    if not (rows := cells.fetchall()):
        return
    known = {history.KEY(line): line.written for line in lines}
    due = {
        (run, (tier, LevelId(behaviour, level)))
        for uid, tier, behaviour, level, run, recorded in rows
        if not recorded or known.get((uid, tier, behaviour, level), "") < recorded
    }
    ids = {id for id, _ in due}
    wordings: dict[str, Mapping[str, str]] = {}
    since: dict[CellKey, list[HistoryLine]] = {key: [] for _, key in due}
    runs = [run for run in (store.runs() if due else ()) if run.id in ids]
    first = min((run.started for run in runs), default="")
    for line in (line for line in lines if line.at > first) if runs else ():
        since.get((line.tier, line.level_id), []).append(line)
    for run in reversed(runs):
        planned = store.planned(run.id)
        if run.wording not in wordings:
            wordings[run.wording] = wording_parts(stored_wording(store, run))
        for cell in (cell for cell in run.cells if (run.id, cell.key) in due):
            rows = store.select(_TRIALS, **of_cell(run.id, cell)).fetchall()
            wording = wordings[run.wording]
            followed = _followed_at(run, cell, wording, since[cell.key])
            if made := _line(run, cell, rows, planned, wording, followed, written):
                since[cell.key].append(made)
                yield made


def _followed_at(
    run: Run, cell: Cell, wording: Mapping[str, str], lines: Sequence[HistoryLine]
) -> dict[str, str]:
    """By scenario, the start of the first later run of this set-up that it failed in.

    Trials are in order of run. To count a pass from after then would put it before failures that
    came first, and resuming an old run would be a second chance to settle.
    """
    found: dict[str, str] = {}
    for line in (line for line in lines if line.at > run.started and line.roster):
        alike = not seen(differing(line.wording, wording), ())
        if alike and line.fingerprint.tier == cell.fingerprint.tier:
            for id in compress(line.roster, line.marks.replace(evidence.PASS, "").split(" ")):
                found[id] = min(found.get(id, line.at), line.at)
    return found


def _line(
    run: Run,
    cell: Cell,
    rows: Sequence[sqlite3.Row],
    planned: Mapping[str, Planned],
    wording: Mapping[str, str],
    followed: Mapping[str, str],
    written: str,
) -> HistoryLine | None:
    """None if no trial counts."""
    reps = {id: list(own) for id, own in groupby(rows, itemgetter("scenario"))}
    marks = [_marks(own, followed.get(id)) for id, own in reps.items()]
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
        for skill in (skill for row in own for skill in (row["shown"] or "").splitlines()):
            shown.setdefault(skill, {})[str(place)] = None
    # A grading of format 1 does not say what its trial was shown.
    knows_shown = all(row["shown"] is not None for own in graded for row in own)
    every = rep_marks.of_trials(reps.values())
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
        cost=_means(graded, "played_cost", ".3g"),
        tokens=_means(graded, "played_tokens", ".0f"),
        seconds=_means(graded, "played_seconds", ".3g"),
        reps="" if every == " ".join(marks) else every,
        criteria=rep_marks.of_criteria(reps.values()),
        until_decided=run.until_decided,
        wording=wording if knows_shown else {},
        shown={skill: " ".join(places) for skill, places in shown.items()},
    )


def _marks(rows: Sequence[sqlite3.Row], followed: str | None) -> str:
    return evidence.marks_of(
        (row["outcome"], row["cause"])
        for row in rows
        if not (followed and row["outcome"] == "pass" and row["ended"] > followed)
    )


def _means(scenarios: Sequence[Sequence[sqlite3.Row]], column: str, form: str) -> str:
    known = ([row[column] for row in own if row[column] is not None] for own in scenarios)
    return " ".join(format(sum(own) / len(own), form) if own else "?" for own in known)
