"""What has ever been seen in the stored trials, asked without loading them."""

from typing import Any

from ladder.core.results import Cell
from ladder.store import codec
from ladder.store.store import Store

SUMMARY = "scenario, rep, pinned, skipped, attempt, outcome, cause, failure, criteria"


def summaries(store: Store, run: int, cell: Cell) -> list[tuple[Any, ...]]:
    """Each trial's `SUMMARY` columns. Whole `Trial`s take twice as long to make."""
    query = f"select {SUMMARY} from trials where run = ? and tier = ? and level = ? order by id"
    return list(store.sql(query, [run, cell.tier, cell.level]))


def failed_criteria(store: Store) -> set[tuple[int, str]]:
    """Each level and criterion, over every stored run."""
    query = """select distinct level, criteria from gradings
        join attempts on attempts.id = gradings.attempt join slots on slots.id = attempts.slot
        where criteria like '%"fail"%'"""
    return {
        (level, name)
        for level, criteria in store.sql(query)
        for name, outcome in codec.criteria(criteria)
        if outcome == "fail"
    }


def has_grading(store: Store, run: int, cell: Cell) -> bool:
    """Whether any trial of the cell passed or failed. It stops at the first that did."""
    query = """select 1 from trials where run = ? and tier = ? and level = ?
        and outcome in ('pass', 'fail') limit 1"""
    return store.sql(query, [run, cell.tier, cell.level]).fetchone() is not None
