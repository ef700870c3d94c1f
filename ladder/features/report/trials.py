"""The stored trials behind a report, for an export."""

from collections.abc import Iterator, Sequence

from ladder.core.errors import LadderError
from ladder.core.fields import Json
from ladder.core.results import Run, Trial
from ladder.core.transcript import Transcript
from ladder.features.report.scope import Scope, plays, trials_of
from ladder.features.status.records import Played
from ladder.store.opened import OpenSuite


def _played(scope: Scope) -> list[Played]:
    if not scope.played:
        raise LadderError(
            "no stored trial is behind the ladder as it stands, so there is nothing to export; "
            "use `ladder run`, or name an earlier run with --run N"
        )
    return scope.played


def graded_records(opened: OpenSuite, scope: Scope) -> list[dict[str, Json]]:
    """A row for each planned trial: the frame that `doctor` reads, with prompts and reasons."""
    from ladder.features.graded.stored import graded_rows
    from ladder.stats.rows import as_records

    store, cells = opened.store, _played(scope)
    runs = {run.id: run for run in store.runs()}
    planned = {id: store.planned(id) for id in {each.run for each in cells}}
    trials = [trial for each in cells for trial in trials_of(store, each)]
    rows = graded_rows(opened, [(runs[each.run], each.cell) for each in cells])
    behind = {(each.run, each.tier, each.scenario) for each in trials}
    places = zip(rows["run"], rows["tier"], rows["scenario_id"], strict=True)
    rows = rows.loc[[place in behind for place in places]].assign(
        prompt=[planned[each.run][each.scenario].prompt for each in trials],
        reason=[each.reason for each in trials],
        trial_number=[each.id for each in trials],
    )
    first: dict[int, int] = {}
    own = plays(store, cells)
    firsts = [first.setdefault(own[e.id], e.id) if e.id in own else e.id for e in trials]
    shares = [None if id == each.id else id for id, each in zip(firsts, trials, strict=True)]
    records = as_records(rows)
    if any(shares):
        records = [each | {"shares": id} for each, id in zip(records, shares, strict=True)]
    return records


def transcripts(
    opened: OpenSuite, scope: Scope
) -> Iterator[tuple[Run, Sequence[tuple[str, Trial]], Transcript]]:
    """Each that was played, with the behaviours and trials that it served. Read when asked for."""
    store, cells = opened.store, _played(scope)
    own = plays(store, cells)
    served: dict[int, tuple[Run, list[tuple[str, Trial]]]] = {}
    runs = {run.id: run for run in store.runs()}
    for played in cells:
        for trial in (each for each in trials_of(store, played) if each.id in own):
            _, trials = served.setdefault(own[trial.id], (runs[played.run], []))
            trials.append((opened.suite.name_of(played.cell.behaviour), trial))
    return ((run, trials, store.attempt(id).transcript) for id, (run, trials) in served.items())
