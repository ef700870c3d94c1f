"""`ladder doctor`."""

from pathlib import Path

import click

from ladder.cli import elsewhere, options
from ladder.core.errors import LadderError
from ladder.suite.load import load


@click.command("doctor")
@click.argument("file", required=False, type=click.Path())
@options.levels
@options.tiers
@click.option("--run", type=int, metavar="ID", help="Only this run, even a draft or a reserve run.")
@click.option(
    "--train", metavar="FILE", type=click.Path(), help="Training data to look for the prompts in."
)
@elsewhere.layout
@options.as_json
def command(
    file: str | None,
    levels: tuple[int, ...],
    tiers: tuple[str, ...],
    run: int | None,
    train: str | None,
    columns: tuple[str, ...],
    max_score: float | None,
    pass_at: float | None,
    as_json: bool,
) -> None:
    """Say whether this eval's numbers can be read, and what to fix first. Exits 1 if any finding
    is BAD.

    With FILE, a table of graded rows or an Inspect log, it needs no suite.

    \b
    Example: ladder doctor --level 2 --tier sonnet
    """
    from ladder.features.doctor.diagnosis import diagnose_rows
    from ladder.features.doctor.doctor import doctor
    from ladder.features.doctor.text import render
    from ladder.features.graded.elsewhere import read_training

    training = None if train is None else read_training(Path(train))
    if file is None:
        elsewhere.refuse_layout(columns, max_score, pass_at)
        found = doctor(load(options.suite_root(), inbox=True), levels, tiers, run, training)
    elif run is None:
        rows = elsewhere.read(file, levels, tiers, columns, max_score, pass_at)
        found = diagnose_rows(file, rows, training)
    else:
        raise LadderError("--run names a stored run; give it or a file, not both")
    options.emit(found, render, as_json, 0 if found.readable else 1)
