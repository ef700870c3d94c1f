"""The trials behind a report, for other programs: graded rows, and transcripts as ATIF."""

import json
from collections.abc import Iterable, Iterator

from ladder.agents.logs import atif
from ladder.core.errors import LadderError
from ladder.core.fields import Json
from ladder.core.results import Cell, Run
from ladder.features.report.scope import Scope
from ladder.files.table import csv_text
from ladder.store.store import Store


def _played(scope: Scope) -> list[tuple[Run, Cell]]:
    if not scope.played:
        raise LadderError(
            "no stored trial is behind the ladder as it stands, so there is nothing to export; "
            "use `ladder run`, or name an earlier run with --run N"
        )
    return list(scope.played.values())


def graded_records(scope: Scope, store: Store) -> list[dict[str, Json]]:
    """A row for each planned trial: the frame that `doctor` reads, with prompts and reasons."""
    from ladder.features.graded.stored import graded_rows
    from ladder.stats.rows import as_records

    cells = _played(scope)
    planned = {id: store.planned(id) for id in {run.id for run, _ in cells}}
    trials = [each for run, cell in cells for each in store.trials(run.id, cell)]
    rows = graded_rows(scope.suite, store, cells).assign(
        prompt=[planned[each.run][each.scenario].prompt for each in trials],
        reason=[each.reason for each in trials],
        trial_number=[each.id for each in trials],
    )
    return as_records(rows)


def as_lines(records: Iterable[Json]) -> Iterator[str]:
    return (json.dumps(record) + "\n" for record in records)


def as_csv(records: list[dict[str, Json]]) -> str:
    return csv_text(list(records[0]), (list(record.values()) for record in records))


def trajectories(scope: Scope, store: Store) -> Iterator[dict[str, Json]]:
    """One for each trial that was played, with its verdict under `extra.ladder.trial`."""
    return (each for run, cell in _played(scope) for each in _of_cell(store, run, cell))


def _of_cell(store: Store, run: Run, cell: Cell) -> Iterator[dict[str, Json]]:
    named = ("run", "tier", "level", "scenario", "rep", "outcome", "failure", "cause", "reason")
    for trial in store.trials(run.id, cell):
        if trial.attempt is not None:
            transcript = store.attempt(trial.attempt).transcript
            trajectory = atif.write(transcript, f"{run.uid}-trial-{trial.id}", cell.tier)
            trajectory["extra"]["ladder"]["trial"] = {key: getattr(trial, key) for key in named}
            yield trajectory
