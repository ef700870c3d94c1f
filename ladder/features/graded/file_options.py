"""The flags with which `doctor` and `compare` describe a file of results, and that file's rows."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypedDict

import pandas as pd

from ladder.core.errors import LadderError, check_choice
from ladder.features.arguments import Levels, Names, as_levels, as_names
from ladder.features.findings import Finding
from ladder.features.graded.elsewhere import read_results
from ladder.features.graded.graded_table import Layout
from ladder.features.graded.scores import Scale


class FileOptions(TypedDict, total=False):
    column: Mapping[str, str]
    """The file's name for a column, such as `{"reward": "grade"}`."""
    max_score: float | None
    pass_at: float | None


def refuse_without_file(options: FileOptions) -> None:
    if any(value not in (None, {}) for value in options.values()):
        raise LadderError("--column, --max-score and --pass-at describe a file, and none was given")


def file_rows(
    path: Path | str, level: Levels, tier: Names, behaviour: Names, options: FileOptions
) -> tuple[pd.DataFrame, tuple[Finding, ...]]:
    """The file's rows, and a finding that lists its unread columns if it has any."""
    for name in options:
        check_choice("an option", name, list(FileOptions.__annotations__))
    top = options.get("max_score")
    scale = Scale(1 if top is None else top, options.get("pass_at"))
    results = read_results(Path(path), Layout(options.get("column", {}), scale))
    rows = results.rows
    asked: dict[str, Sequence[int | str]] = {
        "behaviour": as_names(behaviour),
        "level": as_levels(level),
        "tier": as_names(tier),
    }
    for column, wanted in asked.items():
        if absent := [each for each in wanted if not rows[column].eq(each).any()]:
            raise LadderError(f"{path} has no row of {column} {absent[0]}; leave --{column} out")
        rows = rows[rows[column].isin(wanted)] if wanted else rows
    seen = f"These columns of {path} were not read: {', '.join(results.unused)}."
    return rows, (Finding("columns", "ok", seen),) if results.unused else ()
