"""The stored trials behind a report, for an export."""

from collections.abc import Iterator

from ladder.core.errors import LadderError
from ladder.core.fields import Json
from ladder.core.results import Cell, Run, Trial
from ladder.core.transcript import Transcript
from ladder.features.report.scope import Scope
from ladder.store.opened import OpenSuite


def _played(scope: Scope) -> list[tuple[Run, Cell]]:
    if not scope.played:
        raise LadderError(
            "no stored trial is behind the ladder as it stands, so there is nothing to export; "
            "use `ladder run`, or name an earlier run with --run N"
        )
    return list(scope.played.values())


def graded_records(opened: OpenSuite, scope: Scope) -> list[dict[str, Json]]:
    """A row for each planned trial: the frame that `doctor` reads, with prompts and reasons."""
    from ladder.features.graded.stored import graded_rows
    from ladder.stats.rows import as_records

    store, cells = opened.store, _played(scope)
    planned = {id: store.planned(id) for id in {run.id for run, _ in cells}}
    trials = [each for run, cell in cells for each in store.trials(run.id, cell)]
    rows = graded_rows(opened, cells).assign(
        prompt=[planned[each.run][each.scenario].prompt for each in trials],
        reason=[each.reason for each in trials],
        trial_number=[each.id for each in trials],
    )
    return as_records(rows)


def transcripts(opened: OpenSuite, scope: Scope) -> Iterator[tuple[Run, Trial, Transcript]]:
    """One for each trial that was played. Each is read only when it is asked for."""
    return (
        (run, trial, opened.store.attempt(trial.attempt).transcript)
        for run, cell in _played(scope)
        for trial in opened.store.trials(run.id, cell)
        if trial.attempt is not None
    )
