"""Questions about many stored trials, which SQL answers faster than loading each `Trial`."""

import sqlite3
from collections.abc import Collection, Sequence
from typing import Any

from ladder.core.agent import Wording
from ladder.core.results import EVERY_SKILL, Cell, Route, Run, Trial, side_of
from ladder.core.suite import LevelId
from ladder.core.verdict import Outcome
from ladder.store import codec
from ladder.store.store import OF_CELL, TRIAL_COLUMNS, Store, as_trial, of_cell
from ladder.suite.wording import from_files

PLAYED = """trials left join (
    select id as played, ended, iif(partial, null, cost) as played_cost, seconds as played_seconds,
        nullif(input_tokens + output_tokens, 0) as played_tokens
    from attempts
) on played = coalesce(shares, attempt)"""
"""Each trial with what its play took, which may have served other behaviours too.

A cost that is known only in part is null, and so are the tokens of an agent that reports none.
"""


def trial_rows(store: Store, run: int, cell: Cell, names: Sequence[str]) -> list[tuple[Any, ...]]:
    """Some columns of `PLAYED`, as they are stored, for a data frame."""
    query = f"select {', '.join(names)} from {PLAYED} where {OF_CELL} order by id"
    rows = store.select(query, **of_cell(run, cell))
    rows.row_factory = None
    return rows.fetchall()


def trial_groups(store: Store, run: int, cell: Cell) -> list[tuple[Trial, int]]:
    """For the reps of a scenario that came out alike: the first of them, and their number."""
    query = f"""select {TRIAL_COLUMNS}, count(*) as reps, min(id) from trials where {OF_CELL}
        group by scenario, skipped, outcome, criteria order by min(id)"""
    return [(as_trial(row), row["reps"]) for row in store.select(query, **of_cell(run, cell))]


def passes_and_fails(store: Store, run: int, cell: Cell) -> dict[str, tuple[int, int]]:
    """By scenario."""
    query = f"""select scenario, sum(outcome is 'pass'), sum(outcome is 'fail') from trials
        where {OF_CELL} group by scenario"""
    return {id: (passes, fails) for id, passes, fails in store.select(query, **of_cell(run, cell))}


def has_grading(store: Store, run: int, cell: Cell) -> bool:
    """Whether any trial of the cell passed or failed."""
    query = f"select 1 from trials where {OF_CELL} and outcome in ('pass', 'fail') limit 1"
    return store.select(query, **of_cell(run, cell)).fetchone() is not None


def trigger_outcomes(store: Store, run: int, cell: Cell) -> dict[int, Outcome]:
    """Whether the trigger happened, by trial. `Trial` hides that when a criterion decided it."""
    query = f"""select trials.id, json_extract(gradings.grading, '$.trigger.outcome') as triggered
        from trials join gradings on gradings.id = trials.grading
        where {OF_CELL} and triggered is not null"""
    return dict(store.select(query, **of_cell(run, cell)))


def failed_criteria(store: Store) -> set[tuple[LevelId, str]]:
    """Each level and criterion that has failed in any stored run."""
    query = """select distinct behaviour, level, criteria from gradings
        join attempts on attempts.id = gradings.attempt join slots on slots.id = attempts.slot
        where criteria like '%"fail"%'"""
    return {
        (LevelId(behaviour, level), name)
        for behaviour, level, criteria in store.select(query)
        for name, outcome in codec.criteria(criteria)
        if outcome == "fail"
    }


def reserve_looks(store: Store) -> list[sqlite3.Row]:
    """A row for each reserve scenario that was played, with its run and its cell."""
    query = """select distinct uid, started, tier, behaviour, level, cells.model, scenario from runs
        cross join slots on slots.run = runs.id join cells using (run, tier, behaviour, level)
        join attempts on slot = slots.id where reserve"""
    return store.select(query).fetchall()


def routes(
    store: Store, run: int, tier: str, scenarios: Collection[str]
) -> set[tuple[bool, int, Route]]:
    """For each trial of these scenarios: whether it is a positive's, its attempt and its route."""
    query = """select scenario, coalesce(shares, attempt), expected, used from trials
        where run = :run and tier = :tier and expected is not null and not skipped"""
    return {
        (side_of(scenario) == "positive", played, Route(expected, used))
        for scenario, played, expected, used in store.select(query, run=run, tier=tier)
        if scenario in scenarios
    }


def shared_trials(store: Store, run: int) -> int:
    """How many of a run's trials were graded on what was played for another behaviour."""
    query = "select count(*) from trials where run = :run and shares is not null and not skipped"
    return int(store.select(query, run=run).fetchone()[0])


def skills_shown(store: Store, run: int, cell: Cell) -> set[str]:
    """Those that any grading of the cell's attempts rests on, under any checker."""
    query = f"""select distinct coalesce(shown, '{EVERY_SKILL}') from gradings
        join attempts on attempts.id = attempt join slots on slots.id = slot where {OF_CELL}"""
    return {
        name
        for (names,) in store.select(query, **of_cell(run, cell))
        for name in names.splitlines()
    }


def stored_wording(store: Store, run: Run) -> Wording:
    """The wording that a run was given."""
    return from_files(store.tree(run.wording), [])
