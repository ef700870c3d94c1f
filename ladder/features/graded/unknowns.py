"""A suite's unknown trials, read as the score reads them.

One that the agent caused, by a crash or a limit, did not pass. Any other is lost: it says nothing
of the wording, and gives way to a later trial of the same scenario and set-up.
"""

from collections import Counter
from collections.abc import Sequence

import pandas as pd

from ladder.core import evidence
from ladder.features.graded.stored import Played, graded_rows
from ladder.features.graded.unstored import Unstored
from ladder.stats.rows import MARKERS, SET_UP, SKIPPED, UNFINISHED
from ladder.store.opened import OpenSuite

_IN_RUN = ["run", "tier", "scenario_id"]
_SLOT = ["run", "rep", "part", "until_decided"]


def scored(rows: pd.DataFrame, cells: Sequence[Played], unstored: Unstored) -> pd.DataFrame:
    """The rows of these cells, with a reward of 0 for each unknown that the agent caused."""
    unknown = rows[rows["outcome"] == "unknown"]
    if unknown.empty:
        return rows
    # The history keeps no causes, but its marks leave out the unknowns that are not the agent's.
    left = Counter(
        {
            (run.id, cell.tier, id): marks.count(evidence.UNKNOWN)
            for run, cell in cells
            if (line := unstored.line(run, cell))
            for id, marks in zip(line.roster, line.marks.split(" "), strict=True)
        }
    )
    caused = []
    for at, run, tier, id, cause in unknown[[*_IN_RUN, "cause"]].itertuples(name=None):
        left[run, tier, id] -= 1
        counts = cause != UNFINISHED and evidence.marks_of([("unknown", cause)])
        if counts or left[run, tier, id] >= 0:
            caused.append(at)
    return rows.assign(reward=rows["reward"].mask(rows.index.isin(caused), 0.0))


def replayed(
    opened: OpenSuite, rows: pd.DataFrame, cells: Sequence[Played], unstored: Unstored
) -> pd.DataFrame:
    """`rows` are `scored`, and a sample of `cells`. Each later trial makes up for one lost one.

    If the sample has that trial, the lost one goes. Otherwise the trial takes its place.
    """
    if (lost := rows[_lost(rows)]).empty:
        return rows
    every = scored(graded_rows(opened, cells, unstored), cells, unstored)
    every = every[~_lost(every) & every["outcome"].ne(SKIPPED)]
    started = {run.id: run.started for run, _ in cells}
    sampled = set(rows[_IN_RUN].itertuples(index=False, name=None))
    later: dict[tuple[str, str], list[tuple[int, int]]] = {}
    for at, run, tier, id in every[_IN_RUN].itertuples(name=None):
        later.setdefault((tier, id), []).append((at, run))
    gone, taken = [], {}
    for at, run, tier, id in lost[_IN_RUN].itertuples(name=None):
        own = later.get((tier, id), [])
        if found := next((e for e in own if started[e[1]] > started.get(run, "")), None):
            own.remove(found)
            gone.append(at)
            if (found[1], tier, id) not in sampled:
                taken[at] = found[0]
    trials = every.loc[list(taken.values())].set_axis(list(taken))
    trials = trials.assign(**{name: rows.loc[list(taken), name] for name in (*_SLOT, *SET_UP)})
    rows = pd.concat([rows.drop(gone), trials]).sort_index() if taken else rows.drop(gone)
    blank = {name: "" for name in rows.columns if name.startswith(MARKERS)}
    return rows.fillna(blank).reset_index(drop=True)


def _lost(rows: pd.DataFrame) -> pd.Series:
    return rows["outcome"].eq("unknown") & rows["reward"].isna()
