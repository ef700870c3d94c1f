"""The trigger's own verdicts, which a trial's summary hides when a criterion decided it."""

from ladder.core.results import Cell
from ladder.core.verdict import Outcome
from ladder.store.store import Store


def trigger_outcomes(store: Store, run: int, cell: Cell) -> dict[int, Outcome]:
    """Whether the trigger happened, by trial. A trial that has no such verdict is left out."""
    query = """select trials.id, json_extract(gradings.grading, '$.trigger.outcome') as triggered
        from trials join gradings on gradings.id = trials.grading
        where run = ? and tier = ? and level = ? and triggered is not null"""
    return dict(store.sql(query, [run, cell.tier, cell.level]))
