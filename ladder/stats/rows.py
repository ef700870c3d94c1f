"""The frame of graded rows, one row for each trial, that files and stored runs are read into.

Text that is not known is empty, and a number that is not known is NaN. Beside the columns here,
each criterion has one named `markers.NAME`, which holds an outcome or a score from 0 to 1.
docs/statistics.md describes them all.
"""

import math
from collections.abc import Mapping, Sequence

import pandas as pd

from ladder.core.fields import Json

MARKERS = "markers."
SKIPPED = "skipped"
"""The outcome of a rep that was not needed. Every other outcome is a trial's own."""
UNFINISHED = "unfinished"
"""The cause of an unknown rep that was planned but has no grading."""
FIRST_RUNS = "first runs"
"""The `part` of rows that were taken from the first run of each scenario."""
NONE = "none"
"""A judge or a simulated user that is known not to exist, as against one not recorded."""
SET_UP = (
    "policy_version",
    "wording",
    "delivered",
    "model",
    "agent_version",
    "settings",
    "surface",
    "checker",
    "judge_model",
    "user_model",
)
APART = ("policy_version", "wording", "model", "settings", "surface", "reserve")
"""Rows that differ in any of these never share a rate."""
ROUTE = ("expected", "used")
"""The skill whose prompt it is, and the one that took it."""
FEATURES = ("length", "steps", "formatting")
SPENT = ("cost", "tokens", "seconds")
"""What the trial took. The cost is in US dollars."""
COLUMNS: Mapping[str, Json] = {
    **dict.fromkeys(("run", "tier", "behaviour", "level", "pair", "scenario_id", "side"), ""),
    "rep": 1,
    "outcome": "unknown",
    "reward": math.nan,
    **dict.fromkeys(("cause", "failure", *ROUTE, "prompt", *SET_UP, "uncounted", "part"), ""),
    **dict.fromkeys(("reserve", "until_decided", "pinned"), False),
    **dict.fromkeys(("bar", *FEATURES, *SPENT), math.nan),
}
"""Each column, with the value that it has where a source lacks it."""
REWARDS = {"pass": 1.0, "fail": 0.0}


def graded_frame(columns: Mapping[str, Sequence[Json]]) -> pd.DataFrame:
    """The frame, from the columns that a source has. One of them is `scenario_id`."""
    index = pd.RangeIndex(len(columns["scenario_id"]))
    built = {}
    for name, values in {**COLUMNS, **columns}.items():
        default = COLUMNS.get(name, "")
        kind = object if isinstance(default, str) else type(default)
        built[name] = pd.Series(values, index=index, dtype=kind)
    return pd.DataFrame(built)


def as_records(rows: pd.DataFrame) -> list[dict[str, Json]]:
    """Plain rows to save as JSONL or CSV, without the columns that hold nothing."""
    known = rows.notna() & rows.ne("")
    kept = [name for name in rows.columns if name == "reward" or known[name].any()]
    cells = rows[kept].astype(object).where(known[kept], None)
    return [dict(zip(kept, row, strict=True)) for row in cells.itertuples(index=False)]


def criteria(rows: pd.DataFrame) -> list[str]:
    """The names of the criteria that any of these rows was graded by."""
    columns = [name for name in rows.columns if name.startswith(MARKERS)]
    return [name.removeprefix(MARKERS) for name in columns if rows[name].ne("").any()]


def by_criterion(rows: pd.DataFrame, criterion: str) -> pd.DataFrame:
    """The rows of a criterion's scenarios, with its outcome and reward in place of the trial's."""
    column = MARKERS + criterion
    marked = rows[column] if column in rows else pd.Series("", index=rows.index, dtype=object)
    inside = rows["scenario_id"].isin(rows["scenario_id"][marked.ne("")].unique())
    rows, marked = rows[inside], marked[inside]
    values = marked.unique()
    scores = {value: value for value in values if not isinstance(value, str)}
    outcomes = {value: outcome_of(value) if value in scores else value for value in values}
    # A trial that was never graded has no verdicts, which does not mean that none applied.
    absent = rows["outcome"].where(rows["outcome"].isin(["unknown", SKIPPED]), "not_applicable")
    outcome = marked.map(outcomes).where(marked.ne(""), absent)
    return rows.assign(outcome=outcome, reward=marked.map(REWARDS | scores).astype(float))


def outcome_of(reward: float) -> str:
    """Only full marks pass. Rates use the reward itself."""
    return "pass" if reward == 1 else "fail"


def reply_features(reply: str) -> tuple[int, int]:
    """A reply's length, and how many of its lines are headings, list items, tables or fences."""
    marks = ("#", "- ", "* ", "**", "|", "```", "1. ")
    return len(reply), sum(line.lstrip().startswith(marks) for line in reply.splitlines())
