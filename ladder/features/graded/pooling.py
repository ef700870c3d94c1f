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
_ENOUGH_TO_SEE_A_GRID = 5
"""With fewer scenarios, any column may have each of its values in each scenario by chance."""


def refuse_pooling(table: Table, rows: pd.DataFrame, unused: Sequence[str]) -> None:
    """`rows` are the table's rows as they were read, without the columns in `unused`."""
    names = ["run", "tier", "level", "reserve", "scenario_id", "side", *SET_UP]
    scenarios = list(rows[names].itertuples(index=False, name=None))
    for column in unused:
        if _splits(column, scenarios, [row.text(column) for row in table.rows]):
            raise LadderError(
                f"{table.path}: rows of one scenario differ in {column!r}, so they may not be its "
                f"reps; say what that column is with --column model={column}, "
                f"--column policy_version={column} or, if only the run differs, "
                f"--column run={column}"
            )
    first: dict[Hashable, int] = {}
    for at, trial in enumerate(zip(scenarios, rows["rep"], strict=True)):
        if first.setdefault(trial, at) != at:
            earlier, row = table.rows[first[trial]], table.rows[at]
            differ = ", ".join(
                repr(each) for each in unused if earlier.text(each) != row.text(each)
            )
            remedy = "remove one, or tell them apart in a column `run` or `model`"
            if differ:
                remedy = f"they differ in {differ}, so use --column model=NAME or --column run=NAME"
            raise table.mistake(row, f"it has the scenario and rep of {earlier.place}; {remedy}")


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
