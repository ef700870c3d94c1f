"""Refuse a table in which rows of different set-ups would be counted as reps of one scenario."""

import re
from collections import Counter
from collections.abc import Hashable, Sequence

import pandas as pd

from ladder.core.errors import LadderError
from ladder.files.table import Table, normalised
from ladder.stats.rows import SET_UP

_SET_UP_NAME = re.compile(
    r"(model|llm|target|provider|agent|system|variant|arm|condition|config|configuration|policy"
    r"|checkpoint|experiment|solver|temperature)(id|name|label|version)?"
)
_REP_NAME = re.compile(
    r"(worker|sample|attempt|try|repeat|repetition|replicate?|seed|rollout|draw|shard|thread"
    r"|process|host|node)(id|name|label|index|number)?"
)
_ENOUGH_TO_SEE_A_GRID = 5
"""With fewer scenarios, any column may have each of its values in each scenario by chance."""


def as_reps(table: Table, rows: pd.DataFrame, unused: Sequence[str]) -> pd.DataFrame:
    """The table's rows, read without the columns in `unused`, each with a rep of its own."""
    names = ["run", "tier", "behaviour", "level", "reserve", "scenario_id", "side", *SET_UP]
    scenarios = list(rows[names].itertuples(index=False, name=None))
    of_reps = [column for column in unused if _REP_NAME.fullmatch(normalised(column))]
    for column in (column for column in unused if column not in of_reps):
        if _splits(column, scenarios, [row.id(column) for row in table.rows]):
            raise LadderError(
                f"{table.path}: rows of one scenario differ in {column!r}, so they may not be its "
                f"reps; say what that column is with --column model={column}, "
                f"--column policy_version={column} or, if the set-up is the same, "
                f"--column run={column} or --column rep={column}"
            )
    first: dict[Hashable, int] = {}
    trials = list(zip(scenarios, rows["rep"], strict=True))
    for at, numbered in enumerate(trials):
        trial = (numbered, *map(table.rows[at].id, of_reps))
        if first.setdefault(trial, at) != at:
            earlier, row = table.rows[first[trial]], table.rows[at]
            differ = ", ".join(
                repr(each) for each in unused if earlier.text(each) != row.text(each)
            )
            remedy = "remove one, or tell them apart in a column `run` or `model`"
            if differ:
                remedy = f"they differ in {differ}, so use --column model=NAME or --column run=NAME"
            raise table.mistake(row, f"it has the scenario and rep of {earlier.place}; {remedy}")
    if len(set(trials)) == len(trials):
        return rows
    # Each worker numbered its own reps from the start.
    return rows.assign(rep=rows.groupby(names, dropna=False).cumcount() + 1)


def _splits(column: str, scenarios: Sequence[Hashable], values: Sequence[str]) -> bool:
    """Whether a column varies within a scenario, and has a set-up's name or makes a full grid."""
    cells = Counter(each for each in zip(scenarios, values, strict=True) if each[1])
    filled = len({scenario for scenario, _ in cells})
    if len(cells) == filled:
        return False
    if _SET_UP_NAME.fullmatch(normalised(column)):
        return True
    # Numbers in a grid are seeds or attempts.
    words = all(value[:1].isalpha() for value in values)
    grid = len(cells) == filled * len(set(values)) and len(set(cells.values())) == 1
    return words and grid and filled >= _ENOUGH_TO_SEE_A_GRID
