"""`ladder doctor`."""

from typing import Any

import click

from ladder.cli import options


@click.command("doctor")
@click.argument("file", required=False, type=click.Path())
@options.behaviours
@options.levels
@options.tiers
@click.option("--run", type=int, metavar="ID", help="Only this run, even a draft or a reserve run.")
@click.option(
    "--train", metavar="FILE", type=click.Path(), help="Training data to look for the prompts in."
)
@options.results_file
@options.as_json
def command(
    behaviours: tuple[str, ...],
    levels: tuple[int, ...],
    tiers: tuple[str, ...],
    as_json: bool,
    **flags: Any,
) -> None:
    """Say whether this eval's numbers can be read, and what to fix first. Exits 1 if any finding
    is BAD.

    With FILE, a table of graded rows or an Inspect log, it needs no suite.

    \b
    Example: ladder doctor --level 2 --tier sonnet
    """
    from ladder.features.doctor.doctor import doctor
    from ladder.features.doctor.text import render

    found = doctor(options.suite(), levels, tiers, behaviour=behaviours, **flags)
    options.emit(found, render, as_json, found.exit_code)
