"""What `doctor` and `compare` share: the options for reading results from elsewhere."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from ladder.core.errors import LadderError

if TYPE_CHECKING:
    import pandas as pd

F = TypeVar("F", bound=Callable[..., Any])


def layout(command: F) -> F:
    column = click.option(
        "--column",
        "columns",
        metavar="ROLE=NAME",
        multiple=True,
        help="A file's name for a column, such as reward=grade or scenario_id=case.",
    )
    max_score = click.option(
        "--max-score", type=float, metavar="N", help="The top of a file's scale. By default, 1."
    )
    pass_at = click.option(
        "--pass-at", type=float, metavar="N", help="Count a score this high as 1, and others as 0."
    )
    return column(max_score(pass_at(command)))


def refuse_layout(columns: Sequence[str], max_score: float | None, pass_at: float | None) -> None:
    if columns or max_score is not None or pass_at is not None:
        raise LadderError("--column, --max-score and --pass-at describe a file, and none was given")


def read(
    path: str,
    levels: Sequence[int],
    tiers: Sequence[str],
    columns: Sequence[str],
    max_score: float | None,
    pass_at: float | None,
) -> "pd.DataFrame":
    from ladder.features.graded.elsewhere import Layout, read_graded
    from ladder.features.graded.scores import Scale

    names = {}
    for each in columns:
        role, _, names[role] = each.partition("=")
        if not names[role]:
            raise LadderError(f"--column takes ROLE=NAME, such as reward=grade, and not '{each}'")
    rows = read_graded(
        Path(path), Layout(names, Scale(1 if max_score is None else max_score, pass_at))
    )
    for column, wanted in (("level", levels), ("tier", tiers)):
        if absent := [each for each in wanted if not rows[column].eq(each).any()]:
            raise LadderError(f"{path} has no row of {column} {absent[0]}; leave --{column} out")
        rows = rows[rows[column].isin(wanted)] if wanted else rows
    return rows
