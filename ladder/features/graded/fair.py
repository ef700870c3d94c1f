"""Of the counted runs of one set-up, the trials that give a fair rate.

Whole runs do. Without one, each scenario's first run does. Whether a scenario is played again
depends on how it fared, so its later runs would flatter it.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

import pandas as pd
from attrs import evolve, frozen

from ladder.core.files import digest
from ladder.core.results import HistoryLine, Run, Status
from ladder.features.graded.stored import Played, every_cell, graded_rows
from ladder.features.graded.unstored import Unstored
from ladder.features.history.past_set_up import WHOLE, PastSetUps
from ladder.stats.rates import screens_only
from ladder.stats.rows import FIRST_RUNS
from ladder.store.opened import OpenSuite
from ladder.store.queries import stored_wording
from ladder.suite.wording_parts import wording_parts

NOT_FAIR = "chosen by earlier results"
"""Why a counted run is left out of a sample."""


@frozen
class Sample:
    cells: Sequence[Played]
    """Each bears the sample's set-up, though it may be a run of another whose trials stand."""
    first: Mapping[str, int] | None = None
    """The run to read for each scenario. None to read them all."""
    missing: tuple[str, ...] = ()
    """The scenarios that have no trial here."""

    def has(self, played: Played) -> bool:
        return any(run.id == played[0].id and c.key == played[1].key for run, c in self.cells)


class Sampler:
    def __init__(self, opened: OpenSuite, lines: Sequence[HistoryLine] | None = None) -> None:
        """Given the history's `lines`, it also reads the runs that this machine's store lacks."""
        self._opened, self._lines = opened, lines
        self.unstored = Unstored(lines or (), opened.store.runs())
        self._parts: dict[str, Mapping[str, str]] = dict(self.unstored.wordings)

    @cached_property
    def past(self) -> PastSetUps:
        return PastSetUps(self._opened.suite, self._lines or self._opened.history())

    @cached_property
    def cells(self) -> list[Played]:
        """Of every run that it reads, oldest first."""
        cells = [*every_cell(self._opened.store.runs()), *self.unstored.cells]
        return sorted(cells, key=lambda each: each[0].started)

    @cached_property
    def _stored(self) -> dict[object, Played]:
        return {(run.uid, *cell.key): (run, cell) for run, cell in self.cells}

    def sample(self, alike: Sequence[Played]) -> Sample:
        """`alike` have one set-up."""
        if (whole := [each for each in alike if each[0].part in WHOLE]) or not alike:
            return Sample(whole)
        head, set_up = alike[-1]
        stood = self.past.stood(set_up.key, set_up.fingerprint, self.parts(head), set_up.model)
        cells: dict[int, Played] = {}
        first, missing = {}, list(stood.missing)
        for id, trials in stood.trials.items():
            keys = (e.key for e, marks in zip(trials.lines, trials.marks, strict=True) if marks)
            if found := next(filter(None, map(self._stored.get, keys)), None):
                run, cell = found
                first[id] = run.id
                cells[run.id] = evolve(run, wording=head.wording), evolve(set_up, reps=cell.reps)
            else:
                missing.append(id)
        return Sample([cells[id] for id in sorted(cells)], first, tuple(missing))

    def carried(self, played: Played, wording: str, parts: Mapping[str, str]) -> list[Played]:
        """A level under a wording that it was not run on, if all its trials stand there."""
        run, cell = played
        self._parts.setdefault(address := digest(parts), parts)
        set_up = evolve(cell, fingerprint=evolve(cell.fingerprint, wording=wording, words=""))
        alike = [(evolve(run, wording=address, part="changed"), set_up)]
        sample = self.sample(alike)
        return alike if sample.cells and not sample.missing else []

    def status(self, played: Played, alone: bool) -> Status | None:
        """Its level's, on all that stands under its set-up, or else in this run `alone`."""
        run, cell = played
        if alone:
            return self.past.status_in(cell.key, run.uid)
        return self.past.status(cell.key, cell.fingerprint, self.parts(run), cell.model)

    def parts(self, run: Run) -> Mapping[str, str]:
        """Those of its wording."""
        if run.wording not in self._parts:
            self._parts[run.wording] = wording_parts(stored_wording(self._opened.store, run))
        return self._parts[run.wording]


def sample_rows(
    opened: OpenSuite, samples: Iterable[Sample], unstored: Unstored | None = None
) -> pd.DataFrame:
    samples = list(samples)
    rows = graded_rows(opened, [played for each in samples for played in each.cells], unstored)
    first = {
        (each.cells[0][1].tier, id): run
        for each in samples
        for id, run in (each.first or {}).items()
    }
    if not first:
        return rows
    rows = screens_only(rows)
    places = zip(rows["tier"], rows["scenario_id"], strict=True)
    runs = pd.Series([first.get(place) for place in places], rows.index, dtype=object)
    picked = runs.eq(rows["run"])
    rows = rows.assign(part=rows["part"].mask(picked, FIRST_RUNS))
    return rows[picked | ~_among_picked(rows, picked)].reset_index(drop=True)


def _among_picked(rows: pd.DataFrame, picked: pd.Series) -> pd.Series:
    return picked.groupby([rows[name] for name in ("tier", "behaviour", "level")]).transform("any")
